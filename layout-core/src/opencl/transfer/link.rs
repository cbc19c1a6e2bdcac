//! Queueing the commands that take records over the link, with or without a kernel to convert them.
//!
//! With a kernel, the host's bytes pass through device memory a chunk at a time. If there are
//! several chunks, they take turns in two buffers and cross on a second queue, so that one chunk's
//! kernel runs while another is on the link. Each buffer is written by one queue only.

use std::ops::Range;

use super::Span;
use crate::error::Result;
use crate::opencl::context::Context;
use crate::opencl::conversion::{DeviceConversion, InvalidFlag};
use crate::opencl::driver::{Allocation, Event, Operation, Queue, Region};

pub const FLAG_BYTES: usize = 8;

/// Room after some records for the flag that tells of an invalid value, at the next multiple of its size.
pub const FLAG_ROOM: usize = 2 * FLAG_BYTES;

/// Device memory and a queue that one transfer after another uses, from one main queue.
#[derive(Default)]
pub struct Scratch {
    buffers: Vec<Allocation>,
    link_queue: Option<Queue>,
    flag: Option<Allocation>,
    /// Where the records of a view lie side by side on their way.
    #[cfg(feature = "ndarray")]
    pub compact: Option<std::sync::Arc<Allocation>>,
}

pub(super) struct Link<'a> {
    span: Span<'a>,
    converting: Option<Converting<'a>>,
}

struct Converting<'a> {
    conversion: &'a DeviceConversion,
    scratch: &'a Scratch,
    /// `None` if there is one chunk, and so nothing to overlap.
    link_queue: Option<&'a Queue>,
    chunk_len: usize,
    /// For each of the two buffers, what must end before it is filled again.
    last_use: [Option<Event>; 2],
    flag: Option<InvalidFlag<'a>>,
}

impl Scratch {
    fn grow(&mut self, context: &Context, len: usize, is_double: bool) -> Result<()> {
        self.buffers.retain(|buffer| buffer.len() >= len);
        while self.buffers.len() < 1 + usize::from(is_double) {
            // In steps, as allocating is slow. A driver keeps an old buffer while commands use it.
            let step = len.next_power_of_two().div_ceil(8);
            self.buffers.push(context.allocate(len.next_multiple_of(step))?);
        }
        if self.flag.is_none() {
            self.flag = Some(context.allocate(FLAG_BYTES)?);
        }
        if is_double && self.link_queue.is_none() {
            self.link_queue = Some(Queue::new(&context.driver)?);
        }
        Ok(())
    }
}

impl<'a> Link<'a> {
    /// For records that cross in the device's layout.
    pub fn direct(span: Span<'a>) -> Self {
        Self { span, converting: None }
    }

    /// For records that cross in the host's layout, `chunk_len` for each kernel.
    pub fn converting(
        context: &Context,
        operation: &mut Operation,
        span: Span<'a>,
        conversion: &'a DeviceConversion,
        scratch: &'a mut Scratch,
        chunk_len: usize,
    ) -> Result<Self> {
        let is_double = span.count() > chunk_len;
        let chunk_bytes = chunk_len.min(span.count()) * conversion.crossing_size();
        scratch.grow(context, chunk_bytes + FLAG_ROOM, is_double)?;
        // The second queue knows nothing of what the first still has to do.
        let start = is_double.then(|| operation.on(None, |main| main.marker())).transpose()?;
        let converting = Converting {
            conversion,
            scratch,
            link_queue: scratch.link_queue.as_ref().filter(|_| is_double),
            chunk_len,
            last_use: [start.clone(), start],
            flag: None,
        };
        Ok(Self { span, converting: Some(converting) })
    }

    /// Queues the upload of `batch`, and returns the event after which `src` is free. Batches come
    /// in order, and each lies within a chunk.
    ///
    /// # Safety
    ///
    /// `src` must hold the batch's records as they cross, unchanged until that event.
    pub unsafe fn write(
        &mut self,
        operation: &mut Operation,
        batch: Range<usize>,
        src: *const u8,
    ) -> Result<Event> {
        // SAFETY: each region below is the batch's records as they cross.
        let write = |on: &mut Operation, to: Region| unsafe { on.write(to, src, false) };
        let Some(converting) = &mut self.converting else {
            return operation.on(None, |main| write(main, self.span.part(&batch)?));
        };
        let chunk = converting.chunk(&batch, self.span)?;
        if let Some(last_use) = converting.last_use[chunk.turn].take() {
            operation.after(&last_use);
        }
        let written = operation.on(converting.link_queue, |link| write(link, chunk.batch))?;
        if batch.end == chunk.records.end {
            let records = self.span.part(&chunk.records)?;
            let kernel = &converting.conversion.up;
            operation.after(&written);
            let converted =
                operation.on(None, |main| kernel.launch(main, chunk.whole, records, None));
            converting.last_use[chunk.turn] = Some(converted?);
        }
        Ok(written)
    }

