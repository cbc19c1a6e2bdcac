"""Gets numpy records to CUDA kernels with every byte in the right place.

`to_device` and `to_host` convert between any numpy array or columns and a CuPy array, or any other
with `__cuda_array_interface__`. `match_dtype_to_c_struct` gives the dtype and the CUDA they share.
`Program` checks each launch's arguments. `check`, `assert_matches` and `dtypes_from` are for the
source that you already have, and need no GPU.
"""

from ._checks import assert_matches, check, dtypes_from
from ._matches import match_dtype_to_c_struct
from ._program import Kernel, Program, Variable
from ._transfers import pinned, to_columns, to_device, to_host

__all__ = [
    "Kernel",
    "Program",
    "Variable",
    "assert_matches",
    "check",
    "dtypes_from",
    "match_dtype_to_c_struct",
    "pinned",
    "to_columns",
    "to_device",
    "to_host",
]
