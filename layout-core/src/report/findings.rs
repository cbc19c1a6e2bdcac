//! Putting differences into words, each with its likely fix.

use std::collections::BTreeMap;

use super::{Finding, FindingKind, Part, Row, SpaceOutcome, TypeReport};
use crate::error::Error;
use crate::layout::diff::{Comparison, Difference, compare};
use crate::layout::{Layout, Shape};
use crate::types::RecordKind;

const DEPARTS: &str = "this device departs from the OpenCL rules: cl-layout's buffers convert for \
    it, and for other uploads `--explicit-padding` holds the offsets";

/// Whose declaration the device compiled.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Declaration {
    Ours,
    Users,
}

impl Part {
    fn new((offset, layout): &(usize, Layout)) -> Self {
        Self {
            type_name: layout.to_string(),
            offset: *offset,
            size: layout.size(),
            align: layout.align(),
        }
    }
}

impl TypeReport {
    pub(crate) fn compared(
        name: &str,
        expected: &Layout,
        found: &Layout,
        declaration: Declaration,
    ) -> Self {
        let mut report = Self::blank(name, expected);
        report.measured = Some(Part::new(&(0, found.clone())));
        let comparisons = compare(expected, found);
        // The whole type's size is most often wrong because of a member, so it comes last.
        for part in comparisons.iter().skip(1).chain(comparisons.first()) {
            let path = qualified(name, &part.path);
            report.findings.extend(
                part.differences
                    .iter()
                    .map(|difference| finding(&path, part, difference, declaration)),
            );
            if !part.path.is_empty() {
                let (expected, measured) =
                    (Part::new(&part.expected), part.found.as_ref().map(Part::new));
                report.members.push(Row {
                    path: part.path.clone(),
                    expected,
                    measured,
                    differs: !part.differences.is_empty(),
                });
            }
        }
        report
    }

    pub(crate) fn missing(name: &str, expected: &Layout) -> Self {
        let fix = format!(
            "declare `{name}` or `struct {name}`, or give the host's type the header's name; check the `-D` options too"
        );
        Self::blank(name, expected)
            .with_finding(FindingKind::Missing, ["a type of this name", "none in the header", &fix])
    }

    pub(crate) fn unsupported(name: &str, expected: &Layout, cause: &Error) -> Self {
        let words = [
            "a device that can take it",
            &format!("that {}", cause.message()),
            cause.remedy().unwrap_or_default(),
        ];
        Self::blank(name, expected).with_finding(FindingKind::Unsupported, words)
    }

    /// Adds one finding for each member that data did not pass through.
    pub(crate) fn add_data_check(&mut self, spaces: Vec<SpaceOutcome>) {
        let mut faults: BTreeMap<&str, Vec<String>> = BTreeMap::new();
        for outcome in &spaces {
            for (verb, paths) in [("read", &outcome.misread), ("written", &outcome.miswritten)] {
                paths.iter().for_each(|path| {
                    faults
                        .entry(path)
                        .or_default()
                        .push(format!("{verb} {}", outcome.space.phrase()))
                });
            }
        }
        for row in &mut self.members {
            row.differs |= faults.contains_key(row.path.as_str());
        }
        self.findings.extend(faults.into_iter().map(|(path, ways)| {
            Finding {
                kind: FindingKind::Data,
                path: qualified(&self.name, path),
                expected: "the bytes at the reported offset".to_owned(),
                found: format!("other bytes when {}", ways.join(", ")),
                fix: "this is a fault of the driver: avoid packed and misaligned members \
                (`--align`), align the type to 4 or more, or do not use the type in that way"
                    .to_owned(),
            }
        }));
        self.spaces = spaces;
    }

    fn blank(name: &str, expected: &Layout) -> Self {
        let expected = Part::new(&(0, expected.clone()));
        Self {
            name: name.to_owned(),
            expected,
            measured: None,
            members: Vec::new(),
            findings: Vec::new(),
            spaces: Vec::new(),
        }
    }

    fn with_finding(mut self, kind: FindingKind, words: [&str; 3]) -> Self {
        let [expected, found, fix] = words.map(str::to_owned);
        self.findings.push(Finding { kind, path: self.name.clone(), expected, found, fix });
        self
    }
}

fn qualified(name: &str, path: &str) -> String {
    format!("{name}{}{path}", if path.is_empty() || path.starts_with('[') { "" } else { "." })
}

/// A user's own name says nothing of what kind of type it is.
fn named(layout: &Layout) -> String {
    match layout.shape() {
        Shape::Record(_, RecordKind::Struct, _) => format!("the struct `{layout}`"),
        Shape::Record(_, RecordKind::Union, _) => format!("the union `{layout}`"),
        Shape::Enum(number, _) => format!("the enum `{layout}` (`{number}`)"),
        _ => format!("`{layout}`"),
    }
}

fn finding(
    path: &str,
    part: &Comparison,
    difference: &Difference,
    declaration: Declaration,
) -> Finding {
    let (offset, ours) = &part.expected;
    let (found_offset, theirs) = part.found.as_ref().unwrap_or(&part.expected);
    let redeclare =
        format!("declare it as {} in the header, or change the host's type to match", named(ours));
    let [moved, resized] = match declaration {
        Declaration::Ours => [DEPARTS; 2],
        Declaration::Users => [
            "look at the members before it: their order, their types, and any `packed` or `aligned`",
            "look for a member that only one side has, and for `packed` or `aligned`",
        ],
    };
    let (kind, expected, found, fix) = match difference {
        Difference::Missing => (
            FindingKind::Missing,
            format!("a member `{ours}`"),
            "none of this name".to_owned(),
            "add it to the header, or give both sides one name".to_owned(),
        ),
        Difference::Offset => (
            FindingKind::Offset,
            format!("offset {offset}"),
            format!("offset {found_offset}"),
            moved.to_owned(),
        ),
        Difference::Size => (
            FindingKind::Size,
            format!("size {}", ours.size()),
            format!("size {}", theirs.size()),
            resized.to_owned(),
        ),
        Difference::Kind => (FindingKind::Kind, named(ours), format!("`{theirs}`"), redeclare),
        Difference::Extents => (
            FindingKind::Extents,
            format!("`{ours}`"),
            format!("`{theirs}`"),
            format!("{redeclare}; check the `-D` options too"),
        ),
        Difference::Constant(name, value, other) => (
            FindingKind::Constant,
            format!("`{name}` = {value}"),
            format!("`{name}` = {other}"),
            "give the constant one value on both sides".to_owned(),
        ),
    };
    Finding { kind, path: path.to_owned(), expected, found, fix }
}
