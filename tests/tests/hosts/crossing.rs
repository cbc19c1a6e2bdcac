//! Which types a check takes, and how they find their twins.

use cl_layout_tests::programs::Folder;
use serde_json::Value;

use crate::predicted;

const DRIFTED: &str = "struct Ray { float t; }; struct Hit { int id; };";
const TYPES: &str = "typedef struct { float t; } Ray; typedef struct { float id; } Hit;\n";

#[test]
fn only_what_reaches_a_kernel_is_an_error() {
    let with = |code: &str| format!("{TYPES}{code}");
    let private = with("kernel void run(global Ray *r) { Hit h = {r->t}; r->t = h.id; }");
    predicted(DRIFTED, &private, "--strict").expect(0, &["note:", "`Hit`", "only on the device"]);
    predicted(DRIFTED, &private, "--strict --allow Hit").expect(0, &[]);
    predicted(DRIFTED, &private, "--pair Hit=Hit").expect(1, &["`Hit.id`"]);
    for code in [
        "kernel void run(global Ray *r, Hit h) {}",
        "kernel void run(global Ray *r, constant Hit h[]) {}",
        "kernel void run(global Ray *r, global void *p) { r->t = ((global Hit *)p)->id; }",
        "float id(global char *p) { global const Hit *h = (global void *)p; return h->id; }
         kernel void run(global Ray *r, global char *p) { r->t = id(p); }",
        "kernel void run(global Ray *r, global void *p) { r->t = ((global Hit *)p)[MISSING].id; }",
        "float no_kernel(void) { return 0; }",
    ] {
        predicted(DRIFTED, &with(code), "").expect(1, &["`Hit.id`"]);
    }
}

#[test]
fn a_type_without_a_twin_is_a_warning_that_names_candidates() {
    let host = "struct Ray { float t; }; struct HitData { float id; };";
    let kernel = format!("{TYPES}kernel void run(global Ray *r, global Hit *h) {{}}");
    predicted(host, &kernel, "")
        .expect(0, &["[unpaired]", "--pair HitData=Hit", "not compared: 1 type"]);
    predicted(host, &kernel, "--strict").expect(1, &[]);
    predicted(host, &kernel, "--strict --ignore unpaired").expect(0, &["1 ignored"]);
    predicted(host, &kernel, "--strict --pair HitData=Hit").expect(0, &["checked 2 types"]);
    predicted(host, &kernel, "--type HitData=Hit")
        .expect(0, &["checked 1 type", "not picked (`Ray`)"]);
    predicted(host, &kernel, "--ignore unpared").expect(2, &["`unpaired`"]);

    let report = predicted(host, &kernel, "--format json").expect(0, &[]);
    let report: Value = serde_json::from_str(&report).unwrap();
    assert_eq!(report["devices"][0]["warnings"][0]["rule"], "unpaired");
    assert_eq!(report["devices"][0]["coverage"]["unpaired"][0], "Hit");
}

#[test]
fn all_ambiguous_names_come_at_once_and_a_namespace_settles_them() {
    let host = format!("namespace cpu {{ {DRIFTED} }} namespace gpu {{ {TYPES} }}");
    let kernel = format!("{TYPES}kernel void run(global Ray *r, global Hit *h) {{}}");
    predicted(&host, &kernel, "").expect(2, &["`cpu::Ray`", "`gpu::Hit`", "--namespace"]);
    predicted(&host, &kernel, "--namespace gpu --strict").expect(0, &["checked 2 types"]);
    predicted(&host, &kernel, "--namespace cpu").expect(1, &["`Hit.id`"]);

    let folder = Folder::default();
    folder
        .write("types.h", TYPES)
        .write("k.cl", "#include \"types.h\"\nkernel void run(global Ray *r, global Hit *h) {}")
        .write(
            "host.cpp",
            format!("namespace cpu {{ {DRIFTED} }}\nnamespace gpu {{\n#include \"types.h\"\n}}"),
        );
    folder
        .cli("check --host host.cpp --header k.cl --device-target spir64 --strict")
        .expect(0, &[]);
}

#[test]
fn a_member_that_is_named_like_padding_is_data_if_the_kernel_reads_it() {
    let host = "struct S { int n; int text_align; };";
    let kernel = |code| {
        format!(
            "struct S {{ int n; float text_align; }}; kernel void run(global struct S *s) {{ {code} }}"
        )
    };
    predicted(host, &kernel("s->n = s->text_align;"), "").expect(1, &["`S.text_align`"]);
    predicted(host, &kernel("s->text_align += 1;"), "").expect(1, &["`S.text_align`"]);
    predicted(host, &kernel("s->text_align = 0;"), "--strict").expect(0, &[]);
}

#[test]
fn a_kernel_may_be_a_string_of_the_host() {
    let folder = Folder::default();
    let host = "struct S { int n; };\nconst char *source = R\"(\nstruct S { float n; };\nkernel void run(struct S s) {}\n)\";";
    let check = "check --host host.cpp --device-target spir64 --header-variable";
    folder.write("host.cpp", host);
    folder
        .cli(&format!("{check} source"))
        .expect(1, &["kernel: host.cpp:3: struct S { float n; };"]);
    folder.cli(&format!("{check} sauce")).expect(2, &["`sauce`"]);
}

#[test]
fn another_language_is_named() {
    let folder = Folder::default();
    folder.write("host.h", "struct S { float a; };").write("shade.wgsl", "struct S { a: f32 }");
    folder
        .cli("check --host host.h --header shade.wgsl --device-target spir64")
        .expect(2, &["WGSL"]);
}

#[test]
fn one_header_with_bit_fields_is_not_ambiguous_between_two_hosts() {
    let folder = Folder::default();
    folder
        .write("salt.h", "struct Salt { int size; unsigned flag : 1, rest : 31; };")
        .write("a.c", "#include \"salt.h\"")
        .write("b.c", "#include \"salt.h\"")
        .write("k.cl", "struct Salt { int size; uint bits; }; kernel void run(struct Salt s) {}")
        .cli("check --host a.c --host b.c --header k.cl --device-target spir64")
        .expect(0, &["[not-compared]"]);
}
