//! From variables, through their typed pointers, to the objects that hold an address.

use std::collections::{HashSet, VecDeque};
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use super::entries::EntryId;
use super::host_type::{Count, HostType, Link, POINTER_SIZE};
use super::memory::{Memory, PAGE_SIZE};
use super::modules::Module;
use super::places::Place;
use crate::model::layout::{Extent, Layout, NamedPart, Shape};

/// As from a closure to `this`, to a `unique_ptr`'s object, and to its vector's elements.
const MAX_POINTERS: usize = 4;
const MAX_OBJECTS: usize = 1 << 15;
/// Of one array whose elements hold pointers.
const MAX_ELEMENTS: u64 = 1024;
/// A longer container is one that was never constructed.
const MAX_CONTAINER_BYTES: u64 = 1 << 40;

/// A variable that a search starts from.
pub(super) struct Root {
    pub name: String,
    pub module: Module,
    /// The position of the activation whose parameter it is.
    pub parameter_of: Option<usize>,
}

/// One way to explain the address.
pub(super) struct Found {
    pub root: Rc<Root>,
    pub part: NamedPart,
    /// How many pointers lead there.
    pub distance: usize,
    pub proof: Proof,
    /// The addresses of the array that holds it, and its stride.
    pub array: Option<(Range<u64>, u64)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Proof {
    /// It lies within a variable or a container.
    Declared,
    /// It lies within the object that a pointer leads to.
    Pointer,
    /// It lies further on in that object's block of the heap.
    Block,
}

struct Object {
    root: Rc<Root>,
    place: Place,
    ty: Arc<HostType>,
    distance: usize,
}

pub(super) struct Search<'a, 'b> {
    memory: &'a mut Memory<'b>,
    address: u64,
    size: usize,
    pending: VecDeque<Object>,
    visited: HashSet<(u64, usize)>,
    pub found: Vec<Found>,
}

impl<'a, 'b> Search<'a, 'b> {
    pub fn new(memory: &'a mut Memory<'b>, address: u64, size: usize) -> Self {
        let (pending, visited, found) = Default::default();
        Self { memory, address, size, pending, visited, found }
    }

    pub fn add_variable(&mut self, root: Root, ty: EntryId, place: Place) {
        let Some(ty) = root.module.file.types.get(ty) else { return };
        let root = Rc::new(root);

        let start = match place {
            Place::Home(start) => Some(start),
            // More bytes than it has would be those of the object that it is visiting.
            Place::Visiting(start) if self.size <= ty.layout.size() || ty.layout.size() == 0 => {
                Some(start)
            }
            Place::Visiting(_) | Place::Spread(_) => None,
        };
        if let Some(start) = start {
            self.explain(&root, 0, start, &ty, Extent::One);
        }
        self.pending.push_back(Object { root, place, ty, distance: 0 });
    }

    /// Follows the pointers of all that was added, the nearest first.
    pub fn follow_pointers(&mut self, max_distance: usize) {
        while let Some(object) = self.pending.pop_front() {
            if object.distance < max_distance.min(MAX_POINTERS) {
                for link in &object.ty.links {
                    self.follow(&object, link);
                }
            }
        }
    }

