"""Between numpy's dtypes and the library's types."""

import functools
import json
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from . import _native
from ._errors import DtypeError

Dtype = np.dtype[Any]


def as_dtype(given: DTypeLike) -> Dtype:
    try:
        return np.dtype(given)
    except (TypeError, ValueError) as cause:
        raise DtypeError(f"this is no dtype: {cause}", "pass a `numpy.dtype`") from cause


def describe(
    dtype: Dtype, name: str, *, realign: bool = False, known: Sequence[_native.Type] = ()
) -> _native.Type:
    if dtype.hasobject:
        raise DtypeError(
            f"{dtype} holds Python objects, which mean nothing to a device",
            "use numbers, or text of a fixed length such as 'S16'",
        )
    return _native.Type(json.dumps(_as_json(dtype)), name, realign, known)


@functools.lru_cache(maxsize=4096)
def stated(dtype: Dtype) -> _native.Type:
    """The type with just the dtype's own layout."""
    return describe(dtype, "record")


def _as_json(dtype: Dtype) -> object:
    """`repr` and `descr` each lose something of nested or overlapping fields."""
    if dtype.subdtype:
        return [_as_json(dtype.subdtype[0]), dtype.subdtype[1]]
    if dtype.names is None:
        return dtype.str
    fields = sorted(_fields(dtype), key=lambda field: field[2])
    return {
        "names": [name for name, *_ in fields],
        "formats": [_as_json(item) for _, item, *_ in fields],
        "offsets": [offset for _, _, offset, _ in fields],
        "titles": [title if isinstance(title, str) else None for *_, title in fields],
        "itemsize": dtype.itemsize,
    }


def _fields(dtype: Dtype) -> Iterator[tuple[str, Dtype, int, object]]:
    """Each field's name, dtype, offset and title."""
    fields: Any = dtype.fields
    for name in dtype.names or ():
        item, offset, *title = fields[name]
        yield name, item, offset, title[0] if title else None


def inner_records(dtype: Dtype) -> Iterator[Dtype]:
    """The records within `dtype`, each after those within it."""
    for _, item, *_ in _fields(dtype.base):
        yield from inner_records(item)
        if item.base.names:
            yield item.base


def dtype_of(ty: _native.Type) -> Dtype:
    # The library writes this text, with every name as a string literal.
    dtype: Dtype = eval(ty.expression(), {"__builtins__": {}, "np": np})
    return dtype


def with_titles(dtype: Dtype, titled: Dtype) -> Dtype:
    """`dtype` with the titles that the same fields have in `titled`. C knows none."""
    if dtype.subdtype:
        return np.dtype((with_titles(dtype.subdtype[0], titled.base), dtype.subdtype[1]))
    others = {name: (item, title) for name, item, _, title in _fields(titled)}
    fields = list(_fields(dtype))
    if not fields or any(name not in others for name, *_ in fields):
        return dtype
    parts: Any = {
        "names": [name for name, *_ in fields],
        "formats": [with_titles(item, others[name][0]) for name, item, *_ in fields],
        "offsets": [offset for _, _, offset, _ in fields],
        "titles": [others[name][1] for name, *_ in fields],
        "itemsize": dtype.itemsize,
    }
    return as_dtype(parts)
