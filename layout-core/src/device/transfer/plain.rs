//! Blocking transfers on the calling thread.

use std::ops::Range;

use super::Transfer;
use super::crew::records_in;
use crate::copy::{Mode, reserve};
use crate::device::driver::Wait;
use crate::error::Result;

const MAX_SCRATCH_BYTES: usize = 4 << 20;

/// # Safety
///
/// As for [`Device::send`](crate::Device::send).
pub(super) unsafe fn send(transfer: Transfer) -> Result<()> {
    let Transfer { device, element, span, .. } = transfer;
    let (queue, size) = (device.queue(), element.size());
    if element.codec.uploads_directly() {
        // SAFETY: the host records are the device's bytes, and the call blocks.
        return unsafe {
            queue.write(span.memory, span.at, transfer.host_record(0), span.count * size, Wait::Yes)
        }
        .map(drop);
    }
    let (chunks, mut scratch) = scratch(transfer)?;
    for range in chunks {
        // SAFETY: the scratch has room for a chunk, the plan writes all of it, and the call blocks.
        unsafe {
            element.codec.up.convert(
                transfer.host_record(range.start),
                scratch.as_mut_ptr(),
                range.len(),
                Mode::cached(),
            );
            queue.write(
                span.memory,
                span.at + range.start * size,
                scratch.as_ptr(),
                range.len() * size,
                Wait::Yes,
            )?;
        }
    }
    Ok(())
}

/// # Safety
///
/// As for [`Device::fetch`](crate::Device::fetch).
pub(super) unsafe fn fetch(transfer: Transfer) -> Result<()> {
    let Transfer { device, element, span, .. } = transfer;
    let (queue, size) = (device.queue(), element.size());
    if element.codec.downloads_directly() {
        // SAFETY: any of the device's bytes make valid host records, and the call blocks.
        return unsafe {
            queue.read(span.memory, span.at, transfer.host_record(0), span.count * size, Wait::Yes)
        }
        .map(drop);
    }
    let (chunks, mut scratch) = scratch(transfer)?;
    let mode = Mode::for_size(transfer.bytes());
    for range in chunks {
        // SAFETY: the scratch has room for a chunk, which the blocking call initialises.
        unsafe {
            queue.read(
                span.memory,
                span.at + range.start * size,
                scratch.as_mut_ptr(),
                range.len() * size,
                Wait::Yes,
            )?;
            element.codec.down.run(
                scratch.as_ptr(),
                transfer.host_record(range.start),
                range.len(),
                span.first + range.start,
                mode,
            )?;
        }
    }
    Ok(())
}

/// The chunks, and an empty vector with room for one.
fn scratch(transfer: Transfer) -> Result<(impl Iterator<Item = Range<usize>>, Vec<u8>)> {
    let (size, count) = (transfer.element.size(), transfer.span.count);
    let len =
        records_in(MAX_SCRATCH_BYTES.min(transfer.options().max_staging_bytes), size).min(count);
    Ok((
        (0..count).step_by(len).map(move |start| start..count.min(start + len)),
        reserve(len * size)?,
    ))
}
