//! Which members are padding: those that are named so, unless the kernel's code reads them.

use super::pieces::{Piece, overlaps};
use crate::model::layout::{Reading, names};

/// Marks the members of two records that are data in spite of their names.
pub(super) fn mark_data(host: &mut [Piece], kernel: &mut [Piece]) {
    for theirs in kernel.iter_mut().filter(|theirs| theirs.is_padding()) {
        if theirs.reading == Reading::Unknown
            && host.iter().any(|ours| may_both_be_data(ours, theirs))
        {
            theirs.reading = Reading::Perhaps;
        }
    }

    let read = Vec::from_iter(kernel.iter().filter(|theirs| theirs.is_read_in_spite_of_its_name()));
    for ours in host.iter_mut().filter(|ours| ours.is_padding()) {
        let is_read = |theirs: &&Piece| {
            let data = theirs.offset..theirs.offset + theirs.layout.data_size();
            theirs.key() == ours.key() || overlaps(&data, &ours.bytes())
        };
        if read.iter().any(is_read) {
            ours.reading = Reading::Surely;
        }
    }
}

/// The paths of the kernel's members that only their names make padding, where the host has
/// nothing like them.
pub(super) fn presumed<'a>(host: &'a [Piece], kernel: &'a [Piece]) -> impl Iterator<Item = String> {
    let is_presumed = |theirs: &&Piece| {
        let is_alike = |ours: &Piece| {
            ours.bytes() == theirs.bytes() && ours.layout.to_string() == theirs.layout.to_string()
        };
        theirs.reading == Reading::Unknown && theirs.is_padding() && !host.iter().any(is_alike)
    };
    kernel.iter().filter(is_presumed).map(|theirs| theirs.path.clone())
}

/// One number that both sides call `padding` may be a convolution's, and no kernel is there to
/// tell. Nobody calls data `pad0` or `_pad`.
fn may_both_be_data(ours: &Piece, theirs: &Piece) -> bool {
    let name = &theirs.name;
    let is_filler = name.starts_with('_') || name.ends_with(|c: char| c.is_ascii_digit());
    let are_numbers = ours.layout.number().is_some() && theirs.layout.number().is_some();
    !is_filler && are_numbers && names::of_member(name) == ours.key()
}
