//! The offsets of a record's members. For each one, libclang walks every use of every inner type,
//! which for deeply shared types never ends.

use clang::{Entity, EntityKind};

use crate::model::layout::Placer;

/// A few seconds of libclang's walking.
const MAX_VISITS: usize = 1 << 28;
/// What costs no time to speak of.
const FEW_VISITS: usize = 1 << 20;

/// The offsets in bits, or `None` where that would take too long. `unfolded` counts the members at
/// every depth, and `is_plain` says that the record has no base, virtual method or bit-field.
pub(super) fn in_bits(
    record: Entity,
    members: &[Entity],
    unfolded: usize,
    is_plain: bool,
    is_hurried: bool,
) -> Option<Vec<usize>> {
    let visits = unfolded.saturating_mul(members.len());
    let ask = || members.iter().map(|member| member.get_offset_of_field().ok()).collect();
    let placed = (visits > FEW_VISITS && is_plain).then(|| without_attributes(record, members));
    placed
        .flatten()
        .or_else(|| (visits <= if is_hurried { FEW_VISITS } else { MAX_VISITS }).then(ask)?)
}

/// `#pragma pack` counts as an attribute, and `-fpack-struct` shows in the record's alignment.
fn without_attributes(record: Entity, members: &[Entity]) -> Option<Vec<usize>> {
    if record.has_attributes() || members.iter().any(Entity::has_attributes) {
        return None;
    }
    let record_align = record.get_type()?.get_alignof().ok()?;
    let mut placer = Placer::new(record.get_kind() == EntityKind::UnionDecl, false, None);
    let place = |member: &Entity| {
        let ty = member.get_type()?;
        let align = ty.get_alignof().ok().filter(|align| *align <= record_align)?;
        placer.place(ty.get_sizeof().ok()?, align, None, None).checked_mul(8)
    };
    members.iter().map(place).collect()
}
