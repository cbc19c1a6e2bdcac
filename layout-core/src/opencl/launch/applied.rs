//! Handing arguments to the driver, which keeps them from one launch to the next.

use std::sync::{Arc, Weak};

use opencl3::types::cl_kernel;

use super::argument::Binding;
use super::by_value::set_by_value;
use crate::error::Result;
use crate::opencl::driver::{self, Allocation, Setting, SubBuffer};

/// A driver's kernel, and what its arguments are known to be.
pub(super) struct AppliedKernel {
    pub raw: driver::Kernel,
    arguments: Vec<Applied>,
    /// Whether the user has its handle, and may set arguments too.
    is_shared: bool,
}

enum Applied {
    Stale,
    Current,
    /// A buffer is current until it is resized. The reference keeps the address from being reused.
    Memory {
        whole: Weak<Allocation>,
        /// The driver has it only while it is alive.
        _slice: Option<SubBuffer>,
    },
}

impl AppliedKernel {
    pub fn new(raw: driver::Kernel, parameter_count: usize) -> Self {
        Self {
            raw,
            arguments: (0..parameter_count).map(|_| Applied::Stale).collect(),
            is_shared: false,
        }
    }

    pub fn share(&mut self) -> cl_kernel {
        self.is_shared = true;
        self.raw.raw()
    }

    pub fn forget(&mut self, index: usize) {
        self.arguments[index] = Applied::Stale;
    }

    /// Sets an argument, unless the driver has it already. Gives a buffer's memory.
    ///
    /// # Safety
    ///
    /// The binding must suit the parameter.
    pub unsafe fn apply(
        &mut self,
        index: usize,
        binding: &Binding,
    ) -> Result<Option<Arc<Allocation>>> {
        let (memory, part) = match binding {
            Binding::Buffer(buffer) => (buffer.allocation()?, buffer.part.as_ref()),
            _ => (None, None),
        };
        let is_current = match (&self.arguments[index], &memory) {
            (Applied::Memory { whole, .. }, Some(memory)) => whole.as_ptr() == Arc::as_ptr(memory),
            (applied, memory) => matches!(applied, Applied::Current) && memory.is_none(),
        };
        if is_current && !self.is_shared {
            return Ok(memory);
        }
        self.forget(index);
        let raw = &mut self.raw;
        let slice = match (&memory, part) {
            (Some(memory), Some(part)) => {
                Some(memory.region(part.start, part.len())?.sub_buffer()?)
            }
            _ => None,
        };
        let whole = memory.as_ref().map_or(std::ptr::null_mut(), |memory| memory.raw());
        let handle = slice.as_ref().map_or(whole, SubBuffer::raw);
        // SAFETY: each setting is what the binding means.
        unsafe {
            match binding {
                Binding::Value { element, bytes, .. } => {
                    set_by_value(raw, index, element.layout(), bytes)
                }
                Binding::Buffer(_) | Binding::Null => raw.set(index, Setting::Memory(handle)),
                Binding::Local { .. } => raw.set(index, Setting::Local(binding.local_bytes())),
                Binding::Foreign(..) => Ok(()),
                Binding::Raw(bytes) => raw.set(index, Setting::Bytes(bytes)),
            }
        }?;
        self.arguments[index] = memory.as_ref().map_or(Applied::Current, |memory| {
            Applied::Memory { whole: Arc::downgrade(memory), _slice: slice }
        });
        Ok(memory)
    }
}
