//! Comparing what two sides have in the same bytes, whatever their structure.

use std::ops::Range;

use super::lanes;
use super::pairing::Pairing;
use super::run::{Run, clash, is_raw, runs_of};
use crate::check::enums;
use crate::check::options::Compare;
use crate::check::pieces::{Piece, overlaps};
use crate::check::report::problems::{Clash, Disagreement, Mismatch};
use crate::model::layout::Reading;

/// How the host has one of the kernel's runs.
struct Backing<'a> {
    clash: Option<(Clash, &'a Run)>,
    /// The first byte for which the host has nothing.
    gap: Option<usize>,
}

/// The members of two records, as runs.
struct Sides<'a> {
    host: &'a [Piece],
    kernel: &'a [Piece],
    pairing: &'a Pairing,
    ours: Vec<Run>,
    theirs: Vec<Run>,
}

/// Compares what `pairing` has not settled.
pub(super) fn compare(host: &[Piece], kernel: &[Piece], pairing: &Pairing) -> Vec<Disagreement> {
    let (ours, host_overflow) = runs_of(host, |owner| pairing.is_settled_on_host(owner));
    let (theirs, kernel_overflow) = runs_of(kernel, |owner| pairing.is_settled_in_kernel(owner));
    let sides = Sides { host, kernel, pairing, ours, theirs };

    let mut found = Vec::new();
    found.extend(
        host_overflow.into_iter().map(|piece| Mismatch::NotCompared.between(Some(piece), None)),
    );
    found.extend(
        kernel_overflow.into_iter().map(|piece| Mismatch::NotCompared.between(None, Some(piece))),
    );
    sides.add_lane_orders(&mut found);

    let backings = Vec::from_iter(
        sides.theirs.iter().map(|run| backing(run, &sides.ours, pairing.on_host(run.owner))),
    );
    sides.add_misreadings(&backings, &mut found);
    sides.add_unread(&backings, &mut found);
    found
}

impl Sides<'_> {
    fn open_on_host(&self) -> impl Iterator<Item = &Run> {
        self.ours.iter().filter(|run| !self.pairing.is_settled_on_host(run.owner))
    }

    fn open_in_kernel(&self) -> impl Iterator<Item = (usize, &Run)> {
        self.theirs
            .iter()
            .enumerate()
            .filter(|(_, run)| !self.pairing.is_settled_in_kernel(run.owner))
    }

    fn add_lane_orders(&self, found: &mut Vec<Disagreement>) {
        for (_, run) in self.open_in_kernel() {
            if let Some(names) =
                lanes::out_of_order(&run.piece, self.ours.iter().map(|ours| &ours.piece))
            {
                let first = self.ours.iter().find(|ours| ours.bytes.contains(&run.bytes.start));
                let owner = first.map(|ours| &self.host[ours.owner]);
                found.push(Mismatch::LaneOrder(names).between(owner, Some(&run.piece)));
            }
        }

        for run in self.open_on_host() {
            if let Some(names) =
                lanes::out_of_order(&run.piece, self.theirs.iter().map(|theirs| &theirs.piece))
            {
                let first =
                    self.theirs.iter().find(|theirs| theirs.bytes.contains(&run.bytes.start));
                let owner = first.map(|theirs| &self.kernel[theirs.owner]);
                found.push(Mismatch::LaneOrder(names).between(Some(&run.piece), owner));
            }
        }
    }

    /// What the kernel would read otherwise than the host means it, once for each of its members.
    fn add_misreadings(&self, backings: &[Backing], found: &mut Vec<Disagreement>) {
        let mut reported = None;
        for (index, run) in self.open_in_kernel() {
            if let Some(ours) = self.open_on_host().find(|ours| ours.bytes == run.bytes) {
                for problem in
                    enums::of_members(&ours.piece.layout, &run.piece.layout, Compare::Bytes)
                {
                    found.push(
                        Mismatch::Constant(problem).between(Some(&ours.piece), Some(&run.piece)),
                    );
                }
            }

            let backing = &backings[index];
            let severity = backing.severity();
            if severity.is_none()
                || reported == Some((run.owner, severity))
                || self.is_further_view(index, backings)
            {
                continue;
            }
            reported = Some((run.owner, severity));

            match (backing.clash, backing.gap) {
                (Some((clash, ours)), gap) if clash.is_error() || gap.is_none() => {
                    // Where the host's member is misplaced, that error explains this too.
                    if !self.pairing.is_settled_on_host(ours.owner) {
                        let mismatch = if clash == Clash::Name {
                            Mismatch::Name
                        } else {
                            Mismatch::Numbers(clash)
                        };
                        found.push(mismatch.between(Some(&ours.piece), Some(&run.piece)));
                    }
                }
                (_, gap) => found.push(self.unbacked(run, gap)),
            }
        }
    }

    /// Of the views that a union has of some bytes, only the one that the host agrees with best counts.
    fn is_further_view(&self, index: usize, backings: &[Backing]) -> bool {
        let run = &self.theirs[index];
        let is_paired = self.pairing.on_host(run.owner).is_some();

        // Two views that each lack a counterpart may be one that was renamed, whatever else agrees.
        if let Some((Clash::Name, ours)) = backings[index].clash
            && !is_paired
            && self.pairing.in_kernel(ours.owner).is_none()
            && self.is_read(run)
        {
            return false;
        }

        let rank = |index: usize| {
            let run = &self.theirs[index];
            let severity = if self.pairing.is_settled_in_kernel(run.owner) {
                None
            } else {
                backings[index].severity()
            };
            (self.pairing.on_host(run.owner).is_none(), severity, !self.is_read(run), index)
        };
        self.theirs.iter().enumerate().any(|(other, view)| {
            overlaps(&view.bytes, &run.bytes)
                && (!is_paired || view.owner == run.owner)
                && rank(other) < rank(index)
        })
    }

    fn is_read(&self, run: &Run) -> bool {
        run.piece.reading.min(self.kernel[run.owner].reading) == Reading::Surely
    }

    /// For a run of the kernel's, of which the host has nothing at `gap`.
    fn unbacked(&self, run: &Run, gap: Option<usize>) -> Disagreement {
        let partner = self.pairing.on_host(run.owner).map(|owner| &self.host[owner]);
        let is_fourth_lane = run.piece.layout.number().is_some_and(|number| number.lanes() == 4)
            && gap == Some(run.bytes.end - run.width);

        let mismatch = match partner {
            _ if is_fourth_lane => Mismatch::FourthLane,
            Some(_) => Mismatch::Longer,
            None => Mismatch::OnlyInKernel { is_read: self.is_read(run) },
        };
        mismatch.between(partner, Some(&run.piece))
    }

    /// The host's members that the kernel lacks, whole or in part.
    fn add_unread(&self, backings: &[Backing], found: &mut Vec<Disagreement>) {
        let mut reported = None;
        for run in self.open_on_host() {
            if reported == Some(run.owner) || is_covered(run, &self.host[run.owner], &self.theirs) {
                continue;
            }

            let is_alias = self.ours.iter().any(|other| {
                overlaps(&other.bytes, &run.bytes)
                    && !std::ptr::eq(other, run)
                    && self.theirs.iter().any(|read| overlaps(&read.bytes, &other.bytes))
            });
            let mut clashes = backings.iter().filter_map(|backing| backing.clash);
            let is_explained =
                clashes.any(|(clash, ours)| ours.owner == run.owner && clash >= Clash::RawBytes);

            if !is_alias && !is_explained {
                reported = Some(run.owner);
                found.push(Mismatch::OnlyOnHost.between(Some(&run.piece), None));
            }
        }
    }
}

