//! Transfers through pinned memory. Each thread has a queue and two slots, and converts in one
//! while the other is on the link.
//!
//! The driver only ever sees the slots, never the caller's memory, and each queue is drained
//! before a transfer returns. So no error can leave a command running on memory that is freed.

use std::ops::Range;
use std::sync::Arc;

use opencl3::memory::{CL_MAP_READ, CL_MAP_WRITE};

use super::conversion::{Converting, DeviceConversion};
use super::workers::{Address, Chunks};
use super::{Strategy, Transfer, TransferOptions};
use crate::copy::{Codec, Mode};
use crate::device::driver::{Context, Event, Memory, Queue, Wait, lock};
use crate::error::Result;

const MAX_SLOT_BYTES: usize = 4 << 20;

/// One thread's means, kept from one transfer to the next.
pub(in crate::device) struct Lane {
    queue: Queue,
    slot_bytes: usize,
    /// Two slots, one after the other.
    pinned: Memory,
    mapping: Address,
    /// Where host bytes lie on the device while a kernel converts them.
    scratch: Option<Memory>,
}

pub(super) fn slot_bytes(options: TransferOptions) -> usize {
    let share = (options.max_staging_bytes / 2 / options.max_threads).min(MAX_SLOT_BYTES);
    share - share % 64
}

impl Lane {
    fn new(context: &Arc<Context>, slot_bytes: usize) -> Result<Self> {
        let (queue, pinned) = (context.queue()?, context.memory(2 * slot_bytes, true)?);
        let mapping = Address(queue.map(&pinned, 0, 2 * slot_bytes, CL_MAP_READ | CL_MAP_WRITE)?);
        Ok(Self { queue, slot_bytes, pinned, mapping, scratch: None })
    }

    fn slot(&self, turn: usize) -> *mut u8 {
        self.mapping.0.wrapping_add(turn % 2 * self.slot_bytes)
    }
}

impl Drop for Lane {
    fn drop(&mut self) {
        // SAFETY: the mapping is this lane's own, and goes with it.
        let _ = unsafe { self.queue.unmap(&self.pinned, self.mapping.0) }.and_then(Event::wait);
    }
}

/// One thread's view of a transfer.
struct Worker<'a> {
    transfer: Transfer<'a>,
    lane: &'a Lane,
    /// Between the host's records and those in a slot.
    codec: &'a Codec,
    /// Between those in a slot and the buffer's, if they differ, with its place to work in.
    kernel: Option<(Converting<'a>, &'a Memory)>,
}

/// # Safety
///
/// As for [`Device::send`](crate::Device::send).
pub(super) unsafe fn send(transfer: Transfer, strategy: Strategy) -> Result<()> {
    run(transfer, strategy, |worker, chunks| {
        let mut in_flight: [Option<Event>; 2] = [None, None];
        for (turn, range) in std::iter::from_fn(|| chunks.take()).enumerate() {
            let (slot, start) = (worker.lane.slot(turn), range.start);
            in_flight[turn % 2]
                .take()
                .map_or(Ok(()), Event::wait)
                .map_err(|error| (start, error))?;
            // SAFETY: the slot holds a chunk, and its last write has finished.
            let sent = unsafe {
                worker.codec.up.convert(transfer.host_record(start), slot, range.len(), tune_up());
                worker.start_write(slot, range)
            };
            in_flight[turn % 2] = Some(sent.map_err(|error| (start, error))?);
        }
        in_flight
            .into_iter()
            .flatten()
            .try_for_each(Event::wait)
            .map_err(|error| (usize::MAX, error))
    })
}

fn tune(name: &str, default: usize) -> usize {
    std::env::var(name).ok().and_then(|v| v.parse().ok()).unwrap_or(default)
}
fn tune_up() -> Mode {
    Mode::for_size(tune("T_UP_STREAM", 0) << 30)
}

/// # Safety
///
/// As for [`Device::fetch`](crate::Device::fetch).
pub(super) unsafe fn fetch(transfer: Transfer, strategy: Strategy) -> Result<()> {
    let mode = Mode::for_size(transfer.bytes() * tune("T_DOWN_STREAM", 1));
    run(transfer, strategy, |worker, chunks| {
        let mut arriving: Option<(Range<usize>, *mut u8, Event)> = None;
        for turn in 0.. {
            let slot = worker.lane.slot(turn);
            // SAFETY: the slot holds a chunk, and the one that was in it has been converted.
            let start_read =
                |range: Range<usize>| match unsafe { worker.start_read(range.clone(), slot) } {
                    Ok(event) => Ok((range, slot, event)),
                    Err(error) => Err((range.start, error)),
                };
            let next = chunks.take().map(start_read).transpose()?;
            if let Some((range, slot, event)) = std::mem::replace(&mut arriving, next) {
                let (start, plan) = (range.start, &worker.codec.down);
                event.wait().map_err(|error| (start, error))?;
                // SAFETY: the read has filled the slot, and no other thread has this range.
                unsafe {
                    plan.run(
                        slot,
                        transfer.host_record(start),
                        range.len(),
                        transfer.span.first + start,
                        mode,
                    )
                }
                .map_err(|error| (start, error))?;
            }
            if arriving.is_none() {
                break;
            }
        }
        Ok(())
    })
}

