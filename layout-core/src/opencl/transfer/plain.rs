//! Blocking transfers on the calling thread.

use std::ops::Range;

use super::job::{MIN_STAGED_BYTES, Transfer};
use super::room::Room;
use crate::error::Result;
use crate::opencl::driver::{Operation, Region};
use crate::transfer::copy::Mode;
use crate::transfer::staging::{Down, Up, records_in};

const MAX_SCRATCH_BYTES: usize = 4 << 20;

/// Each command is waited for anyway. Below this, a write that also blocks only waits twice.
const MIN_BLOCKING_WRITE_BYTES: usize = 2 << 20;

pub(super) fn send(transfer: &Transfer<Up>, operation: &mut Operation) -> Result<()> {
    let Transfer { span, host, .. } = transfer;
    if let Some(bytes) = host.direct_bytes() {
        // SAFETY: the host's records are the span's bytes.
        return unsafe { write(operation, span.region, bytes) };
    }

    let (codec, len) = (&transfer.element().codec, chunk_len(transfer));
    let mut scratch = Room::ordinary(len * span.record_size)?;
    for chunk in chunks(host.count(), len) {
        // SAFETY: the scratch has room for a chunk, and the plan writes all of it.
        unsafe {
            host.encode(codec, chunk.clone(), scratch.start(), span.first, Mode::cached())?;
            write(operation, span.part(&chunk)?, scratch.start())?;
        }
    }
    Ok(())
}

pub(super) fn fetch(transfer: &Transfer<Down>, operation: &mut Operation) -> Result<()> {
    let Transfer { context, staging, span, host } = transfer;
    let direct = host.direct_bytes();
    let is_pinned = direct.is_some_and(|bytes| transfer.is_pinned(bytes));

    // A small download arrives sooner in pinned memory, even with a copy from there.
    let pooled = if !is_pinned && transfer.bytes() < MIN_STAGED_BYTES {
        staging.pooled_room(context, span.region.len())?
    } else {
        None
    };
    if let (Some(bytes), None) = (direct, &pooled) {
        // SAFETY: any of the span's bytes make valid host records.
        return unsafe { read(operation, span.region, bytes, is_pinned) };
    }

    let (codec, len, is_pooled) =
        (&transfer.element().codec, chunk_len(transfer), pooled.is_some());
    let mut scratch = pooled.map_or_else(|| Room::ordinary(len * span.record_size), Ok)?;
    let mode = Mode::for_size(transfer.bytes());
    for chunk in chunks(host.count(), len) {
        // SAFETY: the scratch has room for a chunk, which the read initialises.
        unsafe {
            read(operation, span.part(&chunk)?, scratch.start(), is_pooled)?;
            host.decode(codec, chunk, scratch.start(), span.first, mode)?;
        }
    }
    Ok(())
}

/// # Safety
///
/// `src` must hold the region's bytes during this call.
unsafe fn write(operation: &mut Operation, to: Region, src: *const u8) -> Result<()> {
    // SAFETY: the caller's promise, and the command has ended after the wait.
    unsafe { operation.write(to, src, to.len() >= MIN_BLOCKING_WRITE_BYTES) }?;
    operation.wait()
}

/// # Safety
///
/// `dst` must have room for the region's bytes, which nothing else uses during this call.
unsafe fn read(
    operation: &mut Operation,
    from: Region,
    dst: *mut u8,
    is_pinned: bool,
) -> Result<()> {
    // SAFETY: as in `write`.
    unsafe { operation.read(from, dst, !is_pinned) }?;
    operation.wait()
}

fn chunk_len<Direction>(transfer: &Transfer<Direction>) -> usize {
    let max_bytes = MAX_SCRATCH_BYTES.min(transfer.staging.options.max_staging_bytes);
    records_in(max_bytes, transfer.span.record_size).min(transfer.host.count())
}

/// `count` records, `len` at a time.
pub(super) fn chunks(count: usize, len: usize) -> impl Iterator<Item = Range<usize>> {
    (0..count).step_by(len).map(move |start| start..count.min(start + len))
}
