"""Steps particles with a pyopencl kernel, from a packed array as a file would hold it."""

import cl_layout
import numpy as np
import pyopencl as cl
from pyopencl import cltypes

PARTICLE = np.dtype([("alive", "?"), ("pos", cltypes.float3), ("speed", ">f4")])
KERNEL = """
kernel void fall(global Particle *particles, float time) {
    global Particle *particle = particles + get_global_id(0);
    particle->pos.z -= particle->speed * time;
    particle->alive = particle->pos.z > 0;
}
"""


def main() -> None:
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    on_device, declaration = cl_layout.match_dtype_to_c_struct(queue.device, "Particle", PARTICLE)
    print(declaration)
    print(f"{PARTICLE.itemsize} bytes on the host, {on_device.itemsize} on {queue.device.name}")

    before = np.zeros(1000, PARTICLE)
    before["pos"]["z"] = 100
    before["speed"] = np.arange(len(before))
    particles = cl_layout.to_device(queue, before)
    fall = cl.Program(context, declaration + KERNEL).build().fall
    particles.add_event(fall(queue, particles.shape, None, particles.data, np.float32(0.5)))
    after = cl_layout.to_host(particles, PARTICLE)

    heights = before["pos"]["z"] - before["speed"] * 0.5
    assert np.array_equal(after["pos"]["z"], heights)
    assert np.array_equal(after["alive"], heights > 0)
    print(f"{after['alive'].sum()} of {len(after)} are still in the air, as numpy says")


if __name__ == "__main__":
    main()
