"""Transfers that do not block, plain buffers, columns and casts. Kernels read the fields by name."""

import gc
import threading
import weakref

import cl_layout
import numpy as np
import pandas as pd
import pyopencl as cl
import pyopencl.array
import pyopencl.tools
import pytest
from cl_layout import ArgumentError, DtypeError, WrongTypeError
from pyopencl import cltypes

BODY = np.dtype([("on", "?"), ("at", cltypes.float3), ("x", "f4"), ("id", "i4")])
SOURCE = """kernel void total(global const Body *bodies, global float *totals) {
    Body b = bodies[get_global_id(0)];
    totals[get_global_id(0)] = b.on + b.at.x + 2 * b.at.y + 3 * b.at.z + 5 * b.x + 7 * b.id;
}"""
COMPLETE = cl.command_execution_status.COMPLETE


@pytest.fixture(scope="module")
def body(queue):
    return cl_layout.match_dtype_to_c_struct(queue.device, "Body", BODY)[0]


@pytest.fixture(scope="module")
def totals(queue):
    kernel = cl_layout.Program(queue.context, SOURCE, declare={"Body": BODY}).build().total

    def run(bodies):
        found = cl.array.empty(queue, len(bodies), np.float32)
        kernel(queue, found.shape, None, bodies, found)
        return found.get()

    return run


def columns(count):
    numbers = np.arange(count) % 1000
    at = (numbers[:, None] + [1, 2, 3]).astype("f4")
    return {
        "on": numbers % 2 == 1,
        "at": at,
        "x": numbers.astype("f4"),
        "id": -numbers.astype("i4"),
    }


def expected(data):
    return data["on"] + data["at"] @ [1, 2, 3] + 5 * data["x"] + 7 * data["id"]


def fill(records, data):
    for name in ["on", "x", "id"]:
        records[name] = data[name]
    for lane, name in enumerate("xyz"):
        records["at"][name] = data["at"][:, lane]
    return records


@pytest.mark.parametrize("count", [1, 5000, 300_000])
@pytest.mark.parametrize("is_pinned", [False, True])
def test_a_transfer_returns_before_the_event_that_it_waits_for(queue, totals, count, is_pinned):
    data = columns(count)
    make = (lambda *of: cl_layout.pinned(queue, *of)) if is_pinned else np.zeros
    host, out = fill(make(count, BODY), data), make(count, BODY)
    gate = cl.UserEvent(queue.context)
    try:
        array = cl_layout.to_device(queue, host, async_=True, wait_for=[gate])
        assert array.events[-1].command_execution_status > COMPLETE
        download = cl_layout.to_host_async(array, out=out)
        assert not download.is_done() and download.events[-1] in array.events
    finally:
        gate.set_status(COMPLETE)
    assert download.wait() is out and download.wait() is out
    assert np.array_equal(out, host) and np.array_equal(totals(array), expected(data))


def test_a_held_queue_takes_more_than_its_bound(queue):
    gate, host = cl.UserEvent(queue.context), np.ones(10 << 20, "i4")
    try:
        arrays = [cl_layout.to_device(queue, host, async_=True, wait_for=[gate]) for _ in range(3)]
    finally:
        gate.set_status(COMPLETE)
    assert all(array[-1].get() == 1 for array in arrays)


def test_host_memory_lives_for_as_long_as_the_transfer(queue):
    gate, host = cl.UserEvent(queue.context), np.arange(1 << 19)
    alive = weakref.ref(host)
    try:
        array = cl_layout.to_device(queue, host, async_=True, wait_for=[gate])
        cl_layout.to_host_async(array)
        del host
        gc.collect()
        assert alive() is not None
    finally:
        gate.set_status(COMPLETE)
    assert np.array_equal(array.get(), np.arange(1 << 19))
    cl_layout.to_host_async(array).wait()
    cl_layout.to_host(array)
    assert alive() is None


