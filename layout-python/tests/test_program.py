"""Launches by `Program`."""

import threading
from collections import namedtuple

import cl_layout
import numpy as np
import pyopencl as cl
import pyopencl.array as cla
import pytest
from pyopencl import cltypes

LIGHT = """
typedef struct { int kind; float3 at; uchar on; short range[2]; int _pad; } Light;
kernel void shade(global float *out, Light light) {
    vstore8((float8)(light.kind, light.at, light.on, light.range[0], light.range[1], 0), 0, out);
}"""


def built(queue, source, **more):
    return cl_layout.Program(queue.context, source, **more).build()


def takes(queue, parameter):
    kernel = built(queue, f"kernel void k({parameter}) {{}}").k
    return lambda argument: kernel(queue, (1,), None, argument).wait()


def reader(queue, types, parameter, expression):
    """A function that gives what the kernel computes from its argument."""
    source = f"{types}\nkernel void k(global float *out, {parameter}) {{ *out = {expression}; }}"
    kernel, out = built(queue, source).k, cla.zeros(queue, 1, np.float32)

    def read(argument):
        kernel(queue, (1,), None, out, argument)
        return out.get()[0]

    return read


def refuses(launch, argument, words):
    with pytest.raises(cl_layout.ArgumentError, match=words):
        launch(argument)


def test_a_struct_is_converted_from_every_form(queue):
    shade, out = built(queue, LIGHT).shade, cla.zeros(queue, 8, np.float32)
    packed = np.dtype([("on", "?"), ("range", ">i8", 2), ("kind", "u1"), ("at", "f8", 3)])
    members = {"kind": 1, "at": (2, 3, 4.5), "on": True, "range": [6, -7]}
    for light in [
        members,
        {**members, "at": cltypes.make_float3(2, 3, 4.5), "range": np.array([6, -7])},
        tuple(members.values()),
        namedtuple("Light", reversed(members))(**members),
        np.array([(True, [6, -7], 1, [2, 3, 4.5])], packed)[0],
    ]:
        out.fill(0)
        shade(queue, (1,), None, out, light)
        assert out.get().tolist() == [1, 2, 3, 4.5, 1, 6, -7, 0]
    for change, words in [
        ({"kind": 1.0}, "`kind`: the float 1.0 does not fit int32"),
        ({"on": 256}, "does not fit uint8"),
        ({"at": (1, 2)}, "2 values were given for 3"),
        ({"at": (1, 2, 1e300)}, "`at.s2`"),
        ({"watts": 1}, "no member `watts`"),
    ]:
        with pytest.raises(cl_layout.ArgumentError, match=f"`Light light`.*{words}"):
            shade(queue, (1,), None, out, {**members, **change})
    with pytest.raises(cl_layout.ArgumentError, match="no value was given for `at`"):
        shade(queue, (1,), None, out, {"kind": 1})


def test_declared_types_take_uploaded_arrays_and_no_packed_ones(queue):
    inner = np.dtype([("id", "u1"), ("mass", "f8")])
    outer = np.dtype([("tag", "S3"), ("body", inner)])
    source = """kernel void add(global Outer *all, Body more, Outer name) {
        Body old = all->body; all->body.mass = old.mass + more.mass; all->tag[1] = name.tag[0]; }"""
    add = built(queue, source, declare={"Outer": outer, "Body": inner}).add
    host = np.array([(b"abc", (1, 2.0))], outer)
    array = cl_layout.to_device(queue, host)
    add(queue, (1,), None, array, {"id": 0, "mass": 0.5}, (b"z", (0, 0)))
    assert cl_layout.to_host(array).tolist() == [(b"azc", (1, 2.5))]
    with pytest.raises(cl_layout.ArgumentError, match="would misread"):
        add(queue, (1,), None, cla.to_device(queue, host), (0, 0), host[0])


def test_arrays_must_be_what_the_pointer_shows(queue):
    floats, vectors = takes(queue, "global float *xs"), takes(queue, "global float3 *xs")
    matrix = cla.zeros(queue, (4, 4), np.float32)
    for right in [matrix, matrix.T.T, matrix[:2], matrix[:0], matrix.astype("f8").data, None]:
        floats(right)
    for right in [matrix, cla.zeros(queue, 2, cltypes.float3)]:
        vectors(right)
    for launch, wrong, words in [
        (floats, matrix.astype("f8"), "`double` was given for `float`"),
        (floats, cla.empty(queue, 4, ">f4"), "byte order"),
        (floats, matrix[1:], "offset"),
        (floats, matrix.T, "Fortran's order"),
        (floats, matrix[:, ::2], "not contiguous"),
        (floats, np.zeros(4, "f4"), "an array on the device"),
        (floats, cla.zeros(cl.CommandQueue(cl.Context([queue.device])), 4, "f4"), "context"),
        (vectors, cla.zeros(queue, (4, 3), "f4"), "for `float3`"),
        (vectors, matrix.ravel(), "for `float3`"),
    ]:
        with pytest.raises(cl_layout.ArgumentError, match=f"(?s)xs`.*{words}"):
            launch(wrong)


