//! The names by which warnings are accepted.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::error::{Error, error, suggest};

macro_rules! rules {
    ($($(#[$doc:meta])* $rule:ident = $name:literal,)*) => {
        /// What a warning is about. [`Report::ignore`](super::Report::ignore) accepts all of one rule.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum Rule {
            $($(#[$doc])* #[serde(rename = $name)] $rule,)*
        }

        const NAMES: &[(Rule, &str)] = &[$((Rule::$rule, $name),)*];
    };
}

rules! {
    /// An integer is signed on one side only.
    Signedness = "signedness",
    /// The two sides have other names for the same bytes.
    Name = "name",
    /// An integer, bytes or a vector stand for a pointer.
    Pointer = "pointer",
    /// An array of bytes or words stands for other data.
    RawBytes = "raw-bytes",
    /// Only one side has a member or a lane, and it moves no other.
    ExtraMember = "extra-member",
    /// Two members share some bytes, and each has others too.
    Overlap = "overlap",
    /// Members are named as the lanes of a vector, in another order.
    LaneOrder = "lane-order",
    /// A type crosses to the kernel, and has no twin on the host.
    Unpaired = "unpaired",
    /// A macro or constant has two values.
    Constant = "constant",
    /// Only one side's enum has a constant.
    MissingConstant = "missing-constant",
    /// A call sends only the first bytes of a variable.
    PartialValue = "partial-value",
    /// A call does not fit its kernel, whose parameters an `#if` chooses.
    ConditionalParameter = "conditional-parameter",
    /// An included file was not found.
    MissingInclude = "missing-include",
    /// A file has an error that does not touch the types.
    SourceError = "source-error",
    /// Something could not be compared or tried.
    NotCompared = "not-compared",
    /// A path that was allowed matches nothing.
    UnusedAllow = "unused-allow",
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(NAMES[*self as usize].1)
    }
}

impl FromStr for Rule {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        NAMES.iter().find(|(_, name)| *name == text).map(|(rule, _)| *rule).ok_or_else(|| {
            let names = Vec::from_iter(NAMES.iter().map(|(_, name)| *name));
            error!(Name, "no rule is called `{text}`").help(suggest(text, &names))
        })
    }
}
