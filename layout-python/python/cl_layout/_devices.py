"""Finding the OpenCL loader, and the library's device for what a user names."""

import functools
import importlib
import os
import sys
import threading
from collections import deque
from dataclasses import dataclass, field
from typing import Any

from . import _matches, _native
from ._cache import Cache
from ._dtypes import Dtype
from ._errors import ArgumentError, WrongTypeError
from ._kernel_layouts import Match

LOADER_VARIABLE = "OPENCL_DYLIB_PATH"

_loading = threading.Lock()
_keeping = threading.Lock()


def loader_setting() -> dict[str, str]:
    """Names pyopencl's bundled loader. It finds the system's drivers, and those from pip too."""
    if LOADER_VARIABLE in os.environ or sys.platform != "linux":
        return {}
    try:
        # Its extension module is linked to that loader, and so leads to its functions.
        return {LOADER_VARIABLE: str(importlib.import_module("pyopencl._cl").__file__)}
    except ImportError:
        return {}


@functools.cache
def _load() -> None:
    with _loading:
        setting = loader_setting()
        os.environ.update(setting)
        _native.load_opencl()
        for variable in setting:
            del os.environ[variable]


def require(given: object, module: str, name: str, parameter: str) -> None:
    """Fails unless `given` is of that class of pyopencl's. Its handle is about to be trusted."""
    if not isinstance(given, getattr(sys.modules.get(module), name, ())):
        raise WrongTypeError(
            f"`{parameter}` must be a {module}.{name}, and is a {type(given).__name__}",
            "check the order of the arguments",
        )


# Each keeps its context, staging memory and threads alive, so only a few are kept.
@functools.lru_cache(maxsize=8)
def in_context(context: Any, device: Any) -> _native.Device:
    """For pyopencl's device, in the user's context or else in one of its own."""
    require(device, "pyopencl", "Device", "device")
    cl = sys.modules["pyopencl"]
    if context is None:
        context = cl.Context([device])
    require(context, "pyopencl", "Context", "context")
    if device not in context.devices:
        raise ArgumentError(f"the context lacks {device.name}", "pass one of `context.devices`")
    _load()
    queue = cl.CommandQueue(context, device)
    return _native.Device.adopt(queue.int_ptr)


@dataclass(frozen=True, eq=False)
class Link:
    """What transfers need to know of a user's queue. Asking each time would slow small ones."""

    context: Any
    device: Any
    #: It works in the user's queue, or in one of its own if that runs out of order.
    native: _native.Device
    #: It has a queue of its own, so that measuring waits for none of the user's work.
    measuring: _native.Device
    #: The user's queue in the second case. It must finish before each transfer.
    unordered_queue: Any
    #: For an array's `events`, where pyopencl's own blocking upload leaves one.
    finished_event: Any
    queue: Any
    #: Arrays without memory, by their shape, item size and order.
    models: Cache[Any] = field(default_factory=Cache)
    #: The last event of each transfer that may be under way, and the device's memory that it needs.
    under_way: deque[tuple[Any, object]] = field(default_factory=deque)

    @functools.cached_property
    def stream(self) -> _native.Stream:
        """For transfers that do not block. It is the same queue as for the others, if in order."""
        return self.native.stream(None if self.unordered_queue else self.queue.int_ptr)

    def match_of(self, dtype: Dtype) -> Match:
        return _matches.match_of(self.device, self.measuring, dtype)

    def keep_until(self, event: Any, memory: object) -> None:
        """A driver keeps a buffer while it is in use, but a pool or shared memory does not."""
        self.release_finished()
        is_kept = type(memory) is sys.modules["pyopencl"].Buffer
        with _keeping:
            self.under_way.append((event, None if is_kept else memory))
            _busy.add(self)

    def release_finished(self) -> None:
        finished = []  # They are freed after the lock, since a pool's code may run then.
        with _keeping:
            while self.under_way and self.under_way[0][0].command_execution_status <= 0:
                finished.append(self.under_way.popleft())
            if not self.under_way:
                _busy.discard(self)


# These outlive their place in the cache. To drop one would wait for its work, and free its memory.
_busy: set[Link] = set()


_last: tuple[object, Any] = object(), None


def link_of(queue: Any) -> Link:
    global _last
    last = _last
    if queue is not last[0]:
        require(queue, "pyopencl", "CommandQueue", "queue")
        last = _last = queue, _link_of(queue)

    link: Link = last[1]
    return link


@functools.lru_cache(maxsize=8)
def _link_of(queue: Any) -> Link:
    for link in _busy.copy():
        link.release_finished()
    context, device = queue.context, queue.device
    native = in_context(context, device)
    cl = sys.modules["pyopencl"]
    finished = cl.UserEvent(context)
    finished.set_status(cl.command_execution_status.COMPLETE)
    if queue.properties & cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE:
        return Link(context, device, native, native, queue, finished, queue)
    return Link(context, device, native.with_queue(queue.int_ptr), native, None, finished, queue)


@functools.lru_cache(maxsize=8)
def spare_queue(context: Any) -> Any:
    """For an array that has no queue."""
    return sys.modules["pyopencl"].CommandQueue(context)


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
