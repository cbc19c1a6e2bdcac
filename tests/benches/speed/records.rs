//! The records, each with the twin and the loop that a careful person would write by hand.

use bytemuck::{Pod, Zeroable};
use cl_layout::copy::Converter;
use cl_layout::describe::Description;
use cl_layout::internal::{Executor, convert_bytes};
use cl_layout::{Buffer, ClStruct, Device, Layout, Records, Type};

pub trait Record: Copy + PartialEq {
    const NAME: &str;
    type Twin: Pod;
    type Way: Way<Self>;

    fn new(index: u32) -> Self;
    fn to_twin(&self) -> Self::Twin;
    fn from_twin(twin: &Self::Twin) -> Option<Self>;

    /// `None` unless a person would pass the host's bytes to the driver as they are.
    fn as_bytes(_records: &mut [Self]) -> Option<&mut [u8]> {
        None
    }
}

/// As many as have `bytes` on the host.
pub fn many<R: Record>(bytes: usize) -> Vec<R> {
    (0..(bytes / size_of::<R>()) as u32).map(R::new).collect()
}

pub fn to_twins<R: Record>(records: &[R], twins: &mut [R::Twin]) {
    twins.iter_mut().zip(records).for_each(|(twin, record)| *twin = record.to_twin());
}

pub fn from_twins<R: Record>(twins: &[R::Twin], records: &mut [R]) {
    records
        .iter_mut()
        .zip(twins)
        .for_each(|(record, twin)| *record = R::from_twin(twin).expect("a valid record"));
}

pub fn flag(byte: u8) -> Option<bool> {
    (byte < 2).then_some(byte == 1)
}

/// How cl-layout moves a record: by its Rust type, or as described bytes.
pub trait Way<R> {
    type Element;
    fn zeroed(device: &Device, len: usize) -> cl_layout::Result<Buffer<Self::Element>>;
    fn write(buffer: &mut Buffer<Self::Element>, records: &[R]);
    fn read(buffer: &Buffer<Self::Element>, records: &mut [R]);
    fn encode(layout: &Layout, records: &[R], bytes: &mut [u8]);
    fn decode(layout: &Layout, bytes: &[u8], records: &mut [R]);
}

pub struct Derived;

impl<R: ClStruct + Clone> Way<R> for Derived {
    type Element = R;

    fn zeroed(device: &Device, len: usize) -> cl_layout::Result<Buffer<R>> {
        device.zeroed(len)
    }

    fn write(buffer: &mut Buffer<R>, records: &[R]) {
        buffer.write(records).unwrap();
    }

    fn read(buffer: &Buffer<R>, records: &mut [R]) {
        buffer.read(records).unwrap();
    }

    fn encode(layout: &Layout, records: &[R], bytes: &mut [u8]) {
        Converter::new(layout).unwrap().encode(records, bytes).unwrap();
    }

    fn decode(layout: &Layout, bytes: &[u8], records: &mut [R]) {
        Converter::new(layout).unwrap().decode(bytes, records).unwrap();
    }
}

fn three(index: u32) -> [f32; 3] {
    [index as f32, 0.5 - index as f32, (index % 977) as f32 + 0.25]
}

fn widen([x, y, z]: [f32; 3]) -> [f32; 4] {
    [x, y, z, 0.0]
}

fn narrow([x, y, z, _]: [f32; 4]) -> [f32; 3] {
    [x, y, z]
}

#[derive(ClStruct, Clone, Copy, PartialEq)]
pub struct Particle {
    #[cl(vector)]
    pub pos: [f32; 3],
    #[cl(vector)]
    pub vel: [f32; 3],
    pub mass: f32,
    pub id: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ParticleTwin([f32; 4], [f32; 4], f32, u32, [u32; 2]);

impl ParticleTwin {
    pub fn id(&self) -> u32 {
        self.3
    }
}

impl Record for Particle {
    const NAME: &str = "two float3";
    type Twin = ParticleTwin;
    type Way = Derived;

    fn new(index: u32) -> Self {
        Self { pos: three(index), vel: three(!index), mass: index as f32 + 1.0, id: index }
    }

