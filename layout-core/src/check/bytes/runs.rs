//! Comparing what two sides have in the same bytes, whatever their structure.

use std::ops::Range;

use super::lanes;
use crate::check::enums;
use crate::check::options::Compare;
use crate::check::pieces::{Piece, overlaps};
use crate::check::report::problems::{Clash, Disagreement, Mismatch};
use crate::model::layout::{CType, Reading, Shape};
use crate::model::types::{Number, Scalar};

/// How many parts of one member are visited. Only arrays of records that are shaped differently on
/// the two sides come near it.
const MAX_VISITS: usize = 4096;

/// Numbers of one type without a gap, or something that has no known parts.
struct Run {
    piece: Piece,
    /// The index of the member that it is part of.
    owner: usize,
    /// Without the spare lane of a vector of three.
    bytes: Range<usize>,
    /// One lane, if these are numbers.
    lane: Option<Number>,
    width: usize,
}

/// How the host has one of the kernel's runs.
struct Backing<'a> {
    clash: Option<(Clash, &'a Run)>,
    /// The first byte for which the host has nothing.
    gap: Option<usize>,
}

/// `partners` and `is_settled` have an entry for each of the kernel's pieces: the host's piece that
/// it must agree with, and whether the two have been compared already.
pub(super) fn compare(
    host: &[Piece],
    kernel: &[Piece],
    partners: &[Option<usize>],
    is_settled: &[bool],
) -> Vec<Disagreement> {
    let mut found = Vec::new();
    let is_host_settled =
        |owner| (0..kernel.len()).any(|index| is_settled[index] && partners[index] == Some(owner));
    let (ours, host_overflow) = runs_of(host, is_host_settled);
    let (theirs, kernel_overflow) = runs_of(kernel, |owner| is_settled[owner]);
    let mut add = |mismatch, host: Option<&Piece>, kernel: Option<&Piece>| {
        found.push(Mismatch::between(mismatch, host, kernel));
    };
    host_overflow.iter().for_each(|piece| add(Mismatch::NotCompared, Some(piece), None));
    kernel_overflow.iter().for_each(|piece| add(Mismatch::NotCompared, None, Some(piece)));

    for run in theirs.iter().filter(|run| !is_settled[run.owner]) {
        if let Some(names) = lanes::out_of_order(&run.piece, ours.iter().map(|ours| &ours.piece)) {
            let first = ours.iter().find(|ours| ours.bytes.contains(&run.bytes.start));
            add(Mismatch::LaneOrder(names), first.map(|ours| &host[ours.owner]), Some(&run.piece));
        }
    }
    for run in ours.iter().filter(|run| !is_host_settled(run.owner)) {
        if let Some(names) =
            lanes::out_of_order(&run.piece, theirs.iter().map(|theirs| &theirs.piece))
        {
            let first = theirs.iter().find(|theirs| theirs.bytes.contains(&run.bytes.start));
            add(
                Mismatch::LaneOrder(names),
                Some(&run.piece),
                first.map(|theirs| &kernel[theirs.owner]),
            );
        }
    }

    let backings: Vec<Backing> =
        theirs.iter().map(|run| backing(run, &ours, partners[run.owner])).collect();
    let mut reported = None;
    for (index, (run, backing)) in theirs.iter().zip(&backings).enumerate() {
        // Of the views that a union has of some bytes, the one that the host agrees with best counts.
        let rank = |index: usize| {
            let owner = theirs[index].owner;
            (
                partners[owner].is_none(),
                backings[index].severity().filter(|_| !is_settled[owner]),
                index,
            )
        };
        let is_outranked = |other: usize| {
            let are_both_named = theirs[other].owner != run.owner && partners[run.owner].is_some();
            overlaps(&theirs[other].bytes, &run.bytes)
                && !are_both_named
                && rank(other) < rank(index)
        };
        if is_settled[run.owner] {
            continue;
        }
        if let Some(ours) =
            ours.iter().find(|ours| ours.bytes == run.bytes && !is_host_settled(ours.owner))
        {
            for problem in enums::of_members(&ours.piece.layout, &run.piece.layout, Compare::Bytes)
            {
                add(Mismatch::Constant(problem), Some(&ours.piece), Some(&run.piece));
            }
        }
        let severity = backing.severity();
        if severity.is_none()
            || reported == Some((run.owner, severity))
            || (0..theirs.len()).any(is_outranked)
        {
            continue;
        }
        reported = Some((run.owner, severity));
        match (backing.clash, backing.gap) {
            (Some((clash, ours)), gap) if clash.is_error() || gap.is_none() => {
                // Where the host's member is misplaced, that error explains this too.
                if !is_host_settled(ours.owner) {
                    add(Mismatch::Numbers(clash), Some(&ours.piece), Some(&run.piece));
                }
            }
            (_, gap) => {
                let is_fourth_lane =
                    run.piece.layout.number().is_some_and(|number| number.lanes() == 4)
                        && gap == Some(run.bytes.end - run.width);
                let is_read = run.piece.reading.min(kernel[run.owner].reading) == Reading::Surely;
                let mismatch = match partners[run.owner] {
                    _ if is_fourth_lane => Mismatch::FourthLane,
                    Some(_) => Mismatch::Longer,
                    None => Mismatch::OnlyInKernel { is_read },
                };
                add(mismatch, partners[run.owner].map(|owner| &host[owner]), Some(&run.piece));
            }
        }
    }

    let mut reported = None;
    for run in ours.iter().filter(|run| !is_host_settled(run.owner)) {
        let is_alias = || {
            ours.iter().any(|other| {
                overlaps(&other.bytes, &run.bytes)
                    && !std::ptr::eq(other, run)
                    && theirs.iter().any(|read| overlaps(&read.bytes, &other.bytes))
            })
        };
        let is_explained = || {
            let mut clashes = backings.iter().filter_map(|backing| backing.clash);
            clashes.any(|(clash, ours)| ours.owner == run.owner && clash >= Clash::RawBytes)
        };
        if reported != Some(run.owner)
            && !is_read(run, &host[run.owner], &theirs)
            && !is_alias()
            && !is_explained()
        {
            reported = Some(run.owner);
            add(Mismatch::OnlyOnHost, Some(&run.piece), None);
        }
    }
    found
}

