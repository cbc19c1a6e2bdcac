"""`cl_layout.tools` against the functions of pyopencl that it stands in for."""

import cl_layout
import numpy as np
import pyopencl as cl
import pyopencl.tools
import pytest
from cl_layout import tools
from pyopencl import cltypes
from pyopencl.elementwise import ElementwiseKernel


def registered(device, name, dtype):
    matched, c = tools.match_dtype_to_c_struct(device, name, dtype)
    return cl.tools.get_or_register_dtype(name, matched), c


def test_it_gives_pyopencls_dtype_and_text(device):
    corner = registered(device, "corner_t", [("rank", "u1"), ("at", cltypes.float3)])[0]
    edge = registered(device, "edge_t", [("open", "i1"), ("ends", corner, 2)])[0]
    for name, spec in {
        "numbers_t": [(f"m{code}", code) for code in "bdHqBfQhIi"],
        "grid_t": [("tag", "u1"), ("cells", "i2", (2, 3)), ("lanes", cltypes.short8, 2)],
        "waves_t": [("tag", "u1"), ("z", "c8"), ("tag2", "u1"), ("w", "c16", 2)],
        "shape_t": [("tag", "u1"), ("edge", edge), ("apex", corner)],
        "words_t": [("tag", "u1"), ("uniform", "i4"), ("complex", "f4")],
        "shuffled_t": {"names": ["b", "a"], "formats": ["i8", "u1"], "offsets": [3, 0]},
    }.items():
        theirs = cl.tools.match_dtype_to_c_struct(device, name, np.dtype(spec))
        assert tools.match_dtype_to_c_struct(device, name, np.dtype(spec)) == theirs
        dtype = cl.tools.get_or_register_dtype(name, theirs[0])
        assert tools.dtype_to_c_struct(device, dtype) == theirs[1]
    assert tools.dtype_to_c_struct(device, cltypes.int2) == ""
    assert tools.dtype_to_c_struct(device, np.dtype("f4")) == ""


def test_it_heeds_pyopencls_build_options(queue, monkeypatch):
    monkeypatch.setenv("PYOPENCL_BUILD_OPTIONS", "-DPYOPENCL_COMPLEX_ENABLE_EXTENDED_ALIGNMENT=1")
    dtype = np.dtype([("wide", "u1"), ("z", "c8")])
    ours = tools.match_dtype_to_c_struct(queue.device, "wide_t", dtype)
    assert ours == cl.tools.match_dtype_to_c_struct(queue.device, "wide_t", dtype)
    assert cl_layout.to_device(queue, np.zeros(1, ours[0])).dtype.fields["z"][1] == 8


def test_an_inner_struct_from_a_header_keeps_its_layout(queue):
    header = "typedef struct __attribute__((packed, aligned(8))) { char c; int i; } tight_t;"
    tight = cl.tools.get_or_register_dtype("tight_t", cl_layout.dtypes_from(header)["tight_t"])
    holder, c = registered(queue.device, "holder_t", [("tag", "u1"), ("tight", tight)])
    for inner in [header, tools.dtype_to_c_struct(queue.device, tight)]:
        array = cl_layout.to_device(queue, np.array([(1, (2, 3)), (4, (5, 6))], holder))
        step = "items[i].tight.i += items[i].tag"
        ElementwiseKernel(queue.context, "holder_t *items", step, preamble=inner + c)(array)
        assert array.get()["tight"]["i"].tolist() == [4, 10]


def test_what_would_be_misread_is_refused(device):
    for kind, words, dtype in [
        (ValueError, "no fields", "f4"),
        (ValueError, "`bad_t.inner`", [("inner", [("unregistered", "i4")])]),
        (ValueError, "`bad_t.big`", [("big", ">i4")]),
        (TypeError, "overlaps", {"a": ("i4", 0), "b": ("f4", 0)}),
        (TypeError, "words of OpenCL C", [("a", "i4"), ("local", "i4")]),
        (RuntimeError, "error", [("two words", "i4")]),
    ]:
        with pytest.raises(kind, match=words) as caught:
            tools.match_dtype_to_c_struct(device, "bad_t", dtype)
        assert isinstance(caught.value, cl_layout.Error)
    unmatched = cl.tools.get_or_register_dtype("short_t", [("whole", "i8"), ("tail", "u1")])
    with pytest.raises(cl_layout.DtypeError, match="register the dtype that"):
        tools.dtype_to_c_struct(device, unmatched)
