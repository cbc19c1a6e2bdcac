"""The casts that the native half leaves to numpy: text, times, halves, complex numbers and objects."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _dtypes
from ._errors import ArgumentError, InvalidValueError


class Cast:
    """Some items of one of the host's arrays, which cross through a copy with the device's dtype."""

    def __init__(
        self,
        items: tuple[NDArray[Any], Sequence[str], bool],
        rank: int,
        dtype: _dtypes.Dtype,
        field: str,
        is_checked: bool,
    ) -> None:
        """`items` are an array, the names that lead into it, and whether those end at lanes."""
        array, names, has_lanes = items
        self._host = np.asarray(array)
        for name in names:
            self._host = self._host[name]
        if has_lanes:
            self._host = _lanes_of(self._host)

        self._rank, self._field, self._is_checked = rank, field, is_checked
        self._dtype = dtype

    def uploaded(self) -> NDArray[Any]:
        return self._cast(self._host, self._dtype)

    def room(self) -> NDArray[Any]:
        """What a download fills, before `finish`."""
        self._room = np.empty(self._host.shape, self._dtype)
        return self._room

    def finish(self) -> None:
        self._host[...] = self._cast(self._room, self._host.dtype)

    def _cast(self, values: NDArray[Any], dtype: _dtypes.Dtype) -> NDArray[Any]:
        place = f"`{self._field}`" if self._field else "the array"
        try:
            with np.errstate(over="ignore"):
                result = values.astype(dtype)
        except (TypeError, ValueError, OverflowError) as cause:
            remedy = f"fix the value, or keep it as {values.dtype}"
            raise ArgumentError(
                f"{place} has a value that is no {dtype}: {cause}", remedy
            ) from cause

        if self._is_checked and (lost := _lost(values, result)).any():
            index = int(np.argmax(lost))
            record = index // math.prod(values.shape[self._rank :])
            error = InvalidValueError(
                f"record {record} of {place}: {values.flat[index]} does not fit {dtype}",
                "use a wider type, or pass `casting='unsafe'` to let the value change",
            )
            error.record, error.field = record, self._field or None
            raise error
        return result


def _lanes_of(vectors: NDArray[Any]) -> NDArray[Any]:
    first, count = vectors["s0"], len(_dtypes.lanes(vectors.dtype))
    shape, strides = (*first.shape, count), (*first.strides, first.itemsize)
    return np.lib.stride_tricks.as_strided(first, shape, strides)


def _lost(values: NDArray[Any], result: NDArray[Any]) -> NDArray[np.bool_]:
    """Where a value has wrapped, been cut short, or become infinite. A float may be rounded."""
    kind = result.dtype.kind
    if kind == "c":
        lost = _lost(values.real, result.real) | _lost(values.imag, result.imag)
    elif kind == "f":
        lost = np.isinf(result) & ~np.isinf(values)
    elif kind in "SU":
        lost = values.astype(kind) != result
    elif kind in "mM" and values.dtype.kind == "u":
        lost = result.astype(np.int64) < 0
    elif kind in "mM":
        lost = (result.astype(values.dtype) != values) & (values == values)  # noqa: PLR0124
    elif kind == "V" and values.dtype.kind == "V":
        lost = result.astype(values.dtype) != values
    else:
        lost = np.asarray(False)  # Only "unsafe" narrows to the others.
    return np.asarray(lost)