impl Backing<'_> {
    fn severity(&self) -> Option<Clash> {
        self.clash.map(|(clash, _)| clash).max(self.gap.map(|_| Clash::Width))
    }
}

/// The runs of `pieces`, and the pieces that have too many. One of those, or one that `is_settled`,
/// is a single run without known parts.
fn runs_of(pieces: &[Piece], is_settled: impl Fn(usize) -> bool) -> (Vec<Run>, Vec<&Piece>) {
    let mut runs = Vec::new();
    let mut overflow = Vec::new();
    for (owner, piece) in pieces.iter().enumerate() {
        let start = runs.len();
        let mut visits_left = MAX_VISITS;
        if is_settled(owner) || add_runs(piece, owner, &mut runs, &mut visits_left).is_none() {
            runs.truncate(start);
            runs.push(Run {
                piece: piece.clone(),
                owner,
                bytes: piece.bytes(),
                lane: None,
                width: piece.layout.size(),
            });
            overflow.extend((!is_settled(owner)).then_some(piece));
        }
    }
    (runs, overflow)
}

fn add_runs(
    piece: &Piece,
    owner: usize,
    runs: &mut Vec<Run>,
    visits_left: &mut usize,
) -> Option<()> {
    *visits_left = visits_left.checked_sub(1)?;
    let element = piece.layout.dimensions().0;
    let has_gaps =
        element.size() != element.data_size() || matches!(element.shape(), Shape::Record(..));
    match piece.layout.shape() {
        Shape::Record(..) => {
            let mut members = piece.members().into_iter().filter(|member| !member.is_padding());
            members.try_for_each(|member| add_runs(&member, owner, runs, visits_left))
        }
        Shape::Array(_, len) if has_gaps => (0..*len)
            .try_for_each(|index| add_runs(&piece.element(index), owner, runs, visits_left)),
        _ => {
            let lane = element.number().map(Number::lane);
            let width = element.data_size() / element.number().map_or(1, Number::lanes);
            let bytes = piece.offset..piece.offset + piece.layout.data_size();
            runs.extend((!bytes.is_empty()).then(|| Run {
                piece: piece.clone(),
                owner,
                bytes,
                lane,
                width,
            }));
            Some(())
        }
    }
}

