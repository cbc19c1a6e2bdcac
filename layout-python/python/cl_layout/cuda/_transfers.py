"""Transfers between numpy's arrays and those on a GPU."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .. import _front, _pinned
from .._errors import ArgumentError, WrongTypeError
from .._front import Casting, Order
from . import _arrays, _matches
from ._toolkit import toolkit


def to_device(
    host: ArrayLike | Mapping[str, Any],
    dtype: DTypeLike | None = None,
    out: Any = None,
    *,
    fields: Sequence[str] | None = None,
    order: Order = "K",
    casting: Casting = "equiv",
) -> Any:
    """As `cl_layout.to_device`, for a new CuPy array or any `out` with `__cuda_array_interface__`.

    The copy follows the work on CuPy's current stream, or on that of `out`, and has ended when this
    returns.
    """
    if type(host) is not np.ndarray and _arrays.find(host) is not None:
        raise WrongTypeError("`host` is on a GPU already", "pass a numpy array")

    target = None if out is None else _arrays.require(out, "out")
    data, held = _front.upload_from(_matches, host, dtype, target, fields)

    array = out
    if target is None:
        shape, new_order = _front.new_shape(data, held, order)
        array = _arrays.new(shape, held, new_order)
        target = _arrays.require(array, "out")
    elif not target.is_writable:
        raise ArgumentError("`out` is read-only", "pass an array that can be written")
    elif order != "K":
        _front.check_order(target, order)

    side = held, target.shape, target.strides, target.address, _arrays.allocation_of(out)
    toolkit().write(target.stream, side, data, casting, out is None)
    return array


def to_host(
    array: Any,
    dtype: DTypeLike | None = None,
    out: NDArray[Any] | None = None,
    *,
    fields: Sequence[str] | None = None,
    casting: Casting = "equiv",
) -> NDArray[Any]:
    """As `cl_layout.to_host`, for any array with `__cuda_array_interface__`.

    The copy follows the work on the array's stream.
    """
    source = _arrays.require(array, "array")
    result, filled, held = _front.download_to(source, dtype, out, fields, casting)

    side = held, source.shape, source.strides, source.address, None
    for cast in toolkit().read(source.stream, side, filled, casting, out is None):
        cast.finish()
    return result


def to_columns(
    array: Any,
    dtype: DTypeLike | None = None,
    *,
    fields: Sequence[str] | None = None,
    casting: Casting = "equiv",
) -> dict[str, NDArray[Any]]:
    """As `to_host`, but each field comes as a compact array of its own."""
    source = _arrays.require(array, "array")
    columns, held = _front.columns_to(source, dtype, fields)

    side = held, source.shape, source.strides, source.address, None
    for cast in toolkit().read(source.stream, side, columns, casting, True):
        cast.finish()
    return columns


def pinned(shape: int | tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """As `cl_layout.pinned`, in CuPy's page-locked memory."""
    cupy = _arrays.cupy_for("page-locked memory")

    def lock(size: int) -> tuple[int, object]:
        memory = cupy.cuda.alloc_pinned_memory(size)
        return memory.ptr, memory

    return _pinned.zeros(shape, dtype, lock, RuntimeError)
