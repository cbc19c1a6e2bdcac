//! The calls by which a host sets its kernels' arguments, and the kernels that each may be for.
//!
//! Each function is followed in order, with a [`Value`] for each of its own variables. What outlives
//! a function, such as a member or an array, is a [`Slot`]: it may hold whatever is ever stored in it.

mod callees;
mod expressions;
mod handles;
mod invocation;
mod launches;
mod lost;
mod sent;
mod setters;
mod statements;
mod syntax;
mod tracer;
mod value;

use std::sync::Arc;

pub(crate) use handles::{Run, Targets};
use value::{Slot, Value};

use crate::model::arguments::Obstacle;
use crate::model::call::Sent;
use crate::model::layout::Location;

/// All that one host file does with kernels.
#[derive(Debug, Default)]
pub(crate) struct HostCalls {
    calls: Vec<Call>,
    stores: Vec<Store>,
    /// The names of variables that code which does not compile may assign to.
    doubted: Vec<String>,
}

/// The setting of one argument.
#[derive(Debug)]
pub(crate) struct Call {
    pub location: Arc<Location>,
    /// The function that it is in.
    pub caller: String,
    /// For a function that only looks like `clSetKernelArg`, and counts if the user names it.
    wrapper: Option<String>,
    handle: Value,
    pub index: Option<i64>,
    pub sent: Result<Sent, Obstacle>,
}

impl Call {
    /// Its index and what it sends, or why it can be compared with no kernel.
    pub fn setting(&self) -> Result<(i64, &Sent), Obstacle> {
        let sent = self.sent.as_ref().map_err(|obstacle| *obstacle)?;
        Ok((self.index.ok_or(Obstacle::UnknownIndex)?, sent))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Store {
    slot: Slot,
    value: Value,
    /// Whether it makes a reference or pointer stand for `value`, and so changes no handle.
    is_binding: bool,
}
