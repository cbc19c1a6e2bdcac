//! Whether an argument fits a parameter, for the check of a host's calls and for launches alike.

use crate::check::names::compare;
use crate::check::report::{Finding, TypeReport};
use crate::model::arguments::{Given, Passing};
use crate::model::layout::Layout;

impl Passing {
    pub fn takes(self, given: Given) -> bool {
        match self {
            Self::Value => given == Given::Value,
            Self::Buffer => matches!(given, Given::Buffer | Given::BufferOrImage | Given::Null),
            Self::Local => given == Given::Local,
            Self::Image => matches!(given, Given::Image | Given::BufferOrImage),
            Self::Sampler => given == Given::Sampler,
        }
    }
}

/// Whether a value, or a buffer's element, is of just the type that the kernel takes. Rust has every
/// OpenCL type, so its launches ask for this.
pub(crate) fn is_same_type(given: &Layout, wanted: &Layout) -> bool {
    // `size_t` is predicted, but has the device's width on both sides.
    let is_same_word = given
        .number()
        .zip(wanted.number())
        .is_some_and(|(a, b)| a.scalar().is_pointer_sized() && a.scalar() == b.scalar());
    is_same_word || compare(given, wanted).iter().all(|part| part.differences.is_empty())
}

/// What the kernel would misread, and then the warnings. C and numpy have no `float4`, so their
/// arguments need only the same bytes.
pub(crate) fn misreadings(given: &Layout, wanted: &Layout) -> Vec<Finding> {
    let report = TypeReport::by_bytes(&wanted.to_string(), given, wanted);
    [report.findings, report.warnings].concat()
}
