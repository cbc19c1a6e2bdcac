//! Transfers on a CUDA stream, by one copy or through the staging ring. Each has ended when it returns.

use std::ops::Range;
use std::sync::Mutex;

use cudarc::driver::{CudaEvent, CudaStream, result};

use super::driver::{Doing, PinnedBytes};
use super::element::Element;
use super::link::StreamLink;
use super::pointer;
use crate::error::Result;
use crate::lock::lock;
use crate::transfer::staging::{self, Direction, HostRecords, HostSource, HostTarget, Link, Ring};

pub(super) type Staging = staging::Staging<Mutex<Vec<PinnedBytes>>>;

/// Below this, the driver's own staging is as quick.
const MIN_STAGED_BYTES: usize = 128 << 10;

/// Errors count the records from `first`. If one is invalid, none is written.
pub(super) fn send(
    staging: &Staging,
    source: HostSource<Element>,
    first: usize,
    link: &mut impl StreamLink,
) -> Result<()> {
    staging.converting_before(source, first, |source| {
        staging.validate(&source, first)?;
        // SAFETY: those are the records as they cross, and stay borrowed through the wait.
        run(staging, &source, source.direct_bytes(), first, link, |link, bytes| unsafe {
            link.write(0..source.count(), bytes)
        })
    })
}

pub(super) fn fetch(
    staging: &Staging,
    target: HostTarget<Element>,
    first: usize,
    link: &mut impl StreamLink,
) -> Result<()> {
    staging.converting_after(target, first, |target| {
        // SAFETY: any of the device's bytes make valid records there, which stay borrowed through
        // the wait.
        run(staging, &target, target.direct_bytes(), first, link, |link, bytes| unsafe {
            link.read(0..target.count(), bytes)
        })
    })
}

/// `copy` is given the `direct` bytes if the link only copies, and that is the faster way.
fn run<D: Direction, L: StreamLink>(
    staging: &Staging,
    host: &HostRecords<Element, D>,
    direct: Option<*mut u8>,
    first: usize,
    link: &mut L,
    copy: impl FnOnce(&mut L, *mut u8) -> Result<()>,
) -> Result<()> {
    if host.count() == 0 {
        return Ok(());
    }
    // This also reports a failed wait for the memory's earlier work, which cudarc only records.
    link.stream().context().bind_to_thread().doing("starting a transfer")?;

    let len = host.count() * host.element().size();
    let outcome = match direct {
        Some(bytes)
            if link.only_copies()
                && (len < MIN_STAGED_BYTES
                    || host.is_pinned()
                    || pointer::is_pinned(bytes, len)?) =>
        {
            copy(link, bytes).and_then(|()| wait_for_borrowed(link.stream()))
        }
        _ => through_ring(staging, host, first, link),
    };
    outcome.and(link.stream().context().check_err().doing("waiting for a transfer"))
}

fn through_ring<D: Direction>(
    staging: &Staging,
    host: &HostRecords<Element, D>,
    first: usize,
    link: &mut impl StreamLink,
) -> Result<()> {
    let mut idle = lock(&staging.memory);
    // Unless the stream is known to be done with the slots, they are neither reused nor freed.
    let mut slots = std::mem::ManuallyDrop::new(std::mem::take(&mut *idle));
    let host_codec = link.host_codec();
    let codec = host_codec.as_deref().unwrap_or(&host.element().codec);
    let pin = |len| PinnedBytes::new(link.stream().context(), len);
    let ring = Ring::new(staging, host, first, codec, &mut slots, pin);

    let mut link = WithEvents { link, count: host.count(), has_ended: false };
    // SAFETY: nothing has the slots before the wait below has succeeded, also after a panic.
    let outcome = ring.and_then(|ring| unsafe { D::run(&ring, &mut link) });
    let ended = link.wait(None);
    if ended.is_ok() {
        *idle = std::mem::take(&mut *slots);
    }
    outcome.and(ended)
}

fn wait_for(stream: &CudaStream) -> Result<()> {
    // SAFETY: the stream is live. cudarc's own method may give an old error, and not wait.
    unsafe { result::stream::synchronize(stream.cu_stream()) }.doing("waiting for a transfer")
}

/// The caller's memory cannot be given up as slots can. If the wait for the whole context fails
/// too, that has faulted, and runs nothing more.
fn wait_for_borrowed(stream: &CudaStream) -> Result<()> {
    wait_for(stream).inspect_err(|_| {
        let _ = result::ctx::synchronize();
    })
}

/// A link as the ring takes it. The last batch has no event, as a wait for the stream is cheaper.
struct WithEvents<'a, L> {
    link: &'a mut L,
    count: usize,
    has_ended: bool,
}

impl<L: StreamLink> WithEvents<'_, L> {
    fn event_after(&self, end: usize) -> Result<Option<CudaEvent>> {
        if end == self.count {
            return Ok(None);
        }
        self.link.stream().record_event(None).map(Some).doing("recording an event")
    }
}

impl<L: StreamLink> Link for WithEvents<'_, L> {
    type Event = Option<CudaEvent>;

    unsafe fn write(&mut self, batch: Range<usize>, src: *const u8) -> Result<Self::Event> {
        // SAFETY: the caller's promise, and the ring's slots are pinned.
        unsafe { self.link.write(batch.clone(), src) }?;
        self.event_after(batch.end)
    }

    unsafe fn read(&mut self, batch: Range<usize>, dst: *mut u8) -> Result<Self::Event> {
        // SAFETY: as in `write`.
        unsafe { self.link.read(batch.clone(), dst) }?;
        self.event_after(batch.end)
    }

    fn wait(&mut self, event: Self::Event) -> Result<()> {
        if let Some(event) = event {
            return event.synchronize().doing("waiting for a transfer");
        }
        if !self.has_ended {
            wait_for(self.link.stream())?;
            self.has_ended = true;
        }
        Ok(())
    }
}
