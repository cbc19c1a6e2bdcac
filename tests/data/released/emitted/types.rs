// Needs these features of cl-layout: half, num-complex.

#[doc = "How it runs."]
#[derive(cl_layout::ClStruct, Clone, Copy, Debug, PartialEq)]
#[repr(i32)]
#[cl(doc)]
#[allow(non_camel_case_types, non_snake_case, clippy::upper_case_acronyms)]
pub enum Mode {
    #[cl(rename = "OFF")]
    OFF = 0,
    #[doc = "It runs."]
    #[cl(rename = "ON")]
    ON = 1,
    #[cl(rename = "BROKEN")]
    BROKEN = -1,
}

#[derive(cl_layout::ClStruct, Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
#[allow(non_camel_case_types, non_snake_case, clippy::upper_case_acronyms)]
pub enum Edge {
    #[cl(rename = "OFF")]
    OFF = 0,
    #[cl(rename = "WRAP")]
    WRAP = 200,
}

#[derive(cl_layout::ClStruct, Clone, Copy, Debug, PartialEq)]
#[repr(transparent)]
#[cl(name = "Corners")]
#[allow(non_camel_case_types, non_snake_case, clippy::upper_case_acronyms)]
pub struct Corners(pub ::core::option::Option<[cl_layout::Float2; 2]>);

#[doc = "What a ray can hit."]
#[derive(cl_layout::ClStruct, Clone, Copy, Debug, PartialEq)]
#[repr(u16)]
#[cl(doc)]
#[allow(non_camel_case_types, non_snake_case, clippy::upper_case_acronyms)]
pub enum Shape {
    #[doc = "Nothing."]
    Empty = 0,
    Ball {
        radius: f32,
        skin: ::core::option::Option<u16>,
    } = 5,
    Slab {
        corners: Corners,
    } = 6,
}

#[derive(cl_layout::ClStruct, Clone, Copy, Debug, PartialEq)]
#[repr(transparent)]
#[cl(name = "Row")]
#[allow(non_camel_case_types, non_snake_case, clippy::upper_case_acronyms)]
pub struct Row(pub [i64; 3]);

#[derive(cl_layout::ClStruct, Clone, Copy)]
#[repr(C, align(8))]
#[cl(align = 8)]
#[allow(non_camel_case_types, non_snake_case, clippy::upper_case_acronyms)]
pub union Word {
    pub whole: u32,
    pub parts: cl_layout::Uchar4,
}

#[derive(cl_layout::ClStruct, Clone, Copy, Debug, PartialEq)]
#[repr(C, packed)]
#[cl(packed, size = 8)]
#[allow(non_camel_case_types, non_snake_case, clippy::upper_case_acronyms)]
pub struct Head {
    #[cl(offset = 1)]
    pub tag: u16,
}

#[derive(cl_layout::ClStruct, Clone, Copy, Debug, PartialEq)]
#[repr(C)]
#[allow(non_camel_case_types, non_snake_case, clippy::upper_case_acronyms)]
pub struct Cell_inner {
    pub depth: f64,
}

#[derive(cl_layout::ClStruct, Clone, Copy)]
#[repr(C)]
#[allow(non_camel_case_types, non_snake_case, clippy::upper_case_acronyms)]
pub union Cell_anonymous15 {
    pub weight: f32,
    pub bits: u32,
}

#[doc = "One of everything."]
#[derive(cl_layout::ClStruct, Clone, Copy)]
#[repr(C)]
#[cl(doc)]
#[allow(non_camel_case_types, non_snake_case, clippy::upper_case_acronyms)]
pub struct Cell {
    #[doc = "Whether it counts."]
    pub alive: bool,
    pub ids: [[u32; 3]; 2],
    #[cl(align = 32)]
    pub pos: [cl_layout::Float3; 2],
    pub gain: cl_layout::f16,
    pub tint: cl_layout::Half4,
    pub normal: cl_layout::Half3,
    pub local: cl_layout::SizeT,
    pub wave: cl_layout::Complex<f32>,
    pub mode: Mode,
    pub edge: Edge,
    pub shape: Shape,
    pub row: Row,
    pub word: Word,
    pub head: Head,
    pub inner: Cell_inner,
    #[cl(anonymous)]
    pub anonymous: Cell_anonymous15,
}

#[derive(cl_layout::ClStruct, Clone, Copy, Debug, PartialEq)]
#[repr(C)]
#[allow(non_camel_case_types, non_snake_case, clippy::upper_case_acronyms)]
pub struct Pixel {
    pub on: u8,
    pub colour: cl_layout::Half2,
}