    /// Queues the download of `batch`, and returns the event after which `dst` holds it. Batches
    /// come as for [`Self::write`].
    ///
    /// # Safety
    ///
    /// `dst` must have room for the batch's records as they cross, unused until that event.
    pub unsafe fn read(
        &mut self,
        operation: &mut Operation,
        batch: Range<usize>,
        dst: *mut u8,
    ) -> Result<Event> {
        // SAFETY: each region below is the batch's records as they cross.
        let read = |on: &mut Operation, from: Region| unsafe { on.read(from, dst, false) };
        let Some(converting) = &mut self.converting else {
            return operation.on(None, |main| read(main, self.span.part(&batch)?));
        };
        let chunk = converting.chunk(&batch, self.span)?;
        if batch.start == chunk.records.start {
            if let Some(last_use) = &converting.last_use[chunk.turn] {
                operation.after(last_use);
            }
            let records = self.span.part(&chunk.records)?;
            let kernel = &converting.conversion.down;
            let converted = operation
                .on(None, |main| kernel.launch(main, records, chunk.whole, converting.flag))?;
            operation.after(&converted);
        }
        let arrived = operation.on(converting.link_queue, |link| read(link, chunk.batch))?;
        converting.last_use[chunk.turn] = Some(arrived.clone());
        Ok(arrived)
    }

    /// After the last [`read`](Self::read), as the operation must end on its own queue.
    pub fn end_reads(self, operation: &mut Operation) -> Result<()> {
        let Some(converting) = self.converting.filter(|converting| converting.link_queue.is_some())
        else {
            return Ok(());
        };
        converting.last_use.iter().flatten().for_each(|read| operation.after(read));
        operation.marker().map(drop)
    }

    /// Queues the upload of all records.
    ///
    /// # Safety
    ///
    /// `src` must hold them as they cross, unchanged until the operation has ended.
    pub unsafe fn write_all(mut self, operation: &mut Operation, src: *const u8) -> Result<()> {
        for (chunk, offset) in self.chunks() {
            // SAFETY: the chunk is among the records at `src`.
            unsafe { self.write(operation, chunk, src.add(offset)) }?;
        }
        Ok(())
    }

    /// Queues the download of all records. With a `host_flag`, the kernel checks them, and the
    /// flag's bytes arrive there: the mark if a value is invalid, and otherwise something else.
    ///
    /// # Safety
    ///
    /// `dst` must have room for the records as they cross, and `host_flag` for [`FLAG_BYTES`]. If
    /// fewer than that lie between the two, those are written too. All must be unused until the
    /// operation has ended.
    pub unsafe fn read_all(
        mut self,
        operation: &mut Operation,
        dst: *mut u8,
        host_flag: Option<(*mut u8, i64)>,
    ) -> Result<()> {
        let mut separate_flag = None;
        if let (Some(converting), Some((host_flag, mark))) = (&mut self.converting, host_flag) {
            let len = self.span.count() * converting.conversion.crossing_size();
            let flag_at = len.next_multiple_of(FLAG_BYTES);
            // One more command would cost a small download a fifth of its speed.
            if converting.link_queue.is_none() && host_flag == dst.wrapping_add(flag_at) {
                let both = converting.scratch.buffers[0].region(0, flag_at + FLAG_BYTES)?;
                let flag = InvalidFlag { place: both.part(flag_at, FLAG_BYTES)?, mark };
                let kernel = &converting.conversion.down;
                kernel.launch(operation, self.span.region, both.part(0, len)?, Some(flag))?;
                // SAFETY: these are the records, the bytes between, and the host's flag.
                return unsafe { operation.read(both, dst, false) }.map(drop);
            }
            let place = converting.scratch.flag.as_ref().map(Allocation::whole);
            converting.flag = place.map(|place| InvalidFlag { place, mark });
            separate_flag = place.map(|place| (place, host_flag));
        }
        let mut last = None;
        for (chunk, offset) in self.chunks() {
            // SAFETY: the chunk is among the records that `dst` has room for.
            last = Some(unsafe { self.read(operation, chunk, dst.add(offset)) }?);
        }
        let Some((place, host_flag)) = separate_flag else { return self.end_reads(operation) };
        last.iter().for_each(|last| operation.after(last));
        // SAFETY: the host's flag has room for the flag.
        unsafe { operation.read(place, host_flag, false) }.map(drop)
    }

    /// Each chunk's records, and its offset in bytes as they cross.
    fn chunks(&self) -> impl Iterator<Item = (Range<usize>, usize)> + use<> {
        let count = self.span.count();
        let (len, size) = match &self.converting {
            Some(converting) => (converting.chunk_len, converting.conversion.crossing_size()),
            None => (count, self.span.record_size),
        };
        (0..count).step_by(len).map(move |start| (start..count.min(start + len), start * size))
    }
}

/// The chunk that a batch belongs to.
struct Chunk<'a> {
    records: Range<usize>,
    /// Which buffer it takes.
    turn: usize,
    /// Its place in that buffer, and the batch's.
    whole: Region<'a>,
    batch: Region<'a>,
}

impl<'a> Converting<'a> {
    fn chunk(&self, batch: &Range<usize>, span: Span) -> Result<Chunk<'a>> {
        let size = self.conversion.crossing_size();
        let index = batch.start / self.chunk_len;
        let start = index * self.chunk_len;
        let records = start..span.count().min(start + self.chunk_len);
        let turn = index % 2;
        let whole = self.scratch.buffers[turn].region(0, records.len() * size)?;
        let batch = whole.part((batch.start - start) * size, batch.len() * size)?;
        Ok(Chunk { records, turn, whole, batch })
    }
}
