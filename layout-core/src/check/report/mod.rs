//! What a check found: for each type a table of members, errors, warnings, and what data was tried.
//!
//! With the feature `serde`, these types serialize to the JSON that `cl-layout check --format json` prints.

pub(crate) mod allow;
mod calls;
mod finding;
#[cfg(feature = "serde")]
mod format;
#[cfg(feature = "serde")]
mod github;
#[cfg(feature = "serde")]
mod junit;
mod launches;
mod overview;
pub(super) mod problems;
mod rule;
pub(crate) mod several;
mod text;
mod verdict;

pub use calls::{Calls, UncomparedCall};
pub(super) use calls::{ForKernel, OpenCall, OpenCalls, OpenKernel};
pub use finding::{Finding, FindingKind};
#[cfg(feature = "serde")]
pub use format::Format;
pub use launches::Launches;
pub use rule::{Grade, Rule};

use crate::model::layout::Layout;

pub use crate::model::layout::Location;
pub use crate::probe::{Space, SpaceOutcome};

/// The result of checking some types on one device. Print it to see the tables.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Report {
    /// The platform's and the device's names.
    pub device: String,
    /// What kept the whole check from running, such as a crashed driver.
    pub findings: Vec<Finding>,
    /// One for each type.
    pub types: Vec<TypeReport>,
    /// The unproven findings and warnings that are about no one type, such as a function that does not compile.
    #[cfg_attr(feature = "serde", serde(default))]
    pub warnings: Vec<Finding>,
    /// What else there is to know.
    #[cfg_attr(feature = "serde", serde(default))]
    pub notes: Vec<String>,
    /// What was checked, where a document holds several checks.
    #[cfg_attr(feature = "serde", serde(default))]
    pub check: Option<String>,
    /// Whether warnings fail the check.
    #[cfg_attr(feature = "serde", serde(default))]
    pub strict: bool,
    /// The findings about no one type that [`Report::allow`] has set aside.
    #[cfg_attr(feature = "serde", serde(default))]
    pub allowed: Vec<Finding>,
    /// The findings that [`Report::ignore`] has set aside.
    #[cfg_attr(feature = "serde", serde(default))]
    pub ignored: Vec<Finding>,
    /// The unproven findings that a baseline has set aside.
    #[cfg_attr(feature = "serde", serde(default))]
    pub accepted: Vec<Finding>,
    /// What a check of C or C++ files has compared beside its types, and what it has not.
    #[cfg_attr(feature = "serde", serde(default))]
    pub coverage: Coverage,
    /// What came of the calls by which those files set arguments.
    #[cfg_attr(feature = "serde", serde(default))]
    pub calls: Calls,
    /// How much was compared, if this is the report of a running program.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Option::is_none"))]
    pub launches: Option<Launches>,
}

/// Names from the kernel's source, by what became of them, and how much of a project was checked.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[non_exhaustive]
pub struct Coverage {
    /// The constants, macros and enumerators whose values were compared with the host's.
    pub constants: Vec<String>,
    /// The types that cross, but have no counterpart on the host.
    pub unpaired: Vec<String>,
    /// The types that have one of the same name on the host, but stay on the device.
    pub device_only: Vec<String>,
    /// The types that cross, but were not picked.
    pub left_out: Vec<String>,
    /// The kernels that were compiled.
    pub kernels: Vec<String>,
    /// Under a config, how many parameters they have. A kernel of several checks counts in the first.
    pub parameters: usize,
    /// How many of those a compared call sets.
    pub parameters_compared: usize,
    /// In the first report of a config, how many kernel files its folder has.
    pub kernel_files: usize,
    /// How many of those a table checks.
    pub kernel_files_checked: usize,
}

/// The result for one type.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct TypeReport {
    /// The type's name.
    pub name: String,
    /// What the type means.
    pub expected: Part,
    /// What the device has, if it has the type.
    pub measured: Option<Part>,
    /// Every member at every depth. An inner type is opened at its first use only.
    pub members: Vec<Row>,
    /// The errors.
    pub findings: Vec<Finding>,
    /// The unproven findings, and the warnings.
    #[cfg_attr(feature = "serde", serde(default))]
    pub warnings: Vec<Finding>,
    /// The errors and warnings that [`Report::allow`] has set aside.
    #[cfg_attr(feature = "serde", serde(default))]
    pub allowed: Vec<Finding>,
    /// What else there is to know.
    #[cfg_attr(feature = "serde", serde(default))]
    pub notes: Vec<String>,
    /// Where data was sent through the members.
    pub spaces: Vec<SpaceOutcome>,
}

/// A type or member on one side.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Part {
    /// The type as C names it.
    #[cfg_attr(feature = "serde", serde(rename = "type"))]
    pub type_name: String,
    /// Bytes from the start of the outermost type.
    pub offset: usize,
    /// The size in bytes.
    pub size: usize,
    /// The alignment in bytes. It is no finding by itself, as it moves no byte.
    pub align: usize,
}

/// One member, on both sides.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Row {
    /// From the outermost type, such as `cells[0].weight`.
    pub path: String,
    /// What the type means.
    pub expected: Part,
    /// What the device has, if it has the member.
    pub measured: Option<Part>,
    /// Whether there is an error about it.
    pub differs: bool,
}

impl Report {
    /// A report of `types`, as compared on `device`.
    pub fn new(device: impl Into<String>, types: Vec<TypeReport>) -> Self {
        Self {
            device: device.into(),
            findings: Vec::new(),
            types,
            warnings: Vec::new(),
            notes: Vec::new(),
            check: None,
            strict: false,
            allowed: Vec::new(),
            ignored: Vec::new(),
            accepted: Vec::new(),
            coverage: Coverage::default(),
            calls: Calls::default(),
            launches: None,
        }
    }

    /// The errors about the device, then those about each type, then those about calls.
    pub fn all_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings
            .iter()
            .chain(self.types.iter().flat_map(|ty| &ty.findings))
            .chain(&self.calls.findings)
    }

    /// The unproven findings and warnings about the whole check, then those about each type, then those about calls.
    pub fn all_warnings(&self) -> impl Iterator<Item = &Finding> {
        self.warnings
            .iter()
            .chain(self.types.iter().flat_map(|ty| &ty.warnings))
            .chain(&self.calls.warnings)
    }
}

impl TypeReport {
    pub(super) fn blank(name: &str, expected: Part) -> Self {
        Self {
            name: name.to_owned(),
            expected,
            measured: None,
            members: Vec::new(),
            findings: Vec::new(),
            warnings: Vec::new(),
            allowed: Vec::new(),
            notes: Vec::new(),
            spaces: Vec::new(),
        }
    }

    pub(super) fn add(&mut self, finding: Finding) {
        match finding.grade() {
            Grade::Error => self.findings.push(finding),
            Grade::Unproven | Grade::Warning => self.warnings.push(finding),
        }
    }
}

impl Part {
    pub(super) fn new(offset: usize, layout: &Layout) -> Self {
        Self { type_name: layout.to_string(), offset, size: layout.size(), align: layout.align() }
    }
}
