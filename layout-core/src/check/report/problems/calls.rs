//! What is wrong with a host's call that sets an argument.

use std::collections::BTreeSet;

use super::{Problem, Words};
use crate::check::report::finding::{Finding, FindingKind};
use crate::check::report::rule::Rule;
use crate::model::arguments::{Obstacle, Passing};
use crate::model::call::Source;
use crate::model::layout::{Layout, Shape};
use crate::text::words::{counted, listed};

/// `takes` is the parameter's type as the kernel declares it.
pub(crate) enum CallProblem<'a> {
    NoSuchParameter {
        index: i64,
        count: usize,
    },
    /// It sends `size` bytes from `start`, after which an array has only `held`.
    PastArray {
        start: &'a str,
        size: usize,
        held: usize,
    },
    HandleAsPointer,
    HandleAsSharedMemory,
    /// It sends `size` bytes from a variable of another size.
    VariableSize {
        name: &'a str,
        layout: &'a Layout,
        size: usize,
    },
    /// It sends a value, a buffer, an image, a sampler or local memory for another of these.
    OtherSort {
        sent: &'a Source,
        takes: &'a str,
        passing: Passing,
    },
    OtherImage {
        sent: &'a str,
        takes: &'a str,
    },
    NoLocalMemory {
        takes: &'a str,
    },
    OtherSize {
        sent: &'a Source,
        size: usize,
        takes: &'a str,
        wanted: usize,
        passing: Passing,
    },
    /// It sends some of the bytes of a number.
    PartOfNumber {
        sent: &'a Layout,
        takes: &'a str,
    },
    /// `cause` is the gravest difference between the two types.
    Misfit {
        sent: &'a Layout,
        takes: &'a str,
        wanted: &'a Layout,
        cause: Box<Finding>,
    },
    /// A launch's array has `count` items.
    TooFew {
        count: usize,
        wanted: usize,
    },
    /// An item of a launch's array is of a type that cannot be meant for its parameter.
    Mistyped {
        sent: &'a Source,
        takes: &'a str,
    },
    /// It is a pointer to `sent`, and `cause` is the gravest difference from the kernel's elements.
    OtherElements {
        sent: &'a Layout,
        takes: &'a str,
        cause: Box<Finding>,
    },
    /// It is a pointer to `sent`, and one side has only bytes.
    RawBytes {
        sent: &'a Layout,
        takes: &'a str,
    },
    /// It fits, but has the name of another parameter.
    NamedForAnother {
        name: &'a str,
    },
    /// `sent` is the call's own evidence, and `kernels` have what those that it may be for take.
    NotCompared {
        obstacle: Obstacle,
        sent: &'a str,
        kernels: BTreeSet<String>,
    },
    /// No compared call sets these parameters, each of which has its index.
    Unset(&'a [(usize, &'a str)]),
}

