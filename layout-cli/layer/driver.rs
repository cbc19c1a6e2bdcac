//! The next layer or the driver, and our own questions to it.

use std::sync::OnceLock;

pub const SUCCESS: i32 = 0;

/// Any of OpenCL's objects.
pub type Handle = usize;

pub static NEXT: OnceLock<&[usize]> = OnceLock::new();

/// Calls the function at an index of `CL/cl_icd.h`'s table.
macro_rules! call {
    ($index:expr, ($($argument:expr => $ty:ty),*) -> $result:ty) => {{
        let table = $crate::driver::NEXT.get().copied().unwrap_or_default();
        type Function = Option<unsafe extern "C" fn($($ty),*) -> $result>;
        match std::mem::transmute::<usize, Function>(table.get($index).copied().unwrap_or(0)) {
            Some(function) => function($($argument),*),
            None => Default::default(),
        }
    }};
}
pub(crate) use call;

/// The index of a `clGet..Info`, and the name of what is asked.
#[derive(Clone, Copy)]
pub struct Question(usize, u32);

pub const PLATFORM_NAME: Question = Question(1, 0x0902);
pub const DEVICE_TYPE: Question = Question(3, 0x1000);
pub const DEVICE_NAME: Question = Question(3, 0x102B);
pub const DEVICE_PLATFORM: Question = Question(3, 0x1031);
pub const QUEUE_DEVICE: Question = Question(12, 0x1091);
pub const PROGRAM_DEVICES: Question = Question(32, 0x1163);
pub const PROGRAM_SOURCE: Question = Question(32, 0x1164);
pub const PROGRAM_KERNEL_NAMES: Question = Question(32, 0x1168);
pub const KERNEL_NAME: Question = Question(39, 0x1190);
pub const KERNEL_PROGRAM: Question = Question(39, 0x1194);

/// Each is asked only about an object of its kind that the program has just passed to the driver.
/// A refusal counts as an empty answer.
impl Question {
    pub fn name(self) -> u32 {
        self.1
    }

    pub fn handle(self, object: Handle) -> Handle {
        let mut bytes = [0; size_of::<Handle>()];
        self.ask(object, &mut bytes);
        Handle::from_ne_bytes(bytes)
    }

    pub fn handles(self, object: Handle) -> Vec<Handle> {
        let bytes = self.bytes(object);
        bytes.as_chunks().0.iter().map(|handle| Handle::from_ne_bytes(*handle)).collect()
    }

    pub fn text(self, object: Handle) -> String {
        String::from_utf8_lossy(&self.bytes(object)).trim_end_matches('\0').to_owned()
    }

    fn bytes(self, object: Handle) -> Vec<u8> {
        let mut bytes = vec![0; self.ask(object, &mut [])];
        self.ask(object, &mut bytes);
        bytes
    }

    /// Gives the size of the whole answer.
    fn ask(self, object: Handle, answer: &mut [u8]) -> usize {
        let room = answer.len();
        let start = if room == 0 { std::ptr::null_mut() } else { answer.as_mut_ptr() };
        let mut size = 0;
        // SAFETY: all these functions have this signature, and write no more than `room` bytes.
        let status = unsafe {
            call!(self.0, (object => Handle, self.1 => u32, room => usize, start => *mut u8, &mut size => *mut usize) -> i32)
        };
        if status == SUCCESS { size } else { 0 }
    }
}
