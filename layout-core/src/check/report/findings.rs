//! Putting the differences by names into words, each with its likely fix.

use std::collections::HashSet;
use std::sync::Arc;

use super::{Finding, FindingKind, Part, Row, Rule, TypeReport};
use crate::check::names::{Comparison, Difference, compare};
use crate::error::Error;
use crate::model::layout::{CType, Layout, Location, Member, Shape};
use crate::model::types::{RecordKind, Target};
use crate::text::emit::Padding;
use crate::text::words::counted;

/// Whose declaration the device compiled.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Declaration {
    Ours(Padding),
    Users,
}

impl Part {
    pub(super) fn new((offset, layout): &(usize, Layout)) -> Self {
        Self {
            type_name: layout.to_string(),
            offset: *offset,
            size: layout.size(),
            align: layout.align(),
        }
    }
}

impl Finding {
    pub(crate) fn new(
        kind: FindingKind,
        path: &str,
        expected: impl Into<String>,
        found: impl Into<String>,
        fix: impl Into<String>,
    ) -> Self {
        let (expected, found) = (expected.into(), found.into());
        Self {
            evidence: format!("{expected} / {found}"),
            kind,
            path: path.to_owned(),
            expected,
            found,
            fix: fix.into(),
            location: None,
            host_location: None,
            message: None,
            rule: None,
        }
    }

    /// Gives it a sentence of its own.
    pub(crate) fn said(self, message: impl Into<String>) -> Self {
        Self { message: Some(message.into()), ..self }
    }

    /// Makes it a warning of `rule`.
    pub(crate) fn under(self, rule: Rule) -> Self {
        Self { rule: Some(rule), ..self }
    }

    pub(crate) fn on_host_at(self, location: Option<&Arc<Location>>) -> Self {
        Self { host_location: location.map(|location| Location::clone(location)), ..self }
    }

    pub(crate) fn at(self, location: Option<&Arc<Location>>) -> Self {
        Self { location: location.map(|location| Location::clone(location)), ..self }
    }
}

impl TypeReport {
    /// Compares two layouts member by member and by name, as for a host whose records cl-layout
    /// converts. No device is needed.
    pub fn by_names(name: &str, expected: &Layout, found: &Layout) -> Self {
        Self::compared(name, expected, &compare(expected, found), Declaration::Users)
    }

    /// `comparisons` has the whole type first, and then its members.
    pub(crate) fn compared(
        name: &str,
        expected: &Layout,
        comparisons: &[Comparison],
        declaration: Declaration,
    ) -> Self {
        let mut report = Self::blank(name, expected);
        report.measured = comparisons.first().and_then(|whole| whole.found.as_ref()).map(Part::new);
        let remedies = Remedies::new(comparisons, declaration);
        let mut enums_without_constants = HashSet::new();
        // The whole type's size is most often wrong because of a member, so it comes last.
        for part in comparisons.iter().skip(1).chain(comparisons.first()) {
            let path = qualified(name, &part.path);
            let errors_before = report.findings.len();
            for difference in &part.differences {
                let finding =
                    describe(&path, part, difference, &remedies).at(part.location.as_ref());
                let finding = finding.on_host_at(part.expected_location.as_ref());
                if *difference != Difference::NoConstants {
                    report.findings.push(finding);
                } else if enums_without_constants.insert(part.expected.1.dimensions().0.identity())
                {
                    report.warnings.push(finding.under(Rule::NotCompared));
                }
            }
            report.warnings.extend(part.extras.iter().map(|extra| extra_member(name, extra)));
            if !part.path.is_empty() {
                report.members.push(Row {
                    path: part.path.clone(),
                    expected: Part::new(&part.expected),
                    measured: part.found.as_ref().map(Part::new),
                    differs: report.findings.len() > errors_before,
                });
            }
        }
        report
    }

    pub(crate) fn missing(name: &str, kernel_name: &str, expected: &Layout) -> Self {
        let fix = format!(
            "declare `{kernel_name}` or `struct {kernel_name}`, or give the host's type the header's name; check the `-D` options too"
        );
        let finding = Finding::new(
            FindingKind::Missing,
            name,
            "a type of this name",
            "none in the header",
            fix,
        );
        Self { findings: vec![finding], ..Self::blank(name, expected) }
    }

