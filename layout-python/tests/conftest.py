"""The tests run on the driver that CL_LAYOUT_DEVICE names: pocl, oclgrind or gpu."""

import os

import pytest


@pytest.fixture(scope="session")
def device():
    import pyopencl as cl

    wanted = os.environ.get("CL_LAYOUT_DEVICE", "pocl")
    devices = [device for platform in cl.get_platforms() for device in platform.get_devices()]
    if wanted == "gpu":
        return next(device for device in devices if device.type == cl.device_type.GPU)
    name = {"pocl": "portable"}.get(wanted, wanted)
    return next(device for device in devices if name in device.platform.name.lower())


@pytest.fixture(scope="session")
def queue(device):
    import pyopencl as cl

    return cl.CommandQueue(cl.Context([device]))
