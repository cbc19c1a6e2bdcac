"""Finding the OpenCL loader, and the library's device for what a user names."""

import ctypes
import functools
import importlib
import os
import sys
import threading
from typing import Any

from . import _native
from ._errors import ArgumentError, WrongTypeError

LOADER_VARIABLE = "OPENCL_DYLIB_PATH"

_loading = threading.Lock()


def loader_setting() -> dict[str, str]:
    """Names pyopencl's bundled loader, if pyopencl is in use or the system has none."""
    if LOADER_VARIABLE in os.environ or sys.platform != "linux":
        return {}
    if sys.modules.get("pyopencl") is None and _has_system_loader():
        return {}
    try:
        # Its extension module is linked to that loader, and so leads to its functions.
        return {LOADER_VARIABLE: str(importlib.import_module("pyopencl._cl").__file__)}
    except ImportError:
        return {}


def _has_system_loader() -> bool:
    try:
        ctypes.CDLL("libOpenCL.so.1")
    except OSError:
        return False
    return True


@functools.cache
def _load() -> None:
    with _loading:
        setting = loader_setting()
        os.environ.update(setting)
        _native.load_opencl()
        for variable in setting:
            del os.environ[variable]


def require(given: object, class_name: str, parameter: str) -> Any:
    """Gives pyopencl, if `given` is of that class. Its handle is about to be trusted."""
    module, _, name = f"pyopencl.{class_name}".rpartition(".")
    if not isinstance(given, getattr(sys.modules.get(module), name, ())):
        raise WrongTypeError(
            f"`{parameter}` must be a {module}.{name}, and is a {type(given).__name__}",
            "check the order of the arguments",
        )
    return sys.modules["pyopencl"]


# Each keeps its context, staging memory and threads alive, so only a few are kept.
@functools.lru_cache(maxsize=8)
def in_context(context: Any, device: Any) -> _native.Device:
    """For pyopencl's device, in the user's context or else in one of its own."""
    cl = require(device, "Device", "device")
    if context is None:
        context = cl.Context([device])
    require(context, "Context", "context")
    if device not in context.devices:
        raise ArgumentError(f"the context lacks {device.name}", "pass one of `context.devices`")
    _load()
    queue = cl.CommandQueue(context, device)
    return _native.Device.adopt(queue.int_ptr)


def resolve(device: object) -> _native.Device:
    """For a selector, or for pyopencl's device, context or queue."""
    if device is None or isinstance(device, str | int):
        _load()
        return _native.Device.select(None if device is None else str(device))
    cl = sys.modules.get("pyopencl")
    if cl and isinstance(device, cl.CommandQueue):
        return in_context(device.context, device.device)
    if cl and isinstance(device, cl.Context):
        return in_context(device, device.devices[0])
    return in_context(None, device)