def test_a_member_that_is_read_is_no_padding(queue):
    types = "typedef struct { char stride, pad; short size, unused; } Conv;"
    value = reader(queue, types, "Conv c", "(c.unused = 0) + c.pad")
    assert value({"stride": 1, "pad": 2, "size": 3}) == value((1, 2, 3)) == 2
    refuses(value, {"stride": 1, "size": 3}, "no value was given for `pad`")
    pointer = reader(queue, types, "global Conv *c", "c->pad")
    lacking = np.dtype([("stride", "i1"), ("size", "i2"), ("unused", "i2")], align=True)
    refuses(pointer, cla.empty(queue, 1, lacking), "pad")


def test_named_lanes_go_by_their_names(queue):
    read = reader(queue, "", "float3 v", "100 * v.x + 10 * v.y + v.z")
    assert read(namedtuple("Voxel", "z y x")(3, 2, 1)) == 123
    assert read(np.array((3, 2, 1), [("z", "i4"), ("y", "i4"), ("x", "i4")])) == 123
    assert read(namedtuple("Size", "width height depth")(1, 2, 3)) == 123
    refuses(read, {"x": 1, "s0": 4, "y": 2, "z": 3}, "twice")
    refuses(read, b"abc", "bytes")
    refuses(read, np.ma.array(cltypes.make_float3(1, 2, 3), mask=True), "masked")


def test_enums_and_anonymous_unions_take_python_values(queue):
    types = """typedef enum { DOT, LINE } Kind;
    typedef struct { Kind kind; union { float radius; struct { short from, to; }; }; } Shape;"""
    assert reader(queue, types, "Kind kind", "kind == LINE")(1) == 1
    read = reader(queue, types, "Shape s", "s.kind == DOT ? s.radius : s.to")
    assert read({"kind": 0, "radius": 2.5}) == 2.5
    assert read({"kind": 1, "from": 3, "to": 4}) == 4
    refuses(read, {"kind": 1, "radius": 0, "from": 0, "to": 0}, "share bytes")


def test_a_records_views_of_a_union_must_agree(queue):
    read = reader(queue, "typedef union { float f; int i; } U;", "U u", "u.f")
    views = {"names": ["f", "i"], "offsets": [0, 0]}
    assert read(np.array([2], "f4").view({**views, "formats": ["f4", "i4"]})[0]) == 2
    refuses(read, np.array([2], "i4").view({**views, "formats": ["i4", "i4"]})[0], "share bytes")


@pytest.mark.filterwarnings("error")
def test_complex_types_are_compared(queue):
    types = "#include <pyopencl-complex.h>\ntypedef struct { int n; cfloat_t z; } Wave;"
    refuses(reader(queue, types, "cfloat_t z", "z.real"), np.float64(1), "`double` was given")
    pointer = reader(queue, types, "global cfloat_t *z", "z->real")
    refuses(pointer, cla.zeros(queue, 1, "f8"), "`double` was given")
    assert reader(queue, types, "Wave w", "w.z.imag")({"n": 1, "z": 2 + 3j}) == 3


def test_a_type_whose_members_are_not_found_is_refused(queue):
    types = "#define PAIR(name) typedef struct { int a, b; } name;\nPAIR(Pair)"
    read = reader(queue, types, "global Pair *pair", "0")
    for dtype in ["f8", "f4,f4"]:
        refuses(read, cla.empty(queue, 1, dtype), "Pair")
        assert read(cl_layout.unchecked(cla.empty(queue, 1, dtype))) == 0


def test_a_pointer_to_rows_takes_arrays_with_those_rows(queue):
    rows = takes(queue, "global float rows[][3]")
    for shape in [(2, 3), 6]:
        rows(cla.zeros(queue, shape, "f4"))
    refuses(rows, cla.zeros(queue, (3, 2), "f4"), "shape")
    refuses(rows, cla.zeros(queue, (3, 3), "f4").T, "order")


def test_shared_memory_is_compared_and_does_not_outlast_a_refusal(queue):
    if queue.device.platform.name != "Portable Computing Language":
        pytest.skip("it needs fine-grained shared virtual memory")
    kernel = built(queue, "kernel void k(global int *n, int by) { *n += by; }").k
    shared, other = cl.fsvm_empty(queue.context, 2, "i4"), cla.zeros(queue, 1, "i4")
    shared[:] = 0
    kernel(queue, (1,), None, cl.SVM(shared[1:]), 1).wait()
    for arguments in [(cl.SVM(shared.view("f4")), 1), (cl.SVM(shared), 0.5)]:
        with pytest.raises(cl_layout.ArgumentError):
            kernel(queue, (1,), None, *arguments)
    kernel(queue, (1,), None, other, 5).wait()
    assert (shared.tolist(), other.get()[0]) == ([0, 1], 5)


