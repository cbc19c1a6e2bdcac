//! Comparing two layouts by their bytes: would a kernel read what the host meant?
//!
//! Records and arrays that both sides have over the same bytes are compared as pairs. All else is
//! reduced to runs of numbers, so that a vector can meet an array, a class or separate members.

mod lanes;
mod repairs;
mod runs;
mod shapes;

use repairs::repairs;

use super::diff::Diff;
use super::pieces::{Piece, overlaps, same_names, spread_unpaired};
use super::report::problems::{Clash, Disagreement, Mismatch};
use crate::model::layout::{Layout, Shape};
use crate::model::types::{Number, Target};

pub(super) fn compare(host: &Layout, kernel: &Layout) -> Diff {
    let host = Piece::whole_against(host, kernel);
    let kernel = Piece::whole(kernel);
    let mut diff = Diff::default();
    diff.contents(&host, &kernel);
    if kernel.layout.origin().target == Target::Cuda {
        diff.disagreements.retain(|found| !is_address_as_integer(found));
    }

    // A cause lies before what it has moved.
    diff.disagreements.sort_by_key(|found| {
        [&found.host, &found.kernel].into_iter().flatten().map(|piece| piece.offset).min()
    });
    if host.layout.size() != kernel.layout.size() {
        diff.add(Mismatch::Size, Some(&host), Some(&kernel));
    }
    diff
}

/// The members of two records, as if the kernel's began where the host's does.
pub(super) fn compare_records(host: &Piece, kernel: &Piece) -> Vec<Disagreement> {
    let mut kernel = kernel.clone();
    kernel.offset = host.offset;

    let mut diff = Diff::default();
    diff.scope(host, &kernel);
    diff.disagreements
}

impl Diff {
    /// Compares two pieces that start at one offset.
    fn contents(&mut self, host: &Piece, kernel: &Piece) {
        if !self.open(host, kernel) {
            return;
        }
        if host.is_record() && kernel.is_record() {
            self.scope(host, kernel);
        } else if let Some((host, kernel)) = first_elements(host, kernel) {
            self.contents(&host, &kernel);
        } else {
            let (host, kernel) = ([host.clone()], [kernel.clone()]);
            self.disagreements.extend(runs::compare(&host, &kernel, &[Some(0)], &[false]));
        }
    }

    /// Compares the members of two records.
    fn scope(&mut self, host: &Piece, kernel: &Piece) {
        let first_found = self.disagreements.len();
        let host_may_have_more = host.layout.origin().is_partial;
        let (all_host, mut kernel) = self.members(host, kernel);

        let mut host = all_host.clone();
        host.retain(|piece| !piece.is_padding());
        kernel.retain(|piece| !piece.is_padding());
        let host = spread_unpaired(host, &kernel);
        let kernel = spread_unpaired(kernel, &host);

        let same_names = same_names(&host, &kernel);
        let partner = |index: usize| {
            let same_place = || {
                let is_free = |other: &usize| !same_names.contains(&Some(*other));
                (0..host.len())
                    .filter(|other| host[*other].has_place_of(&kernel[index]))
                    .find(is_free)
            };
            same_names[index].or_else(same_place)
        };
        let partners: Vec<Option<usize>> = (0..kernel.len()).map(partner).collect();
        let mut repairs = repairs(&all_host, &host, &kernel, &same_names);

        let mut is_settled = vec![false; kernel.len()];
        for (host_index, ours) in host.iter().enumerate() {
            let position =
                |list: &[Option<usize>]| list.iter().position(|other| *other == Some(host_index));
            let index = position(&same_names).or_else(|| position(&partners));
            self.rows.push((ours.clone(), index.map(|index| kernel[index].clone())));
            let Some(index) = index else { continue };
            let theirs = &kernel[index];
            let is_named_alike = same_names[index].is_some();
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
            if let Some(repair) = repairs[index].take() {
                self.add(Mismatch::Offset(Some(repair)), Some(ours), Some(theirs));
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

        self.disagreements.extend(lanes::spelled_out(&host, &kernel, &same_names));
        for mut found in runs::compare(
            &host,
            &kernel,
            &partners_by_name(&same_names, &partners, &is_settled),
            &is_settled,
        ) {
            if host_may_have_more
                && matches!(found.mismatch, Mismatch::OnlyInKernel { .. } | Mismatch::Longer)
            {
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
    same_names: &[Option<usize>],
    partners: &[Option<usize>],
    is_settled: &[bool],
) -> Vec<Option<usize>> {
    (0..same_names.len())
        .map(|index| if is_settled[index] { partners[index] } else { same_names[index] })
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

/// One for each of the host's pieces that shares some bytes with one of the kernel's, while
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

/// That is how a host holds the addresses of CUDA's memory, and its kernels may follow them.
fn is_address_as_integer(found: &Disagreement) -> bool {
    let is_integer = |number: Number| number.lanes() == 1 && !number.scalar().is_float();
    let is_address = |piece: &Piece| {
        let element = piece.layout.dimensions().0;
        element.size() == 8 && (element.is_pointer() || element.number().is_some_and(is_integer))
    };
    matches!(found.mismatch, Mismatch::Numbers(Clash::Pointer))
        && [&found.host, &found.kernel].iter().all(|side| side.as_ref().is_some_and(is_address))
}
