"""Which layout `to_device` gives a dtype that a kernel has. Kernels read the fields by name."""

import io
import pickle
import subprocess
import sys

import cl_layout
import numpy as np
import pyopencl as cl
import pyopencl.array
import pyopencl.cltypes
import pytest

pytestmark = pytest.mark.filterwarnings("error:.*metadata")

BODIES = {
    "packed": "struct __attribute__((packed)) { uchar tag; long n; }",
    "raised": "struct __attribute__((aligned(64))) { uchar tag; long n; }",
    "raised member": "struct { uchar tag; long n __attribute__((aligned(32))); }",
    "packed member": "struct { short s; uchar tag; long n __attribute__((packed)); }",
    "packed and raised": "struct __attribute__((packed, aligned(4))) { uchar tag; long n; }",
    "only less aligned": "struct __attribute__((packed)) { long n; long tag; }",
    "only more aligned": "struct __attribute__((aligned(16))) { long n; long tag; }",
    "packed union": "struct __attribute__((packed)) { uchar tag; union { long n; float2 f; }; }",
    "packed inside": "struct { uchar tag; struct __attribute__((packed)) { char c; int i; } p; long n; }",
    "plain inside": "struct __attribute__((packed)) { struct { char c; int i; } p[2]; char tag; long n; }",
    "plain": "struct { uchar tag; float3 at; long n; }",
}
PACKED = f"typedef {BODIES['packed']} Item;"


def seen_by_kernel(array, source, type_name, member):
    out = cl.array.empty(array.queue, array.size, "i8")
    source += f"""kernel void get(global {type_name} *in, global long *out) {{
        out[get_global_id(0)] = in[get_global_id(0)].{member};
    }}"""
    get = cl.Program(array.context, source).build("-w").get
    get(array.queue, (array.size,), None, array.data, out.data)
    return out.get().tolist()


def numbered(dtype):
    host = np.zeros(3, dtype)
    host["n"] = [5, 6, 7]
    return host


@pytest.mark.parametrize("body", BODIES.values(), ids=BODIES)
@pytest.mark.parametrize("is_measured", [False, True])
def test_a_kernels_dtype_is_kept_alone_and_within_another(queue, body, is_measured):
    source = f"typedef {body} Item;"
    item = cl_layout.dtypes_from(source, device=queue if is_measured else None)["Item"]
    array = cl_layout.to_device(queue, numbered(item))
    assert array.dtype == item
    assert seen_by_kernel(array, source, "Item", "n") == [5, 6, 7]
    matched, c = cl_layout.match_dtype_to_c_struct(queue.device, "Item", item)
    assert matched == item and seen_by_kernel(array, c, "Item", "n") == [5, 6, 7]

    host = np.zeros(3, [("first", "u1"), ("items", item, 2), ("last", ">i2")])
    host["items"]["n"][:, 1], host["last"] = [1, 2, 3], [10, 20, 30]
    array = cl_layout.to_device(queue, host)
    by_hand = source + "typedef struct { uchar first; Item items[2]; short last; } Outer;"
    matched, c = cl_layout.match_dtype_to_c_struct(queue.device, "Outer", host.dtype)
    for text in [by_hand, c]:
        total = "items[1].n + in[get_global_id(0)].last"
        assert seen_by_kernel(array, text, "Outer", total) == [11, 22, 33]
    assert cl_layout.to_device(queue, np.zeros(1, matched)).dtype == matched == array.dtype


def test_copies_and_views_stay_the_kernels(queue):
    host = numbered(cl_layout.dtypes_from(PACKED)["Item"])
    renamed = pickle.loads(pickle.dumps(host))
    renamed.dtype.names = ("label", "count")
    for same in [
        host.copy(),
        host[::-1][[2, 1, 0]],
        host.view(np.recarray),
        host.astype(host.dtype.newbyteorder(">")),
        np.concatenate([host[:1], host[1:]]),
        cl_layout.to_host(cl_layout.to_device(queue, host)),
        renamed,
    ]:
        assert seen_by_kernel(cl_layout.to_device(queue, same), PACKED, "Item", "n") == [5, 6, 7]


