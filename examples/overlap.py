"""Takes chunks through a kernel on several queues, so that copies overlap each other and the kernel."""

import cl_layout
import numpy as np
import pyopencl as cl

PARTICLE = np.dtype([("alive", "?"), ("height", "f4"), ("speed", "f4")])
KERNEL = """
kernel void fall(global Particle *particles, float time) {
    global Particle *particle = particles + get_global_id(0);
    particle->height -= particle->speed * time;
    particle->alive = particle->height > 0;
}
"""
CHUNKS, CHUNK_LEN = 16, 100_000


def main() -> None:
    context = cl.create_some_context(interactive=False)
    queues = [cl.CommandQueue(context) for _ in range(4)]
    fall = cl_layout.Program(context, KERNEL, declare={"Particle": PARTICLE}).build().fall

    before = cl_layout.pinned(queues[0], (CHUNKS, CHUNK_LEN), PARTICLE)
    after = cl_layout.pinned(queues[0], (CHUNKS, CHUNK_LEN), PARTICLE)
    before["height"] = 100
    before["speed"] = np.arange(before.size).reshape(before.shape) % 1000

    downloads = []
    for index in range(CHUNKS):
        queue = queues[index % len(queues)]
        # None of these calls waits. Each follows the one before through the array's events.
        particles = cl_layout.to_device(queue, before[index], async_=True)
        fall(queue, particles.shape, None, particles, 0.5)
        downloads.append(cl_layout.to_host_async(particles, out=after[index]))
    for download in downloads:
        download.wait()

    heights = before["height"] - before["speed"] * 0.5
    assert np.array_equal(after["height"], heights)
    assert np.array_equal(after["alive"], heights > 0)
    print(f"{after['alive'].sum()} of {after.size} are still in the air, as numpy says")


if __name__ == "__main__":
    main()
