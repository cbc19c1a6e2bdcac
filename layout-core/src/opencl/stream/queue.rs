//! The stream itself, and its work that stays on the device.

use std::fmt;
use std::ops::RangeBounds;
use std::sync::{Arc, LazyLock, Mutex};

use opencl3::command_queue::CommandQueue;
use opencl3::types::cl_command_queue;

use super::event::Event;
use crate::error::Result;
use crate::opencl::buffer::Buffer;
use crate::opencl::driver::{Access, Queue};
use crate::opencl::handle::Device;
use crate::opencl::storage::repeat_first;
use crate::opencl::transfer::{Room, Scratch};
use crate::rust::ClStruct;
use crate::transfer::copy::{Mode, Run, resolve};

/// An in-order queue whose calls return before their work is done. Clones share it, and the last
/// one to be dropped waits for that work.
///
/// Work on one buffer takes effect in the order of the calls, whatever their streams, and blocking
/// calls wait for it. Work on different buffers and streams overlaps.
///
/// A host that outruns its device is held back: a call first waits for the oldest work while 1,024
/// calls are unfinished, or while the transfers of dropped [`Pending`](crate::Pending)s hold over 64 MiB.
/// It does not while the stream [waits for](Self::wait_for) a user event, which the caller may be the one to set.
///
/// ```
/// let device = cl_layout::Device::open()?;
/// let program = device.program("kernel void twice(global int *xs) { xs[get_global_id(0)] *= 2; }").build()?;
/// let mut buffer = device.zeroed::<i32>(3)?;
/// let stream = device.stream()?;
/// let sent = stream.write(&mut buffer, device.pinned(&[1, 2, 3])?)?;
/// // SAFETY: there is one work-item for each number.
/// unsafe { program.kernel("twice")?.arg(&buffer).enqueue(&stream, buffer.len())? };
/// let doubled = stream.read(&buffer, sent.wait()?)?.wait()?;
/// assert_eq!(doubled[..], [2, 4, 6]);
/// # Ok::<(), cl_layout::Error>(())
/// ```
#[derive(Clone)]
pub struct Stream {
    pub(super) device: Device,
    pub(in crate::opencl) queue: Arc<Queue>,
    pub(in crate::opencl) scratch: Arc<Mutex<Scratch>>,
}

impl Device {
    /// A new stream, on which this device's buffers and kernels can be used.
    pub fn stream(&self) -> Result<Stream> {
        Ok(self.stream_on(Queue::timed(&self.context.driver)?))
    }

    /// A stream whose events have no [`duration`](Event::duration). Keeping times costs NVIDIA's
    /// driver as much for each command as a small launch does.
    pub fn untimed_stream(&self) -> Result<Stream> {
        Ok(self.stream_on(Queue::new(&self.context.driver)?))
    }

    /// Your own queue as a stream, which keeps it alive.
    ///
    /// # Errors
    ///
    /// If the queue runs out of order, or has another context or device than this `Device`.
    pub fn adopt_stream(&self, own: &CommandQueue) -> Result<Stream> {
        Ok(self.stream_on(self.adopt_queue(own)?))
    }

    fn stream_on(&self, queue: Queue) -> Stream {
        Stream { device: self.clone(), queue: Arc::new(queue), scratch: Arc::default() }
    }
}

impl Stream {
    /// Waits for all work so far.
    ///
    /// # Errors
    ///
    /// If any of it has failed, and no call has reported that yet.
    pub fn finish(&self) -> Result<()> {
        self.queue.finish()
    }

    /// Starts to copy all of `source` to `target`, which has the same length.
    pub fn copy<T>(&self, target: &mut Buffer<T>, source: &Buffer<T>) -> Result<Event> {
        target.check_len(source.len())?;
        self.copy_range(target, 0, source, ..)
    }

