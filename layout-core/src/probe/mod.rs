//! The programs that ask a device's compiler about types, and the decoding of their answers.
//! All of it is pure: a [`Compiler`] builds and runs them.
//!
//! A [`LayoutProbe`] asks where members are and what they are. A [`DataCheck`] sends data through them,
//! because a compiler can report one offset and use another.

mod assemble;
mod batch;
mod compiler;
mod constants;
mod cuda_data_kernel;
mod cuda_query;
mod data_check;
mod data_kernel;
mod layout_probe;
pub(crate) mod member_count;
mod opencl_query;
mod query;
mod question;
mod samples;
mod shield;
mod spaces;
mod spellings;
mod wording;

use std::collections::HashSet;

pub(crate) use assemble::{Found, Members};
pub(crate) use batch::{Batch, Image, Limits};
pub(crate) use compiler::{Compiler, Hidden, Measured, Reply, measure};
pub(crate) use constants::shows_constants_of;
pub(crate) use data_check::{DataCheck, Obstacle, by_value_obstacle};
pub(crate) use layout_probe::{LayoutProbe, Subject};
pub(crate) use query::Query;
pub(crate) use question::Detail;
pub(crate) use samples::first_member;
pub(crate) use shield::after_declarations;
pub use spaces::{Space, SpaceOutcome};
pub(crate) use wording::{PROBE_KERNEL, PROBE_TABLE};

/// Starts text whose compile errors will carry `number` in place of a file name.
fn marker(number: usize) -> String {
    format!("#line 1 \"cl_layout_q{number}\"\n")
}

/// The numbers of the markers that a build log has errors under.
fn blamed(log: &str) -> HashSet<usize> {
    let number = |line: &str| {
        line.split_once("cl_layout_q")?.1.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
    };
    // NVRTC numbers some of its errors.
    let is_error = |line: &&str| line.contains("error:") || line.contains("error #");
    log.lines().filter(is_error).filter_map(number).collect()
}
