//! Converting straight into or out of a buffer that is in the host's own memory.

use std::ops::Range;

use opencl3::memory::{CL_MAP_READ, CL_MAP_WRITE_INVALIDATE_REGION};

use super::Transfer;
use super::crew::{Address, Crew, records_in};
use crate::copy::Mode;
use crate::error::Result;

const PIECE_BYTES: usize = 512 << 10;

/// # Safety
///
/// As for [`Device::send`](crate::Device::send).
pub(super) unsafe fn send(transfer: Transfer) -> Result<()> {
    let mode = Mode::for_size(transfer.bytes());
    with_mapping(transfer, CL_MAP_WRITE_INVALIDATE_REGION, |range, mapped| {
        // SAFETY: both sides hold these records, and no other thread has this range.
        unsafe {
            transfer.element.codec.up.convert(
                transfer.host_record(range.start),
                mapped,
                range.len(),
                mode,
            )
        };
        Ok(())
    })
}

/// # Safety
///
/// As for [`Device::fetch`](crate::Device::fetch).
pub(super) unsafe fn fetch(transfer: Transfer) -> Result<()> {
    let mode = Mode::for_size(transfer.bytes());
    with_mapping(transfer, CL_MAP_READ, |range, mapped| {
        // SAFETY: both sides hold these records, and no other thread has this range. Nothing
        // writes to the buffer between a value's check and its copy, by the caller's promise.
        unsafe {
            transfer.element.codec.down.run(
                mapped,
                transfer.host_record(range.start),
                range.len(),
                transfer.span.first + range.start,
                mode,
            )
        }
    })
}

/// Calls `work` with each piece and its place in the mapping.
fn with_mapping(
    transfer: Transfer,
    flags: u64,
    work: impl Fn(Range<usize>, *mut u8) -> Result<()> + Sync,
) -> Result<()> {
    let (queue, span, size) = (transfer.device.queue(), transfer.span, transfer.element.size());
    let mapping = &Address(queue.map(span.memory, span.at, span.count * size, flags)?);
    let piece_len = records_in(PIECE_BYTES, transfer.record_size());
    let outcome = Crew::share(transfer.threads(), piece_len, span.count, &|piece| {
        work(piece.clone(), mapping.0.wrapping_add(piece.start * size))
    });
    // SAFETY: every thread has finished with the mapping.
    let unmapped = unsafe { queue.unmap(span.memory, mapping.0) }.and_then(|event| event.wait());
    outcome.and(unmapped)
}
