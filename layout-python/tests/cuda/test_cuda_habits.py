"""What code that was written for CuPy's `RawModule` does."""

import cl_layout
import cupy
import numpy as np
import pytest
from cl_layout import cuda


def test_arguments_may_come_in_one_tuple():
    program = cuda.Program(
        """struct One { float x; };
        __device__ float seen;
        __global__ void scale(float *xs, float by) { xs[threadIdx.x] *= by; }
        __global__ void clear(float *xs) { *xs = 0; }
        __global__ void take(One one) { seen = one.x; }"""
    ).build()
    xs = cupy.asarray(np.ones(2, "f4"))

    program.scale((1,), (2,), (xs, 3.0))
    program.clear((1,), (1,), (xs,))
    assert xs.get().tolist() == [0, 3]

    for number, argument in enumerate([(0.0,), ((1.0,),), ({"x": 2.0},)]):
        program.take(1, 1, argument)
        assert cuda.to_host(program.get_global("seen")) == number

    with pytest.raises(cl_layout.ArgumentError, match="float by"):
        program.scale((1,), (2,), (xs, xs))


def test_instances_read_a_variable_that_was_converted():
    source = """struct Step { bool is_on; double by; };
        __constant__ Step steps[2];
        template <class T> __global__ void mul(T *xs) { *xs *= steps[1].by; }"""
    program = cuda.Program(source, name_expressions=["mul<int>"]).build()
    mul = program.kernel("mul<float>")

    steps = np.array([(False, 0), (True, 4)], [("is_on", "?"), ("by", ">f8")])
    cuda.to_device(steps, out=program.get_global("steps"))
    floats, integers = cupy.asarray(np.full(1, 0.5, "f4")), cupy.asarray(np.full(1, 3, "i4"))
    mul(1, 1, floats)
    program.kernel("mul<int>")(1, 1, integers)
    assert (floats.get()[0], integers.get()[0]) == (2, 12)

    with pytest.raises(cl_layout.ArgumentError, match="float"):
        mul(1, 1, integers)
    with pytest.raises(cl_layout.Error, match="name_expressions"):
        program.kernel("mul<double>")
    with pytest.raises(cl_layout.Error, match="steps"):
        program.get_global("step")


def test_complex_numbers_are_those_of_numpy():
    source = """#include <cuda/std/complex>
        typedef cuda::std::complex<float> C;
        __global__ void turn(C *xs, C by) { *xs = C(xs->real() * by.imag(), xs->imag() + by.real()); }"""
    turn = cuda.Program(source).build().turn
    xs = cupy.asarray(np.array([2 + 3j], "c8"))

    turn(1, 1, xs, 1 + 5j)
    turn(1, 1, xs, np.complex64(1j))
    assert xs.get()[0] == 10 + 4j
    with pytest.raises(cl_layout.ArgumentError):
        turn(1, 1, cupy.asarray(np.zeros(1, "c16")), 1j)


class Bfloat16Tensor:
    """As PyTorch shows one."""

    dtype = "torch.bfloat16"

    def __init__(self, bits):
        self.bits = cupy.asarray(np.array(bits, "u2"))
        data = (self.bits.data.ptr, False)
        self.__cuda_array_interface__ = {"shape": (len(bits),), "typestr": "<V2", "data": data}


def test_bfloat16_is_neither_half_nor_plain_bytes():
    source = """#include <cuda_bf16.h>
        #include <cuda_fp16.h>
        __global__ void set(__nv_bfloat16 *xs, __nv_bfloat16 to) { *xs = to; }
        __global__ void halves(__half *xs) {}"""
    program, tensor = cuda.Program(source).build(), Bfloat16Tensor([0])

    for number, bits in [(1, 0x3F80), (-3.14159, 0xC049), (1.00390625, 0x3F80), (1e-40, 1)]:
        program.set(1, 1, tensor, number)
        assert tensor.bits.get()[0] == bits

    for launch in [
        lambda: program.set(1, 1, tensor, 1e39),
        lambda: program.set(1, 1, cupy.asarray(np.zeros(1, "f2")), 1.0),
        lambda: program.halves(1, 1, tensor),
    ]:
        with pytest.raises(cl_layout.ArgumentError):
            launch()


def test_a_structs_pointer_takes_an_array_of_its_type():
    source = """struct Rows { int n; const float *__restrict__ rows[2]; float *out; };
        __global__ void add(Rows it) { *it.out = it.rows[0][it.n] + it.rows[1][it.n]; }"""
    add = cuda.Program(source).build().add
    a, b, out = (cupy.asarray(np.array([0, it], "f4")) for it in (1, 2, 0))

    add(1, 1, {"n": 1, "rows": [a, b], "out": out})
    assert out.get()[0] == 3

    doubles = cupy.asarray(np.zeros(2))
    with pytest.raises(cl_layout.ArgumentError, match=r"it.rows\[1\]"):
        add(1, 1, {"n": 1, "rows": [a, doubles], "out": out})
    with pytest.raises(cl_layout.ArgumentError, match=r"it\.n"):
        add(1, 1, {"n": a, "rows": [a, b], "out": out})

    odd = Bfloat16Tensor([0] * 8)
    odd.__cuda_array_interface__.update(
        typestr="<f4", shape=(2,), data=(odd.bits.data.ptr + 2, False)
    )
    with pytest.raises(cl_layout.ArgumentError, match="no multiple of 4"):
        add(1, 1, {"n": 1, "rows": [a, b], "out": odd})


def test_much_shared_memory_and_an_option_with_spaces():
    source = """__global__ void k(int *out) {
        extern __shared__ int room[]; volatile int *last = room + 20000; *last = sizeof TEXT; *out = *last; }"""
    out = cupy.asarray(np.zeros(1, "i4"))

    cuda.Program(source).build(['-DTEXT="a b"']).k(1, 1, out, shared_mem=90_000)
    assert out.get()[0] == 4


def test_dtypes_are_nvrtcs_and_those_that_kernels_take_with_libclang():
    source = """struct P { float x, y, z; } __align__(16);
        namespace sim { struct B { int n; }; __global__ void k(B *b, P *p) { p[1].x = b->n; } }
        struct B { double other; };"""
    dtypes = cuda.dtypes_from(source)
    assert dtypes["B"].names == ("n",)

    points = cuda.to_device(np.zeros(2, dtypes["P"]))
    cuda.Program(source).build().kernel("sim::k")(
        1, 1, cuda.to_device(np.array([(7,)], dtypes["B"])), points
    )
    assert cuda.to_host(points)["x"].tolist() == [0, 7]
