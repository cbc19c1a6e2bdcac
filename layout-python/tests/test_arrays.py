import threading

import cl_layout
import numpy as np
import pyopencl as cl
import pyopencl.array
import pyopencl.tools
import pytest

PACKED = np.dtype([("flag", "?"), ("value", ">f4"), ("id", "<i8")])


def records(*shape):
    array = np.zeros(shape, PACKED)
    array["id"] = array["value"] = np.arange(array.size).reshape(shape)
    array["flag"] = array["id"] % 2
    return array


@pytest.mark.parametrize(
    "host",
    [
        records(),
        records(0),
        records(3, 0, 2),
        records(4, 3).T,
        records(6, 4)[::-2, 1:],
        np.broadcast_to(records(3), (2, 3)),
        records(5)["value"],
        np.arange(6, dtype=">u2").reshape(2, 3),
        np.array([1.5, -2], "f2"),
        np.array(["1970-01-05"], ">M8[D]"),
        np.array(["é", "abc"], ">U3"),
        [[1, 2], [3, 4]],
    ],
)
def test_pyopencl_reads_what_went_up(queue, host):
    array, host = cl_layout.to_device(queue, host), np.asarray(host)
    assert type(array) is cl.array.Array and array.shape == host.shape
    assert array.get().tolist() == host.tolist() == cl_layout.to_host(array).tolist()
    assert cl_layout.to_host(array, host.dtype).dtype == host.dtype


@pytest.mark.parametrize("code", ["<i2", ">f8"])
def test_results_are_as_pyopencls_are(queue, code):
    host = np.array([1, 2], code)
    theirs = cl.array.to_device(queue, host.astype(code[1:]))
    ours = cl_layout.to_device(queue, host)
    assert len(ours.events) == len(theirs.events)
    assert (ours + 1).get(cl.CommandQueue(queue.context)).tolist() == [2, 3]
    assert memoryview(cl_layout.to_host(ours)).format == memoryview(theirs.get()).format
    field = cl_layout.to_host(cl_layout.to_device(queue, np.array([(3,)], [("n", code)])))["n"]
    assert memoryview(field).tolist() == [3]


@pytest.mark.parametrize("wrap", [lambda item: item, lambda item: [("log", [("at", item, 2)])]])
def test_times_keep_their_unit(queue, wrap):
    host = np.arange(2).view(wrap("M8[s]"))
    array = cl_layout.to_device(queue, host)
    for same in [">M8[s]", "i8"]:
        found = cl_layout.to_host(array, wrap(same))
        assert found.tobytes() == host.astype(wrap(same)).tobytes()
    for other in ["M8[ms]", "M8[2s]", "m8[s]", "M8"]:
        with pytest.raises(cl_layout.DtypeError, match=r"`M8\[s\]`"):
            cl_layout.to_host(array, out=host.view(wrap(other)))
        with pytest.raises(cl_layout.DtypeError, match="astype"):
            cl_layout.to_device(queue, host, dtype=wrap(other))


def test_masked_values_are_refused(queue):
    numbers, table = np.ma.array([1, 2]), np.ma.array(records(2))
    array = cl_layout.to_device(queue, numbers)
    assert array.get().tolist() == [1, 2]
    assert cl_layout.to_device(queue, table).get().tolist() == records(2).tolist()
    numbers[1] = table["value"][0] = np.ma.masked
    for host in [numbers, table, table[0], [(numbers,)], [1.0, np.ma.masked]]:
        with pytest.raises(cl_layout.ArgumentError, match="filled"):
            cl_layout.to_device(queue, host)
    with pytest.raises(cl_layout.ArgumentError, match="`out` has masked"):
        cl_layout.to_host(array, out=numbers)


def test_fortran_order_is_kept(queue):
    array = cl_layout.to_device(queue, records(4, 6).T)
    assert array.flags.f_contiguous and not array.flags.c_contiguous
    assert cl_layout.to_host(array[:, ::-1]).flags.f_contiguous


def test_views_with_offsets_are_read_and_written(queue):
    host = records(4, 5)
    array = cl_layout.to_device(queue, host)
    for index in [np.s_[1:], np.s_[::-1], np.s_[:, :2], np.s_[2, ::-2], np.s_[3, 4:]]:
        assert cl_layout.to_host(array[index]).tolist() == host[index].tolist()
    host[::2, 3] = records(2)
    cl_layout.to_device(queue, records(2), out=array[::2, 3])
    assert array.get().tolist() == host.tolist()

    offset = array.dtype.fields["id"][1]
    ids = cl.array.Array(
        queue, (9,), "i8", strides=(array.dtype.itemsize,), data=array.data, offset=offset
    )
    assert cl_layout.to_host(ids).tolist() == host["id"].ravel()[:9].tolist()
    bytes_ = cl.array.to_device(queue, np.arange(9, dtype="u1"))
    odd = cl.array.Array(queue, (3,), "<u2", strides=(3,), data=bytes_.data, offset=1)
    assert cl_layout.to_host(odd).tolist() == [0x201, 0x504, 0x807]


