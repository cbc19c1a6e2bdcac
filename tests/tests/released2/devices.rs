//! Buffers, launches, streams, and a program's own OpenCL objects.

use std::ptr;
use std::time::Duration;

use cl_layout::describe::Description;
use cl_layout::ndarray::array;
use cl_layout::opencl3::command_queue::CommandQueue;
use cl_layout::opencl3::memory::{CL_MEM_READ_WRITE, ClMem};
use cl_layout::opencl3::types::{cl_command_queue, cl_event, cl_kernel};
use cl_layout::*;

use crate::device;

fn pass<Passed>(kernel: Kernel, argument: impl Argument<Passed>) -> Kernel {
    kernel.arg(argument)
}

fn send<T, H: HostMemory<T>>(stream: &Stream, buffer: &mut Buffer<T>, host: H) -> Result<H> {
    let pending: Pending<H> = stream.write(buffer, host)?;
    pending.wait()
}

#[test]
fn buffers_are_resized_and_read_in_part() -> Result<()> {
    let options = TransferOptions::default().max_threads(1).max_staging_bytes(1 << 16);
    assert_ne!(options, TransferOptions::default());
    let mut buffer = device().with_transfer_options(options).upload(&[1, 2, 3])?;
    buffer.resize(5)?;
    assert_eq!(buffer.to_vec_range(1..)?, [2, 3, 0, 0]);
    buffer.resize(2)?;
    assert_eq!(buffer.to_vec()?, [1, 2]);
    assert_eq!(buffer.to_vec_range(..=2).unwrap_err().kind(), ErrorKind::Shape);
    Ok(())
}

#[test]
fn devices_have_limits_and_builds_a_log() {
    let limits: DeviceLimits = device().limits();
    assert_eq!(limits, device().info().limits());
    let sizes: [usize; 6] = [
        limits.max_group_size,
        limits.local_memory,
        limits.constant_memory,
        limits.max_allocation,
        limits.max_arguments_size,
        limits.compute_units,
    ];
    let sides: [usize; 3] = limits.max_group_sides;
    assert!(!sizes.contains(&0) && !sides.contains(&0) && limits.global_memory > 0_u64);

    let error = device().program("kernel void f() { undeclared_name; }").build().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Build);
    assert!(error.build_log().unwrap().contains("undeclared_name"));
}

#[test]
fn kernels_take_every_kind_of_argument() -> Result<()> {
    let source = "kernel __attribute__((reqd_work_group_size(1, 1, 1)))
    void all(global int *out, global int *null, global int *none, global int *some,
             global int *matrix, int referred, int raw, ulong handle) {
        out[get_global_id(0)] = BASE + !null + !none + *some + matrix[1] + referred + raw + !handle;
    }";
    let program = device().program(source).constant("BASE", 1000).build()?;
    let (out, some) = (device().zeroed::<i32>(4)?, device().upload(&[10])?);
    let matrix = device().array(&array![[0, 20], [0, 0]])?;
    let rows: InOrder<i32> = matrix.in_order(Order::RowMajor);
    let kernel = program.kernel("all")?.arg(&out).arg(Null).arg(None::<&Buffer<i32>>);
    let mut kernel = pass::<ByReference>(kernel.arg(Some(&some)).arg(rows), &100)
        .arg(Raw::bytes(&200_i32.to_ne_bytes()))
        .arg(Raw::handle(ptr::null_mut()))
        .group_size(1)
        .global_offset([1]);
    // SAFETY: the one work-item is within `out`.
    unsafe { kernel.launch(1)? };

    kernel.set_arg(5, 500)?;
    kernel.set_group_size(&[1_usize][..]);
    kernel.set_global_offset(3);
    // SAFETY: as above.
    unsafe { kernel.launch(1)? };
    assert_eq!(out.to_vec()?, [0, 1333, 0, 1733]);

    assert!(kernel.checks_arguments());
    assert_eq!(kernel.set_arg(5, 1.0_f32).unwrap_err().kind(), ErrorKind::Argument);
    assert!(kernel.set_arg(4, matrix.in_order(Order::ColumnMajor)).is_err());
    let limits: KernelLimits = kernel.limits();
    assert_eq!(limits.required_group_size, Some([1_usize; 3]));
    assert!(limits.max_group_size > 0_usize && limits.preferred_group_multiple > 0_usize);
    assert!(limits.local_memory <= device().limits().local_memory);
    Ok(())
}

