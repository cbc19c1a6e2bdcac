"""From the arguments of a CUDA launch to their bytes."""

import sys
from typing import Any

from .. import _native
from .._parameters import Parameters, Unchecked
from . import _arrays


class Converter:
    """For the arguments of one kernel."""

    def __init__(self, native: _native.CudaKernel) -> None:
        self._signature = native.parameters()
        self.parameters = Parameters(native, [spelling for spelling, *_ in self._signature])

    def __call__(self, index: int, argument: Any, streams: list[int | None]) -> bytes:
        """Adds an array's stream to `streams`."""
        is_checked = not isinstance(argument, Unchecked)
        if not is_checked:
            argument = argument.argument

        _, is_pointer, is_written = self._signature[index]
        array = _arrays.find(argument)

        if not is_pointer:
            if array is not None:
                cause = "an array on a GPU was given for a value"
                remedy = "pass a value from the host, or make the parameter a pointer"
                raise self.parameters.refusal(index, cause, remedy)
            return self.parameters.value(index, argument, is_checked)[1]

        if array is None:
            return self._address(index, argument, streams, is_checked).to_bytes(8, sys.byteorder)

        if is_written and not array.is_writable:
            remedy = "make the pointer `const`"
            raise self.parameters.refusal(index, "the array is read-only", remedy)

        self._check_array(index, array, _shortcut_class(argument), is_checked)
        streams.append(array.stream)
        return (0 if 0 in array.shape else array.address).to_bytes(8, sys.byteorder)

    def _check_array(
        self, index: int, array: _arrays.Array, array_class: type | None, is_checked: bool
    ) -> None:
        if array.is_in_order("C"):
            if is_checked:
                self.parameters.check_elements(index, array.dtype, array.shape, array_class)
        elif not array.is_in_order("F"):
            cause = "the array is not contiguous, which a pointer cannot show"
            remedy = "pass a copy; or pass `.data`, with the strides"
            raise self.parameters.refusal(index, cause, remedy)
        elif is_checked:
            raise self.parameters.out_of_order(index)

    def _address(self, index: int, memory: Any, streams: list[int | None], is_checked: bool) -> int:
        if memory is None:
            return 0

        cupy = sys.modules.get("cupy")
        if not (cupy and isinstance(memory, cupy.cuda.MemoryPointer)):
            cause = f"a {type(memory).__name__} was given for a pointer"
            remedy = "pass an array from `to_device`, or `None`"
            raise self.parameters.refusal(index, cause, remedy)

        elements = _arrays.elements_at(memory)
        if elements and is_checked:
            self.parameters.check_memory(index, elements, None)

        streams.append(_arrays.current_stream(memory.device_id))
        return int(memory.ptr)


def _shortcut_class(array: object) -> type | None:
    """Only CuPy's arrays are always writable, and have their work on its current stream."""
    cupy = sys.modules.get("cupy")
    return type(array) if cupy and isinstance(array, cupy.ndarray) else None
