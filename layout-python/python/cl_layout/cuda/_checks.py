"""Comparing dtypes with a user's own CUDA, and reading them from it."""

import warnings
from collections.abc import Iterable, Mapping

from numpy.typing import DTypeLike

from .. import _checks, _dtypes, _kernel_layouts
from .._checks import Report
from .._dtypes import CUDA, Dtype
from .._sources import Path
from ._toolkit import cuda_source, toolkit


def check(
    dtypes: Mapping[str, DTypeLike],
    source: Path,
    *,
    include_dirs: Iterable[Path] | Path = (),
    defines: Mapping[str, object] | Iterable[str] = (),
    options: str | Iterable[str] = "",
    strict: bool = False,
    allow: Iterable[str] | str = (),
    ignore: Iterable[str] | str = (),
) -> Report:
    """Checks that kernels would read arrays of `dtypes` right, if they were uploaded as they are.

    The arguments are those of `cl_layout.check`. NVRTC gives the layouts, and if there is a GPU,
    data is sent through them too.
    """
    header = cuda_source(source, include_dirs, defines, options)
    accepted = _checks.acceptance(strict, allow, ignore)
    return _checks.run_check(dtypes, CUDA, lambda types: toolkit().check(types, header, accepted))


def assert_matches(
    dtypes: Mapping[str, DTypeLike],
    source: Path,
    *,
    include_dirs: Iterable[Path] | Path = (),
    defines: Mapping[str, object] | Iterable[str] = (),
    options: str | Iterable[str] = "",
    strict: bool = False,
    allow: Iterable[str] | str = (),
    ignore: Iterable[str] | str = (),
) -> None:
    """As `check`, but raises `AssertionError` with the report, or warns of its warnings."""
    __tracebackhide__ = True  # pytest then points at the caller.
    report = check(
        dtypes,
        source,
        include_dirs=include_dirs,
        defines=defines,
        options=options,
        strict=strict,
        allow=allow,
        ignore=ignore,
    )
    _checks.assert_ok(report)


def dtypes_from(
    source: Path,
    *,
    include_dirs: Iterable[Path] | Path = (),
    defines: Mapping[str, object] | Iterable[str] = (),
    options: str | Iterable[str] = "",
) -> dict[str, Dtype]:
    """The dtype of each type that `source` declares, as NVRTC lays it out. It needs libclang.

    A vector is a sub-array, and a pointer an integer. A type that was left out or changed gives a
    warning. `to_device` keeps the layout of these dtypes.
    """
    types, notes = toolkit().types(cuda_source(source, include_dirs, defines, options))
    for note in notes:
        warnings.warn(note, stacklevel=2)
    dtypes = {}
    for ty in types:
        dtype = _dtypes.dtype_of(ty)
        dtypes[ty.name] = _kernel_layouts.marked_if_needed(dtype, ty)
    return dtypes
