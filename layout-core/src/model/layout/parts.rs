//! Which part of a layout a range of bytes stands for.

use super::{Layout, Member, Shape};
use crate::error::Result;
use crate::model::types::{Number, RecordKind};

/// A variable, a member or an element.
#[derive(Clone)]
pub(crate) struct NamedPart {
    pub name: String,
    pub layout: Layout,
    pub extent: Extent,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Extent {
    One,
    /// Some members of a struct, as a struct of their own.
    Members,
    /// An element. If its array's end is known, it comes after this many bytes.
    Element(Option<usize>),
}

impl NamedPart {
    /// The outermost part that starts at `offset` and that `size` bytes fill, or else the innermost
    /// that starts there. A union has one for each member. With a `size` of 0, any element will do.
    pub fn parts_at(&self, offset: usize, size: usize) -> Vec<Self> {
        /// Unions of unions multiply.
        const MAX_STEPS: usize = 4096;

        let mut found = Vec::new();
        let mut pending = vec![(self.clone(), offset)];
        for _ in 0..MAX_STEPS {
            let Some((part, offset)) = pending.pop() else { return found };

            if offset == 0 && part.is_filled_by(size) {
                found.push(part);
            } else if let Some(members) = part.members_filled_by(offset, size) {
                found.push(members);
            } else {
                pending.extend(part.inner_at(offset).into_iter().rev());
            }
        }
        Vec::new()
    }

    fn is_filled_by(&self, size: usize) -> bool {
        let is_element = matches!(self.extent, Extent::Element(_));
        match self.layout.shape() {
            // A row is an element only if there are several.
            Shape::Array(..) => is_element && size > self.layout.size(),
            Shape::Number(number) | Shape::Enum(number, _) if number.lanes() == 1 => true,
            _ => size >= self.layout.size() || (size == 0 && is_element),
        }
    }

    /// Two or more members of a struct, if the bytes are just those.
    fn members_filled_by(&self, offset: usize, size: usize) -> Option<Self> {
        let end = offset.checked_add(size).filter(|end| *end <= self.layout.size())?;
        let Shape::Record(name, RecordKind::Struct, all) = self.layout.shape() else { return None };

        let mut members = Vec::new();
        for member in all.iter().filter(|member| member.offset < end && offset < member.end()) {
            members.push(Member { offset: member.offset.checked_sub(offset)?, ..member.clone() });
        }
        if members.len() < 2 || members.iter().all(|member| member.offset > 0) {
            return None;
        }

        let shape = Shape::Record(format!("part of {name}"), RecordKind::Struct, members);
        let layout = Layout::new(shape, size, 1).ok()?.with_origin(self.layout.origin().clone());
        Some(Self { name: self.name.clone(), layout, extent: Extent::Members })
    }

    /// The parts one level down that hold the byte at `offset`, each with that byte's offset in it.
    fn inner_at(&self, offset: usize) -> Vec<(Self, usize)> {
        let element = match self.layout.shape() {
            Shape::Array(element, _) => Some(element.clone()),
            Shape::Number(number) if number.lanes() > 1 => Layout::of_number(number.lane()).ok(),
            _ => None,
        };
        if let Some(layout) = element.filter(|element| element.size() > 0) {
            let within = offset % layout.size();
            let end = match self.extent {
                Extent::Element(end) => end,
                Extent::One | Extent::Members => Some(self.layout.size()),
            };
            let extent = Extent::Element(end.map(|end| end.saturating_sub(offset - within)));
            return vec![(Self { name: self.name.clone(), layout, extent }, within)];
        }

        let members = self.layout.members().iter();
        let holders = members.filter(|member| (member.offset..member.end()).contains(&offset));
        Vec::from_iter(holders.map(|member| {
            let name = member.name.as_ref().unwrap_or(&self.name).clone();
            let part = Self { name, layout: member.layout.clone(), extent: Extent::One };
            (part, offset - member.offset)
        }))
    }
}

impl Layout {
    pub(crate) fn of_number(number: Number) -> Result<Self> {
        Self::new(Shape::Number(number), number.size(), number.size())
    }
}