    fn to_twin(&self) -> ParticleTwin {
        ParticleTwin(widen(self.pos), widen(self.vel), self.mass, self.id, [0; 2])
    }

    fn from_twin(twin: &ParticleTwin) -> Option<Self> {
        Some(Self { pos: narrow(twin.0), vel: narrow(twin.1), mass: twin.2, id: twin.3 })
    }
}

#[derive(ClStruct, Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Plain {
    low: [f32; 3],
    id: u32,
    high: [f32; 3],
    next: u32,
}

/// A record that is its own twin.
macro_rules! plain_record {
    ($type:ty, $name:literal, $new:expr) => {
        impl $crate::records::Record for $type {
            const NAME: &str = $name;
            type Twin = Self;
            type Way = $crate::records::Derived;

            fn new(index: u32) -> Self {
                $new(index)
            }

            fn to_twin(&self) -> Self {
                *self
            }

            fn from_twin(twin: &Self) -> Option<Self> {
                Some(*twin)
            }

            fn as_bytes(records: &mut [Self]) -> Option<&mut [u8]> {
                Some(bytemuck::cast_slice_mut(records))
            }
        }
    };
}
pub(crate) use plain_record;

plain_record!(f32, "floats", |index| index as f32);
plain_record!(Plain, "no conversion", |id: u32| Self {
    low: three(id),
    id,
    high: three(!id),
    next: !id
});

/// CUDA does not pad a `float3`, but it pads this as OpenCL does.
#[derive(ClStruct, Clone, Copy, PartialEq)]
pub struct Padded {
    id: u32,
    #[cl(vector)]
    pos: [f32; 4],
    vel: [f32; 3],
}

impl Record for Padded {
    const NAME: &str = "a padded float4";
    type Twin = [[f32; 4]; 3];
    type Way = Derived;

    fn new(id: u32) -> Self {
        Self { id, pos: widen(three(id)), vel: three(!id) }
    }

    fn to_twin(&self) -> Self::Twin {
        [[f32::from_bits(self.id), 0.0, 0.0, 0.0], self.pos, widen(self.vel)]
    }

    fn from_twin([id, pos, vel]: &Self::Twin) -> Option<Self> {
        Some(Self { id: id[0].to_bits(), pos: *pos, vel: narrow(*vel) })
    }
}

#[derive(ClStruct, Clone, Copy, PartialEq)]
pub struct Reading {
    id: u32,
    value: Option<f32>,
    weight: f32,
}

impl Record for Reading {
    const NAME: &str = "`Option`s";
    type Twin = [u32; 4];
    type Way = Derived;

    fn new(id: u32) -> Self {
        Self { id, value: (id % 256 < 192).then_some(id as f32), weight: 0.5 }
    }

    fn to_twin(&self) -> [u32; 4] {
        let value = self.value.map_or(0, f32::to_bits);
        [self.id, self.value.is_some().into(), value, self.weight.to_bits()]
    }

    fn from_twin(&[id, is_some, value, weight]: &[u32; 4]) -> Option<Self> {
        let value = flag(is_some as u8)?.then_some(f32::from_bits(value));
        Some(Self { id, value, weight: f32::from_bits(weight) })
    }
}

#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C, packed)]
pub struct BigEndian(u32, u8, u64, u32, u16);

pub struct Described;

impl Described {
    fn ty() -> Type {
        let descr = r#"[["id", ">u4"], ["flag", "u1"], ["time", ">i8"], ["value", ">f4"], ["channel", ">i2"]]"#;
        Description::parse(descr, "Event").unwrap().types()[0].clone()
    }
}

impl Way<BigEndian> for Described {
    type Element = Records;

    fn zeroed(device: &Device, len: usize) -> cl_layout::Result<Buffer<Records>> {
        device.zeroed_records(&Self::ty(), len)
    }

    fn write(buffer: &mut Buffer<Records>, records: &[BigEndian]) {
        buffer.write_bytes(0, bytemuck::cast_slice(records)).unwrap();
    }

    fn read(buffer: &Buffer<Records>, records: &mut [BigEndian]) {
        buffer.read_bytes(0, bytemuck::cast_slice_mut(records)).unwrap();
    }

