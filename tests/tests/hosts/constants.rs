//! Enums, constants and macros that each side defines for itself.

use crate::predicted;

const KERNEL: &str = "\nkernel void run(global int *out) {}";

#[track_caller]
fn strictly(host: &str, kernel: &str, status: i32, words: &[&str]) {
    predicted(host, &format!("{kernel}{KERNEL}"), "--strict").expect(status, words);
}

#[test]
fn an_enum_is_compared_although_no_struct_has_it() {
    let host = "enum class Wrap { kClamp, kMirror, kRepeat };";
    for spell in [
        |a, b, c| format!("enum Wrap {{ WRAP_{a}, WRAP_{b}, WRAP_{c} }};"),
        |a, b, c| format!("enum {{ WRAP_{a}, WRAP_{b}, WRAP_{c} }};"),
        |a, b, c| format!("#define WRAP_{a} 0\n#define WRAP_{b} 1\n#define WRAP_{c} (1 + 1)"),
    ] {
        strictly(host, &spell("CLAMP", "MIRROR", "REPEAT"), 0, &["3 constants"]);
        strictly(host, &spell("CLAMP", "REPEAT", "MIRROR"), 1, &["error: `Wrap.kMirror`"]);
    }
    let shorter = format!("enum Wrap {{ WRAP_CLAMP, WRAP_MIRROR }};{KERNEL}");
    predicted(host, &shorter, "").expect(0, &["kRepeat", "[missing-constant]"]);
}

#[test]
fn two_common_words_do_not_make_enums_twins() {
    let host = "struct Value { enum class Type { kInt, kUint, kFloat, kBool, kText } type; };
        enum { TILE = 4 };";
    let kernel = format!("enum Type {{ kVector, kFloat, kInt }}; enum {{ TILE = 4 }};{KERNEL}");
    predicted(host, &kernel, "").expect(0, &["has other constants", "[not-compared]"]);
}

#[test]
fn a_macro_with_two_values_is_a_warning() {
    strictly("constexpr int TILE = 16;", "#define TILE (4 * 4)", 0, &["1 constant"]);
    strictly(
        "constexpr int TILE = 16;",
        "#define TILE 8",
        1,
        &["16 on the host, and 8 in the kernel"],
    );
    strictly("#define PI 3.14159265358979", "constant float PI = 3.14159265f;", 0, &[]);
    strictly("#define PI 3.14159265358979", "constant float PI = 3.1416f;", 1, &["[constant]"]);
}

#[test]
fn the_host_can_give_the_kernel_its_macros() {
    let host =
        "namespace scene { enum { kLights = 2 * 3 }; } struct S { float watts[scene::kLights]; };";
    let kernel = "struct S { float watts[N]; }; kernel void run(struct S s) {}";
    predicted(host, kernel, "").expect(2, &["'N'"]);
    predicted(host, kernel, "--strict --host-define N=kLights").expect(0, &["24 bytes"]);
    predicted(host, kernel, "--strict --host-define N=scene::kLights").expect(0, &[]);
    predicted(host, kernel, "--host-define N").expect(2, &["no macro, constant or enumerator `N`"]);
}
