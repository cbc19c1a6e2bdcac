"""Holding dtypes against a user's own OpenCL C, and reading them from it."""

import html
import json
import os
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from numpy.typing import DTypeLike

from . import _devices, _dtypes, _native
from ._dtypes import Dtype
from ._errors import ArgumentError, WrongTypeError

Path = str | os.PathLike[str]


@dataclass(frozen=True)
class Finding:
    """An error or a warning of a `Report`."""

    kind: str
    #: The type and member, such as `Light.position`.
    path: str
    expected: str
    found: str
    fix: str


class Report:
    """The result of `check`. It prints as the command's tables, and is true if it is `ok`."""

    def __init__(self, ok: bool, text: str, document: str) -> None:
        #: Whether a kernel would read what the host means.
        self.ok = ok
        #: All of it, as one device of the command's JSON report.
        self.data: dict[str, Any] = json.loads(document)
        self.errors = self._findings("findings")
        self.warnings = self._findings("warnings")
        self._text = text

    def _findings(self, key: str) -> list[Finding]:
        found = [entry for owner in [self.data, *self.data["types"]] for entry in owner[key]]
        return [Finding(*(entry[name] for name in Finding.__match_args__)) for entry in found]

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        lines = (_coloured(html.escape(line)) for line in self._text.splitlines())
        return "<pre>" + "\n".join(lines) + "</pre>"


def _coloured(line: str) -> str:
    start = line.lstrip()
    if start.startswith("error:") or line.endswith("&lt;- differs"):
        return f'<b style="color: #d9534a">{line}</b>'
    return f'<span style="color: #b8860b">{line}</span>' if start.startswith("warning:") else line


def check(
    dtypes: Mapping[str, DTypeLike],
    source: Path,
    *,
    device: object = None,
    include_dirs: Iterable[Path] | Path = (),
    defines: Mapping[str, object] | Iterable[str] = (),
    options: str | Iterable[str] = "",
    strict: bool = False,
) -> Report:
    """Checks that kernels would read arrays of `dtypes` right, if they were uploaded as they are.

    `dtypes` has each under its name in C. `source` is OpenCL C as a `str`, or a `pathlib.Path`.
    `device` is pyopencl's device, context or queue, or a selector such as "gpu"; by default it is
    what CL_LAYOUT_DEVICE selects, else the first GPU, else any. `defines` maps macros to values,
    or lists "NAME=VALUE". With `strict`, warnings fail the check too.
    """
    if not isinstance(dtypes, Mapping):
        raise WrongTypeError("`dtypes` is no mapping", 'name each as in C: `{"Light": dtype}`')
    types = [_dtypes.describe(_dtypes.as_dtype(dtype), name) for name, dtype in dtypes.items()]
    header = _source(source, include_dirs, defines, options)
    return Report(*_devices.resolve(device).check(types, header, strict))


def assert_matches(
    dtypes: Mapping[str, DTypeLike],
    source: Path,
    *,
    device: object = None,
    include_dirs: Iterable[Path] | Path = (),
    defines: Mapping[str, object] | Iterable[str] = (),
    options: str | Iterable[str] = "",
    strict: bool = False,
) -> None:
    """As `check`, but raises `AssertionError` with the report, or warns of its warnings."""
    __tracebackhide__ = True  # pytest then points at the caller.
    report = check(
        dtypes,
        source,
        device=device,
        include_dirs=include_dirs,
        defines=defines,
        options=options,
        strict=strict,
    )
    if not report.ok:
        raise AssertionError(f"the kernel would misread these dtypes\n{report}")
    if report.warnings:
        warnings.warn(str(report), stacklevel=2)


def dtypes_from(
    source: Path,
    *,
    device: object = None,
    include_dirs: Iterable[Path] | Path = (),
    defines: Mapping[str, object] | Iterable[str] = (),
    options: str | Iterable[str] = "",
) -> dict[str, Dtype]:
    """The dtype of each type that `source` declares, by its name. It needs libclang.

    The arguments are those of `check`. With a `device` the layouts are measured there, and without
    one they are predicted. A type that was left out or changed gives a warning.
    """
    header = _source(source, include_dirs, defines, options)
    types, notes = header.types()
    for note in notes:
        warnings.warn(note, stacklevel=2)
    if device is not None:
        types = _devices.resolve(device).measure(types, header)
    return {ty.name: _dtypes.dtype_of(ty) for ty in types}


def _source(
    source: Path,
    include_dirs: Iterable[Path] | Path,
    defines: Mapping[str, object] | Iterable[str],
    options: str | Iterable[str],
) -> _native.Source:
    if not isinstance(source, str | os.PathLike):
        raise WrongTypeError(f"`source` is a {type(source).__name__}", "pass a `str` or a `Path`")
    if isinstance(source, str) and source.endswith((".cl", ".h")) and not set(source) & set(";#\n"):
        raise ArgumentError(f"{source!r} is a file's name, and no OpenCL C", "pass it as a `Path`")
    folders = [include_dirs] if isinstance(include_dirs, str | os.PathLike) else list(include_dirs)
    if not isinstance(defines, Mapping):
        parts = [
            text.partition("=") for text in ([defines] if isinstance(defines, str) else defines)
        ]
        defines = {name: value if equals else None for name, equals, value in parts}
    macros = [(name, _macro_text(value)) for name, value in defines.items()]
    flags = options if isinstance(options, str) else " ".join(options)
    return _native.Source(source, folders, macros, flags)


def _macro_text(value: object) -> str:
    """A macro without a value is 1, as with `-D`."""
    if value is None or isinstance(value, bool):
        return "0" if value is False else "1"
    return str(value)
