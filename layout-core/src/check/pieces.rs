//! The parts of one side, and how they find their partners on the other.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use crate::model::layout::names::Lane;
use crate::model::layout::{Layout, Location, Member, Reading, Shape, is_within, joined, names};

/// How many parts of a type are searched, for names or for padding that the kernel reads.
const MAX_SEARCHED: usize = 1024;

/// A type, or a member or element at any depth.
#[derive(Clone)]
pub(crate) struct Piece {
    /// From the whole type, for which it is empty.
    pub path: String,
    pub name: String,
    /// From the start of the whole type.
    pub offset: usize,
    pub layout: Layout,
    pub location: Option<Arc<Location>>,
    /// Whether the kernel reads it, or for a piece of the host's, what it has in its place.
    pub reading: Reading,
    /// For a piece of the host's: the offset and key of each member of the kernel's, at any depth,
    /// that is read in spite of its name.
    read_padding: Option<Arc<[(usize, String)]>>,
    /// The bytes of the inner record that it was taken out of, to meet separate members.
    spread_from: Option<Range<usize>>,
}

impl Piece {
    pub fn whole(layout: &Layout) -> Self {
        Self {
            path: String::new(),
            name: String::new(),
            offset: 0,
            layout: layout.clone(),
            location: layout.origin().location.clone(),
            reading: Reading::Unknown,
            read_padding: None,
            spread_from: None,
        }
    }

    /// The host's whole type. Its padding is data where the `kernel` reads its own.
    pub fn whole_against(host: &Layout, kernel: &Layout) -> Self {
        Self { read_padding: Some(read_padding(kernel).into()), ..Self::whole(host) }
    }

    /// The end of its last value, before any spare lane or padding.
    pub fn data_end(&self) -> usize {
        let mut start = self.offset;
        let mut layout = &self.layout;
        loop {
            match layout.shape() {
                Shape::Array(element, len @ 1..) => {
                    start += (len - 1) * element.size();
                    layout = element;
                }
                Shape::Record(_, _, members) => {
                    let data = members.iter().filter(|member| !names::is_padding(member.label()));
                    let Some(last) = data.max_by_key(|member| member.end()) else { return start };
                    start += last.offset;
                    layout = &last.layout;
                }
                _ => return start + layout.data_size(),
            }
        }
    }

    /// The first element at the deepest level, or this if it is no array.
    pub fn innermost(&self) -> Self {
        let mut piece = self.clone();
        while matches!(piece.layout.shape(), Shape::Array(..)) {
            piece = piece.element(0);
        }
        piece
    }

    pub fn bytes(&self) -> Range<usize> {
        self.offset..self.offset + self.layout.size()
    }

    /// An element, if this is an array.
    pub fn element(&self, index: usize) -> Self {
        let Shape::Array(element, _) = self.layout.shape() else { return self.clone() };
        Self {
            path: format!("{}[{index}]", self.path),
            offset: self.offset + index * element.size(),
            layout: element.clone(),
            ..self.clone()
        }
    }

    /// Whether it is `outer`, or a part of that.
    pub fn is_within(&self, outer: &Self) -> bool {
        is_within(&self.path, &outer.path)
    }

    pub fn is_record(&self) -> bool {
        matches!(self.layout.shape(), Shape::Record(..))
    }

    pub fn is_padding(&self) -> bool {
        let is_the_same =
            |(offset, key): &(usize, String)| *offset == self.offset && *key == self.key();
        names::is_padding(&self.name)
            && self.reading < Reading::Perhaps
            && !self.read_padding.as_ref().is_some_and(|read| read.iter().any(is_the_same))
    }

    pub fn is_read_in_spite_of_its_name(&self) -> bool {
        self.reading >= Reading::Perhaps && names::is_padding(&self.name)
    }

    /// The members of a record, with those of anonymous ones in their place.
    pub fn members(&self) -> Vec<Self> {
        let piece = |member: Member| Self {
            path: joined(&self.path, member.label()),
            name: member.label().to_owned(),
            offset: self.offset + member.offset,
            location: member.location.or_else(|| self.location.clone()),
            layout: member.layout,
            // A host's layout may have been measured too, but only the kernel's code counts.
            reading: if self.read_padding.is_some() { Reading::Unknown } else { member.reading },
            read_padding: self.read_padding.clone(),
            spread_from: None,
        };
        self.layout.named_members().into_iter().map(piece).collect()
    }

