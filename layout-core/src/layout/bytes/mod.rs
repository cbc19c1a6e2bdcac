//! Comparing two layouts by their bytes: would a kernel read what the host meant?
//!
//! Records and arrays that both sides have over the same bytes are compared as pairs. All else is
//! reduced to runs of numbers, so that a vector can meet an array, a class or separate members.

mod pieces;
mod runs;

use std::collections::HashSet;

pub(crate) use pieces::Piece;
use pieces::{members_of, namesakes, spread_unpaired};
pub(crate) use runs::Clash;

use super::{Layout, Shape};

/// One way in which a member of the host's and one of the kernel's disagree.
pub(crate) enum Mismatch {
    /// The types, or the elements of two arrays, have different sizes.
    Size,
    /// Members of one name are at different offsets.
    Offset(Cure),
    Numbers(Clash),
    /// An enum's constant, with the host's and the kernel's value.
    Constant(String, i128, i128),
    Name,
    OnlyInKernel,
    /// The host has nothing for the last lane of the kernel's vector of four.
    FourthLane,
    OnlyOnHost,
    /// There are too many parts, or some are not known.
    NotCompared,
}

/// What would move a host's member to the kernel's offset, once those before it are mended.
#[derive(Clone)]
pub(crate) enum Cure {
    /// These many bytes of padding before the member of this name.
    Pad(usize, String),
    /// This order of members.
    Reorder(Vec<String>),
    /// The host has more before the member of this name than the kernel has.
    Shrink(usize, String),
}

pub(crate) struct Disagreement {
    pub mismatch: Mismatch,
    pub host: Option<Piece>,
    pub kernel: Option<Piece>,
}

/// What [`compare`] found.
#[derive(Default)]
pub(crate) struct ByteDiff {
    pub disagreements: Vec<Disagreement>,
    /// The host's members, each with the kernel's of its name or offset.
    pub rows: Vec<(Piece, Option<Piece>)>,
    /// The pairs of inner types that have been compared. Each is reported at its first use.
    opened: HashSet<(usize, usize)>,
}

pub(crate) fn compare(host: &Layout, kernel: &Layout) -> ByteDiff {
    let (host, kernel) = (Piece::whole(host), Piece::whole(kernel));
    let mut diff = ByteDiff::default();
    diff.contents(&host, &kernel);
    if host.layout.size() != kernel.layout.size() {
        diff.add(Mismatch::Size, Some(&host), Some(&kernel));
    }
    diff
}

impl ByteDiff {
    fn add(&mut self, mismatch: Mismatch, host: Option<&Piece>, kernel: Option<&Piece>) {
        self.disagreements.push(Disagreement {
            mismatch,
            host: host.cloned(),
            kernel: kernel.cloned(),
        });
    }

    /// Compares two pieces that start at one offset.
    fn contents(&mut self, host: &Piece, kernel: &Piece) {
        if !self.opened.insert((host.layout.identity(), kernel.layout.identity())) {
            return;
        }
        if host.is_record() && kernel.is_record() {
            self.scope(members_of(host), members_of(kernel), host.layout.origin().is_partial);
        } else if let Some((host, kernel)) = first_elements(host, kernel) {
            self.contents(&host, &kernel);
        } else {
            let (host, kernel) = ([host.clone()], [kernel.clone()]);
            self.disagreements.extend(runs::compare(&host, &kernel, &[Some(0)], &[false]));
        }
    }

    /// Compares the members of two records. `is_partial` says that the host may have more.
    fn scope(&mut self, all_host: Vec<Piece>, mut kernel: Vec<Piece>, is_partial: bool) {
        let mut host = all_host.clone();
        host.retain(|piece| !piece.is_padding());
        kernel.retain(|piece| !piece.is_padding());
        let host = spread_unpaired(host, &kernel);
        let kernel = spread_unpaired(kernel, &host);
        let namesakes = namesakes(&host, &kernel);
        let partner = |index: usize| {
            let same_place = || {
                let is_free = |other: &usize| !namesakes.contains(&Some(*other));
                (0..host.len())
                    .filter(|other| host[*other].has_place_of(&kernel[index]))
                    .find(is_free)
            };
            namesakes[index].or_else(same_place)
        };
        let partners: Vec<Option<usize>> = (0..kernel.len()).map(partner).collect();
        let mut cures = cures(&all_host, &host, &kernel, &namesakes);

        let mut is_settled = vec![false; kernel.len()];
        for (host_index, ours) in host.iter().enumerate() {
            let position =
                |list: &[Option<usize>]| list.iter().position(|other| *other == Some(host_index));
            let index = position(&namesakes).or_else(|| position(&partners));
            self.rows.push((ours.clone(), index.map(|index| kernel[index].clone())));
            let Some(index) = index else { continue };
            let theirs = &kernel[index];
            let is_named_alike = namesakes[index].is_some();
            // Without a name to go by, a member of a union may be any view of its bytes.
            if !is_named_alike && (ours.is_alias_in(&host) || theirs.is_alias_in(&kernel)) {
                continue;
            }
            if !is_named_alike {
                self.add(Mismatch::Name, Some(ours), Some(theirs));
            }
            is_settled[index] = self.settle(ours, theirs, cures[index].take());
        }
        for mut found in runs::compare(
            &host,
            &kernel,
            &partners_by_name(&namesakes, &partners, &is_settled),
            &is_settled,
        ) {
            if is_partial && matches!(found.mismatch, Mismatch::OnlyInKernel) {
                found.mismatch = Mismatch::NotCompared;
            }
            self.disagreements.push(found);
        }
    }

