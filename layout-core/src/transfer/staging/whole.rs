//! Checking and converting all records of a transfer at once, on several threads.

use std::ops::Range;

use super::Staging;
use super::records::{Address, HasCodec, HostRecords, HostSource, HostTarget};
use super::workers::{Division, records_in};
use crate::error::Result;
use crate::transfer::copy::{Codec, Mode};

const PIECE_BYTES: usize = 64 << 10;
const CHECKED_PIECE_BYTES: usize = 512 << 10;

impl<Memory> Staging<Memory> {
    /// An upload is checked whole before it starts, so that a bad record leaves the buffer as it was.
    pub fn validate(&self, source: &HostSource<impl HasCodec>, first: usize) -> Result<()> {
        if !source.needs_validation() {
            return Ok(());
        }
        let piece_len = records_in(CHECKED_PIECE_BYTES, source.record_size());
        let division = self.divide_records(source, piece_len);
        self.workers.share(division, &|piece| source.validate(piece, first))
    }

    pub fn divide_evenly<Direction>(
        &self,
        host: &HostRecords<impl HasCodec, Direction>,
    ) -> Division {
        self.divide_records(host, records_in(PIECE_BYTES, host.record_size()))
    }

    /// # Safety
    ///
    /// As for [`encoder`].
    pub unsafe fn encode_all(
        &self,
        source: &HostSource<impl HasCodec>,
        room: *mut u8,
        first: usize,
    ) -> Result<()> {
        let mode = Mode::for_size(source.count() * source.record_size());
        // SAFETY: the caller's promise. The workers give each piece to one thread.
        self.workers.share(self.divide_evenly(source), &unsafe {
            encoder(source, source.element().codec(), room, first, mode)
        })
    }

    /// # Safety
    ///
    /// As for [`decoder`].
    pub unsafe fn decode_all(
        &self,
        target: &HostTarget<impl HasCodec>,
        room: *mut u8,
        first: usize,
    ) -> Result<()> {
        // SAFETY: as in `encode_all`.
        self.workers.share(self.divide_evenly(target), &unsafe {
            decoder(target, target.element().codec(), room, first)
        })
    }
}

/// A function that converts a piece of `source` to its place in `room`, by the `codec` of its
/// element or of that one's conversion.
///
/// # Safety
///
/// `room` must have space for all the records. While the function has a piece, nothing else may.
pub unsafe fn encoder(
    source: &HostSource<impl HasCodec>,
    codec: &Codec,
    room: *mut u8,
    first: usize,
    mode: Mode,
) -> impl Fn(Range<usize>) -> Result<()> + Sync {
    let room = Address(room);
    // SAFETY: the caller's promise.
    move |piece| unsafe {
        source.encode(
            codec,
            piece.clone(),
            room.add(piece.start * codec.device.size()),
            first,
            mode,
        )
    }
}

/// A function that converts a piece of `target` from its place in `room`.
///
/// # Safety
///
/// As for [`encoder`], and the piece must have arrived.
pub unsafe fn decoder(
    target: &HostTarget<impl HasCodec>,
    codec: &Codec,
    room: *mut u8,
    first: usize,
) -> impl Fn(Range<usize>) -> Result<()> + Sync {
    let mode = Mode::for_size(target.count() * target.record_size());
    let room = Address(room);
    // SAFETY: the caller's promise.
    move |piece| unsafe {
        target.decode(
            codec,
            piece.clone(),
            room.add(piece.start * codec.device.size()),
            first,
            mode,
        )
    }
}
