import json
import os
import subprocess
import sys
from xml.etree import ElementTree

import cl_layout
import numpy as np
import pytest

SOURCE = "typedef struct { float3 at; float power[COUNT]; } Light;"
LIGHT = np.dtype({"names": ["at", "power"], "formats": [("f4", 4), ("f4", 4)]})
TIGHT = np.dtype([("at", "f4", 3), ("power", "f4", 4)])


def test_a_check_goes_by_bytes(queue, tmp_path):
    (tmp_path / "light.h").write_text(SOURCE)
    (tmp_path / "main.cl").write_text('#include "light.h"', encoding="utf-8-sig")
    for source, options in [
        (SOURCE, {"defines": {"COUNT": 4}, "device": queue}),
        (tmp_path / "main.cl", {"defines": ["COUNT=4"], "device": queue.device}),
        ('#include "light.h"', {"include_dirs": tmp_path, "options": ["-DCOUNT=4"]}),
    ]:
        report = cl_layout.check({"Light": LIGHT}, source, **options)
        assert report.ok and not report.errors, report

    report = cl_layout.check({"Light": TIGHT, "<b>": TIGHT}, SOURCE, defines={"COUNT": 4})
    assert not report and {"Light.power", "<b>"} <= {error.path for error in report.errors}
    assert "&lt;b&gt;" in report._repr_html_() and ElementTree.fromstring(report._repr_html_())


def test_a_failed_assertion_prints_the_table():
    cl_layout.assert_matches({"Light": LIGHT}, SOURCE, defines={"COUNT": 4})
    with pytest.raises(
        AssertionError,
        match=r"(?s)member +type.*it is at offset 12 on the host, and offset 16 in the kernel",
    ):
        cl_layout.assert_matches({"Light": TIGHT}, SOURCE, defines={"COUNT": 4})
    signed, source = {"Count": np.dtype([("n", "i4")])}, "typedef struct { uint n; } Count;"
    with pytest.warns(UserWarning, match="Count.n"):
        cl_layout.assert_matches(signed, source)
    with pytest.raises(AssertionError):
        cl_layout.assert_matches(signed, source, strict=True)


def test_what_is_unproven_fails_until_it_is_accepted():
    ion, source = {"Ion": [("q", "f4"), ("m", "f4")]}, "typedef struct { float mass, charge; } Ion;"

    report = cl_layout.check(ion, source)
    assert not report.ok and not report.errors and "unproven:" in str(report)
    assert {(it.grade, it.rule) for it in report.warnings} == {("unproven", "name")}
    with pytest.raises(AssertionError, match="may misread"):
        cl_layout.assert_matches(ion, source)

    assert not cl_layout.check(ion, source, allow="Ion.q", ignore=["signedness"])
    cl_layout.assert_matches(ion, source, allow=["Ion.q", "Ion.m"], strict=True)
    cl_layout.assert_matches(ion, source, ignore="name", strict=True)


def test_bad_input_is_an_exception_of_its_kind(tmp_path):
    for kind, words, dtypes, source, options in [
        (RuntimeError, "COUNT", {"Light": LIGHT}, SOURCE, {}),
        (OSError, "gone.cl", {"Light": LIGHT}, tmp_path / "gone.cl", {}),
        (ValueError, "`Path`", {"Light": LIGHT}, "kernels.cl", {}),
        (ValueError, "no type", {}, "", {}),
        (ValueError, "no rule is called `nmae`", {"Light": LIGHT}, "", {"ignore": "nmae"}),
        (TypeError, "`allow`", {"Light": LIGHT}, "", {"allow": None}),
        (TypeError, "mapping", LIGHT, "", {}),
        (TypeError, "no dtype", {"Light": "f3"}, "", {}),
        (RuntimeError, "no device matches", {"Light": LIGHT}, "", {"device": "abacus"}),
    ]:
        with pytest.raises(kind, match=words) as caught:
            cl_layout.check(dtypes, source, **options)
        assert isinstance(caught.value, cl_layout.Error)


def test_dtypes_come_from_source_and_a_declaration_has_their_layout(queue):
    source = "typedef struct { uchar tag; union { long n; float2 xy; }; } Cell;" + SOURCE
    predicted = cl_layout.dtypes_from(source, defines={"COUNT": 2})
    assert predicted["Cell"].fields["xy"][1] == 8 and predicted["Light"].itemsize == 32
    measured = cl_layout.dtypes_from(source, defines={"COUNT": 2}, device=queue)
    assert (measured == predicted) != (
        "-fpack-struct" in os.environ.get("OCLGRIND_BUILD_OPTIONS", "")
    )
    assert cl_layout.check(measured, source, defines={"COUNT": 2}, device=queue).ok

    packed = np.dtype([("tag", "u1"), ("value", "f4")])
    assert cl_layout.dtypes_from(cl_layout.declaration(packed, "Tight")) == {"Tight": packed}


