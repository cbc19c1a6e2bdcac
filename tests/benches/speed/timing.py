"""Timing contestants against each other."""

import statistics
import time
from collections.abc import Callable


def race(rounds: int, *contestants: Callable[[], object]) -> list[float]:
    """Each one's median seconds. They take turns, and the first round does not count."""
    times: list[list[float]] = [[] for _ in contestants]
    for _ in range(1 + rounds):
        for own, work in zip(times, contestants, strict=True):
            start = time.perf_counter()
            result = work()
            own.append(time.perf_counter() - start)
            del result
    return [statistics.median(own[1:]) for own in times]
