//! Derived types that the host and device tests share.

#![allow(missing_docs)]

use cl_layout::ClStruct;

#[derive(ClStruct, Clone, Copy, Debug, PartialEq)]
#[repr(i16)]
pub enum Mode {
    Off = -2,
    Slow = 0,
    Fast = 700,
}

#[derive(ClStruct, Clone, Copy, Debug, PartialEq)]
pub struct Part(pub u8, pub i64);

/// rustc reorders it, and every device has it larger than the host does.
#[derive(ClStruct, Clone, Copy, Debug, PartialEq)]
pub struct Body {
    pub tag: u8,
    #[cl(vector)]
    pub pos: [f32; 3],
    pub is_on: bool,
    pub grid: [[u16; 2]; 3],
    pub parts: [Part; 2],
    pub mode: Mode,
    #[cl(vector)]
    pub corners: [[i32; 3]; 2],
}

impl Body {
    /// A value in which all members differ, and depend on `index`.
    pub fn new(index: usize) -> Self {
        let n = index as i32;
        Self {
            tag: index as u8,
            pos: [n as f32, 0.5, -(n as f32)],
            is_on: index % 3 == 1,
            grid: [[1, 2], [3, index as u16], [5, 6]],
            parts: [Part(7, -8), Part(9, i64::from(n) << 33)],
            mode: [Mode::Off, Mode::Slow, Mode::Fast][index % 3],
            corners: [[10, 11, 12], [13, 14, -n]],
        }
    }

    pub fn many(count: usize) -> Vec<Self> {
        (0..count).map(Self::new).collect()
    }

    /// OpenCL C that is true if `b` is `Body::new(n)`, by every member's name.
    pub const IS_NUMBER_N: &str = "b.tag == (uchar)n && all(b.pos == (float3)(n, 0.5f, -n)) && b.is_on == (n % 3 == 1)
        && b.grid[0][1] == 2 && b.grid[1][1] == (ushort)n && b.grid[2][0] == 5
        && b.parts[0]._0 == 7 && b.parts[0]._1 == -8 && b.parts[1]._0 == 9 && b.parts[1]._1 == (long)n << 33
        && b.mode == (n % 3 == 0 ? Mode_Off : n % 3 == 1 ? Mode_Slow : Mode_Fast)
        && all(b.corners[0] == (int3)(10, 11, 12)) && all(b.corners[1] == (int3)(13, 14, -n))";
}

/// The same bytes on both sides, with no padding.
#[derive(ClStruct, Clone, Copy, Debug, PartialEq)]
#[repr(C)]
#[cl(zero_copy)]
pub struct Pair {
    pub key: u32,
    pub value: f32,
}

/// It has a field that stays on the host and owns memory.
#[derive(ClStruct, Clone, Debug, PartialEq)]
pub struct Labelled {
    pub id: u32,
    #[cl(skip)]
    pub label: String,
    pub is_seen: bool,
}
