"""bfloat16, which numpy lacks. Arrays of it show as `V2`, and kernels' types as its 16 bits."""

import math
import numbers
import struct
from typing import Any

import numpy as np

#: NVIDIA's type, two of those, and CuPy's class around one.
SCALARS = ("__nv_bfloat16", "bfloat16")
TYPES = (*SCALARS, "__nv_bfloat162")

BITS = np.dtype(np.uint16)


def holds(given: Any) -> bool:
    """For the arrays and scalars of CuPy, ml_dtypes, JAX and PyTorch."""
    return str(getattr(given, "dtype", "")) in ("bfloat16", "torch.bfloat16")


def to_bytes(number: Any) -> bytes | None:
    """`None` if it is no real number, or would become 0 or infinite. A `np.uint16` is the bits."""
    if isinstance(number, np.uint16):
        return number.tobytes()
    if not (isinstance(number, numbers.Real) or holds(number)):
        return None

    try:
        exact = rounded = float(number)
        if math.isfinite(exact):
            step = 2.0 ** (max(math.frexp(exact)[1], -125) - 8)
            rounded = math.copysign(round(exact / step) * step, exact)
        bits = struct.pack("<f", rounded)[2:]
    except OverflowError:
        return None
    return None if rounded == 0 and exact != 0 else bits
