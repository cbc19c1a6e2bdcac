"""Python's numbers, tuples, dicts and records as the bytes of a kernel's parameter."""

import ctypes
import math
import numbers
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _dtypes, _native
from ._dtypes import Dtype
from ._errors import listed

#: Whether a kernel's member of some name may be left out.
IsPadding = Callable[[str], bool]

#: The address of what is given for the member at some path, if that is an array on a GPU.
AddressOf = Callable[[str, Any], int | None]

_NUMBERS = (int, float, np.generic)
_CTYPES = (ctypes._SimpleCData, ctypes.Structure, ctypes.Union, ctypes.Array)


class Kernel(NamedTuple):
    """What only the kernel can say about the members of its parameter."""

    is_padding: IsPadding
    address_of: AddressOf


class MisfitError(Exception):
    """A value that its place cannot hold."""

    def __init__(self, path: str, cause: str) -> None:
        super().__init__(f"`{path}`: {cause}" if path else cause)


def to_bytes(value: object, dtype: Dtype, kernel: Kernel) -> bytes:
    """Every number keeps its value, but for the rounding of floats. Padding is zero."""
    holder = np.zeros(1, dtype)
    _fill(holder[0:1].reshape(holder.shape[1:]), value, "", kernel)
    return holder.tobytes()


def as_scalar(value: Any, needs_members: bool) -> Any:
    """The numpy scalar for what pyopencl takes by value: ctypes, and an array of one item.

    Any other value stays as it is. Without `needs_members`, only its bytes matter.
    """
    if isinstance(value, _CTYPES) and needs_members:
        return _from_ctypes(value, "")

    if isinstance(value, np.ndarray):
        if _is_masked(value):
            raise MisfitError("", "it has masked values")
        if value.size == 1:
            return np.asarray(value).reshape(())[()]

    is_plain_array = isinstance(value, np.ndarray) and not value.dtype.hasobject
    if not needs_members and (is_plain_array or isinstance(value, (*_CTYPES, bytes, bytearray))):
        data = value.tobytes() if is_plain_array else bytes(value)
        return np.array((list(data),), [("bytes", "u1", len(data))])[()]

    return value


def _from_ctypes(value: Any, path: str) -> Any:
    name = type(value).__name__
    try:
        dtype = np.dtype(type(value))
    except (TypeError, ValueError, NotImplementedError) as cause:
        raise MisfitError(path, f"numpy has no dtype for a {name}: {cause}") from None

    # numpy leaves out the members of a base class, and would follow a `py_object`.
    if dtype.itemsize != ctypes.sizeof(value) or dtype.hasobject:
        raise MisfitError(path, f"numpy's dtype for a {name} does not have its bytes")
    return np.frombuffer(bytes(value), dtype)[0]


def _is_masked(array: NDArray[Any]) -> bool:
    """numpy's own test fails for records."""
    return type(array) is not np.ndarray and any(np.ma.getmaskarray(array).tobytes())


def _holds_characters(dtype: Dtype) -> bool:
    if lanes := _dtypes.lanes(dtype):
        dtype = dtype[lanes[0]]
    return dtype.kind == "S" or dtype.itemsize == 1


def _fill(target: NDArray[Any], value: Any, path: str, kernel: Kernel) -> None:
    if isinstance(value, _CTYPES):
        value = _from_ctypes(value, path)
    if isinstance(value, np.ndarray):
        if _is_masked(value):
            raise MisfitError(path, "it has masked values")
        value = np.asarray(value)[()]
    if isinstance(value, bytes | bytearray) and not _holds_characters(target.dtype):
        raise MisfitError(path, "bytes were given, which only characters take")
    if target.ndim:
        items = _items(value, len(target), path)
        for index, item in enumerate(items):
            _fill(target[index, ...], item, f"{path}[{index}]", kernel)
    elif target.dtype.names:
        _fill_record(target, value, path, kernel)
    elif (
        not isinstance(value, _NUMBERS) and (address := kernel.address_of(path, value)) is not None
    ):
        target[()] = address
    else:
        target[()] = _number(value, target.dtype, path)


def _fill_record(target: NDArray[Any], value: Any, path: str, kernel: Kernel) -> None:
    def fill_member(name: str) -> None:
        _fill(target[name], members[name], f"{path}.{name}" if path else name, kernel)

    members, shared = _members(value, target.dtype, path, kernel.is_padding)
    for name in members:
        fill_member(name)
    # A record gives all views of its own unions. They must still agree once they are converted.
    filled = target.tobytes() if shared else b""
    for name in shared:
        fill_member(name)
        if not isinstance(value, np.void) or target.tobytes() != filled:
            raise MisfitError(path, f"{listed(shared)} share bytes; give one in a dict")


