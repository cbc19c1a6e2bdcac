"""What a launch refuses because it might read wrong data, and what it takes because it cannot."""

import ctypes

import cl_layout
import numpy as np
import pyopencl as cl
import pyopencl.array as cla
import pyopencl.tools
import pytest
from cl_layout import to_device, unchecked
from test_program import reader, refuses

pytestmark = pytest.mark.filterwarnings("error")

ION = "typedef struct { float mass, charge; } Ion;"
PAIR = "typedef struct { int n; float w; } Pair;"
TABLE = np.arange(12, dtype="f4").reshape(3, 4)


class Pair(ctypes.Structure):
    _fields_ = (("n", ctypes.c_int), ("w", ctypes.c_float))


def test_other_names_run_only_unchecked(queue):
    host = np.array([(-1, 2)], [("q", "f4"), ("m", "f4")])

    for read, argument in [
        (reader(queue, ION, "global Ion *p", "p->mass"), to_device(queue, host)),
        (reader(queue, ION, "Ion p", "p.mass"), host[0]),
    ]:
        # No launch leaves a shortcut behind for the next.
        for _ in range(2):
            with pytest.raises(cl_layout.ArgumentError, match="unchecked") as caught:
                read(argument)
            assert {it.grade for it in caught.value.report.warnings} == {"unproven"}
            assert read(unchecked(argument)) == -1


def test_a_void_pointer_takes_typed_memory_only_unchecked(queue):
    read = reader(queue, "", "global void *any", "*(global float *)any")
    ones = to_device(queue, np.ones(1, "f4"))

    refuses(read, ones, "unchecked")
    refuses(read, ones.data, "unchecked")
    assert read(unchecked(ones)) == read(unchecked(ones.data)) == 1
    assert read(cla.to_device(queue, np.ones(1, "f4")).data) == 1


def test_unchecked_reinterprets_bytes_but_makes_none_up(queue):
    value, pointer = reader(queue, "", "float x", "x"), reader(queue, "", "global float *x", "*x")
    bits = np.ones(2, "f4").view("u4")

    for one in [
        bits[0],
        bits[:1],
        bits[:1].view("u1"),
        bits[0].tobytes(),
        ctypes.c_uint(bits[0]),
        1,
    ]:
        assert value(unchecked(one)) == 1
    refuses(value, unchecked(np.float64(1)), "8 bytes was given for 4")
    refuses(value, unchecked(to_device(queue, bits)), "a buffer was given")

    assert pointer(unchecked(unchecked(to_device(queue, bits)))) == 1
    refuses(pointer, unchecked(to_device(queue, bits)[1:]), "offset")
    refuses(pointer, unchecked(bits[0]), "a value was given")


def test_an_array_must_be_in_cs_order(queue):
    second = reader(queue, "", "global float *xs", "xs[1]")
    picked = TABLE[:, [0, 1, 2]]
    assert picked.flags.fnc

    assert second(to_device(queue, picked, order="C")) == 1
    by_columns = to_device(queue, picked)
    refuses(second, by_columns, "Fortran's order")
    refuses(second, by_columns.data, "Fortran's order")
    assert second(by_columns.T) == second(unchecked(by_columns)) == 4

    # One row or column is in both orders.
    assert second(to_device(queue, TABLE[:1], order="F")) == 1


def test_an_upload_has_the_order_that_is_asked_for(queue):
    fortran = np.asfortranarray(TABLE)
    for host, order, is_c in [
        (TABLE, "K", True),
        (fortran, "K", False),
        (fortran[:, ::2], "K", True),
        (fortran[:2], "K", True),
        (fortran, "C", True),
        (TABLE, "F", False),
    ]:
        for how in [{}, {"dtype": "f8", "casting": "safe"}]:
            array = to_device(queue, host, order=order, **how)
            assert (array.flags.c_contiguous, array.flags.f_contiguous) == (is_c, not is_c)
            assert np.array_equal(array.get(), host)

    out = to_device(queue, TABLE)
    assert to_device(queue, fortran, out=out, order="C") is out
    for wrong in [{"order": "A"}, {"order": "F", "out": out}, {"order": "F", "out": out.data}]:
        with pytest.raises(cl_layout.ArgumentError, match="order"):
            to_device(queue, TABLE, **wrong)


