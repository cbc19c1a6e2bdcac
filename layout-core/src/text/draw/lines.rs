//! What both drawings say about a type.

use crate::model::layout::map::{BestOrder, Map, Stretch};

/// One line of a drawing.
pub struct Line<'a> {
    pub offset: usize,
    pub size: usize,
    /// `None` for a hole.
    pub member: Option<(usize, &'a Stretch)>,
}

pub fn headline(map: &Map) -> String {
    format!(
        "{} bytes, aligned to {}, {} wasted ({:.0}%)",
        map.size,
        map.align,
        map.wasted,
        100.0 * map.wasted_share
    )
}

pub fn advice(map: &Map) -> Option<String> {
    let BestOrder { members, size, saves, .. } = map.best_order.as_ref()?;
    Some(format!("In the order {} it takes {size} bytes, {saves} fewer.", members.join(", ")))
}

/// Members and holes, by offset.
pub fn lines(map: &Map) -> Vec<Line<'_>> {
    let members = map.members.iter().enumerate().map(|(index, member)| Line {
        offset: member.offset,
        size: member.size,
        member: Some((index, member)),
    });
    let mut lines: Vec<Line> = members
        .chain(map.holes.iter().map(|hole| Line {
            offset: hole.offset,
            size: hole.size,
            member: None,
        }))
        .collect();
    lines.sort_by_key(|line| line.offset);
    lines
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
