//! What a check can be told.

use std::collections::HashSet;

use super::report::{Report, Rule};
use crate::error::Result;

/// What has to agree between the host's type and the kernel's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Compare {
    /// Each member's name, offset and type. This suits a host whose records cl-layout converts.
    Names,
    /// What the kernel would read. This suits a host that uploads its own bytes.
    Bytes,
}

/// How to check. Pass it to `Device::with_check_options`.
///
/// ```
/// let options = cl_layout::CheckOptions::default().without_data().require("Material");
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct CheckOptions {
    skips_data: bool,
    is_strict: bool,
    allowed: Vec<String>,
    ignored: Vec<Rule>,
    pub(crate) compare: Option<Compare>,
    pub(crate) required: HashSet<String>,
    /// The host's and the kernel's name of each pair.
    pub(crate) pairs: Vec<(String, String)>,
    /// The host's names of the only types to check, if there are any.
    pub(crate) picked: Vec<String>,
    pub(crate) namespaces: Vec<String>,
    pub(crate) wrappers: Vec<String>,
    pub(crate) in_run: InRun,
}

/// What a check leaves to the other checks of one run.
#[derive(Clone, Copy, Debug, Default)]
pub struct InRun {
    /// A kernel that shares nothing with its host passes, as one of many that a pattern has found.
    pub may_compare_nothing: bool,
    /// It is a table of a config, whose baseline can accept what was not compared. Each parameter
    /// then needs a compared call.
    pub is_in_project: bool,
    /// The host's calls wait for `settle_calls`, as other checks may have some of their kernels.
    pub leaves_calls_open: bool,
    /// Which of how many equal shares of the types to send data through.
    pub data_share: Option<(usize, usize)>,
}

impl From<InRun> for CheckOptions {
    fn from(in_run: InRun) -> Self {
        Self { in_run, ..Self::default() }
    }
}

impl CheckOptions {
    /// Compares the layouts, and sends no data through them. That is far quicker, and finds every
    /// drift, but no fault of the driver.
    pub fn without_data(self) -> Self {
        Self { skips_data: true, ..self }
    }

    /// Has warnings fail the check too.
    pub fn strict(self) -> Self {
        Self { is_strict: true, ..self }
    }

    /// Accepts the findings at or within `path`, such as `Light` or `Light.watts`.
    pub fn allow(mut self, path: impl Into<String>) -> Self {
        self.allowed.push(path.into());
        self
    }

    /// Accepts all findings of one rule. Errors have none.
    pub fn ignore(mut self, rule: Rule) -> Self {
        self.ignored.push(rule);
        self
    }

    /// How to compare with a header. Without this, types are compared by names, and hosts' files by
    /// bytes.
    pub fn compare(self, compare: Compare) -> Self {
        Self { compare: Some(compare), ..self }
    }

    /// Makes it an error if the header has no type of this name, even where the type is part of
    /// another that is checked. Otherwise that is a note, as it is still compared as that part.
    pub fn require(mut self, name: impl Into<String>) -> Self {
        self.required.insert(name.into());
        self
    }

    /// Looks for the host's type `host` under the name `kernel` in the header.
    pub fn pair(mut self, host: impl Into<String>, kernel: impl Into<String>) -> Self {
        self.pairs.push((host.into(), kernel.into()));
        self
    }

    /// Has a `Check` take only this type of the host's, and others that are picked, whether or
    /// not they reach a kernel.
    pub fn pick(mut self, host: impl Into<String>) -> Self {
        self.picked.push(host.into());
        self
    }

    /// Where several of a host's types have one name, prefers those in this namespace or class.
    /// An earlier call goes before a later one.
    pub fn namespace(mut self, name: impl Into<String>) -> Self {
        self.namespaces.push(name.into());
        self
    }

    /// Names a host's function that sets an argument, as `clSetKernelArg` does. It takes a kernel,
    /// and ends in an index, a size and a pointer.
    pub fn set_arg(mut self, function: impl Into<String>) -> Self {
        self.wrappers.push(function.into());
        self
    }

    /// `report` without what is accepted, or an error if it then still fails.
    pub(crate) fn verdict(&self, report: Report) -> Result<Report> {
        let report = report.allow(&self.allowed).ignore(&self.ignored);
        Report { strict: self.is_strict, ..report }.into_result()
    }

    pub(crate) fn sends_data_through(&self, position: usize) -> bool {
        !self.skips_data
            && self.in_run.data_share.is_none_or(|(index, count)| position % count.max(1) == index)
    }

    pub(crate) fn kernel_name<'a>(&'a self, host: &'a str) -> &'a str {
        self.pairs.iter().rfind(|(ours, _)| ours == host).map_or(host, |(_, kernel)| kernel)
    }
}
