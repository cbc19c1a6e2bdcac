use cl_layout::ClStruct;

#[derive(ClStruct)]
struct CannotCross {
    fine: u32,
    count: char,
    letter: char,
    name: String,
    next: *const u8,
    #[cl(vector)]
    five: [f32; 5],
    #[cl(as = [f32; 3])]
    not_pod: (f32, f32, f32),
    #[cl(skip)]
    no_default: std::fs::File,
}

#[derive(ClStruct)]
enum InVariant {
    Named(String),
}

fn main() {
    let _ = cl_layout::declaration::<CannotCross>();
}
