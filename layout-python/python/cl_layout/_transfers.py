"""Transfers between numpy's arrays and pyopencl's."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _device_arrays, _devices, _dtypes, _front, _ordering
from ._devices import Link
from ._errors import ArgumentError, WrongTypeError
from ._front import Casting, Order
from ._ordering import Pending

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
    fields: Sequence[str] | None = None,
    order: Order = "K",
    casting: Casting = "equiv",
    async_: bool = False,
    wait_for: Iterable[cl.Event] | None = None,
) -> Array:
    """Converts `host`, of any strides, packing and byte order, into a pyopencl array.

    `host` may also be a dict of columns or a DataFrame, and rows of numbers for vectors.

    The array has the dtype that `match_dtype_to_c_struct` gives. A dtype from `dtypes_from` or a
    match keeps its layout. For a kernel with any other layout, pass that as `dtype`. Numbers are
    cast to its types only as `casting` allows, and only "unsafe" lets a value wrap or overflow.

    `order` is "C", which launches take, or "F". With "K", the array has Fortran's order if `host`
    is contiguous in that order, and otherwise C's.

    `out` is an array, a view or a plain buffer to write to in place of a new array. Other columns
    between its fields stay as they are, and with `fields` only those are written. For a buffer, the
    result is an array over it.

    The transfer follows the events of `out` and `wait_for`. With `async_` it goes on after the call,
    and is in the array's `events`. `host` must hold its data at the call, and keep it until then.
    """
    link = _devices.link_of(queue)
    if wait_for is not None:
        wait_for = _ordering.after_downloads(wait_for)
    array: Any = None if out is None or _device_arrays.is_buffer(out, "out") else out
    data, held = _front.upload_from(link, host, dtype, array, fields)

    if out is None:
        if allocator is not None and not callable(allocator):
            cause = f"`allocator` is a {type(allocator).__name__}"
            raise WrongTypeError(cause, "pass `dtype=` and `out=` by name")
        shape, new_order = _front.new_shape(data, held, order)
        array = _device_arrays.new(link, shape, held, new_order, allocator)
        array.queue = queue
    elif array is None:
        array = _device_arrays.over_buffer(link, out, held, _front.new_shape(data, held, "C")[0])
        _front.check_order(array, order)
    elif order != "K":
        _front.check_order(array, order)

    memory, side = _device_arrays.side_of(link, array, held)
    if async_:
        awaited = _ordering.follow_earlier_work(link, array, _ordering.after_reads(wait_for))
        started = link.stream.write(memory.int_ptr, side, data, casting, out is None)
        _ordering.add_events(link, array, awaited, started)
    else:
        _ordering.finish_earlier_work(link, array, wait_for)
        link.native.write(memory.int_ptr, side, data, casting, out is None)
        if not array.events and array.size:
            array.events.append(link.finished_event)

    if out is not None and array is not out and _device_arrays.elements_in(out):
        _device_arrays.set_elements(array, "C")
    result: Array = array
    return result


def to_host(
    array: Array | cl.MemoryObjectHolder,
    dtype: DTypeLike | None = None,
    out: NDArray[Any] | None = None,
    *,
    queue: cl.CommandQueue | None = None,
    fields: Sequence[str] | None = None,
    casting: Casting = "equiv",
    wait_for: Iterable[cl.Event] | None = None,
) -> NDArray[Any]:
    """Reads a pyopencl array or any view of one, once its events and `wait_for` have finished.

    With `dtype`, records are converted to its packing and byte order, and vectors to rows of its
    numbers. Fields are matched by name, and cast only as `casting` allows. With `fields`, only those
    are read. `out` is an array or view to fill and return in place of a new one, whose order would
    be Fortran's if `array` has that. Other columns between its fields stay as they are. `queue` is
    the array's own unless given.

    A plain buffer needs `queue`, and `dtype` or `out`. Its records have that dtype's match.
    """
    link, source = _source(array, dtype, out, queue)
    result, filled, held = _front.download_to(source, dtype, out, fields, casting)

    memory, side = _device_arrays.side_of(link, source, held)
    _ordering.finish_earlier_work(link, source, wait_for)
    for cast in link.native.read(memory.int_ptr, side, filled, casting, out is None):
        cast.finish()
    return result


def to_host_async(
    array: Array | cl.MemoryObjectHolder,
    dtype: DTypeLike | None = None,
    out: NDArray[Any] | None = None,
    *,
    queue: cl.CommandQueue | None = None,
    fields: Sequence[str] | None = None,
    casting: Casting = "equiv",
    wait_for: Iterable[cl.Event] | None = None,
) -> Pending:
    """Starts what `to_host` does, and adds it to the array's `events`.

    Leave `out` alone until the result's `wait` has given it back.
    """
    link, source = _source(array, dtype, out, queue)
    result, filled, held = _front.download_to(source, dtype, out, fields, casting)

    memory, side = _device_arrays.side_of(link, source, held)
    awaited = _ordering.follow_earlier_work(link, source, wait_for)
    started, casts = link.stream.read(memory.int_ptr, side, filled, casting, out is None)

    events = _ordering.add_events(link, source, awaited, started)
    return Pending(link, result, started, events, casts, is_wanted=out is not None)


def to_columns(
    array: Array | cl.MemoryObjectHolder,
    dtype: DTypeLike | None = None,
    *,
    queue: cl.CommandQueue | None = None,
    fields: Sequence[str] | None = None,
    casting: Casting = "equiv",
    wait_for: Iterable[cl.Event] | None = None,
) -> dict[str, NDArray[Any]]:
    """As `to_host`, but each field comes as a compact array of its own, and a vector as rows."""
    link, source = _source(array, dtype, None, queue)
    columns, held = _front.columns_to(source, dtype, fields)

    memory, side = _device_arrays.side_of(link, source, held)
    _ordering.finish_earlier_work(link, source, wait_for)
    for cast in link.native.read(memory.int_ptr, side, columns, casting, True):
        cast.finish()
    return columns


def _source(given: Any, dtype: DTypeLike | None, out: Any, queue: Any) -> tuple[Link, Any]:
    """`dtype` and `out` are the host's, and say what a plain buffer holds."""
    if not _device_arrays.is_buffer(given, "array"):
        if queue is None:
            queue = given.queue or _devices.spare_queue(given.context)
        return _devices.link_of(queue), given

    if dtype is None:
        dtype = getattr(out, "dtype", None)
    if queue is None or dtype is None:
        raise ArgumentError(
            "a plain buffer has no dtype and no queue",
            "call this with `(buffer, dtype, queue=queue)`",
        )

    link = _devices.link_of(queue)
    if elements := _device_arrays.elements_in(given):
        return link, _device_arrays.as_uploaded(link, given, elements, getattr(out, "shape", None))

    held = _device_arrays.match_in_buffer(link, _dtypes.as_dtype(dtype))
    return link, _device_arrays.over_buffer(link, given, held, getattr(out, "shape", None))