impl Problem for CallProblem<'_> {
    fn rule(&self) -> Option<Rule> {
        match self {
            Self::VariableSize { layout, size, .. } if *size < layout.size() => {
                Some(Rule::PartialValue)
            }
            Self::Misfit { cause, .. } | Self::OtherElements { cause, .. } => cause.rule,
            Self::RawBytes { .. } => Some(Rule::RawBytes),
            Self::NamedForAnother { .. } => Some(Rule::Name),
            Self::NotCompared { .. } | Self::Unset(_) => Some(Rule::NotCompared),
            _ => None,
        }
    }

    fn words(&self) -> Words {
        use FindingKind::{Kind, Missing, Name, NotCompared, Size, UncomparedCall};
        let bytes = |count: usize| counted(count, "byte");

        match *self {
            Self::NoSuchParameter { index, count } => {
                let count = counted(count, "parameter");
                Words::new(Missing, format!("a parameter {index}"), &count)
                    .say(format!("the call sets argument {index}, but the kernel has {count}"))
                    .fix("count from 0, and remove the call if its parameter is gone")
            }
            Self::PastArray { start, size, held } => Words::new(Size, bytes(size), bytes(held))
                .say(format!("the call sends {} from `{start}`, but the array ends after {}", bytes(size), bytes(held)))
                .fix("check the subscript, the size and the array's length"),
            Self::HandleAsPointer => Words::new(Kind, "a handle", "its address")
                .say("the call passes a handle as its pointer, and the driver reads what that points to")
                .fix("pass the handle's address, with `&`"),
            Self::HandleAsSharedMemory => Words::new(Kind, "a pointer to shared virtual memory", "a handle")
                .say("the call passes a handle, or its wrapper's address, as shared virtual memory")
                .fix("pass the `cl::Buffer` itself, or `sizeof(cl_mem), &buffer`"),
            Self::Unset(parameters) => {
                let names = listed(&Vec::from_iter(parameters.iter().map(|(_, it)| (*it).to_owned())));
                Words::new(NotCompared, format!("calls that set {names}"), "none that was compared")
                    .say(format!("no compared call sets {names}"))
                    .fix("add the host that sets them, name its wrapper with --set-arg, or use `cl-layout run`")
            }
            Self::VariableSize { name, layout, size } => Words::new(Size, bytes(size), bytes(layout.size()))
                .say(format!("the call sends {} from `{name}`, whose type `{layout}` has {}", bytes(size), bytes(layout.size())))
                .fix(format!("give `{name}` the parameter's type, and send all of it")),
            Self::OtherSort { sent, takes, passing } => sends(Kind, sent.to_string(), format!("`{takes}`")).fix(needs(passing)),
            Self::OtherImage { sent, takes } => sends(Kind, format!("an `{sent}`"), format!("`{takes}`"))
                .fix("check the index, and create an image of the parameter's dimensions"),
            Self::NoLocalMemory { takes } => sends(Size, bytes(0), format!("`{takes}`")).fix("local memory needs at least one byte"),
            Self::OtherSize { sent, size, takes, wanted, passing } => {
                sends(Size, format!("{} of {sent}", bytes(size)), format!("`{takes}`, which has {wanted}")).fix(needs(passing))
            }
            Self::PartOfNumber { sent, takes } => sends(Kind, format!("a part of `{sent}`"), format!("`{takes}`"))
                .fix("convert the value to the parameter's type"),
            Self::Misfit { sent, takes, wanted, ref cause } => {
                let words = sends(cause.kind, format!("`{sent}`"), format!("`{takes}`"));
                match wanted.shape() {
                    Shape::Record(..) => words.say(format!("the call sends `{sent}`, but the kernel takes `{takes}`: {cause}")).fix(&cause.fix),
                    _ => words.fix("check the index, and give the variable the parameter's type"),
                }
            }
            Self::TooFew { count, wanted } => sends(Missing, counted(count, "argument"), wanted.to_string())
                .fix("give the array a pointer for each parameter"),
            Self::Mistyped { sent, takes } => sends(Kind, sent.to_string(), format!("`{takes}`"))
                .fix("check the order of the array, and give the variable the parameter's type"),
            Self::OtherElements { sent, takes, ref cause } => sends(cause.kind, format!("a pointer to `{sent}`"), format!("`{takes}`"))
                .fix("check the order of the array; if the kernel means to reinterpret the memory, pass a `void*`"),
            Self::RawBytes { sent, takes } => sends(Kind, format!("a pointer to `{sent}`"), format!("`{takes}`"))
                .fix("give both sides the data's own type, so that it can be compared"),
            Self::NamedForAnother { name } => Words::new(Name, format!("`{name}`"), "another parameter")
                .say(format!("the call sends `{name}`, which is the name of another parameter"))
                .fix("check the order of the array"),
            Self::NotCompared { obstacle, .. } => {
                let (reason, fix) = obstacle.in_words();
                Words::new(UncomparedCall, "a call that can be compared", reason).say(format!("the call was not compared, as {reason}")).fix(fix)
            }
        }
    }

    fn evidence(&self) -> String {
        match *self {
            Self::NoSuchParameter { index, count } => format!("{index} / {count}"),
            Self::PastArray { start, size, held } => format!("{size} of {held} at {start}"),
            Self::HandleAsPointer | Self::HandleAsSharedMemory => String::new(),
            Self::Unset(parameters) => {
                Vec::from_iter(parameters.iter().map(|(index, it)| format!("{index}: {it}")))
                    .join(", ")
            }
            Self::VariableSize { name, layout, size } => format!("{size} of {layout} {name}"),
            Self::OtherSort { sent: Source::Data { layout: sent, .. }, takes, .. }
            | Self::OtherElements { sent, takes, .. }
            | Self::RawBytes { sent, takes }
            | Self::PartOfNumber { sent, takes } => format!("{sent} / {takes}"),
            Self::OtherSort { takes, .. }
            | Self::Mistyped { takes, .. }
            | Self::NoLocalMemory { takes } => format!("/ {takes}"),
            Self::TooFew { count, wanted } => format!("{count} / {wanted}"),
            Self::NamedForAnother { name } => name.to_owned(),
            Self::OtherImage { sent, takes } => format!("{sent} / {takes}"),
            Self::OtherSize { size, takes, .. } => format!("{size} / {takes}"),
            Self::Misfit { sent, wanted, .. } => {
                format!("{} / {}", sent.spelled_out(), wanted.spelled_out())
            }
            Self::NotCompared { sent, ref kernels, .. } => format!(
                "{sent} / {}",
                Vec::from_iter(kernels.iter().map(String::as_str)).join(", ")
            )
            .trim_end()
            .to_owned(),
        }
    }
}

