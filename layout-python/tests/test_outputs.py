"""`out=` changes the bytes of its own fields and no others. numpy's assignment is the oracle."""

from concurrent.futures import ThreadPoolExecutor

import cl_layout
import numpy as np
import pyopencl as cl
import pyopencl.array
import pytest
from pyopencl import cltypes


def record(size, **fields):
    formats, offsets = zip(*fields.values(), strict=True)
    return np.dtype({"names": [*fields], "formats": formats, "offsets": offsets, "itemsize": size})


GAPPY = record(8, low=("u1", 1), high=(">u2", 4))
DTYPES = {
    "ends": record(16, n=("i4", 4)),
    "middle": GAPPY,
    "arrays": record(80, cells=((record(20, pair=((GAPPY, 2), 3)), (3,)), 2), n=("i8", 70)),
    "union": record(12, whole=("u4", 4), half=("u2", 4)),
    "vector": cltypes.float3,
    "vectors": record(52, tag=("u1", 0), at=((cltypes.float3, 3), 4)),
    "dense": record(5, tag=("u1", 0), n=("i4", 1)),
}
VIEWS = [np.s_[...], np.s_[::-1, ::-1], np.s_[::-1, 1::2], np.s_[2], np.s_[1:2, :1]]


def assign_fields(target, source):
    if target.dtype.names is None:
        target[...] = source
    for name in target.dtype.names or ():
        if name != "padding0":
            assign_fields(target[name], source[name])


def noise(seed, dtype, shape):
    """Records, and their bytes."""
    raw = np.random.default_rng(seed).integers(1, 64, np.prod(shape) * dtype.itemsize, "u1")
    return raw.view(dtype).reshape(shape), raw


def assert_only_fields_change(queue, dtype, shape, index):
    expected, expected_bytes = noise(1, dtype, shape)
    values = noise(2, dtype, expected[index].shape)[0]
    assign_fields(expected[index], values)

    found = bytearray(noise(1, dtype, shape)[1])
    out = np.frombuffer(found, dtype).reshape(shape)[index]
    cl_layout.to_host(cl_layout.to_device(queue, values, dtype=dtype), out=out)
    assert np.array_equal(np.frombuffer(found, "u1"), expected_bytes)

    raw = cl.array.to_device(queue, noise(1, dtype, shape)[1])
    array = cl.array.Array(queue, shape, dtype, data=raw.data)
    cl_layout.to_device(queue, values, out=array[index])
    assert np.array_equal(raw.get(), expected_bytes)


@pytest.mark.parametrize("dtype", DTYPES.values(), ids=DTYPES)
@pytest.mark.parametrize("index", VIEWS)
def test_the_gaps_of_an_output_stay(queue, dtype, index):
    assert_only_fields_change(queue, dtype, (3, 4), index)


def test_the_gaps_stay_in_an_output_of_several_slabs(queue):
    assert_only_fields_change(queue, record(1024, a=("u2", 6), b=("9f4", 800)), (40, 1000), ...)


def test_a_mapped_file_keeps_its_other_columns(queue, tmp_path):
    table = np.array([(1, 2, 3), (4, 5, 6)], [("x", "i2"), ("y", "i4"), ("z", "i8")])
    table.tofile(tmp_path / "table")
    out = np.memmap(tmp_path / "table", table[["x", "z"]].dtype, "r+")
    sent = cl_layout.to_device(queue, np.array([(7, 8), (9, 10)], [("x", "i2"), ("z", "i8")]))
    cl_layout.to_host(sent, out=out).flush()
    assert np.fromfile(tmp_path / "table", table.dtype).tolist() == [(7, 2, 8), (9, 5, 10)]


def test_new_arrays_have_zeros_in_their_gaps(queue):
    values = noise(3, GAPPY, (50,))[0]
    expected = np.zeros(50, GAPPY)
    assign_fields(expected, values)
    array = cl_layout.to_device(queue, values, dtype=GAPPY)
    assert array.view("u1").get().tobytes() == expected.view("u1").tobytes()
    assert cl_layout.to_host(array).view("u1").tobytes() == expected.view("u1").tobytes()


def test_a_refused_download_leaves_a_large_output_alone(queue):
    out = np.ones(8 << 20, "?")
    invalid = cl.array.to_device(queue, np.full(out.size, 2, "u1")).view("?")
    with pytest.raises(cl_layout.InvalidValueError):
        cl_layout.to_host(invalid, out=out)
    assert out.all()


@pytest.mark.parametrize("count", [1024, 9 << 20])
def test_a_buffer_and_the_memory_that_backs_it_are_copied_as_numpy_would(queue, count):
    raw = np.empty(4 * count + 4096, "u1")
    host = raw[-raw.ctypes.data % 4096 :][: 4 * count].view("u4")
    host[:] = numbers = np.arange(count, dtype="u4")
    buffer = cl.Buffer(queue.context, cl.mem_flags.USE_HOST_PTR, hostbuf=host)
    array = cl.array.Array(queue, count, "u4", data=buffer)
    assert np.array_equal(cl_layout.to_host(array, out=host), numbers)
    assert np.array_equal(cl_layout.to_host(array, out=host[::-1]), numbers)
    cl_layout.to_device(queue, host[::-1], out=array)
    assert np.array_equal(array.get(), numbers)


# `b` lies just where C would pad the other two.
TABLE = np.dtype([("a", "u1"), ("b", "u1", 3), ("c", "f4")])
OUTER = np.dtype([("a", "u1"), ("c", "f4")], align=True)


