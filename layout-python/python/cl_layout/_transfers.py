"""Moving the parts of a transfer, at once or on a stream, in order with pyopencl's events."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _devices, _dtypes, _native
from ._devices import Link
from ._errors import ArgumentError, DeviceError, Error, WrongTypeError
from ._parts import Part

#: A host's array and its type, then the device's type, and its offset and further strides in a record.
Move = tuple[NDArray[Any], _native.Type, _native.Type, int, tuple[int, ...]]


class Destination(Enum):
    """What an upload writes to."""

    #: Only the bytes of its fields may change.
    IN_USE = auto()
    #: Whole records are written, with zeros for padding.
    NEW = auto()
    #: It is zeroed first, for the padding between the parts.
    NEW_IN_PARTS = auto()


class Pending:
    """A download under way. If it is dropped, the download may never reach its array."""

    def __init__(
        self,
        link: Link,
        host: NDArray[Any],
        started: list[_native.Started],
        events: list[Any],
        casts: Casts,
    ) -> None:
        self._link, self._host, self._started, self._casts = link, host, started, casts
        #: pyopencl's events of the device's part. The array is complete only after `wait`.
        self.events = events

    def is_done(self) -> bool:
        """Whether the device's part is over."""
        return all(started.is_done() for started in self._started)

    def wait(self) -> NDArray[Any]:
        """Gives the array once it holds the records, or raises what has gone wrong."""
        failures = []
        # After a failure too, no part may go on writing to the array.
        for started in self._started:
            try:
                started.wait()
            except Error as failure:
                failures.append(failure)
        self._link.release_finished()
        if failures:
            raise failures[0]
        finish_casts(self._casts)
        self._casts = []
        return self._host


#: Each array to fill, and the one in the device's type that it is filled from.
Casts = list[tuple[NDArray[Any], NDArray[Any]]]


def uploads_of(parts: list[Part]) -> list[Move]:
    return [_move(part, _cast(part) if part.is_cast else part.host) for part in parts]


def downloads_of(parts: list[Part]) -> tuple[list[Move], Casts]:
    moves, casts = [], []
    for part in parts:
        host = part.host
        if part.is_cast:
            host = np.empty(host.shape, part.place.dtype)
            casts.append((part.host, host))
        moves.append(_move(part, host))
    return moves, casts


def finish_casts(casts: Casts) -> None:
    for target, source in casts:
        try:
            np.copyto(target, source, "unsafe")
        except (TypeError, ValueError, OverflowError) as cause:
            raise ArgumentError(
                f"the array has a value that is no {target.dtype}: {cause}",
                f"read it as {source.dtype}",
            ) from cause


def _cast(part: Part) -> NDArray[Any]:
    try:
        return part.host.astype(part.place.dtype)
    except (TypeError, ValueError, OverflowError) as cause:
        raise ArgumentError(
            f"{part.place} has a value that is no {part.place.dtype}: {cause}", "fix the value"
        ) from cause


def _move(part: Part, host: NDArray[Any]) -> Move:
    place = part.place
    return (
        host,
        _dtypes.stated(host.dtype),
        _dtypes.stated(place.dtype),
        place.offset,
        place.strides,
    )


def write(
    link: Link, array: Any, moves: list[Move], destination: Destination, wait_for: Any
) -> None:
    _keep, handle, offset = _memory_of(array, link)
    _finish_earlier_work(array, link, wait_for)
    if handle and destination is Destination.NEW_IN_PARTS:
        link.stream.zero(handle).wait()
    for side, host, host_type in _sides(array, handle, offset, moves):
        link.native.write(side, host, host_type, destination is not Destination.IN_USE)
    if handle:
        array.events.append(link.finished_event)


def read(link: Link, array: Any, moves: list[Move], is_new: bool, wait_for: Any) -> None:
    _keep, handle, offset = _memory_of(array, link)
    _finish_earlier_work(array, link, wait_for)
    for side, host, host_type in _sides(array, handle, offset, moves):
        link.native.read(side, host, host_type, is_new)


def start_write(
    link: Link, array: Any, moves: list[Move], destination: Destination, wait_for: Any
) -> None:
    _keep, handle, offset = _memory_of(array, link)
    cl = sys.modules["pyopencl"]
    others = _events(wait_for)
    # The host's array may be read at once, and one of these may be what fills it.
    kinds = cl.command_type
    filling = (kinds.READ_BUFFER, kinds.READ_BUFFER_RECT, kinds.READ_IMAGE, kinds.MAP_BUFFER)
    for event in others:
        if event.command_type in filling:
            event.wait()
    with _Ordered(link, array, others) as started:
        if handle and destination is Destination.NEW_IN_PARTS:
            started.append(link.stream.zero(handle))
        for side, host, host_type in _sides(array, handle, offset, moves):
            started.append(
                link.stream.write(side, host, host_type, destination is not Destination.IN_USE)
            )


