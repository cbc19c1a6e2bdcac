//! The OpenCL layer under which `cl-layout run` starts a program. It tells the command what each
//! kernel is given, once for each new fact, and judges nothing.
//!
//! `build.rs` compiles it with plain rustc, so it has no dependencies. A panic would end the user's
//! program, so nothing here may panic.

#![cfg(has_layer)]

mod buffers;
mod command;
mod driver;
mod hooks;
mod sights;
mod stack;
mod table;
mod watch;

use std::sync::OnceLock;

const CL_LAYER_API_VERSION: u32 = 0x4240;
const CL_INVALID_VALUE: i32 = -30;

/// # Safety
///
/// As `CL/cl_layer.h` has it.
#[unsafe(export_name = "clGetLayerInfo")]
pub unsafe extern "C" fn layer_info(
    name: u32,
    room: usize,
    value: Option<&mut u32>,
    size: Option<&mut usize>,
) -> i32 {
    if name != CL_LAYER_API_VERSION || (value.is_some() && room < size_of::<u32>()) {
        return CL_INVALID_VALUE;
    }

    if let Some(value) = value {
        *value = 100;
    }
    if let Some(size) = size {
        *size = size_of::<u32>();
    }
    driver::SUCCESS
}

/// # Safety
///
/// `next` must be a dispatch table of `len` entries that lives as long as the process.
#[unsafe(export_name = "clInitLayer")]
pub unsafe extern "C" fn init_layer(
    len: u32,
    next: *const usize,
    own_len: &mut u32,
    own: &mut *const usize,
) -> i32 {
    static TABLE: OnceLock<Vec<usize>> = OnceLock::new();

    // SAFETY: the caller's promise.
    let next = unsafe { std::slice::from_raw_parts(next, len as usize) };
    // A second loader in one process would have us pass its handles to the first one's drivers.
    if driver::NEXT.set(next).is_err() {
        return CL_INVALID_VALUE;
    }

    *own = TABLE.get_or_init(|| hooks::in_place_of(next)).as_ptr();
    *own_len = len;
    driver::SUCCESS
}