    /// Whether both have the same bytes, perhaps but for a spare lane.
    pub fn has_place_of(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.layout, &other.layout);
        self.offset == other.offset
            && (ours.size() == theirs.size() || ours.data_size() == theirs.data_size())
    }

    /// Whether another of `siblings`, which include this one, shares a byte with it.
    pub fn is_alias_in(&self, siblings: &[Self]) -> bool {
        siblings.iter().filter(|other| overlaps(&other.bytes(), &self.bytes())).count() > 1
    }

    pub fn is_scalar(&self) -> bool {
        self.layout.number().is_some_and(|number| number.lanes() == 1)
    }

    /// For a number that is named like `y`, `eye_y` or `eye1`.
    pub fn lane(&self) -> Option<Lane> {
        if self.is_scalar() { Lane::of(&self.name) } else { None }
    }

    /// For one whose name is that of `vector` and a lane's, in any style.
    pub fn lane_of(&self, vector: &Self) -> Option<Lane> {
        if !self.is_scalar() || vector.is_scalar() {
            return None;
        }
        let name = vector.key();
        Lane::named(&name, self.key().strip_prefix(&name)?)
    }

    /// Whether their names say that two pieces over the same bytes mean the same. Neither is a record.
    pub fn is_named_like(&self, other: &Self) -> bool {
        self.name == other.name
            || self.is_named_as_part_of(other)
            || other.is_named_as_part_of(self)
    }

    /// As `at.x`, `at_x`, `at0` and a plain `x` are for `at`.
    fn is_named_as_part_of(&self, whole: &Self) -> bool {
        let name = whole.key();
        let steps = self.path.split('.').map(|step| step.split('[').next().unwrap_or(step));
        if name.is_empty() || steps.clone().any(|step| names::of_member(step) == name) {
            return true;
        }
        if whole.is_scalar() {
            return false;
        }

        let is_plain_lane = self.lane().is_some_and(|lane| lane.vector.is_empty())
            && steps.count() == whole.path.split('.').count()
            && !Lane::of(&whole.name).is_some_and(|lane| lane.vector.is_empty());
        is_plain_lane
            || self
                .key()
                .strip_prefix(&name)
                .is_some_and(|ending| Lane::named(&name, ending).is_some())
    }

    pub(super) fn key(&self) -> String {
        names::of_member(&self.name)
    }
}

/// The offset and key of each member that is read in spite of its name.
fn read_padding(kernel: &Layout) -> Vec<(usize, String)> {
    let mut found = Vec::new();
    let mut parts = vec![(0, kernel)];
    for next in 0..MAX_SEARCHED {
        let Some(&(start, layout)) = parts.get(next) else { break };
        if let Shape::Array(element, len) = layout.shape()
            && !layout.dimensions().0.members().is_empty()
        {
            let count = MAX_SEARCHED.saturating_sub(parts.len()).min(*len);
            parts.extend((0..count).map(|index| (start + index * element.size(), element)));
        }
        for member in layout.members() {
            let start = start + member.offset;
            if member.reading >= Reading::Perhaps && names::is_padding(member.label()) {
                found.push((start, names::of_member(member.label())));
            }
            if !member.layout.dimensions().0.members().is_empty() {
                parts.push((start, &member.layout));
            }
        }
    }
    found
}

pub(super) fn overlaps(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start < b.end && b.start < a.end
}

/// `pieces`, with its members in place of each inner record that the other side has as separate
/// members. Their names can then be compared.
pub(super) fn spread_unpaired(pieces: Vec<Piece>, others: &[Piece]) -> Vec<Piece> {
    let mut spread = Vec::new();
    let mut pending = Vec::from_iter(pieces.into_iter().rev());
    while let Some(piece) = pending.pop() {
        let is_partner = |other: &Piece| {
            other.has_place_of(&piece)
                || other.key() == piece.key()
                || other.lane_of(&piece).is_some()
        };
        if !piece.is_record()
            || spread.len() + pending.len() > MAX_SEARCHED
            || others.iter().any(is_partner)
        {
            spread.push(piece);
            continue;
        }

        let outermost = piece.spread_from.clone().unwrap_or(piece.bytes());
        let members = piece.members().into_iter().rev().filter(|member| !member.is_padding());
        pending
            .extend(members.map(|member| Piece { spread_from: Some(outermost.clone()), ..member }));
    }
    spread
}

/// For each of the kernel's pieces, the index of the host's piece of the same name.
pub(super) fn same_names(host: &[Piece], kernel: &[Piece]) -> Vec<Option<usize>> {
    let mut by_key: HashMap<String, Vec<usize>> = HashMap::new();
    for (index, piece) in host.iter().enumerate() {
        by_key.entry(piece.key()).or_default().push(index);
    }
    let is_near =
        |a: &Piece, b: &Piece| a.spread_from.as_ref().is_none_or(|bytes| bytes.contains(&b.offset));
    // A union's view of several members may have the name that the other side gives one of them.
    let is_wider_view = |a: &Piece, siblings: &[Piece], b: &Piece| {
        a.offset < b.offset
            && b.bytes().end <= a.bytes().end
            && siblings.iter().any(|sibling| sibling.has_place_of(b))
    };
    let candidates = |theirs: &Piece| {
        let may_pair = |ours: &Piece| {
            is_near(ours, theirs)
                && is_near(theirs, ours)
                && !is_wider_view(ours, host, theirs)
                && !is_wider_view(theirs, kernel, ours)
        };
        let indices = by_key.get(&theirs.key()).into_iter().flatten().copied();
        Vec::from_iter(indices.filter(|&index| may_pair(&host[index])))
    };
    // Several names may be equal, as `a` and `A` are. Exact names choose first, then equal offsets.
    let tests: [fn(&Piece, &Piece) -> bool; 4] = [
        |a, b| a.name == b.name && a.offset == b.offset,
        |a, b| a.name == b.name,
        |a, b| a.offset == b.offset,
        |_, _| true,
    ];
    let mut counterparts = vec![None; kernel.len()];
    let mut is_taken = vec![false; host.len()];
    for suits in tests {
        for (theirs, counterpart) in
            kernel.iter().zip(&mut counterparts).filter(|(_, found)| found.is_none())
        {
            *counterpart = candidates(theirs)
                .into_iter()
                .find(|&index| !is_taken[index] && suits(&host[index], theirs));
            if let Some(index) = *counterpart {
                is_taken[index] = true;
            }
        }
    }
    counterparts
}
