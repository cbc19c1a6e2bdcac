"""`match_dtype_to_c_struct` and `dtype_to_c_struct`, to stand in for those of `pyopencl.tools`.

They give the C that pyopencl's do: one `typedef` with no guard, whose members keep their names and
have the types that pyopencl has registered. The caller declares inner structs before it, and
includes <pyopencl-complex.h> for complex members.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import DTypeLike

from . import _devices, _dtypes, _kernel_layouts, _native, _sources
from ._cache import Cache
from ._dtypes import Dtype
from ._errors import ArgumentError, DtypeError
from ._matches import remember_as_matched

if TYPE_CHECKING:
    import pyopencl as cl

__all__ = ["dtype_to_c_struct", "match_dtype_to_c_struct"]

_COMPLEX_DOUBLE = """
#if __OPENCL_C_VERSION__ < 120
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#define PYOPENCL_DEFINE_CDOUBLE
"""

_matches: Cache[tuple[Dtype, str]] = Cache()


def match_dtype_to_c_struct(
    device: cl.Device, name: str, dtype: DTypeLike, context: cl.Context | None = None
) -> tuple[Dtype, str]:
    """The dtype that has the layout of a C struct of `dtype`'s members on `device`, and that C.

    Inner records must have been given to `pyopencl.tools.get_or_register_dtype`.
    """
    _devices.require(device, "pyopencl", "Device", "device")
    dtype = _dtypes.as_dtype(dtype)
    options = _sources.forced_options()
    key = (device, name, _native.fingerprint(dtype), options)
    match = _matches.get(key)
    if match is None:
        c = _typedef(dtype, name)
        source = _sources.source(_prelude(dtype) + c, options=options)
        match = _measured(_devices.in_context(context, device), dtype, name, source), c
        _matches.update({key: match})
        if not options:
            remember_as_matched(device, [_native.copy_dtype(match[0])])
    return _native.copy_dtype(match[0]), match[1]


def dtype_to_c_struct(device: cl.Device, dtype: DTypeLike) -> str:
    """The C of a registered dtype that has its layout on `device`. Numbers and vectors need none."""
    dtype = _dtypes.as_dtype(dtype)
    if not _is_struct(dtype):
        return ""
    name = _registered_name(dtype, "the dtype")
    matched, c = match_dtype_to_c_struct(device, name, dtype)
    if not _kernel_layouts.same_layout(matched, dtype):
        raise DtypeError(
            f"`{name}` is registered as {dtype}, but has the layout {matched} on {device.name}",
            "register the dtype that `match_dtype_to_c_struct` returns",
        )
    return c


def _measured(device: _native.Device, dtype: Dtype, name: str, source: _native.Source) -> Dtype:
    declared = _kernel_layouts.realigned(dtype, name)
    try:
        [measured] = device.measure([declared], source)
    except DtypeError as cause:
        # `int local;` compiles, and declares nothing.
        raise DtypeError(
            f"the compiler does not find each of the fields {dtype.names} in `{name}`",
            "rename those that are words of OpenCL C, as `cl_layout.match_dtype_to_c_struct` does",
        ) from cause
    matched = _dtypes.with_titles(_dtypes.dtype_of(measured), dtype)
    return _kernel_layouts.marked_if_needed(matched, declared)


def _typedef(dtype: Dtype, name: str) -> str:
    """A record that has a kernel's layout keeps it, by packing and by padding members."""
    if not dtype.names:
        raise ArgumentError(f"{dtype} has no fields", "pass a structured dtype")
    alignment = _kernel_layouts.marked_alignment(dtype)
    lines = []
    end = 0
    for field, item, offset, _ in sorted(_dtypes.fields(dtype), key=lambda field: field[2]):
        if offset < end:
            raise DtypeError(
                f"`{name}.{field}` overlaps another field, which a struct's member cannot",
                "use `cl_layout.match_dtype_to_c_struct`, which declares a union",
            )
        if alignment and offset > end:
            lines.append(_padding(end, offset))
        type_name = _registered_name(_dtypes.element(item), f"`{name}.{field}`")
        lines.append(f"  {type_name} {field}{_brackets(item)};\n")
        end = offset + item.itemsize
    if alignment and dtype.itemsize > end:
        lines.append(_padding(end, dtype.itemsize))
    attributes = f"__attribute__((packed, aligned({alignment}))) " if alignment else ""
    return f"typedef struct {attributes}{{\n{''.join(lines)}}} {name};\n\n"


def _padding(start: int, end: int) -> str:
    return f"  unsigned char cl_layout_pad{start}[{end - start}];\n"


def _brackets(dtype: Dtype) -> str:
    if dtype.subdtype is None:
        return ""
    item, shape = dtype.subdtype
    return "".join(f"[{size}]" for size in shape) + _brackets(item)


def _prelude(dtype: Dtype) -> str:
    """What the caller would put before the `typedef` of `dtype`."""
    typedefs = {}
    items = set()
    for path, record in _dtypes.records(dtype):
        items |= {_dtypes.element(item).type for _, item, _, _ in _dtypes.fields(record)}
        if path and _is_struct(record):
            name = _registered_name(record, f"`{'.'.join(path)}`")
            typedefs[name] = _typedef(record, name)
    text = _COMPLEX_DOUBLE if np.complex128 in items else ""
    if items & {np.complex64, np.complex128}:
        text += "#include <pyopencl-complex.h>\n"
    return text + "".join(typedefs.values())


def _is_struct(dtype: Dtype) -> bool:
    from pyopencl.cltypes import vec_type_to_scalar_and_count

    return dtype.names is not None and dtype not in vec_type_to_scalar_and_count


def _registered_name(dtype: Dtype, place: str) -> str:
    from pyopencl.tools import dtype_to_ctype

    try:
        return str(dtype_to_ctype(dtype))
    except ValueError as cause:
        raise ArgumentError(
            f"{place} is {dtype}, for which pyopencl has no name in C",
            "register a struct with `pyopencl.tools.get_or_register_dtype`, or use "
            "`cl_layout.match_dtype_to_c_struct`, which needs no names",
        ) from cause