@pytest.mark.parametrize("is_in_order", [True, False])
def test_work_on_other_queues_follows_the_events(queue, body, totals, is_in_order):
    unordered = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
    other = cl.CommandQueue(queue.context, properties=0 if is_in_order else unordered)
    pool = pyopencl.tools.MemoryPool(pyopencl.tools.ImmediateAllocator(queue))
    data = columns(200_000)
    for _ in range(5):
        array = cl_layout.to_device(other, data, pool, dtype=body, async_=True)
        before = cl_layout.to_host_async(array, queue=queue, fields=["x"])
        data = {**data, "x": data["x"] + 1}
        cl_layout.to_device(other, data, out=array, async_=True)
        assert np.array_equal(totals(array), expected(data))
        assert np.array_equal(before.wait()["x"] + 1, data["x"])
    other.finish()
    assert len(array.events) < 30


def test_an_upload_waits_for_the_read_that_fills_its_array(queue):
    source, host = cl.array.arange(queue, 1 << 22, dtype="i4"), np.zeros(1 << 22, "i4")
    read = cl.enqueue_copy(queue, host, source.data, is_blocking=False)
    array = cl_layout.to_device(queue, host[::-1], async_=True, wait_for=[read])
    assert np.array_equal(array.get(), np.arange(1 << 22)[::-1])


def test_an_invalid_value_fails_each_wait(queue):
    twos = cl.array.to_device(queue, np.full(3, 2, "u1"))
    download = cl_layout.to_host_async(twos, "?")
    for _ in range(2):
        with pytest.raises(cl_layout.InvalidValueError):
            download.wait()


@pytest.mark.parametrize("async_", [False, True])
def test_plain_buffers_hold_the_match(queue, body, totals, async_):
    data = columns(7)
    host = fill(np.zeros(7, BODY), data)
    buffer = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, 7 * body.itemsize)
    array = cl_layout.to_device(queue, host, out=buffer, async_=async_)
    assert array.base_data is buffer and np.array_equal(totals(array), expected(data))
    assert np.array_equal(cl_layout.to_host(buffer, BODY, queue=queue), host)
    assert np.array_equal(cl_layout.to_host(buffer, out=np.zeros(7, BODY), queue=queue), host)
    assert np.array_equal(
        cl_layout.to_host(buffer, BODY, queue=queue, fields=["x"])["x"], data["x"]
    )
    assert np.array_equal(cl_layout.to_columns(buffer, BODY, queue=queue)["at"], data["at"])
    with pytest.raises(ArgumentError, match="336 bytes, which is not 6 records of 48"):
        cl_layout.to_device(queue, host[1:], out=buffer, async_=async_)
    with pytest.raises(ArgumentError, match="no whole number"):
        cl_layout.to_host(buffer, "S5", queue=queue)
    with pytest.raises(ArgumentError, match="no dtype and no queue"):
        cl_layout.to_host(buffer, BODY)


@pytest.mark.parametrize("async_", [False, True])
@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"id": None}, ArgumentError, "the host lacks `id`"),
        ({"ID": np.zeros(4, "i4")}, ArgumentError, "the device lacks `ID`"),
        ({"id": np.zeros(5, "i4")}, ArgumentError, r"`id` has the shape \(5,\)"),
        ({"id": np.int32(0)}, ArgumentError, r"`id` has the shape \(\)"),
        ({"at": np.zeros((4, 4), "f4")}, ArgumentError, r"`at` has the shape \(4, 4\)"),
        ({"id": np.zeros(4, "i8")}, DtypeError, "`id`: int64 cannot become int32(?s:.*)same_kind"),
        ({"id": np.ma.masked_all(4, "i4")}, ArgumentError, "`id` has masked values"),
        ({"id": pd.Series([1, 2, None, 4], dtype="Int32")}, ArgumentError, "`id` has missing"),
    ],
)
def test_a_wrong_column_is_refused_before_any_is_written(
    queue, body, change, error, message, async_
):
    out = cl_layout.to_device(queue, np.zeros(4, body))
    data = {name: given for name, given in {**columns(4), **change}.items() if given is not None}
    with pytest.raises(error, match=message):
        cl_layout.to_device(queue, data, out=out, async_=async_)
    assert not out.get().view("u1").any()


def test_new_records_have_zeros_between_their_columns(queue, body):
    pool = pyopencl.tools.MemoryPool(pyopencl.tools.ImmediateAllocator(queue))
    cl_layout.to_device(queue, np.full(9 * body.itemsize, 255, "u1"), pool)
    array = cl_layout.to_device(queue, columns(9), pool, dtype=body)
    assert array.get().tobytes() == fill(np.zeros(9, body), columns(9)).tobytes()
    assert cl_layout.to_device(queue, columns(0), dtype=body).shape == (0,)


