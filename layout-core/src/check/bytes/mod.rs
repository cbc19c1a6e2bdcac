//! Comparing two layouts by their bytes: would a kernel read what the host meant?
//!
//! Records and arrays that both sides have over the same bytes are compared as pairs. All else is
//! reduced to runs of numbers, so that a vector can meet an array, a class or separate members.

mod lanes;
mod overlay;
mod pairing;
mod repairs;
mod run;
mod shapes;

use pairing::Pairing;
use repairs::repairs;

use super::diff::Diff;
use super::pieces::{Piece, overlaps, spread_unpaired};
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
            self.disagreements.extend(overlay::compare(&host, &kernel, &Pairing::single()));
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

        let mut pairing = Pairing::by_names(&host, &kernel);
        let equal_count = self.pairs(&all_host, &host, &kernel, &mut pairing);
        if equal_count == host.len() && equal_count == kernel.len() {
            return;
        }

        let [only_ours, only_theirs] = pairing.unpaired(&host, &kernel);
        self.disagreements.extend(lanes::misplaced(&only_ours, &only_theirs));

        for mut found in overlay::compare(&host, &kernel, &pairing) {
            match found.mismatch {
                Mismatch::Name
                    if self.disagreements[first_found..]
                        .iter()
                        .any(|it| explains_name(it, &found)) =>
                {
                    continue;
                }
                Mismatch::OnlyInKernel { .. } | Mismatch::Longer if host_may_have_more => {
                    found.mismatch = Mismatch::NotCompared;
                }
                _ => {}
            }
            self.disagreements.push(found);
        }

        let straddles = straddles(&host, &kernel, &pairing, &self.disagreements[first_found..]);
        // Members that overlap in part have other names as a matter of course.
        let mut own = self.disagreements.split_off(first_found);
        own.retain(|found| {
            !matches!(found.mismatch, Mismatch::Name)
                || !straddles.iter().any(|it| explains_name(it, found))
        });
        self.disagreements.extend(own.into_iter().chain(straddles));
    }

    /// Compares the members that have one name or one place. Gives how many pairs are done with.
    fn pairs(
        &mut self,
        with_padding: &[Piece],
        host: &[Piece],
        kernel: &[Piece],
        pairing: &mut Pairing,
    ) -> usize {
        let mut repairs = repairs(with_padding, host, kernel, &pairing.same_names);
        let mut done = 0;

        for (host_index, ours) in host.iter().enumerate() {
            let by_name = pairing.in_kernel(host_index);
            let index = by_name.or_else(|| {
                (0..kernel.len()).find(|&index| {
                    pairing.on_host(index).is_none() && ours.has_place_of(&kernel[index])
                })
            });
            self.rows.push((ours.clone(), index.map(|index| kernel[index].clone())));
            let Some(index) = index else { continue };
            let theirs = &kernel[index];

            if by_name.is_none() {
                // Without a name to go by, a member of a union may be any view of its bytes.
                if ours.is_alias_in(host) || theirs.is_alias_in(kernel) {
                    continue;
                }
                self.add(Mismatch::Name, Some(ours), Some(theirs));
            }

            let are_records = ours.is_record() && theirs.is_record();
            if let Some(repair) = repairs[index].take() {
                self.add(Mismatch::Offset(Some(repair)), Some(ours), Some(theirs));
            } else if by_name.is_some() && shapes::differ(&ours.layout, &theirs.layout) {
                self.add(Mismatch::Shape, Some(ours), Some(theirs));
                let (ours, theirs) = (ours.innermost(), theirs.innermost());
                if ours.is_record() && theirs.is_record() {
                    self.contents(&ours, &theirs);
                }
            } else if are_records && ours.is_alias_in(host) && theirs.is_alias_in(kernel) {
                // The union's other variants may fill the bytes that this one has on one side only.
                self.contents(ours, theirs);
            } else if !self.settle(ours, theirs) {
                done += usize::from(
                    by_name.is_some() && are_equal_numbers(&ours.layout, &theirs.layout),
                );
                continue;
            }

            pairing.settle(host_index, index);
            done += 1;
        }
        done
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

/// Whether `found` says more than that two members have other names.
fn explains_name(found: &Disagreement, name: &Disagreement) -> bool {
    let is_graver = found.mismatch.is_error()
        || matches!(found.mismatch, Mismatch::Name | Mismatch::LaneOrder(_) | Mismatch::Straddle);
    let covers = |outer: &Option<Piece>, inner: &Option<Piece>| matches!((outer, inner), (Some(outer), Some(inner)) if inner.is_within(outer));
    is_graver && (covers(&found.host, &name.host) || covers(&found.kernel, &name.kernel))
}

/// Whether both are one number, vector or array of them.
pub(super) fn are_equal_numbers(host: &Layout, kernel: &Layout) -> bool {
    host.size() == kernel.size()
        && match (host.shape(), kernel.shape()) {
            (Shape::Number(ours), Shape::Number(theirs)) => {
                ours == theirs && host.origin().c_type == kernel.origin().c_type
            }
            (Shape::Array(ours, _), Shape::Array(theirs, _)) => are_equal_numbers(ours, theirs),
            _ => false,
        }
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
    pairing: &Pairing,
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
        let mut open = (0..kernel.len())
            .filter(|&index| !pairing.is_settled_in_kernel(index))
            .map(|index| &kernel[index]);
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
