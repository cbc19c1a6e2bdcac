"""From numpy's arrays, and from columns, to pyopencl's."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _device_arrays, _devices, _dtypes, _host_data, _matches, _parts, _transfers
from ._device_arrays import Order
from ._errors import ArgumentError, DtypeError, WrongTypeError
from ._parts import Casting
from ._transfers import Destination, Move

if TYPE_CHECKING:
    import pyopencl as cl
    from pyopencl.array import Array


def to_device(
    queue: cl.CommandQueue,
    host: ArrayLike | Mapping[str, Any],
    allocator: Any = None,
    *,
    dtype: DTypeLike | None = None,
    out: Array | cl.MemoryObjectHolder | None = None,
    order: Order = "K",
    casting: Casting = "equiv",
    async_: bool = False,
    wait_for: Iterable[cl.Event] | None = None,
) -> Array:
    """Converts `host`, of any strides, packing and byte order, into a pyopencl array.

    `host` may also be a dict of columns or a DataFrame, and rows of numbers for vectors.

    The array has the dtype that `match_dtype_to_c_struct` gives. A dtype from `dtypes_from` or a
    match keeps its layout. For a kernel with any other layout, pass that as `dtype`. Numbers are
    cast to its types only as `casting` allows.

    `order` is "C", which launches take, or "F". With "K", the array has Fortran's order if `host`
    is contiguous in that order, and otherwise C's.

    `out` is an array, a view or a plain buffer to write to in place of a new array, and only the
    bytes of its fields change. For a buffer, the result is an array over it.

    The transfer follows the events of `out` and `wait_for`. With `async_` it goes on after the call,
    and is in the array's `events`. `host` must hold its data at the call, and keep it until then.
    """
    _devices.require(queue, "pyopencl", "CommandQueue", "queue")
    link = _devices.link_of(queue)
    if allocator is not None and out is None and not callable(allocator):
        raise WrongTypeError(
            f"`allocator` is a {type(allocator).__name__}", "pass `dtype=` and `out=` by name"
        )
    if casting != "equiv":
        _parts.check_casting(casting)
    target = None if dtype is None else _dtypes.as_dtype(dtype)
    array: Any = None
    if out is not None and not _device_arrays.is_buffer(out, "out"):
        array = out
        if target is not None and target != array.dtype:
            raise DtypeError(f"`out` has {array.dtype}, and not `dtype`", "pass only one of them")
        target = array.dtype
    data = host if type(host) is np.ndarray else _host_data.read(host, target)

    match = None
    if target is None:
        match = _matches.match_of(link.device, link.context, _host_data.dtype_of(data))
        match.moves.warn_if_a_kernel_differs()
        target = match.new_dtype()
    moves: list[Move]
    if isinstance(data, np.ndarray) and (
        match or _parts.crosses_whole(data.dtype, target, casting)
    ):
        shape, destination = data.shape, Destination.NEW
        if match:
            moves = [(data, match.host_type, match.device_type, 0, ())]
        else:
            moves = [(data, _dtypes.stated(data.dtype), _dtypes.stated(target), 0, ())]
        if array is not None and array.shape != shape:
            raise ArgumentError(
                f"the output has the shape {array.shape}, and the input {shape}",
                "give both one shape, and a dtype that is no sub-array",
            )
    else:
        if target.subdtype:
            raise DtypeError(f"{target} is a sub-array", "name its items' dtype, or a vector")
        shape = _parts.records_shape(data, target) if array is None else array.shape
        destination = Destination.NEW_IN_PARTS
        splitter = _parts.Splitter(link.native, shape, casting, is_upload=True)
        moves = _transfers.uploads_of(splitter.split(data, target))

    is_alike = isinstance(data, np.ndarray) and data.shape == shape
    new_order = _device_arrays.upload_order(order, data if is_alike else None)

    if out is None:
        array = _device_arrays.new(link, shape, target, new_order, allocator)
        array.queue = queue
    else:
        destination = Destination.IN_USE
        if array is None:
            array = _device_arrays.over_buffer(link, out, target, shape)
        if order != "K" and not getattr(array.flags, f"{order.lower()}_contiguous"):
            raise _device_arrays.out_in_other_order(order)
        if array is not out and _device_arrays.elements_in(out):
            _device_arrays.set_elements(array, "C")

    write = _transfers.start_write if async_ else _transfers.write
    write(link, array, moves, destination, wait_for)
    result: Array = array
    return result
