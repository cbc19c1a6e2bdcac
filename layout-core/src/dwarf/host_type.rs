//! A type of the host's: its layout, and the pointers within it.

use super::entries::EntryId;
use crate::model::layout::{CType, Layout, Shape};

/// An array of many pointers is followed only this far.
const MAX_LINKS: usize = 4096;

pub(super) const POINTER_SIZE: usize = 8;

#[derive(Clone)]
pub(super) struct HostType {
    pub layout: Layout,
    pub links: Vec<Link>,
}

/// A typed pointer. Offsets count from the start of the type that holds it.
#[derive(Clone)]
pub(super) struct Link {
    pub offset: usize,
    pub target: EntryId,
    pub count: Count,
    /// In a Rust enum, all that must hold for the pointer to be there.
    pub conditions: Vec<Condition>,
}

/// How many objects a pointer leads to.
#[derive(Clone, Copy)]
pub(super) enum Count {
    One,
    Unknown,
    /// The number is at this offset.
    At(usize),
    /// A pointer to their end is at this offset.
    EndAt(usize),
}

/// Whether the tag at `offset` is one of `values`, or is not.
#[derive(Clone)]
pub(super) struct Condition {
    pub offset: usize,
    pub size: usize,
    pub values: Vec<u64>,
    pub is_among_them: bool,
}

/// A last member that may stand for an array of any length.
pub(super) struct OpenEnd<'a> {
    pub offset: usize,
    pub element: &'a Layout,
    /// An array of one may be just that, as `int pad[1]` is.
    pub is_sure: bool,
}

impl HostType {
    pub fn plain(layout: Layout) -> Self {
        Self { layout, links: Vec::new() }
    }

    pub fn opaque(size: usize, name: String) -> Option<Self> {
        Layout::opaque(size, CType::Other(name)).ok().map(Self::plain)
    }

    pub fn array(&self, len: usize) -> Option<Self> {
        let mut array = Self::plain(Layout::array(self.layout.clone(), len).ok()?);
        if !self.links.is_empty() {
            for index in 0..len.min(MAX_LINKS / self.links.len()) {
                append(&mut array.links, &self.links, index * self.layout.size());
            }
        }
        Some(array)
    }

    pub fn open_end(&self) -> Option<OpenEnd<'_>> {
        let (offset, last) = match self.layout.members() {
            [_, .., last] => (last.offset, &last.layout),
            _ => (0, &self.layout),
        };
        match last.shape() {
            Shape::Array(element, 0) => Some(OpenEnd { offset, element, is_sure: true }),
            Shape::Array(element, 1) if offset > 0 => {
                Some(OpenEnd { offset, element, is_sure: false })
            }
            _ => None,
        }
    }
}

/// Adds the links of a part that lies at `offset`.
pub(super) fn append(links: &mut Vec<Link>, of_part: &[Link], offset: usize) {
    let room = MAX_LINKS.saturating_sub(links.len());

    for mut link in of_part.iter().take(room).cloned() {
        link.offset += offset;
        if let Count::At(at) | Count::EndAt(at) = &mut link.count {
            *at += offset;
        }
        for condition in &mut link.conditions {
            condition.offset += offset;
        }
        links.push(link);
    }
}
