use cl_layout::{ClStruct, Int4};

#[derive(ClStruct)]
struct Count(#[cl(as = f32)] u32);

#[derive(ClStruct)]
struct Step(#[cl(as = u32)] i32);

#[derive(ClStruct)]
struct Lanes(#[cl(as = Int4)] [f32; 4]);

#[derive(ClStruct)]
struct Halves(#[cl(vector, as = [f32; 2])] f64);

#[derive(ClStruct)]
struct Length(#[cl(as = f64)] usize);

#[derive(ClStruct)]
enum Weight { Known { #[cl(as = u32)] grams: f32 } }

fn main() {}
