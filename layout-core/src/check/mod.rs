//! The one judge: from the facts that back ends give to graded findings. It needs no driver.
//!
//! | Modules, each using only those above | Job |
//! |---|---|
//! | `pieces`, `padding` | the parts of a type and their counterparts; which of them are padding |
//! | `report`, `options` | findings as data, with their grades and words; what a check is told |
//! | `enums`, `diff` | whether constants agree; what a comparison collects |
//! | `bytes`, `names` | the two ways to compare layouts |
//! | `types`, `disputes` | from two layouts to the report of one type; whether CUDA's compilers agree on it |
//! | `fit`, `call`, `launch_array`, `launch`, `foreign` | whether an argument fits; what a host's call and a launch make of that; Python's values |
//! | `candidates`, `backend`, `other_builds`, `header` | types against a header, on any back end |
//! | `running` | what a running program gave to its kernels |
//! | `project` | `Check`: host files, with their types, constants and calls |

mod backend;
mod bytes;
#[cfg(feature = "clang")]
mod call;
mod candidates;
mod diff;
mod disputes;
mod enums;
mod fit;
mod foreign;
mod header;
mod launch;
#[cfg(feature = "clang")]
mod launch_array;
mod names;
mod options;
mod other_builds;
mod padding;
mod pieces;
#[cfg(feature = "clang")]
pub(crate) mod project;
pub mod report;
#[cfg(feature = "run")]
mod running;
mod types;

pub(crate) use backend::{Backend, Job, OtherBuilds};
pub(crate) use candidates::Candidate;
pub(crate) use fit::{Doubt, Fit, Wanted};
pub(crate) use foreign::{as_read_by, may_leave_out, value_type, with_parts_changed};
pub(crate) use header::Checker;
pub(crate) use launch::{Admission, Caller};
pub use options::{CheckOptions, Compare, InRun};
#[cfg(feature = "run")]
pub(crate) use {report::problems::Gap, running::Running};