/// Holds each byte of `theirs` against the host's run that suits it best, the partner's if it has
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

fn clash(ours: &Run, theirs: &Run) -> Option<Clash> {
    let is_aligned = ours.width == theirs.width
        && ours.bytes.start.abs_diff(theirs.bytes.start).is_multiple_of(ours.width);
    let is_pointer = |run: &Run| run.piece.layout.dimensions().0.is_pointer();
    let is_integer = |run: &Run| run.lane.is_some_and(|lane| !lane.scalar().is_float());
    let holds_pointer = |run: &Run, pointer: &Run| {
        let element = run.piece.layout.dimensions().0;
        let is_plain_float =
            run.piece.layout.number().is_some_and(|number| number.lanes() == 1) && !is_integer(run);
        is_pointer(pointer)
            && !is_pointer(run)
            && !is_plain_float
            && run.bytes == pointer.bytes
            && (run.bytes.len() == pointer.width || element.size() == pointer.width)
    };
    let misread = match (ours.lane, theirs.lane) {
        _ if [ours, theirs].iter().any(|run| run.lane.is_none() && !is_pointer(run)) => {
            return Some(Clash::Unknown);
        }
        _ if holds_pointer(ours, theirs) || holds_pointer(theirs, ours) => {
            return Some(Clash::Pointer);
        }
        _ if !is_aligned => Clash::Width,
        (None, None) => return None,
        (None, _) | (_, None) if is_integer(ours) || is_integer(theirs) => {
            return Some(Clash::Pointer);
        }
        (Some(a), Some(b)) if a.order() != b.order() => return Some(Clash::ByteOrder),
        (Some(a), Some(b)) if is_integer(ours) == is_integer(theirs) => {
            let has_no_sign = |run: &Run| {
                run.lane.is_some_and(|lane| lane.scalar() == Scalar::Bool) || is_enum(run)
            };
            let differs = a.scalar().is_signed() != b.scalar().is_signed()
                && !has_no_sign(ours)
                && !has_no_sign(theirs);
            return differs.then_some(Clash::Signedness);
        }
        // C has no other way to write a `half`.
        _ if ours.width == 2 && !is_bfloat(ours) && !is_bfloat(theirs) => return None,
        _ => Clash::FloatAndInteger,
    };
    Some(if stands_for(ours, theirs) || stands_for(theirs, ours) {
        Clash::RawBytes
    } else {
        misread
    })
}

fn is_bfloat(run: &Run) -> bool {
    run.piece.layout.dimensions().0.origin().c_type == Some(CType::Bfloat16)
}

/// Whether `run` is an array of bytes, or of unsigned words.
fn is_raw(run: &Run) -> bool {
    let (element, shape) = run.piece.layout.dimensions();
    let Shape::Number(number) = element.shape() else { return false };
    let is_byte_or_word =
        matches!(number.scalar(), Scalar::Char | Scalar::UChar | Scalar::UInt | Scalar::ULong);
    !shape.is_empty() && number.lanes() == 1 && is_byte_or_word
}

/// Two runs that start together with as many numbers are one array, whose type has drifted.
fn stands_for(raw: &Run, other: &Run) -> bool {
    let is_same_array = raw.bytes.start == other.bytes.start
        && raw.bytes.len() / raw.width == other.bytes.len() / other.width;
    is_raw(raw)
        && !is_same_array
        && raw.bytes.start <= other.bytes.start
        && other.bytes.end <= raw.bytes.end
}

/// Whether the kernel has every byte of `run`. The spare lane of a vector of three counts if the
/// vector starts within the same member, `owner`.
fn is_read(run: &Run, owner: &Piece, kernel: &[Run]) -> bool {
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

fn is_enum(run: &Run) -> bool {
    matches!(run.piece.layout.dimensions().0.shape(), Shape::Enum(..))
}
