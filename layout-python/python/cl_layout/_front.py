"""What a transfer's arguments mean, on any target. A back end makes the device's arrays and moves
their records, and the native half plans how."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _dtypes, _host_data, _native
from ._cache import Cache
from ._dtypes import Dtype
from ._errors import ArgumentError, DtypeError, WrongTypeError, listed
from ._host_data import HostData
from ._kernel_layouts import Match

Casting: TypeAlias = Literal["no", "equiv", "safe", "same_kind", "unsafe"]
Order: TypeAlias = Literal["C", "F", "K"]


class DeviceArray(Protocol):
    @property
    def dtype(self) -> Dtype: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def strides(self) -> tuple[int, ...]: ...


class Backend(Protocol):
    def match_of(self, dtype: Dtype) -> Match: ...


class Selection(NamedTuple):
    """What a download takes from the device's records."""

    #: The fields that it reads, each in its place.
    held: Dtype
    #: A record of the same fields, in the types of the result.
    wanted: Dtype
    #: The name, the item and the further axes of each as a column.
    columns: list[tuple[str, Dtype, tuple[int, ...]]]


_selections: Cache[Selection] = Cache()


def upload_from(
    backend: Backend,
    host: Any,
    dtype: DTypeLike | None,
    out: DeviceArray | None,
    fields: Iterable[str] | None,
) -> tuple[HostData, Dtype]:
    """The host's data, and the dtype of what it is written to."""
    target = None if dtype is None else _dtypes.as_dtype(dtype)
    if out is not None:
        if target is not None:
            _refuse_other(target, out.dtype)
        target = out.dtype

    if fields is not None:
        if out is None:
            raise ArgumentError("`fields` has no array to change", "pass one as `out=`")
        target = _selection(out.dtype, None, fields).held
        return _host_data.read_fields(host, target), target

    data = host if type(host) is np.ndarray else _host_data.read(host, target)
    if target is None:
        return data, backend.match_of(_host_data.dtype_of(data)).for_upload()

    if target.subdtype:
        raise DtypeError(f"{target} is a sub-array", "name its items' dtype, or a vector")
    return data, target


def new_shape(data: HostData, dtype: Dtype, order: Order) -> tuple[tuple[int, ...], str]:
    """The shape and the order of a new array on the device.

    With "K", only a host's array that is in Fortran's order and has no gaps keeps that order.
    """
    if isinstance(data, dict) or (dtype.names and not data.dtype.names):
        shape = tuple(_native.records_shape(data, dtype))
    else:
        shape = data.shape

    if order != "K":
        return shape, _explicit(order)
    is_fortran = len(shape) > 1 and not isinstance(data, dict) and data.shape == shape
    return shape, "F" if is_fortran and data.flags.fnc else "C"  # type: ignore[union-attr]


def check_order(out: DeviceArray, order: Order) -> None:
    if order != "K" and not is_in_order(out, _explicit(order)):
        raise ArgumentError(f'`out` is not contiguous in the order "{order}"', "leave `order` out")


def download_to(
    array: DeviceArray,
    dtype: DTypeLike | None,
    out: NDArray[Any] | None,
    fields: Iterable[str] | None,
    casting: Casting,
) -> tuple[NDArray[Any], NDArray[Any], Dtype]:
    """The result, the view of it that is filled, and the dtype of what is read."""
    held = array.dtype
    wanted = None if dtype is None else _dtypes.as_dtype(dtype)

    if out is not None:
        _check_output(out, wanted)
        if fields is None:
            return out, out, held
        held = _selection(held, out.dtype, fields).held
        return out, out[list(held.names or ())], held

    if fields is not None:
        held, wanted, _ = _selection(held, wanted, fields)
        wanted = _native.copy_dtype(wanted)
    elif wanted is None:
        wanted = _native.copy_dtype(held)
    elif not wanted.names and not wanted.subdtype:
        wanted = _as_rows(wanted, held)

    # A cast leaves the padding between fields as it is.
    new = np.empty if casting == "equiv" else np.zeros
    result = new(array.shape, wanted, _order_of(array))
    return result, result, held


def columns_to(
    array: DeviceArray, dtype: DTypeLike | None, fields: Iterable[str] | None
) -> tuple[dict[str, Any], Dtype]:
    """New columns, and the dtype of what is read."""
    wanted = None if dtype is None else _dtypes.as_dtype(dtype)
    held, _, kinds = _selection(array.dtype, wanted, fields)

    columns = {}
    for name, item, axes in kinds:
        if item.names:
            columns[name] = np.zeros(array.shape + axes, _native.copy_dtype(item))
        else:
            columns[name] = np.empty(array.shape + axes, item)
    return columns, held


