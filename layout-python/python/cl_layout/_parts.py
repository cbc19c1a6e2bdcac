"""Host data that does not cross as whole records: columns, rows for vectors, and casts.

Each part crosses on its own, and the device puts it in its place. So no record array is made.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray

from . import _dtypes, _native
from ._dtypes import Dtype
from ._errors import ArgumentError, DtypeError, InvalidValueError, listed
from ._native import is_padding

Casting: TypeAlias = Literal["no", "equiv", "safe", "same_kind", "unsafe"]
#: An array, or the data of each field by its name.
HostData: TypeAlias = "NDArray[Any] | dict[str, HostData]"


@dataclass(frozen=True)
class Place:
    """Some items within each of the device's records."""

    dtype: Dtype
    offset: int = 0
    shape: tuple[int, ...] = ()
    strides: tuple[int, ...] = ()
    path: str = ""

    def field(self, name: str) -> Place:
        by_name: Any = self.dtype.fields
        dtype, offset, *_ = by_name[name]
        path = f"{self.path}.{name}" if self.path else name
        return replace(self, dtype=dtype, offset=self.offset + offset, path=path).unfolded()

    def unfolded(self, dtype: Dtype | None = None) -> Place:
        """With the axes of a sub-array as its own. `dtype` is another view of the items."""
        place = self if dtype is None else replace(self, dtype=dtype)
        if not place.dtype.subdtype:
            return place
        item, shape = place.dtype.subdtype
        strides = [item.itemsize]
        for side in shape[:0:-1]:
            strides.insert(0, strides[0] * side)
        wider = replace(place, shape=place.shape + shape, strides=(*place.strides, *strides))
        return wider.unfolded(item)

    def __str__(self) -> str:
        return f"`{self.path}`" if self.path else "the array"


class Part(NamedTuple):
    host: NDArray[Any]
    place: Place
    #: Whether numpy must cast between the host's dtype and the place's.
    is_cast: bool = False


def check_casting(casting: object) -> None:
    if not isinstance(casting, str) or casting not in get_args(Casting):
        raise ArgumentError(f"`casting` is {casting!r}", f"pass one of {get_args(Casting)}")


def crosses_whole(host: Dtype, device: Dtype, casting: Casting) -> bool:
    """Whether there is no call for parts. The library refuses what it cannot convert."""
    is_rows = not host.names and device.names and row_for(host, device) is not None
    return casting == "equiv" and not is_rows


def row_for(host: Dtype, device: Dtype) -> Dtype | None:
    """The lanes of the device's vector, if `host` is one lane. Text or a complex number is none."""
    return _dtypes.vector_as_row(device) if host.base.kind in "biufO" else None


def records_shape(host: HostData, dtype: Dtype) -> tuple[int, ...]:
    """Of the records that `host` has data for, going by its first column."""
    place = Place(dtype).unfolded()
    while isinstance(host, dict):
        name = next((name for name in host if name in (place.dtype.names or ())), None)
        if name is None:
            return ()
        host, place = host[name], place.field(name)
    host, place = _alike(host, place)
    return host.shape[: max(0, host.ndim - len(place.shape))]


