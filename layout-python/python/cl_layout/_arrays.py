"""Transfers between numpy's arrays and pyopencl's."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _devices, _dtypes, _native
from ._declarations import matched
from ._errors import ArgumentError, DtypeError, WrongTypeError

if TYPE_CHECKING:
    import pyopencl as cl
    from pyopencl.array import Array


def to_device(
    queue: cl.CommandQueue,
    host: ArrayLike,
    allocator: Any = None,
    *,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
) -> Array:
    """Converts `host`, of any strides, packing and byte order, into a pyopencl array.

    The array has the dtype that `match_dtype_to_c_struct` gives, and Fortran's order if `host`
    has. For a kernel with another layout, such as one from `dtypes_from`, pass that as `dtype`.
    `out` is an array or view to write to in place of a new one. The data is there on return.
    """
    _devices.require(queue, "CommandQueue", "queue")
    host = np.asarray(host)
    ty = _dtypes.stated(host.dtype)
    context, device = queue.context, queue.device
    if out is None:
        target = matched(device, host.dtype, context) if dtype is None else _dtypes.as_dtype(dtype)
        new = importlib.import_module("pyopencl.array").Array
        array: Array = new(queue, host.shape, target, _order(host), allocator)
    else:
        _devices.require(out, "array.Array", "out")
        _check_output(out, host.shape, dtype)
        array = out
    queue, _keep, side = _prepare(array, queue, context)
    _devices.in_context(context, device).write(queue.int_ptr, side, host, ty)
    return array


def to_host(
    array: Array,
    dtype: DTypeLike | None = None,
    out: NDArray[Any] | None = None,
    *,
    queue: cl.CommandQueue | None = None,
) -> NDArray[Any]:
    """Reads a pyopencl array or any view of one, once its events have finished.

    With `dtype`, records are converted to its packing and byte order. Fields are matched by name,
    and never cast. `out` is an array or view to fill and return in place of a new one, whose order
    would be Fortran's if `array` has that. `queue` is the array's own unless given.
    """
    cl = _devices.require(array, "array.Array", "array")
    if queue is not None:
        _devices.require(queue, "CommandQueue", "queue")
    queue = queue or array.queue or cl.CommandQueue(array.context)
    if out is None:
        wanted = array.dtype if dtype is None else _dtypes.as_dtype(dtype)
        out = np.empty(array.shape, wanted, _order(array))
        _check_output(out, array.shape, None)
    elif not isinstance(out, np.ndarray):
        raise WrongTypeError(f"`out` is a {type(out).__name__}", "pass a numpy array")
    elif not out.flags.writeable:
        raise ArgumentError("`out` is read-only", "pass an array that can be written, or none")
    else:
        _check_output(out, array.shape, dtype)
    context, ty = queue.context, _dtypes.stated(out.dtype)
    queue, _keep, side = _prepare(array, queue, context)
    _devices.in_context(context, queue.device).read(queue.int_ptr, side, out, ty)
    return out


def _order(array: Any) -> Literal["C", "F"]:
    if len(array.shape) < 2:
        return "C"
    steps = [abs(step) for size, step in zip(array.shape, array.strides, strict=True) if size > 1]
    return "F" if len(steps) > 1 and 0 < steps[0] < steps[-1] and steps == sorted(steps) else "C"


def _check_output(out: Any, shape: tuple[int, ...], dtype: DTypeLike | None) -> None:
    if out.shape != shape:
        raise ArgumentError(
            f"the output has the shape {out.shape}, and the input {shape}",
            "give both one shape, and a dtype that is no sub-array",
        )
    if dtype is not None and _dtypes.as_dtype(dtype) != out.dtype:
        raise DtypeError(f"`out` has {out.dtype}, and not `dtype`", "pass only one of them")


def _prepare(
    array: Any, queue: Any, context: Any
) -> tuple[Any, object, tuple[int, _native.Type, int, tuple[int, ...]]]:
    """Waits for the array's events. Gives an in-order queue, what to keep alive, and the array."""
    cl = importlib.import_module("pyopencl")
    if array.context is not None and array.context != context:
        raise ArgumentError(
            "the array belongs to another context than the queue",
            "use a queue of `array.context`, or copy through the host",
        )
    if array.events:
        array.finish()
    if queue.properties & cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE:
        queue.finish()
        queue = cl.CommandQueue(context, queue.device)
    memory = array.base_data
    if isinstance(memory, cl.SVMPointer):
        memory = memory.as_buffer(context)
    if memory is not None:
        _devices.require(memory, "MemoryObjectHolder", "array.base_data")
    if array.offset < 0 and array.size:
        raise ArgumentError(f"the array has the offset {array.offset}", "slice it within bounds")
    handle = 0 if memory is None else memory.int_ptr
    return queue, memory, (handle, _dtypes.stated(array.dtype), max(array.offset, 0), array.strides)