def test_a_frame_is_records_unless_rows_are_asked_for(queue):
    frame = pd.DataFrame({"id": np.arange(3, dtype="u1"), "x": [0.5, 1.5, 2.5]})
    records = cl_layout.to_device(queue, frame)
    assert records.get().tolist() == [(0, 0.5), (1, 1.5), (2, 2.5)]
    assert cl_layout.to_device(queue, frame.assign(on=True)).dtype.names == ("id", "x", "on")
    narrow = np.dtype([("x", "f4"), ("id", "i4")])
    matrix = frame.astype("f8")
    array = cl_layout.to_device(queue, matrix, dtype=narrow, casting="unsafe")
    assert array.get().tolist() == [(0.5, 0), (1.5, 1), (2.5, 2)]
    assert np.array_equal(cl_layout.to_device(queue, matrix, dtype="f8").get(), matrix)
    with pytest.raises(ArgumentError, match="to_numpy"):
        cl_layout.to_device(queue, pd.DataFrame(np.eye(2)))
    assert pd.DataFrame(cl_layout.to_columns(records)).equals(frame)
    with pytest.raises(ArgumentError, match="each field's name once"):
        cl_layout.to_device(queue, frame[["x", "x", "id"]], dtype=narrow)


def test_rows_are_vectors(queue):
    rows = np.arange(12, dtype="f4").reshape(4, 3)
    array = cl_layout.to_device(queue, rows, dtype=cltypes.float3)
    source = "kernel void turn(global float3 *v) { v[get_global_id(0)] = v[get_global_id(0)].zxy; }"
    cl_layout.Program(queue.context, source).build().turn(queue, array.shape, None, array)
    turned = rows[:, [2, 0, 1]]
    assert np.array_equal(cl_layout.to_host(array, "f4"), turned)
    assert np.array_equal(cl_layout.to_host_async(array, ("f4", 3)).wait(), turned)
    assert np.array_equal(cl_layout.to_host(array, out=np.zeros((4, 3)), casting="safe"), turned)
    with pytest.raises(DtypeError, match="float64 cannot become float32"):
        cl_layout.to_device(queue, rows.astype("f8"), out=array)


def test_casts_and_fields_are_checked(queue, body):
    array = cl_layout.to_device(queue, np.array([1.5], "f4"))
    assert cl_layout.to_host(array, "i2", casting="unsafe") == 1
    with pytest.raises(DtypeError, match="casting='unsafe'"):
        cl_layout.to_host(array, "i2", casting="same_kind")
    with pytest.raises(DtypeError, match="casting='equiv'"):
        cl_layout.to_host(array, ">f4", casting="no")
    with pytest.raises(ArgumentError, match="`casting` is 'any'"):
        cl_layout.to_host(array, casting="any")
    with pytest.raises(DtypeError, match="no fields"):
        cl_layout.to_columns(array)
    with pytest.raises(WrongTypeError, match="wait_for"):
        cl_layout.to_host(array, wait_for=[array])
    for fields in ["x", [], ["y"], ["x", "x"]]:
        with pytest.raises(ArgumentError, match="list some of `on`, `at`"):
            cl_layout.to_host(cl_layout.to_device(queue, np.zeros(1, body)), fields=fields)


@pytest.mark.parametrize("functions", [cl_layout, cl_layout.tools])
def test_the_first_upload_of_a_match_builds_nothing(queue, functions, monkeypatch):
    dtype = np.dtype([(f"new_in_{functions.__name__[-3:]}", "u1"), ("after", "f8")])
    matched, _ = functions.match_dtype_to_c_struct(queue.device, "Fresh", dtype)
    monkeypatch.delattr(cl_layout._matches, "match_all")
    assert cl_layout.to_device(queue, np.ones(2, matched)).get().tolist() == [(1, 1.0)] * 2


