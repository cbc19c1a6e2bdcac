"""Holding dtypes against a user's own OpenCL C, and reading them from it."""

import html
import json
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike

from . import _devices, _dtypes, _kernel_layouts, _native, _sources
from ._dtypes import Dtype
from ._errors import WrongTypeError
from ._sources import Path


@dataclass(frozen=True)
class Finding:
    """A difference or a doubt in a `Report`."""

    kind: str
    #: The type and member, such as `Light.position`.
    path: str
    expected: str
    found: str
    fix: str
    #: An error fails a check, and so does what is unproven. A warning fails only a strict one.
    grade: Literal["error", "unproven", "warning"]
    #: The name by which `ignore` accepts it. An error has none.
    rule: str | None


class Report:
    """The result of `check`. It prints as the command's tables, and is true if it is `ok`."""

    def __init__(self, ok: bool, text: str, document: str) -> None:
        #: Whether it is proven, or accepted, that a kernel would read what the host means.
        self.ok = ok
        whole = json.loads(document)
        #: The command's JSON report, with the keys of its one device at the top as well.
        self.data: dict[str, Any] = {**whole["devices"][0], **whole}
        self.errors = self._findings("findings")
        #: As in the JSON, this has the unproven findings too.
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
    if start.startswith(("unproven:", "warning:")):
        return f'<span style="color: #b8860b">{line}</span>'
    return line


def check(
    dtypes: Mapping[str, DTypeLike],
    source: Path,
    *,
    device: object = None,
    include_dirs: Iterable[Path] | Path = (),
    defines: Mapping[str, object] | Iterable[str] = (),
    options: str | Iterable[str] = "",
    strict: bool = False,
    allow: Iterable[str] | str = (),
    ignore: Iterable[str] | str = (),
) -> Report:
    """Checks that kernels would read arrays of `dtypes` right, if they were uploaded as they are.

    `dtypes` has each under its name in C. `source` is OpenCL C as a `str`, or a `pathlib.Path`.
    `device` is pyopencl's device, context or queue, or a selector such as "gpu"; by default it is
    what CL_LAYOUT_DEVICE selects, else the first GPU, else any. `defines` maps macros to values,
    or lists "NAME=VALUE".

    Errors and unproven findings fail the check, and with `strict`, warnings too. `allow` accepts
    the findings at or within paths such as "Light.pad", and `ignore` those of rules such as "name".
    """
    header = _sources.source(source, include_dirs, defines, options)
    accepted = acceptance(strict, allow, ignore)
    return run_check(
        dtypes,
        _dtypes.OPENCL,
        lambda types: _devices.resolve(device).check(types, header, accepted),
    )


def acceptance(
    strict: bool, allow: Iterable[str] | str, ignore: Iterable[str] | str
) -> _native.Acceptance:
    return _native.Acceptance(bool(strict), _texts(allow, "allow"), _texts(ignore, "ignore"))


def _texts(given: Iterable[str] | str, parameter: str) -> list[str]:
    texts = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not all(isinstance(text, str) for text in texts):
        raise WrongTypeError(f"`{parameter}` is {given!r}", "pass a `str`, or a list of them")
    return texts


def run_check(
    dtypes: Mapping[str, DTypeLike],
    target: _native.Target,
    judge: Callable[[list[_native.Type]], tuple[bool, str, str]],
) -> Report:
    if not isinstance(dtypes, Mapping):
        raise WrongTypeError("`dtypes` is no mapping", 'name each as in C: `{"Light": dtype}`')
    given = {name: _dtypes.as_dtype(dtype) for name, dtype in dtypes.items()}
    types = [_dtypes.describe(dtype, name, target) for name, dtype in given.items()]
    return Report(*judge(types))


def assert_matches(
    dtypes: Mapping[str, DTypeLike],
    source: Path,
    *,
    device: object = None,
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
        device=device,
        include_dirs=include_dirs,
        defines=defines,
        options=options,
        strict=strict,
        allow=allow,
        ignore=ignore,
    )
    assert_ok(report)


def assert_ok(report: Report) -> None:
    __tracebackhide__ = True
    if not report.ok:
        verb = "would" if report.errors else "may"
        raise AssertionError(f"the kernel {verb} misread these dtypes\n{report}")

    if report.warnings:
        warnings.warn(str(report), stacklevel=3)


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
    one they are predicted. A type that was left out or changed gives a warning. `to_device` keeps
    the layout of these dtypes.
    """
    header = _sources.source(source, include_dirs, defines, options)
    types, notes = header.types()
    for note in notes:
        warnings.warn(note, stacklevel=2)
    found = types if device is None else _devices.resolve(device).measure(types, header)
    dtypes = {}
    for declared, ty in zip(types, found, strict=True):
        dtype = _dtypes.with_records_changed(_dtypes.dtype_of(ty), _as_complex)
        dtypes[ty.name] = _kernel_layouts.marked_if_needed(dtype, declared)
    return dtypes


def _as_complex(record: Dtype, _path: _dtypes.FieldPath) -> Dtype:
    """pyopencl's `cfloat_t` and `cdouble_t` are unions of `x, y` and `real, imag`."""
    for size in [4, 8]:
        part = np.dtype(f"f{size}")
        union = {"x": (part, 0), "y": (part, size), "real": (part, 0), "imag": (part, size)}
        if record.itemsize == 2 * size and record.fields == union:
            return np.dtype(f"c{2 * size}")
    return record
