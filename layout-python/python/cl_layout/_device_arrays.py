"""The device's side of a transfer, as a pyopencl array."""

from __future__ import annotations

import functools
import importlib
import math
import sys
from types import SimpleNamespace
from typing import Any

import numpy as np

from . import _devices, _native
from ._devices import Link
from ._dtypes import Dtype
from ._errors import ArgumentError, DtypeError
from ._parameters import Elements

_NO_MEMORY = SimpleNamespace(int_ptr=0)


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
    array.dtype, array.context = dtype, link.context
    set_elements(array, order)

    if hasattr(array.base_data, "_cl_layout_elements"):
        # Those may be replaced. This says for good that the gaps of `dtype` are only padding.
        array.base_data._cl_layout_allocation = dtype, 0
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


def side_of(link: Link, array: Any, held: Dtype) -> tuple[Any, _native._DeviceSide]:
    """The array's buffer, and its records there as `held`, which has some or all of their fields."""
    context = array.context
    if context is not link.context and context is not None and context != link.context:
        raise ArgumentError(
            "the array belongs to another context than the queue",
            "use a queue of `array.context`, or copy through the host",
        )

    memory = array.base_data
    if memory is None or not array.size:
        return _NO_MEMORY, (held, array.shape, array.strides, 0, None)
    if array.offset < 0:
        raise ArgumentError(f"the array has the offset {array.offset}", "slice it within bounds")

    allocation = getattr(memory, "_cl_layout_allocation", None)
    if not isinstance(memory, sys.modules["pyopencl"].MemoryObjectHolder):
        if hasattr(memory, "svm_ptr"):
            memory = memory.as_buffer(link.context)
        _devices.require(memory, "pyopencl", "MemoryObjectHolder", "array.base_data")
    return memory, (held, array.shape, array.strides, array.offset, allocation)


def is_buffer(given: object, parameter: str) -> bool:
    """Whether it is a plain buffer. If not, it must be an array."""
    if type(given) is getattr(sys.modules.get("pyopencl.array"), "Array", None):
        return False

    cl = sys.modules.get("pyopencl")
    if cl and isinstance(given, cl.MemoryObjectHolder) and given.type == cl.mem_object_type.BUFFER:
        return True
    _devices.require(given, "pyopencl.array", "Array", parameter)
    return False


def match_in_buffer(link: Link, dtype: Dtype) -> Dtype:
    """A buffer has no dtype of its own, so its records have the layout that an upload gives them."""
    if dtype.subdtype:
        raise DtypeError(f"{dtype} is a sub-array", "name its items' dtype, and reshape the result")
    return link.match_of(dtype).for_buffer()


def as_uploaded(link: Link, buffer: Any, elements: Elements, shape: tuple[int, ...] | None) -> Any:
    """The `.data` of an array from `to_device` keeps its type, as it does for a launch."""
    if not elements.is_in_c_order:
        raise ArgumentError(
            "the buffer has an array in Fortran's order", "pass the array in place of its `.data`"
        )
    return over_buffer(link, buffer, elements.dtype, shape)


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