def _items(value: Any, count: int, path: str) -> list[Any]:
    if isinstance(value, np.void) and (lanes := _dtypes.lanes(value.dtype)):
        # pyopencl's vectors of three are those of four.
        value = [value[name] for name in lanes[: 3 if (count, len(lanes)) == (3, 4) else None]]
    elif isinstance(value, complex | np.complexfloating):
        value = [value.real, value.imag]
    if not isinstance(value, Sequence | np.ndarray) or isinstance(value, str):
        raise MisfitError(path, f"{_described(value)} was given for {count} values")
    if len(value) != count:
        raise MisfitError(path, f"{len(value)} values were given for {count}")
    return list(value)


def _by_name(value: Any) -> dict[Any, Any] | None:
    """The members of a value that names them."""
    if isinstance(value, np.void) and value.dtype.names:
        return {name: value[name] for name in value.dtype.names}
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return dict(zip(value._fields, value, strict=True))
    return dict(value) if isinstance(value, Mapping) else None


def _vector_lanes(value: Any, dtype: Dtype, path: str) -> dict[Any, Any]:
    """By their names, as `x` or `s0`, where the value has those. Otherwise in order."""
    lanes = _dtypes.lanes(dtype)
    lane_of = {title: name for name, *_, title in _dtypes.fields(dtype) if title}
    lane_of |= {name: name for name in lanes}
    named = _by_name(value)
    if named is None or not (isinstance(value, Mapping) or named.keys() <= lane_of.keys()):
        return dict(zip(lanes, _items(value, len(lanes), path), strict=True))
    given = {lane_of.get(name, name): item for name, item in named.items()}
    if len(given) < len(named):
        raise MisfitError(path, f"{listed(list(named))} name a lane twice")
    return given


def _members(
    value: Any, dtype: Dtype, path: str, is_padding: IsPadding
) -> tuple[dict[str, Any], list[str]]:
    """The value of each member that is to be written, and those of them that share bytes."""
    if _dtypes.lanes(dtype):
        value = _vector_lanes(value, dtype, path)
    spans = _dtypes.spans(dtype)
    spare_lane = "padding0" if len(_dtypes.lanes(dtype)) == 3 else None
    data = [name for name in spans if name != spare_lane and not is_padding(name)]
    if (named := _by_name(value)) is not None:
        # A record's own padding need not be the kernel's.
        is_record = isinstance(value, np.void)
        given = {
            name: item
            for name, item in named.items()
            if name in spans or not (is_record and _native.is_padding(name))
        }
    elif isinstance(value, numbers.Complex | np.number) and {"real", "imag"} <= set(spans):
        given = {"real": value.real, "imag": value.imag}
    elif isinstance(value, tuple | list):
        names = list(spans) if len(value) == len(spans) else data
        given = dict(zip(names, _items(value, len(names), path), strict=True))
    else:
        raise MisfitError(path, f"{_described(value)} was given for the members {listed(data)}")

    if unknown := [name for name in given if name not in spans]:
        raise MisfitError(path, f"it has no member {listed(unknown)}, but {listed(data)}")

    def views_of(name: str) -> list[str]:
        own = spans[name]
        others = [other for other in given if other != name]
        return [o for o in others if _dtypes.overlap(own, spans[o])]

    if missing := [name for name in data if name not in given and not views_of(name)]:
        raise MisfitError(path, f"no value was given for {listed(missing)}")
    return given, [name for name in given if views_of(name)]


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
    """Whether rounding makes it neither 0 nor infinite."""
    try:
        wide = float(number)
    except OverflowError:
        return False

    with np.errstate(over="ignore", under="ignore"):
        narrow = float(np.finfo(dtype).dtype.type(wide))

    if narrow == 0 or math.isinf(narrow):
        return bool(narrow == number)
    return True


def _described(value: object) -> str:
    is_short = isinstance(value, float | complex) or (isinstance(value, int) and abs(value) < 1e30)
    if isinstance(value, np.ndarray):
        return f"an array of shape {value.shape}"
    name = "record" if isinstance(value, np.void) else type(value).__name__
    return f"the {name} {value}" if is_short else f"a {name}"
