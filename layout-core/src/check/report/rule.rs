//! The rules: all that a check finds beside errors, each with its name and its grade.

use std::fmt;
use std::str::FromStr;

use crate::error::{Error, error, suggest};

/// How grave a [`Finding`](super::Finding) is, the mildest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
pub enum Grade {
    /// It is harmless as it stands, and fails only a strict check.
    Warning,
    /// It may change what the kernel reads, but rests on a guess or could not be compared. It
    /// fails a check, unless it is accepted.
    Unproven,
    /// A difference that was shown, and that changes what the kernel reads.
    Error,
}

impl fmt::Display for Grade {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Warning => "warning",
            Self::Unproven => "unproven",
            Self::Error => "error",
        })
    }
}

macro_rules! rules {
    ($($(#[$doc:meta])* $rule:ident = $name:literal, $grade:ident;)*) => {
        /// What a finding other than an error is about. [`Report::ignore`](super::Report::ignore) accepts all of one rule.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
        #[non_exhaustive]
        pub enum Rule {
            $($(#[$doc])* #[cfg_attr(feature = "serde", serde(rename = $name))] $rule,)*
        }

        impl Rule {
            /// Every rule.
            pub const ALL: &[Self] = &[$(Self::$rule,)*];

            fn name(self) -> &'static str {
                match self {
                    $(Self::$rule => $name,)*
                }
            }

            pub(super) fn grade(self) -> Grade {
                match self {
                    $(Self::$rule => Grade::$grade,)*
                }
            }
        }
    };
}

rules! {
    /// An integer is signed on one side only.
    Signedness = "signedness", Warning;
    /// The two sides have other names for the same bytes.
    Name = "name", Unproven;
    /// An integer, bytes or a vector stand for a pointer.
    Pointer = "pointer", Warning;
    /// An array of bytes or words stands for other data.
    RawBytes = "raw-bytes", Warning;
    /// Only one side has a member or a lane, and it moves no other. The host's is just a warning.
    ExtraMember = "extra-member", Unproven;
    /// Two members share some bytes, and each has others too.
    Overlap = "overlap", Unproven;
    /// Members are named as the lanes of a vector, in another order.
    LaneOrder = "lane-order", Unproven;
    /// A type crosses to the kernel, and has no counterpart on the host.
    Unpaired = "unpaired", Unproven;
    /// A macro or constant has two values.
    Constant = "constant", Unproven;
    /// Only one side's enum has a constant.
    MissingConstant = "missing-constant", Warning;
    /// A call sends only the first bytes of a variable.
    PartialValue = "partial-value", Unproven;
    /// A call does not fit its kernel, whose parameters an `#if` chooses.
    ConditionalParameter = "conditional-parameter", Unproven;
    /// An included file was not found.
    MissingInclude = "missing-include", Warning;
    /// A file has an error that does not touch the types.
    SourceError = "source-error", Warning;
    /// Something could not be compared or tried.
    NotCompared = "not-compared", Unproven;
    /// A path that was allowed matches nothing.
    UnusedAllow = "unused-allow", Warning;
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Rule {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::ALL.iter().copied().find(|rule| rule.name() == text).ok_or_else(|| {
            let names = Vec::from_iter(Self::ALL.iter().map(|rule| rule.name()));
            error!(Name, "no rule is called `{text}`").help(suggest(text, &names))
        })
    }
}
