//! Host memory for all records of a transfer in the device's layout.

use crate::error::Result;
use crate::opencl::driver::PinnedBytes;
use crate::transfer::staging::new_room;

/// Uninitialised bytes, which stay where they are when this moves.
pub enum Room {
    /// The vector's capacity.
    Ordinary(Vec<u8>),
    Locked(PinnedBytes),
}

impl Room {
    pub fn ordinary(len: usize) -> Result<Self> {
        new_room(len).map(Self::Ordinary)
    }

    pub fn start(&mut self) -> *mut u8 {
        match self {
            Self::Ordinary(bytes) => bytes.as_mut_ptr(),
            Self::Locked(bytes) => bytes.start(),
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Ordinary(bytes) => bytes.capacity(),
            Self::Locked(bytes) => bytes.len(),
        }
    }
}