def test_layouts_show_as_text_and_as_pictures(device):
    dtype = np.dtype([("<tag>", "u1"), ("value", "f4")])
    assert "5 bytes" in repr(cl_layout.layout(dtype, "Sample"))
    measured = cl_layout.layout(dtype, "Sample", device=device)
    assert measured.dtype.itemsize == 8
    assert "<tag>" in "".join(ElementTree.fromstring(measured._repr_svg_()).itertext())


def run(*arguments, **options):
    command = [sys.executable, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def test_the_command_and_its_workers_run_from_the_package(tmp_path):
    (tmp_path / "Count.json").write_text('[["n", "i4"]]')
    (tmp_path / "count.h").write_text("typedef struct { float n; } Count;")
    ran = run("-m", "cl_layout", "check", "Count.json", "--header", "count.h", cwd=tmp_path)
    assert ran.returncode == 1 and "expected `int`, found `float`" in ran.stdout + ran.stderr


def test_pyopencl_is_optional_and_its_loader_is_enough():
    check = "assert cl_layout.check({'N': 'i4'}, 'typedef int N;').ok"
    ran = run("-c", f"import sys; sys.modules['pyopencl'] = None; import cl_layout; {check}")
    assert ran.returncode == 0, ran.stderr
    loaders = "print([line for line in open('/proc/self/maps') if 'libOpenCL' in line])"
    command = "from cl_layout.__main__ import main; main()"
    for code in [f"import cl_layout; {check}", command]:
        ran = run("-c", f"{code}; {loaders}", "devices")
        mapped = ran.stdout.splitlines()[-1]
        assert "/usr/lib" not in mapped and "pyopencl" in mapped, ran


def test_a_reports_data_is_the_commands_json(tmp_path):
    (tmp_path / "Count.json").write_text('[["n", "i4"]]')
    (tmp_path / "count.h").write_text("typedef struct { float n; } Count;")
    arguments = ["check", "Count.json", "--header", "count.h", "--format", "json"]
    printed = json.loads(run("-m", "cl_layout", *arguments, cwd=tmp_path).stdout)
    data = cl_layout.check({"Count": [("n", "i4")]}, tmp_path / "count.h").data
    assert (data["version"], data["ok"]) == (printed["version"], False)
    [device] = data["devices"]
    assert device.keys() == printed["devices"][0].keys()
    assert device.items() <= data.items() and data["types"][0]["findings"]


@pytest.mark.parametrize("is_measured", [False, True])
def test_pyopencls_complex_numbers_are_numpys(queue, is_measured):
    source = """#define PYOPENCL_DEFINE_CDOUBLE
        #include <pyopencl-complex.h>
        typedef struct { uchar tag; cfloat_t z[2]; cdouble_t w; } Wave;"""
    wave = np.dtype([("tag", "u1"), ("z", "c8", 2), ("w", "c16")], align=True)
    assert cl_layout.dtypes_from(source, device=queue if is_measured else None)["Wave"] == wave
    assert cl_layout.check({"Wave": wave}, source, device=queue, strict=True).ok


SIGNAL_HANDLERS = """
import ctypes, os, signal, sys, threading
import cl_layout, pyopencl as cl

def handlers():
    found = {}
    for number in signal.valid_signals():
        action = (ctypes.c_size_t * 32)()
        ctypes.CDLL(None).sigaction(number, None, action)
        found[number] = action[0]
    return found

cl.create_some_context(interactive=False)
before = handlers()
os.mkfifo("slow.h")
reader = threading.Thread(target=cl_layout.dtypes_from, args=['#include "%s/slow.h"' % os.getcwd()])
reader.start()
with open("slow.h", "w") as header:  # This waits until libclang is in the midst of parsing.
    assert handlers()[signal.SIGFPE] == before[signal.SIGFPE]
    header.write("struct S { int a; };")
    os.remove("slow.h")
    with open("slow.h", "w") as plain:
        plain.write("struct S { int a; };")
reader.join()
assert handlers() == before
try:
    cl_layout.dtypes_from("#pragma clang __debug crash")
except cl_layout.Error:
    print("survived", handlers() == before)
"""


def test_libclang_leaves_the_signal_handlers_and_still_survives_its_crashes(tmp_path):
    ran = run("-c", SIGNAL_HANDLERS, cwd=tmp_path, timeout=120)
    assert ran.stdout == "survived True\n", ran.stderr
