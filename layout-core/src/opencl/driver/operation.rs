//! The commands of one call. This is the only place that queues any, and it keeps all their events.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr;
use std::sync::Arc;

use opencl3::command_queue::{self as cl};
use opencl3::event::release_event;
use opencl3::types::{cl_command_queue, cl_event, cl_int};

use super::allocation::Region;
use super::command::wait_for_all;
use super::event::{Event, LAUNCH};
use super::handle::Few;
use super::program::Kernel;
use super::queue::Queue;
use crate::error::{Result, error};

/// NVIDIA's driver hangs or faults on a fill whose length or offset reaches 2^31, so no fill may
/// end later in its buffer than this.
pub const MAX_FILL_END: usize = 1 << 30;

pub struct Operation<'a> {
    queue: &'a Queue,
    /// What the next command waits for, beside the earlier ones of its queue.
    after: Few<Event>,
    /// Those that are not checked yet.
    events: Few<Event>,
    is_flushed: bool,
}

/// The work-items of a launch. All that are given have one length, from 1 to 3.
#[derive(Clone, Copy)]
pub struct WorkItems<'a> {
    pub grid: &'a [usize],
    pub group: Option<&'a [usize]>,
    pub offset: Option<&'a [usize]>,
}

/// A command's queue and wait list, as the calls take them.
struct Position {
    queue: cl_command_queue,
    waits: u32,
    list: *const cl_event,
}

impl<'a> Operation<'a> {
    pub(super) fn new(queue: &'a Queue) -> Self {
        Self { queue, after: Few::new(), events: Few::new(), is_flushed: true }
    }

    /// Hands on the duty to check the events.
    pub(super) fn into_events(mut self) -> Few<Event> {
        std::mem::take(&mut self.events)
    }

    /// Waits for every command so far, and gives the first failure.
    pub fn wait(&mut self) -> Result<()> {
        wait_for_all(&std::mem::take(&mut self.events))
    }

    /// Has the next command wait for `event`.
    pub fn after(&mut self, event: &Event) {
        self.after.push(event.clone());
    }

    /// Takes on the check of an event that the commands so far have waited for.
    pub(super) fn answer_for(&mut self, event: Event) {
        self.events.insert(0, event);
    }

    /// Puts the commands of `work` on `queue`, if there is one, and flushes them.
    pub fn on<T>(
        &mut self,
        queue: Option<&Queue>,
        work: impl FnOnce(&mut Operation) -> Result<T>,
    ) -> Result<T> {
        let mut part = Operation::new(queue.unwrap_or(self.queue));
        part.after = std::mem::take(&mut self.after);
        let outcome = work(&mut part).and_then(|value| part.flush().map(|()| value));
        self.events.extend(part.into_events());
        outcome
    }

    /// Has the driver start on the commands so far, unless it does that unasked.
    pub fn flush(&mut self) -> Result<()> {
        if std::mem::replace(&mut self.is_flushed, true)
            || self.queue.context().quirks.needs_no_flush
        {
            return Ok(());
        }
        self.queue.handle.call("clFlush", cl::flush)
    }

    fn enqueue(
        &mut self,
        call: &'static str,
        enqueue: impl FnOnce(Position) -> Result<cl_event, cl_int>,
    ) -> Result<Event> {
        let handle = &self.queue.handle;
        let mut after = std::mem::take(&mut self.after);
        after.retain(|event| !event.is_on(handle));
        after.iter().try_for_each(Event::flush_queue)?;
        let list: Few<cl_event> = after.iter().map(Event::raw).collect();
        let waits = list.len() as u32;
        let list = if list.is_empty() { ptr::null() } else { list.as_ptr() };
        let raw = handle.call(call, |queue| {
            let event = enqueue(Position { queue, waits, list });
            // A serial driver must not be left with work that another thread's call would run.
            // The event tells how it went.
            if handle.is_serial {
                let _ = cl::finish(queue);
            }
            event
        })?;
        let event = Event {
            queue: handle.clone(),
            handle: Arc::new(handle.free_sibling(raw, release_event)),
            call,
        };
        self.events.push(event.clone());
        self.is_flushed = false;
        Ok(event)
    }

