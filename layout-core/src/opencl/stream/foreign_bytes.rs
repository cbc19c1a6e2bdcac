//! Host memory of another language's, for a stream.

use super::host_memory::{HostMemory, OwnedBytes, Sealed};
use crate::error::Result;
use crate::opencl::buffer::Records;
use crate::opencl::transfer::{Room, Started};

/// Bytes that some other owner keeps in their place, such as an array of another language.
pub(in crate::opencl) struct ForeignBytes {
    pub bytes: *mut [u8],
    is_pinned: bool,
    _owner: Box<dyn Send>,
}

// SAFETY: the bytes go with their owner.
unsafe impl Send for ForeignBytes {}

impl ForeignBytes {
    /// # Safety
    ///
    /// `bytes` must stay valid while `owner` lives. Nothing may change them during a write, or use
    /// them during a read.
    pub unsafe fn new(bytes: *mut [u8], is_pinned: bool, owner: Box<dyn Send>) -> Self {
        Self { bytes, is_pinned, _owner: owner }
    }
}

impl From<Vec<u8>> for ForeignBytes {
    fn from(mut bytes: Vec<u8>) -> Self {
        Self {
            bytes: std::ptr::slice_from_raw_parts_mut(bytes.as_mut_ptr(), bytes.len()),
            is_pinned: false,
            _owner: Box::new(bytes),
        }
    }
}

impl HostMemory<Records> for ForeignBytes {}
impl Sealed<Records> for ForeignBytes {
    fn bytes(&mut self) -> OwnedBytes {
        OwnedBytes::of((self.bytes.cast::<u8>(), self.bytes.len()), false)
    }

    fn room(&mut self, started: &mut Started) -> Result<Option<Room>> {
        if self.is_pinned { started.room(None) } else { started.room_for_vector() }
    }
}
