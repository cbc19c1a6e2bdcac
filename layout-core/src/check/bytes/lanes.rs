//! Members that stand for the lanes of a vector, as `x` and `y` do, or `eye_x` and `eye_y`.

use std::collections::BTreeMap;

use crate::check::pieces::Piece;
use crate::check::report::problems::{Disagreement, Mismatch};

/// Two letters of a colour may as well be `a` and `b`.
const SPELLINGS: [(&[&str], usize); 3] =
    [(&["x", "y", "z", "w"], 2), (&["r", "g", "b", "a"], 3), (&["s0", "s1", "s2", "s3"], 2)];

/// The names of those of `members` that lie in the first vector of `vector`, if they are named as
/// lanes and in another order.
pub(super) fn out_of_order<'a>(
    vector: &Piece,
    members: impl Iterator<Item = &'a Piece>,
) -> Option<Vec<String>> {
    let first = vector.innermost();
    let lane_count =
        first.layout.number().map(|number| number.lanes()).filter(|count| *count > 1)?;
    let is_lane = |member: &&Piece| {
        member.layout.number().is_some_and(|number| number.lanes() == 1)
            && first.bytes().contains(&member.offset)
    };
    let mut members = Vec::from_iter(members.filter(is_lane));
    members.sort_by_key(|member| member.offset);
    SPELLINGS.iter().find_map(|(names, least)| {
        let lane = |member: &&'a Piece| {
            Some((names.iter().position(|name| *name == member.key())?, *member))
        };
        let lanes = Vec::from_iter(members.iter().filter_map(lane));
        let mut indices = Vec::from_iter(lanes.iter().map(|(index, _)| *index));
        // In `{ s, x, y, z }`, each is one lane late. A longer vector may hold several short ones.
        let is_shifted = |(index, member): &(usize, &Piece)| {
            member.offset != first.offset + index * member.layout.size()
        };
        let are_shifted = lane_count <= 4 && lanes.len() >= 3 && lanes.iter().any(is_shifted);
        let is_in_order = indices.is_sorted() && !are_shifted;
        // The same name twice belongs to two smaller vectors.
        indices.sort_unstable();
        indices.dedup();
        (lanes.len() >= *least && indices.len() == lanes.len() && !is_in_order)
            .then(|| members.iter().map(|member| member.name.clone()).collect())
    })
}

/// Compares members such as `eye_x` and `eye_y` with the other side's `eye`. `same_names` has the
/// host's counterpart of each of the kernel's pieces.
pub(super) fn spelled_out(
    host: &[Piece],
    kernel: &[Piece],
    same_names: &[Option<usize>],
) -> Vec<Disagreement> {
    let mut is_paired = vec![false; host.len()];
    same_names.iter().flatten().for_each(|&index| is_paired[index] = true);
    let ours = Vec::from_iter(
        host.iter().zip(is_paired).filter(|(_, is_paired)| !is_paired).map(|(piece, _)| piece),
    );
    let theirs = Vec::from_iter(
        kernel.iter().zip(same_names).filter(|(_, pair)| pair.is_none()).map(|(piece, _)| piece),
    );

    let mut found = against_vectors(&ours, &theirs);
    let mirrored = against_vectors(&theirs, &ours).into_iter();
    found.extend(mirrored.map(|found| Disagreement {
        host: found.kernel,
        kernel: found.host,
        ..found
    }));
    found
}

/// The lanes are given as the host's pieces, and the vectors as the kernel's.
fn against_vectors(members: &[&Piece], vectors: &[&Piece]) -> Vec<Disagreement> {
    let mut by_vector: BTreeMap<String, Vec<(char, &Piece)>> = BTreeMap::new();
    for member in members {
        if let Some((vector, letter)) = member.lane() {
            by_vector.entry(vector).or_default().push((letter, member));
        }
    }

    let mut found = Vec::new();
    for (key, lanes) in by_vector {
        // `size_w` and `weight_a` are no lanes.
        let Some(letters) = ["xyzw", "rgba"]
            .into_iter()
            .find(|letters| lanes.iter().any(|(letter, _)| letters.starts_with(*letter)))
        else {
            continue;
        };
        let lanes = Vec::from_iter(
            lanes.iter().filter_map(|(letter, member)| Some((letters.find(*letter)?, *member))),
        );
        let [(_, first), _, ..] = lanes[..] else { continue };

        let is_around = |vector: &&&Piece| {
            vector.layout.size() > first.layout.size() && vector.bytes().contains(&first.offset)
        };
        match vectors.iter().find(|vector| vector.key() == key) {
            Some(vector) => found.extend(misplaced(&lanes, vector)),
            None => {
                let other = vectors
                    .iter()
                    .find(is_around)
                    .filter(|vector| vector.layout.number().is_some());
                found.extend(other.map(|vector| Mismatch::Name.between(Some(first), Some(vector))));
            }
        }
    }
    found
}

/// Each of `lanes` has its index.
fn misplaced(lanes: &[(usize, &Piece)], vector: &Piece) -> Option<Disagreement> {
    let offset_of = |index: usize, member: &Piece| vector.offset + index * member.layout.size();
    let within =
        || lanes.iter().filter(|(index, member)| offset_of(*index, member) < vector.bytes().end);

    if let Some((index, member)) =
        within().find(|(_, member)| !vector.bytes().contains(&member.offset))
    {
        let mut lane = vector.clone();
        lane.offset = offset_of(*index, member);
        return Some(Mismatch::Offset(None).between(Some(member), Some(&lane)));
    }

    let (_, member) =
        within().find(|(index, member)| member.offset != offset_of(*index, member))?;
    let names = lanes.iter().map(|(_, member)| member.name.clone()).collect();
    Some(Mismatch::LaneOrder(names).between(Some(member), Some(vector)))
}