def test_out_keeps_its_class_and_its_other_bytes(queue):
    whole = records(6).view(np.recarray)
    out = whole[::2]
    assert cl_layout.to_host(cl_layout.to_device(queue, records(9)[6:]), out=out) is out
    assert whole.id.tolist() == [6, 1, 7, 3, 8, 5]


def test_a_view_of_some_fields_keeps_the_others(queue):
    whole = np.array([(1, 2, 3), (4, 5, 6)], [("x", "i2"), ("y", "i4"), ("z", "i8")])
    sent = cl_layout.to_device(queue, np.array([(7, 8), (9, 10)], [("x", "i2"), ("z", "i8")]))
    cl_layout.to_host(sent, out=whole[["x", "z"]])
    assert whole.tolist() == [(7, 2, 8), (9, 5, 10)]


def test_a_dtype_can_be_demanded(queue):
    tight = np.dtype([("id", "<i8"), ("flag", "?"), ("value", "<f4")])
    array = cl_layout.to_device(queue, records(3), dtype=tight)
    assert array.get().tobytes() == np.array([(n, n % 2, n) for n in range(3)], tight).tobytes()


def test_allocators_are_used(queue):
    pool = cl.tools.MemoryPool(cl.tools.ImmediateAllocator(queue))
    array = cl_layout.to_device(queue, records(7), pool)
    assert pool.active_blocks == 1 and array.allocator is pool
    assert cl_layout.to_host(array.with_queue(None), PACKED).tolist() == records(7).tolist()


def test_a_download_waits_for_the_arrays_events_and_frees_the_gil(queue):
    """The event fires only if this thread can run while the other waits."""
    array = cl.array.to_device(queue, np.zeros(4, "i4"))
    if queue.device.platform.name == "Oclgrind":
        # It cannot take two threads, and runs a command only when it is waited for.
        other = cl.CommandQueue(queue.context)
        array.add_event(cl.enqueue_fill_buffer(other, array.data, np.int32(7), 0, 16))
        assert cl_layout.to_host(array).tolist() == [7] * 4
        return
    for is_own_queue in [False, True]:
        gate = cl.UserEvent(queue.context)
        writer = queue if is_own_queue else cl.CommandQueue(queue.context)
        value = np.int32(7 + is_own_queue)
        event = cl.enqueue_fill_buffer(writer, array.data, value, 0, 16, wait_for=[gate])
        if not is_own_queue:
            array.add_event(event)
        threading.Timer(0.1, gate.set_status, [cl.command_execution_status.COMPLETE]).start()
        assert cl_layout.to_host(array).tolist() == [value] * 4


def test_a_queue_may_run_out_of_order(queue):
    free = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
    loose = cl.CommandQueue(queue.context, properties=free)
    assert cl_layout.to_host(cl_layout.to_device(loose, records(3))).tolist() == records(3).tolist()


def test_large_arrays_are_right(queue):
    host = records(700, 900)
    for view in [host, host[::-1, ::2]]:
        assert np.array_equal(cl_layout.to_host(cl_layout.to_device(queue, view), PACKED), view)


def test_mistakes_are_refused_with_their_remedy(queue):
    array = cl_layout.to_device(queue, records(3))
    frozen = records(3)
    frozen.flags.writeable = False
    foreign = cl.CommandQueue(cl.Context([queue.device]))
    too_long = cl.array.Array(queue, (4,), array.dtype, data=array.data)
    floats = [("flag", "?"), ("value", "f8"), ("id", "i8")]
    cases = [
        (TypeError, "Python objects", lambda: cl_layout.to_device(queue, np.array([None]))),
        (TypeError, "Python objects", lambda: cl_layout.to_host(array, [("id", "O")])),
        (TypeError, "long double", lambda: cl_layout.to_device(queue, np.ones(1, np.longdouble))),
        (TypeError, "never casts.*`casting=`", lambda: cl_layout.to_host(array, floats)),
        (TypeError, "`flag`", lambda: cl_layout.to_host(array, [("value", "f4"), ("id", "i8")])),
        (TypeError, "CommandQueue", lambda: cl_layout.to_device(records(1), queue)),
        (TypeError, "Array", lambda: cl_layout.to_host(records(1))),
        (TypeError, "`out` has", lambda: cl_layout.to_host(array, "i4", records(3))),
        (ValueError, "read-only", lambda: cl_layout.to_host(array, out=frozen)),
        (ValueError, "shape", lambda: cl_layout.to_host(array, out=records(4))),
        (ValueError, "shape", lambda: cl_layout.to_host(array, ("i4", 4))),
        (ValueError, "another context", lambda: cl_layout.to_host(array, queue=foreign)),
        (ValueError, "another context", lambda: cl_layout.to_device(foreign, frozen, out=array)),
        (ValueError, "does not fit", lambda: cl_layout.to_host(too_long)),
    ]
    for kind, words, call in cases:
        with pytest.raises(kind, match=words) as caught:
            call()
        assert isinstance(caught.value, cl_layout.Error) and caught.value.remedy

    cl.enqueue_copy(queue, array.data, np.uint8([2]), dst_offset=array.dtype.itemsize)
    with pytest.raises(cl_layout.InvalidValueError) as caught:
        cl_layout.to_host(array)
    assert (caught.value.record, caught.value.field) == (1, "flag")