    /// For a type that the header lacks, but that is part of another.
    pub(crate) fn only_as_a_member(name: &str, expected: &Layout) -> Self {
        let mut report = Self::blank(name, expected);
        // Kernels often have loose constants and a plain integer for an enum.
        if matches!(expected.shape(), Shape::Enum(..)) {
            report.notes.push("the header has no enum of this name; its constants are compared where it is a member".to_owned());
        } else {
            report.warnings.push(
                Finding::new(
                    FindingKind::NotCompared,
                    name,
                    "a type of this name",
                    "none in the header, so it was compared only as a member of other types",
                    "give both sides one name, or check only the types that contain it",
                )
                .under(Rule::NotCompared),
            );
        }
        report
    }

    pub(crate) fn unsupported(name: &str, expected: &Layout, cause: &Error) -> Self {
        let finding = Finding::new(
            FindingKind::Unsupported,
            name,
            "a device that can take it",
            format!("that {}", cause.message()),
            cause.remedy().unwrap_or_default(),
        );
        Self { findings: vec![finding], ..Self::blank(name, expected) }
    }

    /// Warns if `found` has more members than were found by name, or if nobody can tell.
    pub(crate) fn add_member_count(
        &mut self,
        has_more: Option<bool>,
        found: &Layout,
        target: Target,
    ) {
        let (kind, what, fix) = match has_more {
            Some(false) => return,
            Some(true) => (
                FindingKind::Extra,
                "more members than the host has, under names that macros make",
                "add them to the host's type",
            ),
            None if target == Target::Cuda => (
                FindingKind::NotCompared,
                "a type whose members cannot all be measured, so the padding was not compared",
                "install libclang if it is missing, and avoid bit-fields and names that a base class has too",
            ),
            None => (
                FindingKind::NotCompared,
                "members that macros or unread files declare, so the padding was not compared",
                "give the host's type a member for each byte, or declare the members without macros",
            ),
        };
        let warning = Finding::new(kind, &self.name, "only padding between the members", what, fix);
        let rule = if kind == FindingKind::Extra { Rule::ExtraMember } else { Rule::NotCompared };
        self.warnings.push(warning.under(rule).at(found.origin().location.as_ref()));
    }

    /// For a type that has no layout on one side.
    #[cfg(feature = "clang")]
    pub(crate) fn unreadable(name: &str, finding: Finding) -> Self {
        let expected = Part { type_name: name.to_owned(), offset: 0, size: 0, align: 1 };
        Self { findings: vec![finding], ..Self::of_part(name, expected) }
    }

    pub(crate) fn blank(name: &str, expected: &Layout) -> Self {
        Self::of_part(name, Part::new(&(0, expected.clone())))
    }

    fn of_part(name: &str, expected: Part) -> Self {
        Self {
            name: name.to_owned(),
            expected,
            measured: None,
            members: Vec::new(),
            findings: Vec::new(),
            warnings: Vec::new(),
            allowed: Vec::new(),
            notes: Vec::new(),
            spaces: Vec::new(),
        }
    }
}

pub(super) fn qualified(name: &str, path: &str) -> String {
    format!("{name}{}{path}", if path.is_empty() || path.starts_with('[') { "" } else { "." })
}

/// What cures a wrong offset and a wrong size in one type.
struct Remedies {
    offset: &'static str,
    size: &'static str,
}

impl Remedies {
    fn new(comparisons: &[Comparison], declaration: Declaration) -> Self {
        let both = |remedy| Self { offset: remedy, size: remedy };
        let has_narrow_addresses = comparisons.iter().any(|part| {
            let number = part.expected.1.dimensions().0.number();
            number.is_some_and(|number| number.scalar().is_pointer_sized())
                && part.differences.contains(&Difference::Size)
        });
        match declaration {
            _ if has_narrow_addresses => both(
                "`size_t` and pointers have another width on this device: cl-layout's buffers convert \
                 for it, and for other uploads use `uint` or `ulong` on both sides",
            ),
            Declaration::Ours(Padding::Minimal) => both(
                "this device departs from the OpenCL rules: cl-layout's buffers convert for it, and \
                 for other uploads `--explicit-padding` holds the offsets",
            ),
            Declaration::Ours(Padding::Explicit) => both(
                "this device departs from the OpenCL rules: cl-layout's buffers convert for it, and \
                 other uploads must use the measured offsets",
            ),
            Declaration::Users => Self {
                offset: "look at the members before it: their order, their types, and any `packed` or `aligned`",
                size: "look for a member that only one side has, and for `packed` or `aligned`",
            },
        }
    }
}

