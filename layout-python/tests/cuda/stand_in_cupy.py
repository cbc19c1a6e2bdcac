"""As much of CuPy as the package and its tests use, on the driver's own calls."""

import ctypes
from types import SimpleNamespace

import numpy as np

driver = ctypes.CDLL("libcuda.so.1")
context = ctypes.c_void_p()
assert driver.cuInit(0) == driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0


def call(name, *arguments):
    assert driver.cuCtxSetCurrent(context) == 0
    words = [ctypes.c_uint64(it) if isinstance(it, int) else it for it in arguments]
    assert getattr(driver, name)(*words) == 0


def created(name, argument):
    handle = ctypes.c_uint64()
    call(name, ctypes.byref(handle), argument)
    return handle.value


class MemoryPointer:
    device_id = 0

    def __init__(self, ptr):
        self.ptr = ptr


class Stream:
    def __init__(self, non_blocking):
        self.ptr = created("cuStreamCreate", int(non_blocking))

    def __enter__(self):
        current.append(self)
        return self

    def __exit__(self, *_):
        current.pop()


def alloc_pinned_memory(size):
    address = ctypes.c_uint64()
    call("cuMemHostAlloc", ctypes.byref(address), size, 0)
    return SimpleNamespace(ptr=address.value)


current = [SimpleNamespace(ptr=0)]
cuda = SimpleNamespace(
    MemoryPointer=MemoryPointer,
    Stream=Stream,
    alloc_pinned_memory=alloc_pinned_memory,
    get_current_stream=lambda: current[-1],
    runtime=SimpleNamespace(getDevice=lambda: 0),
)


class ndarray:
    """`model` is a numpy array with the same places, in a copy of the memory at `start`."""

    def __init__(self, model, copy, start):
        self._model, self._copy, self._start = model, copy, start
        self.shape, self.strides, self.dtype = model.shape, model.strides, model.dtype
        self.data = MemoryPointer(start + model.ctypes.data - copy.ctypes.data)

    def __getitem__(self, index):
        return ndarray(self._model[index], self._copy, self._start)

    def transpose(self, axes):
        return ndarray(self._model.transpose(axes), self._copy, self._start)

    def view(self, dtype):
        return ndarray(self._model.view(dtype), self._copy, self._start)

    def get(self):
        call("cuStreamSynchronize", current[-1].ptr)
        call("cuMemcpyDtoH_v2", self._copy.ctypes.data, self._start, self._copy.nbytes)
        return self._model.view((np.void, self.dtype.itemsize)).copy().view(self.dtype)


def empty(shape, dtype, order="C"):
    copy = np.zeros(int(np.prod(shape)) * np.dtype(dtype).itemsize + 1, "u1")
    return ndarray(
        np.ndarray(shape, dtype, copy, order=order), copy, created("cuMemAlloc_v2", copy.nbytes)
    )


def asarray(host):
    array, data = empty(host.shape, host.dtype), host.tobytes()
    call("cuMemcpyHtoD_v2", array.data.ptr, data, len(data))
    call("cuCtxSynchronize")
    return array
