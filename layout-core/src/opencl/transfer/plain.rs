//! Blocking transfers on the calling thread.

use std::ops::Range;

use super::job::Transfer;
use crate::error::Result;
use crate::opencl::driver::Operation;
use crate::transfer::copy::{Mode, reserve};
use crate::transfer::staging::{Down, Up, records_in};

const MAX_SCRATCH_BYTES: usize = 4 << 20;

pub(super) fn send(transfer: &Transfer<Up>, operation: &mut Operation) -> Result<()> {
    let Transfer { span, host, .. } = transfer;
    let codec = &transfer.element().codec;
    if let Some(bytes) = host.direct_bytes() {
        // SAFETY: the host's records are the span's bytes, and stay borrowed through the wait.
        unsafe { operation.write(span.region, bytes, true) }?;
        return operation.wait();
    }
    let (chunks, mut scratch) = scratch(transfer)?;
    for chunk in chunks {
        // SAFETY: the scratch has room for a chunk, the plan writes all of it, and it stays as it
        // is through the wait.
        unsafe {
            host.encode(codec, chunk.clone(), scratch.as_mut_ptr(), span.first, Mode::cached())?;
            operation.write(span.part(&chunk)?, scratch.as_ptr(), true)?;
        }
        operation.wait()?;
    }
    Ok(())
}

pub(super) fn fetch(transfer: &Transfer<Down>, operation: &mut Operation) -> Result<()> {
    let Transfer { span, host, .. } = transfer;
    let codec = &transfer.element().codec;
    if let Some(bytes) = host.direct_bytes() {
        // SAFETY: any of the span's bytes make valid host records, which stay borrowed through
        // the wait.
        unsafe { operation.read(span.region, bytes, true) }?;
        return operation.wait();
    }
    let (chunks, mut scratch) = scratch(transfer)?;
    let mode = Mode::for_size(transfer.bytes());
    for chunk in chunks {
        // SAFETY: the scratch has room for a chunk, and is left alone through the wait.
        unsafe { operation.read(span.part(&chunk)?, scratch.as_mut_ptr(), true) }?;
        operation.wait()?;
        // SAFETY: the read has initialised the chunk.
        unsafe { host.decode(codec, chunk, scratch.as_ptr(), span.first, mode) }?;
    }
    Ok(())
}

/// The chunks, and an empty vector with room for one.
fn scratch<Direction>(
    transfer: &Transfer<Direction>,
) -> Result<(impl Iterator<Item = Range<usize>> + use<Direction>, Vec<u8>)> {
    let size = transfer.span.record_size;
    let count = transfer.host.count();
    let max_bytes = MAX_SCRATCH_BYTES.min(transfer.staging.options.max_staging_bytes);
    let len = records_in(max_bytes, size).min(count);
    let chunks = (0..count).step_by(len).map(move |start| start..count.min(start + len));
    Ok((chunks, reserve(len * size)?))
}