/// A user's own name says nothing of what kind of type it is.
fn host_type(layout: &Layout) -> String {
    match layout.shape() {
        Shape::Record(_, RecordKind::Struct, _) => format!("the struct `{layout}`"),
        Shape::Record(_, RecordKind::Union, _) => format!("the union `{layout}`"),
        Shape::Enum(number, _) => format!("the enum `{layout}` (`{number}`)"),
        _ => format!("`{layout}`"),
    }
}

pub(super) fn found_type(layout: &Layout) -> String {
    match (&layout.origin().c_type, layout.shape()) {
        (Some(CType::Atomic), _) => format!("`atomic_{layout}`"),
        (Some(CType::Bfloat16), _) => "`__nv_bfloat16`".to_owned(),
        (Some(CType::Enum), _) => format!("an enum of {}", counted(layout.size(), "byte")),
        (Some(CType::Pointer | CType::FlexibleArray), _) => format!("a {layout}"),
        (None, Shape::Opaque) => "a type that the compiler does not name".to_owned(),
        (_, Shape::Opaque) => format!("`{layout}` of {}", counted(layout.size(), "byte")),
        (_, Shape::Record(..)) => {
            format!("a struct or union of {}", counted(layout.size(), "byte"))
        }
        _ => format!("`{layout}`"),
    }
}

fn extra_member(name: &str, (path, member): &(String, Member)) -> Finding {
    Finding::new(
        FindingKind::Extra,
        &qualified(name, path),
        "no member of this name",
        format!("{} at offset {}", found_type(&member.layout), member.offset),
        "add it to the host's type; if it is padding, end its name in `pad`",
    )
    .under(Rule::ExtraMember)
    .at(member.location.as_ref())
}

fn describe(
    path: &str,
    part: &Comparison,
    difference: &Difference,
    remedies: &Remedies,
) -> Finding {
    use FindingKind::{Constant, Extents, Kind, Missing, NotCompared, Offset, Size};
    let (offset, ours) = &part.expected;
    let (found_offset, theirs) = part.found.as_ref().unwrap_or(&part.expected);
    let redeclare = format!(
        "declare it as {} in the header, or change the host's type to match",
        host_type(ours)
    );
    match difference {
        Difference::Missing => Finding::new(
            Missing,
            path,
            format!("a member `{ours}`"),
            "none of this name",
            "add it to the header, or give both sides one name",
        ),
        Difference::Offset => Finding::new(
            Offset,
            path,
            format!("offset {offset}"),
            format!("offset {found_offset}"),
            remedies.offset,
        ),
        Difference::Size => {
            let [expected, found] = [ours, theirs].map(|layout| format!("size {}", layout.size()));
            Finding::new(Size, path, expected, found, remedies.size)
        }
        Difference::Kind => {
            Finding::new(Kind, path, host_type(ours), found_type(theirs), redeclare)
        }
        Difference::Extents => Finding::new(
            Extents,
            path,
            format!("`{ours}`"),
            format!("`{theirs}`"),
            format!("{redeclare}; check the `-D` options too"),
        ),
        Difference::Constant(name, value, other) => Finding::new(
            Constant,
            path,
            format!("`{name}` = {value}"),
            format!("`{name}` = {other}"),
            "give the constant one value on both sides",
        ),
        Difference::MissingConstant(name, value) => Finding::new(
            Constant,
            path,
            format!("`{name}` = {value}"),
            "other constants of this enum, but not this one",
            "add it to the header, or give both sides one name",
        ),
        Difference::NoConstants => Finding::new(
            NotCompared,
            path,
            format!("the constants of `{}`", ours.dimensions().0),
            "none of them, so their values were not compared",
            "give them the host's names in the header, in any case, with or without the enum's name before them",
        ),
    }
}
