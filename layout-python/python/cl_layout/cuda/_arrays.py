"""What another library says of its array on a GPU."""

import importlib
import sys
import weakref
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _dtypes, _front
from .._dtypes import Dtype
from .._errors import ArgumentError, DeviceError, DtypeError, WrongTypeError
from .._parameters import Elements

#: The handle of CUDA's legacy default stream.
DEFAULT_STREAM = 1

# The arrays that `new` has made, by the `id` of their `.data`, which takes no attribute. An array
# holds its `.data`, so no other object has that `id` meanwhile.
_own_arrays: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()


@dataclass
class Array:
    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: Dtype
    is_writable: bool
    #: `None` if its library does not tell.
    stream: int | None

    def is_in_order(self, order: str) -> bool:
        return _front.is_in_order(self, order)


def find(given: Any) -> Array | None:
    """`None` if it is no array on a GPU."""
    cupy = sys.modules.get("cupy")
    if cupy and isinstance(given, cupy.ndarray):
        # Its interface is slower, and fails for a dtype with a union.
        current = current_stream(given.data.device_id)
        return Array(given.data.ptr, given.shape, given.strides, given.dtype, True, current)
    interface = getattr(given, "__cuda_array_interface__", None)
    if interface is None:
        return None
    if interface.get("mask") is not None:
        raise ArgumentError("the array has a mask, which a kernel does not see", "pass its data")
    dtype = getattr(given, "dtype", None)
    if not isinstance(dtype, np.dtype):
        dtype = _described(interface)
    shape = tuple(map(int, interface["shape"]))
    strides = interface.get("strides") or _front.dense_strides(shape, dtype.itemsize, "C")
    address, is_read_only = interface["data"]
    # Numba says `None` of the default stream, which may have work under way.
    stream = (interface["stream"] or DEFAULT_STREAM) if "stream" in interface else None
    return Array(address or 0, shape, tuple(map(int, strides)), dtype, not is_read_only, stream)


def require(given: object, parameter: str) -> Array:
    array = find(given)
    if array is None:
        raise WrongTypeError(
            f"`{parameter}` is a {type(given).__name__}, and no array on a GPU",
            "pass a CuPy array, or another with `__cuda_array_interface__`",
        )
    return array


def _described(interface: dict[str, Any]) -> Dtype:
    descr = interface.get("descr")
    if interface["typestr"][1] != "V" or not descr:
        return _dtypes.as_dtype(interface["typestr"])
    # This takes the nameless entries for padding, as `np.dtype` does not.
    dtype: Dtype = np.lib.format.descr_to_dtype(descr)
    return dtype if dtype.names else _dtypes.as_dtype(interface["typestr"])


def cupy_for(purpose: str) -> Any:
    try:
        return sys.modules.get("cupy") or importlib.import_module("cupy")
    except ImportError as cause:
        raise DeviceError(
            f"{purpose} needs CuPy",
            "`pip install cupy-cuda13x`, or pass another library's array as `out=`",
        ) from cause


def new(shape: tuple[int, ...], dtype: Dtype, order: str) -> Any:
    cupy = cupy_for("a new array on a GPU")
    try:
        array = cupy.empty(shape, dtype, order)
    except ValueError as cause:
        raise DtypeError(
            f"CuPy has no arrays of {dtype}: {cause}", "make it the field of a record"
        ) from cause

    _own_arrays[id(array.data)] = array
    return array


def allocation_of(given: Any) -> tuple[Dtype, int] | None:
    """The dtype and the address of the array from `to_device` that this is, or is a view of."""
    base = getattr(given, "base", None)
    whole: Any = given if base is None else base
    own = _own_arrays.get(id(getattr(whole, "data", None)))
    if own is not whole or own is None:
        return None
    return own.dtype, own.data.ptr


def elements_at(pointer: object) -> Elements | None:
    """If it is the `.data` of an array from `to_device` that is still alive."""
    own = _own_arrays.get(id(pointer))
    if own is None:
        return None

    array = require(own, "array")
    return Elements(array.dtype, array.shape, array.is_in_order("C"))


def current_stream(gpu: int) -> int:
    """CuPy's, if that is in use. It has one for each GPU."""
    cupy = sys.modules.get("cupy")
    if not cupy:
        return DEFAULT_STREAM
    # Older versions of CuPy take no argument.
    ask = cupy.cuda.get_current_stream
    stream = ask() if gpu == current_gpu() else ask(gpu)
    return int(stream.ptr or DEFAULT_STREAM)


def current_gpu() -> int:
    cupy = sys.modules.get("cupy")
    return int(cupy.cuda.runtime.getDevice()) if cupy else 0
