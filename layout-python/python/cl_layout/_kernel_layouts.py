"""Dtypes that have a kernel's layout already, which a match must not rearrange.

To numpy, the dtype of a `packed` struct equals that of a file's packed records, which do want
rearranging. So the first carries a mark in its `metadata`, and the mark alone decides.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _dtypes, _native
from ._dtypes import Dtype
from ._errors import DtypeError, Error

# `fingerprint` knows this key too. Its value is the alignment in C, and the layout that it is for.
_MARK = "cl_layout"


def marked_alignment(record: Dtype) -> int | None:
    """The record's alignment in C, if it is marked. numpy may have repacked it since."""
    match record.metadata and record.metadata.get(_MARK):
        case (int(alignment), str(offsets)) if alignment > 0 and record.names:
            return alignment if offsets == _offsets(record, by_name=False) else None
    return None


def realigned(
    dtype: Dtype,
    name: str,
    known: Sequence[_native.Type] = (),
    target: _native.Target = _dtypes.OPENCL,
) -> _native.Type:
    """The type of `dtype`'s match. Inner records take their names from `known`."""
    ty = _dtypes.describe(dtype, name, target)
    marks = [(path, marked_alignment(record)) for path, record in _dtypes.records(dtype)]
    return ty.realigned([(path, align) for path, align in marks if align is not None], known)


def marked_if_needed(dtype: Dtype, declared: _native.Type) -> Dtype:
    """`dtype`, a layout of `declared`, with marks unless its match is itself anyway.

    Most structs need none, which spares their users the warning that `np.save` gives of metadata.
    """
    if is_plain(dtype, declared):
        return dtype

    def mark(record: Dtype, path: _dtypes.FieldPath) -> Dtype:
        [alignment] = declared.alignments([path])
        if alignment is None:  # A vector.
            return record
        # A device that caps alignment gives smaller records than were predicted.
        alignment = math.gcd(alignment, record.itemsize)
        return np.dtype(record, metadata={_MARK: (alignment, _offsets(record, by_name=False))})

    return _dtypes.with_records_changed(dtype, mark)


def is_plain(dtype: Dtype, declared: _native.Type) -> bool:
    """Whether its target's rules give this layout and these alignments, with no attribute."""
    try:
        plain = _dtypes.describe(dtype, "record", declared.target).realigned([], [])
    except Error:
        return False
    paths = [path for path, _ in _dtypes.records(dtype)]
    is_aligned_alike = plain.alignments(paths) == declared.alignments(paths)
    return is_aligned_alike and same_layout(_dtypes.dtype_of(plain), dtype)


def same_layout(first: Dtype, second: Dtype) -> bool:
    """For two dtypes that have the same members."""
    return _offsets(first, by_name=True) == _offsets(second, by_name=True)


class Match:
    """A dtype's members in the layout that a device gives their declaration."""

    def __init__(
        self, dtype: Dtype, matched: Dtype, target: _native.Target = _dtypes.OPENCL
    ) -> None:
        self._dtype = matched
        self._doubt = _odd_gaps(dtype, matched, target)

    def new_dtype(self) -> Dtype:
        """A copy, since a user may assign to a dtype's names."""
        return _native.copy_dtype(self._dtype)

    def for_upload(self) -> Dtype:
        if self._doubt:
            raise DtypeError(
                f"{self._doubt}, so it may be a kernel's layout or a view of some columns",
                "say what the kernel has with `dtype=`: this dtype, or the one that "
                "`match_dtype_to_c_struct` gives for it",
            )
        return self.new_dtype()

    def for_buffer(self) -> Dtype:
        if self._doubt:
            raise DtypeError(
                f"{self._doubt}, so the buffer may have this layout or its match",
                "read a `pyopencl.array.Array` with `data=buffer` and the kernel's `dtype=`",
            )
        return self.new_dtype()


def _odd_gaps(dtype: Dtype, matched: Dtype, target: _native.Target) -> str | None:
    """Names the first record that is not marked, and has gaps that C would not leave."""
    matches = dict(_dtypes.records(matched))

    for path, record in _dtypes.records(dtype):
        if not _has_gaps(record) or _is_within_mark(dtype, path) or _dtypes.lanes(record):
            continue

        usual = [matches.get(path), _aligned(record, False), _aligned(record, True)]
        if any(other is not None and _has_same_places(record, other) for other in usual):
            continue

        # A device may depart from the rules, by which `dtypes_from` goes without one.
        if not same_layout(record, _dtypes.dtype_of(realigned(record, "record", target=target))):
            name = f"`{'.'.join(path)}`" if path else "the dtype"
            return f"{name} has gaps that C would not leave"
    return None


def _is_within_mark(dtype: Dtype, path: _dtypes.FieldPath) -> bool:
    record = _dtypes.element(dtype)
    if marked_alignment(record) is not None:
        return True
    return bool(path) and _is_within_mark(record[path[0]], path[1:])


def _has_gaps(record: Dtype) -> bool:
    end = 0
    for span in sorted(_dtypes.spans(record).values(), key=lambda span: span.start):
        if span.start > end:
            return True
        end = max(end, span.stop)
    return end < record.itemsize


def _aligned(dtype: Dtype, at_every_depth: bool) -> Dtype:
    """As numpy's `align=True` places the fields."""
    if dtype.subdtype:
        return np.dtype((_aligned(dtype.subdtype[0], at_every_depth), dtype.subdtype[1]))
    if not dtype.names:
        return dtype

    fields = sorted(_dtypes.fields(dtype), key=lambda field: field[2])
    items = [(name, _aligned(item, True) if at_every_depth else item) for name, item, *_ in fields]
    return np.dtype(items, align=True)


def _has_same_places(first: Dtype, second: Dtype) -> bool:
    """For their own fields, whatever lies within those."""
    return first.itemsize == second.itemsize and _dtypes.spans(first) == _dtypes.spans(second)


def _offsets(dtype: Dtype, *, by_name: bool) -> str:
    """The size and the offsets at every depth, in the order of the fields or of their names."""
    element = _dtypes.element(dtype)
    fields: list[Any] = list(_dtypes.fields(element))
    if by_name:
        fields.sort(key=lambda field: field[0])
    inner = " ".join(f"{at}:{_offsets(item, by_name=by_name)}" for _, item, at, _ in fields)
    return f"{element.itemsize}({inner})" if inner else str(element.itemsize)
