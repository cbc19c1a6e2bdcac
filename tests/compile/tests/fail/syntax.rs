use cl_layout::ClStruct;

#[derive(ClStruct)]
#[cl(pakced)]
struct Attributes {
    #[cl(align = 3)]
    a: u32,
    #[cl(vector, vector)]
    b: [f32; 2],
    #[cl(skip, rename = "x")]
    c: u32,
    #[cl(rename = "a")]
    d: u32,
}

#[derive(ClStruct)]
struct Empty;

#[derive(ClStruct)]
struct Borrows<'a>(&'a u32);

#[derive(ClStruct)]
#[cl(rename_all = "lowercase", rename_all_fields = "camel")]
enum Names {
    Tag(u32),
    AB(#[cl(into = u8, try_from = u16)] usize),
    Ab { #[cl(as = u64, into = u8)] both: usize },
}

#[derive(ClStruct)]
enum Never {}

#[derive(ClStruct)]
union Shared {
    a: u32,
    #[cl(skip)]
    b: f32,
}

fn main() {
    let _ = cl_layout::declaration::<Attributes>();
}
