"""From the arguments of an OpenCL launch to what the library checks and sets."""

import re
import sys
from typing import Any

import numpy as np

from . import _device_arrays, _dtypes, _native
from ._dtypes import Dtype
from ._errors import WrongTypeError
from ._parameters import Parameters, Unchecked

Converted = tuple[_native.Type, bytes] | tuple[_native.Kind, object] | None


class Converter:
    """For the arguments of one kernel on one device that the library has no shortcut for."""

    def __init__(self, native: _native.Kernel, kernel: Any, context: Any) -> None:
        self._kernel = kernel
        self._context = context

        declarations = [declaration for declaration, _ in native.parameters()]
        self.parameters = Parameters(native, declarations)
        self._type_names = [declaration.rsplit(" ", 1)[0] for declaration in declarations]
        self._takes_value = [takes_value for _, takes_value in native.parameters()]

    def __call__(self, index: int, argument: Any, events: list[Any]) -> Converted:
        cl = sys.modules["pyopencl"]
        is_checked = not isinstance(argument, Unchecked)
        if not is_checked:
            argument = argument.argument

        if argument is None:
            return None

        if isinstance(argument, cl.MemoryObjectHolder):
            if isinstance(argument, cl.Image):
                self._check_image(index, argument)
            elif is_checked:
                self._check_buffer(index, argument)
            return self._memory(argument, is_checked)

        arrays = sys.modules.get("pyopencl.array")
        if arrays and isinstance(argument, arrays.Array):
            events.append(argument.events)
            return self._array(index, argument, is_checked)

        if isinstance(argument, cl.LocalMemory):
            return _native.Kind.Local, argument

        if isinstance(argument, cl.Sampler):
            if argument.context != self._context:
                cause = "it belongs to another context"
                raise self.parameters.refusal(index, cause, "use the program's")
            return _native.Kind.Sampler, argument

        if hasattr(argument, "svm_ptr"):
            if is_checked and isinstance(getattr(argument, "mem", None), np.ndarray):
                self._check_array(index, argument.mem, None)
            elif is_checked:
                self._check_buffer(index, argument)
            return self._memory(argument, is_checked)

        return self._value(index, argument, is_checked)

    def check_scalar_dtype(self, index: int, dtype: Dtype) -> None:
        """Refuses a dtype with which pyopencl could pass no value as the kernel reads it."""
        if not self._takes_value[index]:
            cause = f"the dtype {dtype} was given, and it takes no value"
            raise self.parameters.refusal(index, cause, "put `None` in its place")

        wanted = self.parameters.value_type(index)
        if wanted is None:
            return

        kinds = {dtype.kind, wanted.dtype.kind}
        if dtype.itemsize != wanted.dtype.itemsize or ("f" in kinds and kinds & set("biu")):
            cause = f"the dtype {dtype} was given for {wanted.dtype}"
            raise self.parameters.refusal(index, cause, "put that dtype, or `None`, in its place")

    def _memory(self, memory: Any, is_checked: bool) -> Converted:
        if hasattr(memory, "svm_ptr"):
            return _native.Kind.Shared, (memory, memory.as_buffer(self._context))

        if not isinstance(memory, sys.modules["pyopencl"].MemoryObjectHolder):
            raise WrongTypeError(f"an array's memory is a {type(memory).__name__}", "use a buffer")
        return _native.Kind.Memory if is_checked else _native.Kind.UncheckedMemory, memory

    def _array(self, index: int, array: Any, is_checked: bool) -> Converted:
        if array.size and (array.offset or not array.flags.forc):
            fault = "has an offset" if array.offset else "is not contiguous"
            cause = f"the array {fault}, which a pointer cannot show"
            remedy = "pass a copy; or pass `.base_data`, with the offset and strides as arguments"
            raise self.parameters.refusal(index, cause, remedy)

        if is_checked:
            self._check_array(index, array, type(array))

        has_memory = array.base_data is not None and (array.size or not array.offset)
        return self._memory(array.base_data, is_checked) if has_memory else None

    def _check_array(self, index: int, array: Any, array_class: type | None) -> None:
        if not self._is_pointer(index):
            return

        if array.size and not array.flags.c_contiguous:
            raise self.parameters.out_of_order(index)
        self.parameters.check_elements(index, array.dtype, array.shape, array_class)

    def _check_buffer(self, index: int, buffer: Any) -> None:
        elements = _device_arrays.elements_in(buffer)
        if elements is not None and self._is_pointer(index):
            self.parameters.check_memory(index, elements, sys.modules["pyopencl.array"].Array)

    def _is_pointer(self, index: int) -> bool:
        """The library refuses memory for another parameter, and says what to pass."""
        return "*" in self._type_names[index]

    def _check_image(self, index: int, image: Any) -> None:
        """Drivers need not notice another kind of image, or one that forbids the kernel's access."""
        cl = sys.modules["pyopencl"]
        wanted = re.search(r"\b(image\dd(_array|_buffer)?)\w*_t$", self._type_names[index])
        if not wanted:
            return

        if image.type != getattr(cl.mem_object_type, wanted[1].upper()):
            cause = f"an {cl.mem_object_type.to_string(image.type)} was given"
            raise self.parameters.refusal(index, cause, f"pass an {wanted[1].upper()}")

        try:
            access = self._kernel.get_arg_info(index, cl.kernel_arg_info.ACCESS_QUALIFIER)
        except cl.Error:  # The driver does not say.
            return
        for only in ["READ_ONLY", "WRITE_ONLY"]:
            is_limited = image.flags & getattr(cl.mem_flags, only)
            if is_limited and access != getattr(cl.kernel_arg_access_qualifier, only):
                cause = f"the image is {only}, and the parameter is not `{only.lower()}`"
                raise self.parameters.refusal(index, cause, "create it with `mem_flags.READ_WRITE`")

    def _value(self, index: int, value: Any, is_checked: bool) -> Converted:
        if not self._takes_value[index]:
            # The library refuses any value here, and says what to pass.
            return _dtypes.stated(np.dtype("u1")), b"0"

        return self.parameters.value(index, value, is_checked)
