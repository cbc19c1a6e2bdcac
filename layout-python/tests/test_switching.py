"""What code that was written for `pyopencl.Program` does with a program and its kernels."""

import gc
import weakref

import cl_layout
import numpy as np
import pyopencl as cl
import pyopencl.array as cla
import pytest

SOURCE = """kernel void scale(global float *out, int n, float by) { *out = n * by; }
kernel void step(global int *n) { *n += 1; }"""


@pytest.fixture
def program(queue):
    return cl_layout.Program(queue.context, SOURCE).build()


def enqueued(queue, kernel, out):
    cl.enqueue_nd_range_kernel(queue, kernel, (1,), None).wait()
    return out.get()[0]


def test_pyopencl_launches_with_the_arguments_that_were_set(queue, program):
    kernel, out = program.scale, cla.zeros(queue, 1, "f4")
    assert isinstance(kernel, cl.Kernel) and isinstance(kernel, cl_layout.Kernel)

    kernel.set_args(out, 2, 1.5)
    assert enqueued(queue, kernel, out) == 3
    kernel.set_arg(2, 4)
    assert enqueued(queue, kernel, out) == 8

    kernel(queue, (1,), None, out.data, 5, 1)
    kernel.set_arg(2, np.float64(3))
    assert enqueued(queue, kernel, out) == 15


def test_a_refused_argument_is_not_set(queue, program):
    kernel, out = program.scale, cla.zeros(queue, 1, "f4")
    kernel.set_args(out, 2, 1.5)

    for index, wrong, words in [
        (0, cla.zeros(queue, 1, "i4"), "`global float. out`"),
        (0, 1, "`global float. out`"),
        (1, np.float32(1), "does not fit"),
        (1, out.data, "`int n`"),
        (3, 1, "no argument 3"),
        (-1, 1, "no argument -1"),
    ]:
        with pytest.raises(cl_layout.ArgumentError, match=words):
            kernel.set_arg(index, wrong)
    with pytest.raises(cl_layout.ArgumentError, match="does not fit"):
        kernel.set_args(out, 7, "x")
    with pytest.raises(TypeError, match="none is for `float by`"):
        kernel.set_args(out, 7)

    assert enqueued(queue, kernel, out) == 3


def test_the_last_argument_to_be_set_completes_the_checks(queue):
    source = "kernel void k(local char *a, local char *b) {}"
    kernel = cl_layout.Program(queue.context, source).build().k
    most = cl.LocalMemory(queue.device.local_mem_size)

    kernel.set_arg(1, most)
    with pytest.raises(cl_layout.ArgumentError, match="bytes of local memory"):
        kernel.set_arg(0, most)


def test_kernels_of_one_name_have_their_own_arguments(queue, program):
    kernels = [program.scale, program.scale, cl_layout.Kernel(program, "scale")]
    kernels += [it for it in program.all_kernels() if it.function_name == "scale"]
    outs = [cla.zeros(queue, 1, "f4") for _ in kernels]

    for n, kernel in enumerate(kernels):
        kernel.set_args(outs[n], n, 2)
    program.scale(queue, (1,), None, cla.zeros(queue, 1, "f4"), 9, 9)

    assert [enqueued(queue, *pair) for pair in zip(kernels, outs, strict=True)] == [0, 2, 4, 6]


def test_a_kernel_that_nobody_holds_is_used_again(program):
    assert program.scale.num_args == 3
    kernel = weakref.ref(program.scale)
    assert program.scale is kernel()


def test_a_kernel_keeps_what_was_set_but_not_what_it_was_called_with(queue, program):
    kernel, arrays = program.step, [cla.zeros(queue, 1, "i4") for _ in range(2)]
    called, kept = map(weakref.ref, arrays)
    kernel(queue, (1,), None, arrays[0]).wait()
    kernel.set_args(arrays[1])

    del arrays
    gc.collect()
    assert called() is None and enqueued(queue, kernel, kept()) == 1


