//! Members as runs of numbers, and what is wrong with reading one run as another.

use std::ops::Range;

use crate::check::pieces::Piece;
use crate::check::report::problems::Clash;
use crate::model::layout::{CType, Shape};
use crate::model::types::{Number, Scalar};

/// How many parts of one member are visited. Only arrays of records that are shaped differently on
/// the two sides come near it.
const MAX_VISITS: usize = 4096;

/// Numbers of one type without a gap, or something that has no known parts.
pub(super) struct Run {
    pub piece: Piece,
    /// The index of the member that it is part of.
    pub owner: usize,
    /// Without the spare lane of a vector of three.
    pub bytes: Range<usize>,
    /// One lane, if these are numbers.
    pub lane: Option<Number>,
    pub width: usize,
}

/// The runs of `pieces`, and the pieces that have too many. One of those, or one that `is_settled`,
/// is a single run without known parts.
pub(super) fn runs_of(
    pieces: &[Piece],
    is_settled: impl Fn(usize) -> bool,
) -> (Vec<Run>, Vec<&Piece>) {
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

pub(super) fn clash(ours: &Run, theirs: &Run) -> Option<Clash> {
    match clash_of_types(ours, theirs) {
        None | Some(Clash::Signedness | Clash::Pointer)
            if !ours.piece.is_named_like(&theirs.piece) =>
        {
            Some(Clash::Name)
        }
        other => other,
    }
}

fn clash_of_types(ours: &Run, theirs: &Run) -> Option<Clash> {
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
        // C has no other way to write a `half` than as its bits.
        (Some(a), Some(b)) if ours.width == 2 && !is_bfloat(ours) && !is_bfloat(theirs) => {
            return [a, b]
                .iter()
                .any(|lane| lane.scalar() == Scalar::Short)
                .then_some(Clash::Signedness);
        }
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
pub(super) fn is_raw(run: &Run) -> bool {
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

fn is_enum(run: &Run) -> bool {
    matches!(run.piece.layout.dimensions().0.shape(), Shape::Enum(..))
}
