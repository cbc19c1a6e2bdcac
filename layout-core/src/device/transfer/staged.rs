//! Transfers through a ring of pinned slots. All threads convert in one slot while the others are
//! on the link. Each command costs the driver tens of microseconds, so slots are few and large,
//! and only the caller's thread talks to it.
//!
//! The driver only ever sees the slots, never the caller's memory, and every command is waited for
//! before a transfer returns. So no error can leave a command running on memory that is freed.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use opencl3::memory::{CL_MAP_READ, CL_MAP_WRITE};

use super::conversion::{Converting, DeviceConversion};
use super::crew::{Address, Crew, records_in};
use super::{Strategy, Transfer, TransferOptions};
use crate::copy::{Codec, Mode};
use crate::device::driver::{Context, Event, Memory, Queue, Wait, lock};
use crate::error::Result;

const SLOTS: usize = 4;
/// Writes that are queued behind the one being waited for, so that the link never idles.
const WRITES_AHEAD: usize = 2;
/// A ring of such slots stays in a large processor's cache, from where the device reads it faster
/// than from memory that threads are writing to.
const MAX_SLOT_BYTES: usize = 12 << 20;
const MIN_BATCH_BYTES: usize = 1 << 20;
const PIECE_BYTES: usize = 256 << 10;

/// Nothing overlaps with the first and the last batch, so each is only this share of the whole.
const BATCHES_WANTED: usize = 12;

/// Pinned memory with a queue of its own, so that one slot's kernel and another's copy overlap.
pub(in crate::device) struct Slot {
    queue: Queue,
    len: usize,
    pinned: Memory,
    mapping: Address,
    /// Where host bytes lie on the device while a kernel converts them.
    scratch: Option<Memory>,
}

pub(super) fn max_slot_bytes(options: TransferOptions) -> usize {
    (options.max_staging_bytes / SLOTS).min(MAX_SLOT_BYTES)
}

impl Slot {
    fn new(context: &Arc<Context>, len: usize) -> Result<Self> {
        let (queue, pinned) = (context.queue()?, context.memory(len, true)?);
        let mapping = Address(queue.map(&pinned, 0, len, CL_MAP_READ | CL_MAP_WRITE)?);
        Ok(Self { queue, len, pinned, mapping, scratch: None })
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        // SAFETY: the mapping is this slot's own, and goes with it.
        let _ = unsafe { self.queue.unmap(&self.pinned, self.mapping.0) }.and_then(Event::wait);
    }
}

/// A transfer, cut into batches that take the slots in turn.
struct Ring<'a> {
    transfer: Transfer<'a>,
    slots: &'a [Slot],
    /// Between the host's records and those in a slot.
    codec: &'a Codec,
    piece_len: usize,
    /// A whole number of pieces, which fits in a slot.
    batch_len: usize,
}

/// # Safety
///
/// As for [`Device::send`](crate::Device::send).
pub(super) unsafe fn send(transfer: Transfer, strategy: Strategy) -> Result<()> {
    let mode = Mode::cached();
    with_ring(transfer, strategy, |ring, mut kernel| {
        let convert = |piece: Range<usize>| {
            // SAFETY: a piece is open only while its slot is free, and no other thread has it.
            unsafe {
                ring.codec.up.convert(
                    transfer.host_record(piece.start),
                    ring.staged(piece.start),
                    piece.len(),
                    mode,
                )
            };
            Ok(())
        };
        Crew::lead(transfer.threads(), ring.piece_len, &convert, |crew| {
            crew.open(ring.batch(SLOTS - 1).end);
            let mut on_the_link = VecDeque::new();
            for index in 0..ring.batch_count() {
                crew.finish(ring.batch(index).end)?;
                // SAFETY: the batch is converted, and its slot stays closed until this event.
                on_the_link.push_back(unsafe { ring.start_write(index, kernel.as_mut()) }?);
                if let Some(oldest) = index.checked_sub(WRITES_AHEAD) {
                    on_the_link.pop_front().map_or(Ok(()), Event::wait)?;
                    crew.open(ring.batch(oldest + SLOTS).end);
                }
            }
            on_the_link.into_iter().try_for_each(Event::wait)
        })
    })
}

/// # Safety
///
/// As for [`Device::fetch`](crate::Device::fetch).
pub(super) unsafe fn fetch(transfer: Transfer, strategy: Strategy) -> Result<()> {
    let mode = Mode::for_size(transfer.bytes());
    with_ring(transfer, strategy, |ring, mut kernel| {
        // SAFETY: a piece is open only once its read has finished, and no other thread has it.
        let convert = |piece: Range<usize>| unsafe {
            ring.codec.down.run(
                ring.staged(piece.start),
                transfer.host_record(piece.start),
                piece.len(),
                transfer.span.first + piece.start,
                mode,
            )
        };
        Crew::lead(transfer.threads(), ring.piece_len, &convert, |crew| {
            let (mut arriving, mut started) = (VecDeque::new(), 0);
            for index in 0..ring.batch_count() {
                // The crew may still be at the batch before this one; the other slots are free.
                while started < ring.batch_count().min(index + SLOTS - 1) {
                    crew.finish(
                        started.checked_sub(SLOTS).map_or(0, |previous| ring.batch(previous).end),
                    )?;
                    // SAFETY: the batch that was in this slot is finished.
                    arriving.push_back(unsafe { ring.start_read(started, kernel.as_mut()) }?);
                    started += 1;
                }
                arriving.pop_front().map_or(Ok(()), Event::wait)?;
                crew.open(ring.batch(index).end);
            }
            crew.finish(transfer.span.count)
        })
    })
}

