"""The exceptions. Each is also the built-in one that a caller would expect."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._checks import Report


class Error(Exception):
    """Any failure of cl-layout. It prints its place and cause, then the remedy."""

    #: The OpenCL or CUDA status of a call that failed.
    status: int | None = None
    #: For an invalid value, the number of its record in the order of the host's memory.
    record: int | None = None
    #: For an invalid value, its path within the record.
    field: str | None = None
    #: For an argument that was refused for its type, all that was found.
    report: Report | None = None

    def __init__(self, message: str, remedy: str | None = None) -> None:
        super().__init__(message if remedy is None else f"{message}\nhelp: {remedy}")
        #: What to do about it, where that is known.
        self.remedy = remedy


class DtypeError(Error, TypeError):
    """A dtype that no device can hold, or that does not have another's members."""


class ArgumentError(Error, ValueError):
    """A shape, name, array or device that does not belong where it was used."""


class WrongTypeError(Error, TypeError):
    """An argument of another class than the function takes."""


class InvalidValueError(Error, ValueError):
    """A value that its type does not allow, such as a `bool` of 2."""


class BuildError(Error, RuntimeError):
    """Source that does not compile. The message holds the compiler's log."""


class DeviceError(Error, RuntimeError):
    """No device, a device that lacks something, or a driver that has failed."""


class FileError(Error, OSError):
    """A file that cannot be read, or a missing libclang."""


def listed(names: Iterable[object]) -> str:
    return ", ".join(f"`{name}`" for name in names)
