//! A program may not give another value to a constant of a header that we generated.

use cl_layout::emit::{self, Options};
use cl_layout::{ErrorKind, Header, Result};
use cl_layout_tests::programs::Folder;
use cl_layout_tests::refused;
use cl_layout_tests::zoo::Pair;

use crate::device;

const INCLUDE: &str = "#include \"types.h\"\n";
const KERNEL: &str = "\nkernel void k(global int *out) { *out = LANES; }\n";
const DEFAULT: &str = "#ifndef LANES\n#define LANES 4\n#endif\n";

fn generated(lanes: u32) -> String {
    let options = Options::default()
        .constant("LEAST", i64::MIN)
        .constant("GAIN", -0.1_f32)
        .constant("UP", [-1.0, f32::INFINITY, f32::NAN])
        .constant("LANES", lanes);
    emit::opencl_with(&[cl_layout::type_of::<Pair>().unwrap()], &options).unwrap()
}

fn including(header: &str, text: &str) -> Header {
    Header::new("k.cl", format!("{text}{KERNEL}")).embed("types.h", header)
}

/// The value that the kernel has.
fn lanes(source: &Header) -> Result<i32> {
    let out = device().zeroed::<i32>(1)?;
    let kernel = device().program_from(source).build()?.kernel("k")?.arg(&out);
    // SAFETY: the kernel writes one number.
    unsafe { kernel.launch(1) }?;
    Ok(out.to_vec()?[0])
}

#[track_caller]
fn is_refused(source: &Header, name: &str) {
    refused(lanes(source), ErrorKind::Build, &[&format!("`{name}`"), "another value"]);
}

#[test]
fn another_value_fails_the_build() {
    for (text, name) in [
        (format!("{INCLUDE}#define LANES 4"), "LANES"),
        (format!("{INCLUDE}#undef LANES\n#define LANES 4"), "LANES"),
        (format!("#define LANES 4\n{INCLUDE}"), "LANES"),
        (format!("{DEFAULT}typedef float Row[LANES];\n{INCLUDE}"), "LANES"),
        (format!("{INCLUDE}#define GAIN 0.1f"), "GAIN"),
        (format!("{INCLUDE}#define UP (float3)(0)"), "UP"),
    ] {
        is_refused(&including(&generated(8), &text), name);
    }
}

#[test]
fn a_default_or_the_same_value_builds() {
    for text in [
        format!("{INCLUDE}{DEFAULT}"),
        format!("{DEFAULT}{INCLUDE}"),
        format!("{INCLUDE}#define LANES (2 * 4)\n#define GAIN -1e-1f"),
    ] {
        assert_eq!(lanes(&including(&generated(8), &text)).unwrap(), 8, "{text}");
    }
}

#[test]
fn the_header_is_known_however_it_comes() {
    let other = "#define LANES 4\n";
    let folder = Folder::default();
    folder.write("types.h", format!("\u{feff}{}", generated(8).replace('\n', "\r\n")));
    let on_disk = |text: String| Header::new("k.cl", text + KERNEL).include_dir(folder.path(""));
    is_refused(&on_disk(format!("{INCLUDE}{other}")), "LANES");
    is_refused(&Header::new("k.cl", generated(8) + other + KERNEL), "LANES");

    // With `__has_include`, the compiler reads the files itself.
    let asked = format!("#if __has_include(\"types.h\")\n{INCLUDE}#endif\n");
    is_refused(&on_disk(format!("{asked}{other}")), "LANES");
    assert_eq!(lanes(&on_disk(format!("{asked}{DEFAULT}"))).unwrap(), 8);

    // Without a type, nothing tells it from a header of the user's, whose macros may change.
    let own = including("#define LANES 8\n", &format!("{INCLUDE}#undef LANES\n{other}"));
    assert_eq!(lanes(&own).unwrap(), 4);
}

#[test]
fn only_a_header_that_is_reached_counts() {
    let either = format!("#ifdef WIDE\n#include \"wide.h\"\n#else\n{INCLUDE}#endif");
    let source = including(&generated(8), &either).embed("wide.h", generated(16));
    assert_eq!(lanes(&source).unwrap(), 8);
    assert_eq!(lanes(&source.define("WIDE", "1")).unwrap(), 16);

    let both = format!("#include \"wide.h\"\n{INCLUDE}");
    is_refused(&including(&generated(8), &both).embed("wide.h", generated(16)), "LANES");
}

#[test]
fn the_users_own_macros_may_change() {
    let text = format!("{INCLUDE}#undef LANES\n#define LANES 4");
    assert_eq!(lanes(&including("#define LANES 8\n", &text)).unwrap(), 4);
}
