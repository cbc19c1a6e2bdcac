//! The staging ring on a CUDA stream. Every transfer takes it, so the driver never sees a caller's
//! memory, and each has ended when it returns.

use std::ops::Range;
use std::sync::Mutex;

use cudarc::driver::sys::{self, CUdeviceptr};
use cudarc::driver::{CudaEvent, CudaStream, result};

use super::driver::{Doing, PinnedBytes};
use super::element::Element;
use crate::error::Result;
use crate::lock::lock;
use crate::staging::{self, Direction, HostRecords, HostSource, HostTarget, Link, Ring};

pub(super) type Staging = staging::Staging<Mutex<Vec<PinnedBytes>>>;

/// A link that takes its records to or from one stream.
pub(super) trait StreamLink: Link {
    fn stream(&self) -> &CudaStream;
}

/// Records that follow each other in a device's memory.
pub(super) struct Dense<'a> {
    stream: &'a CudaStream,
    start: CUdeviceptr,
    record_size: usize,
}

impl<'a> Dense<'a> {
    /// # Safety
    ///
    /// For `'a`, `start` must lead to device memory for all records that the link is used for.
    pub unsafe fn new(stream: &'a CudaStream, start: CUdeviceptr, record_size: usize) -> Self {
        Self { stream, start, record_size }
    }

    /// The address and the length.
    fn bytes_of(&self, batch: &Range<usize>) -> (CUdeviceptr, usize) {
        (self.start + (batch.start * self.record_size) as u64, batch.len() * self.record_size)
    }
}

impl Link for Dense<'_> {
    type Event = CudaEvent;

    unsafe fn write(&mut self, batch: Range<usize>, src: *const u8) -> Result<CudaEvent> {
        let (to, len) = self.bytes_of(&batch);
        // SAFETY: the promises of the caller and of `new`.
        let status =
            unsafe { sys::cuMemcpyHtoDAsync_v2(to, src.cast(), len, self.stream.cu_stream()) };
        status.result().and_then(|()| self.stream.record_event(None)).doing("uploading")
    }

    unsafe fn read(&mut self, batch: Range<usize>, dst: *mut u8) -> Result<CudaEvent> {
        let (from, len) = self.bytes_of(&batch);
        // SAFETY: as in `write`.
        let status =
            unsafe { sys::cuMemcpyDtoHAsync_v2(dst.cast(), from, len, self.stream.cu_stream()) };
        status.result().and_then(|()| self.stream.record_event(None)).doing("downloading")
    }

    fn wait(&mut self, event: CudaEvent) -> Result<()> {
        event.synchronize().doing("waiting for a transfer")
    }
}

impl StreamLink for Dense<'_> {
    fn stream(&self) -> &CudaStream {
        self.stream
    }
}

/// Errors count the records from `first`. If one is invalid, none is written.
pub(super) fn send(
    staging: &Staging,
    source: HostSource<Element>,
    first: usize,
    link: &mut impl StreamLink,
) -> Result<()> {
    staging.converting_before(source, first, |source| {
        staging.validate(&source, first)?;
        run(staging, &source, first, link)
    })
}

pub(super) fn fetch(
    staging: &Staging,
    target: HostTarget<Element>,
    first: usize,
    link: &mut impl StreamLink,
) -> Result<()> {
    staging.converting_after(target, first, |target| run(staging, &target, first, link))
}

fn run<D: Direction>(
    staging: &Staging,
    host: &HostRecords<Element, D>,
    first: usize,
    link: &mut impl StreamLink,
) -> Result<()> {
    if host.count() == 0 {
        return Ok(());
    }
    let context = &link.stream().context().clone();
    // This also reports a failed wait for the memory's earlier work, which cudarc only records.
    context.bind_to_thread().doing("starting a transfer")?;
    let mut idle = lock(&staging.memory);
    // Unless the stream is known to be done with the slots, they are neither reused nor freed.
    let mut slots = std::mem::ManuallyDrop::new(std::mem::take(&mut *idle));
    let pin = |len| PinnedBytes::new(context, len);
    let outcome = Ring::new(staging, host, first, &host.element().codec, &mut slots, pin)
        // SAFETY: nothing has the slots before the wait below has succeeded, also after a panic.
        .and_then(|ring| unsafe { D::run(&ring, link) });
    // SAFETY: the stream is live. cudarc's own method may give an old error, and not wait.
    let ended = unsafe { result::stream::synchronize(link.stream().cu_stream()) };
    if ended.is_ok() {
        *idle = std::mem::take(&mut *slots);
    }
    outcome.and(ended.and(context.check_err()).doing("waiting for a transfer"))
}
