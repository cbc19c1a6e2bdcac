//! A target's rules: the layout of a type as a pure function of it.

use std::collections::HashMap;

use super::placer::{Placed, Placer};
use super::{Layout, Member, Shape};
use crate::error::{Result, error};
use crate::model::types::{Field, Kind, Record, RecordKind, Scalar, Target, Type};

/// Predicts layouts, and remembers them so that a shared inner type is laid out once. The default
/// is for OpenCL.
#[derive(Debug, Default)]
pub struct Rules {
    target: Target,
    known: HashMap<Type, Layout>,
}

impl Rules {
    /// The rules of `target`.
    pub fn new(target: Target) -> Self {
        Self { target, known: HashMap::new() }
    }

    /// The layout that `ty` means. See [`Layout::predicted`].
    pub fn layout(&mut self, ty: &Type) -> Result<Layout> {
        if let Some(layout) = self.known.get(ty) {
            return Ok(layout.clone());
        }
        let layout = match ty.kind() {
            Kind::Number(number) if number.scalar() == Scalar::LongDouble => {
                let device = if self.target == Target::Cuda { "CUDA" } else { "OpenCL" };
                return Err(
                    error!(Type, "no {device} device has `long double`").help("use `double`")
                );
            }
            Kind::Number(number) => {
                let (size, align) = self.target.size_and_align(number.scalar(), number.lanes());
                Layout::new(Shape::Number(*number), size, align)?
            }
            Kind::Enum(definition) => {
                let repr = definition.repr;
                Layout::new(Shape::Enum(repr, definition.clone()), repr.size(), repr.size())?
            }
            Kind::Array(element, len) => Layout::array(self.layout(element)?, *len)?,
            Kind::Alias(name, target) => {
                self.layout(target).map_err(|error| error.within(format_args!("`{name}`")))?
            }
            Kind::Record(record) => self.record(record)?,
        };
        self.known.insert(ty.clone(), layout.clone());
        Ok(layout)
    }

    /// `record` as a type that states no more than it must: offsets and a size that the rules
    /// give anyway are dropped, and `packed` replaces them where it means the same.
    #[doc(hidden)]
    pub fn simplified(&mut self, record: Record) -> Result<Type> {
        let stated = Type::record(record.clone())?;
        self.layout(&stated)?;
        let (members, placed) = self.place(&record)?;
        let unstated = |field: &Field| Field { offset: None, ..field.clone() };
        let mut plain = Record {
            fields: record.fields.iter().map(unstated).collect(),
            packed: placed.packed,
            size: None,
            ..record.clone()
        };
        let (plain_members, plain_placed) = self.place(&plain)?;
        if members.iter().zip(&plain_members).any(|(a, b)| a.offset != b.offset) {
            return Ok(stated);
        }
        plain.size = (plain_placed.size != placed.size).then_some(placed.size);
        Type::record(plain)
    }

    pub(crate) fn place(&mut self, record: &Record) -> Result<(Vec<Member>, Placed)> {
        let align = match (record.kind, record.fields.first().map(|field| field.ty.kind())) {
            (RecordKind::Complex, Some(Kind::Number(part))) => {
                Some(self.target.complex_align(part.scalar()))
            }
            _ => record.align,
        };
        let mut placer = Placer::new(record.kind == RecordKind::Union, record.packed, align);
        let mut members = Vec::with_capacity(record.fields.len());
        for (index, field) in record.fields.iter().enumerate() {
            let layout = check_offset(record.kind, field)
                .and_then(|()| self.layout(&field.ty))
                .map_err(|error| {
                    error
                        .within(format_args!("`{}.{}`", record.name, field.label()))
                        .on_field(index)
                })?;
            let offset = placer.place(layout.size(), layout.align(), field.align, field.offset);
            let c_name = field.name.as_deref().map(|name| self.target.member_name(name));
            members.push(Member {
                name: field.name.clone(),
                c_name,
                ..Member::new(None, offset, layout)
            });
        }
        Ok((members, placer.finish(record.size)))
    }

    fn record(&mut self, record: &Record) -> Result<Layout> {
        let name = &record.name;
        let (members, Placed { size, align, .. }) = self.place(record)?;
        if size >= super::SIZE_LIMIT {
            return Err(super::too_large().within(format_args!("`{name}`")));
        }
        if !size.is_multiple_of(align) {
            return Err(error!(
                Type,
                "`{name}` has size {size}, which is no multiple of its alignment {align}"
            )
            .help("change the size, or drop `align`"));
        }
        Layout::new(Shape::Record(name.clone(), record.kind, members), size, align)
    }
}

fn check_offset(parent: RecordKind, field: &Field) -> Result<()> {
    match (field.offset, field.align) {
        (Some(1..), _) if parent == RecordKind::Union => {
            Err(error!(Type, "a member of a union starts at offset 0")
                .help("wrap it in a struct that has the offset"))
        }
        (Some(offset), Some(align)) if !offset.is_multiple_of(align) => {
            Err(error!(Type, "offset {offset} is no multiple of the alignment {align}")
                .help("change the offset, or drop `align`"))
        }
        _ => Ok(()),
    }
}
