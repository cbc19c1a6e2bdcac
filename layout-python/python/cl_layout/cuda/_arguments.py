"""From the arguments of a CUDA launch to their bytes."""

import dataclasses
import sys
from typing import Any, NamedTuple

from .. import _native
from .._parameters import Parameters, Unchecked
from . import _arrays, _bfloat16


class Parameter(NamedTuple):
    declaration: str
    #: What it holds or points to.
    bare_type: str
    is_pointer: bool
    is_written: bool


class Converter:
    """For the arguments of one kernel."""

    def __init__(self, native: _native.CudaSignature) -> None:
        self._native = native
        self.signature = [Parameter(*fields) for fields in native.parameters()]
        self.parameters = Parameters(native, [it.declaration for it in self.signature])
        self._members: dict[tuple[int, str], Converter] = {}

    def __call__(self, index: int, argument: Any, streams: list[int | None]) -> bytes:
        """Adds an array's stream to `streams`."""
        is_checked = not isinstance(argument, Unchecked)
        if not is_checked:
            argument = argument.argument

        _, _, is_pointer, is_written = self.signature[index]
        array = _arrays.find(argument)

        if not is_pointer:
            if array is not None:
                cause = "an array on a GPU was given for a value"
                remedy = "pass a value from the host, or make the parameter a pointer"
                raise self.parameters.refusal(index, cause, remedy)
            return self._value(index, argument, streams, is_checked)

        if array is None:
            return self._address(index, argument, streams, is_checked).to_bytes(8, sys.byteorder)

        if is_written and not array.is_writable:
            remedy = "make the pointer `const`"
            raise self.parameters.refusal(index, "the array is read-only", remedy)

        array_class = _shortcut_class(argument)
        if is_checked and array.dtype.kind == "V" and _bfloat16.holds(argument):
            self._check_bfloat16(index, array, array_class)
        else:
            self._check_array(index, array, array_class, is_checked)

        streams.append(array.stream)
        return (0 if 0 in array.shape else array.address).to_bytes(8, sys.byteorder)

    def _value(self, index: int, given: Any, streams: list[int | None], is_checked: bool) -> bytes:
        if is_checked and self.signature[index].bare_type in _bfloat16.SCALARS:
            if bits := _bfloat16.to_bytes(given):
                return bits
            remedy = "pass a number that fits, or its bits in a `np.uint16`"
            raise self.parameters.refusal(index, f"{given!r} does not fit bfloat16", remedy)

        def address_of(path: str, member: Any) -> int | None:
            if _arrays.find(member.argument if isinstance(member, Unchecked) else member) is None:
                return None
            if (index, path) not in self._members:
                self._members[index, path] = Converter(self._native.of_member(index, path))

            converter = self._members[index, path]
            address = converter(0, member, streams)
            converter._native.check_address(address)
            return int.from_bytes(address, sys.byteorder)

        return self.parameters.value(index, given, is_checked, address_of)[1]

    def _check_bfloat16(self, index: int, array: _arrays.Array, array_class: type | None) -> None:
        bare_type = self.signature[index].bare_type
        if bare_type not in _bfloat16.TYPES:
            remedy = "convert it; to reinterpret it, pass `cl_layout.unchecked(array)`"
            raise self.parameters.refusal(index, "an array of bfloat16 was given", remedy)

        self._check_array(index, dataclasses.replace(array, dtype=_bfloat16.BITS), None, True)
        if array_class and bare_type in _bfloat16.SCALARS:
            self.parameters.shortcuts.expect_arrays(index, array_class, array.dtype, None)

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
