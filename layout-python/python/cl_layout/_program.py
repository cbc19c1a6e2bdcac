"""Programs whose kernels are called as pyopencl's are, with every argument checked."""

from __future__ import annotations

import difflib
import sys
import threading
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from numpy.typing import DTypeLike

from . import _declarations, _devices, _dtypes, _native, _sources
from ._arguments import Converter
from ._errors import ArgumentError, WrongTypeError
from ._sources import Path

if TYPE_CHECKING:
    import pyopencl as cl


class Program:
    """OpenCL C, as a text or a `Path`, for the devices of a pyopencl context.

    `declare` puts a declaration of each dtype before the source, under its name, and arrays from
    `to_device` have that layout. `include_dirs` and `defines` are as for `check`. After `build`,
    each kernel is an attribute.
    """

    def __init__(
        self,
        context: cl.Context,
        source: Path,
        *,
        declare: Mapping[str, DTypeLike] | None = None,
        include_dirs: Iterable[Path] | Path = (),
        defines: Mapping[str, object] | Iterable[str] = (),
    ) -> None:
        self._kernels: dict[str, Kernel] | None = None
        _devices.require(context, "pyopencl", "Context", "context")
        self._context = context
        self._source = _sources.source(source, include_dirs, defines)
        self._types = _declarations.named_together(
            {name: _dtypes.as_dtype(dtype) for name, dtype in (declare or {}).items()}
        )
        _declarations.warn_of_renamed_members(self._types, stacklevel=2)
        self._log = ""

    def build(
        self, options: str | Iterable[str] | None = None, devices: Sequence[cl.Device] | None = None
    ) -> Program:
        """Compiles for `devices`, or for all of the context's, and returns the program."""
        flags = options if isinstance(options, str) else " ".join(options or ())
        built: dict[str, dict[Any, _native.Kernel]] = {}
        logs = []
        for device in devices or self._context.devices:
            native = _devices.in_context(self._context, device)
            kernels, log = native.build(self._types, self._source, flags)
            logs.append(log)
            for kernel in kernels:
                built.setdefault(kernel.name, {})[device] = kernel
        self._log = "\n".join(filter(None, logs))
        self._kernels = {name: Kernel(self._context, each) for name, each in built.items()}
        return self

    def get_build_log(self) -> str:
        """The compiler's warnings."""
        return self._log

    def all_kernels(self) -> list[Kernel]:
        """Every kernel, also one that has the name of a method, such as `build`."""
        if self._kernels is None:
            raise ArgumentError("the program is not built", "call `build` first")
        return list(self._kernels.values())

    def __getattr__(self, name: str) -> Kernel:
        kernels = self.__dict__.get("_kernels")
        if kernels is None:
            raise AttributeError(f"there is no kernel `{name}` before `build` is called")
        if name not in kernels:
            likely = difflib.get_close_matches(name, kernels) or list(kernels)
            raise AttributeError(f"the program has no kernel `{name}`, but {likely}")
        kernel: Kernel = kernels[name]
        return kernel


class Kernel:
    """A kernel of a `Program`. Threads may share it."""

    def __init__(self, context: cl.Context, natives: Mapping[Any, _native.Kernel]) -> None:
        self._cl = sys.modules["pyopencl"]
        self._context = context
        self._on_device: dict[Any, tuple[_native.Kernel, Converter, Any]] = {}
        for device, native in natives.items():
            kernel = self._cl.Kernel.from_int_ptr(native.handle)
            self._on_device[device] = native, Converter(native, kernel, context), kernel
        first = next(iter(natives.values()))
        self._parameters = [declaration for declaration, _ in first.parameters()]
        #: The kernel's name.
        self.function_name: str = first.name
        #: How many parameters it has.
        self.num_args: int = len(self._parameters)
        self._lock = threading.Lock()
        self._last_queue: object = self
        self._current = next(iter(self._on_device.values()))

    def __call__(
        self,
        queue: cl.CommandQueue,
        global_size: Sequence[int],
        local_size: Sequence[int] | None,
        *arguments: object,
        global_offset: Sequence[int] | None = None,
        g_times_l: bool = False,
        allow_empty_ndrange: bool = False,
        wait_for: Iterable[cl.Event] | None = None,
    ) -> cl.Event:
        """Starts the kernel, as pyopencl does, and returns its event.

        Arrays must have their parameters' types, and C's order. Numbers, tuples, dicts and records
        are converted if their values fit. Buffers, images, samplers, `LocalMemory` and `None` must
        be of the right kind. An argument that is wrong or unproven is an `ArgumentError`, and
        nothing runs; see `unchecked`. The kernel waits for each array's `events`, and its own event
        takes their place.
        """
        with self._lock:
            if queue is not self._last_queue:
                self._select(queue)
            if len(arguments) != self.num_args:
                raise self._wrong_count(len(arguments))
            native, convert, kernel = self._current
            try:
                lists = native.set_arguments(arguments, convert)
                for index, pointer, _ in convert.shared:
                    # A buffer over a part of an allocation may be a copy.
                    kernel.set_arg(index, pointer)
                awaited = _native.events_in(lists, wait_for)
                event: cl.Event = self._cl.enqueue_nd_range_kernel(
                    queue,
                    kernel,
                    global_size,
                    local_size,
                    global_offset,
                    awaited,
                    g_times_l,
                    allow_empty_ndrange,
                )
            finally:
                convert.shared.clear()
            _native.replace_events(lists, awaited, event)
        return event

    def get_work_group_info(self, param: Any, device: cl.Device) -> Any:
        """As pyopencl's."""
        return self._for(device)[2].get_work_group_info(param, device)

    def __repr__(self) -> str:
        return f"<kernel {self.function_name}({', '.join(self._parameters)})>"

    def _select(self, queue: Any) -> None:
        _devices.require(queue, "pyopencl", "CommandQueue", "queue")
        if queue.context != self._context:
            raise ArgumentError(
                "the queue belongs to another context than the program",
                "make both from one context",
            )
        self._current = self._for(queue.device)
        self._last_queue = queue

    def _for(self, device: Any) -> tuple[_native.Kernel, Converter, Any]:
        if device not in self._on_device:
            raise ArgumentError(
                f"`{self.function_name}` was not built for {device}", "name it in `build(devices=)`"
            )
        return self._on_device[device]

    def _wrong_count(self, count: int) -> WrongTypeError:
        missing = ", ".join(f"`{declaration}`" for declaration in self._parameters[count:])
        return WrongTypeError(
            f"the kernel `{self.function_name}` takes {self.num_args} arguments, but {count} were "
            + (f"given; none is for {missing}" if missing else "given"),
            f"after the queue and the two sizes, pass ({', '.join(self._parameters)})",
        )
