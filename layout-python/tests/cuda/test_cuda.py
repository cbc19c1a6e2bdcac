"""Checks, transfers and launches for CUDA."""

import ctypes
import gc
import re
import warnings
from pathlib import Path

import cl_layout
import cupy
import numpy as np
import pytest
from cl_layout import cuda

SOURCE = """
struct Plain { unsigned char on; double weight; };
struct Two { int id; float2 at; };
struct Four { int id; float4 at; };
struct One { float gain; };
namespace sim { class Hidden { float3 at; int *table; public: __device__ float z() { return at.z; } }; }
extern "C" __global__ void plain(const Plain *in, double *out) { *out = in[1].weight; }
extern "C" __global__ void two(const Two *in, double *out) { *out = in[1].at.y; }
extern "C" __global__ void four(const Four *__restrict__ in, double *out) { *out = in[1].at.y; }
__global__ void by_value(Plain value, double *out) { *out = value.weight; }
__global__ void one(One value, double *out) { *out = value.gain; }
__global__ void numbers(char a, float3 b, size_t c, bool d, double *out) { *out = 1.0 * a + b.z + c + d; }
__global__ void rows(float3 *in, void *any, double *out) { *out = in[1].x + !any; }
__global__ void nothing() {}
namespace sim { __global__ void hidden(Hidden value, double *out) { *out = value.z(); } }
"""
PACKED = np.dtype([("on", "u1"), ("weight", "f8")])


@pytest.fixture(scope="module")
def program():
    return cuda.Program(SOURCE).build()


def result(kernel, *arguments):
    out = cuda.to_device(np.zeros(1))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        kernel(1, 1, *arguments, out)
    return out.get()[0]


class Foreign:
    """An array that has only the interface."""

    def __init__(self, array, **changes):
        self.keep = array
        self.__cuda_array_interface__ = {
            "shape": array.shape,
            "typestr": array.dtype.str,
            "descr": array.dtype.descr,
            "data": (array.data.ptr, False),
            "version": 3,
            **changes,
        }


def test_numpys_default_packing_is_converted_or_refused(program):
    host = np.array([(1, 2), (1, 7.5)], PACKED)
    assert result(program.plain, cuda.to_device(host)) == 7.5
    with pytest.raises(cl_layout.ArgumentError, match="argument 0.*Plain.*weight"):
        result(program.plain, cupy.asarray(host))


@pytest.mark.parametrize(("name", "lanes"), [("two", 2), ("four", 4)])
def test_a_vector_member_is_aligned_or_refused(program, name, lanes):
    host = np.zeros(2, np.dtype([("id", "i4"), ("at", "f4", lanes)], align=True))
    host["at"][1, 1] = 7.5
    with pytest.raises(cl_layout.ArgumentError, match="dtypes_from"):
        result(program.kernel(name), cupy.asarray(host))
    assert not cuda.check({name.title(): host.dtype}, SOURCE)
    kernels = {"names": ["id", "at"], "formats": ["i4", ("f4", lanes)], "offsets": [0, 4 * lanes]}
    assert result(program.kernel(name), cuda.to_device(host, np.dtype(kernels))) == 7.5


def test_a_packed_struct_by_value_is_converted(program):
    assert result(program.by_value, np.array((1, 7.5), PACKED)) == 7.5
    assert result(program.by_value, {"on": 1, "weight": 2}) == 2


def test_a_float_is_no_struct(program):
    with pytest.raises(cl_layout.ArgumentError, match="gain"):
        result(program.one, 7.5)
    assert result(program.one, (7.5,)) == 7.5


def test_numbers_are_converted_and_rows_are_vectors(program):
    assert result(program.numbers, -1, (0, 0, 0.5), 2**40, True) == 2**40 + 0.5
    assert result(program.rows, cuda.to_device(np.arange(6, dtype="f4").reshape(2, 3)), None) == 4
    program.nothing(1, (1, 1))


def test_wrong_arguments_are_refused(program):
    floats = cuda.to_device(np.zeros(12, "f4"))
    plain = cuda.to_device(np.zeros(4, PACKED))
    for kernel, arguments, words in [
        (program.numbers, (300, (0, 0, 0), 1, True), "300 does not fit"),
        (program.numbers, (1, (0, 0, 0), np.int32(-1), True), "-1 does not fit"),
        (program.numbers, (floats, (0, 0, 0), 1, True), "for a value"),
        (program.plain, (floats,), "an array of `float`"),
        (program.plain, (plain[::2],), "not contiguous"),
        (program.plain, (np.zeros(2, plain.dtype),), "to_device"),
        (program.plain, (Foreign(plain, data=(plain.data.ptr + 4, False)),), "multiple of 8"),
        (program.plain, (Foreign(plain, data=(4096, False)),), "no memory of a GPU"),
        (program.rows, (Foreign(floats, data=(floats.data.ptr, True)), None), "read-only"),
    ]:
        with pytest.raises(cl_layout.ArgumentError, match=words):
            result(kernel, *arguments)
    with pytest.raises(TypeError, match="takes 2 arguments"):
        result(program.plain)
    with pytest.raises(cl_layout.ArgumentError, match="grid"):
        program.nothing(0, 1)
    with pytest.raises(cl_layout.DeviceError, match="limits"):
        program.nothing(1, 5000)
    with pytest.raises(AttributeError, match="by_value"):
        _ = program.by_valeu