def test_scalar_dtypes_are_compared_with_the_parameters(queue, program):
    kernel, out = program.scale, cla.zeros(queue, 1, "f4")
    for right in [[None, np.int32, np.float32], (None, "u4", None)]:
        kernel.set_scalar_arg_dtypes(right)
        kernel(queue, (1,), None, out.data, 2, 3)
        assert out.get() == 6

    for wrong, words in [
        ([None, np.float32, np.float32], "`int n`.*float32 was given for int32"),
        ([None, np.int32, np.float64], "`float by`.*float64 was given for float32"),
        ([np.int64, np.int32, np.float32], "out`.*takes no value"),
    ]:
        with pytest.raises(cl_layout.ArgumentError, match=words):
            kernel.set_scalar_arg_dtypes(wrong)
    with pytest.raises(TypeError, match="2 were given"):
        kernel.set_scalar_arg_dtypes([None, np.int32])


def test_pyopencls_own_kernel_runs_with_a_warning(queue, program):
    with pytest.warns(UserWarning, match="not checked.*cl_layout.Kernel"):
        kernel = cl.Kernel(program, "scale")
    out = cla.zeros(queue, 1, "f4")
    kernel(queue, (1,), None, out.data, np.int32(2), np.float32(4))
    assert out.get() == 8

    with pytest.raises(cl_layout.ArgumentError, match=r"no kernel `scales`, but \['scale'\]"):
        cl_layout.Kernel(program, "scales")
    with pytest.raises(TypeError, match=r"pyopencl\.Program"):
        cl_layout.Kernel(kernel.program, "scale")


def test_a_program_tells_what_pyopencls_does(queue, program):
    assert program.get_info(cl.program_info.CONTEXT) == program.context == queue.context
    assert program.devices == [queue.device] and SOURCE in program.source
    assert sorted(program.kernel_names.split(";")) == ["scale", "step"]
    assert program.get_build_info(queue.device, cl.program_build_info.STATUS) == 0

    kernel = program.step
    assert (kernel.function_name, kernel.num_args, kernel.context) == ("step", 1, queue.context)
    assert kernel.get_work_group_info(cl.kernel_work_group_info.WORK_GROUP_SIZE, queue.device)


def test_builds_take_pyopencls_forms_and_its_variable(queue, monkeypatch, tmp_path):
    monkeypatch.setenv("PYOPENCL_BUILD_OPTIONS", "-DREAL=float -DC=100")
    source = b"kernel void k(global REAL *out, REAL x) { *out = x + A + B + C; }"
    program = cl_layout.Program(queue.context, source)
    program.build(options=["-DA=1", b"-DB=10"], devices=None, cache_dir=tmp_path)

    out = cla.zeros(queue, 1, "f4")
    program.k(queue, (1,), None, out, 0.5)
    assert out.get() == 111.5

    with pytest.raises(cl_layout.ArgumentError, match="SPIR-V"):
        cl_layout.Program(queue.context, b"\x03\x02\x23\x07\xff")


def test_a_text_of_options_loses_its_quotes_as_in_pyopencl(queue, tmp_path):
    (tmp_path / "my headers").mkdir()
    (tmp_path / "my headers/a.h").write_text("#define A 1")
    source = '#include "a.h"\nkernel void k(global REAL *out) { *out = A + B; }'
    program, out = cl_layout.Program(queue.context, source), cla.zeros(queue, 1, "f4")

    program.build(f"""-DREAL='float' -D B="10" -I '{tmp_path}/my headers'""")
    program.k(queue, (1,), None, out)
    assert out.get() == 11

    with pytest.raises(cl_layout.ArgumentError, match="close each quote"):
        program.build("-DREAL='float")


def test_a_kernel_that_is_handed_out_again_has_no_arguments(queue):
    source = "kernel void put(global float *out, float value) { *out = value; }"
    program = cl_layout.Program(queue.context, source).build()
    out = cl_layout.to_device(queue, np.zeros(1, "f4"))

    for earlier_launches in range(4):
        for _ in range(earlier_launches):
            program.put(queue, (1,), None, out, 1.0)
        kernel = program.put
        kernel.set_arg(1, 2.0)
        with pytest.raises(cl.LogicError, match="INVALID_KERNEL_ARGS"):
            cl.enqueue_nd_range_kernel(queue, kernel, (1,), None)
        del kernel
    assert out.get() == 1
