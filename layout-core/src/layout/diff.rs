//! Comparing an expected layout with one that was found, member by member.

use std::collections::{HashMap, HashSet};

use super::{Layout, Member, Shape};
use crate::types::{Enum, Number, RecordKind, Scalar};

/// One way in which a part differs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Difference {
    Missing,
    Offset,
    Size,
    /// Another kind of number, or a number on one side only.
    Kind,
    Extents,
    /// An enum constant, with the expected and the found value.
    Constant(String, i128, i128),
}

/// The root or a member, on both sides. Offsets count from the root, through first elements.
pub(crate) struct Comparison {
    /// Empty for the root.
    pub path: String,
    pub expected: (usize, Layout),
    pub found: Option<(usize, Layout)>,
    pub differences: Vec<Difference>,
}

/// The root, then every member, depth first. An inner type is opened at its first use only.
pub(crate) fn compare(expected: &Layout, found: &Layout) -> Vec<Comparison> {
    let mut walk = Walk::default();
    walk.part(String::new(), (0, expected), (0, found), false);
    walk.comparisons
}

#[derive(Default)]
struct Walk {
    opened: HashSet<(usize, usize)>,
    comparisons: Vec<Comparison>,
}

impl Walk {
    fn part(
        &mut self,
        path: String,
        expected: (usize, &Layout),
        found: (usize, &Layout),
        moved: bool,
    ) {
        let mut differences = own_differences(expected.1, found.1);
        if moved {
            differences.push(Difference::Offset);
        }
        let (element, shape) = expected.1.dimensions();
        let inner_path = format!("{path}{}", "[0]".repeat(shape.len()));
        self.comparisons.push(Comparison {
            path,
            expected: (expected.0, expected.1.clone()),
            found: Some((found.0, found.1.clone())),
            differences,
        });
        let found_element = found.1.dimensions().0;
        if matches!(found_element.shape(), Shape::Record(..))
            && self.opened.insert((element.identity(), found_element.identity()))
        {
            self.members(&inner_path, (expected.0, element), (found.0, found_element));
        }
    }

    fn members(&mut self, parent: &str, expected: (usize, &Layout), found: (usize, &Layout)) {
        let found_members = found.1.named_members();
        let by_name: HashMap<&str, &Member> =
            found_members.iter().map(|member| (member.label(), member)).collect();
        for member in expected.1.named_members() {
            let path = if parent.is_empty() {
                member.label().to_owned()
            } else {
                format!("{parent}.{}", member.label())
            };
            let offset = expected.0 + member.offset;
            match by_name.get(member.label()) {
                Some(other) => {
                    let moved = member.offset != other.offset;
                    self.part(
                        path,
                        (offset, &member.layout),
                        (found.0 + other.offset, &other.layout),
                        moved,
                    );
                }
                None => self.comparisons.push(Comparison {
                    path,
                    expected: (offset, member.layout),
                    found: None,
                    differences: vec![Difference::Missing],
                }),
            }
        }
    }
}

/// How two parts differ, apart from their place and their members.
fn own_differences(expected: &Layout, found: &Layout) -> Vec<Difference> {
    let ((element, shape), (found_element, found_shape)) =
        (expected.dimensions(), found.dimensions());
    if is_complex_as_pair(expected, found) {
        return Vec::new();
    }
    let mut differences = Vec::new();
    if !same_kind(element, found_element) {
        differences.push(Difference::Kind);
    } else if shape != found_shape {
        differences.push(Difference::Extents);
    } else if expected.size() != found.size() {
        differences.push(Difference::Size);
    }
    if let (Shape::Enum(_, ours), Shape::Enum(_, theirs)) = (element.shape(), found_element.shape())
    {
        differences.extend(changed_constants(ours, theirs));
    }
    differences
}

/// Kernels often hold a complex number as a `float2` or a `float[2]`.
fn is_complex_as_pair(expected: &Layout, found: &Layout) -> bool {
    let ((complex, mut shape), (other, found_shape)) = (expected.dimensions(), found.dimensions());
    let (Some(part), Some(number)) =
        (complex.members().first().and_then(|re| re.layout.number()), other.number())
    else {
        return false;
    };
    if number.lanes() == 1 {
        shape.push(2);
    }
    complex.is(RecordKind::Complex)
        && part.scalar() == number.scalar()
        && number.lanes() <= 2
        && shape == found_shape
}

fn same_kind(expected: &Layout, found: &Layout) -> bool {
    match (expected.number(), found.number()) {
        (Some(ours), Some(theirs)) => same_number((ours, expected), (theirs, found)),
        (Some(ours), None) => {
            ours.scalar().is_pointer_sized() && matches!(found.shape(), Shape::Opaque)
        }
        (None, _) => matches!(found.shape(), Shape::Record(..)),
    }
}

fn same_number((ours, expected): (Number, &Layout), (theirs, found): (Number, &Layout)) -> bool {
    let (a, b) = (ours.scalar(), theirs.scalar());
    if ours.lanes() != theirs.lanes() || a == b {
        return ours.lanes() == theirs.lanes();
    }
    if a.is_float() || b.is_float() || b == Scalar::Bool {
        return false;
    }
    if a.is_pointer_sized() || b.is_pointer_sized() {
        return a.is_signed() == b.is_signed();
    }
    // Signedness does not matter where both sides hold every value that can occur. A C enum is
    // signed or not as its compiler likes.
    let values_fit = match (expected.shape(), found.shape()) {
        (Shape::Enum(_, definition), _) => {
            definition.values.iter().all(|(_, value)| b.range(b.size()).contains(value))
        }
        (_, Shape::Enum(..)) => true,
        _ => a == Scalar::Bool,
    };
    a.size() == b.size() && values_fit
}

fn changed_constants(expected: &Enum, found: &Enum) -> Vec<Difference> {
    let found: HashMap<&String, i128> =
        found.values.iter().map(|(name, value)| (name, *value)).collect();
    let changed = |(name, value): &(String, i128)| {
        found
            .get(name)
            .filter(|other| *other != value)
            .map(|other| Difference::Constant(name.clone(), *value, *other))
    };
    expected.values.iter().filter_map(changed).collect()
}
