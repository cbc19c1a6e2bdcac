"""A dtype's match: its members in the layout that CUDA gives their declaration."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import DTypeLike

from .. import _declarations, _dtypes, _kernel_layouts, _native
from .._cache import Cache
from .._dtypes import CUDA, Dtype
from .._kernel_layouts import Match

_matches: Cache[Match] = Cache()


def match_dtype_to_c_struct(name: str, dtype: DTypeLike) -> tuple[Dtype, str]:
    """The dtype that `to_device` gives records of `dtype`, and its declaration in CUDA.

    The text asserts that layout, and also declares inner records, as `name_field`. Declarations can
    be joined. A record from `dtypes_from` keeps its layout.
    """
    given = _dtypes.as_dtype(dtype)
    ty = _declared(given, name)
    _declarations.warn_of_renamed_members([ty], stacklevel=2)
    return match_of(given).new_dtype(), ty.declaration()


def match_of(dtype: Dtype) -> Match:
    key = _native.fingerprint(dtype)
    match = _matches.get(key)
    if match is None:
        match = Match(dtype, _matched(dtype), CUDA)
        _matches.update({key: match})
    return match


def _matched(dtype: Dtype) -> Dtype:
    ty = _declared(dtype, "record")
    matched = _native.copy_dtype(_dtypes.with_titles(_dtypes.dtype_of(ty), dtype), "=")
    if matched.names is None and not matched.subdtype:
        return np.dtype(matched.str)
    # As a vector becomes a sub-array, only a mark keeps its alignment.
    return _kernel_layouts.marked_if_needed(matched, ty)


def named_together(dtypes: Mapping[str, Dtype]) -> list[_native.Type]:
    """Types for one program. A record within one takes the name that `dtypes` has for it."""
    types: list[_native.Type] = []
    for name, dtype in sorted(dtypes.items(), key=lambda item: len(list(_dtypes.records(item[1])))):
        types.append(_declared(dtype, name, types))
    return types


def _declared(dtype: Dtype, name: str, known: Sequence[_native.Type] = ()) -> _native.Type:
    return _kernel_layouts.realigned(dtype, name, known, CUDA)
