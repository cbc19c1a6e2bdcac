//! From types and a compiler's answers to a report. It needs no driver: the caller runs each probe.

mod binding;
mod bytes;
mod candidates;
mod fit;
mod header;
pub(crate) mod names;
mod options;
#[cfg(any(feature = "cuda", all(feature = "clang", feature = "opencl")))]
mod other_builds;
#[cfg(feature = "clang")]
pub(crate) mod project;
pub mod report;

pub(crate) use binding::{Taken, is_unread_padding, value_type, with_parts_changed};
pub(crate) use candidates::{Candidate, Role};
pub(crate) use fit::{is_same_type, misreadings};
pub(crate) use header::HeaderCheck;
pub use options::{CheckOptions, Compare};
#[cfg(any(feature = "cuda", all(feature = "clang", feature = "opencl")))]
pub(crate) use other_builds::{Checker, warn_of_other_builds};

use crate::check::report::TypeReport;
use crate::error::Result;
use crate::probe::Found;
use crate::probe::SpaceOutcome;

/// The result for one type, before any data is sent through it.
#[derive(Clone)]
pub(crate) struct Compared {
    pub position: usize,
    pub report: TypeReport,
    /// What to send data through.
    pub found: Option<Found>,
}

/// The reports in order, after `send` has tried the types that were found and that `options` leave in.
pub(crate) fn with_data_check(
    mut compared: Vec<Compared>,
    options: &CheckOptions,
    send: impl FnOnce(&[&Found]) -> Result<Vec<Vec<SpaceOutcome>>>,
) -> Result<Vec<TypeReport>> {
    compared.sort_by_key(|compared| compared.position);
    let (reports, subjects): (Vec<_>, Vec<_>) = compared
        .iter_mut()
        .filter(|compared| options.sends_data_through(compared.position))
        .filter_map(|Compared { report, found, .. }| Some((report, found.as_ref()?)))
        .unzip();
    let outcomes = send(&subjects)?;
    for ((report, found), spaces) in reports.into_iter().zip(subjects).zip(outcomes) {
        report.add_data_check(spaces, &found.layout);
    }
    Ok(compared.into_iter().map(|compared| compared.report).collect())
}