def test_a_kept_dtype_has_its_vectors_lanes(queue):
    item = cl_layout.dtypes_from(PACKED.replace("uchar tag;", "uchar tag; float3 at;"))["Item"]
    host = numbered(item)
    host["at"]["z"] = 2
    assert cl_layout.to_host(cl_layout.to_device(queue, host))["at"]["z"].tolist() == [2] * 3


def test_a_pickle_stays_the_kernels_in_another_process():
    host = numbered(cl_layout.dtypes_from(PACKED)["Item"])
    code = """import cl_layout, pickle, pyopencl as cl, sys
queue = cl.CommandQueue(cl.create_some_context(interactive=False))
sys.stdout.buffer.write(cl_layout.to_device(queue, pickle.load(sys.stdin.buffer)).get().tobytes())"""
    command = [sys.executable, "-c", code]
    ran = subprocess.run(command, input=pickle.dumps(host), capture_output=True, check=True)
    assert ran.stdout == host.tobytes()


def test_a_dtype_that_only_equals_the_kernels_gets_its_match_whatever_was_read_before(queue):
    host = numbered([("tag", "u1"), ("n", "i8")])
    assert cl_layout.dtypes_from(PACKED)["Item"] == host.dtype
    assert cl_layout.to_device(queue, host).dtype == np.dtype(host.dtype.descr, align=True)

    array = cl_layout.to_device(queue, host, dtype=host.dtype)
    assert seen_by_kernel(array, PACKED, "Item", "n") == [5, 6, 7]


def test_gaps_that_c_would_not_leave_need_a_dtype(queue):
    source = f"typedef {BODIES['raised member']} Item;"
    by_hand = np.dtype(
        {"names": ["tag", "n"], "formats": ["u1", "i8"], "offsets": [0, 32], "itemsize": 64}
    )
    view = numbered([("tag", "u1"), ("other", "f4"), ("n", "i8")])[["tag", "n"]]
    for host in [numbered(by_hand), view, np.zeros(1, [("inner", by_hand, 2)])]:
        with pytest.raises(cl_layout.DtypeError, match="gaps(?s:.*)dtype="):
            cl_layout.to_device(queue, host)

    array = cl_layout.to_device(queue, view, dtype=by_hand)
    assert seen_by_kernel(array, source, "Item", "n") == [5, 6, 7]
    assert cl_layout.to_host(array.data, by_hand, queue=queue)["n"].tolist() == [5, 6, 7]

    plain = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, array.nbytes)
    with pytest.raises(cl_layout.DtypeError, match="gaps"):
        cl_layout.to_host(plain, by_hand, queue=queue)


def test_numpys_own_alignment_needs_none(queue):
    fields = [("tag", "u1"), ("at", cl.cltypes.float3), ("n", "i8")]
    array = cl_layout.to_device(queue, numbered(np.dtype(fields, align=True)))
    assert seen_by_kernel(array, f"typedef {BODIES['plain']} Item;", "Item", "n") == [5, 6, 7]


def test_a_launch_refuses_records_that_numpy_has_repacked(queue):
    source = f"typedef {BODIES['raised']} Item;"
    host = numbered(cl_layout.dtypes_from(source)["Item"])
    kernel = cl_layout.Program(queue.context, source + "kernel void k(global Item *i) {}").build().k
    with pytest.raises(cl_layout.ArgumentError):
        kernel(queue, (1,), None, cl_layout.to_device(queue, np.concatenate([host, host])))


def test_a_plain_struct_has_no_mark(queue):
    source = "typedef struct { uchar quiet; long n; } Item;"
    item = cl_layout.dtypes_from(source)["Item"]
    np.save(io.BytesIO(), numbered(item))
    assert cl_layout.to_device(queue, numbered([("quiet", "u1"), ("n", ">i8")])).dtype == item


def test_the_match_of_a_match_is_itself(queue):
    """Once the union's members have moved, numpy's offsets no longer show where it ends."""
    fields = {"a": ("u1", 0), "raw": ("6u1", 0), "b": ("i4", 1), "c": ("u1", 5), "n": ("i1", 6)}
    matched, c = cl_layout.match_dtype_to_c_struct(queue.device, "Item", fields)
    array = cl_layout.to_device(queue, numbered(matched))
    assert seen_by_kernel(array, c, "Item", "n") == [5, 6, 7]
