"""Random dtypes, views and forms of transfer, for both targets. numpy is the oracle."""

import numpy as np
import pyopencl as cl
import pyopencl.cltypes

NUMBERS = [kind + size for kind in "iu" for size in "1248"] + ["f2", "f4", "f8", "c8", "?"]
C_VECTORS = {getattr(cl.cltypes, name): name for name in ["float3", "uchar4", "short8", "long2"]}


def random_dtype(rng, depth, codes, others=(), first_name="m0"):
    spec = {"names": [], "formats": [], "titles": []}
    for index in range(rng.randint(1, 4)):
        if depth and rng.random() < 0.2:
            item = random_dtype(rng, depth - 1, codes, others, first_name)
        elif others and rng.random() < 0.1:
            item = rng.choice(list(others))
        else:
            item = np.dtype(rng.choice("<<>") + rng.choice(codes))
        spec["names"].append(f"m{index}" if index or rng.random() < 0.8 else first_name)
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


def random_form(rng, host):
    """What to upload for `host`, as records or columns that may be wider, and its `casting`."""
    is_wide = rng.random() < 0.4
    if is_wide:
        host = assign(random_view(rng, widened(host.dtype), host.shape), host)

    if rng.random() < 0.4:
        names = rng.sample(host.dtype.names, len(host.dtype.names))
        host = {name: column(host[name]) for name in names}
    return host, "unsafe" if is_wide else "equiv"


def check_update(rng, to_device, array, host):
    """Changes some fields of `host`, and the same of the device's `array`, which had its values."""
    some = rng.sample(host.dtype.names, rng.randint(1, len(host.dtype.names)))
    change(host[some])

    given, casting = random_form(rng, host)
    to_device(given, out=array, fields=some, casting=casting)
    assert_same(array.get(), host)


def check_downloads(rng, to_host, to_columns, view, expected):
    def download(**options):
        return to_host(view, **options)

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

    columns = to_columns(view, fields=some)
    assert list(columns) == some
    for name in some:
        assert_same(columns[name], expected[name])
