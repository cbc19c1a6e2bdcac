"""The forms that arguments may take, what reports and errors carry, and the installed command."""

import subprocess
import sysconfig
from pathlib import Path

import cl_layout
import numpy as np
import pytest

PROJECT = Path(__file__).parents[2] / "tests/data/released/project"

PACKED = np.dtype([("ok", "?"), ("value", ">f4")])
TALLY = np.dtype([("count", "u4"), ("weights", "f4", 4)])

POINT = {"Point": np.dtype([("x", "f4")])}
SAME = "typedef struct { float x; } Point;"
DRIFTED = "typedef struct { int x; } Point;"


def test_reports(device):
    report = cl_layout.check(POINT, DRIFTED, device=device)
    assert isinstance(report, cl_layout.Report)
    assert report.ok is False and not report and report.warnings == []
    assert "Point.x" in str(report) and "Point.x" in repr(report)
    assert "Point.x" in report._repr_html_()
    assert {"types", "findings", "warnings"} <= set(report.data)

    (error,) = report.errors
    assert (error.kind, error.path) == ("kind", "Point.x")
    assert all(isinstance(text, str) for text in [error.expected, error.found, error.fix])
    assert isinstance(error, cl_layout.Finding) and error in {error}


def test_each_way_to_name_a_device(device, queue):
    for named in [None, 0, device.platform.name, device, queue.context, queue]:
        assert cl_layout.layout(TALLY, device=named).dtype == TALLY
    assert cl_layout.check(POINT, SAME)


@pytest.mark.parametrize(
    ("include_dirs", "defines", "options", "layers"),
    [
        (PROJECT / "include", ["LAYERS=3", "COUNT=uint"], "", 3),
        (str(PROJECT / "include"), "LAYERS", ["-DCOUNT=uint", "-w"], 1),
        ((str(PROJECT / "include"),), {"LAYERS": None, "COUNT": "uint"}, (), 1),
        ([PROJECT / "include"], {"LAYERS": True}, "-DCOUNT=uint -w", 1),
    ],
)
def test_each_form_of_the_options(include_dirs, defines, options, layers):
    dtypes = cl_layout.dtypes_from(
        PROJECT / "tally.cl", include_dirs=include_dirs, defines=defines, options=options
    )
    assert dtypes["Tally"].itemsize == 4 + 4 * layers


def test_dtypes_from_text():
    assert cl_layout.dtypes_from(SAME) == POINT
    with pytest.warns(UserWarning):
        assert cl_layout.dtypes_from(SAME + "struct Open { int n; int rest[]; };") == POINT


def test_each_failure_keeps_its_class(device, queue):
    array = cl_layout.to_device(queue, np.zeros(2, PACKED))
    with pytest.raises(cl_layout.DtypeError):
        cl_layout.declaration([("thing", "O")], "Things")
    with pytest.raises(cl_layout.DtypeError):
        cl_layout.to_host(array, TALLY)
    with pytest.raises(cl_layout.WrongTypeError):
        cl_layout.to_device("no queue", [1.0])
    with pytest.raises(cl_layout.ArgumentError):
        cl_layout.to_host(array, out=np.zeros(3, PACKED))
    with pytest.raises(cl_layout.BuildError):
        cl_layout.check(POINT, "typedef struct { nothing x; } Point;", device=device)
    with pytest.raises(cl_layout.DeviceError):
        cl_layout.check(POINT, SAME, device="no-such-device")
    with pytest.raises(cl_layout.FileError):
        cl_layout.check(POINT, PROJECT / "missing.cl", device=device)

    invalid = np.frombuffer(bytes(5) + b"\x02" + bytes(4), PACKED)
    with pytest.raises(cl_layout.InvalidValueError) as raised:
        cl_layout.to_device(queue, invalid)
    assert (raised.value.record, raised.value.field) == (1, "ok")


def test_the_package_has_its_script_version_and_types():
    script = Path(sysconfig.get_path("scripts")) / "cl-layout"
    ran = subprocess.run([script, "--version"], capture_output=True, text=True, check=True)
    assert cl_layout.__version__ in ran.stdout
    assert (Path(cl_layout.__file__).parent / "py.typed").exists()