def test_the_data_of_an_uploaded_array_keeps_its_type(queue):
    read = reader(queue, "", "global float *x", "*x")
    pool = pyopencl.tools.MemoryPool(pyopencl.tools.ImmediateAllocator(queue))

    for allocator in [None, None, pool, pool]:
        refuses(read, to_device(queue, np.ones(2), allocator).data, "`double` was given")
        assert read(to_device(queue, np.ones(2, "f4"), allocator).data) == 1
    assert read(cla.to_device(queue, np.zeros(2), pool).data) == 0

    reused = to_device(queue, np.ones(2)).data
    to_device(queue, np.full(4, 3, "f4"), out=reused)
    assert read(reused) == 3

    rows = reader(queue, "", "global float4 *rows", "rows[1].x")
    assert rows(to_device(queue, TABLE).data) == 4
    refuses(rows, to_device(queue, TABLE, order="F").data, "order")


@pytest.mark.parametrize(
    ("parameter", "fitting", "unfitting"),
    [
        (
            "int x",
            [np.uint32(2), np.int64(-2), np.uint8(200), np.True_, np.array([3])],
            [
                np.uint32(2**31),
                np.int64(2**40),
                np.float32(2),
                np.float64(2),
                2.0,
                np.array([1, 2]),
            ],
        ),
        ("uchar x", [np.int64(255)], [np.int8(-1), np.int16(256), np.ma.array([1], mask=True)]),
        (
            "float x",
            [np.float64(0.5), np.float16(2), np.int64(3), 0.0, np.float64("inf"), np.longdouble(4)],
            [1e-68, np.float64(-1e-68), np.float64(1e39), np.complex64(1), np.timedelta64(1)],
        ),
    ],
)
def test_a_number_fits_if_its_value_does(queue, parameter, fitting, unfitting):
    read = reader(queue, "", parameter, "x")

    # The second round takes the shortcut that the first has found.
    for _ in range(2):
        for number in unfitting:
            refuses(read, number, parameter)
        for number in fitting:
            assert read(number) == number


def test_no_member_or_lane_becomes_zero(queue):
    refuses(reader(queue, PAIR, "Pair p", "p.w"), {"n": 1, "w": 1e-68}, "`w`")
    refuses(reader(queue, "", "float2 v", "v.y"), np.array([1, 1e-68]), "does not fit")


def test_values_are_taken_as_pyopencl_takes_them(queue):
    class Reversed(ctypes.BigEndianStructure):
        _fields_ = (("w", ctypes.c_double), ("n", ctypes.c_short))

    read = reader(queue, PAIR, "Pair p", "p.n + p.w")
    record = np.array([(1, 2.5)], [("n", "i4"), ("w", "f4")])

    for value in [Pair(1, 2.5), Reversed(2.5, 1), record, (ctypes.c_int(1), ctypes.c_float(2.5))]:
        assert read(value) == 3.5
    refuses(read, np.concatenate([record, record]), "shape")

    assert reader(queue, "", "float2 v", "v.y")((ctypes.c_float * 2)(1, 2)) == 2
    assert reader(queue, "", "int n", "n")(ctypes.c_long(7)) == 7


def test_ctypes_that_numpy_cannot_describe_need_unchecked(queue):
    class Bits(ctypes.Structure):
        _fields_ = (("n", ctypes.c_int, 3), ("w", ctypes.c_float))

    class Derived(Pair):
        _fields_ = (("more", ctypes.c_int),)

    read = reader(queue, PAIR, "Pair p", "p.w")
    for value in [Bits(1, 2), Derived(1, 2, 3), ctypes.pointer(Pair())]:
        refuses(read, value, "Pair p")
    assert read(unchecked(Bits(1, 2))) == 2


def test_a_record_with_the_kernels_bytes_needs_no_conversion(queue):
    class Step(ctypes.Structure):
        _fields_ = (("label", ctypes.c_char * 4), ("time_step", ctypes.c_float))

    types = "typedef struct { char label[4]; float timeStep; } Step;"
    assert reader(queue, types, "Step s", "s.label[1] + s.timeStep")(Step(b"ab", 0.5)) == 98.5


def test_shared_memory_must_be_in_cs_order_too(queue):
    if queue.device.platform.name != "Portable Computing Language":
        pytest.skip("it needs fine-grained shared virtual memory")

    second = reader(queue, "", "global float *xs", "xs[1]")
    shared = cl.fsvm_empty(queue.context, TABLE.shape, "f4", order="F")
    shared[:] = TABLE

    refuses(second, cl.SVM(shared), "order")
    assert second(unchecked(cl.SVM(shared))) == 4
