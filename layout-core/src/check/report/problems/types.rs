//! What keeps a whole type from being compared, or from being trusted.

use super::{Problem, Words};
use crate::check::report::finding::{Finding, FindingKind};
use crate::check::report::rule::Rule;
use crate::error::Error;
use crate::model::layout::{Dispute, Layout};
use crate::model::types::Target;
use crate::text::words::listed;

pub(crate) enum TypeProblem<'a> {
    /// The header has no type of this name.
    Missing(&'a str),
    /// The device cannot take it.
    Unsupported(&'a Error),
    /// It has no layout on one side.
    Unreadable(&'a Error),
    /// The same in a project, whose baseline can accept it. The text is the kernel's type.
    Unread(&'a Error, &'a str),
    /// The kernel's type has more members than were found by name.
    HiddenMembers(&'a Layout),
    /// It may have.
    UncountedMembers(&'a Layout),
    /// Data did not pass through a member in these ways, such as `read by value`.
    Misread(&'a [String]),
    /// It is a number within this type, at an address at which NVIDIA's compilers may misread it.
    Misaligned(&'a Layout),
    /// A kernel takes it, and no host file has its name. These types of the host's have its bytes.
    Unpaired {
        name: &'a str,
        kernel: &'a str,
        alike: &'a [String],
    },
    /// A kernel takes it, and it is not among the layouts that were given.
    NotGiven {
        name: &'a str,
        kernel: &'a Layout,
    },
    /// It crosses, and is declared within a function.
    Local {
        members: &'a str,
    },
    /// It crosses, and has no name.
    Unnamed {
        members: &'a str,
    },
    /// It crosses, and is this instance of a template.
    Instance {
        name: &'a str,
        members: &'a str,
    },
    /// A kernel's parameters do not compile.
    BrokenParameters,
    /// It differs from the host's, and code that does not compile may share it.
    MayCross(&'a str),
    /// A build with other `flags` has a finding that this build has not.
    OtherBuild {
        choice: Choice,
        flags: &'a str,
        finding: &'a Finding,
    },
    /// It could not be checked with the `flags` of another build.
    Unbuilt {
        choice: Choice,
        flags: &'a str,
    },
    /// These macros have more combinations than were tried.
    Untried(Choice, &'a str),
    Disputed(&'a Dispute),
    /// The kernel's type, or one within it, has virtual methods.
    Virtual(&'a Layout),
}

/// What the builds of one file differ in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Choice {
    /// The macros that a host passes only sometimes, or with several values.
    HostMacros,
    Gpu,
    Compiler,
    /// The version of CUDA, or of the host's compiler.
    Version,
    /// The commands for it in a compile database.
    Command,
}

impl Choice {
    fn remedy(self) -> &'static str {
        match self {
            Self::HostMacros => {
                "give each such macro its value with -D or --host-define, in a check for each build"
            }
            Self::Gpu => "pass the `-arch` of your build, or give the type one layout for all GPUs",
            Self::Compiler => {
                "say who builds the file with --cuda-compiler, and give such macros their values with -D or -U"
            }
            Self::Version => "give each such macro the value of your build, with -D",
            Self::Command => {
                "give the type one layout in all builds, or check each with its own flags"
            }
        }
    }
}

impl Problem for TypeProblem<'_> {
    fn rule(&self) -> Option<Rule> {
        match self {
            Self::Missing(_) | Self::Unsupported(_) | Self::Unreadable(_) | Self::Misread(_) => {
                None
            }
            Self::HiddenMembers(_) => Some(Rule::ExtraMember),
            Self::Unpaired { .. } | Self::NotGiven { .. } => Some(Rule::Unpaired),
            Self::UncountedMembers(_)
            | Self::Misaligned(_)
            | Self::Local { .. }
            | Self::Unnamed { .. }
            | Self::Instance { .. }
            | Self::BrokenParameters
            | Self::MayCross(_)
            | Self::Unread(..)
            | Self::Unbuilt { .. }
            | Self::Disputed(_)
            | Self::Untried(..)
            | Self::Virtual(_)
            | Self::OtherBuild { .. } => Some(Rule::NotCompared),
        }
    }

    fn words(&self) -> Words {
        use FindingKind::{Data, Extra, Input, Missing, NotCompared, Unpaired, Unsupported};
        const ONLY_PADDING: &str = "only padding between the members";
        let nameless = |what: &str| {
            Words::new(NotCompared, "a type with a name at file scope", what)
                .say(format!("it crosses to the kernel, and was not compared, as it is {what}"))
        };

        match *self {
            Self::Missing(name) => Words::new(Missing, "a type of this name", "none in the header").fix(format!(
                "declare `{name}` or `struct {name}`, or give the host's type the header's name; check the `-D` options too"
            )),
            Self::Unsupported(cause) => Words::new(Unsupported, "a device that can take it", format!("that {}", cause.message()))
                .fix(cause.remedy().unwrap_or_default()),
            Self::Unreadable(error) | Self::Unread(error, _) => {
                let kind = if self.rule().is_some() { NotCompared } else { Input };
                let cause = Vec::from_iter(error.message().lines().take(3)).join(" ");
                Words::new(kind, "a type that can be read", &cause)
                    .say(format!("it cannot be read, and was not compared: {cause}"))
                    .fix(error.remedy().unwrap_or_default())
            }
            Self::HiddenMembers(_) => Words::new(Extra, ONLY_PADDING, "more members than the host has, under names that macros make")
                .fix("add them to the host's type"),
            Self::UncountedMembers(kernel) if kernel.origin().target == Target::Cuda => {
                Words::new(NotCompared, ONLY_PADDING, "a type whose members cannot all be measured, so the padding was not compared")
                    .fix("install libclang if it is missing, and avoid bit-fields and names that a base class has too")
            }
            Self::UncountedMembers(_) => {
                Words::new(NotCompared, ONLY_PADDING, "members that macros or unread files declare, so the padding was not compared")
                    .fix("give the host's type a member for each byte, or declare the members without macros")
            }
            Self::Misread(ways) => Words::new(Data, "the bytes at the reported offset", format!("other bytes when {}", ways.join(", "))).fix(
                "this is a fault of the driver: avoid packed and misaligned members (for a \
                 description, `--align`), align the type to 4 or more, or do not use the type in that way",
            ),
            Self::Misaligned(_) => Words::new(NotCompared, "an aligned number", "a misaligned one")
                .say("it is misaligned, and NVIDIA's compilers may then misread it, or fault on a copy of its struct")
                .fix("align it, or take the declaration from `cl-layout emit --to cuda`, which holds it in bytes"),
            Self::Unpaired { name, alike, .. } => {
                let words = Words::new(Unpaired, "a host type of this name", "none");
                let message = format!("it crosses to the kernel, and no host type is named `{name}`");
                match alike.first() {
                    None => words.say(message).fix(format!("name the host's type with --pair HOST={name}, or add the host file that declares it")),
                    Some(first) => words
                        .say(format!("{message}; the same bytes are in {}", listed(alike)))
                        .fix(format!("if the kernel gets one of them, say so, as with --pair {first}={name}")),
                }
            }
            Self::NotGiven { name, .. } => Words::new(Unpaired, "a layout of this name", "none")
                .say(format!("a kernel takes it, and no layout named `{name}` was given"))
                .fix("derive `ClStruct` for the host's type and give its layout too; if it has another name, use `CheckOptions::pair`"),
            Self::Local { .. } => nameless("declared within a function").fix("declare it outside the function"),
            Self::Unnamed { .. } => nameless("a type without a name").fix("give it one name on both sides"),
            Self::Instance { name, .. } => nameless("an instance of a template")
                .fix(format!("give it a typedef on both sides, or name the host's: --pair '{name}={name}'")),
            Self::BrokenParameters => Words::new(NotCompared, "parameters that compile", "errors")
                .say("the kernel's parameters do not compile, so their types were not compared")
                .fix("pass the -I and -D options that your own build uses"),
            Self::MayCross(_) => Words::new(NotCompared, "code that shows whether it crosses", "errors")
                .say("it differs from the host's, and code that does not compile, or that an `#if` leaves out, may share it with the host")
                .fix("pass the -I and -D options that your own build uses, or --allow it if it stays on the device"),
            Self::OtherBuild { choice, flags, finding } => {
                let what = if choice == Choice::HostMacros { "the host's `-D` options" } else { "the build" };
                Words::new(NotCompared, &finding.expected, &finding.found)
                    .say(format!("this depends on {what}; with `{flags}`, {}", finding.sentence()))
                    .fix(choice.remedy())
            }
            Self::Unbuilt { choice, flags } => Words::new(NotCompared, "one text for all builds", "macros that tell them apart")
                .say(format!("the file tells its builds apart, and could not be checked with `{flags}`"))
                .fix(choice.remedy()),
            Self::Untried(choice, macros) => Words::new(NotCompared, "every build", "too many")
                .say(format!("the values of {macros} are open, and not every combination was tried"))
                .fix(choice.remedy()),
            Self::Virtual(_) => Words::new(NotCompared, "plain data", "virtual methods")
                .say("it points to virtual methods, and the device cannot call those of an object that the host has made")
                .fix("send a struct that has none; if only kernels make such objects, accept this"),
            Self::Disputed(Dispute { quirk, name, .. }) => {
                let (cause, fix) = quirk.in_words();
                Words::new(NotCompared, "one layout under NVRTC and nvcc", cause)
                    .say(format!("NVRTC and nvcc may lay it out differently, as `{name}` has {cause}"))
                    .fix(fix)
            }
        }
    }

    fn evidence(&self) -> String {
        match *self {
            Self::HiddenMembers(kernel)
            | Self::UncountedMembers(kernel)
            | Self::Misaligned(kernel)
            | Self::Virtual(kernel)
            | Self::NotGiven { kernel, .. } => kernel.spelled_out(),
            Self::Unpaired { kernel, .. } | Self::MayCross(kernel) => kernel.to_owned(),
            Self::OtherBuild { finding, .. } => finding.evidence.clone(),
            Self::Unbuilt { flags, .. } | Self::Untried(_, flags) => flags.to_owned(),
            Self::Disputed(dispute) => dispute.name.clone(),
            Self::Unread(_, kernel) => kernel.to_owned(),
            Self::Missing(_) | Self::Unsupported(_) | Self::Unreadable(_) | Self::Misread(_) => {
                String::new()
            }
            Self::BrokenParameters => String::new(),
            Self::Local { members }
            | Self::Unnamed { members }
            | Self::Instance { members, .. } => members.to_owned(),
        }
    }
}
