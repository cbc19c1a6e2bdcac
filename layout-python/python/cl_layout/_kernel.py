"""Kernels that are used as pyopencl's are, with every argument checked."""

from __future__ import annotations

import abc
import functools
import operator
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from numpy.typing import DTypeLike

from . import _devices, _dtypes, _native
from ._arguments import Converter
from ._errors import ArgumentError, WrongTypeError

if TYPE_CHECKING:
    import pyopencl as cl

    from ._program import Program


class Compiled:
    """A kernel function on one device. All `Kernel`s of that function share what it has checked."""

    def __init__(self, native: _native.Kernel, context: cl.Context) -> None:
        self.native = native
        self.plain = sys.modules["pyopencl"].Kernel.from_int_ptr(native.handle)
        # pyopencl's kernels use what `_get_prg` gives without holding it.
        self.program = self.plain.program
        self.convert = Converter(native, self.plain, context)

    def launcher(self, handle: int) -> _native.Launcher:
        """For a `cl_kernel` of this function."""
        is_own = handle == self.plain.int_ptr
        native = self.native if is_own else self.native.with_handle(handle)
        plain = self.plain if is_own else type(self.plain).from_int_ptr(handle)
        return _native.Launcher(native, plain, self.convert.parameters.shortcuts, self.convert)


class _Route(NamedTuple):
    """How launches reach a queue."""

    queue: object
    #: The queue's handle, if it is in order.
    ordered_queue: int | None
    launcher: _native.Launcher


