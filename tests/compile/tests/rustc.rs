//! What rustc makes of the derive's mistakes, and of the Rust that we emit.

#[allow(dead_code)]
#[path = "../../src/random.rs"]
mod random;

use cl_layout::Type;
use cl_layout::emit::{self, Padding};
use random::Generator;

fn described(text: &str) -> Type {
    cl_layout::describe::Description::parse(text, "S").unwrap().types()[0].clone()
}

#[test]
fn mistakes_get_their_message_and_emitted_rust_gives_the_same_c() {
    let mut generator = Generator::new(6, true).with_variants();
    let mut types: Vec<Type> =
        (0..60).map(|_| described(&generator.record().to_string())).collect();
    types.extend(
        [
            r#"{"name":"u32","fields":[{"name":"type","type":"int"},{"name":"self","type":"int"},{"name":"a\"\n","type":{"name":"Row","type":"long[10]"}}]}"#,
            r#"{"names":["b","a"],"formats":["f8","u1"],"offsets":[3,0],"itemsize":13}"#,
        ]
        .map(described),
    );
    let twins = described(r#"{"name":"Twins","kind":"enum","values":{"FIRST":0,"ALSO_FIRST":0}}"#);
    let rust = emit::rust(&[&types[..], &[twins]].concat()).unwrap();
    let derived: String = types
        .iter()
        .map(|ty| {
            format!("cl_layout::type_of::<{}>().unwrap(), ", ty.to_string().replace("u32", "u32_"))
        })
        .collect();
    let expected = emit::opencl(&types, Padding::Minimal).unwrap();
    let main = format!(
        "fn main() {{ assert_eq!(cl_layout::emit::opencl(&[{derived}], Default::default()).unwrap(), {expected:?}); assert_eq!(Twins::ALSO_FIRST, Twins::FIRST); }}"
    );
    let emitted = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("emitted.rs");
    std::fs::write(
        &emitted,
        format!("#![deny(warnings)]\n#![forbid(unsafe_code)]\n{rust}\n{main}"),
    )
    .unwrap();

    let cases = trybuild::TestCases::new();
    cases.pass(emitted);
    cases.compile_fail("tests/fail/*.rs");
}
