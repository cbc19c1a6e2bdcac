"""`cl_layout.cuda` against CuPy. Each makes a new array, and waits until it is there."""

from typing import Any

import cupy
import numpy as np
from cl_layout import cuda
from timing import race

# Packed, as a file would hold it: 33 bytes, and 36 on the GPU.
RECORD = np.dtype(
    [("pos", "f4", 3), ("vel", "f4", 3), ("kind", "u1"), ("mass", "f4"), ("id", "u4")]
)


def asarray(host: Any) -> Any:
    return cupy.asarray(host, blocking=True)


def compare(count: int, rounds: int) -> None:
    host = np.random.default_rng(1).integers(1, 64, count * RECORD.itemsize, "u1").view(RECORD)
    array = cuda.to_device(host)
    matched = host.astype(array.dtype)
    assert np.array_equal(array.get(), matched)
    assert np.array_equal(cuda.to_host(array, RECORD), host)

    ours, with_astype, alone = race(
        rounds,
        lambda: cuda.to_device(host),
        lambda: asarray(host.astype(array.dtype)),
        lambda: asarray(matched),
    )
    back, converted_back, get = race(
        rounds, lambda: cuda.to_host(array), lambda: cuda.to_host(array, RECORD), array.get
    )
    print(f"{count} records")
    for job, seconds, peer, peer_seconds in [
        ("to_device, converting", ours, "astype and asarray", with_astype),
        ("to_device, converting", ours, "asarray, matched", alone),
        ("to_host, matched", back, "get", get),
        ("to_host, converting", converted_back, "get", get),
    ]:
        print(f"  {job:22} {seconds * 1e3:9.3f} ms  {peer_seconds / seconds:6.2f} x {peer}")


if __name__ == "__main__":
    compare(1000, 301)
    compare((16 << 20) // RECORD.itemsize, 11)
    compare((512 << 20) // RECORD.itemsize, 3)
