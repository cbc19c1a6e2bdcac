"""Writes random texts of dtypes, many of them damaged, with what numpy makes of each."""

import ast
import random
import re
import warnings

import numpy as np

rng = random.Random(11)
FORMATS = [
    *("'u1'", '"<i2"', "'>f4'", "b'f8'", "'?'", "'S3'", "'<U2'", "'c'", "'(2,)u2'", "'u1, i4'"),
    *("np.float32", "numpy.int16", "float", "('S', 2)", "(np.str_, 2)", "np.dtype('c8')"),
    "(np.uint32, [('lo', 'u2'), ('hi', 'u2')])",
    "('<u2', {'names': ['l', 'h'], 'formats': ['u1', 'u1']})",
]
NAMES = [
    *("'{}'", '"{}"', "u'{}'", "np.str_('{}')", "'''{}'''", r"r'{}\d'"),
    *(r"'{}\x41\u00e9\101\n\q'", "'{}é'"),
]
SHAPES = ["2", "(2,)", "(1, 3)", "()", "(0x2, +2)", "(np.int64(2),)", "[2]", "1_0"]
KEYWORDS = ["", "", ", align=True", ", align=1", ", True", ", align=False, copy=True", ", 0"]
DAMAGE = [*"()[]{},:'\"=-.#1 \n\\", "None", "True", "aligned=True", "'a'", "4", "align=True"]


def name(index):
    return rng.choice(NAMES).format("abcd"[index])


def item(depth):
    return record(depth - 1) if depth and rng.random() < 0.2 else rng.choice(FORMATS)


def record(depth):
    indices = range(rng.randint(1, 3))
    offsets = [rng.choice([0, 0, 1, 8, 16, 32, 64]) for _ in indices]
    form = rng.random()
    if form < 0.6:
        fields = []
        for index in indices:
            label = f"({name(rng.randrange(4))}, {name(index)})" if form < 0.1 else name(index)
            shape = f", {rng.choice(SHAPES)}" if rng.random() < 0.3 else ""
            fields.append(f"({label}, {item(depth)}{shape})")
        return "[" + rng.choice([", ", ",  # next\n  "]).join(fields) + rng.choice(["]", ",]"])
    if form < 0.7:
        return "{" + ", ".join(f"{name(i)}: ({item(depth)}, {offsets[i]})" for i in indices) + "}"
    names = ", ".join(map(name, indices))
    formats = ", ".join(item(depth) for _ in indices)
    extras = [f", 'offsets': {offsets}", ", 'itemsize': 202", ", 'aligned': True"]
    extras = "".join(extra for extra in extras if rng.random() < 0.4)
    return f"{{'names': [{names}], 'formats': [{formats}]{extras}}}"


def damaged(text):
    """Changes one token between the outer parentheses."""
    tokens = re.findall(r"\w+|\W", text)
    at = rng.randrange(4, len(tokens) - 1)
    tokens[at : at + rng.randrange(2)] = rng.choice([[], [rng.choice(DAMAGE)]])
    return "".join(tokens)


def differs_by_design(text):
    """We do no arithmetic, name an unnamed field, trim a type string and take numpy 1's `(2)u2`."""
    try:
        nodes = list(ast.walk(ast.parse(text)))
    except SyntaxError:
        return False
    values = [node.value for node in nodes if isinstance(node, ast.Constant)]
    strings = [value.decode() if isinstance(value, bytes) else str(value) for value in values]
    is_odd = any(not s or s != s.strip() or s.startswith("(2)") for s in strings)
    return is_odd or any(isinstance(node, ast.BinOp) for node in nodes)


def leaves(dtype, path=(), offset=0):
    """The names down to each number or text, through first elements, with its offset and size."""
    if dtype.names is None and dtype.subdtype:
        inner = dtype.subdtype[0]
        while inner.names is None and inner.subdtype:
            inner = inner.subdtype[0]
        if inner.names is not None:
            return leaves(inner, path, offset)
    if dtype.names is None:
        return [[path, offset, dtype.itemsize]]
    fields = [(field, *dtype.fields[field][:2]) for field in dtype.names]
    return [leaf for field, ty, at in fields for leaf in leaves(ty, (*path, field), offset + at)]


def cases(count):
    warnings.simplefilter("ignore")
    for index in range(count):
        text = f"np.dtype({record(2)}{rng.choice(KEYWORDS)})"
        is_damaged = index % 2 == 1
        text = damaged(text) if is_damaged else text
        if differs_by_design(text):
            continue
        try:
            dtype = eval(text, {"np": np, "numpy": np})
            yield [text, is_damaged, {"Ok": [dtype.itemsize, leaves(dtype)]}]
        except Exception as error:  # noqa: BLE001 (damaged text can raise anything)
            yield [text, is_damaged, {"Err": f"{type(error).__name__}: {error}"}]
