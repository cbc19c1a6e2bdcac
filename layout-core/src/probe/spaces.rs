//! The address spaces that a data check tries, and what came of each.

use std::fmt::{self, Display, Formatter};

/// Where a kernel can hold a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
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
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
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
    /// Whether the compiler refused to write its members there, as for a `const` one.
    #[cfg_attr(feature = "serde", serde(default))]
    pub is_write_refused: bool,
}

impl Space {
    pub(crate) const ALL: [Self; 5] =
        [Self::Global, Self::Constant, Self::Local, Self::Private, Self::Value];

    pub(crate) fn phrase(self) -> &'static str {
        match self {
            Self::Global => "in global memory",
            Self::Constant => "in constant memory",
            Self::Local => "in local memory",
            Self::Private => "in private memory",
            Self::Value => "by value",
        }
    }
}

impl Display for Space {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(self.phrase().trim_start_matches("in ").trim_end_matches(" memory"))
    }
}
