"""A dtype's match: its members in the layout that a device gives their declaration."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from . import _dtypes, _kernel_layouts, _native
from ._cache import Cache
from ._dtypes import Dtype
from ._kernel_layouts import Match

# By pyopencl's device and the fingerprint of the user's dtype. Each measurement costs a build.
_matches: Cache[Match] = Cache()


def has_fixed_layout(dtype: Dtype) -> bool:
    """The specification fixes the size of a plain number, and a kernel a marked layout."""
    if dtype.names is None:
        return dtype.kind in "biufc"
    return _kernel_layouts.marked_alignment(dtype) is not None


def match_of(device: Any, native: _native.Device, dtype: Dtype) -> Match:
    match = _matches.get((device, _native.fingerprint(dtype)))
    return match or match_all(device, native, {"record": dtype})["record"]


def match_all(device: Any, native: _native.Device, dtypes: Mapping[str, Dtype]) -> dict[str, Match]:
    """With one build at most. `native` is the library's handle of pyopencl's `device`."""
    keys = {name: (device, _native.fingerprint(dtype)) for name, dtype in dtypes.items()}
    matches = {name: match for name in dtypes if (match := _matches.get(keys[name]))}
    unknown = {}
    for name, dtype in dtypes.items():
        if name in matches:
            continue
        if has_fixed_layout(dtype):
            matches[name] = Match(dtype, _in_order_of(device, dtype))
        else:
            unknown[name] = _kernel_layouts.realigned(dtype, name)
    measured = native.measure(list(unknown.values()), None)
    for (name, declared), ty in zip(unknown.items(), measured, strict=True):
        matched = _dtypes.with_titles(_dtypes.dtype_of(ty), dtypes[name])
        # A device's own way with plain C is no cause for a mark: another has its own.
        if not _kernel_layouts.is_plain(_dtypes.dtype_of(declared), declared):
            matched = _kernel_layouts.marked_if_needed(matched, declared)
        matches[name] = Match(dtypes[name], matched)
    _matches.update({keys[name]: matches[name] for name in dtypes})
    remember_as_matched(device, [matches[name].new_dtype() for name in unknown])
    return matches


def remember_as_matched(device: Any, dtypes: Iterable[Dtype]) -> None:
    """Each was measured on `device`, and so is its own match. Its first upload needs no build."""
    _matches.update({(device, _native.fingerprint(dtype)): Match(dtype, dtype) for dtype in dtypes})


def _in_order_of(device: Any, dtype: Dtype) -> Dtype:
    order = "<" if device.endian_little else ">"
    # A `memoryview` takes `=`, but not the `<` that means the same.
    ordered = _native.copy_dtype(dtype, "=" if np.dtype(f"{order}i4").isnative else order)
    return ordered if dtype.names else np.dtype(ordered.str)
