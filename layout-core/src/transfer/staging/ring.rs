//! Transfers through a ring of pinned slots. All threads convert in one slot while the others are
//! on the link. Each command costs the driver microseconds, so slots are few and large, and only
//! the caller's thread talks to it. The driver sees only the slots, never the caller's memory.

use std::collections::VecDeque;
use std::ops::Range;

use super::records::{Address, Down, HasCodec, HostRecords, Up};
use super::workers::{Division, WorkerPool, records_in};
use super::{SLOTS, Staging};
use crate::error::Result;
use crate::transfer::copy::{Codec, Mode};

/// Writes that are queued behind the one being waited for, so that the link never idles.
const WRITES_AHEAD: usize = 2;
const MIN_BATCH_BYTES: usize = 1 << 20;
const MAX_PIECE_BYTES: usize = 256 << 10;
const PIECES_PER_BATCH: usize = 16;

/// A small batch would stay in the cores' own caches, from where a device reads at half its speed.
const MAX_STREAMED_BATCH_BYTES: usize = 8 << 20;

/// Below this, waiting for the stores takes longer than the device gains.
const MIN_STREAMED_UPLOAD_BYTES: usize = 32 << 10;

/// From here on, the threads would spend their time taking lines from each other's caches.
const MIN_STREAMED_DOWNLOAD_BYTES: usize = 4 << 20;

/// All threads wait for each read, so a download has fewer batches, until they are this large.
const AMPLE_READ_BYTES: usize = 4 << 20;

/// Nothing overlaps with the first and the last batch, so each is only this share of the whole.
const BATCHES_WANTED: usize = 12;

/// Pinned memory, which stays where it is when this moves.
pub trait Slot {
    fn start(&self) -> *mut u8;
    fn len(&self) -> usize;
}

/// A driver's calls that take batches of one transfer's records, in order, to a device or back.
pub trait Link {
    type Event;

    /// Queues the upload of `batch`, and returns the event after which `src` is free.
    ///
    /// # Safety
    ///
    /// `src` must hold the batch's records as they cross, unchanged until that event.
    unsafe fn write(&mut self, batch: Range<usize>, src: *const u8) -> Result<Self::Event>;

    /// Queues the download of `batch`, and returns the event after which `dst` holds it.
    ///
    /// # Safety
    ///
    /// `dst` must have room for the batch's records as they cross, unused until that event.
    unsafe fn read(&mut self, batch: Range<usize>, dst: *mut u8) -> Result<Self::Event>;

    fn wait(&mut self, event: Self::Event) -> Result<()>;
}

/// [`Up`] or [`Down`].
pub trait Direction: Sized {
    fn min_batch_bytes(host_bytes: usize) -> usize;

    /// Moves all of the ring's records.
    ///
    /// # Safety
    ///
    /// However this ends, the slots must be left alone until the link's commands have ended.
    unsafe fn run<E: HasCodec>(ring: &Ring<E, Self>, link: &mut impl Link) -> Result<()>;
}

/// A transfer, cut into batches that take the slots in turn.
pub struct Ring<'a, E, D> {
    host: &'a HostRecords<'a, E, D>,
    /// The number that errors give the first record.
    first: usize,
    workers: &'a WorkerPool,
    slots: Vec<Address>,
    /// Between the host's records and those in a slot.
    codec: &'a Codec,
    division: Division,
    /// A whole number of pieces, which fits in a slot.
    pub batch_len: usize,
    /// The room that a batch has.
    batch_bytes: usize,
}

impl Direction for Up {
    fn min_batch_bytes(_: usize) -> usize {
        MIN_BATCH_BYTES
    }

