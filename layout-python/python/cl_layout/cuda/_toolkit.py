"""The native half, with the folders in which to look for NVRTC."""

import functools

from .. import _native, _nvidia


@functools.cache
def toolkit() -> _native.Toolkit:
    return _native.Toolkit(_nvidia.folders())
