//! The device's side of a transfer.

use std::ops::Range;

use crate::error::Result;
use crate::opencl::driver::Region;

/// Some records that lie within a buffer, and at least one.
#[derive(Clone, Copy)]
pub struct Span<'a> {
    pub region: Region<'a>,
    pub record_size: usize,
    /// The number that errors give the first record.
    pub first: usize,
}

impl<'a> Span<'a> {
    pub fn count(self) -> usize {
        self.region.len() / self.record_size
    }

    pub fn part(self, records: &Range<usize>) -> Result<Region<'a>> {
        self.region.part(records.start * self.record_size, records.len() * self.record_size)
    }
}
