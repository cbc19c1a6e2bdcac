//! What is wrong with what a running program gave to a parameter.

use super::{Problem, Words};
use crate::check::report::finding::{Finding, FindingKind};
use crate::check::report::rule::Rule;
use crate::model::arguments::{Doubt, Obstacle};
use crate::model::layout::{Layout, Shape};
use crate::model::sighting::Direction;

/// `takes` is the parameter's type as the kernel declares it. A value has no `direction`.
pub(crate) enum LaunchProblem<'a> {
    /// `cause` is one difference between the two types.
    Misfit {
        direction: Option<Direction>,
        sent: &'a Layout,
        takes: &'a str,
        wanted: &'a Layout,
        cause: &'a Finding,
    },
    RawBytes {
        direction: Direction,
        sent: &'a Layout,
        takes: &'a str,
    },
    NotCompared {
        gap: Gap<'a>,
        takes: &'a str,
    },
    /// A process outlived the program.
    StillRunning,
    /// The layer got no answer from the command.
    Lost,
    /// The program has asked for this function of an extension, whose calls pass no layer.
    Extension(&'a str),
}

/// Why something was not compared.
#[derive(Clone, Copy)]
pub(crate) enum Gap<'a> {
    NoDebugInformation,
    NoType,
    /// Two variables, and what each has at the address.
    TwoTypes([(&'a str, &'a Layout); 2]),
    NeverUnmapped,
    BetweenElements,
    ManyOffsets,
    NumbersForGaps,
    ReadAsBytes,
    Binary,
    /// Why the source did not build again.
    NotRebuilt(&'a str),
    Doubt(Doubt),
    Obstacle(Obstacle),
}

impl Problem for LaunchProblem<'_> {
    fn rule(&self) -> Option<Rule> {
        match self {
            Self::Misfit { cause, .. } => cause.rule,
            Self::RawBytes { .. } => Some(Rule::RawBytes),
            Self::NotCompared { .. } | Self::StillRunning | Self::Lost | Self::Extension(_) => {
                Some(Rule::NotCompared)
            }
        }
    }

    fn words(&self) -> Words {
        match *self {
            Self::Misfit { direction, sent, takes, wanted, cause } => {
                let words = passes(cause.kind, direction, sent, takes);
                let is_plain = [sent, wanted].iter().all(|it| matches!(it.shape(), Shape::Number(_)));
                if is_plain {
                    return words.fix("check the index, and give both sides one type");
                }
                let message = format!("{}: {}", words.message.clone().unwrap_or_default(), cause.sentence());
                words.say(message).fix(&cause.fix)
            }
            Self::RawBytes { direction, sent, takes } => {
                passes(FindingKind::Kind, Some(direction), sent, takes)
                    .fix("give both sides the data's own type, so that it can be compared")
            }
            Self::NotCompared { gap, .. } => {
                let (reason, fix) = gap.in_words();
                // A report prints these once, with their count.
                let is_common = matches!(gap, Gap::NoDebugInformation | Gap::Binary);
                let kind = if is_common { FindingKind::UncomparedCall } else { FindingKind::NotCompared };
                Words::new(kind, "something to compare", &reason)
                    .say(format!("it was not compared, as {reason}"))
                    .fix(fix)
            }
            Self::StillRunning => Words::new(FindingKind::NotCompared, "its end", "that it runs")
                .say("a process that uses OpenCL has outlived the program, and its later calls were not seen")
                .fix("have the program wait for it"),
            Self::Extension(name) => Words::new(FindingKind::NotCompared, "every call", name)
                .say(format!("the program asks for `{name}`, whose calls cannot be seen"))
                .fix("run it once with that extension turned off, and then accept this"),
            Self::Lost => Words::new(FindingKind::NotCompared, "every call", "that some were lost")
                .say("some of the program's calls could not be reported, and were not compared")
                .fix("leave the program three free file descriptors, and access to TMPDIR"),
        }
    }

    fn evidence(&self) -> String {
        match *self {
            Self::Misfit { sent, wanted, .. } => {
                format!("{} / {}", sent.spelled_out(), wanted.spelled_out())
            }
            Self::RawBytes { sent, takes, .. } => format!("{} / {takes}", sent.spelled_out()),
            Self::NotCompared { gap, takes } => {
                format!("{} / {takes}", gap.key()).trim_end().to_owned()
            }
            Self::StillRunning => String::new(),
            Self::Extension(name) => name.to_owned(),
            Self::Lost => "lost".to_owned(),
        }
    }
}

