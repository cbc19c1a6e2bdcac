"""Converting records on their way to a GPU and back."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .. import _device_arrays, _dtypes, _host_data
from .._device_arrays import Order
from .._errors import ArgumentError, DtypeError, WrongTypeError
from . import _arrays
from ._matches import match_of
from ._toolkit import toolkit


def to_device(
    host: ArrayLike, dtype: DTypeLike | None = None, out: Any = None, *, order: Order = "K"
) -> Any:
    """Uploads `host`, of any strides, packing and byte order, and returns a CuPy array.

    The array has `dtype`, or else the layout of `match_dtype_to_c_struct`. Fields go by name, and
    are never cast. With `out`, any array that has `__cuda_array_interface__`, only the bytes of its
    fields are written. The copy follows the work on CuPy's current stream, or on that of `out`, and
    has ended when this returns. `order` is as for `cl_layout.to_device`.
    """
    if _arrays.find(host) is not None:
        raise WrongTypeError("`host` is on a GPU already", "pass a numpy array")
    records = _host_data.read(host, None)
    if isinstance(records, dict):
        raise WrongTypeError("`host` has columns", "pass an array of records, as from `np.rec`")

    new_order = _device_arrays.upload_order(order, records)
    is_new = out is None
    if is_new:
        if dtype is None:
            match = match_of(records.dtype)
            match.moves.warn_if_a_kernel_differs()
            dtype = match.new_dtype()
        out = _arrays.new(records.shape, _dtypes.as_dtype(dtype), new_order)

    target = _arrays.require(out, "out")
    if order != "K" and not target.is_in_order(order):
        raise _device_arrays.out_in_other_order(order)
    _refuse_other(dtype, target.dtype)
    _refuse_other_shape(records.shape, target.shape)
    if not target.is_writable:
        raise ArgumentError("`out` is read-only", "pass an array that can be written")
    if not _is_native(target.dtype):
        raise DtypeError(f"{target.dtype} has the other byte order than a GPU", "use the GPU's")

    toolkit().write(target.side(), records, _dtypes.stated(records.dtype), is_new)
    return out


def to_host(
    array: Any, dtype: DTypeLike | None = None, out: NDArray[Any] | None = None
) -> NDArray[Any]:
    """Downloads any array that has `__cuda_array_interface__`, after the work on its stream.

    The result has `dtype`, with the same fields in any packing and byte order, or else the array's
    own. In `out`, which may have any strides, only the bytes of its fields are written.
    """
    source = _arrays.require(array, "array")
    is_new = out is None
    if out is None:
        item = source.dtype if dtype is None else _dtypes.as_dtype(dtype)
        out = np.empty(source.shape, item, _device_arrays.order_of(source))
    elif not isinstance(out, np.ndarray):
        raise WrongTypeError(f"`out` is a {type(out).__name__}", "pass a numpy array")
    elif not out.flags.writeable:
        raise ArgumentError("`out` is read-only", "pass an array that can be written")
    else:
        _host_data.refuse_masked(out, "out")
        _refuse_other(dtype, out.dtype)
    _refuse_other_shape(out.shape, source.shape)
    toolkit().read(source.side(), out, _dtypes.stated(out.dtype), is_new)
    return out


def _is_native(dtype: _dtypes.Dtype) -> bool:
    """numpy's `isnative` does not look into sub-arrays."""
    item = _dtypes.element(dtype)
    return all(_is_native(item[name]) for name in item.names) if item.names else item.isnative


def _refuse_other(dtype: DTypeLike | None, of_out: _dtypes.Dtype) -> None:
    if dtype is not None and _dtypes.as_dtype(dtype) != of_out:
        raise ArgumentError(f"`out` has {of_out}, and `dtype` is another", "leave `dtype` out")


def _refuse_other_shape(host: tuple[int, ...], device: tuple[int, ...]) -> None:
    if host != device:
        raise ArgumentError(
            f"the host's array has the shape {host}, and the GPU's {device}", "give them one shape"
        )
