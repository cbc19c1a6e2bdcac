//! Device memory that knows its length and the commands that use it.

use std::ptr;
use std::sync::{Arc, Mutex, RwLock};

use opencl3::memory;
use opencl3::types::{cl_mem, cl_mem_info};

use super::command::Command;
use super::context::Context;
use super::extent::Extent;
use super::handle::Handle;
use crate::error::{Result, error};

/// All that our kernels need. A driver's own memory has at least this.
const MAX_ALIGNMENT: usize = 16;

pub struct Allocation {
    handle: Handle,
    len: usize,
    /// The `CL_MEM_*` that it was made with.
    flags: u64,
    /// A power of two, up to [`MAX_ALIGNMENT`], that divides the address of its start.
    alignment: usize,
    /// Its `CL_MEM_HOST_PTR`, or zero.
    #[cfg_attr(not(feature = "ndarray"), expect(dead_code))]
    host_start: usize,
    extent: Extent,
    /// Held through a blocking operation, and while any other is being queued.
    pub(super) turn: RwLock<()>,
    pub(super) history: Mutex<History>,
    _context: Arc<Context>,
}

/// The commands that later ones must follow.
#[derive(Default)]
pub(super) struct History {
    pub write: Option<Arc<Command>>,
    /// Since that write, the last on each queue.
    pub reads: Vec<Arc<Command>>,
}

/// Some bytes that lie within an allocation, and at least one.
#[derive(Clone, Copy)]
pub struct Region<'a> {
    allocation: &'a Allocation,
    offset: usize,
    len: usize,
}

/// What an operation does to an allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    /// It may read any of it, and change any of it.
    Update,
    /// It replaces all of it, so what was there does not matter.
    Overwrite,
}

pub type Use<'a> = (&'a Allocation, Access);

impl Context {
    /// The bytes of a user's buffer, which must be of this context. `None` for an image or a pipe.
    ///
    /// # Safety
    ///
    /// `raw` must be a live memory object.
    pub unsafe fn buffer_len(&self, raw: cl_mem) -> Result<Option<usize>> {
        let ask = |query| ask(&self.handle, raw, query);
        self.check_is(ask(memory::CL_MEM_CONTEXT)?, "memory object")?;
        let is_buffer = ask(memory::CL_MEM_TYPE)? == u64::from(memory::CL_MEM_OBJECT_BUFFER);
        Ok(is_buffer.then_some(ask(memory::CL_MEM_SIZE)? as usize))
    }
}

impl Allocation {
    /// The contents are undefined.
    pub fn new(context: &Arc<Context>, len: usize) -> Result<Self> {
        Self::with_flags(context, len, memory::CL_MEM_READ_WRITE)
    }

    pub(super) fn with_flags(context: &Arc<Context>, len: usize, flags: u64) -> Result<Self> {
        // SAFETY: no host pointer is passed.
        let create = |raw| unsafe { memory::create_buffer(raw, flags, len, ptr::null_mut()) };
        let raw = context.handle.call("clCreateBuffer", create)?;
        Ok(Self::owning(context, context.handle.sibling(raw, memory::release_mem_object), len))
    }

    /// Shares a user's buffer, which must be of `context`.
    ///
    /// # Safety
    ///
    /// `raw` must be a live memory object.
    pub unsafe fn adopt(context: &Arc<Context>, raw: cl_mem) -> Result<Self> {
        if raw.is_null() {
            return Err(error!(Argument, "the memory object is null")
                .help("make an empty buffer with `zeroed`"));
        }
        // SAFETY: it is a live memory object.
        let handle = unsafe {
            context.handle.retained(raw, memory::retain_mem_object, memory::release_mem_object)
        }?;
        let ask = |query| ask(&handle, raw, query);
        // SAFETY: as above.
        let Some(len) = unsafe { context.buffer_len(raw) }? else {
            return Err(error!(Argument, "the memory object is an image or a pipe, and no buffer")
                .help("pass it to a kernel as `Raw::handle(..)`"));
        };
        // A sub-buffer's host pointer includes its offset. Either is zero if there is none.
        let host_start = ask(memory::CL_MEM_HOST_PTR)?;
        let start = host_start | ask(memory::CL_MEM_OFFSET)?;
        let alignment = 1 << (start | MAX_ALIGNMENT as u64).trailing_zeros();
        let flags = ask(memory::CL_MEM_FLAGS)?;
        // SAFETY: as above.
        let extent = unsafe { context.extent_of(raw) }?;
        let host_start = host_start as usize;
        Ok(Self { flags, alignment, host_start, extent, ..Self::owning(context, handle, len) })
    }

    /// Where it is in the host's memory, if it was made with `CL_MEM_USE_HOST_PTR`.
    #[cfg(feature = "ndarray")]
    pub fn host_addresses(&self) -> Option<std::ops::Range<usize>> {
        (self.host_start != 0).then(|| self.host_start..self.host_start.saturating_add(self.len))
    }

    fn owning(context: &Arc<Context>, handle: Handle, len: usize) -> Self {
        Self {
            extent: Extent::whole(handle.raw),
            handle,
            len,
            flags: memory::CL_MEM_READ_WRITE,
            alignment: MAX_ALIGNMENT,
            host_start: 0,
            turn: RwLock::default(),
            history: Mutex::default(),
            _context: context.clone(),
        }
    }