class Kernel(abc.ABC):
    """A new kernel of a `Program`, with arguments of its own. Threads may share it for calls.

    It is also a `pyopencl.Kernel`, so `enqueue_nd_range_kernel` takes it after `set_args`.
    """

    def __new__(cls, program: Program, name: str) -> Kernel:  # noqa: PYI034
        if not hasattr(type(program), "_compiled"):
            kind = f"{type(program).__module__}.{type(program).__name__}"
            raise WrongTypeError(f"`program` is a {kind}", "pass a `cl_layout.Program`")
        kernel: Kernel = _pyopencl_subclass()(program, name)
        return kernel

    def __init__(self, program: Program, name: str) -> None:
        on_device: Mapping[Any, Compiled] = program._compiled(name)
        device, self._first = next(iter(on_device.items()))
        self._context = program._context

        # A driver may have renamed the function.
        own: Any = self
        function_name = self._first.plain.function_name
        sys.modules["pyopencl"].Kernel.__init__(own, self._first.program, function_name)

        # Each device has a program of its own, and pyopencl's kernel can be only of one.
        self._launcher = self._first.launcher(own.int_ptr)
        self._on_device = {
            other: (compiled, compiled.launcher(compiled.plain.int_ptr))
            for other, compiled in on_device.items()
        }
        self._on_device[device] = self._first, self._launcher

        self._parameters = [declaration for declaration, _ in self._first.native.parameters()]
        self._route = _Route(object(), None, self._launcher)
        # What `set_arg` was given. The driver would not keep it alive.
        self._arguments: dict[int, object] = {}
        # The driver may have some of these too, until `set_args` has replaced all.
        self._refused: list[object] = []
        #: Whether pyopencl's kernel has no argument, and gets none from calls.
        self._stays_blank = False

    def _keep_blank(self) -> None:
        """Has calls use another `cl_kernel`, so that this one can be handed out again as new."""
        device = next(iter(self._on_device))
        self._on_device[device] = self._first, self._first.launcher(self._first.plain.int_ptr)
        self._stays_blank = True

    @property
    def function_name(self) -> str:
        """The kernel's name."""
        return self._first.native.name

    @property
    def num_args(self) -> int:
        """How many parameters it has."""
        return len(self._parameters)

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
        route = self._route
        if queue is not route[0]:
            route = self._route = self._route_to(queue)
        if len(arguments) != len(self._parameters):
            raise self._wrong_count(len(arguments), "after the queue and the two sizes, pass")

        event: cl.Event = route[2].launch(
            queue,
            route[1],
            global_size,
            local_size,
            arguments,
            global_offset,
            wait_for,
            g_times_l,
            allow_empty_ndrange,
        )
        return event

    def set_args(self, *arguments: object) -> None:
        """Checks and sets all arguments as a call does, for `pyopencl.enqueue_nd_range_kernel`.

        That function does not follow the arrays' `events`, and needs a queue of the first device
        that the program was built for.
        """
        if len(arguments) != len(self._parameters):
            raise self._wrong_count(len(arguments), "pass")

        self._stays_blank = False
        self._refused.append(arguments)
        self._launcher.set_arguments(0, arguments)
        self._refused.clear()
        self._arguments = dict(enumerate(arguments))

    def set_arg(self, index: int, argument: object) -> None:
        """As `set_args`, for the parameter at `index`, from 0."""
        index = operator.index(index)
        if not 0 <= index < len(self._parameters):
            raise ArgumentError(
                f"the kernel `{self.function_name}` has no argument {index}",
                f"count from 0 in ({', '.join(self._parameters)})",
            )

        self._stays_blank = False
        self._refused.append(argument)
        self._launcher.set_arguments(index, (argument,))
        self._refused.pop()
        self._arguments[index] = argument

    def set_scalar_arg_dtypes(self, dtypes: Iterable[DTypeLike | None]) -> None:
        """Checks pyopencl's list of a dtype or `None` for each parameter.

        Launches do not need it, as they convert each value to its parameter's own type.
        """
        listed = list(dtypes)
        if len(listed) != len(self._parameters):
            raise self._wrong_count(len(listed), "list a dtype or `None` for each of")

        for index, dtype in enumerate(listed):
            if dtype is not None:
                self._first.convert.check_scalar_dtype(index, _dtypes.as_dtype(dtype))

    set_arg_types = set_scalar_arg_dtypes

    def get_work_group_info(self, param: Any, device: cl.Device) -> Any:
        """As pyopencl's."""
        compiled, _ = self._for(device)
        # The answer for local memory depends on the arguments that are set.
        asked = self if compiled is self._first else compiled.plain
        return sys.modules["pyopencl"].Kernel.get_work_group_info(asked, param, device)

    def __repr__(self) -> str:
        return f"<kernel {self.function_name}({', '.join(self._parameters)})>"

    def _route_to(self, queue: Any) -> _Route:
        _devices.require(queue, "pyopencl", "CommandQueue", "queue")
        context, device, is_in_order = _about_queue(queue)
        if context != self._context:
            raise ArgumentError(
                "the queue belongs to another context than the program",
                "make both from one context",
            )
        return _Route(queue, queue.int_ptr if is_in_order else None, self._for(device)[1])

    def _for(self, device: Any) -> tuple[Compiled, _native.Launcher]:
        if device not in self._on_device:
            raise ArgumentError(
                f"`{self.function_name}` was not built for {device}", "name it in `build(devices=)`"
            )
        return self._on_device[device]

    def _wrong_count(self, count: int, remedy: str) -> WrongTypeError:
        missing = ", ".join(f"`{declaration}`" for declaration in self._parameters[count:])
        return WrongTypeError(
            f"the kernel `{self.function_name}` takes {self.num_args} arguments, but {count} were "
            + (f"given; none is for {missing}" if missing else "given"),
            f"{remedy} ({', '.join(self._parameters)})",
        )


@functools.cache
def _pyopencl_subclass() -> Any:
    """`Kernel` cannot name that base, as pyopencl is optional, and pyopencl allows no second one."""
    base = sys.modules["pyopencl"].Kernel
    own = {name: it for name, it in vars(Kernel).items() if callable(it) or type(it) is property}
    del own["__new__"]
    return Kernel.register(type(base)("Kernel", (base,), {**own, "__doc__": Kernel.__doc__}))


@functools.lru_cache(maxsize=8)
def _about_queue(queue: Any) -> tuple[Any, Any, bool]:
    """Its context, its device, and whether it is in order. To ask takes as long as a launch."""
    unordered = sys.modules["pyopencl"].command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
    return queue.context, queue.device, not queue.properties & unordered
