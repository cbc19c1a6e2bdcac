//! The frames of the program's call, and whether a later call has the same.

use std::ffi::c_void;

/// Unoptimised Rust and C++ put a dozen frames between a user's line and the driver.
const MAX_FRAMES: usize = 40;

/// DWARF's numbers of the registers that a call preserves.
const PRESERVED: &[i32] = if cfg!(target_arch = "x86_64") {
    &[3, 6, 12, 13, 14, 15]
} else {
    &[19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29]
};

const GO_ON: i32 = 0;
const STOP: i32 = 4;

unsafe extern "C" {
    fn _Unwind_Backtrace(
        visit: unsafe extern "C" fn(*mut c_void, *mut c_void) -> i32,
        data: *mut c_void,
    ) -> i32;
    fn _Unwind_GetIP(context: *mut c_void) -> usize;
    fn _Unwind_GetCFA(context: *mut c_void) -> usize;
    fn _Unwind_GetGR(context: *mut c_void, register: i32) -> usize;
}

pub struct Frame {
    return_address: usize,
    stack_pointer: usize,
    registers: Vec<[usize; 2]>,
}

/// The frames whose stack pointers are above `floor`, the innermost first.
pub fn frames_above(floor: usize) -> Vec<Frame> {
    let mut frames: Vec<Frame> = Vec::new();
    // SAFETY: `visit` takes what it is given here.
    unsafe { _Unwind_Backtrace(visit, (&raw mut frames).cast()) };
    frames.retain(|frame| frame.stack_pointer > floor && frame.return_address != 0);
    frames
}

/// # Safety
///
/// Only the unwinder may call it, with a `Vec<Frame>`.
unsafe extern "C" fn visit(context: *mut c_void, frames: *mut c_void) -> i32 {
    // SAFETY: the caller's promise.
    let frames = unsafe { &mut *frames.cast::<Vec<Frame>>() };
    // SAFETY: the unwinder has given the context, and knows where each preserved register is.
    frames.push(unsafe {
        Frame {
            return_address: _Unwind_GetIP(context),
            stack_pointer: _Unwind_GetCFA(context),
            registers: PRESERVED.iter().map(|&n| [n as usize, _Unwind_GetGR(context, n)]).collect(),
        }
    });
    if frames.len() < MAX_FRAMES { GO_ON } else { STOP }
}

impl Frame {
    pub fn to_json(&self) -> String {
        let Self { return_address, stack_pointer, registers } = self;
        format!("[{return_address},{stack_pointer},{registers:?}]")
    }

    fn step(&self) -> (usize, usize) {
        (self.stack_pointer, self.return_address)
    }
}

/// The way by which a call came: each frame's stack pointer and return address.
pub struct Trail(Vec<(usize, usize)>);

impl Trail {
    pub fn of(frames: &[Frame]) -> Self {
        Self(frames.iter().map(Frame::step).collect())
    }

    /// # Safety
    ///
    /// It must have been taken on this thread's stack, above the same `floor`.
    pub unsafe fn is_current(&self, floor: usize) -> bool {
        if !cfg!(target_arch = "x86_64") {
            return frames_above(floor).iter().map(Frame::step).eq(self.0.iter().copied());
        }

        // Unwinding takes as long as a launch. Here, a call leaves its return address just below
        // the caller's stack pointer.
        self.0.iter().all(|&(stack_pointer, return_address)| {
            let slot =
                std::ptr::with_exposed_provenance::<usize>(stack_pointer - size_of::<usize>());
            // SAFETY: it lies within the stack, by the caller's promise.
            unsafe { slot.read_volatile() == return_address }
        })
    }
}
