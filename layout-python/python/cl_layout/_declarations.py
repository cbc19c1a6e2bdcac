"""A dtype's C declaration, and the dtype that a device makes of it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike

from . import _devices, _dtypes, _native
from ._dtypes import Dtype

if TYPE_CHECKING:
    import pyopencl as cl

# By pyopencl's device and the user's dtype. Each measurement costs a build.
_matched: dict[tuple[Any, Dtype], Dtype] = {}

# Where <pyopencl-complex.h> has been included with its usual layout, complex members get its types.
_HAS_COMPLEX = (
    "defined(PYOPENCL_DECLARE_COMPLEX_TYPE) && !PYOPENCL_COMPLEX_ENABLE_EXTENDED_ALIGNMENT"
)
_COMPLEX = [
    (np.complex64, "cfloat", _HAS_COMPLEX),
    (np.complex128, "cdouble", f"{_HAS_COMPLEX} && defined(PYOPENCL_DEFINE_CDOUBLE)"),
]


def declaration(dtype: DTypeLike, name: str) -> str:
    """OpenCL C for `dtype` and the records within it, with the dtype's own layout.

    It needs no device. C cannot show byte order.
    """
    return _dtypes.describe(_dtypes.as_dtype(dtype), name).declaration()


def match_dtype_to_c_struct(
    device: cl.Device, name: str, dtype: DTypeLike, context: cl.Context | None = None
) -> tuple[Dtype, str]:
    """A C declaration of `dtype`'s members, and the dtype that has its layout on `device`.

    This replaces `pyopencl.tools.match_dtype_to_c_struct`. The C also declares inner records,
    under the names that pyopencl has registered for them or else as `name_field`. Declarations
    that share one can be joined.
    """
    return match_dtypes(device, {name: dtype}, context)[name]


def match_dtypes(
    device: cl.Device, dtypes: Mapping[str, DTypeLike], context: cl.Context | None = None
) -> dict[str, tuple[Dtype, str]]:
    """`match_dtype_to_c_struct` for many dtypes by their names, in the time of one."""
    given = {name: _dtypes.as_dtype(dtype) for name, dtype in dtypes.items()}
    types = {name: _named(dtype, name) for name, dtype in given.items()}
    native = _devices.in_context(context, device)
    unknown = [name for name, dtype in given.items() if (device, dtype) not in _matched]
    measured = native.measure([types[name] for name in unknown], None)
    for name, ty in zip(unknown, measured, strict=True):
        _matched[device, given[name]] = _dtypes.with_titles(_dtypes.dtype_of(ty), given[name])
    return {name: (_matched[device, given[name]], _for_pyopencl(types[name])) for name in given}


def matched(device: Any, dtype: Dtype, context: Any) -> Dtype:
    known = _matched.get((device, dtype))
    if known is not None:
        return known
    # The specification fixes the size of a plain number, so it needs no measuring.
    if dtype.kind in "biufc":
        return dtype.newbyteorder("<" if device.endian_little else ">")
    return match_dtype_to_c_struct(device, "record", dtype, context)[0]


def _named(dtype: Dtype, name: str) -> _native.Type:
    from pyopencl.tools import dtype_to_ctype

    known: list[_native.Type] = []
    for inner in _dtypes.inner_records(dtype):
        try:
            registered = dtype_to_ctype(inner)
        except ValueError:
            continue
        known.append(_dtypes.describe(inner, registered, realign=True, known=known))
    return _dtypes.describe(dtype, name, realign=True, known=known)


def _for_pyopencl(ty: _native.Type) -> str:
    text = ty.declaration()
    for dtype, name, condition in _COMPLEX:
        guard = declaration(dtype, "complex").split()[1]
        if guard in text:
            own = f"#define {guard}\ntypedef {name}_t {name};\n"
            text = f"#if {condition} && !defined({guard})\n{own}#endif\n{text}"
    return text


class Layout:
    """Where a dtype's bytes are. It prints as a table, and shows as a picture in a notebook."""

    def __init__(self, ty: _native.Type) -> None:
        #: The dtype that has this layout.
        self.dtype: Dtype = _dtypes.dtype_of(ty)
        self._text, self._svg = ty.drawings()

    def __repr__(self) -> str:
        return self._text

    def _repr_svg_(self) -> str:
        return self._svg


def layout(dtype: DTypeLike, name: str = "record", *, device: object = None) -> Layout:
    """The dtype's own layout, or with a `device` as for `check`, that of its match there."""
    ty = _dtypes.describe(_dtypes.as_dtype(dtype), name, realign=device is not None)
    return Layout(ty if device is None else _devices.resolve(device).measure([ty], None)[0])
