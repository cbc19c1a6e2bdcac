"""The Python rows of `wide`, with the variables of mod.rs and the goals of table.rs.

Usage: python wide.py [the OpenCL device's name]; without one, PYOPENCL_CTX selects it.
"""

import functools
import os
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import cl_layout
import numpy as np
import pyopencl as cl
import pyopencl.array
import pyopencl.cltypes

SIZES = [4 << 10, 1 << 20, 16 << 20, 256 << 20]
BY_SIZE, LINK, LAUNCH = [0.9, 1.0, 2.0, 2.0], [0.9, 0.95, 0.95, 0.95], [0.85]
LAUNCHES = 100

# Packed, as in a file. Nothing is tuned to the second.
USUAL = [("pos", "f4", 3), ("vel", "f4", 3), ("kind", "u1"), ("mass", "f4"), ("id", "u4")]
UNLIKE = [("flags", "u2"), ("time", ">f8"), ("taps", "i2", 7), ("gain", "i1"), ("id", ">i8")]
PACKED = np.dtype(UNLIKE if os.environ.get("CL_LAYOUT_RECORDS") == "unlike" else USUAL)
NAMES = PACKED.names or ()
FLOAT = np.dtype("f4")

KERNEL = """void k(GLOBAL float *a, GLOBAL float *b, GLOBAL float *c, GLOBAL float *d,
    int m, int n, float x, float y) { *a = *b + *c + *d + m * x + n * y; }"""
NUMBERS = (1, 2, 3.0, 4.0)

# Our call and the peer's. Each returns its result, on the host or on the device.
Pair = tuple[Callable[[], Any], Callable[[], Any]]


class OpenCl:
    name = "OpenCL"

    def __init__(self, queue: Any) -> None:
        self.queue = queue
        self.matched = cl_layout.match_dtype_to_c_struct(queue.device, "Record", PACKED)[0]
        self.to_device: Any = functools.partial(cl_layout.to_device, queue)
        self.to_host: Any = cl_layout.to_host
        self.to_columns: Any = cl_layout.to_columns
        self.new: Any = functools.partial(pyopencl.array.to_device, queue)
        self.pinned: Any = functools.partial(cl_layout.pinned, queue)
        self.finish = queue.finish

    def set(self, array: Any, host: Any) -> Any:
        array.set(host)
        return array

    def get(self, array: Any, host: Any) -> Any:
        return array.get(ary=host)

    def copy_up(self, array: Any, host: Any) -> Any:
        cl.enqueue_copy(self.queue, array.data, host)
        return array

    def copy_down(self, array: Any, host: Any) -> Any:
        cl.enqueue_copy(self.queue, host, array.data)
        return host

    def launchers(self, ours: list[Any], theirs: list[Any]) -> Pair:
        queue, source = self.queue, "kernel " + KERNEL.replace("GLOBAL", "global")
        checked = cl_layout.Program(queue.context, source).build().k
        plain = cl.Kernel(cl.Program(queue.context, source).build(), "k")
        plain.set_scalar_arg_dtypes([None] * 4 + [np.int32] * 2 + [np.float32] * 2)
        a, b, c, d = theirs
        return (
            lambda: checked(queue, (1,), None, *ours, *NUMBERS),
            lambda: plain(queue, (1,), None, a.data, b.data, c.data, d.data, *NUMBERS),
        )


class Cuda:
    name = "CUDA"

    def __init__(self) -> None:
        import cupy
        from cl_layout import cuda

        self.cupy, self.cuda = cupy, cuda
        self.matched = cuda.match_dtype_to_c_struct("Record", PACKED)[0]
        self.to_device: Any = cuda.to_device
        self.to_host: Any = cuda.to_host
        self.to_columns: Any = cuda.to_columns
        self.pinned: Any = cuda.pinned
        self.finish = cupy.cuda.get_current_stream().synchronize

    def new(self, host: Any) -> Any:
        return self.set(self.cupy.empty(host.shape, host.dtype), host)

    def set(self, array: Any, host: Any) -> Any:
        array.set(host)
        self.finish()
        return array

    def get(self, array: Any, host: Any) -> Any:
        return array.get(out=host)

    copy_up, copy_down = set, get

    def launchers(self, ours: list[Any], theirs: list[Any]) -> Pair:
        source = 'extern "C" __global__ ' + KERNEL.replace("GLOBAL", "")
        checked, plain = self.cuda.Program(source).build().k, self.cupy.RawKernel(source, "k")
        typed = (np.int32(1), np.int32(2), np.float32(3), np.float32(4))
        return (
            lambda: checked((1,), (1,), *ours, *NUMBERS),
            lambda: plain((1,), (1,), (*theirs, *typed)),
        )