#[test]
fn streams_transfer_launch_and_copy() -> Result<()> {
    let source = "kernel void twice(global int *xs) { xs[get_global_id(0)] *= 2; }";
    let program = device().program(source).build()?;
    let stream: Stream = device().stream()?;
    let queue: cl_command_queue = stream.cl_command_queue();
    assert!(!queue.is_null() && stream.device().cl_context() == device().cl_context());

    let mut buffer = device().zeroed::<i32>(4)?;
    let mut pinned: Pinned<i32> = device().pinned(&[0, 2, 3, 4])?;
    let _: bool = pinned.is_page_locked();
    pinned[0] = 1;
    let pinned = send(&stream, &mut buffer, pinned)?;
    stream.write_at(&mut buffer, 2, vec![5])?.wait()?;
    let sent = stream.write_part(&mut buffer, 3, vec![0, 6, 0], 1..2)?;
    sent.event().wait()?;
    assert!(sent.is_done());

    // SAFETY: there is one work-item for each number.
    let event: Event = unsafe { program.kernel("twice")?.arg(&buffer).enqueue(&stream, 4)? };
    let took: Duration = event.duration()?;
    let raw: Option<cl_event> = event.cl_event();
    assert!(event.is_done() && raw.is_some() && took < Duration::from_secs(600));
    assert_eq!(*stream.read(&buffer, pinned)?.wait()?, [2, 4, 10, 12]);

    let other: Stream = device().untimed_stream()?;
    let mut copy = device().zeroed::<i32>(4)?;
    let _: Event = other.copy(&mut copy, &buffer)?;
    let _: Event = other.copy_range(&mut copy, 0, &buffer, 3..)?;
    let _: Event = other.zero(&mut buffer)?;
    assert_eq!(stream.read_at(&copy, 1, vec![0; 2])?.wait()?, [4, 10]);
    let counted = device().pinned_from_fn(3, |index| index as i32)?;
    assert_eq!(*stream.read_part(&copy, 0, counted, 2..)?.wait()?, [0, 1, 12]);
    other.finish()?;
    assert_eq!(buffer.to_vec()?, [0; 4]);
    Ok(())
}

#[test]
fn streams_move_records_as_bytes() -> Result<()> {
    let description = Description::parse(r#"[["count", ">i4"]]"#, "Tally")?;
    let mut buffer = device().zeroed_records(description.root()?, 1)?;
    let stream = device().stream()?;
    send(&stream, &mut buffer, vec![0, 0, 1, 2])?;
    assert_eq!(*stream.read(&buffer, device().pinned(&[0_u8; 4])?)?.wait()?, [0, 0, 1, 2]);
    Ok(())
}

#[test]
fn a_programs_own_objects_are_wrapped() -> Result<()> {
    let source = "kernel void scale(global int *xs, int by) { xs[get_global_id(0)] *= by; }";
    let context = cl_layout_tests::own_context(device());
    let [first, second] = [(); 2].map(|()| CommandQueue::create_default(&context, 0).unwrap());
    let own_program =
        opencl3::program::Program::create_and_build_from_source(&context, source, "").unwrap();
    let own_kernel = opencl3::kernel::Kernel::create(&own_program, "scale").unwrap();
    // SAFETY: no host pointer is passed.
    let own = unsafe {
        opencl3::memory::Buffer::<i32>::create(&context, CL_MEM_READ_WRITE, 2, ptr::null_mut())
    }
    .unwrap();

    let adopted = Device::adopt(&first)?;
    assert_eq!(adopted.with_queue(&second)?.cl_command_queue(), second.get());
    let stream = adopted.adopt_stream(&second)?;
    assert_eq!(stream.cl_command_queue(), second.get());
    // SAFETY: the buffer is alive, and only the wrapper uses it.
    let mut numbers = unsafe { adopted.wrap_buffer::<i32>(own.get())? };
    numbers.write(&[1, 2])?;

    let program: Program = adopted.wrap_program(&own_program)?;
    // SAFETY: there is one work-item for each number.
    let event = unsafe { program.kernel("scale")?.arg(&numbers).arg(2).enqueue(&stream, 2)? };
    // The queue keeps no times: CL_PROFILING_INFO_NOT_AVAILABLE.
    assert_eq!(event.duration().unwrap_err().status(), Some(-7));

    let kernel: Kernel = adopted.wrap_kernel(&own_kernel)?.arg(&numbers).arg(10);
    // SAFETY: as above, and the lent kernel has its arguments.
    unsafe {
        kernel.apply_args()?;
        let lent: cl_kernel = kernel.cl_kernel();
        first.enqueue_nd_range_kernel(lent, 1, ptr::null(), &2, ptr::null(), &[]).unwrap();
    }
    assert_eq!(numbers.to_vec()?, [20, 40]);
    drop((kernel, numbers));

    let description = Description::parse(r#"[["count", ">i4"]]"#, "Tally")?;
    // SAFETY: the buffer is alive, and only this wrapper uses it now.
    let records: Buffer<Records> = unsafe { adopted.wrap_records(description.root()?, own.get())? };
    assert_eq!(records.to_bytes()?, [0, 0, 0, 20, 0, 0, 0, 40]);
    Ok(())
}

#[test]
fn records_move_between_strides() -> Result<()> {
    let big = Description::parse(r#"[["count", ">i4"]]"#, "Tally")?;
    let native = Description::parse(r#"[["count", "=i4"]]"#, "Tally")?;
    let buffer = device().zeroed::<i32>(4)?;
    let there = (buffer.cl_mem(), Placement { ty: native.root()?, offset: 12, strides: &[-8] });
    let here = Placement { ty: big.root()?, offset: 0, strides: &[4] };
    // SAFETY: the buffer is alive, and nothing else uses it meanwhile.
    unsafe { device().write_strided(&[2], there, (&[0, 0, 0, 1, 0, 0, 0, 2], here))? };
    assert_eq!(buffer.to_vec()?, [0, 2, 0, 1]);

    let mut bytes = [9; 9];
    // SAFETY: as above.
    unsafe { device().read_strided(&[2], there, (&mut bytes, Placement { offset: 1, ..here }))? };
    assert_eq!(bytes, [9, 0, 0, 0, 1, 0, 0, 0, 2]);
    Ok(())
}
