"""From a launch's arguments to their bytes."""

import functools
import sys
import warnings
from typing import Any

import numpy as np

from .. import _dtypes, _native, _values
from .._arguments import callers_level
from .._cache import Cache
from .._dtypes import Dtype
from .._errors import ArgumentError, Error
from . import _arrays


class Converter:
    """For the arguments of one kernel."""

    def __init__(self, native: _native.CudaKernel) -> None:
        self._native = native
        self._parameters = native.parameters()
        self._passed: Cache[bool] = Cache()
        self._is_padding = functools.cache(native.is_padding)
        self._value_dtype = functools.cache(self._find_value_dtype)

    def __call__(self, index: int, argument: Any, streams: set[int | None]) -> bytes:
        """Adds an array's stream to `streams`."""
        _, is_pointer, is_written = self._parameters[index]
        array = _arrays.find(argument)
        if not is_pointer:
            if array is not None:
                remedy = "pass a value from the host, or make the parameter a pointer"
                raise self._refusal(index, "an array on a GPU was given for a value", remedy)
            return self._value(index, argument)
        if array is None:
            return self._untyped_address(index, argument, streams).to_bytes(8, sys.byteorder)
        if not (array.is_in_order("C") or array.is_in_order("F")):
            cause = "the array is not contiguous, which a pointer cannot show"
            raise self._refusal(index, cause, "pass a copy; or pass `.data`, with the strides")
        if is_written and not array.is_writable:
            raise self._refusal(index, "the array is read-only", "make the pointer `const`")
        self._check_elements(index, array)
        streams.add(array.stream)
        return (0 if 0 in array.shape else array.address).to_bytes(8, sys.byteorder)

    def _untyped_address(self, index: int, argument: Any, streams: set[int | None]) -> int:
        cupy = sys.modules.get("cupy")
        if cupy and isinstance(argument, cupy.cuda.MemoryPointer):
            streams.add(_arrays.current_stream(argument.device_id))
            return int(argument.ptr)
        if argument is not None:
            cause = f"a {type(argument).__name__} was given for a pointer"
            raise self._refusal(index, cause, "pass an array from `to_device`, or `None`")
        return 0

    def _check_elements(self, index: int, array: _arrays.Array) -> None:
        try:
            self._check_type(index, array.dtype, None)
        except ArgumentError:
            if len(array.shape) < 2 or not array.is_in_order("C"):
                raise
            self._check_type(index, array.dtype, array.shape[-1])

    def _value(self, index: int, value: Any) -> bytes:
        if isinstance(value, np.ndarray) and value.ndim == 0 and not _values.is_masked(value):
            value = np.asarray(value)[()]
        dtype = self._value_dtype(index)
        if isinstance(value, np.generic) and (dtype is None or not isinstance(value, np.void)):
            self._check_type(index, value.dtype, None)
            return value.tobytes()
        if dtype is None:
            cause = "its type has a `__nv_bfloat16`, or members that cannot be found"
            remedy = "pass its bits, in a numpy scalar or record that has the kernel's layout"
            raise self._refusal(index, cause, remedy)
        try:
            return _values.to_bytes(value, dtype, self._is_padding)
        except _values.MisfitError as misfit:
            remedy = "pass a number that fits, a tuple for a vector, and a dict for a struct"
            raise self._refusal(index, str(misfit), remedy) from None

    def _find_value_dtype(self, index: int) -> Dtype | None:
        ty = self._native.value_type(index)
        return None if ty is None else _native.copy_dtype(ty.dtype(), "=")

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
