//! Commands on a queue, and the events that they give.

use std::ptr;
use std::sync::Arc;

use opencl3::types::{cl_command_queue, cl_event, cl_int};
use opencl3::{command_queue as queue, event};

use super::{Context, Event, Kernel, Memory, Queue};
use crate::error::{Result, error};

impl Event {
    pub fn wait(self) -> Result<()> {
        self.reached(Wait::Yes).map(drop)
    }

    /// A blocking call is not enough: rusticl's returns early if another thread flushes the queue.
    fn reached(self, wait: Wait) -> Result<Self> {
        if wait == Wait::Yes {
            self.0.call("clWaitForEvents", |raw| event::wait_for_events(&[raw]))?;
        }
        Ok(self)
    }
}

/// Whether a call returns only when its command has finished.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::device) enum Wait {
    Yes,
    No,
}

/// Every range passed to a queue must lie within its memory object: not all drivers check.
impl Queue {
    pub fn context(&self) -> &Arc<Context> {
        &self.1
    }

    pub fn raw(&self) -> cl_command_queue {
        self.0.raw
    }

    /// Waits for every command so far. rusticl's `clFinish` forgets those that were flushed.
    pub fn finish(&self) -> Result<()> {
        // SAFETY: the wait list is empty.
        let mark = |raw| unsafe { queue::enqueue_marker_with_wait_list(raw, 0, ptr::null()) };
        self.enqueue("clEnqueueMarkerWithWaitList", mark)?.wait()
    }

    pub fn flush(&self) -> Result<()> {
        self.0.call("clFlush", queue::flush)
    }

    fn enqueue(
        &self,
        name: &str,
        call: impl FnOnce(cl_command_queue) -> Result<cl_event, cl_int>,
    ) -> Result<Event> {
        let raw = self.0.call(name, |raw| {
            let event = call(raw);
            // A serial driver must not be left with work that another thread's call would run.
            if self.0.is_serial { queue::finish(raw).and(event) } else { event }
        })?;
        Ok(Event(self.0.sibling(raw, event::release_event)))
    }

    /// # Safety
    ///
    /// `src` must be readable for `len` bytes, and unchanged, until the command has finished.
    pub unsafe fn write(
        &self,
        to: &Memory,
        at: usize,
        src: *const u8,
        len: usize,
        wait: Wait,
    ) -> Result<Event> {
        let blocks = u32::from(wait == Wait::Yes);
        // SAFETY: the caller's promise.
        self.enqueue("clEnqueueWriteBuffer", |raw| unsafe {
            queue::enqueue_write_buffer(raw, to.raw(), blocks, at, len, src.cast(), 0, ptr::null())
        })?
        .reached(wait)
    }

    /// # Safety
    ///
    /// `dst` must be writable for `len` bytes, and unused, until the command has finished.
    pub unsafe fn read(
        &self,
        from: &Memory,
        at: usize,
        dst: *mut u8,
        len: usize,
        wait: Wait,
    ) -> Result<Event> {
        let blocks = u32::from(wait == Wait::Yes);
        // SAFETY: the caller's promise.
        self.enqueue("clEnqueueReadBuffer", |raw| unsafe {
            queue::enqueue_read_buffer(raw, from.raw(), blocks, at, len, dst.cast(), 0, ptr::null())
        })?
        .reached(wait)
    }

    pub fn write_bytes(&self, to: &Memory, at: usize, bytes: &[u8]) -> Result<()> {
        // SAFETY: the call blocks, and the slice outlives it.
        unsafe { self.write(to, at, bytes.as_ptr(), bytes.len(), Wait::Yes) }.map(drop)
    }

    pub fn read_bytes(&self, from: &Memory, at: usize, bytes: &mut [u8]) -> Result<()> {
        // SAFETY: the call blocks, and the slice outlives it.
        unsafe { self.read(from, at, bytes.as_mut_ptr(), bytes.len(), Wait::Yes) }.map(drop)
    }

    /// The two ranges must not overlap.
    pub fn copy(
        &self,
        (from, from_at): (&Memory, usize),
        (to, to_at): (&Memory, usize),
        len: usize,
    ) -> Result<Event> {
        // SAFETY: both objects are alive, and the ranges lie within them.
        self.enqueue("clEnqueueCopyBuffer", |raw| unsafe {
            queue::enqueue_copy_buffer(
                raw,
                from.raw(),
                to.raw(),
                from_at,
                to_at,
                len,
                0,
                ptr::null(),
            )
        })
    }

    pub fn zero(&self, memory: &Memory, len: usize) -> Result<Event> {
        static ZEROS: [u8; 16] = [0; 16];
        let width = 1 << len.trailing_zeros().min(ZEROS.len().ilog2());
        // SAFETY: the pattern is readable for `width` bytes.
        self.enqueue("clEnqueueFillBuffer", |raw| unsafe {
            queue::enqueue_fill_buffer(
                raw,
                memory.raw(),
                ZEROS.as_ptr().cast(),
                width,
                0,
                len,
                0,
                ptr::null(),
            )
        })
    }

    /// Blocks, and returns a pointer that is valid until [`Self::unmap`].
    pub fn map(&self, memory: &Memory, at: usize, len: usize, flags: u64) -> Result<*mut u8> {
        let mut mapped = ptr::null_mut();
        // SAFETY: the call only writes `mapped`.
        self.enqueue("clEnqueueMapBuffer", |raw| unsafe {
            queue::enqueue_map_buffer(
                raw,
                memory.raw(),
                1,
                flags,
                at,
                len,
                &mut mapped,
                0,
                ptr::null(),
            )
        })?
        .wait()?;
        if mapped.is_null() {
            Err(error!(Driver, "clEnqueueMapBuffer gave a null pointer"))
        } else {
            Ok(mapped.cast())
        }
    }

    /// # Safety
    ///
    /// `mapped` must come from [`Self::map`] on this memory, and must not be used again.
    pub unsafe fn unmap(&self, memory: &Memory, mapped: *mut u8) -> Result<Event> {
        // SAFETY: the caller's promise.
        self.enqueue("clEnqueueUnmapMemObject", |raw| unsafe {
            queue::enqueue_unmap_mem_object(raw, memory.raw(), mapped.cast(), 0, ptr::null())
        })
    }

    /// # Safety
    ///
    /// The kernel must stay within its arguments' memory on this grid, and `group` must have the
    /// grid's rank.
    pub unsafe fn launch(
        &self,
        kernel: &Kernel,
        grid: &[usize],
        group: Option<&[usize]>,
    ) -> Result<Event> {
        let group = group.map_or(ptr::null(), <[usize]>::as_ptr);
        // SAFETY: the caller's promise.
        self.enqueue("clEnqueueNDRangeKernel", |raw| unsafe {
            queue::enqueue_nd_range_kernel(
                raw,
                kernel.raw(),
                grid.len() as u32,
                ptr::null(),
                grid.as_ptr(),
                group,
                0,
                ptr::null(),
            )
        })
    }
}
