"""Between numpy's dtypes and the library's types."""

import json
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from . import _native
from ._cache import Cache
from ._errors import DtypeError

Dtype = np.dtype[Any]
#: The names that lead from a dtype to a record within it.
FieldPath = tuple[str, ...]

OPENCL = _native.Target.OpenCl
CUDA = _native.Target.Cuda

_stated: Cache[_native.Type] = Cache()


def as_dtype(given: DTypeLike) -> Dtype:
    try:
        return np.dtype(given)
    except (TypeError, ValueError) as cause:
        raise DtypeError(f"this is no dtype: {cause}", "pass a `numpy.dtype`") from cause


def describe(dtype: Dtype, name: str, target: _native.Target = OPENCL) -> _native.Type:
    """The type with just the dtype's own layout in `target`."""
    if dtype.hasobject:
        raise DtypeError(
            f"{dtype} holds Python objects, which mean nothing to a device",
            "use numbers, or text of a fixed length such as 'S16'",
        )
    return _native.Type(json.dumps(_as_json(dtype)), name, target)


def stated(dtype: Dtype) -> _native.Type:
    """`describe` for transfers, which need no name and must be quick."""
    key = _native.fingerprint(dtype)
    ty = _stated.get(key)
    if ty is None:
        ty = describe(dtype, "record")
        _stated.update({key: ty})
    return ty


def _as_json(dtype: Dtype) -> object:
    """`repr` and `descr` each lose something of nested or overlapping fields."""
    if dtype.subdtype:
        return [_as_json(dtype.subdtype[0]), dtype.subdtype[1]]
    if dtype.names is None:
        return dtype.str
    ordered = sorted(fields(dtype), key=lambda field: field[2])
    return {
        "names": [name for name, *_ in ordered],
        "formats": [_as_json(item) for _, item, *_ in ordered],
        "offsets": [offset for _, _, offset, _ in ordered],
        "titles": [title if isinstance(title, str) else None for *_, title in ordered],
        "itemsize": dtype.itemsize,
    }


def fields(dtype: Dtype) -> Iterator[tuple[str, Dtype, int, object]]:
    """Each field's name, dtype, offset and title."""
    by_name: Any = dtype.fields
    for name in dtype.names or ():
        item, offset, *title = by_name[name]
        yield name, item, offset, title[0] if title else None


def spans(record: Dtype) -> dict[str, range]:
    """The bytes of each field."""
    return {name: range(at, at + item.itemsize) for name, item, at, _ in fields(record)}


def overlap(first: range, second: range) -> bool:
    return max(first.start, second.start) < min(first.stop, second.stop)


def lanes(dtype: Dtype) -> list[str]:
    """The names of a vector's lanes. Any other record has none."""
    names = [name for name in dtype.names or () if not name.startswith("padding")]
    return names if names == [f"s{lane}" for lane in range(len(names))] else []


def vector_as_row(dtype: Dtype) -> Dtype | None:
    """A vector's lanes as a sub-array."""
    names = lanes(dtype)
    if len(names) < 2 or dtype["s0"].kind not in "iuf":
        return None
    lane, by_name = dtype["s0"], spans(dtype)
    is_row = all(
        dtype[name] == lane and by_name[name].start == index * lane.itemsize
        for index, name in enumerate(names)
    )
    return np.dtype((lane, len(names))) if is_row else None


def element(dtype: Dtype) -> Dtype:
    """What is left without the dimensions of sub-arrays, which may nest."""
    return element(dtype.subdtype[0]) if dtype.subdtype else dtype


def records(dtype: Dtype, path: FieldPath = ()) -> Iterator[tuple[FieldPath, Dtype]]:
    """The records of `dtype`, itself included, each after those within it."""
    record = element(dtype)
    for name, item, *_ in fields(record):
        yield from records(item, (*path, name))
    if record.names:
        yield path, record


def dtype_of(ty: _native.Type) -> Dtype:
    # The uses of a record share one dtype, whose names a user could then change in all at once.
    return _native.copy_dtype(ty.dtype())


def with_records_changed(
    dtype: Dtype, change: Callable[[Dtype, FieldPath], Dtype], path: FieldPath = ()
) -> Dtype:
    """Rebuilds `dtype` from the inside out. `change` must keep each record's size."""
    if dtype.subdtype:
        item, shape = dtype.subdtype
        return np.dtype((with_records_changed(item, change, path), shape))
    if not dtype.names:
        return dtype
    formats = [with_records_changed(dtype[name], change, (*path, name)) for name in dtype.names]
    return change(_record(dtype, formats, [title for *_, title in fields(dtype)]), path)


def with_titles(dtype: Dtype, titled: Dtype) -> Dtype:
    """`dtype` with the titles that the same fields have in `titled`. C knows none."""
    originals = dict(records(titled))

    def retitle(record: Dtype, path: FieldPath) -> Dtype:
        titles = {name: title for name, *_, title in fields(originals.get(path, record))}
        names = record.names or ()
        return _record(
            record, [record[name] for name in names], [titles.get(name) for name in names]
        )

    return with_records_changed(dtype, retitle)


def _record(like: Dtype, formats: list[Dtype], titles: list[object]) -> Dtype:
    """With the names, offsets and size of `like`."""
    parts: Any = {
        "names": like.names,
        "formats": formats,
        "offsets": [offset for _, _, offset, _ in fields(like)],
        "titles": titles,
        "itemsize": like.itemsize,
    }
    return as_dtype(parts)
