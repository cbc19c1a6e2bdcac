//! Comparing two layouts by their bytes: would a kernel read what the host meant?
//!
//! Records and arrays that both sides have over the same bytes are compared as pairs. All else is
//! reduced to runs of numbers, so that a vector can meet an array, a class or separate members.

mod lanes;
mod mends;
mod pieces;
mod runs;
mod shapes;

use std::collections::HashSet;

pub(crate) use mends::Mend;
use mends::mends;
pub(crate) use pieces::Piece;
use pieces::{members_of, namesakes, overlaps, spread_unpaired};
pub(crate) use runs::Clash;

use crate::model::layout::{Layout, Shape, enumerators};

/// One way in which a member of the host's and one of the kernel's disagree.
pub(crate) enum Mismatch {
    /// The types, or the elements of two arrays, have different sizes.
    Size,
    /// Members of one name are at different offsets.
    Offset(Mend),
    /// Arrays of one name have other extents or elements.
    Shape,
    Numbers(Clash),
    /// Both are enums.
    Constant(enumerators::Disagreement),
    Name,
    OnlyInKernel,
    /// The host has nothing for the last lane of the kernel's vector of four.
    FourthLane,
    /// Members with these names stand for the lanes of a vector.
    LaneOrder(Vec<String>),
    /// They share some bytes, and each has others too.
    Straddle,
    OnlyOnHost,
    /// There are too many parts, or some are not known.
    NotCompared,
}

impl Mismatch {
    /// Whether a kernel would surely misread something.
    pub fn is_error(&self) -> bool {
        match self {
            Self::Size | Self::Shape | Self::Offset(_) | Self::OnlyInKernel => true,
            Self::Numbers(clash) => clash.is_error(),
            Self::Constant(found) => matches!(found, enumerators::Disagreement::Value(..)),
            Self::Name
            | Self::FourthLane
            | Self::LaneOrder(_)
            | Self::Straddle
            | Self::OnlyOnHost
            | Self::NotCompared => false,
        }
    }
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
    /// The kernel's members that were taken for padding by their names alone, where that matters.
    pub presumed_padding: Vec<String>,
    /// The pairs of inner types that have been compared. Each is reported at its first use.
    opened: HashSet<(usize, usize)>,
}

pub(crate) fn compare(host: &Layout, kernel: &Layout) -> ByteDiff {
    let host = Piece::whole_against(host, kernel);
    let kernel = Piece::whole(kernel);
    let mut diff = ByteDiff::default();
    diff.contents(&host, &kernel);
    // A cause lies before what it has moved.
    diff.disagreements.sort_by_key(|found| {
        [&found.host, &found.kernel].into_iter().flatten().map(|piece| piece.offset).min()
    });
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
        let first_found = self.disagreements.len();
        let presumed = kernel.iter().filter(|piece| piece.is_padding_by_name_alone(&all_host));
        self.presumed_padding.extend(presumed.map(|piece| piece.path.clone()));
        let mut host = all_host.clone();
        host.iter_mut().for_each(|piece| piece.follow_reads_of(&kernel));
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
        let mut mends = mends(&all_host, &host, &kernel, &namesakes);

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
            let is_variant = ours.is_record()
                && theirs.is_record()
                && ours.is_alias_in(&host)
                && theirs.is_alias_in(&kernel);
            is_settled[index] = true;
            if let Some(mend) = mends[index].take() {
                self.add(Mismatch::Offset(mend), Some(ours), Some(theirs));
            } else if is_named_alike && shapes::differ(&ours.layout, &theirs.layout) {
                self.add(Mismatch::Shape, Some(ours), Some(theirs));
                let (ours, theirs) = (ours.innermost(), theirs.innermost());
                if ours.is_record() && theirs.is_record() {
                    self.contents(&ours, &theirs);
                }
            } else if is_variant {
                // The union's other variants may fill the bytes that this one has on one side only.
                self.contents(ours, theirs);
            } else {
                is_settled[index] = self.settle(ours, theirs);
            }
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
        let straddles = straddles(&host, &kernel, &is_settled, &self.disagreements[first_found..]);
        self.disagreements.extend(straddles);
    }

    /// Compares two partners whole if it can. False leaves them to be compared as runs of numbers.
    fn settle(&mut self, host: &Piece, kernel: &Piece) -> bool {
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
            inner.disagreements.retain(|found| {
                matches!(found.mismatch, Mismatch::Offset(_) | Mismatch::Name | Mismatch::Shape)
            });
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

/// The first elements of two arrays of one size and stride, in any number of dimensions, unless
/// both hold plain numbers.
fn first_elements(host: &Piece, kernel: &Piece) -> Option<(Piece, Piece)> {
    let (ours, theirs) = (host.innermost(), kernel.innermost());
    let has_array = ours.path != host.path || theirs.path != kernel.path;
    if has_array
        && host.layout.size() == kernel.layout.size()
        && ours.layout.size() == theirs.layout.size()
        && !(is_scalar(&ours.layout) && is_scalar(&theirs.layout))
    {
        return Some((ours, theirs));
    }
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

/// A warning for each of the host's pieces that shares some bytes with one of the kernel's, while
/// neither lies within the other. An error that was `found` about either says more.
fn straddles(
    host: &[Piece],
    kernel: &[Piece],
    is_settled: &[bool],
    found: &[Disagreement],
) -> Vec<Disagreement> {
    let data = |piece: &Piece| piece.offset..piece.data_end();
    let holds = |outer: &Piece, inner: &Piece| {
        outer.offset <= inner.offset && inner.data_end() <= outer.bytes().end
    };
    let is_explained = |piece: &Piece| {
        let mut sides = found
            .iter()
            .filter(|found| found.mismatch.is_error())
            .flat_map(|found| [&found.host, &found.kernel])
            .flatten();
        sides.any(|other| overlaps(&other.bytes(), &piece.bytes()))
    };
    let straddle = |ours: &Piece| {
        let mut open = kernel
            .iter()
            .zip(is_settled)
            .filter(|(_, is_settled)| !**is_settled)
            .map(|(theirs, _)| theirs);
        let theirs = open.find(|theirs| {
            overlaps(&data(ours), &data(theirs))
                && !holds(ours, theirs)
                && !holds(theirs, ours)
                && !ours.is_alias_in(host)
                && !theirs.is_alias_in(kernel)
        })?;
        let mismatch = Mismatch::Straddle;
        (!is_explained(ours) && !is_explained(theirs)).then(|| Disagreement {
            mismatch,
            host: Some(ours.clone()),
            kernel: Some(theirs.clone()),
        })
    };
    host.iter().filter_map(straddle).collect()
}
