"""The Python package against pyopencl, on the device of the given name. Each makes a new array."""

import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import cl_layout
import numpy as np
import pyopencl as cl
import pyopencl.array
from peers import open_device
from pyopencl import cltypes

# Packed, as a file would hold it: 41 bytes, and 48 on the device.
RECORD = np.dtype(
    [("pos", cltypes.float3), ("vel", cltypes.float3), ("kind", "u1"), ("mass", "f4"), ("id", "u4")]
)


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


def compare(queue: Any, count: int, rounds: int) -> None:
    noise = np.random.default_rng(1).integers(1, 64, count * RECORD.itemsize, dtype="u1")
    host = noise.view(RECORD)
    for vector in ["pos", "vel"]:
        host[vector]["padding0"] = 0  # The fourth lane is no data, and is not sent.
    array = cl_layout.to_device(queue, host)
    matched = host.astype(array.dtype)
    assert np.array_equal(array.get(), matched)
    assert np.array_equal(cl_layout.to_host(array, RECORD), host)

    converting, with_astype, plain, theirs = race(
        rounds,
        lambda: cl_layout.to_device(queue, host),
        lambda: pyopencl.array.to_device(queue, host.astype(array.dtype)),
        lambda: cl_layout.to_device(queue, matched),
        lambda: pyopencl.array.to_device(queue, matched),
    )
    back, converted_back, get = race(
        rounds,
        lambda: cl_layout.to_host(array),
        lambda: cl_layout.to_host(array, RECORD),
        array.get,
    )
    print(f"{count} records")
    for job, seconds, peer, peer_seconds in [
        ("to_device, converting", converting, "astype and to_device", with_astype),
        ("to_device, converting", converting, "to_device, matched", theirs),
        ("to_device, matched", plain, "to_device, matched", theirs),
        ("to_host, converting", converted_back, "get", get),
        ("to_host, matched", back, "get", get),
    ]:
        print(f"  {job:22} {seconds * 1e3:9.3f} ms  {peer_seconds / seconds:6.2f} x {peer}")


def main() -> None:
    queue = cl.CommandQueue(cl.Context([open_device(sys.argv[1])]))
    compare(queue, 1000, 301)
    compare(queue, (512 << 20) // RECORD.itemsize, 3)


if __name__ == "__main__":
    main()
