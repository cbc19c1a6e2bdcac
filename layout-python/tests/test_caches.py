"""What the package remembers is its own, and bounded."""

import gc
import tracemalloc

import cl_layout
import numpy as np
import pyopencl as cl
import pyopencl.array
import pytest
from cl_layout import _native, tools


def nested():
    return np.dtype([("pairs", [("left", "i2"), ("right", "i4")], 2), ("end", "u1")])


def swap_names(dtype):
    inner = dtype["pairs"].base
    inner.names = inner.names[::-1]
    dtype.names = dtype.names[::-1]


def test_renaming_one_dtype_renames_no_other(queue):
    host = np.array([([(1, 2), (3, 4)], 5)], nested())
    given = nested()
    matched = cl_layout.match_dtype_to_c_struct(queue.device, "Pairs", given)[0]
    array = cl_layout.to_device(queue, host)
    others = [cl_layout.to_device(queue, host), cl_layout.to_host(array)]
    for dtype in [given, matched, *(other.dtype for other in others)]:
        swap_names(dtype)
    for found in [array, cl_layout.to_device(queue, host)]:
        assert found.get()["pairs"]["left"].tolist() == [[1, 3]]

    flat = np.dtype([("left", "i2"), ("right", "i4")])
    tools.match_dtype_to_c_struct(queue.device, "Flat", flat)[0].names = ("a", "b")
    assert tools.match_dtype_to_c_struct(queue.device, "Flat", flat)[0].names == flat.names


def test_a_renamed_dtype_goes_by_its_new_names(queue):
    host = np.array([((1, 2),)], [("pair", [("left", "i4"), ("right", "i4")])])
    target = np.dtype([("pair", [("left", "i4"), ("right", "i4")])])
    for names, left in [(("left", "right"), 1), (("right", "left"), 2)]:
        host.dtype["pair"].names = names
        for options in [{}, {"dtype": target}]:
            assert cl_layout.to_device(queue, host, **options).get()["pair"]["left"] == left


def test_dtypes_that_numpy_tells_apart_have_different_fingerprints():
    items = ["i4", ">i4", "u4", "f4", "S4", "U1", "V4", "M8[s]", "M8[ms]", "m8[s]", "i8", "2i4"]
    items += ["(1,2)i4", "(2,1)i4", "i4,i4", [("f0", "i4,i4")]]
    dtypes = [np.dtype(item) for item in items]
    dtypes += [np.dtype([(name, item)]) for name in ["a", "b", ("t", "a")] for item in items]
    dtypes += [
        np.dtype({"names": ["a"], "formats": ["i4"], "offsets": [offset], "itemsize": size})
        for offset, size in [(0, 8), (4, 8), (4, 12)]
    ]
    for first in dtypes:
        for second in dtypes:
            assert (_native.fingerprint(first) == _native.fingerprint(second)) == (first == second)


@pytest.mark.parametrize("depth", [70, 250])
def test_a_dtype_that_nests_too_deeply_is_refused(queue, depth):
    dtype = np.dtype("i4")
    for _ in range(depth):
        dtype = np.dtype([("inner", dtype)])
    with pytest.raises(cl_layout.DtypeError):
        cl_layout.to_device(queue, np.zeros(1, dtype))


def test_endless_dtypes_take_bounded_memory(queue):
    array = cl.array.to_device(queue, np.int32([7]))

    def memory_after(numbers):
        for number in numbers:
            assert cl_layout.to_host(array.view([(f"n{number}", "i4")])).item() == (7,)
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        full = memory_after(range(2000))
        assert memory_after(range(2000, 4000)) < 1.2 * full
    finally:
        tracemalloc.stop()
