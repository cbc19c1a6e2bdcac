//! Tests on a real device: the one that `CL_LAYOUT_DEVICE` selects. `scripts/test` runs them on
//! several, among them two that depart from the OpenCL rules.

mod adoption;
mod array_chains;
mod arrays;
mod buffers;
mod checks;
mod derived;
mod endurance;
mod enums;
mod handles;
mod header_constants;
mod huge;
mod kernel_files;
mod launches;
mod npy;
mod ocl_vectors;
mod own_bytes;
mod porting;
mod programs;
mod random_types;
mod shaped;
mod step_loops;
mod streams;
mod strided;
mod wrong_bytes;

use std::sync::LazyLock;

use cl_layout::{Buffer, ClStruct, Device};
use cl_layout_tests::zoo::Body;

/// Without a device this fails, and the error says what to install.
fn device() -> &'static Device {
    static DEVICE: LazyLock<cl_layout::Result<Device>> =
        LazyLock::new(cl_layout_tests::open_device);
    DEVICE.as_ref().unwrap()
}

fn oclgrind_has(option: &str) -> bool {
    device().info().platform == "Oclgrind"
        && std::env::var("OCLGRIND_BUILD_OPTIONS").is_ok_and(|options| options.contains(option))
}

/// Whether the device caps the alignment of members at 4.
fn caps_alignment() -> bool {
    oclgrind_has("-fpack-struct")
}

fn has_32_bit_pointers() -> bool {
    oclgrind_has("spir-unknown")
}

fn is_mesa() -> bool {
    device().info().platform == "rusticl"
}

/// In a process of its own, where no driver has been touched and no other test allocates.
fn run_alone(test: &str) {
    let mut command = std::process::Command::new(std::env::current_exe().unwrap());
    let ran = cl_layout_tests::programs::Ran::of(command.args([
        "--exact",
        test,
        "--ignored",
        "--nocapture",
    ]));
    eprint!("{}", ran.err);
    ran.expect(0, &["1 passed"]);
}

/// Whether the device interprets its kernels, or is emulated.
fn is_slow() -> bool {
    device().info().platform == "Oclgrind" || is_emulated()
}

fn is_emulated() -> bool {
    std::env::var_os("CL_LAYOUT_EMULATED").is_some()
}

/// For each record, what the C `expression` is, with `b` the record and `n` its number.
fn evaluate<T: ClStruct>(device: &Device, buffer: &Buffer<T>, expression: &str) -> Vec<i32> {
    let source = format!(
        "#define b records[n]
         kernel void evaluate(global const {} *records, global int *results, int count) {{
             int n = get_global_id(0);
             if (n < count) results[n] = {expression};
         }}",
        cl_layout::type_of::<T>().unwrap()
    );
    let results = device.zeroed::<i32>(buffer.len()).unwrap();
    let kernel = device.program(source).declare::<T>().build().unwrap().kernel("evaluate").unwrap();
    // SAFETY: the kernel stops at the length of both buffers.
    unsafe {
        kernel
            .arg(buffer)
            .arg(&results)
            .arg(buffer.len() as i32)
            .group_size(16)
            .launch(buffer.len().next_multiple_of(16))
    }
    .unwrap();
    results.to_vec().unwrap()
}

/// Asserts that a kernel finds `Body::new(n)` in each record, by every member's name.
#[track_caller]
fn assert_numbered(device: &Device, bodies: &Buffer<Body>) {
    assert_eq!(evaluate(device, bodies, Body::IS_NUMBER_N), vec![1; bodies.len()]);
}

/// The buffer's bytes as the driver has them.
fn raw_bytes<T>(device: &Device, buffer: &Buffer<T>) -> Vec<u8> {
    let bytes = device.zeroed::<u8>(buffer.len() * buffer.layout().size()).unwrap();
    let source = "kernel void dump(global const uchar *from, global uchar *to, int count) { for (int i = 0; i < count; i++) to[i] = from[i]; }";
    let kernel = device.program(source).build().unwrap().kernel("dump").unwrap();
    // SAFETY: both buffers have that many bytes.
    unsafe {
        kernel.arg(cl_layout::Unchecked(buffer)).arg(&bytes).arg(bytes.len() as i32).launch(1)
    }
    .unwrap();
    bytes.to_vec().unwrap()
}
