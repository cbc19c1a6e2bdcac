"""An argument like one that has passed takes a shortcut, which must lose no check and no order."""

import sys

import cl_layout
import numpy as np
import pyopencl as cl
import pyopencl.array as cla
import pytest
from pyopencl import cltypes


def kernel_of(queue, parameters, body="", types=""):
    source = f"{types}\nkernel void k({parameters}) {{ {body}; }}"
    return cl_layout.Program(queue.context, source).build().k


def python_calls(work):
    """The names of the Python functions that run within `work`."""
    names = []
    sys.setprofile(lambda frame, event, _: event == "call" and names.append(frame.f_code.co_name))
    try:
        work()
    finally:
        sys.setprofile(None)
    return names[1:]


def test_the_usual_arguments_need_no_python(queue):
    kernel = kernel_of(
        queue,
        "global float *out, global float4 *rows, global P *p, global int *plain, global int *none,"
        "local int *room, uchar n, float x, float2 v",
        "*out = rows[1].y + p->b + *plain + (none ? 0 : 1000) + n + x + v.y",
        "typedef struct { int a, b; } P;",
    )
    out, rows = cla.zeros(queue, 1, "f4"), cla.arange(queue, 8, dtype="f4").reshape(2, 4)
    pair = cl_layout.to_device(queue, np.array([(0, 10)], [("a", "i4"), ("b", "i4")]))
    memory = [out, rows, pair.data, cla.to_device(queue, np.int32([100])).data, None]
    memory.append(cl.LocalMemory(4))

    kernel(queue, (1,), None, *memory, 1, 0.5, cltypes.make_float2(0, 20))
    assert out.get() == 1136.5

    out.finish()
    values = np.int64(2), 0.25, cltypes.make_float2(0, 30)
    assert python_calls(lambda: kernel(queue, (1,), None, *memory, *values)) == ["__call__"]
    assert out.get() == 1147.25


def test_a_shortcut_takes_only_what_is_like_its_model(queue):
    def floats(*shape):
        return cla.zeros(queue, shape, "f4")

    elsewhere = cl.Buffer(cl.Context([queue.device]), cl.mem_flags.READ_WRITE, 4)
    too_large = cl.Buffer(queue.context, 0, queue.device.max_constant_buffer_size + 4)
    pair = cltypes.make_float2(1, 2)

    for parameter, right, wrongs in [
        ("global float *x", floats(4), [floats(4)[1:], floats(4)[::2], floats(2, 2).T, elsewhere]),
        ("global float *x", floats(4), [cl_layout.to_device(queue, np.int32([1])).data, 1.0]),
        ("constant float *x", floats(4), [too_large]),
        ("global float4 *x", floats(4, 4), [floats(4), floats(4, 3), floats(4, 4, 2)]),
        ("global float x[][2][3]", floats(2, 3), [floats(3, 3)]),
        ("global float x[][2][3]", floats(5, 2, 3), [floats(5, 3, 2)]),
        ("uchar x", 1, [256, -1, 1.0, None, floats(1).data]),
        ("float x", 1, [1e300, 1e-300]),
        ("float2 x", pair, [cltypes.make_float4(1, 2, 3, 4), np.array([pair] * 2), np.float64(1)]),
        ("float2 x", np.array([pair]), [np.array([pair] * 2), np.ma.array([pair], mask=True)]),
    ]:
        kernel = kernel_of(queue, parameter)
        for wrong in wrongs:
            for _ in range(2):
                kernel(queue, (1,), None, right)
            with pytest.raises(cl_layout.ArgumentError, match="argument 0"):
                kernel(queue, (1,), None, wrong)


def test_a_launch_flushes_the_queue_that_it_waits_for(queue):
    """rusticl starts nothing without a flush, so there the wait would not end."""
    kernel = kernel_of(queue, "global int *n, int by", "*n = *n * 10 + by")
    count = cla.zeros(queue, 1, "i4")
    first, second, third = (cl.CommandQueue(queue.context) for _ in range(3))

    kernel(first, (1,), None, count, 1)
    event = kernel(second, (1,), None, count, 2)
    kernel(third, (1,), None, count.data, 3, wait_for=iter([event])).wait()
    assert count.get() == 123

    with pytest.raises((TypeError, RuntimeError)):
        kernel(third, (1,), None, count, 4, wait_for=[count.data])


def test_launches_on_an_unordered_queue_wait_for_each_other(queue):
    unordered = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
    if not queue.device.queue_properties & unordered or "Oclgrind" in queue.device.name:
        pytest.skip("it needs a queue that runs out of order")
    kernel = kernel_of(queue, "global int *n, int by", "*n = *n * 10 + by")
    count, gate = cla.zeros(queue, 1, "i4"), cl.UserEvent(queue.context)
    other = cl.CommandQueue(queue.context, properties=unordered)

    kernel(other, (1,), None, count, 1, wait_for=[gate])
    kernel(other, (1,), None, count, 2)
    gate.set_status(cl.command_execution_status.COMPLETE)
    other.finish()
    assert count.get() == 12


def test_a_sub_buffer_may_overlap_another_argument_only_if_both_are_read(queue):
    if "PoCL 7" in queue.device.platform.version:
        pytest.skip("its sub-buffers corrupt memory")
    kernel = kernel_of(
        queue, "global int *sum, global const int *a, global const int *b", "*sum = *a + *b"
    )
    array = cla.arange(queue, 4096, dtype="i4")
    array.finish()
    first, second, rest = array.data[:4096], array.data[4096:8192], array.data[4096:]

    kernel(queue, (1,), None, first, second, rest).wait()
    assert array.get()[0] == 2048
    kernel(queue, (1,), None, second, second, first).wait()

    for wrong in [(first, second, array), (array.data, second, None), (second, first, rest)]:
        with pytest.raises(cl_layout.ArgumentError, match="overlaps argument"):
            kernel(queue, (1,), None, *wrong)
    kernel.set_args(first, second, cl_layout.unchecked(array))