    fn follow(&mut self, object: &Object, link: &Link) -> Option<()> {
        let mut word_at = |offset, size| object.place.number(offset, size, self.memory);
        for condition in &link.conditions {
            let tag = word_at(condition.offset, condition.size)?;
            if condition.values.contains(&tag) != condition.is_among_them {
                return None;
            }
        }

        let start = word_at(link.offset, POINTER_SIZE).filter(|it| *it >= PAGE_SIZE as u64)?;
        let ty = object.root.module.file.types.get(link.target)?;
        let stride = ty.layout.size() as u64;
        let bytes = match link.count {
            Count::One | Count::Unknown => None,
            Count::At(offset) => word_at(offset, 8).map(|count| count.saturating_mul(stride)),
            Count::EndAt(offset) => word_at(offset, 8).map(|end| end.wrapping_sub(start)),
        };
        if bytes.is_some_and(|it| it > MAX_CONTAINER_BYTES || it.checked_rem(stride) != Some(0)) {
            return None;
        }

        let extent = match link.count {
            Count::One => Extent::One,
            _ => Extent::Element(bytes.filter(|bytes| *bytes > 0).map(|bytes| bytes as usize)),
        };
        let distance = object.distance + 1;
        self.explain(&object.root, distance, start, &ty, extent);

        if ty.links.is_empty() || stride == 0 {
            return None;
        }
        let count = match (bytes, link.count) {
            (Some(bytes), _) => bytes / stride,
            (None, Count::One) => 1,
            (None, _) => self.memory.block_size(start).map_or(1, |bytes| (bytes / stride).max(1)),
        };
        for index in 0..count.min(MAX_ELEMENTS) {
            let start = start.checked_add(index * stride)?;
            if self.visited.len() < MAX_OBJECTS
                && self.visited.insert((start, ty.layout.identity()))
            {
                let (root, ty) = (object.root.clone(), ty.clone());
                self.pending.push_back(Object { root, place: Place::Home(start), ty, distance });
            }
        }
        Some(())
    }

    /// Notes the parts at the address, if it lies in what starts at `start`.
    fn explain(
        &mut self,
        root: &Rc<Root>,
        distance: usize,
        start: u64,
        ty: &HostType,
        extent: Extent,
    ) {
        let Some(offset) = self.address.checked_sub(start) else { return };

        // After a container's element comes the next.
        if !matches!(extent, Extent::Element(Some(_)))
            && let Some(end) = ty.open_end()
            && offset >= end.offset as u64
        {
            let region = Region {
                start: start + end.offset as u64,
                element: end.element,
                extent: Extent::Element(None),
                block: start,
            };
            self.explain_within(root, distance, &region);
            if end.is_sure {
                return;
            }
        }

        let (element, extent) = match ty.layout.shape() {
            Shape::Array(element, _) if extent == Extent::One => {
                (element, Extent::Element(Some(ty.layout.size())))
            }
            _ => (&ty.layout, extent),
        };
        self.explain_within(root, distance, &Region { start, element, extent, block: start });
    }

    /// For a region that does not start after the address.
    fn explain_within(&mut self, root: &Rc<Root>, distance: usize, region: &Region) -> Option<()> {
        let stride = region.element.size() as u64;
        let offset = self.address - region.start;
        let within = offset.checked_rem(stride)?;
        let (proof, bytes) = match region.extent {
            Extent::Element(Some(bytes)) => (Proof::Declared, bytes as u64),
            _ if distance == 0 => (Proof::Declared, stride),
            Extent::Element(None) if offset >= stride => {
                (Proof::Block, self.rest_of_block(region)?)
            }
            _ => (Proof::Pointer, stride),
        };
        if offset - within + stride > bytes {
            return None;
        }

        let extent = match region.extent {
            Extent::Element(Some(bytes)) => {
                Extent::Element(Some(bytes - (offset - within) as usize))
            }
            other => other,
        };
        let whole = NamedPart { name: root.name.clone(), layout: region.element.clone(), extent };
        let array = (bytes > stride).then(|| (region.start..region.start + bytes, stride));
        for part in whole.parts_at(within as usize, self.size) {
            self.found.push(Found {
                root: root.clone(),
                part,
                distance,
                proof,
                array: array.clone(),
            });
        }
        Some(())
    }

    fn rest_of_block(&mut self, region: &Region) -> Option<u64> {
        let end = region.block.checked_add(self.memory.block_size(region.block)?)?;
        let holds_call = self.address.checked_add(self.size as u64)? <= end;
        if holds_call { end.checked_sub(region.start) } else { None }
    }
}

/// One object, or several of one type.
struct Region<'a> {
    start: u64,
    element: &'a Layout,
    extent: Extent,
    /// Where its block of the heap would start.
    block: u64,
}
