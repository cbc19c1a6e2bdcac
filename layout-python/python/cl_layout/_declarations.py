"""A dtype's C declaration, and the dtype that a device makes of it."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import DTypeLike

from . import _devices, _dtypes, _kernel_layouts, _matches, _native
from ._dtypes import Dtype
from ._errors import DtypeError

if TYPE_CHECKING:
    import pyopencl as cl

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
    ty = _dtypes.describe(_dtypes.as_dtype(dtype), name)
    warn_of_renamed_members([ty], stacklevel=2)
    return ty.declaration()


def match_dtype_to_c_struct(
    device: cl.Device, name: str, dtype: DTypeLike, context: cl.Context | None = None
) -> tuple[Dtype, str]:
    """A C declaration of `dtype`'s members, and the dtype that has its layout on `device`.

    The C also declares inner records, under the names that pyopencl has registered for them or
    else as `name_field`. Declarations that share one can be joined. A record from `dtypes_from`
    keeps its layout. For just the C that pyopencl gives, see `cl_layout.tools`.
    """
    return _match_dtypes(device, {name: dtype}, context)[name]


def match_dtypes(
    device: cl.Device, dtypes: Mapping[str, DTypeLike], context: cl.Context | None = None
) -> dict[str, tuple[Dtype, str]]:
    """`match_dtype_to_c_struct` for many dtypes by their names, in the time of one."""
    return _match_dtypes(device, dtypes, context)


def _match_dtypes(
    device: cl.Device, dtypes: Mapping[str, DTypeLike], context: cl.Context | None
) -> dict[str, tuple[Dtype, str]]:
    given = {name: _dtypes.as_dtype(dtype) for name, dtype in dtypes.items()}
    types = {name: _named(dtype, name) for name, dtype in given.items()}
    native = _devices.in_context(context, device)
    matches = _matches.match_all(device, native, given)
    # These have needed no measuring, but their C must give them the same layout.
    fixed = [name for name in given if _matches.has_fixed_layout(given[name])]
    measured = native.measure([types[name] for name in fixed], None)
    for name, ty in zip(fixed, measured, strict=True):
        if not _kernel_layouts.same_layout(_dtypes.dtype_of(ty), given[name]):
            raise DtypeError(
                f"`{name}` has a fixed layout, which {device.name} does not give its declaration",
                "use the kernel's own declaration, and read it with `dtypes_from(device=...)`",
            )
    warn_of_renamed_members(types.values(), stacklevel=3)
    return {name: (matches[name].new_dtype(), _for_pyopencl(types[name])) for name in given}


def warn_of_renamed_members(types: Iterable[_native.Type], stacklevel: int) -> None:
    for ty in types:
        changes = [f"`{name}` is `{c_name}`" for name, c_name in ty.renamed_members().items()]
        if changes:
            message = f"C cannot use some names of `{ty.name}`, so in a kernel {', '.join(changes)}"
            warnings.warn(message, stacklevel=stacklevel + 1)


def named_together(dtypes: Mapping[str, Dtype]) -> list[_native.Type]:
    """Types for one program. A record within one takes the name that `dtypes` has for it."""
    types: list[_native.Type] = []
    for name, dtype in sorted(dtypes.items(), key=lambda item: len(list(_dtypes.records(item[1])))):
        types.append(_named(dtype, name, types))
    return types


def _named(dtype: Dtype, name: str, declared: Iterable[_native.Type] = ()) -> _native.Type:
    from pyopencl.tools import dtype_to_ctype

    known = list(declared)
    for path, inner in _dtypes.records(dtype):
        try:
            registered = dtype_to_ctype(inner)
        except ValueError:
            continue
        if path:
            known.append(_kernel_layouts.realigned(inner, registered, known))
    return _kernel_layouts.realigned(dtype, name, known)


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
    if device is None:
        return Layout(_dtypes.describe(_dtypes.as_dtype(dtype), name))
    ty = _kernel_layouts.realigned(_dtypes.as_dtype(dtype), name)
    return Layout(_devices.resolve(device).measure([ty], None)[0])