Target = OpenCl | Cuda


@functools.lru_cache(maxsize=16)
def data(size: int, dtype: np.dtype[Any]) -> Any:
    """Items of about `size` bytes in all, with zeros in their padding. No row may change them."""
    block = np.zeros(4099, dtype)
    for column in [block[name] for name in dtype.names] if dtype.names else [block]:
        column[...] = np.random.default_rng(1).integers(1, 100, column.shape)
    return np.resize(block.view("u1"), size - size % dtype.itemsize).view(dtype)


def two_arrays(on: Target, like: Any) -> list[Any]:
    """One for us and one for the peer, each made by its own means."""
    zeros = np.zeros(like.shape, like.dtype)
    return [on.to_device(zeros), on.new(zeros)]


def pinned_copy(on: Target, host: Any) -> Any:
    pinned = on.pinned(host.shape, host.dtype)
    pinned.view("u1")[:] = host.view("u1")
    return pinned


def pinned_up(on: Target, size: int, is_plain: bool = False) -> Pair:
    host = pinned_copy(on, data(size, FLOAT if is_plain else on.matched))
    ours, theirs = two_arrays(on, host)
    return lambda: on.to_device(host, out=ours), lambda: on.copy_up(theirs, host)


def pinned_down(on: Target, size: int, is_plain: bool = False) -> Pair:
    array = on.new(data(size, FLOAT if is_plain else on.matched))
    ours, theirs = (on.pinned(array.shape, array.dtype) for _ in range(2))
    return lambda: on.to_host(array, out=ours), lambda: on.copy_down(array, theirs)


def round_trip_without_blocking(on: Target, size: int) -> Pair:
    assert isinstance(on, OpenCl)
    host = pinned_copy(on, data(size, on.matched))
    array, plain = two_arrays(on, host)
    ours, theirs = (on.pinned(host.shape, host.dtype) for _ in range(2))

    def by_us() -> Any:
        on.to_device(host, out=array, async_=True)
        return cl_layout.to_host_async(array, out=ours).wait()

    def by_hand() -> Any:
        sent = cl.enqueue_copy(on.queue, plain.data, host, is_blocking=False)
        cl.enqueue_copy(on.queue, theirs, plain.data, is_blocking=False).wait()
        del sent
        return theirs

    return by_us, by_hand


def matched_up(on: Target, size: int) -> Pair:
    host = data(size, on.matched)
    ours, theirs = two_arrays(on, host)
    return lambda: on.to_device(host, out=ours), lambda: on.set(theirs, host)


def foreign_up(on: Target, size: int) -> Pair:
    """We have not made the array, so its gaps may be another's columns."""
    host = data(size, on.matched)
    ours, theirs = (on.new(np.zeros(host.shape, host.dtype)) for _ in range(2))
    return lambda: on.to_device(host, out=ours), lambda: on.set(theirs, host)


def matched_down(on: Target, size: int) -> Pair:
    array = on.new(data(size, on.matched))
    ours, theirs = (np.zeros(array.shape, array.dtype) for _ in range(2))
    return lambda: on.to_host(array, out=ours), lambda: on.get(array, theirs)


def new_up(on: Target, size: int) -> Pair:
    host = data(size, on.matched)
    return lambda: on.to_device(host), lambda: on.new(host)


def new_down(on: Target, size: int) -> Pair:
    array = on.new(data(size, on.matched))
    return lambda: on.to_host(array), array.get


def packed_up(on: Target, size: int) -> Pair:
    host = data(size, PACKED)
    return lambda: on.to_device(host), lambda: on.new(host.astype(on.matched))


def packed_down(on: Target, size: int) -> Pair:
    array = on.new(data(size, on.matched))
    return lambda: on.to_host(array, PACKED), lambda: array.get().astype(PACKED)


