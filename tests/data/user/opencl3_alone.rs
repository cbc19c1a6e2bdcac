//! The README's program with no cl-layout, for `scripts/bench-build`.

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{get_all_devices, CL_DEVICE_TYPE_ALL};
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

const SOURCE: &str = "typedef struct { float3 pos; float mass; uchar alive; } Particle;
kernel void fall(global Particle *p, float by) { p[get_global_id(0)].pos.z -= by; }";

#[repr(C, align(16))]
struct Particle {
    pos: [f32; 4],
    mass: f32,
    alive: u8,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let context = Context::from_device(&get_all_devices(CL_DEVICE_TYPE_ALL)?[0].into())?;
    let queue = CommandQueue::create_default(&context, 0)?;
    let program = Program::create_and_build_from_source(&context, SOURCE, "")?;
    let kernel = Kernel::create(&program, "fall")?;

    let mut host = [Particle { pos: [0.0, 0.0, 9.0, 0.0], mass: 2.0, alive: 1 }];
    // SAFETY: the buffer and the host have one particle, and there is one work-item.
    unsafe {
        let mut buffer = Buffer::create(&context, CL_MEM_READ_WRITE, 1, std::ptr::null_mut())?;
        queue.enqueue_write_buffer(&mut buffer, CL_BLOCKING, 0, &host, &[])?;
        let mut launch = ExecuteKernel::new(&kernel);
        launch.set_arg(&buffer).set_arg(&0.5_f32).set_global_work_size(1);
        launch.enqueue_nd_range(&queue)?;
        queue.enqueue_read_buffer(&buffer, CL_BLOCKING, 0, &mut host, &[])?;
    }
    assert_eq!(host[0].pos[2], 8.5);
    Ok(())
}