    unsafe fn run<E: HasCodec>(ring: &Ring<E, Self>, link: &mut impl Link) -> Result<()> {
        let is_small = ring.batch_len * ring.codec.device.size() <= MAX_STREAMED_BATCH_BYTES;
        let is_tiny = ring.host.count() * ring.codec.device.size() < MIN_STREAMED_UPLOAD_BYTES;
        let mode = if is_small && !is_tiny { Mode::streaming() } else { Mode::cached() };
        let convert = |piece: Range<usize>| {
            let staged = ring.staged(piece.start);
            // SAFETY: a piece is open only while its slot is free, and no other thread has it.
            unsafe { ring.host.encode(ring.codec, piece, staged, ring.first, mode) }
        };
        ring.workers.lead(ring.division, &convert, |job| {
            job.open(ring.batch(SLOTS - 1).end);
            let mut on_the_link = VecDeque::new();
            for index in 0..ring.batch_count() {
                let batch = ring.batch(index);
                job.finish(batch.end)?;
                let staged = ring.staged(batch.start);
                // SAFETY: the batch is converted, and its slot stays closed until this event.
                on_the_link.push_back(unsafe { link.write(batch, staged) }?);
                if let Some(oldest) = index.checked_sub(WRITES_AHEAD)
                    && oldest + SLOTS < ring.batch_count()
                {
                    on_the_link.pop_front().map_or(Ok(()), |written| link.wait(written))?;
                    job.open(ring.batch(oldest + SLOTS).end);
                }
            }
            Ok(())
        })
    }
}

impl Direction for Down {
    fn min_batch_bytes(host_bytes: usize) -> usize {
        (host_bytes / SLOTS).clamp(MIN_BATCH_BYTES, AMPLE_READ_BYTES)
    }

    unsafe fn run<E: HasCodec>(ring: &Ring<E, Self>, link: &mut impl Link) -> Result<()> {
        let bytes = ring.host.count().saturating_mul(ring.host.record_size());
        let mode =
            if bytes >= MIN_STREAMED_DOWNLOAD_BYTES { Mode::streaming() } else { Mode::cached() };
        let convert = |piece: Range<usize>| {
            let staged = ring.staged(piece.start);
            // SAFETY: a piece is open only once its read has ended, and no other thread has it.
            unsafe { ring.host.decode(ring.codec, piece, staged, ring.first, mode) }
        };
        ring.workers.lead(ring.division, &convert, |job| {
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
                    arriving.push_back(unsafe { link.read(batch, staged) }?);
                    started += 1;
                }
                arriving.pop_front().map_or(Ok(()), |arrived| link.wait(arrived))?;
                job.open(ring.batch(index).end);
            }
            job.finish(ring.division.count)
        })
    }
}

impl<'a, E: HasCodec, D: Direction> Ring<'a, E, D> {
    /// For at least one record. `pin` makes what `slots` lack.
    pub fn new<S: Slot>(
        staging: &'a Staging<impl Sized>,
        host: &'a HostRecords<'a, E, D>,
        first: usize,
        codec: &'a Codec,
        slots: &'a mut Vec<S>,
        pin: impl Fn(usize) -> Result<S>,
    ) -> Result<Self> {
        let size = codec.device.size();
        let max_bytes = staging.max_slot_bytes().max(size);
        let share = host.count() * size / BATCHES_WANTED;
        let min_bytes = D::min_batch_bytes(host.count() * codec.host.size);
        let batch_bytes = share.max(min_bytes).max(size).min(max_bytes);
        let piece_len = records_in(MAX_PIECE_BYTES.min(batch_bytes / PIECES_PER_BATCH), size);
        let batch_len = batch_bytes / size / piece_len * piece_len;
        // Slots grow in steps, since pinning memory is slow.
        slots.retain(|slot| (batch_bytes..=max_bytes).contains(&slot.len()));
        while slots.len() < SLOTS.min(host.count().div_ceil(batch_len)) {
            slots.push(pin(batch_bytes.next_power_of_two().min(max_bytes))?);
        }
        Ok(Self {
            host,
            first,
            workers: &staging.workers,
            slots: slots.iter().map(|slot| Address(slot.start())).collect(),
            codec,
            division: staging.divide_records(host, piece_len),
            batch_len,
            batch_bytes,
        })
    }

    /// How many batches have about `bytes`, and at least one.
    pub fn batches_in(&self, bytes: usize) -> usize {
        (bytes / self.batch_bytes).clamp(1, BATCHES_WANTED + 1)
    }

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
        self.slots[record / self.batch_len % SLOTS]
            .add(record % self.batch_len * self.codec.device.size())
    }
}
