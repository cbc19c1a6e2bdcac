use cl_layout::{ClStruct, Float4};

#[derive(ClStruct)]
#[repr(C)]
#[cl(zero_copy)]
struct Moves {
    #[cl(vector)]
    pos: [f32; 3],
    mass: f32,
}

#[derive(ClStruct)]
#[repr(C)]
#[cl(zero_copy)]
struct Grows(#[cl(vector)] [f32; 3]);

#[derive(ClStruct)]
struct WrongSize(#[cl(as = Float4)] [f32; 3]);

#[derive(ClStruct, Clone, Copy)]
struct Tagged(u32, #[cl(skip)] u32);

#[derive(ClStruct)]
union Overwrites { tagged: Tagged, word: u64 }

#[derive(ClStruct)]
#[repr(C)]
union Unchecked { maybe: Option<bool>, word: u16 }

#[derive(ClStruct)]
#[repr(C)]
#[cl(zero_copy)]
union Short { word: u32, #[cl(vector)] lanes: [f32; 3] }

#[derive(ClStruct)]
enum Negative { Below = -1 }

fn main() {}
