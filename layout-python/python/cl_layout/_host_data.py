"""What a user gives as the host's side of an upload, as arrays."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from . import _dtypes
from ._dtypes import Dtype
from ._errors import ArgumentError, DtypeError, listed
from ._parts import HostData


def read(given: Any, target: Dtype | None, name: str = "host") -> HostData:
    """`target` is the device's dtype, if the user has named one."""
    if isinstance(given, Mapping) or _is_table(given, target):
        return _columns(given, target, name)
    refuse_masked(given, name)
    try:
        return np.asarray(given)
    except ValueError as cause:
        raise ArgumentError(f"`{name}` is no array: {cause}", "give its rows one length") from cause


def dtype_of(host: HostData) -> Dtype:
    """For columns, a record with a field for each. Their axes after the first are the field's."""
    if not isinstance(host, dict):
        return host.dtype
    for name, column in host.items():
        if not isinstance(column, dict) and column.dtype.hasobject:
            raise DtypeError(
                f"`{name}` holds Python objects, which mean nothing to a device",
                "use numbers, or text such as `.to_numpy('S16')`; for pandas' categories pass "
                "`.cat.codes`, and for times with a zone `.dt.tz_convert(None)`",
            )
    return _dtypes.as_dtype(
        [
            (name, dtype_of(column), () if isinstance(column, dict) else column.shape[1:])
            for name, column in host.items()
        ]
    )


def _is_table(given: Any, target: Dtype | None) -> bool:
    """A DataFrame is also a matrix, and is that unless it must be records."""
    pandas = sys.modules.get("pandas")
    if not pandas or not isinstance(given, pandas.DataFrame):
        return False
    if target is not None:
        by_name: Any = target.fields or {}
        is_vector = _dtypes.vector_as_row(target) is not None
        return any(label in by_name for label in given.columns) if is_vector else bool(by_name)
    if given.dtypes.nunique() < 2 or not all(isinstance(label, str) for label in given.columns):
        return False
    common = np.asarray(given.iloc[:1]).dtype
    if not common.hasobject:
        warnings.warn(
            f"the DataFrame's columns have several types, and become one matrix of {common}\n"
            "help: for records pass `dtype=` or `dict(frame)`, and for a matrix `frame.to_numpy()`",
            stacklevel=4,
        )
    return common.hasobject


def _columns(given: Any, target: Dtype | None, name: str) -> dict[str, HostData]:
    """By the names of their fields. A title stands for its name, as `x` does for a vector's `s0`."""
    fields = [] if target is None else list(_dtypes.fields(target))
    by_title = {title: field for field, _, _, title in fields if isinstance(title, str)}
    keys = list(given)
    names = [by_title.get(key, key) for key in keys]
    if (
        not keys
        or len(set(names)) < len(keys)
        or not all(key and isinstance(key, str) for key in keys)
    ):
        raise ArgumentError(
            f"`{name}` has the columns [{listed(keys)}]", "give each field's name once, as text"
        )
    columns = {field: given[key] for field, key in zip(names, keys, strict=True)}
    _refuse_unaligned(columns)
    targets = {field: _dtypes.element(dtype) for field, dtype, *_ in fields}
    return {field: _column(data, targets.get(field), field) for field, data in columns.items()}


def _refuse_unaligned(columns: dict[str, Any]) -> None:
    """pandas would pair their rows by label, and a transfer pairs them by position."""
    pandas = sys.modules.get("pandas")
    labelled = (pandas.Series, pandas.DataFrame) if pandas else ()
    names = [name for name, column in columns.items() if isinstance(column, labelled)]
    for first, second in pairwise(names):
        if not columns[first].index.equals(columns[second].index):
            raise ArgumentError(
                f"`{first}` and `{second}` have different indexes",
                "join them in a DataFrame, or pair their rows by position with `.to_numpy()`",
            )


def _column(given: Any, target: Dtype | None, name: str) -> HostData:
    if hasattr(given, "isna") and hasattr(given, "dtype"):
        # Only numpy's own NaN and NaT are values. Others would become a NaN, or the text "None".
        is_plain = isinstance(given.dtype, np.dtype) and not given.dtype.hasobject
        if not is_plain and given.isna().any():
            raise ArgumentError(
                f"`{name}` has missing values, and a device's array has no mask",
                "use `.fillna(value)`",
            )
    return read(given, target, name)


def refuse_masked(given: object, parameter: str) -> None:
    masks = sys.modules.get("numpy.ma")
    if type(given) is not np.ndarray and masks and _has_masked_values(given, masks.MaskedArray):
        raise ArgumentError(
            f"`{parameter}` has masked values, and a device's array has no mask",
            "pass `.filled(value)` or `.data`, and send the mask as an array of its own",
        )


def _has_masked_values(given: Any, masked_array: type[Any], depth: int = 0) -> bool:
    """numpy drops the masks of arrays in a list too. It refuses lists of more than 64 levels."""
    if isinstance(given, masked_array):
        # A record's mask is a packed record of `bool`s.
        return bool(np.frombuffer(np.ma.getmask(given).tobytes(), bool).any())
    if not isinstance(given, list | tuple) or depth > 64:
        return False
    if not any(issubclass(kind, (list, tuple, masked_array)) for kind in set(map(type, given))):
        return False
    return any(_has_masked_values(item, masked_array, depth + 1) for item in given)
