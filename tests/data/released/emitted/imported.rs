#[derive(cl_layout::ClStruct, Clone, Copy, Debug, PartialEq)]
#[repr(C)]
#[allow(non_camel_case_types, non_snake_case, clippy::upper_case_acronyms)]
pub struct Light {
    pub id: i64,
    pub power: f32,
}

#[derive(cl_layout::ClStruct, Clone, Copy, Debug, PartialEq)]
#[repr(C)]
#[allow(non_camel_case_types, non_snake_case, clippy::upper_case_acronyms)]
pub struct Lamp {
    pub watts: f32,
}
