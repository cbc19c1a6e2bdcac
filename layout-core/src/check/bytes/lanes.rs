//! Members that stand for the lanes of a vector, as `x` and `y` do, or `eye_x` and `eye_y`.

use std::collections::BTreeMap;

use crate::check::pieces::Piece;
use crate::check::report::problems::{Disagreement, Mismatch};
use crate::model::layout::names::{Lane, Spelling};

/// The members that are named as the lanes of one vector, each with its lane.
type Lanes<'a> = Vec<(usize, &'a Piece)>;

/// `members` by the vector that they are named after, and by how they spell its lanes. A name may be
/// run together with one of `vectors`, as in `posx`.
fn by_vector<'a>(
    members: &[&'a Piece],
    vectors: &[&Piece],
) -> BTreeMap<(String, Spelling), Lanes<'a>> {
    let mut groups: BTreeMap<_, Lanes> = BTreeMap::new();
    for &member in members {
        let lane =
            vectors.iter().find_map(|vector| member.lane_of(vector)).or_else(|| member.lane());
        if let Some(Lane { vector, spelling, index }) = lane {
            groups.entry((vector, spelling)).or_default().push((index, member));
        }
    }
    groups
}

/// The names of those of `members` that lie in the first vector of `vector`, if they are named as
/// lanes and in another order.
pub(super) fn out_of_order<'a>(
    vector: &Piece,
    members: impl Iterator<Item = &'a Piece>,
) -> Option<Vec<String>> {
    let first = vector.innermost();
    let lane_count = first.layout.number()?.lanes();
    // Only numbers put an order on the elements of an array.
    let (bytes, is_array) =
        if lane_count > 1 { (first.bytes(), false) } else { (vector.bytes(), true) };
    if vector.is_scalar() {
        return None;
    }

    let mut members = Vec::from_iter(
        members.filter(|member| member.is_scalar() && bytes.contains(&member.offset)),
    );
    members.sort_by_key(|member| member.offset);

    for ((name, spelling), lanes) in by_vector(&members, &[vector]) {
        let is_named_after_it = !name.is_empty() && name == vector.key();
        let mut indices = Vec::from_iter(lanes.iter().map(|(index, _)| *index));

        // In `{ s, x, y, z }`, each is one lane late. A longer vector may hold several short ones.
        let are_shifted = spelling != Spelling::Digits
            && lane_count <= 4
            && (lanes.len() >= 3 || is_named_after_it)
            && lanes.iter().any(|(index, member)| {
                member.offset != first.offset + index * member.layout.size()
            });
        let is_in_order = indices.is_sorted() && !are_shifted;

        // The same name twice belongs to two smaller vectors.
        indices.sort_unstable();
        indices.dedup();
        let is_one_vector = indices.len() == lanes.len() && lanes.len() >= spelling.fewest_lanes();
        let has_order = !is_array || is_named_after_it || spelling == Spelling::Digits;

        if is_one_vector && has_order && !is_in_order {
            return Some(members.iter().map(|member| member.name.clone()).collect());
        }
    }
    None
}

/// The members such as `eye_x` that lie outside the other side's `eye`.
pub(super) fn misplaced(host: &[&Piece], kernel: &[&Piece]) -> Vec<Disagreement> {
    let mut found = Vec::new();
    for (ours, theirs) in outside(host, kernel) {
        found.push(Mismatch::Offset(None).between(Some(&ours), Some(&theirs)));
    }
    for (theirs, ours) in outside(kernel, host) {
        found.push(Mismatch::Offset(None).between(Some(&ours), Some(&theirs)));
    }
    found
}

/// For each vector, its first lane among `members` that lies elsewhere, and where that belongs.
fn outside(members: &[&Piece], vectors: &[&Piece]) -> Vec<(Piece, Piece)> {
    let mut found = Vec::new();
    for ((name, spelling), lanes) in by_vector(members, vectors) {
        let Some(&vector) = vectors.iter().find(|vector| vector.key() == name) else { continue };
        // `size_w` and `weight_a` are no lanes, and digits may count from 1.
        if lanes.len() < 2
            || spelling == Spelling::Digits
            || lanes.iter().all(|(index, _)| *index > 0)
        {
            continue;
        }

        for (index, member) in lanes {
            let mut lane = vector.clone();
            lane.offset += index * member.layout.size();
            if vector.bytes().contains(&lane.offset) && !vector.bytes().contains(&member.offset) {
                found.push((member.clone(), lane));
                break;
            }
        }
    }
    found
}
