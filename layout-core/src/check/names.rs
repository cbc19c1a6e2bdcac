//! Comparing an expected layout with one that was found, member by member.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::model::layout::enumerators::have_equal_bits;
use crate::model::layout::{CType, Layout, Location, Member, Shape, joined, names};
use crate::model::types::{Enum, Number, RecordKind, Scalar, Target};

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
    /// An enum constant that was not found, although others were, with its expected value.
    MissingConstant(String, i128),
    /// None of an enum's constants was found.
    NoConstants,
}

/// The root or a member, on both sides. Offsets count from the root, through first elements.
pub(crate) struct Comparison {
    /// Empty for the root.
    pub path: String,
    pub expected: (usize, Layout),
    pub found: Option<(usize, Layout)>,
    pub differences: Vec<Difference>,
    /// The members that only the found record has, by their paths, with offsets from the root.
    pub extras: Vec<(String, Member)>,
    /// The found declaration, or else the one around it.
    pub location: Option<Arc<Location>>,
    pub expected_location: Option<Arc<Location>>,
}

/// The root, then every member, depth first. An inner type is opened at its first use only.
pub(crate) fn compare(expected: &Layout, found: &Layout) -> Vec<Comparison> {
    let mut walk = Walk::default();
    let location = found.origin().location.clone();
    walk.part(String::new(), (0, expected), (0, found), location, false);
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
        location: Option<Arc<Location>>,
        moved: bool,
    ) {
        let mut differences = own_differences(expected.1, found.1);
        if moved {
            differences.push(Difference::Offset);
        }
        let (element, shape) = expected.1.dimensions();
        let found_element = found.1.dimensions().0;
        let inner_path = format!("{path}{}", "[0]".repeat(shape.len()));
        let is_opened = [element, found_element]
            .iter()
            .all(|layout| matches!(layout.shape(), Shape::Record(..)))
            && self.opened.insert((element.identity(), found_element.identity()));
        let placed = |extra: Member| {
            (joined(&inner_path, extra.label()), Member { offset: found.0 + extra.offset, ..extra })
        };
        let extras = if is_opened { extra_members(element, found_element) } else { Vec::new() };
        self.comparisons.push(Comparison {
            path,
            expected: (expected.0, expected.1.clone()),
            found: Some((found.0, found.1.clone())),
            differences,
            extras: extras.into_iter().map(placed).collect(),
            location: location.clone(),
            expected_location: expected.1.origin().location.clone(),
        });
        if is_opened {
            self.members(&inner_path, (expected.0, element), (found.0, found_element), location);
        }
    }

    fn members(
        &mut self,
        parent: &str,
        expected: (usize, &Layout),
        found: (usize, &Layout),
        around: Option<Arc<Location>>,
    ) {
        let found_members = found.1.named_members();
        let by_name: HashMap<&str, &Member> =
            found_members.iter().map(|member| (member.label(), member)).collect();
        for member in expected.1.named_members() {
            let path = joined(parent, member.label());
            let offset = expected.0 + member.offset;
            let index = self.comparisons.len();
            match by_name.get(member.label()) {
                Some(other) => self.part(
                    path,
                    (offset, &member.layout),
                    (found.0 + other.offset, &other.layout),
                    other.location.clone().or_else(|| around.clone()),
                    member.offset != other.offset,
                ),
                None => self.comparisons.push(Comparison {
                    path,
                    expected: (offset, member.layout),
                    found: None,
                    differences: vec![Difference::Missing],
                    extras: Vec::new(),
                    location: around.clone(),
                    expected_location: None,
                }),
            }
            self.comparisons[index].expected_location = member.location;
        }
    }
}

/// The members that only `found` has, apart from padding and other views of a shared member's bytes.
fn extra_members(expected: &Layout, found: &Layout) -> Vec<Member> {
    let expected = expected.named_members();
    let expected: HashSet<&str> = expected.iter().map(Member::label).collect();
    let (mut shared, mut extras): (Vec<Member>, Vec<Member>) =
        found.named_members().into_iter().partition(|member| expected.contains(member.label()));
    shared.sort_by_key(|member| member.offset);
    let is_covered = |extra: &Member| {
        let reach = |end: usize, member: &Member| {
            if member.offset <= end { end.max(member.end()) } else { end }
        };
        extra.layout.size() > 0 && shared.iter().fold(extra.offset, reach) >= extra.end()
    };
    extras.retain(|extra| !names::is_padding(extra.label()) && !is_covered(extra));
    extras
}

/// How two parts differ, apart from their place and their members.
fn own_differences(expected: &Layout, found: &Layout) -> Vec<Difference> {
    let ((element, shape), (found_element, found_shape)) =
        (expected.dimensions(), found.dimensions());
    if is_complex_as_pair(expected, found) || is_cuda_vector_as_array(expected, found) {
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

/// A vector in CUDA is just its lanes, and an array stands in for each one that CUDA lacks.
fn is_cuda_vector_as_array(expected: &Layout, found: &Layout) -> bool {
    let lanes = |layout: &Layout| {
        let (element, mut shape) = layout.dimensions();
        let Shape::Number(number) = element.shape() else { return None };
        shape.extend((number.lanes() > 1).then_some(number.lanes()));
        Some((number.scalar(), shape, layout.size()))
    };
    found.origin().target == Target::Cuda
        && lanes(expected).is_some_and(|ours| Some(ours) == lanes(found))
}

fn same_kind(expected: &Layout, found: &Layout) -> bool {
    match (expected.number(), found.number()) {
        (Some(ours), Some(theirs)) => same_number((ours, expected), (theirs, found)),
        (Some(ours), None) => ours.scalar().is_pointer_sized() && found.is_pointer(),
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
        _ if found.origin().c_type == Some(CType::Enum) => true,
        (Shape::Enum(_, ours), Shape::Enum(_, theirs)) if !theirs.values.is_empty() => {
            // C converts a constant to the type of a wide member before it compares the two.
            b.size() >= 4
                || holds(b, if theirs.values.len() == ours.values.len() { theirs } else { ours })
        }
        (Shape::Enum(_, ours), _) => holds(b, ours),
        (_, Shape::Enum(..)) => true,
        _ => a == Scalar::Bool,
    };
    a.size() == b.size() && values_fit
}

fn holds(integer: Scalar, definition: &Enum) -> bool {
    definition.values.iter().all(|(_, value)| integer.range(integer.size()).contains(value))
}

/// `found` has the constants that were found, under the expected names.
fn changed_constants(expected: &Enum, found: &Enum) -> Vec<Difference> {
    if found.values.is_empty() {
        return vec![Difference::NoConstants];
    }
    let found: HashMap<&String, i128> =
        found.values.iter().map(|(name, value)| (name, *value)).collect();
    let changed = |(name, value): &(String, i128)| match found.get(name) {
        None => Some(Difference::MissingConstant(name.clone(), *value)),
        Some(other) if have_equal_bits(*value, *other, expected.repr.size()) => None,
        Some(other) => Some(Difference::Constant(name.clone(), *value, *other)),
    };
    expected.values.iter().filter_map(changed).collect()
}