def start_read(
    link: Link, array: Any, moves: list[Move], is_new: bool, wait_for: Any
) -> tuple[list[_native.Started], list[Any]]:
    """Gives the work, and its events."""
    _keep, handle, offset = _memory_of(array, link)
    ordered = _Ordered(link, array, _events(wait_for))
    with ordered as started:
        for side, host, host_type in _sides(array, handle, offset, moves):
            started.append(link.stream.read(side, host, host_type, is_new))
    return started, ordered.events


def _sides(
    array: Any, handle: int, offset: int, moves: list[Move]
) -> Iterator[tuple[Any, NDArray[Any], _native.Type]]:
    """Each move as the library takes it: the device's side, then the host's array and type."""
    for host, host_type, device_type, inner_offset, strides in moves:
        yield (handle, device_type, offset + inner_offset, array.strides + strides), host, host_type


class _Ordered:
    """Puts what is started within it after the array's events and `others`, and into the former."""

    def __init__(self, link: Link, array: Any, others: list[Any]) -> None:
        if any(event.context != link.context for event in others):
            raise ArgumentError(
                "an event of `wait_for` belongs to another context than the queue",
                "call its `wait` first, and leave it out",
            )
        self._link, self._array = link, array
        self._awaited = _native.events_in([array.events], others)
        self._started: list[_native.Started] = []
        self.events: list[Any] = []

    def __enter__(self) -> list[_native.Started]:
        link, awaited = self._link, self._awaited
        if link.unordered_queue is not None:
            awaited = [*awaited, sys.modules["pyopencl"].enqueue_marker(link.unordered_queue)]
        if handles := [event.int_ptr for event in awaited if event is not link.finished_event]:
            link.stream.wait_for(handles)
        return self._started

    def __exit__(self, *_: object) -> None:
        """After an error too, since what was started goes on."""
        link, array, cl = self._link, self._array, sys.modules["pyopencl"]
        handles = [handle for started in self._started for handle in started.handles()]
        self.events = [cl.Event.from_int_ptr(handle) for handle in handles]
        if not handles:
            return
        _native.replace_events([array.events], self._awaited, self.events[0])
        array.events.extend(self.events[1:])
        if link.unordered_queue is not None:
            # So that the queue's `finish` covers the transfer.
            cl.enqueue_marker(link.unordered_queue, wait_for=self.events[-1:])
        link.keep_until(self.events[-1], array.base_data)


def _events(wait_for: Any) -> list[Any]:
    if wait_for is None:
        return []
    remedy = "pass a list of pyopencl's events, such as the `events` of an array or a `Pending`"
    if not isinstance(wait_for, Iterable):
        raise WrongTypeError(f"`wait_for` is a {type(wait_for).__name__}", remedy)
    events = list(wait_for)
    for event in events:
        if not isinstance(event, sys.modules["pyopencl"].Event):
            raise WrongTypeError(f"`wait_for` holds a {type(event).__name__}", remedy)
    return events


def _finish_earlier_work(array: Any, link: Link, wait_for: Any) -> None:
    try:
        if wait_for is not None:
            for event in _events(wait_for):
                event.wait()
        if array.events:
            array.finish()
        if link.unordered_queue is not None:
            link.unordered_queue.finish()
    except sys.modules["pyopencl"].Error as cause:
        failure = DeviceError(
            f"the work that this transfer follows has failed: {cause}",
            "its results are lost: call `array.events.clear()`, and write the array again",
        )
        failure.status = cause.code
        raise failure from cause
    if link.under_way:
        link.release_finished()


def _memory_of(array: Any, link: Link) -> tuple[object, int, int]:
    """What to keep alive, the buffer's handle or zero, and the array's offset in it."""
    if array.context is not None and array.context != link.context:
        raise ArgumentError(
            "the array belongs to another context than the queue",
            "use a queue of `array.context`, or copy through the host",
        )
    memory = array.base_data
    if memory is None or not array.size:
        return None, 0, 0
    if not isinstance(memory, sys.modules["pyopencl"].MemoryObjectHolder):
        if hasattr(memory, "svm_ptr"):
            memory = memory.as_buffer(link.context)
        _devices.require(memory, "pyopencl", "MemoryObjectHolder", "array.base_data")
    if array.offset < 0:
        raise ArgumentError(f"the array has the offset {array.offset}", "slice it within bounds")
    return memory, memory.int_ptr, array.offset
