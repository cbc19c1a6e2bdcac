"""A user's source with its build options, in any of the forms that the functions take."""

import importlib.util
import os
import re
import shlex
from collections.abc import Iterable, Mapping

import numpy as np

from . import _native
from ._errors import ArgumentError, WrongTypeError

Path = str | os.PathLike[str]


def source(
    source: Path,
    include_dirs: Iterable[Path] | Path = (),
    defines: Mapping[str, object] | Iterable[str] = (),
    options: str | Iterable[str] = "",
) -> _native.Source:
    if not isinstance(source, str | os.PathLike):
        raise WrongTypeError(f"`source` is a {type(source).__name__}", "pass a `str` or a `Path`")
    if (
        isinstance(source, str)
        and source.endswith((".cl", ".h", ".cu", ".cuh"))
        and not set(source) & set(";#\n")
    ):
        raise ArgumentError(f"{source!r} is a file's name, and no source", "pass it as a `Path`")
    folders = [include_dirs] if isinstance(include_dirs, str | os.PathLike) else list(include_dirs)
    if not isinstance(defines, Mapping):
        parts = [
            text.partition("=") for text in ([defines] if isinstance(defines, str) else defines)
        ]
        defines = {name: value if equals else None for name, equals, value in parts}
    macros = [(name, _macro_text(value)) for name, value in defines.items()]
    flags = options if isinstance(options, str) else " ".join(options)
    # pyopencl adds the folder of <pyopencl-complex.h> and the like to each build.
    return _native.Source(source, [*folders, *folder_in("pyopencl", "cl")], macros, flags)


def forced_options() -> str:
    """pyopencl adds these to each build."""
    return os.environ.get("PYOPENCL_BUILD_OPTIONS", "")


def build_options(options: str | Iterable[str | bytes] | None) -> str:
    """What a driver gets for the `options` of pyopencl's `build`."""
    words = _unquoted(options) if isinstance(options, str) else map(os.fsdecode, options or ())
    return " ".join([*words, forced_options()]).strip()


def _unquoted(options: str) -> list[str]:
    """pyopencl takes quotes away as a shell does. Here a value with spaces still stays whole."""
    if not set(options) & set("'\""):
        return [options]  # A path keeps its backslashes.

    try:
        words = shlex.split(options)
    except ValueError as cause:
        remedy = "close each quote, or pass a list of options"
        raise ArgumentError(f"the options `{options}` cannot be split: {cause}", remedy) from None

    return [re.sub(r'^(-I|-D\w+=|(?!-))([^"]*\s[^"]*)$', r'\1"\2"', word) for word in words]


def _macro_text(value: object) -> str:
    """A macro without a value is 1, as with `-D`."""
    if value is None or isinstance(value, bool | np.bool_):
        return "1" if value is None or value else "0"
    return str(value)


def folder_in(package: str, *path: str) -> list[str]:
    """Empty if the package is not installed. It is not imported."""
    try:
        spec = importlib.util.find_spec(package)
    except ValueError:  # Something stands in for the module.
        return []
    return [os.path.join(os.path.dirname(spec.origin), *path)] if spec and spec.origin else []
