"""numpy arrays in page-locked memory."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _devices, _dtypes, _native
from ._errors import ArgumentError, DeviceError

if TYPE_CHECKING:
    import pyopencl as cl


def pinned(queue: cl.CommandQueue, shape: int | tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """A numpy array of zeros in page-locked memory, which a GPU reaches while the host goes on.

    Locking is slow, so make it once and use it for many transfers.
    """
    _devices.require(queue, "pyopencl", "CommandQueue", "queue")
    cl = sys.modules["pyopencl"]

    def lock(size: int) -> tuple[int, object]:
        flags, maps = cl.mem_flags, cl.map_flags
        buffer = cl.Buffer(queue.context, flags.READ_WRITE | flags.ALLOC_HOST_PTR, size)

        # A queue of its own does not wait for the user's work.
        own = cl.CommandQueue(queue.context, queue.device)
        raw, _ = cl.enqueue_map_buffer(own, buffer, maps.READ | maps.WRITE, 0, size, np.uint8)
        return raw.ctypes.data, raw

    return zeros(shape, dtype, lock, cl.Error)


def zeros(
    shape: int | tuple[int, ...],
    dtype: DTypeLike,
    lock: Callable[[int], tuple[int, object]],
    failure: type[Exception],
) -> NDArray[Any]:
    """`lock` gives the address of so many bytes, and their owner, or raises a `failure`."""
    dtype = _dtypes.as_dtype(dtype)
    _dtypes.stated(_dtypes.element(dtype))  # It refuses Python objects.
    try:
        size = np.broadcast_to(np.empty((), np.uint8), shape).size * dtype.itemsize
    except (TypeError, ValueError) as cause:
        raise ArgumentError(f"{shape!r} is no shape: {cause}", "pass lengths from 0") from cause

    try:
        address, owner = lock(max(size, 1))
    except (failure, TypeError, OverflowError) as cause:  # These two are for a size beyond 64 bits.
        raise DeviceError(f"cannot pin {size} bytes: {cause}", "pin less, and reuse it") from cause

    raw = np.asarray(_native.PinnedMemory(address, size, _dtypes.element(dtype), owner))
    raw[:] = 0
    return np.ndarray(shape, dtype, raw)
