"""Writes random dtypes in each of numpy's forms, with the offset of every member by numpy."""

import json
import random

import numpy as np

CODES = [kind + size for kind in "iu" for size in "1248"] + [
    "f2",
    "f4",
    "f8",
    "c8",
    "c16",
    "?",
    "S3",
    "U2",
]
rng = random.Random(8)


def random_dtype(depth):
    names, formats, titles = [], [], []
    for index in range(rng.randint(1, 4)):
        nests = depth and rng.random() < 0.25
        item = random_dtype(depth - 1) if nests else np.dtype(rng.choice("<<>") + rng.choice(CODES))
        shape = rng.choice([(), (), (), (2,), (1,), (2, 3)])
        names.append(f"m{index}")
        formats.append((item, shape))
        titles.append(f"Title {index}" if rng.random() < 0.2 else None)
    spec = {"names": names, "formats": formats, "titles": titles}
    if rng.random() < 0.6:
        return np.dtype(spec, align=rng.random() < 0.5)
    offsets, end = [], 0
    for item in formats:
        offsets.append(end + rng.choice([0, 0, 1, 4, 7]))
        end = offsets[-1] + np.dtype(item).itemsize
    return np.dtype({**spec, "offsets": offsets, "itemsize": end + rng.choice([0, 3, 8])})


def as_dict(dtype):
    if dtype.subdtype:
        return [as_dict(dtype.base), dtype.shape]
    if not dtype.names:
        return dtype.str
    fields = [dtype.fields[name] for name in reversed(dtype.names)]
    return {
        "names": dtype.names[::-1],
        "formats": [as_dict(field[0]) for field in fields],
        "offsets": [field[1] for field in fields],
        "itemsize": dtype.itemsize,
    }


def members(dtype, path="", offset=0):
    """Each member's path through last elements, with its offset, size and type string."""
    for name in sorted(dtype.names):
        item, at = dtype.fields[name][:2]
        place = path + name + "".join(f"[{length - 1}]" for length in item.shape)
        at += offset + item.itemsize - item.base.itemsize
        yield [place, at, item.base.itemsize, item.base.str]
        if item.base.names:
            yield from members(item.base, place + ".", at)


def printed(dtype):
    """The dtype as Python prints it, unless numpy itself would read that as another."""
    try:
        is_faithful = eval(repr(dtype), {"dtype": np.dtype}) == dtype
    except ValueError:
        is_faithful = False
    return repr(dtype) if is_faithful else json.dumps(dtype.descr)


def write(count):
    expected = []
    for index in range(count):
        dtype = random_dtype(2)
        with open(f"D{index}", "wb") as file:
            if index % 4 == 3:
                np.save(file, np.zeros(1, dtype))
            else:
                forms = [json.dumps(dtype.descr), json.dumps(as_dict(dtype)), printed(dtype)]
                file.write(forms[index % 4].encode())
        expected.append([dtype.itemsize, list(members(dtype))])
    return expected


def read_back(expression):
    dtypes = eval(expression, {"np": np})
    return [[dtype.itemsize, list(members(dtype))] for dtype in dtypes.values()]
