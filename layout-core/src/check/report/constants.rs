//! Putting the differences between two enums into words.

use super::{Finding, FindingKind, Rule};
use crate::model::layout::enumerators::Disagreement;
use crate::model::types::Enum;

impl Finding {
    /// An error for two values, and otherwise a warning.
    pub(crate) fn of_enums(path: &str, host: &Enum, kernel: &Enum, found: Disagreement) -> Self {
        let missing = |expected: String, found: String, name: &str, side: &str| {
            let fix = "add it to that enum, or give both sides one name for it";
            let message = format!("the {side}'s enum has no constant like `{name}`");
            Self::new(FindingKind::Constant, path, expected, found, fix)
                .said(message)
                .under(Rule::MissingConstant)
        };
        let text = |(name, value): &(String, i128)| format!("`{name}` = {value}");
        match found {
            Disagreement::Value(ours, theirs) => {
                Self::of_values(path, text(&host.values[ours]), text(&kernel.values[theirs]))
            }
            Disagreement::OnlyOnHost(ours) => {
                missing(text(&host.values[ours]), "none".to_owned(), &host.values[ours].0, "kernel")
            }
            Disagreement::OnlyInKernel(theirs) => missing(
                "none".to_owned(),
                text(&kernel.values[theirs]),
                &kernel.values[theirs].0,
                "host",
            ),
        }
    }

    /// Whether both tell of the same difference, wherever they have met it.
    #[cfg(feature = "clang")]
    pub(crate) fn says_the_same_as(&self, other: &Self) -> bool {
        (self.kind, &self.expected, &self.found) == (other.kind, &other.expected, &other.found)
    }

    /// Each side is written as `` `NAME` = value``.
    pub(crate) fn of_values(path: &str, host: String, kernel: String) -> Self {
        Self::new(
            FindingKind::Constant,
            path,
            host,
            kernel,
            "give the constant one value on both sides",
        )
    }
}
