"""Programs whose kernels are called as pyopencl's are, with every argument checked."""

from __future__ import annotations

import difflib
import sys
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from numpy.typing import DTypeLike

from . import _declarations, _devices, _dtypes, _native, _sources
from ._errors import ArgumentError
from ._kernel import Compiled, Kernel
from ._sources import Path

if TYPE_CHECKING:
    import pyopencl as cl

_INFO = {"context", "devices", "num_devices", "source", "binaries", "binary_sizes"}
_INFO |= {"kernel_names", "num_kernels"}

#: The references to a kernel that only its program holds, while they are counted.
_UNSHARED = 2


class Program:
    """OpenCL C, as a text or a `Path`, for the devices of a pyopencl context.

    `declare` puts a declaration of each dtype before the source, under its name, and arrays from
    `to_device` have that layout. `include_dirs` and `defines` are as for `check`. After `build`,
    each kernel is an attribute, and so is what pyopencl tells of a program, such as `devices`.
    """

    def __init__(
        self,
        context: cl.Context,
        source: Path | bytes,
        *,
        declare: Mapping[str, DTypeLike] | None = None,
        include_dirs: Iterable[Path] | Path = (),
        defines: Mapping[str, object] | Iterable[str] = (),
    ) -> None:
        _devices.require(context, "pyopencl", "Context", "context")
        self._context = context
        if isinstance(source, bytes):
            source = _as_text(source)
        self._source = _sources.source(source, include_dirs, defines)
        self._types = _declarations.named_together(
            {name: _dtypes.as_dtype(dtype) for name, dtype in (declare or {}).items()}
        )
        _declarations.warn_of_renamed_members(self._types, stacklevel=2)

        self._log = ""
        self._natives: dict[str, dict[Any, _native.Kernel]] | None = None
        self._on_device: dict[str, dict[Any, Compiled]] = {}
        # The one of each name that was handed out last.
        self._kernels: dict[str, Kernel] = {}

    def build(
        self,
        options: str | Iterable[str | bytes] | None = None,
        devices: Sequence[cl.Device] | None = None,
        cache_dir: Path | None = None,
    ) -> Program:
        """Compiles for `devices`, or for all of the context's, and returns the program.

        PYOPENCL_BUILD_OPTIONS follows `options`. `cache_dir` is ignored: only the driver caches.
        """
        flags = _sources.build_options(options)

        natives: dict[str, dict[Any, _native.Kernel]] = {}
        logs = []
        for device in devices or self._context.devices:
            native = _devices.in_context(self._context, device)
            kernels, log = native.build(self._types, self._source, flags)
            logs.append(log)
            for kernel in kernels:
                natives.setdefault(kernel.name, {})[device] = kernel

        self._log = "\n".join(filter(None, logs))
        self._natives, self._on_device, self._kernels = natives, {}, {}
        return self

    def get_build_log(self) -> str:
        """The compiler's warnings."""
        return self._log

    def all_kernels(self) -> list[Kernel]:
        """Every kernel, also one that has the name of a method, such as `build`."""
        return [Kernel(self, name) for name in self._built()]

    def get_info(self, param: Any) -> Any:
        """As pyopencl's. The source has the declarations, and a binary is the first device's."""
        info = sys.modules["pyopencl"].program_info
        if param == info.CONTEXT:
            return self._context
        if param == info.KERNEL_NAMES:
            return ";".join(self._built())
        if param == info.NUM_KERNELS:
            return len(self._built())
        return self._plain().get_info(param)

    def get_build_info(self, device: cl.Device, param: Any) -> Any:
        """As pyopencl's."""
        return self._plain(device).get_build_info(device, param)

    def __getattr__(self, name: str) -> Kernel:
        # Whoever still holds the last one may set its arguments, which must not be another's.
        kernels: dict[str, Kernel] = self.__dict__.get("_kernels", {})
        is_dropped = name in kernels and sys.getrefcount(kernels[name]) <= _UNSHARED
        if is_dropped and kernels[name]._stays_blank:
            return kernels[name]

        natives = self.__dict__.get("_natives")
        if natives and name in natives:
            kernel = kernels[name] = Kernel(self, name)
            if is_dropped:  # As in a loop of `program.name(...)`, where a new one is slow.
                kernel._keep_blank()
            return kernel

        if name in _INFO:
            answer: Kernel = self.get_info(
                getattr(sys.modules["pyopencl"].program_info, name.upper())
            )
            return answer

        if natives is None:
            raise AttributeError(f"there is no kernel `{name}` before `build` is called")
        raise AttributeError(self._lack_of(name))

    def _get_prg(self) -> Any:
        """`pyopencl.Kernel(program, name)` asks for this."""
        warnings.warn(
            "the launches of a `pyopencl.Kernel(program, name)` are not checked; "
            "use `cl_layout.Kernel(program, name)`",
            stacklevel=2,
        )
        return self._plain()._get_prg()

    def _built(self) -> dict[str, dict[Any, _native.Kernel]]:
        if self._natives is None:
            raise ArgumentError("the program is not built", "call `build` first")
        return self._natives

    def _compiled(self, name: str) -> dict[Any, Compiled]:
        if name not in self._built():
            raise ArgumentError(self._lack_of(name), "name one of those")

        if name not in self._on_device:
            natives = self._built()[name].items()
            self._on_device[name] = {device: Compiled(it, self._context) for device, it in natives}
        return self._on_device[name]

    def _lack_of(self, name: str) -> str:
        likely = difflib.get_close_matches(name, self._built()) or list(self._built())
        return f"the program has no kernel `{name}`, but {likely}"

    def _plain(self, device: cl.Device | None = None) -> Any:
        """pyopencl's program for `device`, or for the first."""
        for name in self._built():
            for own, compiled in self._compiled(name).items():
                if device is None or own == device:
                    return compiled.program

        raise ArgumentError(
            f"the program has no kernel for {device or 'any device'}",
            "ask a program that has one, and name the device in `build(devices=)`",
        )


def _as_text(source: bytes) -> str:
    try:
        return source.decode()
    except UnicodeDecodeError as cause:
        raise ArgumentError(
            f"`source` is no text in UTF-8: {cause}",
            "pass OpenCL C; SPIR-V and binaries have no source to check against",
        ) from None