def test_what_is_unproven_runs_only_unchecked(program):
    renamed = np.array([(1, 2), (1, 7.5)], np.dtype([("lit", "u1"), ("kg", "f8")], align=True))
    for kernel, argument in [
        (program.plain, cuda.to_device(renamed)),
        (program.by_value, renamed[1]),
    ]:
        with pytest.raises(cl_layout.ArgumentError, match="unchecked"):
            result(kernel, argument)
        assert result(kernel, cl_layout.unchecked(argument)) == 7.5

    assert not cuda.check({"Plain": renamed.dtype}, SOURCE)
    cuda.assert_matches({"Plain": renamed.dtype}, SOURCE, ignore="name")
    cuda.assert_matches({"Plain": renamed.dtype}, SOURCE, allow="Plain")

    rows = cuda.to_device(np.arange(6, dtype="f4").reshape(2, 3))
    with pytest.raises(cl_layout.ArgumentError, match="(?s)void.*unchecked"):
        result(program.rows, rows, rows)
    assert result(program.rows, rows, cl_layout.unchecked(rows)) == 3


def test_a_launch_takes_arrays_in_cs_order(program):
    host = np.asfortranarray(np.arange(6, dtype="f4").reshape(2, 3))
    with pytest.raises(cl_layout.ArgumentError, match="Fortran's order"):
        result(program.rows, cuda.to_device(host), None)

    assert result(program.rows, cuda.to_device(host, order="C"), None) == 4
    assert result(program.rows, cuda.to_device(host[::-1]), None) == 1
    assert result(program.rows, cl_layout.unchecked(cuda.to_device(host)), None) == 5
    with pytest.raises(cl_layout.ArgumentError, match="order"):
        cuda.to_device(host, out=cuda.to_device(host), order="C")


def test_the_data_of_an_uploaded_array_keeps_its_type(program):
    host = np.arange(6, dtype="f4").reshape(2, 3)
    floats, integers = cuda.to_device(host), cuda.to_device(host.view("i4"))
    with pytest.raises(cl_layout.ArgumentError, match="float3"):
        result(program.rows, integers.data, None)

    others = cupy.asarray(host.view("i4"))
    for memory in [floats.data, cl_layout.unchecked(integers.data), others.data]:
        assert result(program.rows, memory, None) == 4


def test_a_value_fits_in_any_form(program):
    class Plain(ctypes.Structure):
        _fields_ = (("on", ctypes.c_ubyte), ("weight", ctypes.c_double))

    assert result(program.by_value, Plain(1, 2.5)) == 2.5
    assert result(program.by_value, np.array([(1, 7.5)], PACKED)) == 7.5
    assert result(program.numbers, np.int64(-1), (0, 0, 1), ctypes.c_int(2), np.uint8(1)) == 3
    with pytest.raises(cl_layout.ArgumentError, match="1e-60 does not fit"):
        result(program.one, (1e-60,))


def test_a_number_is_not_taken_for_bits_or_for_an_address():
    program = cuda.Program("""
        #include <cuda_bf16.h>
        struct Scale { __nv_bfloat16 by; };
        __global__ void bits(__nv_bfloat16 by, double *out) { *out = *(unsigned short *)&by; }
        __global__ void member(Scale scale, double *out) {}
        __global__ void reference(const double &by, double *out) {}
    """).build()
    assert result(program.bits, np.uint16(0x3F80)) == 0x3F80
    for name, value, words in [
        ("member", {"by": 1}, "its bits"),
        ("reference", np.float64(1), "takes the reference"),
    ]:
        with pytest.raises(cl_layout.Error, match=words):
            result(program.kernel(name), value)


