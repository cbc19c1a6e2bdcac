//! Members that stand for the lanes of a vector, as `x` and `y` do.

use super::pieces::Piece;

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
