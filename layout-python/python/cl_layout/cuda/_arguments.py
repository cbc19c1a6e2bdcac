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
        self._parameters = Parameters(native, [spelling for spelling, *_ in self._signature])

    def __call__(self, index: int, argument: Any, streams: set[int | None]) -> bytes:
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
                raise self._parameters.refusal(index, cause, remedy)
            return self._parameters.value(index, argument, is_checked)[1]

        if array is None:
            return self._address(index, argument, streams, is_checked).to_bytes(8, sys.byteorder)

        if is_written and not array.is_writable:
            remedy = "make the pointer `const`"
            raise self._parameters.refusal(index, "the array is read-only", remedy)

        self._check_array(index, array, is_checked)
        streams.add(array.stream)
        return (0 if 0 in array.shape else array.address).to_bytes(8, sys.byteorder)

    def _check_array(self, index: int, array: _arrays.Array, is_checked: bool) -> None:
        if array.is_in_order("C"):
            if is_checked:
                self._parameters.check_elements(index, array.dtype, array.shape)
        elif not array.is_in_order("F"):
            cause = "the array is not contiguous, which a pointer cannot show"
            remedy = "pass a copy; or pass `.data`, with the strides"
            raise self._parameters.refusal(index, cause, remedy)
        elif is_checked:
            raise self._parameters.out_of_order(index)

    def _address(self, index: int, memory: Any, streams: set[int | None], is_checked: bool) -> int:
        if memory is None:
            return 0

        cupy = sys.modules.get("cupy")
        if not (cupy and isinstance(memory, cupy.cuda.MemoryPointer)):
            cause = f"a {type(memory).__name__} was given for a pointer"
            remedy = "pass an array from `to_device`, or `None`"
            raise self._parameters.refusal(index, cause, remedy)

        elements = _arrays.elements_at(memory)
        if elements and is_checked:
            self._parameters.check_memory(index, elements)

        streams.add(_arrays.current_stream(memory.device_id))
        return int(memory.ptr)
