"""What a user gives as the host's side of an upload, as arrays."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _dtypes
from ._dtypes import Dtype
from ._errors import ArgumentError, listed
from ._parts import HostData


def read(given: Any, target: Dtype | None, name: str = "host") -> HostData:
    """`target` is the device's dtype, if the user has named one."""
    if isinstance(given, Mapping) or _is_table(given, target):
        keys = list(given)
        if not keys or len(set(keys)) < len(keys) or not all(isinstance(k, str) for k in keys):
            raise ArgumentError(
                f"`{name}` has the columns [{listed(keys)}]", "give each field's name once, as text"
            )
        return {key: _column(given[key], key) for key in keys}
    refuse_masked(given, name)
    return np.asarray(given)


def dtype_of(host: HostData) -> Dtype:
    """For columns, a record with a field for each. Their axes after the first are the field's."""
    if not isinstance(host, dict):
        return host.dtype
    return _dtypes.as_dtype(
        [
            (name, dtype_of(column), () if isinstance(column, dict) else column.shape[1:])
            for name, column in host.items()
        ]
    )


def _is_table(given: Any, target: Dtype | None) -> bool:
    """A DataFrame whose columns have one type is also a matrix, and is that unless records are asked for."""
    pandas = sys.modules.get("pandas")
    if not pandas or not isinstance(given, pandas.DataFrame):
        return False
    if target is not None:
        return bool(target.names) and _dtypes.vector_as_row(target) is None
    return given.dtypes.nunique() > 1 and all(isinstance(name, str) for name in given.columns)


def _column(given: Any, name: str) -> HostData:
    # pandas' own types would turn a missing value into a NaN or an object.
    has_own_type = hasattr(given, "isna") and not isinstance(
        getattr(given, "dtype", None), np.dtype | None
    )
    if has_own_type and given.isna().any():
        raise ArgumentError(
            f"`{name}` has missing values, and a device's array has no mask", "use `.fillna(value)`"
        )
    return read(given, None, name)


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
