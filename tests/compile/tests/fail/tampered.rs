// Each impl would be unsound for the item that is left, and so must not compile.
use cl_layout::ClStruct;
use cl_layout_compile_tests::becomes;

#[derive(ClStruct)]
#[becomes(struct Retyped { a: Box<u8> })]
struct Retyped { a: u64 }

#[derive(ClStruct)]
#[becomes(struct Extended { a: u64, b: Box<u8> })]
struct Extended { a: u64 }

#[derive(ClStruct)]
#[becomes(#[repr(u32)] enum Widened { A })]
#[repr(u8)]
enum Widened { A }

#[derive(ClStruct)]
#[becomes(struct NoUnion { a: bool, b: u8 })]
union NoUnion { a: bool, b: u8 }

#[derive(ClStruct)]
#[becomes(union NoStruct { a: [u8; 64], none: () })]
struct NoStruct { a: [u8; 64] }

#[derive(ClStruct)]
#[becomes(struct Repeated { a: bool })]
union Repeated { a: bool, #[cl(rename = "b")] a: bool }

#[derive(ClStruct)]
#[becomes(enum Boxed { A(Box<u8>), B })]
enum Boxed { A(u64) }

fn main() {}
