"""A cache of bounded size, since a program can make dtypes without end."""

import threading
from collections import OrderedDict
from collections.abc import Hashable, Mapping
from typing import Generic, TypeVar

KEPT = 1024

Value = TypeVar("Value")


class Cache(Generic[Value]):
    """Keeps the `KEPT` entries that were used last. Threads may share it."""

    def __init__(self) -> None:
        self._entries: OrderedDict[Hashable, Value] = OrderedDict()
        self._adding = threading.Lock()

    def get(self, key: Hashable) -> Value | None:
        try:
            self._entries.move_to_end(key)
        except KeyError:
            return None
        return self._entries.get(key)

    def update(self, batch: Mapping[Hashable, Value]) -> None:
        """Only older entries make room, so a batch of any size stays whole until the next."""
        with self._adding:
            while batch and self._entries and len(self._entries) + len(batch) > KEPT:
                self._entries.popitem(last=False)
            self._entries.update(batch)