@pytest.mark.parametrize("count", [2, 400_000])
@pytest.mark.parametrize("async_", [False, True])
def test_a_column_stays_where_there_could_be_padding(queue, count, async_):
    table, values = noise(1, TABLE, (count,))[0], noise(2, OUTER, (count,))[0]
    expected = table.copy()
    assign_fields(expected[["a", "c"]], values)
    pinned_values, pinned_table = (cl_layout.pinned(queue, count, it) for it in (OUTER, TABLE))
    pinned_values[:], pinned_table[:] = values, table

    for host in [values, pinned_values, {name: values[name] for name in "ac"}]:
        array = cl_layout.to_device(queue, table)
        # An upload to the buffer changes the type that launches see, and not what was allocated.
        for out in [array.view(OUTER), array.data, array.view(OUTER)]:
            cl_layout.to_device(queue, host, dtype=OUTER, out=out, async_=async_).finish()
            assert np.array_equal(array.get(), expected)

    source = cl_layout.to_device(queue, values, dtype=OUTER)
    read_back = np.frombuffer(table.tobytes(), OUTER).view("V8").copy().view(OUTER)
    for out in [pinned_table[["a", "c"]], pinned_table.view(OUTER), read_back]:
        if async_:
            cl_layout.to_host_async(source, out=out).wait()
        else:
            cl_layout.to_host(source, out=out)
        assert np.array_equal(out.view(TABLE), expected)


def test_records_that_are_out_of_step_with_their_allocation_keep_its_fields(queue):
    values, raw = noise(3, OUTER, (4,))
    own = cl_layout.pinned(queue, 5, OUTER)
    own["c"] = 1.1
    shifted = own.view("u1")[4:-4].view(OUTER)
    expected = own.view("u1").copy()
    assign_fields(expected[4:-4].view(OUTER), values)

    array = cl_layout.to_device(queue, own, dtype=OUTER)
    cl_layout.to_device(
        queue, values, out=cl.array.Array(queue, 4, OUTER, data=array.data, offset=4)
    )
    assert np.array_equal(array.view("u1").get(), expected)

    cl_layout.to_host(cl.array.to_device(queue, raw).view(OUTER), out=shifted)
    assert np.array_equal(own.view("u1"), expected)


def test_two_threads_fill_two_columns_of_one_table(queue):
    table = np.zeros(500_000, [("a", "u1"), ("c", "u2")])
    numbers = np.arange(len(table))

    def fill(name):
        own = cl.CommandQueue(queue.context)
        array = cl_layout.to_device(own, numbers.astype(table.dtype[name]))
        cl_layout.to_host(array, out=table[name])

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(fill, "ac"))
    assert np.array_equal(table["a"], numbers % 256) and np.array_equal(table["c"], numbers % 65536)


@pytest.mark.parametrize("async_", [False, True])
def test_a_table_in_fortrans_order_keeps_its_other_column(queue, async_):
    table = noise(1, TABLE, (3, 2))[0].T
    values, others = noise(2, OUTER, (2, 3))[0], table["b"].copy()
    array = cl_layout.to_device(queue, values, dtype=OUTER)
    if async_:
        cl_layout.to_host_async(array, out=table, fields=["a", "c"]).wait()
    else:
        cl_layout.to_host(array, out=table, fields=["a", "c"])
    assert np.array_equal(table["b"], others) and np.array_equal(table["c"], values["c"])


def test_an_output_that_repeats_its_items_is_refused(queue):
    out = np.lib.stride_tricks.as_strided(np.zeros(1), (4,), (0,))
    with pytest.raises(cl_layout.ArgumentError, match="broadcast"):
        cl_layout.to_host(cl_layout.to_device(queue, np.ones(4)), out=out)


def test_an_upload_that_follows_a_download_reads_what_that_brings(queue):
    host = np.zeros(100, [("ok", "?"), ("value", "f8")])
    source = cl_layout.to_device(queue, np.ones(100, host.dtype))

    for async_ in False, True:
        host["value"] = 0
        pending = cl_layout.to_host_async(source, out=host)
        again = cl_layout.to_device(queue, host, async_=async_, wait_for=pending.events)
        assert cl_layout.to_host(again)["value"].sum() == 100


def test_the_data_of_an_array_keeps_its_type_and_order(queue):
    points = cl_layout.to_device(queue, np.array([(1, 2)], [("x", "f4"), ("y", "f4")]))
    assert cl_layout.to_host(points.data, [("y", "f4"), ("x", "f4")], queue=queue)["x"] == 1

    with pytest.raises(cl_layout.DtypeError):
        cl_layout.to_host(cl_layout.to_device(queue, np.ones(2, "f4")).data, "i4", queue=queue)
    with pytest.raises(cl_layout.ArgumentError, match="Fortran"):
        cl_layout.to_host(cl_layout.to_device(queue, np.ones((2, 3)).T).data, "f8", queue=queue)


def test_threads_may_read_one_array(queue):
    array = cl_layout.to_device(queue, np.ones(100_000, [("ok", "?"), ("value", "f8")]))
    with ThreadPoolExecutor(4) as pool:
        sums = pool.map(lambda _: cl_layout.to_columns(array)["value"].sum(), range(200))
    assert set(sums) == {100_000}


def test_a_new_dtype_waits_for_none_of_the_queues_work(queue):
    gate = cl.UserEvent(queue.context)
    try:
        cl_layout.to_device(queue, np.ones(1, "f4"), async_=True, wait_for=[gate])
        array = cl_layout.to_device(queue, np.ones(3, [("late", "u1"), ("b", "f8")]), async_=True)
    finally:
        gate.set_status(0)
    assert cl_layout.to_host(array)["b"].sum() == 3
