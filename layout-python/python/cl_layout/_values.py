"""Python's numbers, tuples, dicts and records as the bytes of a kernel's parameter."""

import math
import numbers
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _dtypes, _native
from ._dtypes import Dtype


class MisfitError(Exception):
    """A value that its place cannot hold."""

    def __init__(self, path: str, cause: str) -> None:
        super().__init__(f"`{path}`: {cause}" if path else cause)


def to_bytes(value: object, dtype: Dtype) -> bytes:
    """Every number keeps its value, but for the rounding of floats. Padding is zero."""
    holder = np.zeros(1, dtype)
    _fill(holder[0:1].reshape(holder.shape[1:]), value, "")
    return holder.tobytes()


def _fill(target: NDArray[Any], value: Any, path: str) -> None:
    if isinstance(value, np.ndarray):
        if type(value) is not np.ndarray and np.ma.is_masked(value):
            raise MisfitError(path, "it has masked values")
        value = value[()]
    if target.ndim:
        items = _items(value, len(target), path)
        for index, item in enumerate(items):
            _fill(target[index, ...], item, f"{path}[{index}]")
    elif target.dtype.names:
        for name, item in _members(value, target.dtype, path).items():
            _fill(target[name], item, f"{path}.{name}" if path else name)
    else:
        target[()] = _number(value, target.dtype, path)


def _items(value: Any, count: int, path: str) -> list[Any]:
    if isinstance(value, np.void) and (lanes := _lanes(value.dtype)):
        # pyopencl's vectors of three are those of four.
        value = [value[name] for name in lanes[: 3 if (count, len(lanes)) == (3, 4) else None]]
    elif isinstance(value, complex | np.complexfloating):
        value = [value.real, value.imag]
    if not isinstance(value, Sequence | np.ndarray) or isinstance(value, str):
        raise MisfitError(path, f"{_described(value)} was given for {count} values")
    if len(value) != count:
        raise MisfitError(path, f"{len(value)} values were given for {count}")
    return list(value)


def _lanes(dtype: Dtype) -> list[str]:
    """The names of a vector's lanes. Any other record has none."""
    names = [name for name in dtype.names or () if not name.startswith("padding")]
    return names if names == [f"s{lane}" for lane in range(len(names))] else []


def _members(value: Any, dtype: Dtype, path: str) -> dict[str, Any]:
    """The value of each member that is to be written."""
    if lanes := _lanes(dtype):
        if not isinstance(value, Mapping):
            return dict(zip(lanes, _items(value, len(lanes), path), strict=True))
        titles = {title: name for name, *_, title in _dtypes.fields(dtype)}
        value = {titles.get(key, key): item for key, item in value.items()}
    spans = {
        name: range(offset, offset + item.itemsize)
        for name, item, offset, _ in _dtypes.fields(dtype)
    }
    data = [name for name in spans if not _native.is_padding(name)]
    is_record = isinstance(value, np.void) and bool(value.dtype.names)
    if is_record:
        named = [
            name for name in value.dtype.names if name in spans or not _native.is_padding(name)
        ]
        given = {name: value[name] for name in named}
    elif isinstance(value, Mapping):
        given = dict(value)
    elif isinstance(value, tuple) and hasattr(value, "_fields"):
        given = dict(zip(value._fields, value, strict=True))
    elif isinstance(value, numbers.Complex | np.number) and {"real", "imag"} <= set(spans):
        given = {"real": value.real, "imag": value.imag}
    elif isinstance(value, tuple | list):
        names = list(spans) if len(value) == len(spans) else data
        given = dict(zip(names, _items(value, len(names), path), strict=True))
    else:
        raise MisfitError(path, f"{_described(value)} was given for the members {_listed(data)}")

    if unknown := [name for name in given if name not in spans]:
        raise MisfitError(path, f"it has no member {_listed(unknown)}, but {_listed(data)}")

    def views_of(name: str) -> list[str]:
        own = spans[name]
        others = [other for other in given if other != name]
        return [o for o in others if max(own.start, spans[o].start) < min(own.stop, spans[o].stop)]

    if missing := [name for name in data if name not in given and not views_of(name)]:
        raise MisfitError(path, f"no value was given for {_listed(missing)}")
    for name in given:
        # A record's own union has the same bytes in all of its views.
        if views_of(name) and not (
            is_record and _same_spans(value.dtype, spans, name, views_of(name))
        ):
            raise MisfitError(
                path, f"{_listed([name, *views_of(name)])} share bytes; give one in a dict"
            )
    return given


def _same_spans(given: Dtype, spans: Mapping[str, range], name: str, others: list[str]) -> bool:
    """Whether `others` lie in `given` as far from `name` as they do in `spans`."""
    own = {field: (offset, item.itemsize) for field, item, offset, _ in _dtypes.fields(given)}
    shift = own[name][0] - spans[name].start
    return all(
        own[field] == (spans[field].start + shift, len(spans[field])) for field in [name, *others]
    )


def _number(value: Any, dtype: Dtype, path: str) -> object:
    if isinstance(value, np.generic) and value.dtype == dtype:
        return value
    if isinstance(value, np.bool_ | np.number | np.bytes_ | np.str_) and value.dtype.kind != "m":
        value = value.item()
    if dtype.kind == "b":
        fits = isinstance(value, numbers.Integral) and value in (0, 1)
    elif dtype.kind in "iu":
        limits = np.iinfo(dtype)
        fits = isinstance(value, numbers.Integral) and limits.min <= int(value) <= limits.max
    elif dtype.kind in "fc":
        is_number = isinstance(value, numbers.Real if dtype.kind == "f" else numbers.Complex)
        fits = is_number and all(_fits_float(part, dtype) for part in (value.real, value.imag))
    elif dtype.kind in "SU":
        text, width = (bytes, 1) if dtype.kind == "S" else (str, 4)
        fits = isinstance(value, text) and len(value) * width <= dtype.itemsize
    else:
        fits = False
    if not fits:
        raise MisfitError(path, f"{_described(value)} does not fit {dtype}")
    return value


def _fits_float(number: Any, dtype: Dtype) -> bool:
    """Whether it does not overflow."""
    try:
        wide = float(number)
    except OverflowError:
        return False
    with np.errstate(over="ignore"):
        return not math.isfinite(wide) or bool(np.isfinite(np.finfo(dtype).dtype.type(wide)))


def _described(value: object) -> str:
    is_short = isinstance(value, float | complex) or (isinstance(value, int) and abs(value) < 1e30)
    return f"the {type(value).__name__} {value}" if is_short else f"a {type(value).__name__}"


def _listed(names: Sequence[object]) -> str:
    return ", ".join(f"`{name}`" for name in names)
