//! The stream itself, and its work that stays on the device.

use std::fmt;
use std::ops::RangeBounds;
use std::sync::{Arc, LazyLock, Mutex};

use opencl3::command_queue::CommandQueue;
use opencl3::types::cl_command_queue;

use super::event::Event;
use crate::device::buffer::Buffer;
use crate::device::driver::Queue;
use crate::device::handle::Device;
use crate::device::storage::resolve;
use crate::device::transfer::Scratch;
use crate::error::Result;

/// An in-order queue whose calls return before their work is done. Clones share it, and the last
/// one to be dropped waits for that work.
///
/// Work on one buffer takes effect in the order of the calls, whatever their streams, and blocking
/// calls wait for it. Work on different buffers and streams overlaps.
///
/// A host that outruns its device is held back: a call first waits for the oldest work while 1,024
/// calls are unfinished, or while the transfers of dropped [`Pending`](crate::Pending)s hold over 64 MiB.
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
    pub(in crate::device) queue: Arc<Queue>,
    pub(super) scratch: Arc<Mutex<Scratch>>,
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