    /// Starts to copy `range` of `source` to the records of `target` from `start`.
    pub fn copy_range<T>(
        &self,
        target: &mut Buffer<T>,
        start: usize,
        source: &Buffer<T>,
        range: impl RangeBounds<usize>,
    ) -> Result<Event> {
        static LABEL: LazyLock<Arc<str>> = LazyLock::new(|| "a copy between buffers".into());
        self.device.check_owns(target.device())?;
        let range = resolve(&range, source.len())?;
        let Some(copy) = target.storage.copy_from(start, &source.storage, range)? else {
            return self.start_nothing();
        };
        self.queue.start(&LABEL, copy.uses.clone(), |operation| copy.enqueue(operation)).map(Event)
    }

    /// Starts to set all bytes of `buffer` to zero, as [`Device::zeroed`] has them.
    pub fn zero<T>(&self, buffer: &mut Buffer<T>) -> Result<Event> {
        static LABEL: LazyLock<Arc<str>> = LazyLock::new(|| "zeroing a buffer".into());
        self.device.check_owns(buffer.device())?;
        let Some(span) = buffer.storage.span(0, buffer.len())? else {
            return self.start_nothing();
        };
        let uses = buffer.storage.writing(buffer.len());
        self.queue
            .start(&LABEL, uses, |operation| {
                self.device.context.helpers.zero(operation, span.region)
            })
            .map(Event)
    }

    /// Starts to set every record of `buffer` to `value`.
    pub fn fill<T: ClStruct>(&self, buffer: &mut Buffer<T>, value: &T) -> Result<Event> {
        static LABEL: LazyLock<Arc<str>> = LazyLock::new(|| "filling a buffer".into());
        self.device.check_owns(buffer.device())?;
        let Some(span) = buffer.storage.span(0, buffer.len())? else {
            return self.start_nothing();
        };
        span.region.allocation().check_host_may(Access::Update)?;
        let mut record = Room::ordinary(span.record_size)?;
        let (src, dst) = (std::ptr::from_ref(value).cast(), record.start());
        // SAFETY: a `Buffer<T>` has the codec of `T`, and the room is for one record.
        unsafe {
            buffer.storage.element.codec.check_and_encode(Run {
                src,
                dst,
                count: 1,
                first: 0,
                mode: Mode::cached(),
            })
        }?;
        let command =
            self.queue.start(&LABEL, buffer.storage.writing(buffer.len()), |operation| {
                // SAFETY: the command keeps the record, and a start that fails waits for what it has queued.
                unsafe { operation.write(span.part(&(0..1))?, dst, false) }?;
                repeat_first(operation, span)
            })?;
        command.keep(record.len(), Box::new(record));
        Ok(Event(command))
    }

    /// As [`Buffer::resize`], but it does not wait. The buffer has its new length at once.
    pub fn resize<T>(&self, buffer: &mut Buffer<T>, len: usize) -> Result<Event> {
        static LABEL: LazyLock<Arc<str>> = LazyLock::new(|| "resizing a buffer".into());
        self.device.check_owns(buffer.device())?;
        let new = buffer.resized(len)?;
        let command = match buffer.storage.move_to(&new)? {
            Some(resize) => self
                .queue
                .start(&LABEL, resize.uses.clone(), |operation| resize.enqueue(operation))?,
            None => self.queue.start_nothing()?,
        };
        // A driver may wait for its work on a buffer before it frees that.
        command.keep(0, Box::new(buffer.replace_storage(new).memory));
        Ok(Event(command))
    }

    /// Holds all later work on this stream back until an event of your own OpenCL code has ended. If
    /// that fails, so does the work that is started until some call has reported the failure.
    ///
    /// # Errors
    ///
    /// If the event is of another context, or has failed already.
    pub fn wait_for(&self, own: &opencl3::event::Event) -> Result<Event> {
        // SAFETY: `own` is a live event.
        unsafe { self.queue.wait_for(&[own.get()]) }.map(Event)
    }

    pub(super) fn start_nothing(&self) -> Result<Event> {
        self.queue.start_nothing().map(Event)
    }

    /// The device that the stream is on.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The queue, for your own OpenCL calls. It is borrowed, as [`Buffer::cl_mem`] is. Your
    /// commands keep their order on this stream, but other streams know nothing of them.
    pub fn cl_command_queue(&self) -> cl_command_queue {
        self.queue.raw()
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Stream({})", self.device.info())
    }
}
