"""From a launch's arguments to what the library checks and sets."""

import functools
import math
import re
import sys
import warnings
from typing import Any

import numpy as np

from . import _dtypes, _native, _values
from ._cache import Cache
from ._dtypes import Dtype
from ._errors import ArgumentError, Error, WrongTypeError

Converted = tuple[_native.Type, bytes] | tuple[_native.Kind, int] | None


def callers_level() -> int:
    """The `stacklevel` of the user's launch, for a warning from this function's caller."""
    frame = sys._getframe(1)
    level = 1
    while frame.f_back and str(frame.f_globals.get("__package__")).split(".")[0] == __package__:
        frame = frame.f_back
        level += 1
    return level


class Converter:
    """For the arguments of one kernel on one device that the library has no shortcut for."""

    def __init__(self, native: _native.Kernel, kernel: Any, context: Any) -> None:
        self._native = native
        self._kernel = kernel
        self._context = context
        self._parameters = native.parameters()
        self._value_types: dict[int, tuple[_native.Type, Dtype] | None] = {}
        self._passed: Cache[bool] = Cache()
        self._is_padding = functools.lru_cache(maxsize=None)(native.is_padding)
        #: The current launch's shared virtual memory, each with its index and the buffer that stands
        #: for it in the checks.
        self.shared: list[tuple[int, Any, Any]] = []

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
        if isinstance(argument, cl.Image):
            self._check_image(index, argument)
        elif hasattr(argument, "svm_ptr") and isinstance(getattr(argument, "mem", 0), np.ndarray):
            self._check_elements(index, argument.mem)
        if isinstance(argument, cl.MemoryObjectHolder) or hasattr(argument, "svm_ptr"):
            return self._memory(index, argument)
        if not self._parameters[index][1]:
            # The library refuses any value here, and says what to pass.
            return _dtypes.stated(np.dtype("u1")), b"0"
        return self._value(index, argument)

    def _memory(self, index: int, memory: Any) -> Converted:
        if hasattr(memory, "svm_ptr"):
            pointer = memory
            memory = pointer.as_buffer(self._context)
            self.shared.append((index, pointer, memory))
        if not isinstance(memory, sys.modules["pyopencl"].MemoryObjectHolder):
            raise WrongTypeError(f"an array's memory is a {type(memory).__name__}", "use a buffer")
        return _native.Kind.Memory, memory.int_ptr

    def _array(self, index: int, array: Any) -> Converted:
        if array.size and (array.offset or not array.flags.forc):
            cause = "has an offset" if array.offset else "is not contiguous"
            remedy = "pass a copy; or pass `.base_data`, with the offset and strides as arguments"
            raise self._refusal(index, f"the array {cause}, which a pointer cannot show", remedy)
        is_buffer = isinstance(array.base_data, sys.modules["pyopencl"].MemoryObjectHolder)
        if self._check_elements(index, array) and is_buffer:
            self._native.expect_arrays(index, array)
        has_memory = array.base_data is not None and (array.size or not array.offset)
        return self._memory(index, array.base_data) if has_memory else None

    def _check_elements(self, index: int, array: Any) -> bool:
        """Returns whether any other shape of the array would do as well."""
        type_name = self._type_name(index)
        if "*" not in type_name:
            return False
        shape = array.shape
        try:
            self._check_type(index, array.dtype, None)
        except ArgumentError:
            if array.ndim < 2 or not array.flags.c_contiguous:
                raise
            self._check_type(index, array.dtype, shape[-1])
            shape = shape[:-1]
        # Those of `global float rows[][3]`. An array may also have them flattened.
        extents = tuple(map(int, re.findall(r"\[(\d+)\]", type_name)))
        if extents and len(shape) > 1:
            is_alike = shape[-len(extents) :] == extents or shape[-1] == math.prod(extents)
            if not is_alike or not array.flags.c_contiguous:
                cause = f"the array has the shape {array.shape} and the strides {array.strides}"
                remedy = f"pass one in C's order whose rows have the shape {extents}, or a flat one"
                raise self._refusal(index, cause, remedy)
        return not extents and shape == array.shape

    def _check_image(self, index: int, image: Any) -> None:
        """Drivers need not notice another kind of image, or one that forbids the kernel's access."""
        cl = sys.modules["pyopencl"]
        wanted = re.search(r"\b(image\dd(_array|_buffer)?)\w*_t$", self._type_name(index))
        if not wanted:
            return
        if image.type != getattr(cl.mem_object_type, wanted[1].upper()):
            cause = f"an {cl.mem_object_type.to_string(image.type)} was given"
            raise self._refusal(index, cause, f"pass an {wanted[1].upper()}")
        try:
            access = self._kernel.get_arg_info(index, cl.kernel_arg_info.ACCESS_QUALIFIER)
        except cl.Error:  # The driver does not say.
            return
        for only in ["READ_ONLY", "WRITE_ONLY"]:
            is_limited = image.flags & getattr(cl.mem_flags, only)
            if is_limited and access != getattr(cl.kernel_arg_access_qualifier, only):
                cause = f"the image is {only}, and the parameter is not `{only.lower()}`"
                raise self._refusal(index, cause, "create it with `mem_flags.READ_WRITE`")

    def _type_name(self, index: int) -> str:
        return self._parameters[index][0].rsplit(" ", 1)[0]

    def _value(self, index: int, value: Any) -> Converted:
        if isinstance(value, np.ndarray) and value.ndim == 0 and not _values.is_masked(value):
            value = np.asarray(value)[()]
        known = self._value_type(index)
        is_record = isinstance(value, np.void)
        if isinstance(value, np.generic) and not (is_record and known):
            self._check_type(index, value.dtype, None)
            return _dtypes.stated(value.dtype), value.tobytes()
        if known is None:
            remedy = "`declare` the type, or pass a numpy record that has the kernel's layout"
            raise self._refusal(index, "not all members of its type can be found", remedy)
        ty, dtype = known
        try:
            return ty, _values.to_bytes(value, dtype, self._is_padding)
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
            warnings.warn(warning, stacklevel=callers_level())
        self._passed.update({key: True})

    def _refusal(self, index: int, cause: str, remedy: str | None) -> ArgumentError:
        place = f"argument {index} (`{self._parameters[index][0]}`)"
        return ArgumentError(f"{place} of the kernel `{self._native.name}`: {cause}", remedy)