fn passes(kind: FindingKind, direction: Option<Direction>, sent: &Layout, takes: &str) -> Words {
    let verb = match direction {
        None => "the call sends",
        Some(Direction::In) => "the host fills this buffer with",
        Some(Direction::Out | Direction::Mapped) => "the host reads this buffer as",
    };
    Words::new(kind, format!("`{sent}`"), format!("`{takes}`"))
        .say(format!("{verb} `{sent}`, but the kernel takes `{takes}`"))
}

impl Gap<'_> {
    /// Baselines store this.
    fn key(self) -> String {
        let key = match self {
            Self::TwoTypes([(_, one), (_, other)]) => return format!("{one} or {other}"),
            Self::NoDebugInformation => "no-debug-information",
            Self::NoType => "no-type",
            Self::NeverUnmapped => "never-unmapped",
            Self::BetweenElements => "between-elements",
            Self::ManyOffsets => "many-offsets",
            Self::NumbersForGaps => "numbers-for-gaps",
            Self::ReadAsBytes => "read-as-bytes",
            Self::Binary => "binary",
            Self::NotRebuilt(_) => "not-rebuilt",
            Self::Doubt(_) => "parameter",
            Self::Obstacle(_) => "call",
        };
        key.to_owned()
    }

    /// The reason, and what helps.
    fn in_words(self) -> (String, &'static str) {
        const BY_HAND: &str = "check it by hand, and accept it";

        let (reason, fix) = match self {
            Self::TwoTypes([(name, one), (rival, other)]) => {
                let reason =
                    format!("`{name}` has `{one}` at its address, and `{rival}` has `{other}`");
                return (
                    reason,
                    "pass a variable of its own type, and set pointers to null while they lead nowhere",
                );
            }
            Self::NotRebuilt(cause) => {
                let reason = format!("its program could not be built again: {cause}");
                return (
                    reason,
                    "keep the files that it includes, and its device, until `run` ends",
                );
            }
            Self::NoDebugInformation => (
                "the code that passes it has no debug information",
                "build the program with `-g -O0` or `-g -Og`",
            ),
            Self::NoType => (
                "no variable gives the type at its address",
                "build the program with `-g -O0`, as even `-g -Og` drops some variables, and hold the data in a variable or a pointer of its type",
            ),
            Self::NeverUnmapped => (
                "the host maps this buffer, and never unmaps it",
                "unmap it while a pointer of its type is in scope",
            ),
            Self::BetweenElements => {
                ("a copy starts within an element", "check that its offset counts bytes")
            }
            Self::ManyOffsets => {
                ("one call copies to parts of elements at over 256 offsets", "copy whole elements")
            }
            Self::NumbersForGaps => (
                "the host has plain numbers, and the kernel's type has gaps, as a vector of three has",
                "give the host the kernel's type, such as `cl_float3`",
            ),
            Self::ReadAsBytes => (
                "the kernel takes bytes, and the host has wider numbers",
                "give both sides one type; if the kernel casts them back, accept it",
            ),
            Self::Binary => (
                "its program was made from a binary",
                "have the program build from source, as by clearing its cache of kernels",
            ),
            Self::Doubt(Doubt::VoidPointer) => {
                ("a `void*` does not say what the kernel reads", "give the parameter its type")
            }
            Self::Doubt(Doubt::NoParameter) => {
                ("neither the driver nor the source says what this parameter is", BY_HAND)
            }
            Self::Doubt(Doubt::Unmeasured | Doubt::Disputed) => (
                "the kernel's type cannot be measured",
                "keep the files that the kernel includes unchanged until `run` ends",
            ),
            Self::Obstacle(obstacle) => obstacle.in_words(),
        };
        (reason.to_owned(), fix)
    }
}
