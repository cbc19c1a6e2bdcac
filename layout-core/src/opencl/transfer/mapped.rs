//! Converting straight into or out of a buffer that is in the host's own memory.

use std::ops::Range;

use opencl3::memory::{CL_MAP_READ, CL_MAP_WRITE_INVALIDATE_REGION};

use super::job::Transfer;
use crate::error::Result;
use crate::opencl::driver::Operation;
use crate::transfer::copy::Mode;
use crate::transfer::staging::{Address, Down, Up, records_in};

const PIECE_BYTES: usize = 512 << 10;

pub(super) fn send(transfer: &Transfer<Up>, operation: &mut Operation) -> Result<()> {
    let codec = &transfer.element().codec;
    let mode = Mode::for_size(transfer.bytes());
    for_each_piece(transfer, operation, CL_MAP_WRITE_INVALIDATE_REGION, |piece, mapped| {
        // SAFETY: both sides hold these records, and no other thread has this piece.
        unsafe { transfer.host.encode(codec, piece, mapped, transfer.span.first, mode) }
    })
}

pub(super) fn fetch(transfer: &Transfer<Down>, operation: &mut Operation) -> Result<()> {
    let codec = &transfer.element().codec;
    let mode = Mode::for_size(transfer.bytes());
    for_each_piece(transfer, operation, CL_MAP_READ, |piece, mapped| {
        // SAFETY: both sides hold these records, and no other thread has this piece. The
        // operation's claim keeps writers away between a value's check and its copy.
        unsafe { transfer.host.decode(codec, piece, mapped, transfer.span.first, mode) }
    })
}

/// Calls `work` with each piece and its place in the mapping.
fn for_each_piece<Direction>(
    transfer: &Transfer<Direction>,
    operation: &mut Operation,
    flags: u64,
    work: impl Fn(Range<usize>, *mut u8) -> Result<()> + Sync,
) -> Result<()> {
    let span = transfer.span;
    let division = transfer.in_pieces_of(records_in(PIECE_BYTES, transfer.record_size()));
    operation.with_mapping(span.region, flags, |mapped| {
        let mapped = Address(mapped);
        transfer.staging.workers.share(division, &|piece| {
            work(piece.clone(), mapped.add(piece.start * span.record_size))
        })
    })
}
