//! A copy plan as the numbers that the conversion kernels read. `kernels.cl` explains them.

use crate::model::types::ByteOrder;
use crate::transfer::copy::{Plan, gcd};

/// A larger record's table would not stay in the device's cache.
const MAX_RECORD_BYTES: usize = 64 << 10;

pub(super) const WORD: usize = 4;

pub(super) struct Table {
    /// The fewest records whose destination is a whole number of words.
    pub period: usize,
    /// For each byte of a period's destination, its source's offset or -1.
    pub bytes: Vec<i32>,
    /// The same for each word, if aligned words move whole.
    pub words: Option<Vec<i32>>,
    pub check_count: usize,
    /// The checks, an end mark, and the checks' ranges.
    pub checks: Vec<[i64; 4]>,
}

impl Table {
    /// `None` if the plan does more than move bytes, or its records are too large.
    pub fn of(plan: &Plan) -> Option<Self> {
        let map = plan.byte_map(MAX_RECORD_BYTES).filter(|_| plan.src_size <= MAX_RECORD_BYTES)?;
        let period = WORD / gcd(plan.dst_size, WORD);
        let mut bytes = Vec::new();
        for start in (0..period).map(|record| record * plan.src_size) {
            bytes.extend(map.iter().map(|from| from.map_or(-1, |from| (start + from) as i32)));
        }
        let is_whole = |word: &[i32]| {
            let first = word[0];
            word == [-1; WORD] || (first % 4 == 0 && word.iter().copied().eq(first..first + 4))
        };
        let moves_words = plan.src_size.is_multiple_of(WORD) && bytes.chunks(WORD).all(is_whole);
        let words = moves_words.then(|| bytes.iter().copied().step_by(WORD).collect());

        let values = plan.checks.values();
        let mut checks = Vec::new();
        let mut ranges = Vec::new();
        let next_range = |ranges: &Vec<_>| (values.len() + 1 + ranges.len()) as i64;
        for value in &values {
            let is_big_endian = i64::from(value.order == ByteOrder::Big);
            checks.push([
                value.offset as i64,
                value.width as i64,
                is_big_endian,
                next_range(&ranges),
            ]);
            ranges.extend(
                value.ranges.iter().map(|(low, high)| [*low as i64, (high - low) as i64, 0, 0]),
            );
        }
        checks.push([0, 0, 0, next_range(&ranges)]);
        checks.extend(ranges);
        Some(Self { period, bytes, words, check_count: values.len(), checks })
    }
}
