//! One thing that a check has found, and how grave it is.

use std::fmt;

use super::rule::{Grade, Rule};
use crate::model::layout::Location;
use crate::text::words::printable;

/// An error, something unproven, or a warning.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Deserialize))]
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
    /// The declaration in the header, where it was found.
    #[cfg_attr(feature = "serde", serde(default))]
    pub location: Option<Location>,
    /// The declaration in the host's C or C++ file.
    #[cfg_attr(feature = "serde", serde(default))]
    pub host_location: Option<Location>,
    /// The whole of it in a sentence, where "expected" and "found" would not make a good one.
    #[cfg_attr(feature = "serde", serde(default))]
    pub message: Option<String>,
    /// Its rule, unless it is an error.
    #[cfg_attr(feature = "serde", serde(default))]
    pub rule: Option<Rule>,
    /// What a baseline knows it by: the two values, or the kernel's type. Unlike the wording, this
    /// stays the same from one release to the next.
    #[cfg_attr(feature = "serde", serde(default))]
    pub evidence: String,
}

/// The class of a [`Finding`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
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
    /// An enum's constant has another value, or is missing.
    Constant,
    /// A kernel reads or writes other bytes than its compiler reports.
    Data,
    /// The device cannot take the type, so that it was not checked.
    Unsupported,
    /// The driver crashed, failed, or did not answer in time.
    Driver,
    /// Only the header has the member.
    Extra,
    /// Something could not be compared or tried.
    NotCompared,
    /// A source file has an error that does not touch the types.
    Source,
    /// The two sides have different names for the same bytes.
    Name,
    /// A path that was allowed matches nothing.
    Unused,
    /// The check could not run, because of one of its files or options.
    Input,
    /// A type crosses to the kernel, and the host has no counterpart of it.
    Unpaired,
    /// A host's call that sets an argument could not be compared.
    UncomparedCall,
}

impl Finding {
    /// How grave it is.
    pub fn grade(&self) -> Grade {
        match self.rule {
            None => Grade::Error,
            // The kernel never looks for a member that only the host has.
            Some(Rule::ExtraMember) if self.kind == FindingKind::Missing => Grade::Warning,
            Some(rule) => rule.grade(),
        }
    }

    /// Whether it is an error about the two sides, and not about what kept them from being compared.
    pub(crate) fn is_difference(&self) -> bool {
        use FindingKind::{Data, Driver, Input, Unsupported};
        self.rule.is_none() && !matches!(self.kind, Data | Driver | Input | Unsupported)
    }

    /// Whether both tell of the same difference, wherever they have met it.
    pub(crate) fn says_the_same_as(&self, other: &Self) -> bool {
        (self.kind, &self.expected, &self.found) == (other.kind, &other.expected, &other.found)
    }

    /// What is wrong, without the place.
    pub(crate) fn sentence(&self) -> String {
        self.message
            .clone()
            .unwrap_or_else(|| format!("expected {}, found {}", self.expected, self.found))
    }
}

/// By hand, because the grade is no field: a stored report may lack it.
#[cfg(feature = "serde")]
impl serde::Serialize for Finding {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeStruct;

        let mut object = serializer.serialize_struct("Finding", 11)?;
        object.serialize_field("grade", &self.grade())?;
        object.serialize_field("kind", &self.kind)?;
        object.serialize_field("path", &self.path)?;
        object.serialize_field("expected", &self.expected)?;
        object.serialize_field("found", &self.found)?;
        object.serialize_field("fix", &self.fix)?;
        object.serialize_field("location", &self.location)?;
        object.serialize_field("host_location", &self.host_location)?;
        object.serialize_field("message", &self.message)?;
        object.serialize_field("rule", &self.rule)?;
        object.serialize_field("evidence", &self.evidence)?;
        object.end()
    }
}

/// The place and both sides, on one line.
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = if self.path.is_empty() { String::new() } else { format!("`{}`: ", self.path) };
        f.write_str(&printable(&(place + &self.sentence())))
    }
}