fn sends(kind: FindingKind, sent: String, takes: String) -> Words {
    let message = format!("the call sends {sent}, but the kernel takes {takes}");
    Words::new(kind, sent, takes).say(message)
}

fn needs(passing: Passing) -> String {
    let in_c = match passing {
        Passing::Value => "a variable of its own type, and the size of that",
        Passing::Buffer => "a buffer, as `sizeof(cl_mem), &buffer`",
        Passing::Image => "an image, as `sizeof(cl_mem), &image`",
        Passing::Sampler => "a sampler, as `sizeof(cl_sampler), &sampler`",
        Passing::Local => "a size in bytes, and a null pointer",
    };
    format!("check the index; this parameter needs {in_c}")
}

impl Obstacle {
    /// The reason, and what helps.
    pub(crate) fn in_words(self) -> (&'static str, &'static str) {
        const OPTIONS: &str = "pass the -I and -D options that your own build uses";
        const BY_HAND: &str = "check the call by hand, and accept it";

        match self {
            Self::NeverReached => ("it is never reached", "remove it"),
            Self::Unreadable => (
                "it does not compile, or is in a template",
                "pass the -I and -D options of your own build; check a call in a template by hand, and accept it",
            ),
            Self::TooDeep => {
                ("it is nested too deeply, or its function has too many labels", BY_HAND)
            }
            Self::OtherForm => {
                ("its function takes other parameters than `clSetKernelArg`", BY_HAND)
            }
            Self::UnknownIndex => (
                "its index is not known",
                "use a constant or a counter in place of a loop, or name a wrapper with --set-arg",
            ),
            Self::UnknownSize => ("its size is not known", "give the size with `sizeof`"),
            Self::UnknownType => (
                "the type of its value is not known",
                "pass the address of a buffer's handle, or of a variable of the parameter's type",
            ),
            Self::UnknownKernel => (
                "its kernel is not known",
                "add the host file that creates the kernel; its name must be a constant string",
            ),
            Self::UncheckedKernel => (
                "its kernel is in none of the checked files",
                "add the kernel's file, or the -D that it needs",
            ),
            Self::FitsOnlySome => (
                "it fits only some of the kernels that it may be for",
                "give each kernel a handle of its own",
            ),
            Self::SharedName => (
                "it does not fit, but a file that no table checks has another kernel of this name",
                "give that file a table too",
            ),
            Self::PartOfStruct => {
                ("it sends a part of a struct", "send a variable of the parameter's type")
            }
            Self::BrokenKernel => ("its kernel's parameters do not compile", OPTIONS),
            Self::UnreadableParameter => ("its parameter's type cannot be read", OPTIONS),
            Self::OtherLaunch => (
                "it is no `cuLaunchKernel` with its arguments in sight",
                "launch with a local array that only its initialiser fills, or check the call by hand, and accept it",
            ),
            Self::Symbol => {
                ("it reaches a variable on the GPU, whose copies are not compared", BY_HAND)
            }
            Self::Surplus => {
                ("the kernel has no parameter for it", "check that no parameter before it is gone")
            }
            Self::IntegerForHandle => (
                "one side has a plain integer, and the other a pointer or a texture",
                "check the order of the array, and hold an address in a `CUdeviceptr` or a pointer",
            ),
            Self::OtherParameter => ("its parameter is of a kind that is not compared", BY_HAND),
        }
    }
}
