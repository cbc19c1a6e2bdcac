//! Whether an argument fits a parameter: the one answer for a host's calls, and for launches from
//! Rust and Python on either target.

use super::bytes;
use super::report::{Finding, Grade, Rule, TypeReport};
use crate::error::Result;
pub(crate) use crate::model::arguments::Doubt;
use crate::model::arguments::{Given, Passing};
use crate::model::layout::{Layout, Shape};
use crate::probe::{Hidden, Measured};

/// What a parameter holds, or points to.
#[derive(Clone)]
pub(crate) struct Wanted {
    /// As the kernel declares it.
    pub name: String,
    pub layout: Layout,
    pub hidden: Hidden,
    pub is_pointer: bool,
}

pub(crate) enum Fit {
    Exact,
    /// The kernel takes another sort of argument, such as a buffer for a value.
    OtherSort(Given, Passing),
    /// Two types that were declared apart, whatever their bytes are.
    OtherType(Layout, Wanted),
    /// What the kernel would make of the given type. The report has at least one finding.
    Differs(Layout, Wanted, Box<TypeReport>),
    /// Nothing could be compared.
    Unknown(Doubt),
}

impl Wanted {
    /// A type of which all members are known.
    pub fn known(name: &str, layout: Layout, is_pointer: bool) -> Self {
        Self { name: name.to_owned(), layout, hidden: Hidden::Nothing, is_pointer }
    }

    pub fn measured(name: &str, measured: Measured, is_pointer: bool) -> Self {
        Self { hidden: measured.hidden, ..Self::known(name, measured.whole.layout, is_pointer) }
    }

    fn refuses(&self, warning: &Finding) -> bool {
        let is_numbers = self.layout.dimensions().0.number().is_some();
        warning.rule == Some(Rule::Signedness)
            || (warning.rule == Some(Rule::RawBytes) && is_numbers)
    }
}

impl Fit {
    pub fn of_sort(given: Given, passing: Passing) -> Self {
        let fits = match passing {
            Passing::Value => given == Given::Value,
            Passing::Buffer => matches!(given, Given::Buffer | Given::BufferOrImage | Given::Null),
            Passing::Local => given == Given::Local,
            Passing::Image => matches!(given, Given::Image | Given::BufferOrImage),
            Passing::Sampler => given == Given::Sampler,
        };
        if fits { Self::Exact } else { Self::OtherSort(given, passing) }
    }

    /// For a value, or a buffer's elements: would the kernel read what the host meant?
    pub fn of_type(given: &Layout, wanted: &Wanted) -> Self {
        // A pointer to an array's element may take the array, as in C.
        let mut element = given;
        while let Shape::Array(inner, _) = element.shape()
            && wanted.is_pointer
            && element.size() > wanted.layout.size()
        {
            element = inner;
        }

        if bytes::are_equal_numbers(element, &wanted.layout) {
            return Self::Exact;
        }

        let mut report = TypeReport::by_bytes(&wanted.name, element, &wanted.layout);
        report.add_hidden(wanted.hidden, &wanted.layout);
        if report.findings.is_empty() && report.warnings.is_empty() {
            return Self::Exact;
        }
        Self::Differs(given.clone(), wanted.clone(), Box::new(report))
    }

    /// As [`of_type`](Self::of_type). Where the program has `declared` the wanted type for its host,
    /// another Rust type is another, whatever its shape.
    pub fn of_rust_type(given: &Layout, wanted: Wanted, is_declared: bool) -> Self {
        let [ours, theirs] = [given, &wanted.layout].map(|layout| layout.dimensions().0);
        let has_name = |it: &Layout| matches!(it.shape(), Shape::Record(..) | Shape::Enum(..));
        if is_declared
            && has_name(ours)
            && has_name(theirs)
            && ours.to_string() != theirs.to_string()
        {
            return Self::OtherType(given.clone(), wanted);
        }
        Self::of_type(given, &wanted)
    }

    /// As [`of_type`](Self::of_type), for numbers in rows of `row`, each of which may be a vector.
    pub fn of_rows(given: Layout, row: Option<usize>, wanted: &Wanted) -> Result<Self> {
        let is_scalar = given.number().is_some_and(|number| number.lanes() == 1);
        let holds_several = wanted.layout.number().is_some_and(|number| number.lanes() > 1)
            || matches!(wanted.layout.shape(), Shape::Array(..));

        Ok(match row {
            Some(len) if is_scalar && holds_several => {
                Self::of_type(&Layout::array(given, len)?, wanted)
            }
            _ => Self::of_type(&given, wanted),
        })
    }

    /// The first of the gravest findings, if types were compared.
    pub fn cause(&self) -> Option<&Finding> {
        let Self::Differs(_, _, report) = self else { return None };
        report.findings.iter().chain(&report.warnings).rev().max_by_key(|finding| finding.grade())
    }

    /// What a launch makes of it. It knows the argument's type for sure, so it has no reason to let
    /// another signedness through, nor bytes for a parameter of plain numbers.
    pub fn grade_at_launch(&self) -> Option<Grade> {
        match self {
            Self::Exact => None,
            Self::OtherSort(..) | Self::OtherType(..) => Some(Grade::Error),
            Self::Differs(_, wanted, report)
                if report.warnings.iter().any(|it| wanted.refuses(it)) =>
            {
                Some(Grade::Error)
            }
            Self::Differs(..) => self.cause().map(Finding::grade),
            Self::Unknown(_) => Some(Grade::Unproven),
        }
    }
}