def test_with_libclang_dtypes_come_from_the_source(program):
    dtypes = cuda.dtypes_from(SOURCE)
    assert dtypes["Four"].fields["at"] == (np.dtype(("f4", 4)), 16)
    host = np.zeros(2, dtypes["Four"])
    host["at"][1, 1] = 7.5
    assert result(program.four, cuda.to_device(host)) == 7.5
    cuda.assert_matches({name: dtypes[name] for name in ["Two", "Four"]}, SOURCE, strict=True)
    assert result(program.kernel("sim::hidden"), {"at": (1, 2, 3), "table": 0}) == 3


def test_a_match_passes_against_its_own_declaration():
    dtype = np.dtype([("on", "?"), ("z", ">c8"), ("class", "f2", 3), ("inner", PACKED)])
    with pytest.warns(UserWarning, match="`class` is `class_`"):
        matched, text = cuda.match_dtype_to_c_struct("S", dtype)
    assert [matched.fields[name][1] for name in dtype.names] == [0, 8, 16, 24]
    cuda.assert_matches({"S": matched}, text)
    with pytest.raises(AssertionError, match="misread"):
        cuda.assert_matches({"S": dtype}, text)


def test_pyopencls_vector_of_three_is_cudas_only_as_a_member():
    float3 = np.dtype([*(((x, f"s{i}"), "f4") for i, x in enumerate("xyz")), ("padding0", "f4")])
    assert cuda.check({"S": [("at", float3)]}, "struct alignas(16) S { float3 at; };")
    for dtype, source in [
        (float3, "typedef float3 S;"),
        ([("at", float3, 2)], "struct alignas(16) S { float3 at[2]; };"),
    ]:
        with pytest.raises(cl_layout.Error, match="fourth lane"):
            cuda.check({"S": dtype}, source)


def test_a_cuda_file_is_not_read_as_opencl(tmp_path):
    path = tmp_path / "types.cuh"
    path.write_text("struct S { float3 at; };")
    with pytest.raises(cl_layout.ArgumentError, match="cl_layout.cuda"):
        cl_layout.dtypes_from(path)


def test_work_is_ordered_with_an_arrays_own_stream(program):
    own, other = (cupy.cuda.Stream(non_blocking=True) for _ in range(2))
    out = cuda.to_device(np.zeros(1))
    with own:
        program.one(1, 1, (1.5,), out)
    assert cuda.to_host(Foreign(out, stream=own.ptr))[0] == 1.5
    with own:
        program.one(1, 1, (2.5,), out)
    program.one(1, 1, (3.5,), Foreign(out, stream=own.ptr), stream=other)
    with own:
        assert cuda.to_host(out)[0] == 3.5
        program.one(1, 1, (4.5,), out)
    # It names no stream, so all are waited for.
    assert cuda.to_host(Foreign(out, version=2))[0] == 4.5


def test_the_current_stream_is_that_of_the_arrays_gpu(program, monkeypatch):
    own = cupy.cuda.Stream(non_blocking=True)
    out = cuda.to_device(np.zeros(1))
    with own:
        program.one(1, 1, (1.5,), out)
    monkeypatch.setattr(cupy.cuda.runtime, "getDevice", lambda: 1)
    monkeypatch.setattr(cupy.cuda, "get_current_stream", lambda gpu=1: {0: own}[gpu])
    assert cuda.to_host(out)[0] == 1.5
    program.one(1, 1, (2.5,), out.data)
    assert cuda.to_host(out)[0] == 2.5


def test_a_repeated_launch_keeps_its_checks_and_its_order():
    source = "__global__ void add(double *sum, const float *xs, char n) { *sum += xs[1] * n; }"
    add = cuda.Program(source).build().add
    total, xs = cuda.to_device(np.zeros(1)), cuda.to_device(np.float32([[1, 2], [3, 4]]))
    own, other = (cupy.cuda.Stream(non_blocking=True) for _ in range(2))

    with own:
        add(1, 1, total, xs, 1)
        add((1, 1), [1], total, xs[1], 2)
        add(np.int32(1), (1, 1, 1), total, xs, np.int64(3), stream=other)
        assert cuda.to_host(total) == 2 + 8 + 6

    for grid, array, n, words in [
        (1, xs.transpose((1, 0)), 1, "Fortran"),
        (1, xs[:, 0], 1, "not contiguous"),
        (1, xs.view("i4"), 1, "`int` was given"),
        (1, xs, 128, "does not fit"),
        (1, xs, None, "does not fit"),
        ((1, 0), xs, 1, "`grid` has 0"),
        ((), xs, 1, "0 axes"),
    ]:
        with pytest.raises(cl_layout.ArgumentError, match=words):
            add(grid, 1, total, array, n)


def test_a_new_build_has_new_kernels():
    program = cuda.Program("__global__ void level(double *out) { *out = LEVEL; }")
    assert [result(program.build(f"-DLEVEL={level}").level) for level in [1, 2]] == [1, 2]


