//! A record with an enum with data and an option, and the `match` loops that it spares a person.

use bytemuck::{Pod, Zeroable};
use cl_layout::ClStruct;

use crate::records::{Derived, Record, flag};

#[derive(ClStruct, Clone, Copy, PartialEq)]
enum Shape {
    Point,
    Ball(f32),
    Slab {
        #[cl(vector)]
        size: [f32; 3],
        is_hollow: bool,
    },
}

#[derive(ClStruct, Clone, Copy, PartialEq)]
pub struct Collider {
    shape: Shape,
    mass: f32,
    parent: Option<u32>,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ColliderTwin {
    tag: [u32; 4],
    numbers: [f32; 4],
    is_hollow: [u8; 16],
    mass: f32,
    has_parent: [u8; 4],
    parent: [u32; 2],
}

impl Record for Collider {
    const NAME: &str = "enums with data";
    type Twin = ColliderTwin;
    type Way = Derived;

    /// Variants come in runs, so that mispredicted branches do not hide the rest of the cost.
    fn new(index: u32) -> Self {
        let size = index as f32;
        let slab = Shape::Slab { size: [size, 1.0, 2.0], is_hollow: index % 2 == 1 };
        let shape = [Shape::Point, Shape::Ball(size), slab][index as usize / 64 % 3];
        Self { shape, mass: size + 1.0, parent: (index % 256 < 192).then_some(index) }
    }

    fn to_twin(&self) -> ColliderTwin {
        let mut twin = ColliderTwin { mass: self.mass, ..Zeroable::zeroed() };
        match self.shape {
            Shape::Point => {}
            Shape::Ball(radius) => (twin.tag[0], twin.numbers[0]) = (1, radius),
            Shape::Slab { size: [x, y, z], is_hollow } => {
                twin.tag[0] = 2;
                twin.numbers = [x, y, z, 0.0];
                twin.is_hollow[0] = is_hollow.into();
            }
        }
        if let Some(parent) = self.parent {
            (twin.has_parent[0], twin.parent[0]) = (1, parent);
        }
        twin
    }

    fn from_twin(twin: &ColliderTwin) -> Option<Self> {
        let [x, y, z, _] = twin.numbers;
        let shape = match twin.tag[0] {
            0 => Shape::Point,
            1 => Shape::Ball(x),
            2 => Shape::Slab { size: [x, y, z], is_hollow: flag(twin.is_hollow[0])? },
            _ => return None,
        };
        Some(Self {
            shape,
            mass: twin.mass,
            parent: flag(twin.has_parent[0])?.then_some(twin.parent[0]),
        })
    }
}
