"""Gets numpy records to OpenCL devices with every byte in the right place.

`to_device` and `to_host` convert between any numpy array and a pyopencl array.
`match_dtype_to_c_struct` gives the dtype and the C that they share. `Program` checks each launch's
arguments. `check` holds dtypes against the kernel source that you already have. `tools` stands in
for pyopencl's own struct functions. Only functions that take pyopencl's objects need pyopencl.
The same for CUDA is in `cl_layout.cuda`.
"""

from . import tools
from ._checks import Finding, Report, assert_matches, check, dtypes_from
from ._declarations import Layout, declaration, layout, match_dtype_to_c_struct, match_dtypes
from ._errors import (
    ArgumentError,
    BuildError,
    DeviceError,
    DtypeError,
    Error,
    FileError,
    InvalidValueError,
    WrongTypeError,
)
from ._kernel import Kernel
from ._native import __version__
from ._ordering import Pending
from ._parameters import unchecked
from ._pinned import pinned
from ._program import Program
from ._transfers import to_columns, to_device, to_host, to_host_async

__all__ = [
    "ArgumentError",
    "BuildError",
    "DeviceError",
    "DtypeError",
    "Error",
    "FileError",
    "Finding",
    "InvalidValueError",
    "Kernel",
    "Layout",
    "Pending",
    "Program",
    "Report",
    "WrongTypeError",
    "__version__",
    "assert_matches",
    "check",
    "declaration",
    "dtypes_from",
    "layout",
    "match_dtype_to_c_struct",
    "match_dtypes",
    "pinned",
    "to_columns",
    "to_device",
    "to_host",
    "to_host_async",
    "tools",
    "unchecked",
]
