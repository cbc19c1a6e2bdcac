//! Transfers through the staging ring, with or without a kernel to convert them.

use std::ops::Range;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::job::Transfer;
use super::link::{Link, Scratch};
use super::room::RoomPool;
use crate::error::Result;
use crate::lock::lock;
use crate::opencl::driver::{Event, Operation, PinnedBytes};
use crate::transfer::staging::{self, Direction, Ring, Slot, Strategy, Up};

/// A queue that takes longer to reach a marker has other work.
const MAX_MARKER_TIME: Duration = Duration::from_micros(500);

/// The memory that the transfers of one `Device` handle reuse.
#[derive(Default)]
pub struct StagingMemory {
    ring: Mutex<(Vec<PinnedBytes>, Scratch)>,
    pub(super) rooms: RoomPool,
    /// Device memory that views are gathered in. Allocating it anew each time would take longer
    /// than the gathering.
    #[cfg(feature = "ndarray")]
    pub spare: Mutex<Option<std::sync::Arc<crate::opencl::driver::Allocation>>>,
}

pub(super) fn run<D: Direction>(
    transfer: &Transfer<D>,
    operation: &mut Operation,
    strategy: Strategy,
) -> Result<()> {
    run_with(transfer, operation, strategy, &mut lock(&transfer.staging.memory.ring))
}

/// As [`run`], for a stream, whose calls never wait for other work. Unless the ring and the queue
/// are free, this does nothing, and returns false.
pub(super) fn run_if_free(transfer: &Transfer<Up>, operation: &mut Operation) -> Result<bool> {
    let strategy @ (Strategy::Staged | Strategy::StagedWithKernel) = transfer.strategy(None) else {
        return Ok(false);
    };
    let Ok(mut memory) = transfer.staging.memory.ring.try_lock() else { return Ok(false) };

    let (marker, start) = (operation.on(None, |queue| queue.marker())?, Instant::now());
    while marker.is_running() {
        if start.elapsed() > MAX_MARKER_TIME {
            return Ok(false);
        }
        std::thread::yield_now();
    }
    if marker.wait().is_err() {
        return Ok(false);
    }

    run_with(transfer, operation, strategy, &mut memory)?;
    // The two markers give the transfer its duration.
    operation.marker().map(|_| true)
}

fn run_with<D: Direction>(
    transfer: &Transfer<D>,
    operation: &mut Operation,
    strategy: Strategy,
    (slots, scratch): &mut (Vec<PinnedBytes>, Scratch),
) -> Result<()> {
    let &Transfer { context, staging, span, ref host } = transfer;
    let conversion = match strategy {
        Strategy::StagedWithKernel => context.conversion(transfer.element())?,
        _ => None,
    };
    let codec = conversion.map_or(&transfer.element().codec, |conversion| &conversion.host_codec);
    let ring = Ring::new(staging, host, span.first, codec, slots, |len| context.pin(len))?;
    operation.on(None, |operation| {
        let link = match conversion {
            None => Link::direct(span),
            Some(conversion) => {
                let chunk_len = ring.batches_in(staging.chunk_bytes()) * ring.batch_len;
                Link::converting(context, operation, span, conversion, scratch, chunk_len)?
            }
        };
        // SAFETY: the commands end before the slots are another transfer's, also after a panic.
        let outcome = unsafe { D::run(&ring, &mut (link, &mut *operation)) };
        operation.wait().and(outcome)
    })
}

impl Slot for PinnedBytes {
    fn start(&self) -> *mut u8 {
        self.start()
    }

    fn len(&self) -> usize {
        self.len()
    }
}

impl staging::Link for (Link<'_>, &mut Operation<'_>) {
    type Event = Event;

    unsafe fn write(&mut self, batch: Range<usize>, src: *const u8) -> Result<Event> {
        // SAFETY: the caller's promise.
        unsafe { self.0.write(self.1, batch, src) }
    }

    unsafe fn read(&mut self, batch: Range<usize>, dst: *mut u8) -> Result<Event> {
        // SAFETY: the caller's promise.
        unsafe { self.0.read(self.1, batch, dst) }
    }

    fn wait(&mut self, event: Event) -> Result<()> {
        event.wait()
    }
}
