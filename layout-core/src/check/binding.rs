//! Holding an argument from another language against the type that a kernel takes.

use std::collections::HashMap;

use super::fit::misreadings;
use crate::check::report::{Finding, Rule};
use crate::error::{Result, error};
use crate::model::layout::{CType, Layout, Member, Origin, Shape, TypeConverter, is_padding};
use crate::model::types::{RecordKind, Type};
use crate::probe::member_count::may_hide_members;
use crate::source::Files;

/// What a parameter holds, or points to.
pub(crate) struct Taken<'a> {
    pub name: &'a str,
    pub layout: &'a Layout,
    pub is_value: bool,
    /// The program's.
    pub files: &'a Files,
}

impl Taken<'_> {
    /// For a value, or an array's elements. If those come in rows of `row`, a row may be a vector.
    /// Gives what could not be shown to be right.
    pub fn check(&self, mut given: Layout, row: Option<usize>) -> Result<Option<String>> {
        let wanted = with_parts_changed(self.layout, &|part| self.with_reads(part))?;
        let is_scalar = given.number().is_some_and(|number| number.lanes() == 1);
        let holds_several = wanted.number().is_some_and(|number| number.lanes() > 1)
            || matches!(wanted.shape(), Shape::Array(..));
        if let Some(len) = row.filter(|_| is_scalar && holds_several) {
            given = Layout::array(given, len)?;
        }
        let is_harmless = |finding: &Finding| {
            matches!(finding.rule, Some(Rule::Name | Rule::ExtraMember | Rule::NotCompared))
        };
        let (warnings, errors): (Vec<_>, Vec<_>) =
            misreadings(&given, &wanted).into_iter().partition(is_harmless);
        let Some(first) = errors.first() else {
            let is_unknown = |finding: &Finding| finding.rule == Some(Rule::NotCompared);
            if may_hide_members(&wanted) || warnings.iter().any(is_unknown) {
                let cause =
                    "it was not compared in full, as not all members of its type can be found";
                return Ok(Some(format!("{cause}; a macro may declare them")));
            }
            // The fourth lane of a row is the padding of a vector of three.
            let first = warnings.first().filter(|_| wanted.number().is_none());
            return Ok(first.map(Finding::to_string));
        };
        let Self { name, is_value, .. } = *self;
        let what = if is_value { "" } else { "an array of " };
        let cause = match wanted.shape() {
            Shape::Record(..) if !given.members().is_empty() && is_value => {
                error!(Argument, "the kernel would misread this value as `{name}`: {first}")
                    .help("pass a dict, or a record of the dtype that `dtypes_from` gives")
            }
            Shape::Record(..) if !given.members().is_empty() => {
                error!(Argument, "the kernel would misread these records as `{name}`: {first}")
                    .help("upload them with `to_device`, and the dtype that `dtypes_from` gives")
            }
            _ if first.found.contains("byte order") => {
                error!(Argument, "{what}`{given}` was given in the other byte order")
                    .help("convert it, as `to_device` does")
            }
            _ => error!(Argument, "{what}`{given}` was given for `{name}`").help(if is_value {
                "pass the type that the kernel takes, or a Python number"
            } else {
                "pass the type that the kernel takes; to reinterpret an array, pass its `.data`"
            }),
        };
        Err(cause)
    }

    /// Marks the members of a record that are data in spite of their names.
    fn with_reads(&self, layout: &Layout) -> Result<Layout> {
        let Shape::Record(name, kind, members) = layout.shape() else { return Ok(layout.clone()) };
        let mut members = members.clone();
        for member in &mut members {
            if is_padding(member.label()) && !is_unread_padding(self.files, member.label()) {
                member.is_read = Some(true);
            }
        }
        reshaped(layout, Shape::Record(name.clone(), *kind, members))
    }
}

/// The type that states the measured layout of the parameter `place`, if all of it is known.
pub(crate) fn value_type(layout: &Layout, place: &str) -> Option<Type> {
    TypeConverter::default().convert(&with_parts_changed(layout, &describable).ok()?, place).ok()
}

/// Whether a member has a name like padding, and the program's text never reads one of that name.
/// A convolution's `pad` is data.
pub(crate) fn is_unread_padding(files: &Files, name: &str) -> bool {
    is_padding(name) && !files.all.iter().any(|file| reads_member(&file.part.text, name))
}

/// Whether `text` has `.name` or `->name`, other than to assign to it.
fn reads_member(text: &str, name: &str) -> bool {
    text.match_indices(name).any(|(start, _)| {
        let before = &text[..start];
        let after = &text[start + name.len()..];
        let is_whole_word = !after.starts_with(|c: char| c.is_alphanumeric() || c == '_');
        let next = after.trim_start();
        let is_assigned = next.starts_with('=') && !next.starts_with("==");
        (before.ends_with('.') || before.ends_with("->")) && is_whole_word && !is_assigned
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
