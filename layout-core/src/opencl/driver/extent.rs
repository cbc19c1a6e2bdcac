//! Which memory a buffer or a sub-buffer stands for.

use std::ops::Range;
use std::sync::{Condvar, Mutex, PoisonError};

use opencl3::memory::{self, get_mem_object_info};
use opencl3::types::cl_mem;

use super::context::Context;
use crate::error::Result;
use crate::lock::lock;

/// The buffers that are mapped. Several allocations may stand for one.
static MAPPED: Mutex<Vec<usize>> = Mutex::new(Vec::new());
static UNMAPPED: Condvar = Condvar::new();

/// While it lives, no other thread maps the buffer at this address.
pub(super) struct SoleMapping(usize);

impl Drop for SoleMapping {
    fn drop(&mut self) {
        lock(&MAPPED).retain(|buffer| *buffer != self.0);
        UNMAPPED.notify_all();
    }
}

/// All or a part of a buffer that is no sub-buffer.
#[derive(Clone, PartialEq)]
pub struct Extent {
    /// The address of that buffer's `cl_mem`.
    buffer: usize,
    part: Option<Range<usize>>,
    /// The address of its own `cl_mem`. `None` for a slice, which gets a new one for each argument.
    object: Option<usize>,
}

impl Extent {
    pub(super) fn whole(buffer: cl_mem) -> Self {
        Self { buffer: buffer.addr(), part: None, object: Some(buffer.addr()) }
    }

    /// `bytes` count from its own start.
    pub fn slice(&self, bytes: &Range<usize>) -> Self {
        let start = self.part.as_ref().map_or(0, |part| part.start);
        let part = start.saturating_add(bytes.start)..start.saturating_add(bytes.end);
        Self { buffer: self.buffer, part: Some(part), object: None }
    }

    /// PoCL crashes where two threads map the same bytes, even to read them.
    pub(super) fn await_sole_mapping(&self) -> SoleMapping {
        let free = UNMAPPED.wait_while(lock(&MAPPED), |mapped| mapped.contains(&self.buffer));
        free.unwrap_or_else(PoisonError::into_inner).push(self.buffer);
        SoleMapping(self.buffer)
    }

    pub fn is_part(&self) -> bool {
        self.part.is_some()
    }

    /// Whether two memory objects share bytes. OpenCL lets a kernel only read such a pair.
    pub fn aliases(&self, other: &Self) -> bool {
        if self.buffer != other.buffer || (self.object.is_some() && self.object == other.object) {
            return false;
        }

        match (&self.part, &other.part) {
            (Some(own), Some(other)) => own.start < other.end && other.start < own.end,
            _ => true,
        }
    }
}

impl Context {
    /// # Safety
    ///
    /// `raw` must be a live buffer.
    pub unsafe fn extent_of(&self, raw: cl_mem) -> Result<Extent> {
        let ask =
            |query| self.handle.call("clGetMemObjectInfo", |_| get_mem_object_info(raw, query));

        let parent = ask(memory::CL_MEM_ASSOCIATED_MEMOBJECT)?.to_ptr() as usize;
        if parent == 0 {
            return Ok(Extent::whole(raw));
        }

        let start = ask(memory::CL_MEM_OFFSET)?.to_size();
        let part = start..start.saturating_add(ask(memory::CL_MEM_SIZE)?.to_size());
        Ok(Extent { buffer: parent, part: Some(part), object: Some(raw.addr()) })
    }
}
