//! A kernel's types, as a language without a derive needs to know them.

use std::collections::HashMap;

use crate::error::{Result, error};
use crate::model::layout::{CType, Layout, Member, Origin, Reading, Shape, TypeConverter, names};
use crate::model::types::{RecordKind, Type};
use crate::source::Outline;

/// The type that states the measured layout of the parameter `place`, if all of it is known.
pub(crate) fn value_type(layout: &Layout, place: &str) -> Option<Type> {
    TypeConverter::default().convert(&with_parts_changed(layout, &describable).ok()?, place).ok()
}

/// Whether a value need not have a member of this name. A convolution's `pad` is data.
pub(crate) fn may_leave_out(outline: &Outline, name: &str) -> bool {
    names::is_padding(name) && outline.reading(None, name) < Reading::Perhaps
}

/// The layout of one of our declarations, with the members that the program's code reads.
pub(crate) fn as_read_by(outline: &Outline, layout: &Layout) -> Result<Layout> {
    with_parts_changed(layout, &|part| {
        let Shape::Record(name, kind, members) = part.shape() else { return Ok(part.clone()) };
        let record = outline.declared(name).and_then(|ty| ty.record.as_deref());

        let mut members = members.clone();
        for member in &mut members {
            member.reading = outline.reading(record, member.c_name.as_deref().unwrap_or_default());
        }
        reshaped(part, Shape::Record(name.clone(), *kind, members))
    })
}

type Change<'a> = &'a dyn Fn(&Layout) -> Result<Layout>;

/// Rebuilds `layout` from the inside out. What does not change keeps its identity.
pub(crate) fn with_parts_changed(layout: &Layout, change: Change) -> Result<Layout> {
    fn visit(layout: &Layout, change: Change, done: &mut HashMap<usize, Layout>) -> Result<Layout> {
        if let Some(known) = done.get(&layout.identity()) {
            return Ok(known.clone());
        }
        let mut shape = layout.shape().clone();
        let parts = match &mut shape {
            Shape::Array(element, _) => vec![element],
            Shape::Record(_, _, members) => {
                members.iter_mut().map(|member| &mut member.layout).collect()
            }
            _ => Vec::new(),
        };
        let mut has_changed = false;
        for part in parts {
            let changed = visit(part, change, done)?;
            has_changed |= changed.identity() != part.identity();
            *part = changed;
        }
        let result = if has_changed { change(&reshaped(layout, shape)?) } else { change(layout) }?;
        done.insert(layout.identity(), result.clone());
        Ok(result)
    }
    visit(layout, change, &mut HashMap::new())
}

fn reshaped(layout: &Layout, shape: Shape) -> Result<Layout> {
    Ok(Layout::new(shape, layout.size(), layout.align())?.with_origin(layout.origin().clone()))
}

/// A measured layout in the form that a `Type` can have, with the same members in the same places.
fn describable(layout: &Layout) -> Result<Layout> {
    match layout.shape() {
        // As an integer, it would take a number for its bits.
        Shape::Number(_) if layout.origin().c_type == Some(CType::Bfloat16) => {
            Err(error!(Type, "no type stands for `__nv_bfloat16`").help("give its bits"))
        }
        // Its constants were not measured.
        Shape::Enum(number, _) => reshaped(layout, Shape::Number(*number)),
        Shape::Record(name, kind, members) => {
            let mut members = members.clone();
            // The members of anonymous unions are found as the record's own, which is then a union
            // whose members do not all start at its start.
            for member in &mut members {
                if *kind == RecordKind::Union && member.offset > 0 {
                    let holder =
                        Shape::Record(name.clone(), RecordKind::Struct, vec![member.clone()]);
                    *member = Member::new(None, 0, Layout::new(holder, member.end(), 1)?);
                }
            }
            // Without holes, a member that was not found is only another view of those that were.
            let is_partial = layout.origin().is_partial && !layout.holes().is_empty();
            let record = reshaped(layout, Shape::Record(name.clone(), *kind, members))?;
            Ok(record.with_origin(Origin { is_partial, ..layout.origin().clone() }))
        }
        _ => Ok(layout.clone()),
    }
}
