//! Transfers through a ring of pinned slots. All threads convert in one slot while the others are
//! on the link. Each command costs the driver microseconds, so slots are few and large, and only
//! the caller's thread talks to it. The driver sees only the slots, never the caller's memory.

use std::collections::VecDeque;
use std::ops::Range;

use super::job::Transfer;
use super::link::Link;
use super::options::Strategy;
use super::records::{Down, Up};
use super::staging::{RingMemory, SLOTS};
use super::workers::{Division, records_in};
use crate::copy::{Codec, Mode};
use crate::device::driver::{Event, Operation, PinnedBytes, lock};
use crate::error::Result;

/// Writes that are queued behind the one being waited for, so that the link never idles.
const WRITES_AHEAD: usize = 2;
const MIN_BATCH_BYTES: usize = 1 << 20;
const MAX_PIECE_BYTES: usize = 256 << 10;
const PIECES_PER_BATCH: usize = 16;

/// A small batch would stay in the cores' own caches, from where a device reads at half its speed.
const MAX_STREAMED_BATCH_BYTES: usize = 8 << 20;

/// From here on, the threads would spend their time taking lines from each other's caches.
const MIN_STREAMED_DOWNLOAD_BYTES: usize = 4 << 20;

/// All threads wait for each read, so a download has fewer batches, until they are this large.
const AMPLE_READ_BYTES: usize = 4 << 20;

/// Nothing overlaps with the first and the last batch, so each is only this share of the whole.
const BATCHES_WANTED: usize = 12;

/// A transfer, cut into batches that take the slots in turn.
struct Ring<'a> {
    slots: &'a [PinnedBytes],
    /// Between the host's records and those in a slot.
    codec: &'a Codec,
    division: Division,
    /// A whole number of pieces, which fits in a slot.
    batch_len: usize,
}

pub(super) fn send(
    transfer: &Transfer<Up>,
    operation: &mut Operation,
    strategy: Strategy,
) -> Result<()> {
    with_ring(transfer, operation, strategy, 0, |ring, link, operation| {
        let is_small = ring.batch_len * ring.codec.device.size() <= MAX_STREAMED_BATCH_BYTES;
        let mode = if is_small { Mode::streaming() } else { Mode::cached() };
        let convert = |piece: Range<usize>| {
            let staged = ring.staged(piece.start);
            // SAFETY: a piece is open only while its slot is free, and no other thread has it.
            unsafe { transfer.host.encode(ring.codec, piece, staged, transfer.span.first, mode) }
        };
        transfer.staging.workers.lead(ring.division, &convert, |job| {
            job.open(ring.batch(SLOTS - 1).end);
            let mut on_the_link = VecDeque::new();
            for index in 0..ring.batch_count() {
                let batch = ring.batch(index);
                job.finish(batch.end)?;
                let staged = ring.staged(batch.start);
                // SAFETY: the batch is converted, and its slot stays closed until this event.
                on_the_link.push_back(unsafe { link.write(operation, batch, staged) }?);
                if let Some(oldest) = index.checked_sub(WRITES_AHEAD)
                    && oldest + SLOTS < ring.batch_count()
                {
                    on_the_link.pop_front().as_ref().map_or(Ok(()), Event::wait)?;
                    job.open(ring.batch(oldest + SLOTS).end);
                }
            }
            Ok(())
        })
    })
}

