"""These tests need NVRTC and a driver. CL_LAYOUT_STAND_IN=1 puts a small stand-in in CuPy's place."""

import os
import sys

if os.environ.get("CL_LAYOUT_STAND_IN"):
    import stand_in_cupy

    sys.modules["cupy"] = stand_in_cupy
