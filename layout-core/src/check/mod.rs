//! From types and a compiler's answers to a report. It needs no driver: the caller runs each probe.

mod header;
mod options;

use std::collections::HashSet;

pub(crate) use header::HeaderCheck;
pub use options::CheckOptions;

use crate::error::{Result, error};
use crate::layout::{Layout, Rules};
use crate::probe::Found;
use crate::report::TypeReport;
use crate::types::Type;

/// A type to check.
pub(crate) struct Candidate<'a> {
    /// Its position among the types that were asked for.
    pub position: usize,
    pub ty: &'a Type,
    pub expected: Layout,
}

/// The result for one type, before any data is sent through it.
#[derive(Clone)]
pub(crate) struct Compared {
    pub position: usize,
    pub report: TypeReport,
    /// What to send data through.
    pub found: Option<Found>,
}

/// Each of `types` once, with the layout that it means.
pub(crate) fn candidates(types: &[Type]) -> Result<Vec<Candidate<'_>>> {
    if types.is_empty() {
        return Err(error!(
            Argument,
            "there is no type to check, and a check of nothing must not pass"
        ));
    }
    let mut rules = Rules::default();
    let mut seen = HashSet::new();
    let distinct = types.iter().enumerate().filter(|(_, ty)| seen.insert(*ty));
    distinct
        .map(|(position, ty)| Ok(Candidate { position, ty, expected: rules.layout(ty)? }))
        .collect()
}
