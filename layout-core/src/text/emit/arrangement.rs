//! The members and padding that make a C compiler give a record its layout.

use crate::error::Result;
use crate::model::layout::{Placer, Rules};
use crate::model::types::{Field, Record, RecordKind};
use crate::text::emit::Padding;

pub(super) struct Arrangement<'a> {
    pub slots: Vec<Slot<'a>>,
    pub packed: bool,
    pub align: usize,
}

pub(super) enum Slot<'a> {
    /// With its offset.
    Field(&'a Field, usize),
    Padding(usize),
}

impl<'a> Arrangement<'a> {
    pub fn of(record: &'a Record, padding: Padding, rules: &mut Rules) -> Result<Self> {
        let (members, placed) = rules.place(record)?;
        let mut ordered: Vec<_> = record.fields.iter().zip(members).collect();
        ordered.sort_by_key(|(_, member)| member.offset);

        let needs_filling = |end: usize, wanted: usize, align: usize| {
            wanted > end && (padding == Padding::Explicit || wanted != end.next_multiple_of(align))
        };
        let (mut slots, mut end) = (Vec::new(), 0);
        for (field, member) in ordered {
            if needs_filling(
                end,
                member.offset,
                Placer::member_align(placed.packed, member.layout.align(), field.align),
            ) {
                slots.push(Slot::Padding(member.offset - end));
            }
            slots.push(Slot::Field(field, member.offset));
            end = end.max(member.end());
        }
        if needs_filling(end, placed.size, placed.align) {
            slots.push(Slot::Padding(if record.kind == RecordKind::Union {
                placed.size
            } else {
                placed.size - end
            }));
        }
        Ok(Self { slots, packed: placed.packed, align: placed.align })
    }
}
