"""Random dtypes in random views go up, are changed by name in a CUDA kernel, and come back."""

import os
import random
from concurrent.futures import ThreadPoolExecutor

import cupy
import numpy as np
import pytest
from cl_layout import cuda

COUNT = int(os.environ.get("CL_LAYOUT_DTYPES", "100"))
PER_PROGRAM = 10
CODES = [kind + size for kind in "iu" for size in "1248"] + ["f2", "f4", "f8", "c8", "c16", "?"]


def random_dtype(rng, depth):
    spec = {"names": [], "formats": [], "titles": []}
    for index in range(rng.randint(1, 4)):
        nests = depth and rng.random() < 0.2
        item = random_dtype(rng, depth - 1) if nests else rng.choice("<<>") + rng.choice(CODES)
        spec["names"].append(f"m{index}")
        spec["formats"].append((item, rng.choice([(), (), (), (), (3,), (2, 3)])))
        spec["titles"].append(f"Title {index}" if rng.random() < 0.1 else None)
    if rng.random() < 0.6:
        return np.dtype(spec, align=rng.random() < 0.5)
    offsets, end = [0] * len(spec["names"]), 0
    for index in rng.sample(range(len(offsets)), len(offsets)):
        offsets[index] = end + rng.choice([0, 0, 1, 4, 7])
        end = offsets[index] + np.dtype(spec["formats"][index]).itemsize
    return np.dtype({**spec, "offsets": offsets, "itemsize": end + rng.choice([0, 3, 8])})


def random_view(rng, shape):
    """A larger array's shape, and what takes a view of `shape` with gaps and turned axes from it."""
    axes = rng.sample(range(len(shape)), len(shape))
    steps = [rng.choice([1, 1, -1, 2, -3]) for _ in shape]
    index = tuple(slice(None, None, step) for step in steps)
    whole = tuple(shape[axis] * abs(steps[axis]) for axis in axes)
    return whole, lambda array: array.transpose(np.argsort(axes).tolist())[index]


def leaves(array):
    if array.dtype.names is None:
        return [array]
    return [leaf for name in sorted(array.dtype.names) for leaf in leaves(array[name])]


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


def changed(leaf):
    return ~leaf if leaf.dtype.kind == "b" else leaf + (3 - 3j if leaf.dtype.kind == "c" else 3)


def noise(numbers, shape, dtype):
    size = int(np.prod(shape)) * dtype.itemsize
    data = numbers.integers(0, 2, size, "u1")
    return data, np.ndarray(shape, dtype, data)


def round_trip(rng, dtype, kernel):
    numbers = np.random.default_rng(rng.getrandbits(32))
    shape = tuple(rng.randint(1, 4) for _ in range(rng.randint(1, 3)))
    whole, view_of = random_view(rng, shape)
    host = view_of(np.zeros(whole, dtype))
    for leaf in leaves(host):
        values = numbers.integers(0, 100, leaf.shape)
        leaf[...] = {"b": values % 2, "c": values * (1 + 2j)}.get(leaf.dtype.kind, values)
    expected = [changed(leaf) for leaf in leaves(host)]

    array = cuda.to_device(host)
    kernel(1, host.size, array)
    assert_holds(cuda.to_host(array), expected)
    assert_holds(cuda.to_host(array, dtype), expected)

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
    dtypes = {f"D{index}": random_dtype(rng, 2) for index in range(PER_PROGRAM)}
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
