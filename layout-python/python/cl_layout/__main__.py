"""The `cl-layout` command."""

import os
import signal
import sys

from cl_layout import _devices, _native, _nvidia


def main() -> int:
    # Python would put off Ctrl-C until the command has returned.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # A program under `run` keeps its own loader. The workers come here again.
    if sys.argv[1:2] != ["run"]:
        os.environ.update(_devices.loader_setting())
        os.environ.update(_nvidia.path_setting())
    # With `-m`, a worker would import from the user's current folder first.
    return _native.run_command(["cl-layout", *sys.argv[1:]], [sys.executable, __file__])


if __name__ == "__main__":
    sys.exit(main())