def is_in_order(array: DeviceArray, order: str) -> bool:
    """Whether it has no gaps, in C's order or in Fortran's."""
    dense = dense_strides(array.shape, array.dtype.itemsize, order)
    steps = zip(array.shape, array.strides, dense, strict=True)
    return 0 in array.shape or all(own == step for size, own, step in steps if size > 1)


def dense_strides(shape: tuple[int, ...], itemsize: int, order: str) -> tuple[int, ...]:
    strides = []
    for size in shape if order == "F" else reversed(shape):
        strides.append(itemsize)
        itemsize *= size
    return tuple(strides if order == "F" else reversed(strides))


def _explicit(order: Order) -> str:
    if order not in ("C", "F"):
        raise ArgumentError(f"`order` is {order!r}", 'pass "C", "F", or "K" for that of the host')
    return order


def _order_of(array: DeviceArray) -> Literal["C", "F"]:
    """That of a new array on the host, for a download of `array`."""
    if len(array.shape) < 2:
        return "C"

    steps = [abs(step) for size, step in zip(array.shape, array.strides, strict=True) if size > 1]
    return "F" if len(steps) > 1 and 0 < steps[0] < steps[-1] and steps == sorted(steps) else "C"


def _as_rows(item: Dtype, held: Dtype) -> Dtype:
    """A row of `item` for each vector, if the device has vectors and `item` can be a lane."""
    if not item.itemsize:
        raise DtypeError(f"{item} has no length", "give it one, as in 'S16'")

    row = _dtypes.vector_as_row(held) if held.names and item.kind in "biufO" else None
    return item if row is None else np.dtype((item, row.shape))


def _selection(held: Dtype, wanted: Dtype | None, fields: Iterable[str] | None) -> Selection:
    names = None
    if fields is not None:
        names = tuple(fields) if hasattr(fields, "__iter__") and type(fields) is not str else ()

    key = _native.fingerprint(held), wanted is not None and _native.fingerprint(wanted), repr(names)
    selection = _selections.get(key)
    if selection is None:
        selection = _select(_native.copy_dtype(held), wanted, names)
        _selections.update({key: selection})
    return selection


def _select(held: Dtype, wanted: Dtype | None, names: tuple[str, ...] | None) -> Selection:
    held = _some_fields(held, names, "array")
    wanted = held if wanted is None else _some_fields(_native.copy_dtype(wanted), names, "dtype")

    columns: list[tuple[str, Dtype, tuple[int, ...]]] = []
    for name, item, *_ in _dtypes.fields(wanted):
        column = np.empty(0, item)
        row = _dtypes.vector_as_row(column.dtype)
        if row is not None:
            column = np.empty(column.shape, row)
        columns.append((name, column.dtype, column.shape[1:]))

    packed = np.dtype([(name, item) for name, item, *_ in _dtypes.fields(wanted)])
    return Selection(held, packed, columns)


def _some_fields(dtype: Dtype, names: tuple[str, ...] | None, parameter: str) -> Dtype:
    """They stay where they are in the record."""
    if not dtype.names:
        raise DtypeError(
            f"`{parameter}` has {dtype}, which has no fields", "move it whole, without `fields`"
        )
    if names is None:
        return dtype

    if not names or any(name not in dtype.names for name in names) or len(set(names)) < len(names):
        raise ArgumentError(
            f"`fields` is no list of fields of `{parameter}`",
            f"list some of {listed(dtype.names)}, each once",
        )
    return dtype[list(names)]


def _check_output(out: object, dtype: Dtype | None) -> None:
    if not isinstance(out, np.ndarray):
        raise WrongTypeError(f"`out` is a {type(out).__name__}", "pass a numpy array")
    if not out.flags.writeable:
        raise ArgumentError("`out` is read-only", "pass an array that can be written, or none")

    if dtype is not None:
        _refuse_other(dtype, out.dtype)
    if type(out) is not np.ndarray:
        _host_data.refuse_masked(out, "out")


def _refuse_other(dtype: Dtype, of_out: Dtype) -> None:
    if dtype != of_out:
        raise DtypeError(f"`out` has {of_out}, and not `dtype`", "pass only one of them")
