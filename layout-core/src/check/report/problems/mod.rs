//! All that a check can find, as data. Each problem has one rule and one wording, here.

#[cfg(feature = "clang")]
mod calls;
mod constants;
#[cfg(feature = "run")]
mod launches;
mod members;
mod runs;
mod types;

use std::sync::Arc;

#[cfg(feature = "clang")]
pub(crate) use calls::CallProblem;
pub(crate) use constants::{ConstantProblem, Valued};
#[cfg(feature = "run")]
pub(crate) use launches::{Gap, LaunchProblem};
pub(crate) use members::{Advice, Clash, Disagreement, MemberProblem, Mismatch, Repair};
pub(crate) use runs::RunProblem;
pub(crate) use types::{Choice, TypeProblem};

use super::finding::{Finding, FindingKind};
use super::rule::Rule;
use crate::model::layout::Location;

pub(crate) trait Problem {
    /// `None` for an error.
    fn rule(&self) -> Option<Rule>;

    fn words(&self) -> Words;

    /// See [`Finding::evidence`]. Users store this, so it has none of our wording.
    fn evidence(&self) -> String;

    /// This problem of the type, member or parameter at `path`.
    fn of(&self, path: &str) -> Finding {
        let Words { kind, expected, found, message, fix } = self.words();
        Finding {
            kind,
            path: path.to_owned(),
            expected,
            found,
            fix,
            location: None,
            host_location: None,
            message,
            rule: self.rule(),
            evidence: self.evidence(),
        }
    }
}

/// The parts of a [`Finding`] that are for people.
pub(crate) struct Words {
    kind: FindingKind,
    expected: String,
    found: String,
    message: Option<String>,
    fix: String,
}

impl Words {
    fn new(kind: FindingKind, expected: impl Into<String>, found: impl Into<String>) -> Self {
        Self {
            kind,
            expected: expected.into(),
            found: found.into(),
            message: None,
            fix: String::new(),
        }
    }

    /// Gives it a sentence of its own.
    fn say(self, message: impl Into<String>) -> Self {
        Self { message: Some(message.into()), ..self }
    }

    fn fix(self, fix: impl Into<String>) -> Self {
        Self { fix: fix.into(), ..self }
    }
}

/// A guess that an error rests on.
#[derive(Clone, Copy)]
pub(crate) enum Guess {
    /// The kernel reads a member that is named like padding.
    PaddingIsRead,
    /// The host builds the kernel with the macros of this check.
    SameMacros,
    /// The file is built with the choice that this check has made.
    SameBuild(Choice),
    /// The compiler that builds the file lays the type out as the one that was asked.
    SameCompiler,
    /// Constants whose names only resemble an enum's stand for it.
    SameEnum,
}

impl Finding {
    pub(crate) fn in_kernel_at(self, location: Option<&Arc<Location>>) -> Self {
        Self { location: location.map(|location| Location::clone(location)), ..self }
    }

    pub(crate) fn on_host_at(self, location: Option<&Arc<Location>>) -> Self {
        Self { host_location: location.map(|location| Location::clone(location)), ..self }
    }

    /// As [`resting_on`](Self::resting_on), for a guess at the layouts, on which no fault rests.
    pub(crate) fn difference_resting_on(self, guess: Guess) -> Self {
        if self.is_difference() { self.resting_on(guess) } else { self }
    }

    /// No guess is called an error.
    pub(crate) fn resting_on(self, guess: Guess) -> Self {
        let (rule, proviso) = match guess {
            _ if self.rule.is_some() => return self,
            Guess::PaddingIsRead => {
                (Rule::NotCompared, "; it is named like padding, but a kernel may use it")
            }
            Guess::SameBuild(Choice::HostMacros) => {
                (Rule::NotCompared, ", with one choice of the host's `-D` options")
            }
            Guess::SameBuild(Choice::Command) => (Rule::NotCompared, ", in some builds"),
            Guess::SameBuild(Choice::Gpu) => (Rule::NotCompared, ", for some GPUs"),
            Guess::SameBuild(Choice::Compiler | Choice::Version) | Guess::SameCompiler => {
                (Rule::NotCompared, ", with one of the compilers")
            }
            Guess::SameEnum => (Rule::Constant, ", if these constants mean the same"),
            Guess::SameMacros => {
                (Rule::ConditionalParameter, ", unless it is built with other macros")
            }
        };
        Self { rule: Some(rule), message: Some(self.sentence() + proviso), ..self }
    }
}
