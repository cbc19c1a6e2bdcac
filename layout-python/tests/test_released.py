"""The text that the release emitted, and the names that its manual shows only in prose or tables.

The manual's programs are run with today's.
"""

import inspect
from pathlib import Path

import cl_layout
import numpy as np
import pytest
from cl_layout import cuda, tools

EMITTED = Path(__file__).parents[2] / "tests/data/released/emitted"

NESTED = np.dtype(
    [("local", "f2"), ("wave", "c8"), ("inner", [("a", "u1"), ("b", "i8", (2, 3))]), ("tag", "S3")]
)

SOURCE_OPTIONS = "device include_dirs defines options"

# Each function, the parameters that it takes in this order, and its other keywords.
SIGNATURES = [
    (cl_layout.match_dtype_to_c_struct, "device name dtype", ""),
    (cl_layout.match_dtypes, "device", ""),
    (cl_layout.declaration, "dtype name", ""),
    (cl_layout.to_device, "queue host allocator", "dtype out casting async_ wait_for"),
    (cl_layout.to_host, "array dtype out", "fields queue casting wait_for"),
    (cl_layout.to_columns, "array dtype", "fields"),
    (cl_layout.to_host_async, "array dtype out", "wait_for"),
    (cl_layout.pinned, "queue shape dtype", ""),
    (cl_layout.layout, "dtype", "device"),
    (cl_layout.Program, "context source", "declare include_dirs defines"),
    (cl_layout.check, "", SOURCE_OPTIONS + " strict"),
    (cl_layout.assert_matches, "", SOURCE_OPTIONS + " strict"),
    (cl_layout.dtypes_from, "source", SOURCE_OPTIONS),
    (tools.match_dtype_to_c_struct, "device name dtype", ""),
    (tools.dtype_to_c_struct, "device dtype", ""),
    (cuda.match_dtype_to_c_struct, "name dtype", ""),
    (cuda.check, "", "strict"),
    (cuda.assert_matches, "", "strict"),
    (cuda.dtypes_from, "source", ""),
    (cuda.to_device, "host", "dtype out"),
    (cuda.to_host, "array dtype out", ""),
    (cuda.Program, "source", "declare"),
]


@pytest.mark.parametrize(("function", "in_order", "keywords"), SIGNATURES)
def test_functions_keep_their_parameters(function, in_order, keywords):
    signature = inspect.signature(function)
    positional = in_order.split()
    assert list(signature.parameters)[: len(positional)] == positional
    signature.bind_partial(*positional, **dict.fromkeys(keywords.split()))


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_declarations_keep_their_text(device):
    assert cl_layout.declaration(NESTED, "Nested") == (EMITTED / "dtype.cl").read_text()

    matched, c = cl_layout.match_dtype_to_c_struct(device, "Nested", NESTED)
    assert c == (EMITTED / "matched.cl").read_text()
    assert [matched.fields[name][1] for name in NESTED.names] == [0, 4, 16, 72]

    _, c = cuda.match_dtype_to_c_struct("Nested", NESTED)
    assert c == (EMITTED / "matched.cuh").read_text()


def test_an_exported_dtype_still_opens():
    cell = eval((EMITTED / "types.py.txt").read_text(), {"np": np})["Cell"]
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
