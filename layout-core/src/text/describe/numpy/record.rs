//! From a dtype's fields to a record, at the offsets that numpy gives them.

use std::collections::HashSet;

use super::{Dtype, Place, Reader};
use crate::error::{Error, Result, error};
use crate::model::layout::{Placed, Placer};
use crate::model::types::{ByteOrder, Field, Kind, Record, RecordKind, Type, c_name};
use crate::text::describe::value::Value;

/// A field as it was written.
pub(super) struct Entry<'a> {
    pub name: &'a str,
    pub title: Option<&'a str>,
    pub dtype: Dtype,
    pub offset: Option<usize>,
    pub value: &'a Value,
}

impl Reader<'_> {
    pub(super) fn record(
        &mut self,
        entries: Vec<Entry>,
        itemsize: Option<usize>,
        place: &Place,
    ) -> Result<Dtype> {
        check_titles(&entries)?;
        let mut fields = Vec::new();
        let mut sources = Vec::new();
        let mut placer = Placer::new(false, !place.aligned, None);
        for (index, entry) in entries.iter().enumerate() {
            let own_align = Placer::member_align(!place.aligned, entry.dtype.align, None);
            let offset = placer.place(entry.dtype.size, own_align, None, entry.offset);
            if !offset.is_multiple_of(own_align) {
                return Err(misaligned("offset", offset, own_align).at(&entry.value.span));
            }
            if !(entry.name.is_empty() && entry.dtype.is_void) {
                let name =
                    if entry.name.is_empty() { format!("f{index}") } else { entry.name.to_owned() };
                fields.push(Field {
                    offset: Some(offset),
                    ..Field::new(name, entry.dtype.ty.clone())
                });
                sources.push(entry.value);
            }
        }
        let Placed { size, align, .. } = placer.finish(None);
        let size = itemsize.unwrap_or(size);
        if !size.is_multiple_of(align) {
            return Err(misaligned("itemsize", size, align));
        }
        let is_titled = entries.first().is_some_and(|first| first.title == Some("x"));
        let ty = match pyopencl_vector(&fields, size).filter(|_| is_titled) {
            Some(vector) => vector,
            None => self.named_record(fields, size, place).map_err(|error| {
                match error.blamed_field().and_then(|index| sources.get(index)) {
                    Some(source) => error.at(&source.span),
                    None => error,
                }
            })?,
        };
        Ok(Dtype { ty, size, align, is_void: false })
    }

    fn named_record(&mut self, fields: Vec<Field>, size: usize, place: &Place) -> Result<Type> {
        let key = (fields, size);
        if let Some(known) = self.records.get(&key).filter(|_| !place.is_root) {
            return Ok(known.clone());
        }
        let mut name = place.type_name.clone();
        while !place.is_root && !self.taken.insert(c_name::global(&name)) {
            name += &self.taken.len().to_string();
        }
        let record =
            Record { size: Some(size), ..Record::new(name, RecordKind::Struct, key.0.clone()) };
        let record = super::unions::around_overlaps(record, &mut self.rules)?;
        let ty = self.rules.simplified(record)?;
        self.records.entry(key).or_insert_with(|| ty.clone());
        Ok(ty)
    }
}

/// numpy finds a field by its title too, so a title must be no other field's name or title.
fn check_titles(entries: &[Entry]) -> Result<()> {
    let mut taken: HashSet<&str> = entries.iter().map(|entry| entry.name).collect();
    for entry in entries {
        if let Some(title) = entry.title.filter(|title| !taken.insert(title)) {
            return Err(error!(Description, "the title `{title}` is a name or title already")
                .help("change or remove the title")
                .at(&entry.value.span));
        }
    }
    Ok(())
}

fn misaligned(what: &str, value: usize, align: usize) -> Error {
    error!(Description, "the {what} {value} is not a multiple of {align}, in an aligned dtype")
        .help(format!("change the {what}, or do not ask for alignment"))
}

/// pyopencl's vectors are records of `s0`, `s1` and so on, with `padding0` after three.
fn pyopencl_vector(fields: &[Field], size: usize) -> Option<Type> {
    let first = fields.first()?;
    let Kind::Number(lane) = first.ty.kind() else { return None };
    let lanes = fields.len() - usize::from(fields.len() == 4 && fields[3].label() == "padding0");
    let is_lane = |(index, field): (usize, &Field)| {
        field.ty == first.ty
            && field.offset == Some(index * lane.size())
            && (index == lanes || field.label() == format!("s{index}"))
    };
    let is_vector = lanes > 1
        && lane.lanes() == 1
        && lane.order() == ByteOrder::Little
        && size == lane.size() * lanes.next_power_of_two();
    Type::vector(lane.scalar(), lanes)
        .ok()
        .filter(|_| is_vector && fields.iter().enumerate().all(is_lane))
}
