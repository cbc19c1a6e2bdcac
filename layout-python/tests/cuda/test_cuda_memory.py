"""Which bytes of the GPU's memory a transfer may touch, and a context that another library resets."""

import ctypes
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import cupy
import numpy as np
import pytest
from cl_layout import cuda

driver = ctypes.CDLL("libcuda.so.1")
on_the_stand_in = pytest.mark.skipif(
    not os.environ.get("CL_LAYOUT_STAND_IN"), reason="it needs the stand-in for the driver"
)
SIZE = 4096


def allocated(function, *more):
    cupy.asarray(np.zeros(1))  # This makes the context current.
    address = ctypes.c_uint64()
    assert function(ctypes.byref(address), ctypes.c_size_t(SIZE), *more) == 0
    return address.value


def mapped():
    driver.stand_in_map.restype = ctypes.c_uint64
    return driver.stand_in_map(ctypes.c_uint64(4), ctypes.c_uint64(SIZE // 4))


def words_at(address, count, stride=4):
    interface = {"shape": (count,), "strides": (stride,), "typestr": "<u4", "version": 3}
    return SimpleNamespace(__cuda_array_interface__={**interface, "data": (address, False)})


@pytest.mark.parametrize(
    "allocate",
    [
        lambda: allocated(driver.cuMemAlloc_v2),
        pytest.param(lambda: allocated(driver.cuMemAllocAsync, None), marks=on_the_stand_in),
        pytest.param(mapped, marks=on_the_stand_in),
    ],
    ids=["plain", "pooled", "mapped"],
)
def test_an_array_must_lie_within_its_memory(allocate):
    start, words = allocate(), np.arange(SIZE // 4, dtype="u4")
    cuda.to_device(words, out=words_at(start, len(words)))
    backwards = words_at(start + SIZE - 4, len(words), -4)
    assert np.array_equal(cuda.to_host(backwards), words[::-1])

    for beyond in [words_at(start + 1, len(words)), words_at(start, 2, SIZE)]:
        with pytest.raises(ValueError, match="bytes after its memory"):
            cuda.to_host(beyond)
    with pytest.raises(ValueError, match="4 bytes after its memory"):
        cuda.to_device(words, out=words_at(start + 4, len(words)))


RESETS = """
import conftest, ctypes, cupy, numpy as np
from cl_layout import cuda

for turn in range(3):
    host = np.arange(turn, turn + 40_000)
    array = cuda.to_device(host)
    assert np.array_equal(array.get(), host)
    assert np.array_equal(cuda.to_host(array[:20:2]), host[:20:2])
    assert cupy.driver.cuDevicePrimaryCtxReset_v2(0) == 0
    if turn == 0:
        assert cupy.driver.cuDevicePrimaryCtxRetain(ctypes.byref(cupy.context), 0) == 0
    else:
        cuda.Program("__global__ void nothing() {}").build()
"""


@on_the_stand_in
def test_transfers_go_on_after_a_reset_of_the_context():
    subprocess.run([sys.executable, "-c", RESETS], cwd=Path(__file__).parent, check=True)


@pytest.mark.parametrize("size", [3, 6, 12, 24, 4104])
def test_only_the_members_of_a_view_are_written(size):
    """Each size has another widest unit, and the last takes several launches."""
    formats = ["u1", ("u1", size // 3)]
    gapped = np.dtype({"names": ["a", "b"], "formats": formats, "offsets": [0, size - size // 3]})
    numbers = np.random.default_rng(size)
    before, new = numbers.integers(0, 256, (2, 2, 3, size), "u1")
    array = cupy.asarray(before)

    view, source = array.view(gapped)[::-1, ::2, 0], new.view(gapped)[:, :2, 0]
    cuda.to_device(source, out=view)
    assert np.array_equal(cuda.to_host(view), source)

    for name in gapped.names:
        before.view(gapped)[::-1, ::2, 0][name] = source[name]
    assert np.array_equal(array.get(), before)