def test_freeing_a_program_leaves_the_threads_context_alone():
    driver = ctypes.CDLL("libcuda.so.1")
    own, after = ctypes.c_void_p(), ctypes.c_void_p()
    kernel = cuda.Program("__global__ void nothing() {}").build().nothing
    assert driver.cuCtxGetCurrent(ctypes.byref(own)) == driver.cuCtxSetCurrent(None) == 0
    del kernel
    gc.collect()
    assert driver.cuCtxGetCurrent(ctypes.byref(after)) == driver.cuCtxSetCurrent(own) == 0
    assert after.value is None


def test_transfers_refuse_what_they_would_get_wrong():
    array = cuda.to_device(np.zeros(3, [("on", "?"), ("at", "M8[s]")]))
    for call, error, words in [
        (lambda: cuda.to_host(array, [("on", "?"), ("at", "M8[ms]")]), TypeError, "unit"),
        (lambda: cuda.to_host(array, [("on", "?")]), TypeError, "at"),
        (lambda: cuda.to_host(array, out=np.zeros(2, array.dtype)), ValueError, "shape"),
        (lambda: cuda.to_host(np.zeros(2)), TypeError, "no array on a GPU"),
        (lambda: cuda.to_device(np.zeros(2), "f4"), TypeError, "cast"),
        (
            lambda: cuda.to_device(np.zeros(2, PACKED), [("on", "u1"), ("weight", ">f8")]),
            TypeError,
            "order",
        ),
        (lambda: cuda.to_device(np.ma.array([1.0], mask=[1])), ValueError, "mask"),
        (lambda: cuda.to_host(cupy.asarray(np.full(2, 2, "u1")).view("?")), ValueError, "record 0"),
        (
            lambda: cuda.to_device(np.zeros(3, array.dtype), out=Foreign(array, strides=(0,))),
            ValueError,
            "broadcast",
        ),
    ]:
        with pytest.raises(error, match=words) as caught:
            call()
        assert isinstance(caught.value, cl_layout.Error)


@pytest.mark.parametrize("shape", [(), (0,), (2, 0), (300_000,)])
def test_any_size_goes_up_and_down(shape):
    host = np.zeros(shape, PACKED)
    host["weight"] = np.arange(host.size).reshape(shape)
    array = cuda.to_device(host)
    np.testing.assert_array_equal(cuda.to_host(Foreign(array), PACKED), host)
    if host.size > 1:
        np.testing.assert_array_equal(array.get()["weight"], host["weight"])


@pytest.mark.filterwarnings("error")
def test_the_manual_runs():
    root = Path(__file__).parents[3]
    scripts = set()
    for page in [root / "docs/cuda.md", root / "tests/data/released/manual/cuda.md"]:
        scripts.update(re.findall("```python\n(.*?)```", page.read_text(), re.DOTALL))

    assert scripts
    for script in scripts:
        exec(script, {})  # noqa: S102


def test_columns_casts_and_fields_reach_a_kernel(program):
    columns = {"weight": np.float32([2, 7.5]), "on": np.uint64([1, 0])}
    plain = np.dtype(PACKED.descr, align=True)
    array = cuda.to_device(columns, plain, casting="same_kind")
    assert result(program.plain, array) == 7.5

    cuda.to_device({"weight": np.array([1, 2.5])}, out=array, fields=["weight"])
    assert result(program.plain, array) == 2.5
    assert cuda.to_columns(array)["on"].tolist() == [1, 0]
    with pytest.raises(cl_layout.InvalidValueError, match="record 1, field `on`: 256"):
        cuda.to_device({"on": np.uint64([0, 256])}, out=array, fields=["on"], casting="same_kind")
    assert array.get().tolist() == [(1, 1), (0, 2.5)]


@pytest.mark.parametrize("count", [2, 200_000])
def test_only_an_arrays_own_padding_is_written(program, count):
    table = np.dtype([("on", "u1"), ("other", "u1", 7), ("weight", "f8")])
    plain = np.dtype(PACKED.descr, align=True)
    own, shared = cuda.pinned(count, plain), cuda.pinned(count, table)
    own["weight"], shared["other"] = 7.5, 9

    array = cuda.to_device(own, out=cuda.to_device(np.zeros(count, plain)))
    assert result(program.plain, array) == 7.5
    assert (cuda.to_host(array, out=cuda.pinned(count, plain))["weight"] == 7.5).all()

    wide = cuda.to_device(shared)
    cuda.to_device(own, out=wide.view(plain))
    cuda.to_host(array, out=shared.view(plain))
    for found in [wide.get(), shared]:
        assert (found["other"] == 9).all() and (found["weight"] == 7.5).all()
