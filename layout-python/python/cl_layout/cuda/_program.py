"""Programs whose launches check and convert each argument."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .. import _declarations, _dtypes, _native
from .._dtypes import Dtype
from .._errors import ArgumentError, WrongTypeError
from .._sources import Path
from . import _arrays, _matches
from ._arguments import Converter
from ._toolkit import as_text, cuda_source, toolkit

_Dim3 = tuple[int, int, int]


@dataclass(frozen=True)
class Variable:
    """A variable of a `Program`, which it keeps alive. `cupy.asarray` takes it too."""

    shape: tuple[int, ...]
    dtype: Dtype
    _address: int
    _program: _native.CudaProgram = field(repr=False)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        """It names no stream, as a kernel on any may use the variable."""
        interface = {"shape": self.shape, "typestr": self.dtype.str, "version": 2}
        return interface | {"data": (self._address, False)}


class Program:
    """CUDA as a `str` or a `pathlib.Path`. After `build`, each kernel is an attribute.

    `declare` has dtypes under their names, whose matches are declared before the source.
    `name_expressions` are instances of templates to build with the rest, such as `scale<float>`.
    """

    def __init__(
        self,
        source: Path,
        *,
        declare: Mapping[str, DTypeLike] | None = None,
        include_dirs: Iterable[Path] | Path = (),
        defines: Mapping[str, object] | Iterable[str] = (),
        name_expressions: Iterable[str] | str = (),
    ) -> None:
        is_one = isinstance(name_expressions, str)
        self._instances = [str(name_expressions)] if is_one else list(name_expressions)
        self._built: _native.CudaProgram | None = None
        self._kernels: dict[str, Kernel] = {}
        self._source = cuda_source(source, include_dirs, defines)
        self._types = _matches.named_together(
            {name: _dtypes.as_dtype(dtype) for name, dtype in (declare or {}).items()}
        )
        _declarations.warn_of_renamed_members(self._types, stacklevel=2)

    def build(self, options: str | Iterable[str] = "", device: int | None = None) -> Program:
        """Compiles for the GPU of this number, or CuPy's current one, and returns the program."""
        gpu = _arrays.current_gpu() if device is None else _count(device, "device", least=0)
        self._built = toolkit().build(
            gpu, self._types, self._source, as_text(options), self._instances
        )
        self._gpu = gpu

        for name in self._kernels:
            if isinstance(self.__dict__.get(name), Kernel):
                delattr(self, name)
        self._kernels = {}
        return self

    def get_build_log(self) -> str:
        """The compiler's warnings."""
        return self._built.log if self._built else ""

    def kernel(self, name: str) -> Kernel:
        """Any kernel, also one such as `sim::step`, `scale<float>` or `build`."""
        if name not in self._kernels:
            self._kernels[name] = Kernel(self._require_built().kernel(name), self._gpu)
        return self._kernels[name]

    def get_global(self, name: str) -> Variable:
        """A `__constant__` or `__device__` variable, as an array for `to_device` and `to_host`."""
        built = self._require_built()
        address, element, shape = built.variable(name)
        like = np.empty((0, *shape), _native.copy_dtype(element.dtype(), "="))
        return Variable(like.shape[1:], like.dtype, address, built)

    def _require_built(self) -> _native.CudaProgram:
        if self._built is None:
            raise ArgumentError("the program is not built", "call `build` first")
        return self._built

    def __getattr__(self, name: str) -> Kernel:
        built = self.__dict__.get("_built")
        if built is None:
            raise AttributeError(f"there is no kernel `{name}` before `build` is called")
        if name not in self._kernels and name not in built.kernel_names():
            raise AttributeError(f"the program has no kernel `{name}`, but {built.kernel_names()}")

        # The way through here takes a good part of a launch's time.
        setattr(self, name, self.kernel(name))
        return self._kernels[name]


class Kernel:
    """A kernel of a `Program`. Threads may share it."""

    def __init__(self, native: _native.CudaKernel, gpu: int) -> None:
        signature = native.signature()
        self._name = signature.name
        self._gpu = gpu
        self._convert = convert = Converter(signature)
        self._launcher = _native.CudaLauncher(native, convert.parameters.shortcuts, convert, _sizes)
        self._parameters = [parameter.declaration for parameter in convert.signature]

    def __call__(
        self,
        grid: int | Sequence[int],
        block: int | Sequence[int],
        *arguments: object,
        shared_mem: int = 0,
        stream: Any = None,
    ) -> None:
        """Starts `grid` blocks of `block` threads, on `stream` or else on CuPy's current one.

        The arguments may also come in one tuple, as for CuPy's `RawKernel`.
        Arrays must have their parameters' types, and C's order. Numbers, tuples, dicts and records
        are converted if their values fit. An argument that is wrong or unproven is an
        `ArgumentError`, and nothing runs; see `cl_layout.unchecked`. The kernel follows the work on
        each array's stream, and later work there follows it.
        """
        first = arguments[0] if len(arguments) == 1 else None
        if type(first) is tuple and len(first) == len(self._parameters):
            # For a kernel with one parameter, it may also be a struct with one member.
            if len(first) == 1 and self._takes_struct(first):
                first = arguments
            arguments = first

        if len(arguments) != len(self._parameters):
            raise WrongTypeError(
                f"the kernel `{self._name}` takes {len(self._parameters)} arguments, but "
                f"{len(arguments)} were given",
                f"after the grid and the block, pass ({', '.join(self._parameters)})",
            )

        current = _arrays.current_stream(self._gpu)
        handle = current if stream is None else _handle(stream)
        self._launcher.launch(grid, block, shared_mem, arguments, handle, current)

    def _takes_struct(self, members: tuple[object, ...]) -> bool:
        wanted = (
            None
            if self._convert.signature[0].is_pointer
            else self._convert.parameters.value_type(0)
        )
        if wanted is None or not wanted.dtype.names:
            return False
        try:
            self._convert(0, members, [])
        except ArgumentError:
            return False
        return True

    def __repr__(self) -> str:
        return f"<kernel {self._name}({', '.join(self._parameters)})>"


def _sizes(grid: Any, block: Any, shared_mem: Any) -> tuple[_Dim3, _Dim3, int]:
    return _dim3(grid, "grid"), _dim3(block, "block"), _count(shared_mem, "shared_mem", 0)


def _dim3(given: int | Sequence[int], parameter: str) -> _Dim3:
    sizes = list(given) if isinstance(given, Iterable) else [given]
    if not 1 <= len(sizes) <= 3:
        raise ArgumentError(f"`{parameter}` has {len(sizes)} axes", "give it one to three")
    x, y, z, *_ = (_count(size, parameter, least=1) for size in [*sizes, 1, 1])
    return x, y, z


def _count(given: Any, parameter: str, least: int) -> int:
    remedy = f"give a whole number, from {least} to 2**32 - 1"
    try:
        count = operator.index(given)
    except TypeError:
        raise WrongTypeError(f"`{parameter}` has a {type(given).__name__}", remedy) from None
    if not least <= count < 2**32:
        raise ArgumentError(f"`{parameter}` has {count}", remedy)
    return count


def _handle(stream: Any) -> int:
    if hasattr(stream, "__cuda_stream__"):
        return int(stream.__cuda_stream__()[1]) or _arrays.DEFAULT_STREAM
    for name in ["ptr", "cuda_stream"]:  # Of older CuPy and PyTorch.
        if hasattr(stream, name):
            return int(getattr(stream, name)) or _arrays.DEFAULT_STREAM
    raise WrongTypeError(
        f"`stream` is a {type(stream).__name__}", "pass CuPy's, or one with `__cuda_stream__`"
    )
