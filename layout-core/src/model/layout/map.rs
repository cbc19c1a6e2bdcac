//! Where a type's bytes go: members, holes, and an order that wastes less.
//!
//! These types serialize to the JSON that `cl-layout show --format json` prints.

use std::collections::{BTreeMap, VecDeque};

use super::{Layout, Placer};
use crate::model::types::{RecordKind, Type};

/// The members and holes of one type.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Map {
    /// The type's name.
    pub name: String,
    /// Its size in bytes.
    pub size: usize,
    /// Its alignment in bytes.
    pub align: usize,
    /// The bytes of holes, spare lanes and the padding within inner types.
    pub wasted: usize,
    /// Those bytes as a share of the size.
    pub wasted_share: f64,
    /// The members, by offset.
    pub members: Vec<Stretch>,
    /// The gaps between and after them.
    pub holes: Vec<Hole>,
    /// An order of the members that takes fewer bytes, if there is one.
    pub best_order: Option<BestOrder>,
}

/// The bytes of one member.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Stretch {
    /// The member's name.
    pub name: String,
    /// Its type as C names it.
    #[cfg_attr(feature = "serde", serde(rename = "type"))]
    pub type_name: String,
    /// Its offset in bytes.
    pub offset: usize,
    /// Its size in bytes.
    pub size: usize,
    /// The padding within it.
    pub wasted: usize,
}

/// Bytes that no member takes.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Hole {
    /// The first of them.
    pub offset: usize,
    /// How many they are.
    pub size: usize,
}

/// An order of a struct's members.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct BestOrder {
    /// Their names.
    pub members: Vec<String>,
    /// The struct's size in this order.
    pub size: usize,
    /// How many bytes fewer that is.
    pub saves: usize,
}

impl Map {
    /// The map of `layout`, which is one of `ty`.
    pub fn new(ty: &Type, layout: &Layout) -> Self {
        let stretch = |name: &str, offset: usize, part: &Layout| Stretch {
            name: name.to_owned(),
            type_name: part.to_string(),
            offset,
            size: part.size(),
            wasted: part.size() - part.data_size(),
        };
        let mut members: Vec<Stretch> = layout
            .named_members()
            .iter()
            .map(|member| stretch(member.label(), member.offset, &member.layout))
            .collect();
        if members.is_empty() {
            members.push(stretch(&ty.to_string(), 0, layout));
        }
        members.sort_by_key(|member| member.offset);
        let holes = layout
            .holes()
            .into_iter()
            .map(|hole| Hole { offset: hole.start, size: hole.len() })
            .collect();
        let (size, wasted) = (layout.size(), layout.size() - layout.data_size());
        let best_order = BestOrder::of(ty, layout);
        Self {
            name: ty.to_string(),
            size,
            align: layout.align(),
            wasted,
            wasted_share: wasted as f64 / size as f64,
            members,
            holes,
            best_order,
        }
    }
}

impl BestOrder {
    /// Takes next the member that needs the least padding, and of those the most aligned. Unless a
    /// member's alignment is raised beyond its size, that leaves no hole before the end.
    fn of(ty: &Type, layout: &Layout) -> Option<Self> {
        let record = ty.as_record().filter(|record| record.kind == RecordKind::Struct)?;
        let mut by_align: BTreeMap<usize, VecDeque<_>> = BTreeMap::new();
        for (field, member) in record.fields.iter().zip(layout.members()) {
            let own = if member.name.is_some() {
                member.layout.align()
            } else {
                Layout::predicted(&field.ty).ok()?.align()
            };
            by_align
                .entry(own.max(field.align.unwrap_or(1)).min(layout.align()))
                .or_default()
                .push_back(member);
        }
        let mut members = Vec::new();
        let mut placer = Placer::new(false, false, Some(layout.align()));
        while let Some((align, waiting)) = by_align
            .iter_mut()
            .rev()
            .filter(|(_, waiting)| !waiting.is_empty())
            .min_by_key(|(align, _)| placer.next_offset(**align))
        {
            let member = waiting.pop_front()?;
            placer.place(member.layout.size(), *align, None, None);
            members.push(member.label().to_owned());
        }
        let size = placer.finish(None).size;
        (size < layout.size()).then(|| Self { members, size, saves: layout.size() - size })
    }
}
