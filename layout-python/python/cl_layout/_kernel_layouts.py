"""Dtypes that have a kernel's layout already, which a match must not rearrange.

To numpy, the dtype of a `packed` struct equals that of a file's packed records, which do want
rearranging. So the first carries a mark in its `metadata`, and the mark alone decides. What this
process has seen before never changes a result: it only gives a warning where a mark may be missing.
"""

import math
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _dtypes, _native
from ._cache import Cache
from ._dtypes import Dtype
from ._errors import Error

# `fingerprint` knows this key too. Its value is the alignment in C, and the layout that it is for.
_MARK = "cl_layout"

# For a target and some members, the layouts that kernels are known to give them.
_seen: Cache[frozenset[str]] = Cache()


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


def remember(dtype: Dtype, target: _native.Target = _dtypes.OPENCL) -> None:
    """Notes that a kernel has the layout of `dtype`."""
    for _, record in _dtypes.records(dtype):
        members = target, _members(record)
        layouts = _seen.get(members) or frozenset()
        # Of two layouts, one differs from any match.
        if len(layouts) < 2:
            _seen.update({members: layouts | {_offsets(record, by_name=True)}})


class Moves:
    """The records that a match rearranges, or that numpy may have rearranged before."""

    def __init__(self, dtype: Dtype, matched: Dtype, target: _native.Target) -> None:
        before = dict(_dtypes.records(dtype))
        self._doubtful = []
        for path, record in _dtypes.records(matched):
            if path not in before or marked_alignment(before[path]) is not None:
                continue
            is_moved = not same_layout(before[path], record)
            # `np.concatenate` removes the gaps and the mark, and what is left may be its own match.
            if is_moved or _has_no_gaps(record):
                layout = _offsets(record, by_name=True)
                self._doubtful.append((record.names, (target, _members(record)), layout, is_moved))

    def warn_if_a_kernel_differs(self) -> None:
        for names, members, layout, is_moved in self._doubtful:
            layouts = _seen.get(members)
            if layouts is None:
                continue
            if layout not in layouts or (is_moved and len(layouts) > 1):
                warnings.warn(
                    f"the fields {names} get the layout of `match_dtype_to_c_struct`, but a kernel "
                    "that was checked or read in this process lays them out otherwise\n"
                    "help: say which you mean with `dtype=`: the kernel's dtype, or the match",
                    stacklevel=3,
                )
                return


def _has_no_gaps(record: Dtype) -> bool:
    return sum(item.itemsize for _, item, *_ in _dtypes.fields(record)) == record.itemsize


def _offsets(dtype: Dtype, *, by_name: bool) -> str:
    """The size and the offsets at every depth, in the order of the fields or of their names."""
    element = _dtypes.element(dtype)
    fields: list[Any] = list(_dtypes.fields(element))
    if by_name:
        fields.sort(key=lambda field: field[0])
    inner = " ".join(f"{at}:{_offsets(item, by_name=by_name)}" for _, item, at, _ in fields)
    return f"{element.itemsize}({inner})" if inner else str(element.itemsize)


def _members(dtype: Dtype) -> str:
    """The names and the kinds of number at every depth, in any layout and byte order."""
    if dtype.subdtype:
        return f"{_members(dtype.subdtype[0])}{dtype.subdtype[1]}"
    if dtype.names is None:
        return dtype.str[1:]
    return "{" + " ".join(f"{name!r}:{_members(dtype[name])}" for name in sorted(dtype.names)) + "}"
