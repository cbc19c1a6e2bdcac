"""Transfers between numpy's arrays and pyopencl's."""

from __future__ import annotations

import importlib
import sys
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _devices, _dtypes, _matches, _native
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
    has. A dtype from `dtypes_from` or a match keeps its layout. For a kernel with any other
    layout, pass that as `dtype`. `out` is an array or view to write to in place of a new one, and
    only the bytes of its fields change. The data is there on return.
    """
    _devices.require(queue, "pyopencl", "CommandQueue", "queue")
    link = _devices.link_of(queue)
    _refuse_masked(host, "host")
    host = np.asarray(host)
    if out is not None:
        _devices.require(out, "pyopencl.array", "Array", "out")
        _check_output(out, host.shape, dtype)
        array = out
        host_type, device_type = _dtypes.stated(host.dtype), _dtypes.stated(out.dtype)
    else:
        if dtype is None:
            match = _matches.match_of(link.device, link.context, host.dtype)
            match.moves.warn_if_a_kernel_differs()
            target = match.new_dtype()
            host_type, device_type = match.host_type, match.device_type
        else:
            target = _dtypes.as_dtype(dtype)
            host_type, device_type = _dtypes.stated(host.dtype), _dtypes.stated(target)
        new = importlib.import_module("pyopencl.array").Array
        array = new(queue, host.shape, target, _order(host), allocator)
    _keep, side = _prepare(array, device_type, link)
    link.native.write(side, host, host_type, out is None)
    if array.size:
        array.events.append(link.finished_event)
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
    would be Fortran's if `array` has that. Only the bytes of its fields change. `queue` is the
    array's own unless given.
    """
    _devices.require(array, "pyopencl.array", "Array", "array")
    if queue is None:
        queue = array.queue or _devices.spare_queue(array.context)
    _devices.require(queue, "pyopencl", "CommandQueue", "queue")
    device_type = _dtypes.stated(array.dtype)
    is_new = out is None
    if out is None:
        wanted = _native.copy_dtype(array.dtype) if dtype is None else _dtypes.as_dtype(dtype)
        out = np.empty(array.shape, wanted, _order(array))
        _check_output(out, array.shape, None)
    elif not isinstance(out, np.ndarray):
        raise WrongTypeError(f"`out` is a {type(out).__name__}", "pass a numpy array")
    elif not out.flags.writeable:
        raise ArgumentError("`out` is read-only", "pass an array that can be written, or none")
    else:
        _check_output(out, array.shape, dtype)
        _refuse_masked(out, "out")
    host_type = device_type if is_new and dtype is None else _dtypes.stated(out.dtype)
    link = _devices.link_of(queue)
    _keep, side = _prepare(array, device_type, link)
    link.native.read(side, out, host_type, is_new)
    return out


def _refuse_masked(given: object, parameter: str) -> None:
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
    array: Any, ty: _native.Type, link: _devices.Link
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
    return memory, (handle, ty, max(array.offset, 0), array.strides)
