"""From pyopencl's arrays and buffers to numpy's arrays, and to columns."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _device_arrays, _devices, _dtypes, _host_data, _native, _parts, _transfers
from ._devices import Link
from ._dtypes import Dtype
from ._errors import ArgumentError, DtypeError, WrongTypeError, listed
from ._parts import Casting, HostData
from ._transfers import Casts, Move, Pending

if TYPE_CHECKING:
    import pyopencl as cl
    from pyopencl.array import Array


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
    be Fortran's if `array` has that. Only the bytes of its fields change. `queue` is the array's own
    unless given.

    A plain buffer needs `queue`, and `dtype` or `out`. Its records have that dtype's match.
    """
    link, array, host, moves, casts = _plan(array, dtype, out, queue, fields, casting)
    _transfers.read(link, array, moves, out is None, wait_for)
    if casts:
        _transfers.finish_casts(casts)
    return host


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
    link, array, host, moves, casts = _plan(array, dtype, out, queue, fields, casting)
    started, events = _transfers.start_read(link, array, moves, out is None, wait_for)
    return Pending(link, host, started, events, casts)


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
    _parts.check_casting(casting)
    wanted = None if dtype is None else _dtypes.as_dtype(dtype)
    link, source = _source(array, wanted, None, queue)
    held = _some_fields(source.dtype, source.dtype.names if fields is None else fields, "array")
    wanted = held if wanted is None else wanted
    if fields is not None or not wanted.names:
        wanted = _some_fields(wanted, held.names, "dtype")
    columns = {}
    for name in wanted.names or ():
        column = _parts.Place(wanted).field(name)
        column = column.unfolded(_dtypes.vector_as_row(column.dtype))
        columns[name] = np.zeros(source.shape + column.shape, _native.copy_dtype(column.dtype))
    moves, casts = _split(link, source, dict(columns), held, casting)
    _transfers.read(link, source, moves, True, wait_for)
    _transfers.finish_casts(casts)
    return columns


def _plan(
    array: Any,
    dtype: DTypeLike | None,
    out: NDArray[Any] | None,
    queue: Any,
    fields: Sequence[str] | None,
    casting: Casting,
) -> tuple[Link, Any, NDArray[Any], list[Move], Casts]:
    """Gives the device's array, the host's, and what takes the records from one to the other."""
    if casting != "equiv":
        _parts.check_casting(casting)
    wanted = None if dtype is None else _dtypes.as_dtype(dtype)
    if out is not None:
        _check_output(out, wanted)
        wanted = out.dtype
    link, array = _source(array, wanted, None if out is None else out.shape, queue)
    held = array.dtype
    is_as_held = wanted is None and fields is None
    if fields is not None:
        held = _some_fields(held, fields, "array")
        wanted = _some_fields(held if wanted is None else wanted, held.names, "dtype")
        if out is None:
            wanted = np.dtype(
                [(name, _native.copy_dtype(wanted[name])) for name in held.names or ()]
            )
    elif wanted is None:
        wanted = _native.copy_dtype(held)
    is_whole = _parts.crosses_whole(wanted, held, casting)
    if out is None:
        if not is_whole and not wanted.names and not wanted.subdtype:
            if not wanted.itemsize:
                raise DtypeError(f"{wanted} has no length", "give it one, as in 'S16'")
            row = _parts.row_for(wanted, held)
            wanted = wanted if row is None else np.dtype((wanted, row.shape))
        # Parts leave the padding between them as it is.
        new = np.empty if is_whole else np.zeros
        out = filled = new(array.shape, wanted, _device_arrays.order_of(array))
    else:
        filled = out if fields is None else out[list(held.names)]
    if not is_whole:
        return link, array, out, *_split(link, array, filled, held, casting)
    if out.shape != array.shape:
        raise ArgumentError(
            f"the output has the shape {out.shape}, and the input {array.shape}",
            "give both one shape, and a dtype that is no sub-array",
        )
    device_type = _dtypes.stated(held)
    host_type = device_type if is_as_held else _dtypes.stated(filled.dtype)
    return link, array, out, [(filled, host_type, device_type, 0, ())], []


def _split(
    link: Link, array: Any, host: HostData, held: Dtype, casting: Casting
) -> tuple[list[Move], Casts]:
    splitter = _parts.Splitter(link.native, array.shape, casting, is_upload=False)
    return _transfers.downloads_of(splitter.split(host, held))


def _source(
    given: Any, dtype: Dtype | None, shape: tuple[int, ...] | None, queue: Any
) -> tuple[Link, Any]:
    """`dtype` and `shape` are the host's, and say what a plain buffer holds."""
    is_buffer = _device_arrays.is_buffer(given, "array")
    if is_buffer and (queue is None or dtype is None):
        raise ArgumentError(
            "a plain buffer has no dtype and no queue",
            "call this with `(buffer, dtype, queue=queue)`",
        )
    if queue is None:
        queue = given.queue or _devices.spare_queue(given.context)
    _devices.require(queue, "pyopencl", "CommandQueue", "queue")
    link = _devices.link_of(queue)
    if is_buffer and dtype is not None:
        held = _device_arrays.match_in_buffer(link, dtype)
        return link, _device_arrays.over_buffer(link, given, held, shape)
    return link, given


def _some_fields(dtype: Dtype, fields: Iterable[str] | None, parameter: str) -> Dtype:
    """They stay where they are in the record."""
    if not dtype.names:
        raise DtypeError(
            f"`{parameter}` has {dtype}, which has no fields", "read it whole, with `to_host`"
        )
    names = list(fields) if isinstance(fields, Iterable) and not isinstance(fields, str) else []
    if not names or any(name not in dtype.names for name in names) or len(set(names)) < len(names):
        raise ArgumentError(
            f"{fields!r} is no list of fields of `{parameter}`",
            f"list some of {listed(dtype.names)}, each once",
        )
    return dtype[names]


def _check_output(out: object, dtype: Dtype | None) -> None:
    if not isinstance(out, np.ndarray):
        raise WrongTypeError(f"`out` is a {type(out).__name__}", "pass a numpy array")
    if not out.flags.writeable:
        raise ArgumentError("`out` is read-only", "pass an array that can be written, or none")
    if dtype is not None and dtype != out.dtype:
        raise DtypeError(f"`out` has {out.dtype}, and not `dtype`", "pass only one of them")
    _host_data.refuse_masked(out, "out")