    pub fn raw(&self) -> cl_mem {
        self.handle.raw
    }

    pub fn len(&self) -> usize {
        self.len
    }

    #[cfg(feature = "ndarray")]
    pub fn alignment(&self) -> usize {
        self.alignment
    }

    pub fn extent(&self) -> &Extent {
        &self.extent
    }

    pub fn kernels_may_read(&self) -> bool {
        self.flags & memory::CL_MEM_WRITE_ONLY == 0
    }

    pub fn kernels_may_write(&self) -> bool {
        self.flags & memory::CL_MEM_READ_ONLY == 0
    }

    /// Whether any kernel of ours can take it as it is. A user's buffer may be flagged or misaligned.
    pub fn suits_any_kernel(&self) -> bool {
        self.kernels_may_read() && self.kernels_may_write() && self.alignment == MAX_ALIGNMENT
    }

    /// Fails if the buffer's flags forbid the host to read it, or else to write it.
    pub fn check_host_may(&self, access: Access) -> Result<()> {
        let (verb, forbidding) = match access {
            Access::Read => ("read", memory::CL_MEM_HOST_WRITE_ONLY),
            Access::Update | Access::Overwrite => ("write", memory::CL_MEM_HOST_READ_ONLY),
        };
        if self.flags & (forbidding | memory::CL_MEM_HOST_NO_ACCESS) == 0 {
            return Ok(());
        }
        Err(error!(Argument, "the buffer's `CL_MEM_HOST_*` flag forbids the host to {verb} it")
            .help("make it without that flag, or copy through another buffer on the device"))
    }

    pub fn whole(&self) -> Region<'_> {
        Region { allocation: self, offset: 0, len: self.len }
    }

    pub fn region(&self, offset: usize, len: usize) -> Result<Region<'_>> {
        self.whole().part(offset, len)
    }
}

/// A memory object for some bytes of an allocation, to be a kernel's argument.
pub struct SubBuffer(Handle);

impl SubBuffer {
    pub fn raw(&self) -> cl_mem {
        self.0.raw
    }
}

impl<'a> Region<'a> {
    /// Its offset must be a multiple of the device's base alignment.
    pub fn sub_buffer(self) -> Result<SubBuffer> {
        let handle = &self.allocation.handle;
        let ask = |query| ask(handle, handle.raw, query).map(|number| number as usize);
        // A user's buffer may be a sub-buffer itself, and those do not nest.
        let parent = ask(memory::CL_MEM_ASSOCIATED_MEMOBJECT)?;
        let bytes = [ask(memory::CL_MEM_OFFSET)?.saturating_add(self.offset), self.len];
        let flags = self.allocation.flags & (memory::CL_MEM_READ_ONLY | memory::CL_MEM_WRITE_ONLY);
        // SAFETY: `bytes` is a `cl_buffer_region` within the buffer, which keeps its parent alive.
        let raw = handle.call("clCreateSubBuffer", |own| unsafe {
            let buffer = if parent == 0 { own } else { ptr::with_exposed_provenance_mut(parent) };
            memory::create_sub_buffer(
                buffer,
                flags,
                memory::CL_BUFFER_CREATE_TYPE_REGION,
                bytes.as_ptr().cast(),
            )
        })?;
        Ok(SubBuffer(handle.sibling(raw, memory::release_mem_object)))
    }

    /// `len` of these bytes, from the one at `offset` among them.
    pub fn part(self, offset: usize, len: usize) -> Result<Self> {
        if !is_within(offset, len, self.len) {
            return Err(error!(
                Shape,
                "{len} bytes from byte {offset} are no part of {} bytes of device memory", self.len
            ));
        }
        Ok(Self { offset: self.offset + offset, len, ..self })
    }

    pub fn allocation(self) -> &'a Allocation {
        self.allocation
    }

    /// From the allocation's start.
    pub fn offset(self) -> usize {
        self.offset
    }

    pub fn len(self) -> usize {
        self.len
    }

    pub fn overlaps(self, other: Self) -> bool {
        ptr::eq(self.allocation, other.allocation)
            && self.offset < other.offset + other.len
            && other.offset < self.offset + self.len
    }
}

/// The type, flags, size, offset or one of the pointers of the memory object `raw`, from the driver of `handle`.
fn ask(handle: &Handle, raw: cl_mem, query: cl_mem_info) -> Result<u64> {
    let answer = handle.call("clGetMemObjectInfo", |_| memory::get_mem_object_info(raw, query))?;
    Ok(match query {
        memory::CL_MEM_TYPE => answer.to_uint().into(),
        memory::CL_MEM_FLAGS => answer.to_ulong(),
        memory::CL_MEM_SIZE | memory::CL_MEM_OFFSET => answer.to_size() as u64,
        _ => answer.to_ptr() as usize as u64,
    })
}

fn is_within(offset: usize, len: usize, whole: usize) -> bool {
    len > 0 && offset.checked_add(len).is_some_and(|end| end <= whole)
}

#[cfg(test)]
mod tests {
    use super::is_within;

    #[test]
    fn a_region_is_not_empty_and_ends_within_the_whole() {
        assert!(is_within(0, 8, 8) && is_within(7, 1, 8));
        assert!(!is_within(8, 1, 8) && !is_within(3, 0, 8) && !is_within(usize::MAX, 2, 8));
    }
}