def test_more_queues_than_are_cached_keep_their_work_and_their_memory(queue):
    pool = pyopencl.tools.MemoryPool(pyopencl.tools.ImmediateAllocator(queue))
    gate, host = cl.UserEvent(queue.context), np.ones(50_000, "f4")
    rescue = threading.Timer(30, gate.set_status, [COMPLETE])
    rescue.start()
    try:
        queues = [cl.CommandQueue(queue.context) for _ in range(12)]
        for own in queues:
            cl_layout.to_device(own, host, pool, async_=True, wait_for=[gate])
        assert pool.active_blocks == 12
    finally:
        rescue.cancel()
        gate.set_status(COMPLETE)
    for own in queues:
        own.finish()
    cl_layout.to_host_async(cl_layout.to_device(cl.CommandQueue(queue.context), host, pool)).wait()
    assert pool.active_blocks == 0


def test_failed_and_foreign_events_have_a_remedy(queue):
    array, failed = cl_layout.to_device(queue, [1]), cl.UserEvent(queue.context)
    failed.set_status(-5)
    array.add_event(failed)
    with pytest.raises(cl_layout.DeviceError, match=r"events\.clear"):
        cl_layout.to_host(array)
    array.events.clear()
    with pytest.raises(ArgumentError, match="call its `wait` first"):
        cl_layout.to_host_async(array, wait_for=[cl.UserEvent(cl.Context([queue.device]))])
    with pytest.raises(WrongTypeError, match="the `events` of"):
        cl_layout.to_host(array, wait_for=[cl_layout.to_host_async(array)])


def test_columns_that_name_lanes_go_by_their_names(queue, body, totals):
    data = columns(4)
    at = pd.DataFrame(data["at"], columns=list("xyz"))[["z", "x", "y"]]
    for given in [at, dict(at), pd.DataFrame(data["at"], columns=list("cba"))]:
        vectors = cl_layout.to_device(queue, given, dtype=cltypes.float3)
        assert np.array_equal(cl_layout.to_host(vectors, "f4"), data["at"])
        bodies = cl_layout.to_device(queue, {**data, "at": given}, dtype=body)
        assert np.array_equal(totals(bodies), expected(data))
    with pytest.raises(ArgumentError, match="the device lacks `mass`"):
        cl_layout.to_device(queue, at.rename(columns={"y": "mass"}), dtype=cltypes.float3)
    with pytest.raises(ArgumentError, match="each field's name once"):
        cl_layout.to_device(queue, at.assign(s0=at["y"]), dtype=cltypes.float3)


def test_doubtful_columns_are_refused(queue):
    x = pd.Series([2.0, 1.0])
    with pytest.raises(ArgumentError, match="`x` and `y` have different indexes"):
        cl_layout.to_device(queue, {"x": x, "y": x.sort_values()})
    with pytest.raises(ArgumentError, match="`x` and `y` have different indexes"):
        cl_layout.to_device(queue, {"inner": {"x": x}, "y": x[::-1]})
    gappy = pd.Series([1, None], dtype="Int64")
    for host, dtype in [(gappy, None), (gappy.array, None), (pd.DataFrame({"n": gappy}), "f8")]:
        with pytest.raises(ArgumentError, match="has missing values"):
            cl_layout.to_device(queue, host, dtype=dtype, casting="unsafe")
    names = pd.DataFrame({"name": pd.Series(["a", None], dtype=object)})
    with pytest.raises(ArgumentError, match="`name` has missing values"):
        cl_layout.to_device(queue, names, dtype=[("name", "S4")], casting="unsafe")
    with pytest.raises(DtypeError, match="`kind` holds Python objects(?s:.*)cat.codes"):
        cl_layout.to_device(queue, pd.DataFrame({"x": x, "kind": pd.Categorical(["a", "b"])}))
    with pytest.raises(ArgumentError, match="`x` is no array"):
        cl_layout.to_device(queue, {"x": [[1], [1, 2]]})


@pytest.mark.parametrize("casting", ["equiv", "unsafe"])
def test_text_is_a_whole_vector_and_a_complex_number_is_no_lane(queue, casting):
    array = cl_layout.to_device(queue, [b"abcd"], dtype=cltypes.char4, casting=casting)
    assert cl_layout.to_host(array, "S4", casting=casting).tolist() == [b"abcd"]
    pairs = cl_layout.to_device(queue, np.ones((2, 2), "f4"), dtype=cltypes.float2)
    with pytest.raises(DtypeError):
        cl_layout.to_host(pairs, "c8", casting=casting)
    with pytest.raises(DtypeError):
        cl_layout.to_device(queue, np.ones(2, "c8"), dtype=cltypes.float2, casting=casting)