@dataclass(frozen=True)
class Splitter:
    """Finds the parts of one transfer. All that can be refused is, before anything is written."""

    device: _native.Device
    #: Of the device's records.
    shape: tuple[int, ...]
    casting: Casting
    is_upload: bool

    def split(self, host: HostData, dtype: Dtype) -> list[Part]:
        return list(self._parts(host, Place(dtype)))

    def _parts(self, host: HostData, place: Place) -> Iterator[Part]:
        if isinstance(host, dict):
            yield from self._fields(host, place)
            return
        host, place = _alike(host, place)
        if host.shape != self.shape + place.shape:
            raise ArgumentError(
                f"{place} has the shape {host.shape} on the host, "
                f"and {self.shape + place.shape} on the device",
                "give each column one item for each record, and each vector its number of lanes",
            )
        if self._converts(host.dtype, place.dtype):
            if self.is_upload and place.path and place.dtype.kind == "b":
                _refuse_invalid_bools(host, place)
            yield Part(host, place)
        elif host.dtype.names and place.dtype.names:
            names = [n for n in host.dtype.names if n in place.dtype.names or not is_padding(n)]
            _refuse_shared_bytes(host.dtype, names, place)
            yield from self._fields({name: host[name] for name in names}, place)
        else:
            self._check_cast(host.dtype, place)
            yield Part(host, place, is_cast=True)

    def _fields(self, host: Mapping[str, HostData], place: Place) -> Iterator[Part]:
        names = place.dtype.names
        if not names:
            raise DtypeError(
                f"{place} is {place.dtype} on the device, and has no fields", "pass an array for it"
            )
        spans = _dtypes.spans(place.dtype)
        given = [spans[name] for name in host if name in spans]
        # One view of a union stands for the others.
        missing = [
            name
            for name in names
            if name not in host
            and not is_padding(name)
            and not any(_dtypes.overlap(spans[name], span) for span in given)
        ]
        unknown = [name for name in host if name not in spans]
        if missing or unknown:
            lacks = [f"the host lacks {listed(missing)}"] if missing else []
            lacks += [f"the device lacks {listed(unknown)}"] if unknown else []
            raise ArgumentError(
                f"{place} has other fields on each side: {', and '.join(lacks)}",
                f"give just the fields {listed(names)}",
            )
        if self.is_upload:
            _refuse_shared_bytes(place.dtype, list(host), place)
        for name, data in host.items():
            yield from self._parts(data, place.field(name))

    def _converts(self, host: Dtype, device: Dtype) -> bool:
        """Whether the library does, which moves values and never casts them."""
        if self.casting == "no" and host != device:
            return False
        try:
            self.device.check_convertible(_dtypes.stated(host), _dtypes.stated(device))
        except DtypeError:
            if host == device:
                raise
            return False
        return True

    def _check_cast(self, host: Dtype, place: Place) -> None:
        source, target = (host, place.dtype) if self.is_upload else (place.dtype, host)
        cause = f"{place}: {source} cannot become {target}"
        if source.names or target.names:
            raise DtypeError(cause, "give both sides the same fields")
        self._converts(place.dtype, place.dtype)
        if not np.can_cast(source, target, self.casting):
            rules = [rule for rule in get_args(Casting) if np.can_cast(source, target, rule)]
            remedy = f", or pass `casting={rules[0]!r}`" if rules else ""
            raise DtypeError(
                f"{cause} with `casting={self.casting!r}`", f"use one type on both sides{remedy}"
            )


def _alike(host: NDArray[Any], place: Place) -> tuple[NDArray[Any], Place]:
    """Both with the lanes of their vectors as a last axis, unless they are the same vector."""
    if host.dtype == place.dtype:
        return host, place
    if (lanes := _dtypes.vector_as_row(host.dtype)) is not None:
        first, [count] = host["s0"], lanes.shape
        host = np.lib.stride_tricks.as_strided(
            first, (*first.shape, count), (*first.strides, first.itemsize)
        )
    return host, place.unfolded(row_for(host.dtype, place.dtype))


def _refuse_invalid_bools(host: NDArray[Any], place: Place) -> None:
    """The library would, but only after the columns before this one were written."""
    values = host.view(np.uint8)
    if values.max(initial=0) > 1:
        index = int(np.argmax(values > 1))
        record = index // math.prod(place.shape)
        error = InvalidValueError(
            f"record {record}, field {place}: {values.flat[index]} is not a value of `bool`",
            "pass `column != 0`, or declare the field as a plain integer",
        )
        error.record, error.field = record, place.path
        raise error


def _refuse_shared_bytes(record: Dtype, names: list[str], place: Place) -> None:
    spans = _dtypes.spans(record)
    for first, second in pairwise(sorted(names, key=lambda name: spans[name].start)):
        if _dtypes.overlap(spans[first], spans[second]):
            raise ArgumentError(
                f"in {place}, `{first}` and `{second}` share bytes",
                "give one of them in a dict, or the union as records that need no cast",
            )
