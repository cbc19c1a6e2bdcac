//! What came of a host's calls that set arguments.

use super::finding::Finding;
use super::rule::Grade;
use crate::model::arguments::{Obstacle, PossibleKernels};
use crate::model::layout::Location;

/// What came of a host's calls that set arguments. Each argument of a functor counts as one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[non_exhaustive]
pub struct Calls {
    /// How many were compared with their parameters.
    pub compared: usize,
    /// The others.
    pub not_compared: Vec<UncomparedCall>,
    /// The errors. A path is a kernel and its parameter, or the host's function if those are not known.
    pub findings: Vec<Finding>,
    /// The unproven findings, and the warnings.
    pub warnings: Vec<Finding>,
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Vec::is_empty"))]
    pub(crate) open: Vec<OpenCalls>,
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Vec::is_empty"))]
    pub(crate) kernels: Vec<OpenKernel>,
}

/// A call that could not be compared with a parameter.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct UncomparedCall {
    /// The host's file.
    pub file: String,
    /// The line, counted from 1.
    pub line: usize,
    /// Why not.
    pub reason: String,
    /// The kernels that it may be for, as far as they are known.
    pub kernels: Vec<String>,
}

/// A kernel whose parameters all need a compared call, which another check may have.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct OpenKernel {
    pub name: String,
    pub location: Option<Location>,
    /// Each with its type.
    pub parameters: Vec<String>,
}

/// Calls with one handle, not settled yet.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct OpenCalls {
    pub file: String,
    pub target: PossibleKernels,
    pub calls: Vec<OpenCall>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct OpenCall {
    pub location: Location,
    /// The function that it is in.
    pub caller: String,
    /// Among the calls on that line.
    pub position: usize,
    pub index: Option<usize>,
    /// Its index and what it sends, for a baseline.
    pub evidence: String,
    /// Why it can be compared with no kernel.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Option::is_none"))]
    pub obstacle: Option<Obstacle>,
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Option::is_none"))]
    pub whatever_the_kernel: Option<Box<Finding>>,
    /// For those of its kernels that this check has.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Vec::is_empty"))]
    pub for_kernels: Vec<ForKernel>,
}

/// On one call, for one kernel. It fits if there is neither a finding nor an obstacle.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct ForKernel {
    pub kernel: String,
    /// The kernel's.
    pub file: String,
    /// The type of the parameter, or those of all if the index is not known.
    pub takes: String,
    pub finding: Option<Box<Finding>>,
    pub obstacle: Option<Obstacle>,
}

impl Calls {
    /// How many there are.
    pub fn total(&self) -> usize {
        self.compared + self.not_compared.len()
    }

    /// A finding comes once, however often its call ran.
    pub(crate) fn add(&mut self, finding: Finding) {
        let list =
            if finding.grade() == Grade::Error { &mut self.findings } else { &mut self.warnings };
        if !list.contains(&finding) {
            list.push(finding);
        }
    }
}
