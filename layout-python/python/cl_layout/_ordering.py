"""Keeping transfers in order with pyopencl's events."""

from __future__ import annotations

import sys
import weakref
from collections.abc import Iterable
from typing import Any

from numpy.typing import NDArray

from . import _native
from ._casts import Cast
from ._devices import Link
from ._errors import ArgumentError, DeviceError, WrongTypeError


class Pending:
    """A download under way. If it has an `out`, dropping it waits until that is filled."""

    def __init__(
        self,
        link: Link,
        host: NDArray[Any],
        started: _native.Started,
        events: list[Any],
        casts: list[Cast],
        is_wanted: bool,
    ) -> None:
        self._link, self._host, self._started, self._casts = link, host, started, casts
        self._is_wanted = is_wanted
        #: pyopencl's events of the device's part. The array is complete only after `wait`.
        self.events = events
        if is_wanted and events:
            _filling[events[-1].int_ptr] = self

    def is_done(self) -> bool:
        """Whether the device's part is over."""
        return self._started.is_done()

    def wait(self) -> NDArray[Any]:
        """Gives the array once it holds the records, or raises what has gone wrong."""
        self._is_wanted = False
        try:
            self._started.wait()
        finally:
            self._link.release_finished()

        for cast in self._casts:
            cast.finish()
        self._casts = []
        return self._host

    def __del__(self) -> None:
        if self._is_wanted and not sys.is_finalizing():
            self.wait()


#: The downloads that have an `out`, by the handles of their last events.
_filling: weakref.WeakValueDictionary[int, Pending] = weakref.WeakValueDictionary()


def follow_earlier_work(link: Link, array: Any, wait_for: Any) -> list[Any]:
    """Has the link's stream wait for the array's events and `wait_for`, and gives them."""
    others = _events(wait_for)
    if others and any(event.context != link.context for event in others):
        raise ArgumentError(
            "an event of `wait_for` belongs to another context than the queue",
            "call its `wait` first, and leave it out",
        )

    awaited = events = _native.events_in([array.events], others)
    if link.unordered_queue is not None:
        events = [*awaited, sys.modules["pyopencl"].enqueue_marker(link.unordered_queue)]

    if handles := [event.int_ptr for event in events if event is not link.finished_event]:
        link.stream.wait_for(handles)
    return awaited


def add_events(link: Link, array: Any, awaited: list[Any], started: _native.Started) -> list[Any]:
    """Puts those of `started` among the array's, in place of what it has `awaited`, and gives them."""
    cl = sys.modules["pyopencl"]
    events = [cl.Event.from_int_ptr(handle) for handle in started.handles()]
    if not events:
        return events

    _native.replace_events([array.events], awaited, events[0])
    array.events.extend(events[1:])
    if link.unordered_queue is not None:
        # So that the queue's `finish` covers the transfer.
        cl.enqueue_marker(link.unordered_queue, wait_for=events[-1:])

    link.keep_until(events[-1], array.base_data)
    return events


def after_downloads(wait_for: Any) -> list[Any]:
    """A `Pending` fills its `out` only in `wait`, and an upload that follows it may read that."""
    events = _events(wait_for)

    for event in events:
        if pending := _filling.get(event.int_ptr):
            pending.wait()
    return events


def after_reads(wait_for: Any) -> list[Any]:
    """An upload may read the host's array at once, and one of these may be what fills it."""
    events = _events(wait_for)

    for event in events:
        kinds = sys.modules["pyopencl"].command_type
        reads = kinds.READ_BUFFER, kinds.READ_BUFFER_RECT, kinds.READ_IMAGE, kinds.MAP_BUFFER
        if event.command_type in reads:
            event.wait()
    return events


def finish_earlier_work(link: Link, array: Any, wait_for: Any) -> None:
    try:
        if wait_for is not None:
            for event in _events(wait_for):
                event.wait()

        events = array.events
        if events and (len(events) > 1 or events[0] is not link.finished_event):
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
