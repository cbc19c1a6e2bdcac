"""The Python package against pyopencl, on the device of the given name. Each makes a new array."""

import sys
from collections.abc import Callable
from typing import Any

import cl_layout
import numpy as np
import pyopencl as cl
import pyopencl.array
from peers import open_device
from pyopencl import cltypes
from timing import race

# Packed, as a file would hold it: 41 bytes, and 48 on the device.
RECORD = np.dtype(
    [("pos", cltypes.float3), ("vel", cltypes.float3), ("kind", "u1"), ("mass", "f4"), ("id", "u4")]
)
# Records with no gaps on the host, whose rows are vectors on the device.
ROWS = [("pos", "f4", 3), ("vel", "f4", 3)]


def compare(queue: Any, count: int, rounds: int) -> None:
    noise = np.random.default_rng(1).integers(1, 64, count * RECORD.itemsize, dtype="u1")
    host = noise.view(RECORD)
    for vector in ["pos", "vel"]:
        host[vector]["padding0"] = 0  # The fourth lane is no data, and is not sent.
    array = cl_layout.to_device(queue, host)
    matched = host.astype(array.dtype)
    assert np.array_equal(array.get(), matched)
    assert np.array_equal(cl_layout.to_host(array, RECORD), host)

    converting, with_astype, plain, theirs = race(
        rounds,
        lambda: cl_layout.to_device(queue, host),
        lambda: pyopencl.array.to_device(queue, host.astype(array.dtype)),
        lambda: cl_layout.to_device(queue, matched),
        lambda: pyopencl.array.to_device(queue, matched),
    )
    back, converted_back, get = race(
        rounds,
        lambda: cl_layout.to_host(array),
        lambda: cl_layout.to_host(array, RECORD),
        array.get,
    )
    print(f"{count} records")
    for job, seconds, peer, peer_seconds in [
        ("to_device, converting", converting, "astype and to_device", with_astype),
        ("to_device, converting", converting, "to_device, matched", theirs),
        ("to_device, matched", plain, "to_device, matched", theirs),
        ("to_host, converting", converted_back, "get", get),
        ("to_host, matched", back, "get", get),
    ]:
        print(f"  {job:22} {seconds * 1e3:9.3f} ms  {peer_seconds / seconds:6.2f} x {peer}")


def overlap(queue: Any, name: str, dtype: np.dtype[Any]) -> None:
    """Sixteen chunks up, through a short kernel and down, in memory that exists on both sides."""
    context, count = queue.context, (32 << 20) // dtype.itemsize
    source = "kernel void add(global Record *all) { all[get_global_id(0)].mass += 1; }"
    fields = [(name, RECORD[name]) for name in dtype.names or ()]
    on_device, c = cl_layout.match_dtype_to_c_struct(queue.device, "Record", fields)
    step = cl_layout.Program(context, c + source).build().add
    queues = [cl.CommandQueue(context) for _ in range(4)]
    pinned = [cl_layout.pinned(queue, (16, count), dtype) for _ in range(2)]
    pinned[0]["id"] = np.arange(count)
    ordinary = [array.copy() for array in pinned]
    arrays = [cl_layout.to_device(queue, chunk, dtype=on_device) for chunk in pinned[0]]

    def blocking(before: Any, after: Any) -> None:
        for index, array in enumerate(arrays):
            cl_layout.to_device(queue, before[index], out=array)
            step(queue, array.shape, None, array)
            cl_layout.to_host(array, out=after[index])

    def overlapped(before: Any, after: Any) -> None:
        downloads = []
        for index, array in enumerate(arrays):
            own = queues[index % len(queues)]
            cl_layout.to_device(own, before[index], out=array, async_=True)
            step(own, array.shape, None, array)
            downloads.append(cl_layout.to_host_async(array, out=after[index], queue=own))
        for download in downloads:
            download.wait()

    ours, plain, plain_pinned = race(
        7, lambda: overlapped(*pinned), lambda: blocking(*ordinary), lambda: blocking(*pinned)
    )
    assert np.array_equal(pinned[1]["id"], pinned[0]["id"]) and (pinned[1]["mass"] == 1).all()
    print(f"sixteen chunks of 32 MiB on four queues, {name}: {ours * 1e3:.1f} ms")
    print(
        f"  {plain / ours:.2f} x blocking calls, {plain_pinned / ours:.2f} x those on pinned arrays"
    )


def launches(queue: Any) -> None:
    """A hundred launches and a wait, with four arrays and four numbers."""
    pointers = ", ".join(f"global float *{name}" for name in "abcd")
    source = f"kernel void k({pointers}, int m, int n, float x, float y) {{ *a = *b + m * x; }}"
    ours = cl_layout.Program(queue.context, source).build().k
    theirs, typed = (cl.Kernel(cl.Program(queue.context, source).build(), "k") for _ in range(2))
    typed.set_scalar_arg_dtypes([None] * 4 + [np.int32] * 2 + [np.float32] * 2)
    arrays: list[Any] = [pyopencl.array.zeros(queue, 64, np.float32) for _ in range(4)]
    a, b, c, d = arrays
    m, n, x, y = np.int32(1), np.int32(2), np.float32(3), np.float32(4)

    def hundred(launch: Callable[[], object]) -> Callable[[], None]:
        def run() -> None:
            for _ in range(100):
                launch()
            queue.finish()

        return run

    numpy_scalars, numbers, plain, with_types = race(
        301,
        hundred(lambda: ours(queue, (1,), None, a, b, c, d, m, n, x, y)),
        hundred(lambda: ours(queue, (1,), None, a, b, c, d, 1, 2, 3.0, 4.0)),
        hundred(lambda: theirs(queue, (1,), None, a.data, b.data, c.data, d.data, m, n, x, y)),
        hundred(lambda: typed(queue, (1,), None, a.data, b.data, c.data, d.data, 1, 2, 3.0, 4.0)),
    )
    print("a launch")
    for job, seconds, peer, peer_seconds in [
        ("numpy scalars", numpy_scalars, "pyopencl's", plain),
        ("Python numbers", numbers, "pyopencl's, with set_scalar_arg_dtypes", with_types),
    ]:
        print(f"  {job:22} {seconds * 1e4:9.1f} us  {seconds / peer_seconds:6.2f} of {peer}")


def main() -> None:
    queue = cl.CommandQueue(cl.Context([open_device(sys.argv[1])]))
    launches(queue)
    for count in [1, 1000, 32_000]:
        compare(queue, count, 301)
    overlap(queue, "32 bytes", np.dtype([*ROWS, *RECORD.descr[3:]]))
    overlap(queue, "33 bytes", np.dtype([*ROWS, *RECORD.descr[2:]]))
    overlap(queue, "41 bytes with gaps", RECORD)
    compare(queue, (512 << 20) // RECORD.itemsize, 3)


if __name__ == "__main__":
    main()