    /// Compares two partners whole if it can. False leaves them to be compared as runs of numbers.
    fn settle(&mut self, host: &Piece, kernel: &Piece, cure: Option<Cure>) -> bool {
        if let Some(cure) = cure {
            self.add(Mismatch::Offset(cure), Some(host), Some(kernel));
            return true;
        }
        if let Some((host, kernel)) = elements_of_different_sizes(host, kernel) {
            self.add(Mismatch::Size, Some(&host), Some(&kernel));
            return true;
        }
        let are_records = host.is_record() && kernel.is_record();
        if host.bytes() == kernel.bytes() && (are_records || first_elements(host, kernel).is_some())
        {
            self.contents(host, kernel);
            return true;
        }
        if are_records {
            // Their ends differ, so their bytes meet their neighbours', but their names are theirs.
            let mut inner = Self { opened: std::mem::take(&mut self.opened), ..Self::default() };
            inner.contents(host, kernel);
            self.opened = inner.opened;
            inner
                .disagreements
                .retain(|found| matches!(found.mismatch, Mismatch::Offset(_) | Mismatch::Name));
            self.disagreements.extend(inner.disagreements);
        }
        false
    }
}

/// For each kernel piece, the host piece that it must agree with, and no other view of its bytes.
fn partners_by_name(
    namesakes: &[Option<usize>],
    partners: &[Option<usize>],
    is_settled: &[bool],
) -> Vec<Option<usize>> {
    (0..namesakes.len())
        .map(|index| if is_settled[index] { partners[index] } else { namesakes[index] })
        .collect()
}

/// The first elements of two arrays of one length and stride, unless both hold plain numbers.
fn first_elements(host: &Piece, kernel: &Piece) -> Option<(Piece, Piece)> {
    let (Shape::Array(ours, len), Shape::Array(theirs, same)) =
        (host.layout.shape(), kernel.layout.shape())
    else {
        return None;
    };
    let is_pair =
        len == same && ours.size() == theirs.size() && !(is_scalar(ours) && is_scalar(theirs));
    is_pair.then(|| (host.element(0), kernel.element(0)))
}

fn elements_of_different_sizes(host: &Piece, kernel: &Piece) -> Option<(Piece, Piece)> {
    let (Shape::Array(_, len), Shape::Array(_, same)) =
        (host.layout.shape(), kernel.layout.shape())
    else {
        return None;
    };
    let (ours, theirs) = (host.element(0), kernel.element(0));
    let correspond = (ours.is_record() && theirs.is_record() && host.bytes() != kernel.bytes())
        || (len == same && *len > 1 && !is_scalar(&ours.layout) && !is_scalar(&theirs.layout));
    (correspond && ours.layout.size() != theirs.layout.size()).then_some((ours, theirs))
}

fn is_scalar(layout: &Layout) -> bool {
    layout.number().is_some_and(|number| number.lanes() == 1)
}

/// For each kernel piece whose namesake is at another offset, what would move the host's there.
fn cures(
    with_padding: &[Piece],
    host: &[Piece],
    kernel: &[Piece],
    namesakes: &[Option<usize>],
) -> Vec<Option<Cure>> {
    let mut pairs: Vec<(usize, &Piece)> = namesakes
        .iter()
        .enumerate()
        .filter_map(|(index, ours)| Some((index, &host[(*ours)?])))
        .collect();
    pairs.sort_by_key(|(index, ours)| (kernel[*index].offset, ours.offset));
    let is_in_order = pairs.is_sorted_by_key(|(_, ours)| ours.offset);
    let order = || Cure::Reorder(pairs.iter().map(|(_, ours)| ours.name.clone()).collect());

    let mut cures = vec![None; kernel.len()];
    let mut last_cure = (!is_in_order).then(order);
    // How far the cures so far have moved the host's members.
    let mut shift = 0_isize;
    for &(index, ours) in &pairs {
        let wanted = kernel[index].offset;
        let moved = ours.offset.saturating_add_signed(shift);
        if is_in_order && wanted > moved {
            let ends = with_padding
                .iter()
                .map(|other| other.bytes().end)
                .filter(|end| *end <= ours.offset);
            let start = ends.max().unwrap_or(0).saturating_add_signed(shift);
            last_cure = Some(Cure::Pad(wanted - start, ours.name.clone()));
        } else if is_in_order && wanted < moved {
            last_cure = Some(Cure::Shrink(moved - wanted, ours.name.clone()));
        }
        shift = wanted as isize - ours.offset as isize;
        cures[index] = last_cure.clone().filter(|_| shift != 0);
    }
    cures
}
