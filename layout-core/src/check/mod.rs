//! From types and a compiler's answers to a report. It needs no driver: the caller runs each probe.

mod candidates;
mod fit;
mod header;
mod languages;
mod options;

pub(crate) use candidates::{Candidate, Role};
pub(crate) use fit::{Given, Passing, is_same_type, misreadings};
pub(crate) use header::HeaderCheck;
pub(crate) use languages::{refuse_other_languages, refuse_unread_languages};
pub use options::{CheckOptions, Compare};

use crate::probe::Found;
use crate::report::TypeReport;

/// The result for one type, before any data is sent through it.
#[derive(Clone)]
pub(crate) struct Compared {
    pub position: usize,
    pub report: TypeReport,
    /// What to send data through.
    pub found: Option<Found>,
}
