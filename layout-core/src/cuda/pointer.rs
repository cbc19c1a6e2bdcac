//! What the driver knows of an address.

use std::ffi::c_void;
use std::ops::Range;
use std::ptr;

use cudarc::driver::sys::{self, CUcontext, CUpointer_attribute};

use super::driver::Doing;
use crate::error::Result;

/// The memory at an address.
pub(super) struct Memory {
    pub ordinal: usize,
    /// Null for a pool's memory and for mapped ranges, which belong to the GPU.
    pub context: CUcontext,
    /// For a mapped range, all addresses that were reserved with it, whether mapped or not.
    pub allocation: Range<u64>,
}

impl Memory {
    /// `None` if the driver does not know the address.
    pub fn at(address: u64) -> Result<Option<Self>> {
        let (mut kind, mut ordinal, mut start, mut len) = (0_u32, 0_i32, 0_u64, 0_usize);
        let mut context: CUcontext = ptr::null_mut();
        let mut names = [
            CUpointer_attribute::CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
            CUpointer_attribute::CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
            CUpointer_attribute::CU_POINTER_ATTRIBUTE_CONTEXT,
            CUpointer_attribute::CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
            CUpointer_attribute::CU_POINTER_ATTRIBUTE_RANGE_SIZE,
        ];
        let mut places: [*mut c_void; 5] = [
            (&raw mut kind).cast(),
            (&raw mut ordinal).cast(),
            (&raw mut context).cast(),
            (&raw mut start).cast(),
            (&raw mut len).cast(),
        ];

        // SAFETY: each place has its attribute's type. The address is only looked up.
        let status = unsafe {
            sys::cuPointerGetAttributes(5, names.as_mut_ptr(), places.as_mut_ptr(), address)
        };
        status.result().doing("looking up an address")?;
        if kind == 0 {
            return Ok(None);
        }

        let ordinal = usize::try_from(ordinal).unwrap_or(0);
        Ok(Some(Self { ordinal, context, allocation: start..start.saturating_add(len as u64) }))
    }
}
