//! Structs, classes and unions, and the libraries' types that stand for something simpler.

use std::sync::Arc;

use super::entries::Entry;
use super::host_type::{Condition, Count, HostType, Link, append};
use crate::model::layout::{CType, Language, Layout, Member, Origin, SIZE_LIMIT, Shape, overlap};
use crate::model::types::{Number, RecordKind};

/// Gives the type of a member.
pub(super) type TypeOf<'a> = &'a dyn Fn(&Entry) -> Option<Arc<HostType>>;

/// The members that hold a `std::vector`'s start and end, in libstdc++ and in libc++.
const VECTOR_ENDS: [[&str; 2]; 2] = [["_M_start", "_M_finish"], ["__begin_", "__end_"]];

#[derive(Default)]
struct Parts {
    members: Vec<Member>,
    links: Vec<Link>,
    is_partial: bool,
}

pub(super) fn record(entry: &Entry, name: String, type_of: TypeOf) -> Option<HostType> {
    let size = entry.size(gimli::DW_AT_byte_size)?;
    let children = entry.children();
    if let Some(variants) = children.iter().find(|it| it.tag() == gimli::DW_TAG_variant_part) {
        let links = links_of_variants(variants, type_of).unwrap_or_default();
        return Some(HostType { links, ..HostType::opaque(size, name)? });
    }

    let mut parts = Parts::default();
    for child in &children {
        let is_static = child.own(gimli::DW_AT_declaration).is_some();
        if matches!(child.tag(), gimli::DW_TAG_member | gimli::DW_TAG_inheritance) && !is_static {
            parts.is_partial |= parts.add(child, type_of).is_none();
        }
    }
    parts.members.sort_by_key(|member| member.offset);

    let is_union = entry.tag() == gimli::DW_TAG_union_type;
    // Nothing says which of a union's members is there.
    if is_union && parts.members.len() > 1 {
        parts.links.clear();
    }
    if let Some(link) = parts.as_container(&name, &children) {
        parts.links = vec![link];
    }

    let layout = match parts.as_simpler(&name, size, is_union, entry.is_rust()) {
        Some(layout) => layout,
        None => {
            let is_union = is_union || overlap(&parts.members).is_some();
            let kind = if is_union { RecordKind::Union } else { RecordKind::Struct };
            let widest = parts.members.iter().map(|member| member.layout.align()).max();
            let language = if entry.is_rust() { Language::Rust } else { Language::C };

            let origin = Origin { language, is_partial: parts.is_partial, ..Origin::default() };
            let shape = Shape::Record(name, kind, parts.members);
            Layout::new(shape, size, widest.unwrap_or(1)).ok()?.with_origin(origin)
        }
    };
    Some(HostType { layout, links: parts.links })
}

impl Parts {
    /// `None` for a virtual base, or a member whose type is not described.
    fn add(&mut self, member: &Entry, type_of: TypeOf) -> Option<()> {
        let name = member.name();
        if let Some(width) = member.size(gimli::DW_AT_bit_size) {
            let first = first_bit(member, width)?;
            let size = first.checked_add(width)?.div_ceil(8) - first / 8;
            let layout = Layout::opaque(size, CType::Other("bit-field".to_owned())).ok()?;
            self.members.extend(name.map(|name| Member::new(Some(&name), first / 8, layout)));
            return Some(());
        }

        let (offset, ty) = (offset_of(member)?, type_of(&member.ty()?)?);
        append(&mut self.links, &ty.links, offset);

        let is_partial = ty.layout.origin().is_partial;
        match ty.layout.shape() {
            Shape::Record(_, _, inherited) if member.tag() == gimli::DW_TAG_inheritance => {
                let moved = |it: &Member| Member { offset: offset + it.offset, ..it.clone() };
                self.members.extend(inherited.iter().map(moved));
                self.is_partial |= is_partial;
            }
            Shape::Record(..) | Shape::Opaque if ty.layout.data_size() == 0 && !is_partial => {}
            _ if member.tag() == gimli::DW_TAG_inheritance => {
                self.members.push(Member::new(Some("base"), offset, ty.layout.clone()));
            }
            _ => self.members.push(Member::new(name.as_deref(), offset, ty.layout.clone())),
        }
        Some(())
    }

