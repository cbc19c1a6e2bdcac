//! Enums, constants and macros that each side defines for itself.

use cl_layout_tests::programs::Folder;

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
fn two_common_words_do_not_make_two_enums_one() {
    let host = "struct Value { enum class Type { kInt, kUint, kFloat, kBool, kText } type; };
        enum { TILE = 4 };";
    let kernel = format!("enum Type {{ kVector, kFloat, kInt }}; enum {{ TILE = 4 }};{KERNEL}");
    predicted(host, &kernel, "").expect(1, &["[not-compared]", "0 findings, 1 unproven"]);
}

#[test]
fn a_macro_with_two_values_is_unproven() {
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

#[test]
fn enums_of_different_names_pair_by_their_prefix() {
    let host = "enum class Wrap { Clamp, Mirror, Repeat };";
    strictly(host, "typedef enum { WRAP_CLAMP, WRAP_MIRROR, WRAP_REPEAT } edge_t;", 0, &[]);
    strictly(
        host,
        "typedef enum { WRAP_MIRROR, WRAP_CLAMP, WRAP_REPEAT } edge_t;",
        1,
        &["error: `Wrap.Clamp`"],
    );
}

#[test]
fn a_macro_that_drifts_out_of_its_series_is_still_compared() {
    for value in [1, 16] {
        let kernel = format!("#define M_FAST 0\n#define M_SLOW 1\n#define M_EXACT {value}");
        strictly("enum class Mode { Fast, Slow, Exact };", &kernel, 1, &["unproven: `Mode.Exact`"]);
    }
}

#[test]
fn the_enum_that_agrees_is_not_chosen_in_silence() {
    let host =
        "namespace cpu { enum class Mode { A, B }; } namespace gpu { enum class Mode { B, A }; }";
    let kernel = format!("enum Mode {{ A, B }};{KERNEL}");
    predicted(host, &kernel, "--strict").expect(1, &["`gpu::Mode`", "--namespace"]);
    predicted(host, &kernel, "--strict --namespace cpu").expect(0, &[]);
}

#[test]
fn a_macro_that_is_code_does_not_hide_the_others() {
    let code = "#define OPEN {\n#define BEGIN OPEN\n#define HALF(x) (x\n#define EACH HALF(1)\n";
    strictly(
        &format!("{code}#define TILE 16"),
        &format!("{code}#define TILE 8"),
        1,
        &["[constant]"],
    );
}

#[test]
fn a_string_does_not_share_the_macros_of_its_file() {
    let folder = Folder::default();
    folder.write("host.c", "#define TILE 16\nconst char *source = \"#define TILE 8\\n\";");
    let host = folder.path("host.c").canonicalize().unwrap();
    let check = "check --header-variable source --device-target spir64 --strict --host";
    Folder::default().cli(&format!("{check} {}", host.display())).expect(1, &["[constant]"]);
}

#[test]
fn a_hosts_constants_may_lie_in_a_namespace_or_a_function() {
    let host = "namespace cpu { const int TILE = 8; } namespace gpu { const int TILE = 16; }";
    let kernel = format!("#define TILE 8{KERNEL}");
    predicted(host, &kernel, "--strict --namespace cpu").expect(0, &[]);
    predicted(host, &kernel, "--strict --namespace gpu").expect(1, &["[constant]"]);
    strictly("int main() { enum Mode { A, B }; }", "enum Mode { B, A };", 1, &["error: `Mode.A`"]);
    strictly(
        "int keys[3];\n#define KEYS (sizeof keys / sizeof keys[0])",
        "#define KEYS 4",
        1,
        &["[constant]"],
    );
}

#[test]
fn a_series_of_macros_may_share_its_end() {
    let host = "enum Layer { kDiffuse, kDepth, kNormal };";
    let series = |depth| {
        format!("#define DIFFUSE_INDEX 0\n#define DEPTH_INDEX {depth}\n#define NORMAL_INDEX 2")
    };
    strictly(host, &series(1), 0, &["3 constants"]);
    strictly(host, &series(5), 1, &["unproven: `Layer.kDepth`"]);
}

#[test]
fn the_enum_that_a_shared_one_copies_is_compared_too() {
    let shared = "enum ModeCl { modeCl_fast, modeCl_exact };";
    strictly(&format!("{shared} enum Mode {{ fast, exact }};"), shared, 0, &[]);
    strictly(&format!("{shared} enum Mode {{ exact, fast }};"), shared, 1, &["`Mode.fast`"]);
    strictly(&format!("{shared} enum Mode {{ slow, fast }};"), shared, 0, &[]);
}