    /// An event after all of the queue's commands so far, a user's own included.
    pub fn marker(&mut self) -> Result<Event> {
        // SAFETY: the wait list holds live events.
        self.enqueue("clEnqueueMarkerWithWaitList", |at| unsafe {
            cl::enqueue_marker_with_wait_list(at.queue, at.waits, at.list)
        })
    }

    /// With `blocks`, a driver can often copy from ordinary memory without a detour.
    ///
    /// # Safety
    ///
    /// `src` must be readable for the region's length, and unchanged, until the command has ended.
    pub unsafe fn write(&mut self, to: Region, src: *const u8, blocks: bool) -> Result<Event> {
        let (memory, offset, len) = (to.allocation().raw(), to.offset(), to.len());
        // SAFETY: the region lies within its allocation, and the caller vouches for `src`.
        self.enqueue("clEnqueueWriteBuffer", |Position { queue, waits, list }| unsafe {
            cl::enqueue_write_buffer(
                queue,
                memory,
                blocks.into(),
                offset,
                len,
                src.cast(),
                waits,
                list,
            )
        })
    }

    /// # Safety
    ///
    /// `dst` must be writable for the region's length, and unused, until the command has ended.
    pub unsafe fn read(&mut self, from: Region, dst: *mut u8, blocks: bool) -> Result<Event> {
        let (memory, offset, len) = (from.allocation().raw(), from.offset(), from.len());
        // SAFETY: the region lies within its allocation, and the caller vouches for `dst`.
        self.enqueue("clEnqueueReadBuffer", |Position { queue, waits, list }| unsafe {
            cl::enqueue_read_buffer(
                queue,
                memory,
                blocks.into(),
                offset,
                len,
                dst.cast(),
                waits,
                list,
            )
        })
    }

    /// Writes `bytes` at the start of `to`, and waits.
    pub fn write_bytes(&mut self, to: Region, bytes: &[u8]) -> Result<()> {
        // SAFETY: the region has the slice's length, and the slice outlives the wait.
        unsafe { self.write(to.part(0, bytes.len())?, bytes.as_ptr(), true) }?;
        self.wait()
    }

    /// Reads `bytes` from the start of `from`, and waits.
    pub fn read_bytes(&mut self, from: Region, bytes: &mut [u8]) -> Result<()> {
        // SAFETY: the region has the slice's length, and the slice outlives the wait.
        unsafe { self.read(from.part(0, bytes.len())?, bytes.as_mut_ptr(), true) }?;
        self.wait()
    }

    pub fn copy(&mut self, from: Region, to: Region) -> Result<()> {
        if from.len() != to.len() || from.overlaps(to) {
            return Err(error!(Shape, "the two sides of a copy overlap, or differ in length"));
        }
        let (src, dst) = (from.allocation().raw(), to.allocation().raw());
        // SAFETY: each region lies within its allocation.
        self.enqueue("clEnqueueCopyBuffer", |Position { queue, waits, list }| unsafe {
            cl::enqueue_copy_buffer(
                queue,
                src,
                dst,
                from.offset(),
                to.offset(),
                to.len(),
                waits,
                list,
            )
        })
        .map(drop)
    }

    pub fn zero(&mut self, region: Region) -> Result<()> {
        static ZEROS: [u8; 16] = [0; 16];
        if region.offset() + region.len() > MAX_FILL_END {
            return Err(error!(Unsupported, "a fill must end within {MAX_FILL_END} bytes"));
        }
        let (memory, pattern) = (region.allocation().raw(), ZEROS.as_ptr().cast());
        for Fill { offset, len, width } in fills(region.offset(), region.len(), ZEROS.len()) {
            // SAFETY: the fill is a part of the region, and the pattern has `width` bytes or more.
            self.enqueue("clEnqueueFillBuffer", |Position { queue, waits, list }| unsafe {
                cl::enqueue_fill_buffer(queue, memory, pattern, width, offset, len, waits, list)
            })?;
        }
        Ok(())
    }

    /// Calls `work` with the region's place in host memory. `flags` are `CL_MAP_*`.
    pub fn with_mapping(
        &mut self,
        region: Region,
        flags: u64,
        work: impl FnOnce(*mut u8) -> Result<()>,
    ) -> Result<()> {
        let _alone = region.allocation().extent().await_sole_mapping();
        let mapped = self.map(region, flags)?;
        let outcome = catch_unwind(AssertUnwindSafe(|| work(mapped)));
        // SAFETY: `work` has finished with the mapping.
        let unmapped = unsafe { self.unmap(region, mapped) }.and_then(|()| self.wait());
        outcome.unwrap_or_else(|panic| resume_unwind(panic)).and(unmapped)
    }

