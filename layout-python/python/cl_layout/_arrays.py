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
    _devices.require(queue, "pyopencl", "CommandQueue", "queue")
    link = _devices.link_of(queue)
    host = np.asarray(host)
    ty = _dtypes.stated(host.dtype)
    if out is None:
        if dtype is None:
            target = matched(link.device, host.dtype, link.context)
        else:
            target = _dtypes.as_dtype(dtype)
        new = importlib.import_module("pyopencl.array").Array
        array: Array = new(queue, host.shape, target, _order(host), allocator)
    else:
        _devices.require(out, "pyopencl.array", "Array", "out")
        _check_output(out, host.shape, dtype)
        array = out
    _keep, side = _prepare(array, link)
    link.native.write(side, host, ty)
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
    _devices.require(array, "pyopencl.array", "Array", "array")
    if queue is None:
        queue = array.queue or _devices.spare_queue(array.context)
    _devices.require(queue, "pyopencl", "CommandQueue", "queue")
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
        if _may_hide_fields(out):
            out[...] = to_host(array, out.dtype, queue=queue)
            return out
    link = _devices.link_of(queue)
    _keep, side = _prepare(array, link)
    link.native.read(side, out, _dtypes.stated(out.dtype))
    return out


def _may_hide_fields(view: NDArray[Any]) -> bool:
    """A transfer zeroes padding, but that of a view such as `a[["x", "z"]]` holds other fields."""
    owner: Any = view
    while isinstance(owner, np.ndarray) and owner.dtype == view.dtype:
        owner = owner.base
    return isinstance(owner, np.ndarray) and view.dtype.names is not None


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
    array: Any, link: _devices.Link
) -> tuple[object, tuple[int, _native.Type, int, tuple[int, ...]]]:
    """Waits for the work on the array. Gives what to keep alive, and the array for the library."""
    if array.context is not None and array.context != link.context:
        raise ArgumentError(
            "the array belongs to another context than the queue",
            "use a queue of `array.context`, or copy through the host",
        )
    if array.events:
        array.finish()
    if link.unordered_queue is not None:
        link.unordered_queue.finish()
    memory = array.base_data
    if hasattr(memory, "svm_ptr"):
        memory = memory.as_buffer(link.context)
    if memory is not None:
        _devices.require(memory, "pyopencl", "MemoryObjectHolder", "array.base_data")
    if array.offset < 0 and array.size:
        raise ArgumentError(f"the array has the offset {array.offset}", "slice it within bounds")
    handle = 0 if memory is None else memory.int_ptr
    return memory, (handle, _dtypes.stated(array.dtype), max(array.offset, 0), array.strides)