/// Runs `work` on each thread. It fails with the start of the chunk that was at fault.
fn run(
    transfer: Transfer,
    strategy: Strategy,
    work: impl Fn(&mut Worker, &Chunks) -> Result<(), (usize, crate::Error)> + Sync,
) -> Result<()> {
    let (device, slot_bytes, threads) = (
        transfer.device,
        slot_bytes(transfer.options()),
        transfer.threads().min(tune("T_THREADS", 99)),
    );
    let strategy = match tune("T_KERNEL", 2) {
        0 => Strategy::Staged,
        1 => Strategy::StagedWithKernel,
        _ => strategy,
    };
    let conversion = (strategy == Strategy::StagedWithKernel)
        .then(|| DeviceConversion::of(device, transfer.element))
        .flatten();
    let codec = conversion.map_or(&transfer.element.codec, |conversion| &conversion.host_codec);
    // The lanes' queues know nothing of what the device's own still has to do.
    device.queue().finish()?;

    let mut lanes = lock(&device.transfers.lanes);
    while lanes.len() < threads {
        lanes.push(Lane::new(device.context(), slot_bytes)?);
    }
    let mut workers = Vec::with_capacity(threads);
    for lane in &mut lanes[..threads] {
        if conversion.is_some() && lane.scratch.is_none() {
            lane.scratch = Some(device.context().memory(slot_bytes, false)?);
        }
        let kernel = conversion
            .map(|conversion| conversion.start(device))
            .transpose()?
            .zip(lane.scratch.as_ref());
        workers.push(Worker { transfer, lane, codec, kernel });
    }
    // Several chunks for each thread, or nothing would overlap.
    let chunk_bytes = (transfer.span.count * codec.device.size() / (4 * threads))
        .max(256 << 10)
        .min(slot_bytes)
        .min(tune("T_CHUNK", 4096) << 10);
    Chunks::new(transfer.span.count, codec.device.size(), chunk_bytes).run(
        &mut workers,
        |worker, chunks| {
            let outcome = work(worker, chunks);
            let drained = worker.lane.queue.finish().map_err(|error| (usize::MAX, error));
            outcome.and(drained).unwrap_or_else(|(start, error)| chunks.fail(start, error));
        },
    )
}

impl Worker<'_> {
    /// Returns the event after which the slot is free again.
    ///
    /// # Safety
    ///
    /// `slot` must hold the range's records, unchanged until then.
    unsafe fn start_write(&mut self, slot: *const u8, range: Range<usize>) -> Result<Event> {
        let (queue, len) = (&self.lane.queue, range.len() * self.codec.device.size());
        let (memory, at) = self.transfer.device_record(range.start);
        // SAFETY: the caller's promise. The scratch is as large as a slot, and the range lies
        // within the buffer.
        let written = unsafe {
            match &mut self.kernel {
                None => queue.write(memory, at, slot, len, Wait::No)?,
                Some((kernel, scratch)) => {
                    let written = queue.write(scratch, 0, slot, len, Wait::No)?;
                    kernel.expand(queue, scratch, (memory, at), range.len())?;
                    written
                }
            }
        };
        queue.flush().map(|()| written)
    }

    /// Returns the event after which the slot holds the range's records.
    ///
    /// # Safety
    ///
    /// `slot` must have room for them, and be unused until then.
    unsafe fn start_read(&mut self, range: Range<usize>, slot: *mut u8) -> Result<Event> {
        let (queue, len) = (&self.lane.queue, range.len() * self.codec.device.size());
        let (memory, at) = self.transfer.device_record(range.start);
        // SAFETY: as in `start_write`.
        let read = unsafe {
            match &mut self.kernel {
                None => queue.read(memory, at, slot, len, Wait::No)?,
                Some((kernel, scratch)) => {
                    kernel.compact(queue, (memory, at), scratch, range.len())?;
                    queue.read(scratch, 0, slot, len, Wait::No)?
                }
            }
        };
        queue.flush().map(|()| read)
    }
}
