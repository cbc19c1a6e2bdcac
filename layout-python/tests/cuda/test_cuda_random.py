"""Random dtypes in random views go up, are changed by name in a CUDA kernel, and come back."""

import os
import random
from concurrent.futures import ThreadPoolExecutor

import cupy
import numpy as np
import pytest
import random_dtypes as shared
from cl_layout import cuda
from random_dtypes import leaves

COUNT = int(os.environ.get("CL_LAYOUT_DTYPES", "100"))
PER_PROGRAM = 10


def random_view(rng, shape):
    """A larger array's shape, and what takes a view of `shape` with gaps and turned axes from it."""
    axes = rng.sample(range(len(shape)), len(shape))
    steps = [rng.choice([1, 1, -1, 2, -3]) for _ in shape]
    index = tuple(slice(None, None, step) for step in steps)
    whole = tuple(shape[axis] * abs(steps[axis]) for axis in axes)
    return whole, lambda array: array.transpose(np.argsort(axes).tolist())[index]


def assign(target, source):
    for to, values in zip(leaves(target), source, strict=True):
        to[...] = values


def assert_holds(array, values):
    for leaf, expected in zip(leaves(array), values, strict=True):
        np.testing.assert_array_equal(leaf, expected)


def change_in_cuda(dtype, place):
    if dtype.shape:
        indices = ("".join(f"[{at}]" for at in index) for index in np.ndindex(dtype.shape))
        return "".join(change_in_cuda(dtype.base, place + index) for index in indices)
    if dtype.names:
        return "".join(change_in_cuda(dtype[name], f"{place}.{name}") for name in dtype.names)
    if dtype.kind == "f" and dtype.itemsize == 2:
        return f"{place} = __float2half(__half2float({place}) + 3);\n"
    return {"b": f"{place} = !{place};\n", "c": f"{place}.re += 3; {place}.im -= 3;\n"}.get(
        dtype.kind, f"{place} += 3;\n"
    )


def noise(numbers, shape, dtype):
    size = int(np.prod(shape)) * dtype.itemsize
    data = numbers.integers(0, 2, size, "u1")
    return data, np.ndarray(shape, dtype, data)


def round_trip(rng, dtype, kernel):
    numbers = np.random.default_rng(rng.getrandbits(32))
    shape = tuple(rng.randint(1, 4) for _ in range(rng.randint(1, 3)))
    host = shared.random_view(rng, dtype, shape)
    shared.fill(host, numbers)

    given, casting = shared.random_form(rng, host)
    matched = cuda.match_dtype_to_c_struct("Record", dtype)[0]
    array = cuda.to_device(given, matched, order="C", casting=casting)
    kernel(1, host.size, array)

    shared.change(host)
    shared.check_downloads(rng, cuda.to_host, cuda.to_columns, array, host)
    shared.check_update(rng, cuda.to_device, array, host)
    expected = leaves(host)

    # numpy says which bytes of a view on the host may change.
    whole, view_of = random_view(rng, shape)
    data, out = noise(numbers, whole, dtype)
    model = data.copy()
    assign(view_of(np.ndarray(whole, dtype, model)), expected)
    cuda.to_host(array, out=view_of(out))
    np.testing.assert_array_equal(data, model)

    # The same for a view on the GPU, whose bytes CuPy moves.
    whole, view_of = random_view(rng, shape)
    data, records = noise(numbers, whole, array.dtype)
    memory = cupy.asarray(data.reshape(*whole[:-1], -1))
    view = view_of(memory.view(array.dtype))
    cuda.to_device(host, out=view)
    assign(view_of(records), leaves(host))
    np.testing.assert_array_equal(memory.get().ravel(), data)
    assert_holds(cuda.to_host(view, dtype), leaves(host))


def try_program(seed):
    rng = random.Random(seed)
    dtypes = {
        f"D{index}": shared.random_dtype(rng, 2, [*shared.NUMBERS, "c16"])
        for index in range(PER_PROGRAM)
    }
    source = "".join(
        f"__global__ void change{name}({name} *all) {{ {name} &r = all[threadIdx.x];\n"
        f"{change_in_cuda(dtype, 'r')}}}\n"
        for name, dtype in dtypes.items()
    )
    program = cuda.Program(source, declare=dtypes).build()
    for name, dtype in dtypes.items():
        round_trip(rng, dtype, program.kernel(f"change{name}"))
    return len(dtypes)


@pytest.mark.filterwarnings("error")
def test_kernels_change_every_field_by_name():
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        done = sum(pool.map(try_program, range(COUNT // PER_PROGRAM)))
    assert done == COUNT
    print(f"{done} dtypes were changed by name")
