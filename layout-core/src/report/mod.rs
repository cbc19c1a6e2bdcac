//! What a check found: for each type a table of members, the findings, and what data was tried.
//!
//! These types serialize to the JSON that `cl-layout check --format json` prints.

mod findings;
mod text;

use serde::{Deserialize, Serialize};

pub(crate) use findings::Declaration;
#[doc(hidden)]
pub use text::printable;

/// The result of checking some types on one device. Print it to see the tables.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[must_use = "a check that found differences is still `Ok`; look at `is_ok()`"]
pub struct Report {
    /// The platform's and the device's names.
    pub device: String,
    /// What kept the whole check from running, such as a crashed driver.
    pub findings: Vec<Finding>,
    /// One for each type.
    pub types: Vec<TypeReport>,
}

/// The result for one type.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
    /// Everything that is wrong.
    pub findings: Vec<Finding>,
    /// Where data was sent through the members.
    pub spaces: Vec<SpaceOutcome>,
}

/// A type or member on one side.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Part {
    /// The type as C names it.
    #[serde(rename = "type")]
    pub type_name: String,
    /// Bytes from the start of the outermost type.
    pub offset: usize,
    /// The size in bytes.
    pub size: usize,
    /// The alignment in bytes. It is no finding by itself, as it moves no byte.
    pub align: usize,
}

/// One member, on both sides.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Row {
    /// From the outermost type, such as `cells[0].weight`.
    pub path: String,
    /// What the type means.
    pub expected: Part,
    /// What the device has, if it has the member.
    pub measured: Option<Part>,
    /// Whether there is a finding about it.
    pub differs: bool,
}

/// One thing that is wrong.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// The class.
    pub kind: FindingKind,
    /// The type and member, such as `Grid.cells[0].weight`; empty for a whole device.
    pub path: String,
    /// What was expected, in words.
    pub expected: String,
    /// What was found, in words.
    pub found: String,
    /// The likely fix.
    pub fix: String,
}

/// The class of a [`Finding`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FindingKind {
    /// The header lacks the type or member.
    Missing,
    /// The member is elsewhere.
    Offset,
    /// The size differs.
    Size,
    /// Integer or float, signedness, width or lanes differ.
    Kind,
    /// The dimensions of an array differ.
    Extents,
    /// An enum's constant has another value.
    Constant,
    /// A kernel reads or writes other bytes than its compiler reports.
    Data,
    /// The device cannot take the type, so that it was not checked.
    Unsupported,
    /// The driver crashed, hung or failed.
    Driver,
}

/// Where a kernel can hold a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Space {
    /// Behind a `global` pointer.
    Global,
    /// Behind a `constant` pointer.
    Constant,
    /// In a `local` variable.
    Local,
    /// In a private variable.
    Private,
    /// In an argument passed by value.
    Value,
}

/// What came of sending data through one [`Space`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SpaceOutcome {
    /// The space.
    pub space: Space,
    /// Why it was not tried, if it was not.
    pub not_tried: Option<String>,
    /// The members that a kernel read wrongly.
    pub misread: Vec<String>,
    /// The members that a kernel wrote wrongly.
    pub miswritten: Vec<String>,
}

impl Space {
    pub(crate) const ALL: [Self; 5] =
        [Self::Global, Self::Constant, Self::Local, Self::Private, Self::Value];
}

impl Report {
    /// The report of a check that did not finish, because of what `happened` to the driver.
    #[doc(hidden)]
    pub fn driver_failed(device: impl Into<String>, happened: impl Into<String>) -> Self {
        let finding = Finding {
            kind: FindingKind::Driver,
            path: String::new(),
            expected: "an answer from the driver".to_owned(),
            found: happened.into(),
            fix: "update or remove this driver, or choose other devices".to_owned(),
        };
        Self { device: device.into(), findings: vec![finding], types: Vec::new() }
    }

    /// Whether every check ran and found nothing.
    pub fn is_ok(&self) -> bool {
        self.all_findings().next().is_none()
    }

    /// The findings about the device, then those about each type.
    pub fn all_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().chain(self.types.iter().flat_map(|ty| &ty.findings))
    }
}
