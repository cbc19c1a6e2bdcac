"""The benchmark's peers in Python. Each prints its seconds."""

import json
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pyopencl as cl
import pyopencl.cltypes
import pyopencl.tools

FIELDS = [("pos", "f4", 3), ("vel", "f4", 3), ("mass", "f4"), ("id", "u4")]
HOST = np.dtype(FIELDS)
DEVICE = np.dtype(
    {
        "names": ["pos", "vel", "mass", "id"],
        "formats": [("f4", 3), ("f4", 3), "f4", "u4"],
        "offsets": [0, 16, 32, 36],
        "itemsize": 48,
    }
)


def median_seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(4):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def open_device(name: str) -> Any:
    devices = [device for platform in cl.get_platforms() for device in platform.get_devices()]
    return next(device for device in devices if device.name.strip() == name)


def particles(count: int) -> float:
    """Converts with numpy into memory that is reused."""
    host = np.random.default_rng(1).random(8 * count, dtype="f4").view(HOST)
    converted = np.zeros(count, DEVICE)
    return median_seconds(lambda: np.copyto(converted, host))


def offsets(description: str, device_name: str) -> float:
    device = open_device(device_name)
    context = cl.Context([device])
    start = time.perf_counter()
    for struct in json.loads(description)["types"]:
        fields = [(f["name"], getattr(pyopencl.cltypes, f["type"])) for f in struct["fields"]]
        pyopencl.tools.match_dtype_to_c_struct(device, struct["name"], np.dtype(fields), context)
    return time.perf_counter() - start


if __name__ == "__main__":
    job, subject, *device = sys.argv[1:]
    if job == "offsets":
        print(offsets(subject, device[0]))
    else:
        print(particles(int(subject)))
