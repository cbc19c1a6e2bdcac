"""Random dtypes in random views go up, are changed by name in a kernel, and come back."""

import os
import random

import cl_layout
import numpy as np
import pyopencl as cl
import pytest
from random_dtypes import (
    C_VECTORS,
    NUMBERS,
    change,
    check_downloads,
    check_update,
    fill,
    random_dtype,
    random_form,
    random_view,
)

COUNT = int(os.environ.get("CL_LAYOUT_DTYPES", "1000"))
PER_KERNEL = 25


def change_in_c(dtype, place, depth=0):
    """What `change` does, with each member reached by its name."""
    if dtype.shape:
        inner = np.dtype((dtype.base, dtype.shape[1:]))
        body = change_in_c(inner, f"{place}[i{depth}]", depth + 1)
        return f"for (int i{depth} = 0; i{depth} < {dtype.shape[0]} * one; i{depth}++) {{ {body} }}"
    if dtype.names and dtype not in C_VECTORS:
        places = {name: f"{place}.{'local_' if name == 'local' else name}" for name in dtype.names}
        return "\n".join(change_in_c(dtype[name], places[name], depth) for name in dtype.names)
    if dtype.names:
        return f"{place} += ({C_VECTORS[dtype]})(3);"
    half = f"(global half *)&{place}"
    return {
        "b": f"{place} = !{place};",
        "c": f"{place}.re += 3; {place}.im -= 3;",
        "S": f"{place}[1] = 'x';",
        "f": f"vstore_half(vload_half(0, {half}) + 3, 0, {half});" if dtype.itemsize == 2 else "",
    }.get(dtype.kind) or f"{place} += 3;"


def upload(rng, queue, host, matched):
    """In any form, to a new array or to one that exists."""
    given, casting = random_form(rng, host)
    options = {"async_": rng.random() < 0.5, "casting": casting, "dtype": matched}

    if rng.random() < 0.3:
        options["out"] = cl_layout.to_device(queue, np.zeros(host.shape, matched))
    elif rng.random() < 0.2:
        options["out"] = cl.Buffer(queue.context, 0, host.size * matched.itemsize)
    return cl_layout.to_device(queue, given, **options)


@pytest.mark.filterwarnings("ignore:C cannot use some names")
def test_kernels_change_by_name_what_numpy_changes(queue):
    rng, numbers = random.Random(16), np.random.default_rng(16)
    kinds = [*NUMBERS, "S3"], C_VECTORS, "local"
    dtypes = {f"T{index}": random_dtype(rng, 2, *kinds) for index in range(COUNT)}

    def to_device(host, **options):
        return cl_layout.to_device(queue, host, async_=rng.random() < 0.5, **options)

    def to_host(array, **options):
        if rng.random() < 0.5:
            return cl_layout.to_host_async(array, **options).wait()
        return cl_layout.to_host(array, **options)

    matches = cl_layout.match_dtypes(queue.device, dtypes, queue.context)
    # Oclgrind cannot run all that its optimiser makes of random types.
    options = "-cl-opt-disable" if queue.device.platform.name == "Oclgrind" else ""
    for start in range(0, COUNT, PER_KERNEL):
        names = list(dtypes)[start : start + PER_KERNEL]
        shapes = [[rng.randint(1, 3) for _ in range(rng.randint(0, 3))] for _ in names]
        hosts = [random_view(rng, dtypes[name], shape) for name, shape in zip(names, shapes)]
        for host in hosts:
            fill(host, numbers)
        arrays = [upload(rng, queue, host, matches[name][0]) for name, host in zip(names, hosts)]
        assert [array.dtype for array in arrays] == [matches[name][0] for name in names]

        source = "".join(matches[name][1] for name in names)
        source += f"kernel void change(int one{''.join(f', global {n} *in{n}' for n in names)}) {{"
        for name, host in zip(names, hosts):
            body = change_in_c(dtypes[name], f"in{name}[n]")
            source += f"\nfor (int n = 0; n < {host.size} * one; n++) {{ {body} }}"
        kernel = cl.Program(queue.context, source + "}").build(options).change
        kernel(queue, (1,), None, np.int32(1), *(array.data for array in arrays))

        for host, array in zip(hosts, arrays):
            change(host)
            flips = tuple(slice(None, None, rng.choice([1, -1, 2])) for _ in host.shape)
            view = array[flips] if flips else array
            check_downloads(rng, to_host, cl_layout.to_columns, view, host[(*flips, ...)])
            check_update(rng, to_device, array, host)
