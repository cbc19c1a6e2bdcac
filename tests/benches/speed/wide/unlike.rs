//! A second set of records, to show whether speed carries over. Do not tune anything to them.

use bytemuck::{Pod, Zeroable};
use cl_layout::ClStruct;

use crate::records::{Derived, Record, flag, plain_record};

/// Bits that no branch predictor can learn.
fn noise(index: u32) -> u32 {
    let mixed = index.wrapping_mul(0x9e37_79b9);
    (mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b) >> 8
}

#[derive(ClStruct, Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Sample {
    taps: [i16; 5],
}

plain_record!(Sample, "five shorts", |index: u32| Self {
    taps: [0, 3, 6, 9, 12].map(|by| (index >> by) as i16)
});

#[derive(ClStruct, Clone, Copy, PartialEq)]
pub struct Cell {
    is_wet: bool,
    key: u64,
    level: u16,
    #[cl(vector)]
    flow: [f32; 2],
    kind: u8,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct CellTwin([u8; 8], u64, [u16; 4], [f32; 2], [u8; 8]);

impl Record for Cell {
    const NAME: &str = "mixed widths";
    type Twin = CellTwin;
    type Way = Derived;

    fn new(index: u32) -> Self {
        let bits = noise(index);
        let (key, flow) = (u64::from(index) << 20, [index as f32, 0.5]);
        Self { is_wet: bits & 1 == 1, key, level: bits as u16, flow, kind: index as u8 }
    }

    fn to_twin(&self) -> CellTwin {
        let padded = |byte: u8| u64::from(byte).to_le_bytes();
        let level = [self.level, 0, 0, 0];
        CellTwin(padded(self.is_wet.into()), self.key, level, self.flow, padded(self.kind))
    }

    fn from_twin(twin: &CellTwin) -> Option<Self> {
        let is_wet = flag(twin.0[0])?;
        Some(Self { is_wet, key: twin.1, level: twin.2[0], flow: twin.3, kind: twin.4[0] })
    }
}

#[derive(ClStruct, Clone, Copy, PartialEq)]
pub struct Track {
    parent: Option<u64>,
    layer: Option<u16>,
    energy: f32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct TrackTwin([u64; 2], [u16; 2], f32);

impl Record for Track {
    const NAME: &str = "two random `Option`s";
    type Twin = TrackTwin;
    type Way = Derived;

    fn new(index: u32) -> Self {
        let bits = noise(index);
        Self {
            parent: (bits & 3 != 0).then_some(index.into()),
            layer: (bits & 4 != 0).then_some(bits as u16),
            energy: index as f32,
        }
    }

    fn to_twin(&self) -> TrackTwin {
        TrackTwin(
            self.parent.map_or([0; 2], |parent| [1, parent]),
            self.layer.map_or([0; 2], |layer| [1, layer]),
            self.energy,
        )
    }

    fn from_twin(twin: &TrackTwin) -> Option<Self> {
        Some(Self {
            parent: flag(twin.0[0] as u8)?.then_some(twin.0[1]),
            layer: flag(twin.1[0] as u8)?.then_some(twin.1[1]),
            energy: twin.2,
        })
    }
}

#[derive(ClStruct, Clone, Copy, PartialEq)]
pub enum Message {
    Stop,
    Seek(u64),
    Paint { color: u32, area: [u32; 7] },
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct MessageTwin([u32; 2], [u32; 8]);

impl Record for Message {
    const NAME: &str = "random variants";
    type Twin = MessageTwin;
    type Way = Derived;

    fn new(index: u32) -> Self {
        let paint = Self::Paint { color: index, area: [!index; 7] };
        [Self::Stop, Self::Seek(u64::from(index) << 9), paint][noise(index) as usize % 3]
    }

    fn to_twin(&self) -> MessageTwin {
        match *self {
            Self::Stop => Zeroable::zeroed(),
            Self::Seek(to) => MessageTwin([1, 0], bytemuck::cast([to, 0, 0, 0])),
            Self::Paint { color, area: [a, b, c, d, e, f, g] } => {
                MessageTwin([2, 0], [color, a, b, c, d, e, f, g])
            }
        }
    }

    fn from_twin(twin: &MessageTwin) -> Option<Self> {
        let [color, area @ ..] = twin.1;
        match twin.0[0] {
            0 => Some(Self::Stop),
            1 => Some(Self::Seek(bytemuck::cast([color, area[0]]))),
            2 => Some(Self::Paint { color, area }),
            _ => None,
        }
    }
}
