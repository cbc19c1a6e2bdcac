//! The one judge: from the facts that back ends give to graded findings. It needs no driver.

mod backend;
mod bytes;
mod candidates;
mod diff;
mod enums;
mod fit;
mod foreign;
mod header;
mod launch;
mod names;
mod options;
mod other_builds;
mod padding;
mod pieces;
#[cfg(feature = "clang")]
pub(crate) mod project;
pub mod report;
mod types;

pub(crate) use backend::{Backend, Job, OtherBuilds};
pub(crate) use candidates::Candidate;
pub(crate) use fit::{Doubt, Fit, Wanted};
pub(crate) use foreign::{as_read_by, may_leave_out, value_type, with_parts_changed};
pub(crate) use header::Checker;
pub(crate) use launch::{Admission, Caller};
pub use options::{CheckOptions, Compare};
