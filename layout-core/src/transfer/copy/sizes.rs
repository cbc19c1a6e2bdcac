//! Counting records, and making room for them.

use std::ops::{Bound, Range, RangeBounds};

use crate::error::{Result, error};
use crate::model::layout::Layout;

/// How many records of `layout` fill `len` bytes.
pub(crate) fn whole_records(len: usize, layout: &Layout) -> Result<usize> {
    len.checked_div(layout.size()).filter(|count| count * layout.size() == len).ok_or_else(|| {
        error!(
            Shape,
            "{len} bytes are no whole number of `{layout}` records, which have {} bytes",
            layout.size()
        )
    })
}

/// An empty vector with room for `len` values, or an error where `with_capacity` would abort.
pub(crate) fn reserve<T>(len: usize) -> Result<Vec<T>> {
    let mut values = Vec::new();
    values.try_reserve_exact(len).map_err(|_| {
        error!(Shape, "the host has no memory for {len} values of {} bytes", size_of::<T>())
    })?;
    Ok(values)
}

/// The greatest common divisor.
pub(crate) fn gcd(a: usize, b: usize) -> usize {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// `range`, which must lie within `len` records.
pub(crate) fn resolve(range: &impl RangeBounds<usize>, len: usize) -> Result<Range<usize>> {
    let start = match range.start_bound() {
        Bound::Included(start) => *start,
        Bound::Excluded(start) => start.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(end) => end.saturating_add(1),
        Bound::Excluded(end) => *end,
        Bound::Unbounded => len,
    };
    if start > end || end > len {
        return Err(error!(Shape, "the range {start}..{end} does not fit in a buffer of {len}")
            .help("check the range"));
    }
    Ok(start..end)
}
