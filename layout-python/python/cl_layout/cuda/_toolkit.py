"""The native half, and a source as NVRTC is to get it."""

import functools
import os
import shlex
from collections.abc import Iterable, Mapping

from .. import _native, _nvidia, _sources
from .._sources import Path


@functools.cache
def toolkit() -> _native.Toolkit:
    return _native.Toolkit(_nvidia.folders())


def cuda_source(
    source: Path,
    include_dirs: Iterable[Path] | Path,
    defines: Mapping[str, object] | Iterable[str],
    options: str | Iterable[str] = "",
) -> _native.Source:
    """CuPy adds its own headers to each build, such as <cupy/complex.cuh>."""
    folders = [include_dirs] if isinstance(include_dirs, str | os.PathLike) else list(include_dirs)
    cupys = _sources.folder_in("cupy", "_core", "include")
    return _sources.source(source, [*folders, *cupys], defines, as_text(options))


def as_text(options: str | Iterable[str]) -> str:
    """Each of a list stays one option, whatever spaces and quotes it has."""
    return options if isinstance(options, str) else shlex.join(options)