    /// Waits, and returns a pointer that is valid until [`Self::unmap`].
    pub(super) fn map(&mut self, region: Region, flags: u64) -> Result<*mut u8> {
        let (memory, offset, len) = (region.allocation().raw(), region.offset(), region.len());
        let mut mapped = ptr::null_mut();
        // SAFETY: the region lies within its allocation, and the call only writes `mapped`.
        self.enqueue("clEnqueueMapBuffer", |Position { queue, waits, list }| unsafe {
            cl::enqueue_map_buffer(queue, memory, 1, flags, offset, len, &mut mapped, waits, list)
        })?;
        match self.wait() {
            Ok(()) if mapped.is_null() => {
                Err(error!(Driver, "clEnqueueMapBuffer gave a null pointer"))
            }
            Ok(()) => Ok(mapped.cast()),
            Err(error) => {
                // SAFETY: nobody has seen the mapping. If there is none, the driver says so.
                let _ = unsafe { self.unmap(region, mapped.cast()) };
                Err(error)
            }
        }
    }

    /// # Safety
    ///
    /// `mapped` must come from [`Self::map`] on this region, and must not be used again.
    pub(super) unsafe fn unmap(&mut self, region: Region, mapped: *mut u8) -> Result<()> {
        let memory = region.allocation().raw();
        // SAFETY: the caller gives up the mapping.
        self.enqueue("clEnqueueUnmapMemObject", |Position { queue, waits, list }| unsafe {
            cl::enqueue_unmap_mem_object(queue, memory, mapped.cast(), waits, list)
        })
        .map(drop)
    }

    /// # Safety
    ///
    /// The kernel must stay within its arguments' memory with these work-items.
    pub unsafe fn launch(&mut self, kernel: &Kernel, items: WorkItems) -> Result<Event> {
        let rank = items.grid.len();
        if [items.group, items.offset].iter().flatten().any(|other| other.len() != rank) {
            return Err(error!(Argument, "a launch's grid, group and offset differ in dimensions"));
        }
        let [group, offset] =
            [items.group, items.offset].map(|sizes| sizes.map_or(ptr::null(), <[usize]>::as_ptr));
        let (kernel, rank, grid) = (kernel.raw(), rank as u32, items.grid.as_ptr());
        // SAFETY: each list has `rank` numbers, and the caller vouches for the kernel.
        self.enqueue(LAUNCH, |Position { queue, waits, list }| unsafe {
            cl::enqueue_nd_range_kernel(queue, kernel, rank, offset, grid, group, waits, list)
        })
    }
}

impl Drop for Operation<'_> {
    /// After an error or a panic, no command may be left running on memory that is freed.
    fn drop(&mut self) {
        let _ = self.wait();
    }
}

#[derive(Debug, PartialEq, Eq)]
struct Fill {
    offset: usize,
    len: usize,
    /// The bytes in the pattern, which must divide the offset and the length.
    width: usize,
}

/// Covers a range with a pattern of `width` bytes, and its unaligned ends with single bytes.
fn fills(offset: usize, len: usize, width: usize) -> impl Iterator<Item = Fill> {
    let end = offset + len;
    let wide_start = offset.next_multiple_of(width).min(end);
    let wide_end = (end - end % width).max(wide_start);
    let parts = [(offset, wide_start, 1), (wide_start, wide_end, width), (wide_end, end, 1)];
    let fills = parts.map(|(offset, end, width)| Fill { offset, len: end - offset, width });
    fills.into_iter().filter(|fill| fill.len > 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fills_cover_their_range_in_aligned_pieces() {
        for (offset, len) in [(0, 1), (3, 5), (3, 100), (16, 32), (0, 4097)] {
            let mut next = offset;
            for fill in fills(offset, len, 16) {
                assert_eq!(fill.offset, next);
                assert!(fill.offset % fill.width == 0 && fill.len % fill.width == 0);
                assert!(fill.width == 16 || fill.len < 16);
                next += fill.len;
            }
            assert_eq!(next, offset + len);
        }
    }
}
