"""`match_dtype_to_c_struct` in the place of pyopencl's own, which is the oracle here."""

import cl_layout
import numpy as np
import pyopencl as cl
import pyopencl.array
import pyopencl.cltypes
import pyopencl.tools
import pytest
from pyopencl.elementwise import ElementwiseKernel
from pyopencl.reduction import ReductionKernel
from pyopencl.scan import GenericScanKernel


def registered(queue, name, dtype):
    matched, c = cl_layout.match_dtype_to_c_struct(queue.device, name, np.dtype(dtype))
    assert matched == cl.tools.match_dtype_to_c_struct(queue.device, name, np.dtype(dtype))[0]
    return cl.tools.get_or_register_dtype(name, matched), c


def test_reductions_and_scans_run_on_a_matched_dtype(queue):
    # Leave this out on NVIDIA 580: pyopencl's scan of this struct faults there, with its own C too.
    span, c = registered(queue, "span_t", [("count", "u1"), ("total", "i8")])
    assert cl.tools.dtype_to_c_struct(queue.device, span)
    c += """
        span_t none() { span_t s = {0, 0}; return s; }
        span_t join(span_t a, span_t b) { a.count += b.count; a.total += b.total; return a; }
    """
    host = np.zeros(200, [("total", ">i8"), ("count", "u1")])
    host["total"], host["count"] = np.arange(200) << 33, 1
    array = cl_layout.to_device(queue, host, dtype=span)

    arguments = "span_t *spans"
    reduce = ReductionKernel(
        queue.context, span, "none()", "join(a, b)", "spans[i]", arguments, preamble=c
    )
    assert cl_layout.to_host(reduce(array), host.dtype).item() == (host["total"].sum(), 200)
    scan = GenericScanKernel(
        queue.context,
        span,
        arguments,
        "spans[i]",
        "join(a, b)",
        "none()",
        "spans[i] = item;",
        preamble=c,
    )
    scan(array)
    assert np.array_equal(cl_layout.to_host(array)["total"], np.cumsum(host["total"]))


def test_inner_records_keep_their_registered_names_and_complex_members_pyopencls_type(queue):
    point, point_c = registered(queue, "point_t", [("id", "u1"), ("at", cl.cltypes.float3)])
    wave, wave_c = registered(queue, "wave_t", [("tag", "u1"), ("z", "c8"), ("ends", point, 2)])
    host = np.zeros(3, wave)
    host["z"] = 2j
    host["ends"]["at"]["z"] = 5
    array = cl_layout.to_device(queue, host)
    step = "point_t end = waves[i].ends[1]; waves[i].z = cfloat_mulr(waves[i].z, end.at.z)"
    preamble = "#include <pyopencl-complex.h>\n" + point_c + wave_c
    ElementwiseKernel(queue.context, "wave_t *waves", step, preamble=preamble)(array)
    assert array.get()["z"].tolist() == [10j] * 3


def test_it_takes_what_pyopencl_does_not(device):
    inner = np.dtype([("on", "?"), ("dim", "f2")])
    dtype = np.dtype([(("A title", "kernel"), "u1"), ("parts", inner, (2,))])
    with pytest.warns(UserWarning, match="`kernel` is `kernel_`"):
        matched, c = cl_layout.match_dtype_to_c_struct(device, "Odd", dtype, context=None)
    assert matched.names == dtype.names and matched.fields["kernel"][2] == "A title"
    assert "uchar kernel_;" in c and "Odd_parts parts[2];" in c and "half dim;" in c
    matched, c = cl_layout.match_dtype_to_c_struct(device, "Row", (">i8", (10,)))
    assert matched == np.dtype(("<i8", (10,))) and "typedef long Row[10];" in c


def test_a_renamed_member_gives_a_warning_wherever_c_is_given(queue, recwarn):
    dtype = np.dtype([("fine", "u1"), ("inner", [("two words", "i4")])])
    cl_layout.to_device(queue, np.zeros(1, dtype))
    assert not recwarn
    for give_c in [
        lambda: cl_layout.declaration(dtype, "Words"),
        lambda: cl_layout.match_dtype_to_c_struct(queue.device, "Words", dtype)[1],
        lambda: cl_layout.match_dtypes(queue.device, {"Words": dtype})["Words"][1],
    ]:
        with pytest.warns(UserWarning, match="`two words` is `two_words`") as caught:
            assert "int two_words;" in give_c()
        assert [warning.filename for warning in caught] == [__file__]
