//! What there is to say about one type's bytes.

use std::collections::{BTreeMap, VecDeque};

use cl_layout::Layout;
use cl_layout::types::{RecordKind, Type};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Map {
    pub name: String,
    pub size: usize,
    pub align: usize,
    /// Holes, spare lanes and the padding within inner types.
    pub wasted: usize,
    pub wasted_share: f64,
    pub members: Vec<Stretch>,
    pub holes: Vec<Hole>,
    pub best_order: Option<BestOrder>,
}

#[derive(Serialize, Deserialize)]
pub struct Stretch {
    pub name: String,
    #[serde(rename = "type")]
    pub type_name: String,
    pub offset: usize,
    pub size: usize,
    /// The padding within the member.
    pub wasted: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Hole {
    pub offset: usize,
    pub size: usize,
}

#[derive(Serialize, Deserialize)]
pub struct BestOrder {
    pub members: Vec<String>,
    pub size: usize,
    pub saves: usize,
}

/// One line of a drawing.
pub struct Line<'a> {
    pub offset: usize,
    pub size: usize,
    /// `None` for a hole.
    pub member: Option<(usize, &'a Stretch)>,
}

impl Map {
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
        let (mut holes, mut end) = (Vec::new(), 0);
        for (offset, size) in
            members.iter().map(|member| (member.offset, member.size)).chain([(layout.size(), 0)])
        {
            holes.extend((offset > end).then(|| Hole { offset: end, size: offset - end }));
            end = end.max(offset + size);
        }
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

    pub fn headline(&self) -> String {
        format!(
            "{} bytes, aligned to {}, {} wasted ({:.0}%)",
            self.size,
            self.align,
            self.wasted,
            100.0 * self.wasted_share
        )
    }

    pub fn advice(&self) -> Option<String> {
        let BestOrder { members, size, saves } = self.best_order.as_ref()?;
        Some(format!("In the order {} it takes {size} bytes, {saves} fewer.", members.join(", ")))
    }

    /// Members and holes, by offset.
    pub fn lines(&self) -> Vec<Line<'_>> {
        let members = self.members.iter().enumerate().map(|(index, member)| Line {
            offset: member.offset,
            size: member.size,
            member: Some((index, member)),
        });
        let mut lines: Vec<Line> = members
            .chain(self.holes.iter().map(|hole| Line {
                offset: hole.offset,
                size: hole.size,
                member: None,
            }))
            .collect();
        lines.sort_by_key(|line| line.offset);
        lines
    }
}

impl Line<'_> {
    /// The bytes that are drawn as data.
    pub fn data(&self) -> usize {
        self.member.map_or(0, |(_, member)| member.size - member.wasted)
    }

    pub fn label(&self) -> String {
        match self.member {
            None => "(hole)".to_owned(),
            Some((_, Stretch { name, type_name, wasted: 0, .. })) => format!("{name}: {type_name}"),
            Some((_, Stretch { name, type_name, wasted, .. })) => {
                format!("{name}: {type_name} ({wasted} unused)")
            }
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
        let (mut members, mut end) = (Vec::new(), 0_usize);
        while let Some((align, waiting)) = by_align
            .iter_mut()
            .rev()
            .filter(|(_, waiting)| !waiting.is_empty())
            .min_by_key(|(align, _)| end.next_multiple_of(**align))
        {
            let member = waiting.pop_front()?;
            end = end.next_multiple_of(*align) + member.layout.size();
            members.push(member.label().to_owned());
        }
        let size = end.next_multiple_of(layout.align());
        (size < layout.size()).then(|| Self { members, size, saves: layout.size() - size })
    }
}
