//! A program with its own opencl3 objects takes up cl-layout one piece at a time.

use std::ptr;

use cl_layout::opencl3::command_queue::CommandQueue;
use cl_layout::opencl3::kernel::Kernel;
use cl_layout::opencl3::memory::{Buffer, CL_MEM_READ_WRITE, ClMem};
use cl_layout::opencl3::program::Program;
use cl_layout::{Device, ErrorKind};
use cl_layout_tests::zoo::Pair;
use cl_layout_tests::{own_context, refused};

use crate::{device, run_alone};

const SOURCE: &str = "typedef struct { uint key; REAL value; } Pair;
kernel void scale(global Pair *pairs, float by) { pairs[get_global_id(0)].value *= by; }";

/// Our own opencl3 calls take no turns with other tests', which Oclgrind needs.
#[test]
fn buffers_programs_kernels_and_queues_are_wrapped() {
    run_alone("adoption::alone_with_own_objects");
}

#[test]
#[ignore = "run by the test above"]
fn alone_with_own_objects() {
    let context = own_context(device());
    let [first, second] = [(); 2].map(|()| CommandQueue::create_default(&context, 0).unwrap());
    let program = Program::create_and_build_from_source(&context, SOURCE, "-DREAL=float").unwrap();
    let own_kernel = Kernel::create(&program, "scale").unwrap();
    // SAFETY: no host pointer is passed.
    let own =
        unsafe { Buffer::<u32>::create(&context, CL_MEM_READ_WRITE, 4, ptr::null_mut()) }.unwrap();

    let adopted = Device::adopt(&first).unwrap();
    let stream = adopted.adopt_stream(&second).unwrap();
    // SAFETY: the buffer is alive, and only the wrapper uses it.
    let mut pairs = unsafe { adopted.wrap_buffer::<Pair>(own.get()) }.unwrap();
    // SAFETY: as above.
    unsafe {
        refused(adopted.wrap_buffer::<[u8; 3]>(own.get()), ErrorKind::Shape, &["16 bytes"]);
        refused(device().wrap_buffer::<Pair>(own.get()), ErrorKind::Argument, &["another context"]);
    }
    refused(device().adopt_stream(&second), ErrorKind::Argument, &["another context"]);
    refused(device().wrap_program(&program), ErrorKind::Argument, &["another context"]);
    let from_program = adopted.wrap_program(&program).unwrap().kernel("scale").unwrap();
    let mut from_kernel = adopted.wrap_kernel(&own_kernel).unwrap().arg(&pairs).arg(3.0_f32);
    drop((own, own_kernel, program));

    pairs.write(&[Pair { key: 1, value: 1.0 }, Pair { key: 2, value: 2.0 }]).unwrap();
    let floats = adopted.zeroed::<f32>(4).unwrap();
    refused(from_kernel.set_arg(0, &floats), ErrorKind::Argument, &["`Pair`", "`scale`"]);
    // SAFETY: there is one work-item for each pair, and the lent kernel has its arguments.
    unsafe {
        from_program.arg(&pairs).arg(2.0_f32).enqueue(&stream, 2).unwrap();
        from_kernel.launch(2).unwrap();
        from_kernel.set_arg(1, 10.0_f32).unwrap();
        from_kernel.apply_args().unwrap();
        let lent = from_kernel.cl_kernel();
        first.enqueue_nd_range_kernel(lent, 1, ptr::null(), &2, ptr::null(), &[]).unwrap();
    }
    assert_eq!(
        Vec::from_iter(pairs.to_vec().unwrap().iter().map(|pair| pair.value)),
        [60.0, 120.0]
    );
}

/// Oclgrind complains of a kernel that breaks a buffer's flags.
#[test]
fn flagged_and_misaligned_buffers_take_every_transfer() {
    run_alone("adoption::alone_with_flagged_buffers");
}

#[test]
#[ignore = "run by the test above"]
fn alone_with_flagged_buffers() {
    cl_layout_tests::flagged::move_through_flagged_buffers(device());
}