    fn offset(&self, name: &str) -> Option<usize> {
        Some(self.members.iter().find(|member| member.label() == name)?.offset)
    }

    /// The one link of a vector or a slice. Its other pointers lead past its elements.
    fn as_container(&self, name: &str, children: &[Entry]) -> Option<Link> {
        let link_at = |member| {
            let offset = self.offset(member)?;
            self.links.iter().find(|link| link.offset == offset).cloned()
        };

        for [start, end] in VECTOR_ENDS {
            if let (Some(link), Some(end)) = (link_at(start), self.offset(end)) {
                return Some(Link { count: Count::EndAt(end), ..link });
            }
        }
        if let (Some(link), Some(len)) = (link_at("data_ptr"), self.offset("length")) {
            return Some(Link { count: Count::At(len), ..link });
        }
        if !name.starts_with("Vec<") {
            return None;
        }

        // Rust's `Vec` holds a pointer to bytes.
        let element = children.iter().find(|it| it.tag() == gimli::DW_TAG_template_type_parameter);
        let count = Count::At(self.offset("buf").and(self.offset("len"))?);
        Some(Link { target: element?.ty()?.id, count, ..self.links.first()?.clone() })
    }

    fn as_simpler(&self, name: &str, size: usize, is_union: bool, is_rust: bool) -> Option<Layout> {
        let first = self.members.first().filter(|first| first.layout.size() == size)?;

        match (first.label(), first.layout.shape()) {
            // `cl_float4` and its kin are unions of many views.
            ("s", Shape::Array(lane, count)) if is_union => {
                let lane = lane.number().filter(|number| number.lanes() == 1)?;
                Layout::of_number(Number::new(lane.scalar(), *count).ok()?).ok()
            }
            (_, Shape::Array(..)) if name.starts_with("array<") => Some(first.layout.clone()),
            ("__0" | "value", _) if is_rust && self.members.len() == 1 => {
                Some(first.layout.clone())
            }
            _ => None,
        }
    }
}

fn offset_of(member: &Entry) -> Option<usize> {
    match member.own(gimli::DW_AT_data_member_location) {
        None => Some(0),
        Some(_) => member.size(gimli::DW_AT_data_member_location).filter(|it| *it < SIZE_LIMIT),
    }
}

fn first_bit(member: &Entry, width: usize) -> Option<usize> {
    if let Some(first) = member.size(gimli::DW_AT_data_bit_offset) {
        return Some(first);
    }

    // DWARF 4 counts from the highest bit of the storage unit.
    let end = offset_of(member)?.checked_add(member.size(gimli::DW_AT_byte_size)?)?;
    end.checked_mul(8)?.checked_sub(member.size(gimli::DW_AT_bit_offset)?)?.checked_sub(width)
}

/// The pointers in a Rust enum, each with the tag under which it is there.
fn links_of_variants(part: &Entry, type_of: TypeOf) -> Option<Vec<Link>> {
    let tag = match part.referenced(gimli::DW_AT_discr) {
        Some(tag) => Some((offset_of(&tag)?, type_of(&tag.ty()?)?.layout.size())),
        None => None,
    };
    let mut variants = part.children();
    variants.retain(|child| child.tag() == gimli::DW_TAG_variant);
    let value_of = |variant: &Entry| variant.number(gimli::DW_AT_discr_value);

    let mut links = Vec::new();
    for variant in &variants {
        let first = links.len();
        for member in variant.children() {
            append(&mut links, &type_of(&member.ty()?)?.links, offset_of(&member)?);
        }

        let Some((offset, size)) = tag else { continue };
        let (values, is_among_them) = match value_of(variant) {
            Some(value) => (vec![value], true),
            None => (variants.iter().filter_map(value_of).collect(), false),
        };
        let condition = Condition { offset, size, values, is_among_them };
        links[first..].iter_mut().for_each(|link| link.conditions.push(condition.clone()));
    }
    Some(links)
}
