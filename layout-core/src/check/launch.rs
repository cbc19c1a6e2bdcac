//! What a launch makes of an argument's fit, in words for the language that it came from.

use super::fit::{Doubt, Fit, Wanted};
use super::report::{Grade, Report, TypeReport};
use crate::error::{Error, Result, error};
use crate::model::arguments::Passing;
use crate::model::layout::{Layout, Shape};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Caller {
    Rust,
    Python,
}

#[derive(Clone)]
pub(crate) enum Admission {
    Runs,
    /// It is refused with this error, unless the kernel is unchecked.
    Unproven(Error),
    Refused(Error),
}

impl Admission {
    /// For a launch that makes no exception.
    pub fn require(self) -> Result<()> {
        match self {
            Self::Runs => Ok(()),
            Self::Unproven(error) | Self::Refused(error) => Err(error),
        }
    }
}

impl Fit {
    pub fn admission(self, caller: Caller) -> Admission {
        let grade = self.grade_at_launch();
        let error = match self {
            Self::Exact => return Admission::Runs,
            _ if grade == Some(Grade::Warning) => return Admission::Runs,
            Self::OtherSort(given, passing) => {
                error!(Argument, "{given} was given").help(caller.way_to_pass(passing))
            }
            Self::OtherType(given, wanted) => other_type(&given, &wanted, caller),
            Self::Differs(given, wanted, report) => differs(&given, &wanted, *report, caller),
            Self::Unknown(doubt) => unknown(doubt, caller),
        };
        if grade == Some(Grade::Error) {
            Admission::Refused(error)
        } else {
            Admission::Unproven(error)
        }
    }
}

fn differs(given: &Layout, wanted: &Wanted, report: TypeReport, caller: Caller) -> Error {
    const MAX_LISTED: usize = 4;

    let has_parts = |layout: &Layout| matches!(layout.dimensions().0.shape(), Shape::Record(..));
    let has_constants =
        matches!((given.shape(), wanted.layout.shape()), (Shape::Enum(..), Shape::Enum(..)));
    let error = if (has_parts(given) && has_parts(&wanted.layout)) || has_constants {
        let mut findings = Vec::from_iter(report.findings.iter().chain(&report.warnings));
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.grade()));
        let lines = findings.iter().take(MAX_LISTED).map(|finding| finding.to_string());

        let verb = if report.findings.is_empty() { "may" } else { "would" };
        let (name, lines) = (&wanted.name, Vec::from_iter(lines).join("; "));
        error!(Argument, "the kernel {verb} misread `{given}` as its own `{name}`: {lines}")
            .help(caller.way_to_agree(wanted.is_pointer, report.findings.is_empty()))
    } else {
        other_type(given, wanted, caller)
    };
    error.with_attachment(Report::new("a launch", vec![report]))
}

fn other_type(given: &Layout, wanted: &Wanted, caller: Caller) -> Error {
    let (ours, theirs) = (given.dimensions().0.number(), wanted.layout.dimensions().0.number());
    let what = match caller {
        _ if !wanted.is_pointer => "",
        Caller::Rust => "memory of ",
        Caller::Python => "an array of ",
    };
    if ours.zip(theirs).is_some_and(|(ours, theirs)| {
        ours.order() != theirs.order() && ours.scalar() == theirs.scalar()
    }) {
        return error!(Argument, "{what}`{given}` was given in the other byte order")
            .help("convert it, as `to_device` does");
    }

    let wants_vector = theirs.is_some_and(|number| number.lanes() > 1);
    let remedy = match (caller, given.shape()) {
        (Caller::Rust, Shape::Array(..)) if wants_vector => {
            "this array is no such vector: use `Float3` or another vector type"
        }
        (Caller::Rust, _) if wanted.is_pointer => {
            "pass the type that the kernel takes; to reinterpret a buffer, pass `Unchecked(&buffer)`"
        }
        (Caller::Rust, Shape::Number(_)) => {
            "pass the type that the kernel takes; a Rust literal is `i32` or `f64` unless it has a suffix"
        }
        (Caller::Rust, _) => "pass the type that the kernel takes",
        (Caller::Python, _) if wanted.is_pointer => {
            "pass the type that the kernel takes; to reinterpret an array, pass `cl_layout.unchecked(array)`"
        }
        (Caller::Python, _) => "pass the type that the kernel takes, or a Python number",
    };
    error!(Argument, "{what}`{given}` was given for `{}`", wanted.name).help(remedy)
}

fn unknown(doubt: Doubt, caller: Caller) -> Error {
    let (cause, remedy) = match doubt {
        Doubt::VoidPointer => {
            ("a `void*` does not say what the kernel reads", "give the parameter its type")
        }
        Doubt::NoParameter => (
            "neither the driver nor the source says what this parameter is",
            "build the program from source, with no macro or `#if` among the parameters",
        ),
        Doubt::Disputed => (
            "NVRTC and nvcc may lay its type out differently",
            "run a check on the source, which names the attribute; with `prebuilt`, the feature `clang` may rule it out",
        ),
        Doubt::Unmeasured => (
            "its type cannot be measured",
            "build the program from source that has not changed since",
        ),
    };
    let way_out = match (caller, doubt) {
        (Caller::Rust, Doubt::VoidPointer) => "pass `Unchecked(&buffer)`",
        (Caller::Rust, _) => "vouch for it with `Kernel::unchecked`",
        (Caller::Python, _) => "pass `cl_layout.unchecked(argument)`",
    };
    error!(Argument, "it was not compared, as {cause}").help(format!("{remedy}, or {way_out}"))
}

impl Caller {
    fn way_to_pass(self, passing: Passing) -> &'static str {
        match (self, passing) {
            (_, Passing::Value) => "pass a value",
            (Self::Rust, Passing::Buffer) => "pass `&buffer`",
            (Self::Rust, Passing::Local) => "pass `Local::<T>::new(len)`",
            (Self::Rust, Passing::Image | Passing::Sampler) => {
                "pass an image or sampler as `Raw::handle(..)`"
            }
            (Self::Python, Passing::Buffer) => "pass an array on the device, a buffer or `None`",
            (Self::Python, Passing::Local) => "pass `LocalMemory(bytes)`",
            (Self::Python, Passing::Image) => "pass an image",
            (Self::Python, Passing::Sampler) => "pass a sampler",
        }
    }

    fn way_to_agree(self, is_pointer: bool, may_be_right: bool) -> String {
        let (remedy, way_out) = match (self, is_pointer) {
            (Self::Rust, true) => ("make the two declarations agree", "pass `Unchecked(&buffer)`"),
            (Self::Rust, false) => ("make the two declarations agree", "use `Kernel::unchecked`"),
            (Self::Python, true) => (
                "upload them with `to_device`, and the dtype that `dtypes_from` gives",
                "pass `cl_layout.unchecked(array)`",
            ),
            (Self::Python, false) => (
                "pass a dict, or a record of the dtype that `dtypes_from` gives",
                "pass `cl_layout.unchecked(value)`",
            ),
        };
        if may_be_right {
            format!("{remedy}; if you know that they mean the same, {way_out}")
        } else {
            remedy.to_owned()
        }
    }
}
