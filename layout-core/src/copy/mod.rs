//! Copy plans, compiled from two layouts, and the executors that run them on the host.
//!
//! [`Buffer`](crate::Buffer)s use these for you. A [`Converter`] runs them without a device.

mod checks;
mod codec;
mod compile;
mod converter;
mod execute;
mod plan;
mod shuffle;
mod simd;

pub(crate) use codec::{Codec, collect};
pub use codec::{Path, Route};
pub use converter::Converter;
#[doc(hidden)]
pub use converter::convert_bytes;
pub(crate) use execute::Mode;
pub(crate) use plan::Plan;
#[doc(hidden)]
pub use simd::Executor;

use crate::error::{Result, error};
use crate::layout::Layout;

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

/// Whether two layouts have the same members in the same places, so that bytes can pass as they are.
pub(crate) fn same_places(a: &Layout, b: &Layout) -> bool {
    a.identity() == b.identity()
        || compile::compile(a, b, compile::Source::Trusted, plan::Reach::WholeRecords)
            .is_ok_and(|plan| plan.keeps_places())
}