def columns_up(on: Target, size: int) -> Pair:
    host = data(size, on.matched)
    columns, records = {name: host[name].copy() for name in NAMES}, np.zeros(len(host), host.dtype)
    ours, theirs = two_arrays(on, host)

    def by_hand() -> Any:
        for name, column in columns.items():
            records[name] = column
        return on.set(theirs, records)

    return lambda: on.to_device(columns, out=ours), by_hand


def columns_down(on: Target, size: int) -> Pair:
    array = on.new(data(size, on.matched))

    def by_hand() -> Any:
        records = array.get()
        return {name: records[name].copy() for name in NAMES}

    return lambda: on.to_columns(array), by_hand


def field_up(on: Target, size: int) -> Pair:
    host = data(size, on.matched)
    ids, records = host["id"][::-1].copy(), np.zeros(len(host), host.dtype)
    ours, theirs = on.new(host), on.new(host)

    def by_hand() -> Any:
        on.get(theirs, records)["id"] = ids
        return on.set(theirs, records)

    return lambda: on.to_device({"id": ids}, out=ours, fields=["id"]), by_hand


def field_down(on: Target, size: int) -> Pair:
    array = on.new(data(size, on.matched))
    return lambda: on.to_host(array, fields=["id"])["id"], lambda: array.get()["id"].copy()


def cast_up(on: Target, size: int) -> Pair:
    host = data(size, np.dtype("f8"))
    ours, theirs = two_arrays(on, host.astype(FLOAT))
    return (
        lambda: on.to_device(host, out=ours, casting="same_kind"),
        lambda: on.set(theirs, host.astype(FLOAT)),
    )