def test_an_invalid_bool_is_refused_before_any_column_is_written(queue):
    out = cl_layout.to_device(queue, np.zeros(2, [("x", "f4"), ("on", "?")]))
    with pytest.raises(cl_layout.InvalidValueError) as caught:
        cl_layout.to_device(queue, {"x": np.ones(2, "f4"), "on": np.uint8([1, 2])}, out=out)
    assert (caught.value.record, caught.value.field) == (1, "on") and not out.get()["x"].any()


def test_other_mistakes_have_a_remedy(queue):
    with pytest.raises(DtypeError, match="sub-array"):
        cl_layout.to_device(queue, np.ones((2, 3)), dtype=("f4", 3), casting="same_kind")
    with pytest.raises(WrongTypeError, match="`dtype=` and `out=` by name"):
        cl_layout.to_device(queue, [1], BODY)
    with pytest.raises(DtypeError, match="no length"):
        cl_layout.to_host(cl_layout.to_device(queue, [12345]), str, casting="unsafe")
    with pytest.raises(ArgumentError, match="no float32"):
        cl_layout.to_host(cl_layout.to_device(queue, [b"ab"]), "f4", casting="unsafe")
    with pytest.raises(cl_layout.DeviceError, match="cannot pin"):
        cl_layout.pinned(queue, 1 << 60, "c16")


@pytest.mark.parametrize("dtype", [BODY, [("x", "f8"), ("id", "S12")]])
def test_a_dropped_download_fills_its_output(queue, body, dtype):
    data, out = columns(9), np.zeros(9, dtype)
    array = cl_layout.to_device(queue, data, dtype=body)
    cl_layout.to_host_async(array, out=out, fields=["x", "id"], casting="unsafe")
    assert np.array_equal(out["x"], data["x"]) and np.array_equal(out["id"].astype(int), data["id"])


@pytest.mark.parametrize("async_", [False, True])
@pytest.mark.parametrize("count", [3, 300_000])
def test_some_fields_are_written_alone(queue, body, totals, count, async_):
    data = columns(count)
    array = cl_layout.to_device(queue, data, dtype=body)
    for names in [["x"], ["at"], ["id", "on"]]:
        others = {name: column[::-1] for name, column in data.items()}
        data |= {name: others[name] for name in names}
        cl_layout.to_device(queue, others, out=array, fields=names, async_=async_)
        assert np.array_equal(totals(array), expected(data))
        assert np.array_equal(cl_layout.to_columns(array, fields=names)[names[0]], data[names[0]])

    with pytest.raises(ArgumentError, match="the host lacks `id`"):
        cl_layout.to_device(queue, {"x": data["x"]}, out=array, fields=["x", "id"])
    with pytest.raises(ArgumentError, match="out="):
        cl_layout.to_device(queue, data, fields=["x"])


def test_only_a_filler_needs_no_column(queue):
    for name in ["pad0", "_pad", "__pad1", "padding2"]:
        dtype = np.dtype([("n", "i4"), (name, "i4")])
        assert cl_layout.to_device(queue, {"n": np.int32([7])}, dtype=dtype).get().item() == (7, 0)
        out = cl_layout.to_device(queue, np.ones(1, dtype))
        assert cl_layout.to_device(queue, {"n": np.int32([7])}, out=out).get().item() == (7, 1)

    for name in ["pad", "padding", "reserved", "pad_left"]:
        with pytest.raises(ArgumentError, match=f"the host lacks `{name}`"):
            cl_layout.to_device(queue, {"n": np.int32([7])}, dtype=[("n", "i4"), (name, "i4")])


def test_each_view_of_a_union_is_a_column(queue):
    union = np.dtype({"n": ("u4", 0), "x": ("f4", 0), "tag": ("u4", 4)})
    array = cl_layout.to_device(queue, {"x": np.float32([1]), "tag": np.uint32([2])}, dtype=union)
    found = cl_layout.to_columns(array)
    assert {name: found[name].item() for name in found} == {"n": 0x3F800000, "x": 1, "tag": 2}