def test_an_image_must_have_the_parameters_kind_and_access(queue):
    def image(flags, shape):
        pixel = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.FLOAT)
        return cl.create_image(queue.context, flags, pixel, shape)

    launch = takes(queue, "write_only image2d_t picture")
    launch(image(cl.mem_flags.WRITE_ONLY, (2, 2)))
    refuses(launch, image(cl.mem_flags.READ_WRITE, (2, 2, 2)), "IMAGE3D was given")
    refuses(launch, image(cl.mem_flags.READ_ONLY, (2, 2)), "is READ_ONLY")


def test_a_shortcut_notices_renamed_members(queue):
    source = "typedef struct { int a, b; } P; kernel void k(global P *p) {}"
    kernel, array = built(queue, source).k, cla.empty(queue, 1, [("a", "i4"), ("b", "i4")])
    kernel(queue, (1,), None, array)
    array.dtype.names = ("b", "a")
    with pytest.raises(cl_layout.ArgumentError, match="misread"):
        kernel(queue, (1,), None, array)


def test_images_samplers_and_local_memory(queue):
    source = """kernel void k(read_only image2d_t image, sampler_t how, local float *room, global float *out) {
        *room = read_imagef(image, how, (int2)(1, 0)).x; *out = *room; }"""
    kernel, out = built(queue, source).k, cla.zeros(queue, 1, np.float32)
    image = cl.image_from_array(queue.context, np.arange(8, dtype="f4").reshape(1, 2, 4), 4)
    sampler = cl.Sampler(queue.context, False, cl.addressing_mode.NONE, cl.filter_mode.NEAREST)
    right = [image, sampler, cl.LocalMemory(4), out]
    kernel(queue, (1,), None, *right)
    assert out.get() == 4
    for place in range(4):
        for wrong in [*right[:place], *right[place + 1 :], 1]:
            with pytest.raises(cl_layout.ArgumentError, match=f"argument {place} "):
                kernel(queue, (1,), None, *right[:place], wrong, *right[place + 1 :])
    with pytest.raises(TypeError, match="none is for `global float. out`"):
        kernel(queue, (1,), None, *right[:3])


def test_launches_wait_for_an_arrays_events_and_leave_their_own(queue):
    kernel = built(queue, "kernel void k(global int *n, int by) { *n += by; }").k
    count, gate = cla.zeros(queue, 1, np.int32), cl.UserEvent(queue.context)
    count.add_event(gate)
    others = [cl.CommandQueue(queue.context) for _ in range(2)]
    events = [kernel(others[step % 2], (1,), None, count, step) for step in range(40)]
    assert events[0].command_execution_status != cl.command_execution_status.COMPLETE
    assert count.events == [gate, events[-1]]
    gate.set_status(cl.command_execution_status.COMPLETE)
    for other in others:
        other.flush()
    assert cl_layout.to_host(count) == sum(range(40))


def test_threads_share_a_kernel(queue):
    kernel = built(queue, "kernel void k(global int *n, int by) { *n += by; }").k
    counts = [cla.zeros(queue, 1, np.int32) for _ in range(4)]

    def add(by):
        for _ in range(200):
            kernel(queue, (1,), None, counts[by], by)

    threads = [threading.Thread(target=add, args=[by]) for by in range(4)]
    for step in [threading.Thread.start, threading.Thread.join]:
        for thread in threads:
            step(thread)
    assert [count.get()[0] for count in counts] == [0, 200, 400, 600]


@pytest.mark.filterwarnings("error")
def test_files_includes_and_options(queue, tmp_path):
    (tmp_path / "real.h").write_text("#include <pyopencl-complex.h>\ntypedef REAL real;")
    (tmp_path / "k.cl").write_text(
        '#include "real.h"\nkernel void k(global cfloat_t *z, real x, cfloat_t y) { *z = cfloat_mulr(y, x); }'
    )
    program = cl_layout.Program(queue.context, tmp_path / "k.cl")
    with pytest.raises(AttributeError, match="build"):
        program.k  # noqa: B018
    with pytest.raises(cl_layout.BuildError, match=r"real\.h:2"):
        program.build()
    z = cla.zeros(queue, 1, np.complex64)
    program.build(["-D", "REAL=float"]).k(queue, (1,), None, z, 2, 1 + 3j)
    assert z.get() == 2 + 6j
    assert [kernel.function_name for kernel in program.all_kernels()] == ["k"]