impl Backing<'_> {
    fn severity(&self) -> Option<Clash> {
        self.clash.map(|(clash, _)| clash).max(self.gap.map(|_| Clash::Width))
    }
}

/// Compares each byte of `theirs` with the host's run that suits it best, the partner's if it has
/// the byte.
fn backing<'a>(theirs: &Run, host: &'a [Run], partner: Option<usize>) -> Backing<'a> {
    let near: Vec<&Run> = host.iter().filter(|ours| overlaps(&ours.bytes, &theirs.bytes)).collect();
    let mut backing = Backing { clash: None, gap: None };
    let mut at = theirs.bytes.start;
    while at < theirs.bytes.end {
        let covering = near.iter().filter(|ours| ours.bytes.contains(&at));
        let Some(ours) =
            covering.min_by_key(|ours| (Some(ours.owner) != partner, clash(ours, theirs)))
        else {
            backing.gap.get_or_insert(at);
            at = near
                .iter()
                .map(|ours| ours.bytes.start)
                .filter(|start| *start > at)
                .min()
                .unwrap_or(usize::MAX);
            continue;
        };
        if let Some(clash) =
            clash(ours, theirs).filter(|clash| Some(*clash) > backing.clash.map(|(worst, _)| worst))
        {
            backing.clash = Some((clash, ours));
        }
        at = ours.bytes.end;
    }
    // A block of bytes may stand for a whole record, with its padding.
    if backing.clash.is_some_and(|(clash, _)| clash == Clash::RawBytes) && is_raw(theirs) {
        backing.gap = None;
    }
    backing
}

/// Whether the kernel has every byte of `run`. The spare lane of a vector of three counts if the
/// vector starts within the same member, `owner`.
fn is_covered(run: &Run, owner: &Piece, kernel: &[Run]) -> bool {
    let reach = |theirs: &Run| {
        if owner.bytes().contains(&theirs.bytes.start) {
            theirs.piece.bytes()
        } else {
            theirs.bytes.clone()
        }
    };
    let mut near: Vec<Range<usize>> =
        kernel.iter().map(reach).filter(|bytes| overlaps(bytes, &run.bytes)).collect();
    near.sort_by_key(|bytes| bytes.start);
    let end = near.iter().fold(run.bytes.start, |end, bytes| {
        if bytes.start <= end { end.max(bytes.end) } else { end }
    });
    end >= run.bytes.end
}