def cast_down(on: Target, size: int) -> Pair:
    array = on.new(data(size // 2, FLOAT))
    return lambda: on.to_host(array, "f8", casting="safe"), lambda: array.get().astype("f8")


def strided_up(on: Target, size: int) -> Pair:
    host = data(2 * size, FLOAT).reshape(-1, 64)[:, ::2]
    ours, theirs = two_arrays(on, host)
    return lambda: on.to_device(host, out=ours), lambda: on.set(theirs, np.ascontiguousarray(host))


def strided_down(on: Target, size: int) -> Pair:
    array = on.new(data(2 * size, FLOAT).reshape(-1, 64))
    view = array[:, ::2]
    # CuPy compacts a view on the GPU, and pyopencl cannot.
    by_hand = view.get if isinstance(on, Cuda) else lambda: array.get()[:, ::2].copy()
    return lambda: on.to_host(view), by_hand


def reordered_up(on: Target, size: int) -> Pair:
    host = data(size, FLOAT).reshape(32, -1).T
    return lambda: on.to_device(host, order="C"), lambda: on.new(np.ascontiguousarray(host))


def vectors_up(on: Target, size: int) -> Pair:
    rows = data(size - size % 12, FLOAT).reshape(-1, 3)
    lanes = np.zeros((len(rows), 4), FLOAT)
    vectors = lanes.view(cl.cltypes.float3)[:, 0]
    ours, theirs = two_arrays(on, vectors)

    def by_hand() -> Any:
        lanes[:, :3] = rows
        return on.set(theirs, vectors)

    return lambda: on.to_device(rows, out=ours), by_hand


def launches(on: Target, size: int) -> Pair:
    arrays = [on.new(np.full(64, index, FLOAT)) for index in (0, 0, 1, 2, 3)]
    ours, theirs = on.launchers([arrays[0], *arrays[2:]], arrays[1:])

    def many(launch: Callable[[], Any], result: Any) -> Any:
        for _ in range(LAUNCHES):
            launch()
        on.finish()
        return result

    return lambda: many(ours, arrays[0]), lambda: many(theirs, arrays[1])


class Row(NamedTuple):
    name: str
    peer: str
    prepare: Callable[[Target, int], Pair]
    goals: list[float] = BY_SIZE
    is_for_cuda: bool = True


ROWS = [
    Row("pinned floats, up", "a copy", functools.partial(pinned_up, is_plain=True), LINK),
    Row("pinned floats, down", "a copy", functools.partial(pinned_down, is_plain=True), LINK),
    Row("pinned records with padding, up", "a copy", pinned_up, LINK),
    Row("pinned records with padding, down", "a copy", pinned_down, LINK),
    Row("pinned records without blocking", "two copies", round_trip_without_blocking, LINK, False),
    Row("matched records, up, `out=`", "`set`", matched_up),
    Row("the same, to an array of the peer's", "`set`", foreign_up),
    Row("matched records, down, `out=`", "`get`", matched_down),
    Row("matched records, up", "a new array", new_up),
    Row("matched records, down", "`get`", new_down),
    Row("packed records, up", "`astype`", packed_up),
    Row("packed records, down", "`astype`", packed_down),
    Row("columns, up", "a copy of each, `set`", columns_up),
    Row("columns, down", "`get`, a copy of each", columns_down),
    Row("one field, up", "`get`, `set`", field_up),
    Row("one field, down", "`get`, a copy", field_down),
    Row("float64 to float32, up", "`astype`", cast_up),
    Row("float32 to float64, down", "`astype`", cast_down),
    Row("every other column of the host, up", "`ascontiguousarray`", strided_up),
    Row("every other column of the device, down", "`get`", strided_down),
    Row("Fortran's order to C's, up", "`ascontiguousarray`", reordered_up),
    Row("rows to `float3`, up", "a copy, `set`", vectors_up, BY_SIZE, False),
    Row("a launch", "a typed kernel, `RawKernel`", launches, LAUNCH),
]


def are_same(ours: Any, theirs: Any) -> bool:
    if isinstance(ours, dict):
        return ours.keys() == theirs.keys() and all(are_same(ours[at], theirs[at]) for at in ours)

    ours, theirs = (it if isinstance(it, np.ndarray) else it.get() for it in (ours, theirs))
    if (ours.dtype, ours.shape) != (theirs.dtype, theirs.shape):
        return False

    # Comparing by fields is slow, and needed only where the padding differs.
    if ours.dtype.names and np.array_equal(ours.view("u1"), theirs.view("u1")):
        return True
    return bool(np.array_equal(ours, theirs))


def duel(pair: Pair) -> list[float]:
    """Each one's median seconds, as in timing.rs."""
    times: list[list[float]] = [[], []]
    end = time.perf_counter() + 0.05
    while len(times[0]) < 2 or time.perf_counter() < end:
        for own, work in zip(times, pair, strict=True):
            start = time.perf_counter()
            result = work()
            own.append(time.perf_counter() - start)
            del result
    return [statistics.median_low(own) for own in times]


def measure(on: Target, row: Row, is_on_gpu: bool) -> str:
    max_size = int(os.environ.get("CL_LAYOUT_MAX_MIB", "256")) << 20
    cells, micros = [""] * len(SIZES), []
    for column, (size, goal) in enumerate(zip(SIZES, row.goals, strict=False)):
        if size > max_size:
            break
        pair = row.prepare(on, size)
        assert are_same(pair[0](), pair[1]()), f"the results differ at {size} bytes"

        ours, theirs = duel(pair)
        mark = "**" if theirs / ours < (goal if is_on_gpu else 0.9) else ""
        cells[column] = f"{mark}{theirs / ours:.2f}{mark}"
        micros.append(f"{ours * 1e6 / (LAUNCHES if row.goals is LAUNCH else 1):.1f}")
    return " | ".join([*cells, ", ".join(micros)])


def main() -> None:
    devices = [device for platform in cl.get_platforms() for device in platform.get_devices()]
    named = [device for device in devices if [device.name.strip()] == sys.argv[1:]]
    context = cl.Context(named[:1]) if sys.argv[1:] else cl.create_some_context(interactive=False)
    is_on_gpu = bool(context.devices[0].type & cl.device_type.GPU)
    targets: list[Target] = [OpenCl(cl.CommandQueue(context))]
    if is_on_gpu and "NVIDIA" in context.devices[0].vendor:
        targets.append(Cuda())

    print("| Misses are bold | Peer | 4 KiB | 1 MiB | 16 MiB | 256 MiB | Our µs |")
    print("|---|---|---|---|---|---|---|")
    word = os.environ.get("CL_LAYOUT_ROWS", "").lower()
    for on in targets:
        for row in ROWS:
            name = f"Python, {on.name}, {row.name}"
            if word not in name.lower() or (isinstance(on, Cuda) and not row.is_for_cuda):
                continue
            try:
                cells = measure(on, row, is_on_gpu)
            except (AssertionError, TypeError, ValueError) as error:
                # One row that fails should not cost the figures of all others.
                cells = f"**failed** | | | | {str(error).splitlines()[0]}"
            print(f"| {name} | {row.peer} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
