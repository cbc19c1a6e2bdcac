//! What devices, kernels and streams say of themselves, and their rarer forms.

use cl_layout::describe::Description;
use cl_layout::opencl3::command_queue::CommandQueue;
use cl_layout::opencl3::memory::{Buffer, CL_MEM_READ_WRITE, ClMem};
use cl_layout::{Device, ErrorKind, Header};
use cl_layout_tests::{described, own_context};

use crate::device;

#[test]
fn a_device_has_limits() {
    let limits = device().limits();
    let sizes = [
        limits.max_group_size,
        limits.local_memory,
        limits.constant_memory,
        limits.max_allocation,
        limits.max_arguments_size,
        limits.compute_units,
    ];
    assert!(!sizes.contains(&0) && !limits.max_group_sides.contains(&0), "{limits:?}");
    assert!(limits.global_memory > 0);
}

#[test]
fn a_failed_build_has_its_log() {
    let error = device().program("kernel void f() { undeclared_name; }").build().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Build);
    assert!(error.build_log().unwrap().contains("undeclared_name"));
}

#[test]
fn a_kernels_group_and_offset_can_change_on_an_untimed_stream() -> cl_layout::Result<()> {
    let source = "kernel void f(global int *out) { out[get_global_id(0)] = get_local_size(0); }";
    let out = device().zeroed::<i32>(4)?;
    let stream = device().untimed_stream()?;
    let mut kernel = device().program(source).build()?.kernel("f")?.arg(&out).group_size(1);
    // SAFETY: the one work-item is within `out`.
    unsafe { kernel.enqueue(&stream, 1)? };

    kernel.set_group_size(2);
    kernel.set_global_offset(2);
    // SAFETY: so are these two.
    unsafe { kernel.enqueue(&stream, 2)? };
    assert_eq!(out.to_vec()?, [1, 0, 2, 2]);
    Ok(())
}

#[test]
fn a_header_is_measured_as_it_declares_a_type() -> cl_layout::Result<()> {
    let header = Header::new("first.h", "typedef int Count;\n")
        .followed_by(Header::new("second.h", "typedef struct { Count first, second; } S;\n"));
    let ty = described(r#"[["second", "i4"], ["first", "i4"]]"#);
    assert_eq!(device().measure_header(&[ty], &header)?[0].find("second")?.0, 4);
    Ok(())
}

#[test]
fn a_programs_own_buffer_holds_records_on_another_queue() -> Result<(), Box<dyn std::error::Error>>
{
    let context = own_context(device());
    let [first, second] = [(); 2].map(|()| CommandQueue::create_default(&context, 0).unwrap());
    let adopted = Device::adopt(&first)?.with_queue(&second)?;
    assert_eq!(adopted.cl_command_queue(), second.get());

    // SAFETY: no host pointer is passed.
    let own =
        unsafe { Buffer::<i32>::create(&context, CL_MEM_READ_WRITE, 2, std::ptr::null_mut())? };
    // SAFETY: the buffer is alive, and only the wrapper uses it.
    unsafe { adopted.wrap_buffer::<i32>(own.get())? }.write(&[1, 2])?;

    let description = Description::parse(r#"[["count", ">i4"]]"#, "Tally")?;
    // SAFETY: as above.
    let records = unsafe { adopted.wrap_records(description.root()?, own.get())? };
    let mut last = [9; 4];
    records.read_bytes(1, &mut last)?;
    assert_eq!(last, [0, 0, 0, 2]);
    Ok(())
}
