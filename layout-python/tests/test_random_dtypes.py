"""Random dtypes in random views go up, are changed by name in a kernel, and come back."""

import os
import random

import cl_layout
import numpy as np
import pyopencl as cl
import pyopencl.cltypes
import pytest

COUNT = int(os.environ.get("CL_LAYOUT_DTYPES", "1000"))
PER_KERNEL = 25
CODES = [kind + size for kind in "iu" for size in "1248"] + ["f2", "f4", "f8", "c8", "?", "S3"]
C_VECTORS = {getattr(cl.cltypes, name): name for name in ["float3", "uchar4", "short8", "long2"]}


def random_dtype(rng, depth):
    spec = {"names": [], "formats": [], "titles": []}
    for index in range(rng.randint(1, 4)):
        if depth and rng.random() < 0.2:
            item = random_dtype(rng, depth - 1)
        elif rng.random() < 0.1:
            item = rng.choice(list(C_VECTORS))
        else:
            item = np.dtype(rng.choice("<<>") + rng.choice(CODES))
        spec["names"].append(f"m{index}" if index or rng.random() < 0.8 else "local")
        spec["formats"].append((item, rng.choice([(), (), (), (), (2,), (2, 3)])))
        spec["titles"].append(f"Title {index}" if rng.random() < 0.1 else None)
    if rng.random() < 0.6:
        return np.dtype(spec, align=rng.random() < 0.5)
    offsets, end = [0] * len(spec["names"]), 0
    for index in rng.sample(range(len(offsets)), len(offsets)):
        offsets[index] = end + rng.choice([0, 0, 1, 4, 7])
        end = offsets[index] + np.dtype(spec["formats"][index]).itemsize
    return np.dtype({**spec, "offsets": offsets, "itemsize": end + rng.choice([0, 3, 8])})


def random_view(rng, dtype, shape):
    """Any order of axes, with gaps and reversed axes."""
    axes = rng.sample(range(len(shape)), len(shape))
    steps = [rng.choice([1, 1, -1, 2, -3]) for _ in shape]
    whole = np.zeros([shape[axis] * abs(steps[axis]) for axis in axes], dtype)
    view = whole.transpose(np.argsort(axes)) if shape else whole
    return view[(*(slice(None, None, step) for step in steps), ...)]


def leaves(array):
    """A view of each number, text or lane within the records."""
    if array.dtype.names is None:
        return [array]
    names = sorted(name for name in array.dtype.names if name != "padding0")
    return [leaf for name in names for leaf in leaves(array[name])]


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


def fill(array, numbers):
    for leaf in leaves(array):
        values = numbers.integers(0, 100, leaf.shape)
        leaf[...] = {"b": values % 2, "S": b"abc", "c": values * (1 + 2j)}.get(
            leaf.dtype.kind, values
        )


def change(array):
    for leaf in leaves(array):
        if leaf.dtype.kind == "b":
            leaf[...] = ~leaf
        elif leaf.dtype.kind == "S":
            leaf[...] = b"axc"
        else:
            leaf[...] = leaf + (3 - 3j if leaf.dtype.kind == "c" else 3)


def widened(dtype):
    """The same fields, in types that hold all of their values."""
    if dtype.subdtype:
        return np.dtype((widened(dtype.base), dtype.shape))
    if dtype in C_VECTORS:
        return np.dtype((widened(dtype["s0"]), len(leaves(np.zeros((), dtype)))))
    if dtype.names:
        return np.dtype([(name, widened(dtype[name])) for name in dtype.names])
    return np.dtype({"b": "i1", "c": "c16", "S": "S5"}.get(dtype.kind, "f8"))


def column(field):
    """A vector's lanes as rows."""
    return np.stack(leaves(field), axis=-1) if field.dtype in C_VECTORS else field


def assign(target, source):
    """By numpy, and by name."""
    if source.dtype.names and source.dtype not in C_VECTORS:
        for name in source.dtype.names:
            assign(target[name], source[name])
    else:
        target[...] = column(source)
    return target


def assert_same(found, expected):
    if expected.dtype.names and expected.dtype not in C_VECTORS:
        assert sorted(found.dtype.names) == sorted(expected.dtype.names)
        for name in expected.dtype.names:
            assert_same(found[name], expected[name])
    else:
        assert np.array_equal(column(found), column(expected)), expected.dtype


def upload(rng, queue, host, matched):
    """In any form, to a new array or to one that exists."""
    options = {"async_": rng.random() < 0.5}
    form = rng.choice(["records", "records", "columns", "wide records", "wide columns"])
    if form.startswith("wide"):
        host = assign(random_view(rng, widened(host.dtype), host.shape), host)
        options["casting"] = "unsafe"
    given = host
    if form.endswith("columns"):
        names = rng.sample(host.dtype.names, len(host.dtype.names))
        given = {name: column(host[name]) for name in names}
    if rng.random() < 0.3:
        options["out"] = cl_layout.to_device(queue, np.zeros(host.shape, matched))
    elif rng.random() < 0.2:
        options["out"] = cl.Buffer(queue.context, 0, host.size * matched.itemsize)
    if form != "records":
        options["dtype"] = matched
    return cl_layout.to_device(queue, given, **options)


def check_downloads(rng, view, expected):
    def download(*arguments, **options):
        if rng.random() < 0.5:
            return cl_layout.to_host_async(view, *arguments, **options).wait()
        return cl_layout.to_host(view, *arguments, **options)

    dtype, shape = expected.dtype, expected.shape
    assert_same(download(), expected)
    assert_same(download(out=random_view(rng, dtype, shape)), expected)
    assert_same(download(out=random_view(rng, widened(dtype), shape), casting="safe"), expected)

    some = rng.sample(dtype.names, rng.randint(1, len(dtype.names)))
    assert_same(download(fields=some), expected[some])
    out = download(out=random_view(rng, dtype, shape), fields=some)
    assert_same(out[some], expected[some])
    others = [out[name] for name in dtype.names if name not in some]
    assert all(np.array_equal(other, np.zeros_like(other)) for other in others)

    columns = cl_layout.to_columns(view, fields=some)
    assert list(columns) == some
    for name in some:
        assert_same(columns[name], expected[name])


@pytest.mark.filterwarnings("ignore:C cannot use some names")
def test_kernels_change_by_name_what_numpy_changes(queue):
    rng, numbers = random.Random(16), np.random.default_rng(16)
    dtypes = {f"T{index}": random_dtype(rng, 2) for index in range(COUNT)}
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
            check_downloads(rng, array[flips] if flips else array, host[(*flips, ...)])