fn with_ring(
    transfer: Transfer,
    strategy: Strategy,
    run: impl FnOnce(&Ring, Option<Converting>) -> Result<()>,
) -> Result<()> {
    let device = transfer.device;
    let conversion = (strategy == Strategy::StagedWithKernel)
        .then(|| DeviceConversion::of(device, transfer.element))
        .flatten();
    let codec = conversion.map_or(&transfer.element.codec, |conversion| &conversion.host_codec);
    let (size, max_bytes) = (codec.device.size(), max_slot_bytes(transfer.options()));
    let batch_bytes =
        (transfer.span.count * size / BATCHES_WANTED).max(MIN_BATCH_BYTES).max(size).min(max_bytes);
    let piece_len = records_in(PIECE_BYTES.min(batch_bytes / 4), size);
    let batch_len = batch_bytes / size / piece_len * piece_len;

    // Slots grow in steps, since pinning memory is slow.
    let mut slots = lock(&device.transfers.slots);
    slots.retain(|slot| slot.len >= batch_bytes);
    while slots.len() < SLOTS {
        slots.push(Slot::new(device.context(), batch_bytes.next_power_of_two().min(max_bytes))?);
    }
    for slot in slots.iter_mut().filter(|slot| conversion.is_some() && slot.scratch.is_none()) {
        slot.scratch = Some(device.context().memory(slot.len, false)?);
    }
    // The slots' queues know nothing of what the device's own still has to do.
    device.queue().finish()?;
    let kernel = conversion.map(|conversion| conversion.start(device)).transpose()?;
    let outcome = run(&Ring { transfer, slots: &slots, codec, piece_len, batch_len }, kernel);
    // Success has waited for every command. A slot that cannot be drained is not used again.
    outcome.inspect_err(|_| slots.retain(|slot| slot.queue.finish().is_ok()))
}

impl Ring<'_> {
    fn batch_count(&self) -> usize {
        self.transfer.span.count.div_ceil(self.batch_len)
    }

    /// The records of a batch; none after the last.
    fn batch(&self, index: usize) -> Range<usize> {
        let [start, end] =
            [index, index + 1].map(|index| (index * self.batch_len).min(self.transfer.span.count));
        start..end
    }

    /// The place of a record in its batch's slot.
    fn staged(&self, record: usize) -> *mut u8 {
        self.slots[record / self.batch_len % SLOTS]
            .mapping
            .0
            .wrapping_add(record % self.batch_len * self.codec.device.size())
    }

    /// Returns the event after which the batch is in the buffer.
    ///
    /// # Safety
    ///
    /// The slot must hold the batch's records, unchanged until then.
    unsafe fn start_write(&self, index: usize, kernel: Option<&mut Converting>) -> Result<Event> {
        let (Slot { queue, mapping, scratch, .. }, batch) =
            (&self.slots[index % SLOTS], self.batch(index));
        let (len, (memory, at)) =
            (batch.len() * self.codec.device.size(), self.transfer.device_record(batch.start));
        // SAFETY: the caller's promise. The scratch is as large as the slot, and the batch lies
        // within the buffer.
        let written = unsafe {
            match kernel.zip(scratch.as_ref()) {
                None => queue.write(memory, at, mapping.0, len, Wait::No)?,
                Some((kernel, scratch)) => {
                    queue.write(scratch, 0, mapping.0, len, Wait::No)?;
                    kernel.expand(queue, scratch, (memory, at), batch.len())?
                }
            }
        };
        queue.flush().map(|()| written)
    }

    /// Returns the event after which the slot holds the batch's records.
    ///
    /// # Safety
    ///
    /// The slot must be unused until then.
    unsafe fn start_read(&self, index: usize, kernel: Option<&mut Converting>) -> Result<Event> {
        let (Slot { queue, mapping, scratch, .. }, batch) =
            (&self.slots[index % SLOTS], self.batch(index));
        let (len, (memory, at)) =
            (batch.len() * self.codec.device.size(), self.transfer.device_record(batch.start));
        // SAFETY: as in `start_write`.
        let read = unsafe {
            match kernel.zip(scratch.as_ref()) {
                None => queue.read(memory, at, mapping.0, len, Wait::No)?,
                Some((kernel, scratch)) => {
                    kernel.compact(queue, (memory, at), scratch, batch.len())?;
                    queue.read(scratch, 0, mapping.0, len, Wait::No)?
                }
            }
        };
        queue.flush().map(|()| read)
    }
}
