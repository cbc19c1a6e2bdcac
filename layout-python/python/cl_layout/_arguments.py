"""From a launch's arguments to what the library checks and sets."""

import sys
import warnings
from typing import Any

import numpy as np

from . import _dtypes, _native, _values
from ._cache import Cache
from ._dtypes import Dtype
from ._errors import ArgumentError, Error, WrongTypeError

Converted = tuple[_native.Type, bytes] | tuple[_native.Kind, int] | None

_COMPLEX: dict[str, Dtype] = {"cfloat_t": np.dtype("c8"), "cdouble_t": np.dtype("c16")}

# The warning is the user's launch's: this many frames above `_check_type`.
_CALLER = 5


class Converter:
    """For the arguments of one kernel on one device that the library has no shortcut for."""

    def __init__(self, native: _native.Kernel, context: Any) -> None:
        self._native = native
        self._context = context
        self._parameters = native.parameters()
        self._value_types: dict[int, tuple[_native.Type, Dtype] | None] = {}
        self._passed: Cache[bool] = Cache()
        #: The buffers that stand for shared virtual memory in the current launch.
        self.kept: list[object] = []

    def __call__(self, index: int, argument: Any, events: list[Any]) -> Converted:
        cl = sys.modules["pyopencl"]
        if argument is None:
            return None
        arrays = sys.modules.get("pyopencl.array")
        if arrays and isinstance(argument, arrays.Array):
            events.append(argument.events)
            return self._array(index, argument)
        if isinstance(argument, cl.LocalMemory):
            return _native.Kind.Local, argument.size
        if isinstance(argument, cl.Sampler):
            if argument.context != self._context:
                raise self._refusal(index, "it belongs to another context", "use the program's")
            return _native.Kind.Sampler, argument.int_ptr
        if isinstance(argument, cl.MemoryObjectHolder) or hasattr(argument, "svm_ptr"):
            return self._memory(argument)
        if not self._parameters[index][1]:
            # The library refuses any value here, and says what to pass.
            return _dtypes.stated(np.dtype("u1")), b"0"
        return self._value(index, argument)

    def _memory(self, memory: Any) -> Converted:
        if hasattr(memory, "svm_ptr"):
            memory = memory.as_buffer(self._context)
            self.kept.append(memory)
        if not isinstance(memory, sys.modules["pyopencl"].MemoryObjectHolder):
            raise WrongTypeError(f"an array's memory is a {type(memory).__name__}", "use a buffer")
        return _native.Kind.Memory, memory.int_ptr

    def _array(self, index: int, array: Any) -> Converted:
        if array.size and (array.offset or not array.flags.forc):
            cause = "has an offset" if array.offset else "is not contiguous"
            remedy = "pass a copy; or pass `.base_data`, with the offset and strides as arguments"
            raise self._refusal(index, f"the array {cause}, which a pointer cannot show", remedy)
        if self._parameters[index][0].rsplit(" ", 1)[0].endswith("*"):
            try:
                self._check_type(index, array.dtype, None)
                if isinstance(array.base_data, sys.modules["pyopencl"].MemoryObjectHolder):
                    self._native.expect_arrays(index, array)
            except ArgumentError:
                if array.ndim < 2 or not array.flags.c_contiguous:
                    raise
                self._check_type(index, array.dtype, array.shape[-1])
        has_memory = array.base_data is not None and (array.size or not array.offset)
        return self._memory(array.base_data) if has_memory else None

    def _value(self, index: int, value: Any) -> Converted:
        if isinstance(value, np.ndarray) and value.ndim == 0 and not np.ma.is_masked(value):
            value = value[()]
        known = self._value_type(index)
        # Macros declare pyopencl's complex types, so only their names show what they are.
        complex_type = _COMPLEX.get(self._parameters[index][0].split()[0])
        if known is None and complex_type and type(value) in (int, float, complex):
            self._check_type(index, complex_type, None)
            known = _dtypes.stated(complex_type), complex_type
        is_record = isinstance(value, np.void)
        if isinstance(value, np.generic) and not (is_record and known):
            self._check_type(index, value.dtype, None)
            return _dtypes.stated(value.dtype), value.tobytes()
        if known is None:
            remedy = "`declare` the type, or pass a numpy record that has the kernel's layout"
            raise self._refusal(index, "not all members of its type can be found", remedy)
        ty, dtype = known
        try:
            return ty, _values.to_bytes(value, dtype)
        except _values.MisfitError as misfit:
            remedy = "pass a number that fits, a tuple for a vector, and a dict for a struct"
            raise self._refusal(index, str(misfit), remedy) from None

    def _value_type(self, index: int) -> tuple[_native.Type, Dtype] | None:
        if index not in self._value_types:
            ty = self._native.value_type(index)
            known = self._value_types[index] = None if ty is None else (ty, ty.dtype())
            if known and known[1].kind in "iuf" and known[1].isnative:
                self._native.expect_scalars(index, known[0], known[1].type)
        return self._value_types[index]

    def _check_type(self, index: int, dtype: Dtype, row: int | None) -> None:
        key = (index, row, _native.fingerprint(dtype))
        if self._passed.get(key):
            return
        try:
            ty = _dtypes.stated(dtype)
        except Error as cause:
            raise self._refusal(index, f"{dtype} is no type of a kernel's", cause.remedy) from cause
        if warning := self._native.check_type(index, ty, row):
            warnings.warn(warning, stacklevel=_CALLER)
        self._passed.update({key: True})

    def _refusal(self, index: int, cause: str, remedy: str | None) -> ArgumentError:
        place = f"argument {index} (`{self._parameters[index][0]}`)"
        return ArgumentError(f"{place} of the kernel `{self._native.name}`: {cause}", remedy)
