//! Converting records that are no single run of the host's memory. Each thread puts a block of them
//! together in its cache, so there is never a copy of the whole.

use std::ops::Range;

use super::workers::records_in;
use crate::error::Result;
use crate::rust::Places;
use crate::transfer::copy::{Codec, Mode, Run, reserve};

const BLOCK_BYTES: usize = 16 << 10;

/// Records that lie apart, or whose members do. They need no packer, and have no skipped fields.
pub trait Scattered: Sync {
    /// Puts `records` side by side in `block`.
    ///
    /// # Safety
    ///
    /// `block` must have room for them, and nothing may change them meanwhile.
    unsafe fn gather(&self, records: Range<usize>, block: *mut u8) -> Result<()>;

    /// The reverse of [`Self::gather`].
    ///
    /// # Safety
    ///
    /// `block` must hold them, and nothing else may use them meanwhile.
    unsafe fn scatter(&self, records: Range<usize>, block: *const u8) -> Result<()>;

    /// Whether those two can fail.
    fn may_refuse(&self) -> bool;
}

/// Checks `records`, and converts them to the device's at `dst`, if that is given.
///
/// # Safety
///
/// They must be the codec's host records, and `dst` must have room for as many of the device's.
pub unsafe fn encode(
    host: &dyn Scattered,
    records: Range<usize>,
    codec: &Codec,
    dst: Option<(*mut u8, Mode)>,
) -> Result<()> {
    let start = records.start;

    for_each_block(records, codec.host.size, |block, room| {
        let (count, first) = (block.len(), block.start);

        // SAFETY: the room and the block's part of `dst` each have space for its records.
        unsafe {
            let Some((dst, mode)) = dst else {
                host.gather(block, room)?;
                return codec.validate(room, count, first);
            };

            let dst = dst.add((first - start) * codec.device.size());
            if codec.up.is_plain_copy() && mode.is_cached() {
                host.gather(block, dst)?;
                return codec.validate(dst, count, first);
            }

            host.gather(block, room)?;
            codec.check_and_encode(Run { src: room, dst, count, first, mode })
        }
    })
}

/// Checks the device's records at `src`, and converts them to `records`.
///
/// # Safety
///
/// As for [`encode`], and `src` must be initialised and stay as it is.
pub unsafe fn decode(
    host: &dyn Scattered,
    records: Range<usize>,
    codec: &Codec,
    src: *const u8,
) -> Result<()> {
    let start = records.start;

    for_each_block(records, codec.host.size, |block, room| {
        let (count, first) = (block.len(), block.start);

        // SAFETY: the block's part of `src` holds its records, and the room has space for them.
        unsafe {
            let src = src.add((first - start) * codec.device.size());
            if codec.down.keeps_places() && !codec.down.has_checks() {
                return host.scatter(block, src);
            }

            let run = Run { src, dst: room, count, first, mode: Mode::cached() };
            codec.decode(run, Places::Occupied)?;
            host.scatter(block, room)
        }
    })
}

/// Calls `visit` with each block of `records`, and with initialised room for it.
pub fn for_each_block(
    records: Range<usize>,
    record_size: usize,
    mut visit: impl FnMut(Range<usize>, *mut u8) -> Result<()>,
) -> Result<()> {
    let len = records_in(BLOCK_BYTES, record_size);
    let bytes = len.min(records.len()) * record_size;
    let mut room = reserve(bytes)?;
    room.resize(bytes, 0_u8);

    for start in records.clone().step_by(len) {
        visit(start..records.end.min(start + len), room.as_mut_ptr())?;
    }
    Ok(())
}
