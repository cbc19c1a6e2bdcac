//! Comparing two layouts by names: does each member have one type and place on both sides?

use std::collections::HashSet;

use super::diff::Diff;
use super::options::Compare;
use super::pieces::{Piece, overlaps, same_names};
use super::report::problems::{Disagreement, Mismatch};
use super::{bytes, enums};
use crate::model::layout::{CType, Layout, Reading, Shape};
use crate::model::types::{Enum, Number, RecordKind, Scalar, Target};

pub(super) fn compare(host: &Layout, kernel: &Layout) -> Diff {
    let (host, kernel) = (Piece::whole_against(host, kernel), Piece::whole(kernel));
    let mut diff = Diff::default();

    // The whole type's size is most often wrong because of a member, so it comes last.
    compare_members(&mut diff, &host, &kernel);
    compare_types(&mut diff, &host, &kernel);
    diff
}

/// If both are records, or arrays of them.
fn compare_members(diff: &mut Diff, host: &Piece, kernel: &Piece) {
    let (host, kernel) = (host.innermost(), kernel.innermost());
    if !host.is_record() || !kernel.is_record() || !diff.open(&host, &kernel) {
        return;
    }

    let (ours, theirs) = diff.members(&host, &kernel);
    let mut partners: Vec<Option<&Piece>> = vec![None; ours.len()];
    let mut unpaired = Unpaired::default();
    for (other, pair) in theirs.iter().zip(same_names(&ours, &theirs)) {
        match pair {
            Some(index) => partners[index] = Some(other),
            None if other.is_padding() => {}
            None => unpaired.in_kernel.push(other),
        }
    }

    let mut has_moved = host.layout.size() != kernel.layout.size();
    for (member, partner) in ours.iter().zip(partners) {
        diff.rows.push((member.clone(), partner.cloned()));
        match partner {
            _ if member.is_padding() => {}
            None => unpaired.on_host.push(member),
            Some(other) => {
                compare_types(diff, member, other);
                if member.offset - host.offset != other.offset - kernel.offset {
                    diff.add(Mismatch::Offset(None), Some(member), Some(other));
                    has_moved = true;
                }
                compare_members(diff, member, other);
            }
        }
    }

    match (unpaired.on_host.is_empty(), unpaired.in_kernel.is_empty()) {
        (true, true) => {}
        (true, false) | (false, true) if has_moved => unpaired.blame(diff, &ours, &theirs),
        _ => diff.disagreements.extend(unpaired.by_bytes(&host, &kernel)),
    }
}

/// The members of two records whose names the other side lacks.
#[derive(Default)]
struct Unpaired<'a> {
    on_host: Vec<&'a Piece>,
    in_kernel: Vec<&'a Piece>,
}

impl Unpaired<'_> {
    /// Members that one side has added lie where the other has those that they have moved.
    fn blame(&self, diff: &mut Diff, host: &[Piece], kernel: &[Piece]) {
        for extra in with_bytes_of_their_own(&self.on_host, host) {
            diff.add(Mismatch::OnlyOnHost, Some(extra), None);
        }

        for extra in with_bytes_of_their_own(&self.in_kernel, kernel) {
            let is_read = extra.reading == Reading::Surely;
            diff.add(Mismatch::OnlyInKernel { is_read }, None, Some(extra));
        }
    }

    /// Where names say nothing, the bytes decide.
    fn by_bytes(&self, host: &Piece, kernel: &Piece) -> Vec<Disagreement> {
        let is_among = |piece: &Option<Piece>, members: &[&Piece]| {
            piece.as_ref().is_some_and(|piece| members.iter().any(|member| piece.is_within(member)))
        };

        let mut found = bytes::compare_records(host, kernel);
        found.retain(|found| {
            is_among(&found.host, &self.on_host) || is_among(&found.kernel, &self.in_kernel)
        });
        found
    }
}

/// Those of `extra` that are no further view of a union that both sides have.
fn with_bytes_of_their_own<'a>(extra: &[&'a Piece], siblings: &[Piece]) -> Vec<&'a Piece> {
    let names = HashSet::<&str>::from_iter(extra.iter().map(|piece| piece.name.as_str()));
    let paired =
        Vec::from_iter(siblings.iter().filter(|piece| !names.contains(piece.name.as_str())));

    let is_view =
        |piece: &Piece| paired.iter().any(|other| overlaps(&other.bytes(), &piece.bytes()));
    extra.iter().copied().filter(|piece| !is_view(piece)).collect()
}

/// Apart from their places and their members.
fn compare_types(diff: &mut Diff, host: &Piece, kernel: &Piece) {
    let (expected, found) = (&host.layout, &kernel.layout);
    if is_complex_as_pair(expected, found) || is_cuda_vector_as_array(expected, found) {
        return;
    }

    let ((element, shape), (found_element, found_shape)) =
        (expected.dimensions(), found.dimensions());
    if !same_kind(element, found_element) {
        diff.add(Mismatch::Type, Some(host), Some(kernel));
    } else if shape != found_shape {
        diff.add(Mismatch::Shape, Some(host), Some(kernel));
    } else if expected.size() != found.size() {
        diff.add(Mismatch::Size, Some(host), Some(kernel));
    }

    for problem in enums::of_members(expected, found, Compare::Names) {
        diff.add(Mismatch::Constant(problem), Some(host), Some(kernel));
    }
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
