"""NVRTC from NVIDIA's pip packages."""

import os
import sys


def folders() -> list[str]:
    """Those for CUDA 13, and then for CUDA 12."""
    names = ["cu13", "cuda_nvrtc"]
    likely = [os.path.join(site, "nvidia", name) for name in names for site in sys.path]
    return [path for path in likely if os.path.isfile(os.path.join(path, "include", "nvrtc.h"))]


def path_setting() -> dict[str, str]:
    """For the command, which looks in CUDA_PATH and then in CUDA_HOME."""
    unset = [name for name in ["CUDA_HOME", "CUDA_PATH"] if not os.environ.get(name)]
    return dict(zip(unset[:1], folders(), strict=False))