pub(super) fn fetch(
    transfer: &Transfer<Down>,
    operation: &mut Operation,
    strategy: Strategy,
) -> Result<()> {
    let is_large = transfer.bytes() >= MIN_STREAMED_DOWNLOAD_BYTES;
    let mode = if is_large { Mode::streaming() } else { Mode::cached() };
    let min_batch_bytes =
        (transfer.host.count() * transfer.element().host_size() / SLOTS).min(AMPLE_READ_BYTES);
    with_ring(transfer, operation, strategy, min_batch_bytes, |ring, link, operation| {
        let convert = |piece: Range<usize>| {
            let staged = ring.staged(piece.start);
            // SAFETY: a piece is open only once its read has ended, and no other thread has it.
            unsafe { transfer.host.decode(ring.codec, piece, staged, transfer.span.first, mode) }
        };
        transfer.staging.workers.lead(ring.division, &convert, |job| {
            let mut arriving = VecDeque::new();
            let mut started = 0;
            for index in 0..ring.batch_count() {
                // Threads may still be at the batch before this one; the other slots are free.
                while started < ring.batch_count().min(index + SLOTS - 1) {
                    if let Some(previous) = started.checked_sub(SLOTS) {
                        job.finish(ring.batch(previous).end)?;
                    }
                    let batch = ring.batch(started);
                    let staged = ring.staged(batch.start);
                    // SAFETY: the batch that was in this slot is finished.
                    arriving.push_back(unsafe { link.read(operation, batch, staged) }?);
                    started += 1;
                }
                arriving.pop_front().as_ref().map_or(Ok(()), Event::wait)?;
                job.open(ring.batch(index).end);
            }
            job.finish(ring.division.count)
        })
    })
}

fn with_ring<Direction>(
    transfer: &Transfer<Direction>,
    operation: &mut Operation,
    strategy: Strategy,
    min_batch_bytes: usize,
    run: impl FnOnce(&Ring, &mut Link, &mut Operation) -> Result<()>,
) -> Result<()> {
    let &Transfer { context, staging, span, .. } = transfer;
    let conversion = match strategy {
        Strategy::StagedWithKernel => context.conversion(transfer.element())?,
        _ => None,
    };
    let codec = conversion.map_or(&transfer.element().codec, |conversion| &conversion.host_codec);
    let size = codec.device.size();
    let max_bytes = staging.max_slot_bytes();
    let share = span.count() * size / BATCHES_WANTED;
    let batch_bytes = share.max(min_batch_bytes).max(MIN_BATCH_BYTES).max(size).min(max_bytes);
    let piece_len = records_in(MAX_PIECE_BYTES.min(batch_bytes / PIECES_PER_BATCH), size);
    let batch_len = batch_bytes / size / piece_len * piece_len;
    let division = transfer.in_pieces_of(piece_len);

    let mut memory = lock(&staging.ring);
    let RingMemory { slots, scratch } = &mut *memory;
    // Slots grow in steps, since pinning memory is slow.
    slots.retain(|slot| slot.len() >= batch_bytes);
    while slots.len() < SLOTS.min(span.count().div_ceil(batch_len)) {
        slots.push(context.pin(batch_bytes.next_power_of_two().min(max_bytes))?);
    }
    let batches_per_chunk = (staging.chunk_bytes() / batch_bytes).clamp(1, BATCHES_WANTED + 1);
    // The commands end before the ring's memory is another transfer's, also after a panic.
    operation.on(None, |operation| {
        let mut link = match conversion {
            None => Link::direct(span),
            Some(conversion) => {
                let chunk_len = batches_per_chunk * batch_len;
                Link::converting(context, operation, span, conversion, scratch, chunk_len)?
            }
        };
        let outcome = run(&Ring { slots, codec, division, batch_len }, &mut link, operation);
        operation.wait().and(outcome)
    })
}

impl Ring<'_> {
    fn batch_count(&self) -> usize {
        self.division.count.div_ceil(self.batch_len)
    }

    /// The records of a batch; none after the last.
    fn batch(&self, index: usize) -> Range<usize> {
        let start_of = |index: usize| (index * self.batch_len).min(self.division.count);
        start_of(index)..start_of(index + 1)
    }

    /// The place of a record in its batch's slot.
    fn staged(&self, record: usize) -> *mut u8 {
        let slot = &self.slots[record / self.batch_len % SLOTS];
        debug_assert!(self.batch_len * self.codec.device.size() <= slot.len());
        slot.start().wrapping_add(record % self.batch_len * self.codec.device.size())
    }
}
