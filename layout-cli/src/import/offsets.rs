//! The offsets of a record's members. libclang walks every use of every inner type for each one, so
//! it is asked only where an attribute or an option can have moved them.

use clang::{Entity, EntityKind};

/// A few seconds of libclang's walking.
const MAX_VISITS: usize = 1 << 28;

/// `None` where that would take too long. `unfolded` counts the members at every depth.
pub fn of(record: Entity, members: &[Entity], unfolded: usize) -> Option<Vec<usize>> {
    let ask = |member: &Entity| Some(member.get_offset_of_field().ok()? / 8);
    without_attributes(record, members).or_else(|| {
        let is_affordable = unfolded.saturating_mul(members.len()) <= MAX_VISITS;
        is_affordable.then(|| members.iter().map(ask).collect())?
    })
}

/// `#pragma pack` counts as an attribute, and `-fpack-struct` shows in the record's alignment.
fn without_attributes(record: Entity, members: &[Entity]) -> Option<Vec<usize>> {
    if record.has_attributes() || members.iter().any(Entity::has_attributes) {
        return None;
    }
    let record_align = record.get_type()?.get_alignof().ok()?;
    let mut end = 0_usize;
    let place = |member: &Entity| {
        let ty = member.get_type()?;
        let align = ty.get_alignof().ok().filter(|align| *align <= record_align)?;
        let offset = end.checked_next_multiple_of(align)?;
        if record.get_kind() != EntityKind::UnionDecl {
            end = offset.checked_add(ty.get_sizeof().ok()?)?;
        }
        Some(offset)
    };
    members.iter().map(place).collect()
}
