//! Host memory for all records of a transfer in the device's layout, and converting through it.

use std::ops::Range;

use super::pages::advise_huge_pages;
use super::records::{Address, HostRecords, HostSource, HostTarget};
use super::staging::Staging;
use super::workers::{Division, records_in};
use crate::copy::{Codec, Mode, reserve};
use crate::device::driver::PinnedBytes;
use crate::error::Result;

const PIECE_BYTES: usize = 64 << 10;

/// Uninitialised bytes, which stay where they are when this moves.
pub enum Room {
    /// The vector's capacity.
    Ordinary(Vec<u8>),
    Locked(PinnedBytes),
}

impl Room {
    pub fn ordinary(len: usize) -> Result<Self> {
        let mut bytes = reserve(len)?;
        advise_huge_pages(bytes.spare_capacity_mut());
        Ok(Self::Ordinary(bytes))
    }

    pub fn start(&mut self) -> *mut u8 {
        match self {
            Self::Ordinary(bytes) => bytes.as_mut_ptr(),
            Self::Locked(bytes) => bytes.start(),
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Ordinary(bytes) => bytes.capacity(),
            Self::Locked(bytes) => bytes.len(),
        }
    }
}

impl Staging {
    pub(super) fn divide_evenly<Direction>(&self, host: &HostRecords<Direction>) -> Division {
        self.divide_records(host, records_in(PIECE_BYTES, host.record_size()))
    }

    /// # Safety
    ///
    /// As for [`encoder`].
    pub(super) unsafe fn encode_all(
        &self,
        source: &HostSource,
        room: *mut u8,
        first: usize,
    ) -> Result<()> {
        let mode = Mode::for_size(source.count() * source.record_size());
        // SAFETY: the caller's promise. The workers give each piece to one thread.
        self.workers.share(self.divide_evenly(source), &unsafe {
            encoder(source, &source.element().codec, room, first, mode)
        })
    }

    /// # Safety
    ///
    /// As for [`decoder`].
    pub(super) unsafe fn decode_all(
        &self,
        target: &HostTarget,
        room: *mut u8,
        first: usize,
    ) -> Result<()> {
        // SAFETY: as in `encode_all`.
        self.workers.share(self.divide_evenly(target), &unsafe {
            decoder(target, &target.element().codec, room, first)
        })
    }
}

/// A function that converts a piece of `source` to its place in `room`, by the `codec` of its
/// element or of that one's conversion.
///
/// # Safety
///
/// `room` must have space for all the records. While the function has a piece, nothing else may.
pub(super) unsafe fn encoder(
    source: &HostSource,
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
pub(super) unsafe fn decoder(
    target: &HostTarget,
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
