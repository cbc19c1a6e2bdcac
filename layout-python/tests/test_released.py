"""A program written against all of the package's API as it was first released.

It must keep passing as it is: never edit it to follow a change. The wording of messages and of
text reports is not held here.
"""

import dataclasses
import subprocess
import sys
import sysconfig
from pathlib import Path

import cl_layout
import numpy as np
import pyopencl as cl
import pyopencl.array
import pyopencl.tools
import pytest

DATA = Path(__file__).parents[2] / "tests/data/release2"
PROJECT = DATA / "project"

PACKED = np.dtype([("ok", "?"), ("value", ">f4")])
ALIGNED = np.dtype([("ok", "?"), ("value", "f4")], align=True)
TALLY = np.dtype([("count", "u4"), ("weights", "f4", 4)])
NESTED = np.dtype(
    [("local", "f2"), ("wave", "c8"), ("inner", [("a", "u1"), ("b", "i8", (2, 3))]), ("tag", "S3")]
)

POINT = {"Point": np.dtype([("x", "f4")])}
SAME = "typedef struct { float x; } Point;"
DRIFTED = "typedef struct { int x; } Point;"
RENAMED = "typedef struct { float y; } Point;"


def emitted(name):
    return (DATA / "emitted" / name).read_text()


def test_names():
    names = """ArgumentError BuildError DeviceError DtypeError Error FileError Finding
        InvalidValueError Layout Report WrongTypeError __version__ assert_matches check declaration
        dtypes_from layout match_dtype_to_c_struct match_dtypes to_device to_host"""
    assert set(names.split()) <= set(cl_layout.__all__) & set(dir(cl_layout))
    assert isinstance(cl_layout.__version__, str)
    assert (Path(cl_layout.__file__).parent / "py.typed").exists()


def test_declaration():
    assert cl_layout.declaration(NESTED, "Nested") == emitted("dtype.cl")
    assert cl_layout.declaration(dtype=NESTED.descr, name="Nested") == emitted("dtype.cl")


def test_matching(device, queue):
    matched, c = cl_layout.match_dtype_to_c_struct(device, "Nested", NESTED)
    assert c == emitted("matched.cl")
    assert [matched.fields[name][1] for name in NESTED.names] == [0, 4, 16, 72]
    assert matched.itemsize == 80

    context = queue.context
    dtypes = {"Nested": NESTED}
    for other in [
        cl_layout.match_dtype_to_c_struct(device, "Nested", NESTED, context),
        cl_layout.match_dtype_to_c_struct(
            device=device, name="Nested", dtype=NESTED, context=context
        ),
        cl_layout.match_dtypes(device, dtypes)["Nested"],
        cl_layout.match_dtypes(device, dtypes, context)["Nested"],
        cl_layout.match_dtypes(device=device, dtypes=dtypes, context=context)["Nested"],
    ]:
        assert other == (matched, c)


def test_layout(device):
    own = cl_layout.layout(PACKED)
    assert isinstance(own, cl_layout.Layout) and own.dtype == PACKED
    assert "record" in repr(own) and "value" in str(own) and "<svg" in own._repr_svg_()
    assert "Sample" in str(cl_layout.layout(PACKED, "Sample"))
    assert cl_layout.layout(dtype=PACKED, name="Sample", device=device).dtype == ALIGNED


def test_to_device(queue):
    host = np.array([(True, 1), (False, 2)], PACKED)
    pool = pyopencl.tools.MemoryPool(pyopencl.tools.ImmediateAllocator(queue))
    arrays = [
        cl_layout.to_device(queue, host),
        cl_layout.to_device(queue, host, pool),
        cl_layout.to_device(queue=queue, host=host, allocator=pool, dtype=None, out=None),
    ]
    for array in arrays:
        assert isinstance(array, pyopencl.array.Array) and array.dtype == ALIGNED
        assert array.get().tolist() == host.tolist()
    assert pool.active_blocks == 2

    wide = np.dtype({"names": ["ok", "value"], "formats": ["?", "f4"], "offsets": [0, 12]})
    array = cl_layout.to_device(queue, host, dtype=wide)
    assert array.dtype == wide and array.get().tolist() == host.tolist()

    view = arrays[0][::-1]
    assert cl_layout.to_device(queue, host, out=view) is view
    assert arrays[0].get().tolist() == host[::-1].tolist()
    assert cl_layout.to_device(queue, [1.5, 2.5]).get().tolist() == [1.5, 2.5]
    assert cl_layout.to_device(queue, np.ones((2, 3), "f4", "F")).flags.f_contiguous


