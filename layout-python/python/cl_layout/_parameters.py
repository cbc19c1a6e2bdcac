"""What a kernel's parameters take, for launches on both targets. The library judges the types."""

import functools
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from . import _dtypes, _native, _values
from ._cache import Cache
from ._dtypes import Dtype
from ._errors import ArgumentError, Error


@dataclass(frozen=True)
class Unchecked:
    argument: object


def unchecked(argument: object) -> object:
    """Has a launch pass an array or a value as its bytes are, whatever type the kernel takes.

    This is for a `void*`, for a kernel that means to reinterpret the bytes, and for what a launch
    cannot prove, such as members with other names. An array may be in Fortran's order.
    """
    return argument if isinstance(argument, Unchecked) else Unchecked(argument)


class Elements(NamedTuple):
    """What some memory holds."""

    dtype: Dtype
    shape: tuple[int, ...]
    is_in_c_order: bool


class ValueType(NamedTuple):
    """A parameter by value, with the kernel's layout."""

    ty: _native.Type
    dtype: Dtype


class Parameters:
    """Those of one kernel on one device, each as it is declared."""

    def __init__(
        self, native: _native.Kernel | _native.CudaSignature, declarations: Sequence[str]
    ) -> None:
        self._native = native
        self._declarations = declarations
        # Those of `global float rows[][3]`.
        self._row_shapes = [tuple(map(int, re.findall(r"\[(\d+)\]", it))) for it in declarations]

        #: Each argument that passes here adds those like it.
        self.shortcuts = _native.Shortcuts(len(declarations))
        self._passed: Cache[bool] = Cache()
        self._is_padding = functools.cache(native.is_padding)
        self._value_types: dict[int, ValueType | None] = {}

    def refusal(self, index: int, cause: str, remedy: str | None) -> ArgumentError:
        place = f"argument {index} (`{self._declarations[index]}`)"
        return ArgumentError(f"{place} of the kernel `{self._native.name}`: {cause}", remedy)

    def out_of_order(self, index: int) -> ArgumentError:
        return self.refusal(
            index,
            "the array is in Fortran's order, which a pointer cannot show",
            'upload it with `order="C"`; if the kernel reads it column by column, pass `array.T`',
        )

    def check_memory(self, index: int, elements: Elements, array_class: type | None) -> None:
        """As `check_elements`, for the `.data` of an array."""
        if not elements.is_in_c_order:
            raise self.out_of_order(index)
        self.check_elements(index, elements.dtype, elements.shape, array_class)

    def check_elements(
        self, index: int, dtype: Dtype, shape: tuple[int, ...], array_class: type | None
    ) -> None:
        """For memory in C's order. Such arrays of `array_class` then have a shortcut."""
        outer_shape = shape
        try:
            self._check_type(index, dtype, None)
        except ArgumentError:
            if len(shape) < 2:
                raise
            self._check_type(index, dtype, shape[-1])
            outer_shape = shape[:-1]

        row_shape = self._row_shapes[index]
        if row_shape and len(outer_shape) > 1:
            is_flattened = outer_shape[-1] == math.prod(row_shape)
            if outer_shape[-len(row_shape) :] != row_shape and not is_flattened:
                remedy = f"pass one whose rows have the shape {row_shape}, or a flat one"
                raise self.refusal(index, f"the array has the shape {shape}", remedy)

        is_any_shape = not row_shape and outer_shape == shape
        # A shortcut does not compare the first length.
        if array_class and (not row_shape or len(outer_shape) > len(row_shape)):
            inner_shape = None if is_any_shape else shape[1:]
            self.shortcuts.expect_arrays(index, array_class, dtype, inner_shape)

    def value(
        self,
        index: int,
        given: object,
        is_checked: bool,
        address_of: _values.AddressOf = lambda _path, _member: None,
    ) -> tuple[_native.Type, bytes]:
        """The type and the bytes to set."""
        try:
            value = _values.as_scalar(given, needs_members=is_checked)
        except _values.MisfitError as misfit:
            remedy = "pass a dict, or `cl_layout.unchecked(value)` if it has the kernel's bytes"
            raise self.refusal(index, str(misfit), remedy) from None

        wanted = self.value_type(index)
        if wanted and is_checked and _is_ready(given, wanted.dtype):
            self.shortcuts.expect_records(index, wanted.ty, given)

        if isinstance(value, np.generic):
            if not is_checked:
                return self._as_it_is(index, value)
            if wanted is None or not _is_converted(value, wanted.dtype):
                self._check_type(index, value.dtype, None)
                return self._as_it_is(index, value)

        if wanted is None:
            cause = "not all members of its type can be found, or one is a `__nv_bfloat16`"
            remedy = "`declare` the type, or pass its bits in a numpy scalar or record"
            raise self.refusal(index, cause, remedy)

        try:
            kernel = _values.Kernel(self._is_padding, address_of)
            return wanted.ty, _values.to_bytes(value, wanted.dtype, kernel)
        except _values.MisfitError as misfit:
            cause = str(misfit)

        if not isinstance(value, np.void):
            remedy = "pass a number that fits, a tuple for a vector, and a dict for a struct"
            raise self.refusal(index, cause, remedy)

        # A record that cannot be converted by its names may have the right bytes as it is.
        try:
            self._check_type(index, value.dtype, None)
        except ArgumentError as verdict:
            refusal = self.refusal(index, cause, verdict.remedy)
            refusal.report = verdict.report
            raise refusal from verdict
        return self._as_it_is(index, value)

    def value_type(self, index: int) -> ValueType | None:
        """`None` if not all of the parameter's type is known."""
        if index not in self._value_types:
            wanted = self._value_types[index] = self._find_value_type(index)
            if wanted and wanted.dtype.kind in "iuf" and wanted.dtype.isnative:
                self.shortcuts.expect_numbers(index, wanted.ty, wanted.dtype.type)
        return self._value_types[index]

    def _as_it_is(self, index: int, value: np.generic) -> tuple[_native.Type, bytes]:
        wanted = self.value_type(index)
        if wanted is None:
            return self._type_of(index, value.dtype), value.tobytes()

        size, wanted_size = value.dtype.itemsize, wanted.dtype.itemsize
        if size != wanted_size or value.dtype.hasobject:
            cause = f"a {value.dtype} of {size} bytes was given for {wanted_size} bytes"
            raise self.refusal(index, cause, "pass plain data of the parameter's size")
        return wanted.ty, value.tobytes()

    def _find_value_type(self, index: int) -> ValueType | None:
        ty = self._native.value_type(index)
        if ty is None:
            return None

        # A declared type keeps its host's byte order in CUDA, where nothing is measured.
        is_cuda = ty.target == _dtypes.CUDA
        return ValueType(ty, _native.copy_dtype(ty.dtype(), "=") if is_cuda else ty.dtype())

    def _check_type(self, index: int, dtype: Dtype, row: int | None) -> None:
        key = (index, row, _native.fingerprint(dtype))
        if not self._passed.get(key):
            self._native.check_type(index, self._type_of(index, dtype), row)
            self._passed.update({key: True})

    def _type_of(self, index: int, dtype: Dtype) -> _native.Type:
        try:
            return _dtypes.stated(dtype)
        except Error as cause:
            raise self.refusal(index, f"{dtype} is no type of a kernel's", cause.remedy) from cause


def _is_ready(given: Any, wanted: Dtype) -> bool:
    """Whether it is a record or vector whose bytes need no conversion, whatever they are."""
    is_numpys = type(given) in (np.void, np.ndarray)
    return is_numpys and bool(wanted.names) and given.dtype == wanted and not _has_bools(wanted)


def _has_bools(dtype: Dtype) -> bool:
    dtype = dtype.base
    return dtype.kind == "b" or any(_has_bools(dtype[name]) for name in dtype.names or ())


def _is_converted(value: Any, wanted: Dtype) -> bool:
    """Records are, and numbers for numbers. Other scalars, such as a date, go by their bytes."""
    return isinstance(value, np.void) or (value.dtype.kind in "biuf" and wanted.kind in "biuf")
