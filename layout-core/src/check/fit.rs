//! Whether an argument fits a parameter, for the check of a host's calls and for launches alike.

use std::fmt;

use crate::check::report::{Finding, TypeReport};
use crate::model::layout::Layout;
use crate::model::layout::diff::compare;

/// What a kernel's parameter takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Passing {
    /// A number, a vector or a struct.
    Value,
    /// A pointer to `global` or `constant` memory.
    Buffer,
    /// A pointer to `local` memory.
    Local,
    Image,
    Sampler,
}

/// What a host gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Given {
    Value,
    Buffer,
    Image,
    /// A `cl_mem`.
    BufferOrImage,
    Sampler,
    Local,
    Null,
}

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

impl fmt::Display for Given {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Value => "a value",
            Self::Buffer => "a buffer",
            Self::Image => "an image",
            Self::BufferOrImage => "a `cl_mem`",
            Self::Sampler => "a sampler",
            Self::Local => "local memory",
            Self::Null => "a null pointer",
        })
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
