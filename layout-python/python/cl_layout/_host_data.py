"""What a user gives as the host's side of an upload, as arrays."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _dtypes
from ._dtypes import Dtype
from ._errors import ArgumentError, DtypeError, listed

#: An array, or the data of each field by its name.
HostData: TypeAlias = "NDArray[Any] | dict[str, HostData]"


def read(given: Any, target: Dtype | None) -> HostData:
    """`target` is the device's dtype, if the user has named one."""
    if type(given) is dict and target is not None and _are_plain_columns(given, target):
        return given
    return _read(given, target, "host", [])


def read_fields(given: Any, target: Dtype) -> HostData:
    """Just the fields of `target`, from columns or records that may have others too."""
    if not isinstance(given, Mapping) and not _is_frame(given):
        records: Any = read(given, target)
        if not records.dtype.names:
            raise DtypeError(
                "`host` has no fields", "pass a dict with a column for each of `fields`"
            )
        given = {name: records[name] for name in records.dtype.names}

    known: Any = target.fields
    columns = {key: given[key] for key in given if key in known}
    if not columns:
        raise ArgumentError("`host` has none of `fields`", f"give it {listed(target.names or ())}")
    return read(columns, target)


def _read(given: Any, target: Dtype | None, name: str, indexes: list[tuple[str, Any]]) -> HostData:
    """`indexes` has the first of pandas' that was met, with its column's name."""
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(given, pandas.Series | pandas.DataFrame):
        _refuse_other_index(name, given.index, indexes)

    if isinstance(given, Mapping) or (_is_frame(given) and not _asks_for_rows(target, given)):
        return _columns(given, target, name, indexes)

    if pandas and type(given) is not np.ndarray:
        _refuse_missing(given, name)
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


def _are_plain_columns(given: dict[Any, Any], target: Dtype) -> bool:
    names = target.names or ()
    for name, column in given.items():
        if type(column) is not np.ndarray or name not in names:
            return False
    return bool(given)


def _is_frame(given: Any) -> bool:
    return isinstance(given, getattr(sys.modules.get("pandas"), "DataFrame", ()))


def _asks_for_rows(target: Dtype | None, frame: Any) -> bool:
    """Numbers do, and so do vectors unless the frame names their lanes."""
    if target is None:
        return False

    by_name: Any = target.fields or {}
    if _dtypes.vector_as_row(target) is None:
        return not by_name
    return not any(label in by_name for label in frame.columns)


def _columns(
    given: Any, target: Dtype | None, name: str, indexes: list[tuple[str, Any]]
) -> dict[str, HostData]:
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
            f"`{name}` has the columns [{listed(keys)}]",
            "give each field's name once, as text; for a matrix, pass `frame.to_numpy()`",
        )

    targets = {field: _dtypes.element(dtype) for field, dtype, *_ in fields}
    return {
        field: _read(given[key], targets.get(field), field, indexes)
        for field, key in zip(names, keys, strict=True)
    }


def _refuse_other_index(name: str, index: Any, indexes: list[tuple[str, Any]]) -> None:
    """pandas would pair their rows by label, and a transfer pairs them by position."""
    if not indexes:
        indexes.append((name, index))

    first_name, first = indexes[0]
    if index is not first and not index.equals(first):
        raise ArgumentError(
            f"`{first_name}` and `{name}` have different indexes",
            "join them in a DataFrame, or pair their rows by position with `.to_numpy()`",
        )


def _refuse_missing(given: Any, name: str) -> None:
    """Only numpy's own NaN and NaT are values. Others would become a NaN, or the text "None"."""
    if _is_frame(given):
        for index in range(given.shape[1]):
            _refuse_missing(given.iloc[:, index], name)
    elif hasattr(given, "isna") and hasattr(given, "dtype"):
        is_plain = isinstance(given.dtype, np.dtype) and not given.dtype.hasobject
        if not is_plain and given.isna().any():
            raise ArgumentError(
                f"`{name}` has missing values, and a device's array has no mask",
                "use `.fillna(value)`",
            )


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
