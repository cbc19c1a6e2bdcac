//! The staging ring on a CUDA stream. Every transfer takes it, so the driver never sees a caller's
//! memory, and each has ended when it returns.

use std::sync::Mutex;

use cudarc::driver::result;

use super::driver::{Doing, PinnedBytes};
use super::element::Element;
use super::link::StreamLink;
use crate::error::Result;
use crate::lock::lock;
use crate::transfer::staging::{self, Direction, HostRecords, HostSource, HostTarget, Ring};

pub(super) type Staging = staging::Staging<Mutex<Vec<PinnedBytes>>>;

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
    let host_codec = link.host_codec();
    let codec = host_codec.as_deref().unwrap_or(&host.element().codec);
    let outcome = Ring::new(staging, host, first, codec, &mut slots, pin)
        // SAFETY: nothing has the slots before the wait below has succeeded, also after a panic.
        .and_then(|ring| unsafe { D::run(&ring, link) });
    // SAFETY: the stream is live. cudarc's own method may give an old error, and not wait.
    let ended = unsafe { result::stream::synchronize(link.stream().cu_stream()) };
    if ended.is_ok() {
        *idle = std::mem::take(&mut *slots);
    }
    outcome.and(ended.and(context.check_err()).doing("waiting for a transfer"))
}