    fn encode(layout: &Layout, records: &[BigEndian], bytes: &mut [u8]) {
        let stated = Layout::predicted(&Self::ty()).unwrap();
        convert_bytes((&stated, bytemuck::cast_slice(records)), (layout, bytes), Executor::best())
            .unwrap();
    }

    fn decode(layout: &Layout, bytes: &[u8], records: &mut [BigEndian]) {
        let stated = Layout::predicted(&Self::ty()).unwrap();
        convert_bytes(
            (layout, bytes),
            (&stated, bytemuck::cast_slice_mut(records)),
            Executor::best(),
        )
        .unwrap();
    }
}

impl Record for BigEndian {
    const NAME: &str = "packed big-endian";
    type Twin = Self;
    type Way = Described;

    fn new(index: u32) -> Self {
        Self(index, index as u8, u64::from(index) * 0x1_0203_0405, !index, index as u16)
    }

    fn to_twin(&self) -> Self {
        Self(
            self.0.swap_bytes(),
            self.1,
            self.2.swap_bytes(),
            self.3.swap_bytes(),
            self.4.swap_bytes(),
        )
    }

    fn from_twin(twin: &Self) -> Option<Self> {
        Some(twin.to_twin())
    }
}

#[derive(ClStruct, Clone, Copy, PartialEq)]
pub struct Nested {
    id: u32,
    #[cl(vector)]
    origin: [f32; 3],
    joints: [Particle; 31],
    scale: f32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct NestedTwin([u32; 4], [f32; 4], [ParticleTwin; 31], [f32; 4]);

impl Record for Nested {
    const NAME: &str = "nested, 1 KiB";
    type Twin = NestedTwin;
    type Way = Derived;

    fn new(index: u32) -> Self {
        Self {
            id: index,
            origin: three(index),
            joints: std::array::from_fn(|joint| Particle::new(index + joint as u32)),
            scale: 1.5,
        }
    }

    fn to_twin(&self) -> NestedTwin {
        NestedTwin(
            [self.id, 0, 0, 0],
            widen(self.origin),
            self.joints.each_ref().map(Particle::to_twin),
            [self.scale, 0.0, 0.0, 0.0],
        )
    }

    fn from_twin(twin: &NestedTwin) -> Option<Self> {
        let joints = twin.2.each_ref().map(|joint| Particle {
            pos: narrow(joint.0),
            vel: narrow(joint.1),
            mass: joint.2,
            id: joint.3,
        });
        Some(Self { id: twin.0[0], origin: narrow(twin.1), joints, scale: twin.3[0] })
    }
}

#[derive(ClStruct, Clone, Copy, PartialEq)]
#[repr(i32)]
pub enum Phase {
    Solid,
    Liquid,
    Gas,
}

const PHASES: [Phase; 3] = [Phase::Solid, Phase::Liquid, Phase::Gas];

#[derive(ClStruct, Clone, Copy, PartialEq)]
pub struct Flagged {
    is_alive: bool,
    phase: Phase,
    heat: f32,
    is_fixed: bool,
    #[cl(vector)]
    pos: [f32; 3],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct FlaggedTwin([u8; 4], u32, f32, [u8; 4], [f32; 4]);

impl Record for Flagged {
    const NAME: &str = "bools and enums";
    type Twin = FlaggedTwin;
    type Way = Derived;

    fn new(index: u32) -> Self {
        let bits = index.wrapping_mul(0x9e37_79b9) >> 8;
        Self {
            is_alive: bits & 1 == 1,
            phase: PHASES[bits as usize % 3],
            heat: index as f32,
            is_fixed: bits & 2 == 2,
            pos: three(index),
        }
    }

    fn to_twin(&self) -> FlaggedTwin {
        FlaggedTwin(
            [self.is_alive.into(), 0, 0, 0],
            self.phase as u32,
            self.heat,
            [self.is_fixed.into(), 0, 0, 0],
            widen(self.pos),
        )
    }

    fn from_twin(twin: &FlaggedTwin) -> Option<Self> {
        Some(Self {
            is_alive: flag(twin.0[0])?,
            phase: *PHASES.get(twin.1 as usize)?,
            heat: twin.2,
            is_fixed: flag(twin.3[0])?,
            pos: narrow(twin.4),
        })
    }
}
