"""numpy arrays in page-locked memory."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _devices, _dtypes
from ._errors import ArgumentError, DeviceError

if TYPE_CHECKING:
    import pyopencl as cl


def pinned(queue: cl.CommandQueue, shape: int | tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """A numpy array of zeros in page-locked memory, which a GPU reaches while the host goes on.

    Locking is slow, so make it once and use it for many transfers.
    """
    _devices.require(queue, "pyopencl", "CommandQueue", "queue")
    cl = sys.modules["pyopencl"]
    dtype = _dtypes.as_dtype(dtype)
    _dtypes.stated(_dtypes.element(dtype))  # It refuses Python objects.
    try:
        size = np.broadcast_to(np.empty((), np.uint8), shape).size * dtype.itemsize
    except (TypeError, ValueError) as cause:
        raise ArgumentError(f"{shape!r} is no shape: {cause}", "pass lengths from 0") from cause
    flags, maps = cl.mem_flags, cl.map_flags
    try:
        buffer = cl.Buffer(queue.context, flags.READ_WRITE | flags.ALLOC_HOST_PTR, max(size, 1))
        # A queue of its own does not wait for the user's work.
        own = cl.CommandQueue(queue.context, queue.device)
        raw, _ = cl.enqueue_map_buffer(
            own, buffer, maps.READ | maps.WRITE, 0, buffer.size, np.uint8
        )
    except (cl.Error, TypeError) as cause:  # The second is for a size beyond 64 bits.
        raise DeviceError(f"cannot pin {size} bytes: {cause}", "pin less, and reuse it") from cause
    raw[:] = 0
    return np.ndarray(shape, dtype, raw)