def test_to_host(queue):
    values = [(True, 1), (False, 2)]
    array = cl_layout.to_device(queue, np.array(values, PACKED))
    for host, dtype in [
        (cl_layout.to_host(array), ALIGNED),
        (cl_layout.to_host(array, PACKED), PACKED),
        (cl_layout.to_host(array=array, dtype=PACKED, out=None, queue=queue), PACKED),
        (cl_layout.to_host(array.with_queue(None)), ALIGNED),
    ]:
        assert isinstance(host, np.ndarray) and host.dtype == dtype and host.tolist() == values

    out = np.zeros(2, PACKED)
    assert cl_layout.to_host(array, PACKED, out) is out and out.tolist() == values
    assert cl_layout.to_host(array[::-1], out=out) is out and out.tolist() == values[::-1]


def test_a_kernel_reads_what_was_sent(device, queue):
    _, c = cl_layout.match_dtype_to_c_struct(device, "Sample", PACKED)
    source = "kernel void twice(global Sample *s) { s[get_global_id(0)].value *= 2; }"
    twice = cl.Program(queue.context, c + source).build().twice
    samples = cl_layout.to_device(queue, np.array([(True, 1), (False, 2)], PACKED))
    samples.add_event(twice(queue, samples.shape, None, samples.data))
    assert cl_layout.to_host(samples, PACKED).tolist() == [(True, 2), (False, 4)]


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


def test_findings_are_values():
    finding = cl_layout.Finding("size", "Point", "4", "8", "pad it")
    assert finding == cl_layout.Finding(
        kind="size", path="Point", expected="4", found="8", fix="pad it"
    )
    assert dataclasses.asdict(finding)["path"] == "Point"
    match finding:
        case cl_layout.Finding(kind, path, expected, found, fix):
            assert (kind, path, expected, found, fix) == ("size", "Point", "4", "8", "pad it")


def test_warnings_fail_only_a_strict_check(device):
    report = cl_layout.check(dtypes=POINT, source=RENAMED, device=device, strict=False)
    assert report.ok is True and report and report.errors == []
    assert [warning.kind for warning in report.warnings] == ["name"]
    assert not cl_layout.check(POINT, RENAMED, device=device, strict=True)

    assert cl_layout.assert_matches(POINT, SAME, device=device, strict=True) is None
    with pytest.warns(UserWarning):
        cl_layout.assert_matches(POINT, RENAMED, device=device)
    with pytest.raises(AssertionError):
        cl_layout.assert_matches(POINT, RENAMED, device=device, strict=True)
    with pytest.raises(AssertionError, match=r"Point\.x"):
        cl_layout.assert_matches(POINT, DRIFTED, device=device)


def test_each_way_to_name_a_device(device, queue):
    for named in [None, 0, device.platform.name, device, queue.context, queue]:
        assert cl_layout.layout(TALLY, device=named).dtype == TALLY
    assert cl_layout.check(POINT, SAME)


def test_sources_take_their_options(device):
    source = PROJECT / "tally.cl"
    settings = {
        "device": device,
        "include_dirs": [PROJECT / "include"],
        "defines": {"LAYERS": 4},
        "options": "-DCOUNT=uint",
    }
    assert cl_layout.check({"Tally": TALLY}, source, **settings)
    cl_layout.assert_matches(dtypes={"Tally": TALLY}, source=source, **settings)
    assert cl_layout.dtypes_from(source=source, **settings) == {"Tally": TALLY}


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


def test_an_exported_dtype_still_opens():
    cell = eval(emitted("types.py.txt"), {"np": np})["Cell"]
    assert cl_layout.layout(cell).dtype.itemsize == cell.itemsize


def test_errors_are_built_in_ones_too():
    for error, built_in in [
        (cl_layout.Error, Exception),
        (cl_layout.DtypeError, TypeError),
        (cl_layout.WrongTypeError, TypeError),
        (cl_layout.ArgumentError, ValueError),
        (cl_layout.InvalidValueError, ValueError),
        (cl_layout.BuildError, RuntimeError),
        (cl_layout.DeviceError, RuntimeError),
        (cl_layout.FileError, OSError),
    ]:
        assert issubclass(error, cl_layout.Error) and issubclass(error, built_in)
        for made in [error("cause", "remedy"), error(message="cause", remedy="remedy")]:
            assert "cause" in str(made) and made.remedy == "remedy"
        plain = error("cause")
        assert (plain.remedy, plain.status, plain.record, plain.field) == (None,) * 4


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


@pytest.mark.parametrize(
    "command",
    [[sys.executable, "-m", "cl_layout"], [Path(sysconfig.get_path("scripts")) / "cl-layout"]],
    ids=["module", "script"],
)
def test_the_package_carries_the_command(command):
    ran = subprocess.run(
        [*command, "emit", PROJECT / "packed.txt"], capture_output=True, text=True, check=True
    )
    assert ran.stdout == emitted("packed.cl")
