//! A plan as a table of 16-byte shuffles, which moves, swaps and zeroes in one go.

use super::mode::{BLOCK_BYTES, Mode, Stores};
use super::simd::{self, Mask, VECTOR_BYTES, Vector, VectorLoop};
use super::sizes::gcd;

/// A mask entry that gives zero, for `pshufb` and for `tbl` alike.
const ZERO: u8 = 0x80;

/// A larger table would crowd the data out of the cache.
const MAX_GROUP_BYTES: usize = 32 << 10;

/// A group is at least this long, so that the loop over the table is worth entering.
const MIN_GROUP_BYTES: usize = 256;

/// Past the block that is checked next, so that the checks find it in the cache.
const PREFETCH_DISTANCE: usize = 2 * BLOCK_BYTES;

/// Converts a group of records whose destination is a whole number of vectors. Each vector is
/// the OR of `depth` shuffled windows of the source, and every window lies within the group.
pub(super) struct Shuffle {
    pub records: usize,
    src_size: usize,
    depth: usize,
    starts: Vec<u32>,
    masks: Vec<Mask>,
}

/// Some whole groups to convert.
struct Groups<'a> {
    table: &'a Shuffle,
    src: *const u8,
    dst: *mut u8,
    count: usize,
}

struct Window {
    start: usize,
    mask: [u8; VECTOR_BYTES],
}

impl Shuffle {
    /// `byte_map` gives [`Plan::byte_map`](super::Plan::byte_map) for a limit.
    pub fn new(
        src_record: usize,
        dst_record: usize,
        byte_map: impl FnOnce(usize) -> Option<Vec<Option<usize>>>,
    ) -> Option<Self> {
        // So many records fill whole vectors, so that no store reaches past a group.
        let unit = VECTOR_BYTES / gcd(dst_record, VECTOR_BYTES);
        // A power of two divides the blocks that records come in, and leaves the interpreter none.
        let enough = MIN_GROUP_BYTES.div_ceil(dst_record.min(src_record).max(1));
        let records = enough.max(unit).next_power_of_two();
        let src_size = u32::try_from(src_record.checked_mul(records)?).ok()? as usize;
        let map = byte_map(MAX_GROUP_BYTES / records)?;
        let sources: Vec<Option<usize>> = (0..records)
            .flat_map(|record| map.iter().map(move |byte| byte.map(|at| record * src_record + at)))
            .collect();
        debug_assert!(sources.len().is_multiple_of(VECTOR_BYTES));

        let vectors: Vec<Vec<Window>> = sources
            .chunks(VECTOR_BYTES)
            .map(|bytes| windows(bytes, src_size - VECTOR_BYTES))
            .collect();
        let depth = vectors.iter().map(Vec::len).max()?.max(1);
        let (mut starts, mut masks) = (Vec::new(), Vec::new());
        for windows in vectors {
            let blank = std::iter::repeat_with(|| Window { start: 0, mask: [ZERO; VECTOR_BYTES] });
            for window in windows.into_iter().chain(blank).take(depth) {
                debug_assert!(window.start + VECTOR_BYTES <= src_size);
                starts.push(window.start as u32);
                masks.push(Mask(window.mask));
            }
        }
        Some(Self { records, src_size, depth, starts, masks })
    }

    /// Converts as many whole groups as `count` records hold, and returns how many records that was.
    ///
    /// # Safety
    ///
    /// As for [`Plan::convert`](super::Plan::convert), and the caller must fence streaming stores.
    pub unsafe fn run(&self, src: *const u8, dst: *mut u8, count: usize, mode: Mode) -> usize {
        let groups = count / self.records;
        let streams = mode.stores == Stores::Streaming && dst.addr().is_multiple_of(VECTOR_BYTES);
        let work = Groups { table: self, src, dst, count: groups };
        // SAFETY: the caller's records hold these groups, and streaming has its alignment.
        let has_run = groups > 0 && unsafe { simd::run(mode.executor, work, streams) };
        if has_run { groups * self.records } else { 0 }
    }
}

impl VectorLoop for Groups<'_> {
    #[inline(always)]
    unsafe fn run<V: Vector>(self, streams: bool) {
        // SAFETY: the caller's promise. A constant depth lets the compiler unroll the inner loop.
        unsafe {
            match self.table.depth {
                1 => self.run_at_depth::<V>(1, streams),
                2 => self.run_at_depth::<V>(2, streams),
                3 => self.run_at_depth::<V>(3, streams),
                4 => self.run_at_depth::<V>(4, streams),
                depth => self.run_at_depth::<V>(depth, streams),
            }
        }
    }
}

impl Groups<'_> {
    /// # Safety
    ///
    /// As for [`VectorLoop::run`], and `depth` must be the table's.
    #[inline(always)]
    unsafe fn run_at_depth<V: Vector>(self, depth: usize, streams: bool) {
        let Self { table, mut src, mut dst, count } = self;
        let (all_starts, all_masks) = (&table.starts[..], &table.masks[..]);
        for _ in 0..count {
            // SAFETY: each window lies within this group of the source, and the table has one
            // entry for each vector of this group of the destination.
            unsafe {
                for (starts, masks) in
                    all_starts.chunks_exact(depth).zip(all_masks.chunks_exact(depth))
                {
                    V::prefetch(src.wrapping_add(starts[0] as usize + PREFETCH_DISTANCE));
                    let mut vector = V::pick(src, starts[0] as usize, &masks[0]);
                    for window in 1..depth {
                        vector = vector.or(V::pick(src, starts[window] as usize, &masks[window]));
                    }
                    vector.store(dst, streams);
                    dst = dst.add(VECTOR_BYTES);
                }
                src = src.add(table.src_size);
            }
        }
    }
}

/// The fewest windows, none starting after `last_start`, that hold the sources of one vector.
fn windows(sources: &[Option<usize>], last_start: usize) -> Vec<Window> {
    let mut wanted: Vec<(usize, usize)> =
        sources.iter().enumerate().filter_map(|(lane, at)| Some(((*at)?, lane))).collect();
    wanted.sort_unstable();
    let mut windows: Vec<Window> = Vec::new();
    for (at, lane) in wanted {
        if windows.last().is_none_or(|window| at >= window.start + VECTOR_BYTES) {
            windows.push(Window { start: at.min(last_start), mask: [ZERO; VECTOR_BYTES] });
        }
        if let Some(window) = windows.last_mut() {
            window.mask[lane] = (at - window.start) as u8;
        }
    }
    windows
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_hold_every_source_and_start_early_enough() {
        let sources = [Some(40), None, Some(3), Some(18), Some(19), Some(47)];
        let found = windows(&sources, 32);
        assert_eq!(Vec::from_iter(found.iter().map(|window| window.start)), [3, 19, 32]);
        for (lane, source) in sources.iter().enumerate() {
            let picks = found.iter().filter(|window| window.mask[lane] != ZERO);
            let picked = picks.map(|window| window.start + usize::from(window.mask[lane]));
            assert_eq!(Vec::from_iter(picked), Vec::from_iter(*source));
        }
    }
}
