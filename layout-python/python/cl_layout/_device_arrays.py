"""The device's side of a transfer, as a pyopencl array."""

from __future__ import annotations

import functools
import importlib
import math
import sys
from typing import Any, Literal

import numpy as np

from . import _devices, _matches
from ._devices import Link
from ._dtypes import Dtype
from ._errors import ArgumentError, DtypeError
from ._parameters import Elements

Order = Literal["C", "F", "K"]


@functools.cache
def _arrays() -> Any:
    return importlib.import_module("pyopencl.array")


def new(link: Link, shape: tuple[int, ...], dtype: Dtype, order: str, allocator: Any) -> Any:
    """`Array()` takes longer than a small transfer, and `empty_like` a tenth of that."""
    key = shape, dtype.itemsize, order
    model = link.models.get(key)
    if model is None:
        # It needs no memory, so it is given a stand-in.
        model = _arrays().Array(link.queue, shape, (np.void, dtype.itemsize), order, data=())
        link.models.update({key: model})
    array = _arrays().empty_like(model, allocator=allocator)
    array.dtype = dtype
    set_elements(array, order)
    return array


def set_elements(array: Any, order: str) -> None:
    """Has the array's `.data` keep its type, for launches."""
    try:
        is_in_c_order = order == "C" or sum(length > 1 for length in array.shape) < 2
        array.base_data._cl_layout_elements = Elements(array.dtype, array.shape, is_in_c_order)
    except AttributeError:  # An empty array has no memory.
        return


def elements_in(buffer: object) -> Elements | None:
    """If it is the `.data` of an array from `to_device`."""
    return getattr(buffer, "_cl_layout_elements", None)


def upload_order(asked: Order, host: object) -> Literal["C", "F"]:
    """With "K", only a host's array that is in Fortran's order and has no gaps keeps that order."""
    if asked == "K":
        return "F" if isinstance(host, np.ndarray) and host.flags.fnc else "C"

    if asked not in ("C", "F"):
        raise ArgumentError(f"`order` is {asked!r}", 'pass "C", "F", or "K" for that of the host')
    return asked


def out_in_other_order(asked: Order) -> ArgumentError:
    return ArgumentError(f'`out` is not contiguous in the order "{asked}"', "leave `order` out")


def order_of(array: Any) -> Literal["C", "F"]:
    """That of a new array on the host, for a download of `array`."""
    if len(array.shape) < 2:
        return "C"
    steps = [abs(step) for size, step in zip(array.shape, array.strides, strict=True) if size > 1]
    return "F" if len(steps) > 1 and 0 < steps[0] < steps[-1] and steps == sorted(steps) else "C"


def is_buffer(given: object, parameter: str) -> bool:
    """Whether it is a plain buffer. If not, it must be an array."""
    cl = sys.modules.get("pyopencl")
    if cl and type(given) is _arrays().Array:
        return False
    if cl and isinstance(given, cl.MemoryObjectHolder) and given.type == cl.mem_object_type.BUFFER:
        return True
    _devices.require(given, "pyopencl.array", "Array", parameter)
    return False


def match_in_buffer(link: Link, dtype: Dtype) -> Dtype:
    """A buffer has no dtype of its own, so its records have the layout that an upload gives them."""
    if dtype.subdtype:
        raise DtypeError(f"{dtype} is a sub-array", "name its items' dtype, and reshape the result")
    match = _matches.match_of(link.device, link.context, dtype)
    match.moves.warn_if_a_kernel_differs()
    return match.new_dtype()


def over_buffer(link: Link, buffer: Any, dtype: Dtype, shape: tuple[int, ...] | None) -> Any:
    """All of `buffer` as an array in C's order."""
    if buffer.context != link.context:
        raise ArgumentError(
            "the buffer belongs to another context than the queue",
            "use a queue of `buffer.context`",
        )
    size = max(dtype.itemsize, 1)
    count = buffer.size // size if shape is None else math.prod(shape)
    if count * size != buffer.size:
        records = "no whole number of records" if shape is None else f"not {count} records"
        raise ArgumentError(
            f"the buffer has {buffer.size} bytes, which is {records} of {size} bytes on the device",
            "size it by the dtype of `match_dtype_to_c_struct`, or pass a `pyopencl.array.Array` "
            "over a part of it",
        )
    return _arrays().Array(link.queue, (count,) if shape is None else shape, dtype, data=buffer)
