//! Differences between enums, and between constants of one name.

use std::fmt;

use super::{Problem, Words};
use crate::check::report::finding::FindingKind;
use crate::check::report::rule::Rule;
use crate::text::words::listed;

/// A constant with its value.
#[derive(Clone)]
pub(crate) struct Valued {
    pub name: String,
    pub value: String,
}

#[derive(Clone)]
pub(crate) enum ConstantProblem {
    /// An enum's constant has two values.
    Value {
        host: Valued,
        kernel: Valued,
    },
    /// A macro or constant outside any enum has two values, which may be meant.
    LooseValue {
        host: Valued,
        kernel: Valued,
    },
    /// The definitions on the host and in the kernel, of which one expands too far.
    #[cfg(feature = "clang")]
    TooLong([String; 2]),
    OnlyOnHost(Valued),
    OnlyInKernel(Valued),
    /// The kernel's enum lacks this constant, and has others that the host's lacks.
    MayBeRenamed {
        host: Valued,
        kernel: Vec<Valued>,
    },
    /// These constants of the host's were not found, so they may have any value. Beside them,
    /// those that the kernel is known to have in their place.
    NotFound {
        host: Vec<Valued>,
        kernel: Vec<Valued>,
    },
    /// Two enums of the host's have the kernel's constants, and only one agrees with it.
    Rival {
        agreeing: String,
        rival: String,
    },
}

impl Problem for ConstantProblem {
    fn rule(&self) -> Option<Rule> {
        match self {
            Self::Value { .. } => None,
            Self::LooseValue { .. } => Some(Rule::Constant),
            Self::OnlyOnHost(_) | Self::OnlyInKernel(_) => Some(Rule::MissingConstant),
            #[cfg(feature = "clang")]
            Self::TooLong(_) => Some(Rule::NotCompared),
            Self::MayBeRenamed { .. } => Some(Rule::Name),
            Self::NotFound { .. } | Self::Rival { .. } => Some(Rule::NotCompared),
        }
    }

    fn words(&self) -> Words {
        use FindingKind::{Constant, NotCompared};
        const ADD_IT: &str = "add it to that enum, or give both sides one name for it";

        match self {
            Self::Value { host, kernel } => Words::new(Constant, host.to_string(), kernel.to_string())
                .fix("give the constant one value on both sides"),
            Self::LooseValue { host, kernel } => {
                let define = if host.name == kernel.name { host.name.clone() } else { format!("{}={}", kernel.name, host.name) };
                Words::new(Constant, host.to_string(), kernel.to_string())
                    .say(format!("it is {} on the host, and {} in the kernel", host.value, kernel.value))
                    .fix(format!("give it one value on both sides; if the host passes its own to the build, use --host-define {define}"))
            }
            #[cfg(feature = "clang")]
            Self::TooLong([host, kernel]) => Words::new(NotCompared, host, kernel)
                .say("it was not compared, as it expands to more than 16,384 tokens")
                .fix("make it an enumerator, which is computed once"),
            Self::OnlyOnHost(host) => Words::new(Constant, host.to_string(), "none")
                .say(format!("the kernel's enum has no constant like `{}`", host.name))
                .fix(ADD_IT),
            Self::OnlyInKernel(kernel) => Words::new(Constant, "none", kernel.to_string())
                .say(format!("the host's enum has no constant like `{}`", kernel.name))
                .fix(ADD_IT),
            Self::MayBeRenamed { host, kernel } => Words::new(Constant, host.to_string(), names(kernel))
                .say(format!("the kernel's enum has no constant like `{}`, and only it has {}", host.name, names(kernel)))
                .fix("give both sides one name for it, if they mean the same"),
            Self::NotFound { host, .. } => Words::new(NotCompared, format!("the constants {}", names(host)), "none of them")
                .say(format!("the kernel has no constants like {}, so their values were not compared", names(host)))
                .fix("give the constants the same names on both sides; a common prefix and the case do not count"),
            Self::Rival { agreeing, rival } => Words::new(NotCompared, "one enum with the same constants", "two")
                .say(format!("the kernel's enum agrees with `{agreeing}`, but `{rival}` has the same constants with other values"))
                .fix("say which the kernel gets, with --namespace or --pair"),
        }
    }

    fn evidence(&self) -> String {
        let both =
            |host: &[Valued], kernel: &[Valued]| format!("{} / {}", values(host), values(kernel));
        let one = std::slice::from_ref;

        match self {
            Self::Value { host, kernel } | Self::LooseValue { host, kernel } => {
                both(one(host), one(kernel))
            }
            #[cfg(feature = "clang")]
            Self::TooLong(sides) => sides.join(" / "),
            Self::OnlyOnHost(host) => both(one(host), &[]),
            Self::OnlyInKernel(kernel) => both(&[], one(kernel)),
            Self::MayBeRenamed { host, kernel } => both(one(host), kernel),
            Self::NotFound { host, kernel } => both(host, kernel),
            Self::Rival { agreeing, rival } => format!("{agreeing}, {rival}"),
        }
    }
}

impl ConstantProblem {
    /// The names of the host's constant and the kernel's, where it is about just one.
    pub fn names(&self) -> [Option<&str>; 2] {
        match self {
            Self::Value { host, kernel } | Self::LooseValue { host, kernel } => {
                [Some(&host.name), Some(&kernel.name)]
            }
            Self::OnlyOnHost(host) | Self::MayBeRenamed { host, .. } => [Some(&host.name), None],
            Self::OnlyInKernel(kernel) => [None, Some(&kernel.name)],
            _ => [None, None],
        }
    }
}

impl Valued {
    pub fn new(name: &str, value: impl fmt::Display) -> Self {
        Self { name: name.to_owned(), value: value.to_string() }
    }
}

impl fmt::Display for Valued {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` = {}", self.name, self.value)
    }
}

fn names(constants: &[Valued]) -> String {
    listed(&Vec::from_iter(constants.iter().map(|constant| constant.name.clone())))
}

fn values(constants: &[Valued]) -> String {
    let each = constants.iter().map(|Valued { name, value }| format!("{name} = {value}"));
    Vec::from_iter(each).join(", ")
}
