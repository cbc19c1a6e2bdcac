//! Which types a check takes, and how they find their twins.

use cl_layout::clang::{Dialect, LibClang};
use cl_layout::{Check, CheckOptions, Device, Header};
use cl_layout_tests::programs::Folder;
use cl_layout_tests::report_of;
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
fn a_generic_pointer_may_lead_to_a_buffer() {
    for code in [
        "kernel void run(global Ray *r, global void *p) { Hit *h = p; r->t = h->id; }",
        "float id(void *p) { return ((Hit *)p)->id; }
         kernel void run(global Ray *r, global void *p) { r->t = id(p); }",
    ] {
        predicted(DRIFTED, &format!("{TYPES}{code}"), "--build-options=-cl-std=CL2.0")
            .expect(1, &["`Hit.id`"]);
    }
}

#[test]
fn a_member_type_that_is_also_cast_to_meets_its_namesake() {
    let host = "struct Hit { int id; }; struct Path { float last; };";
    let kernel = |code| {
        format!(
            "{TYPES}struct Path {{ Hit last; }}; kernel void run(global struct Path *s, global void *p) {{ {code} }}"
        )
    };
    predicted(host, &kernel("global Hit *h = &s->last;"), "--strict").expect(0, &[]);
    predicted(host, &kernel("global Hit *h = p;"), "").expect(1, &["`Hit.id`"]);
}

#[test]
fn a_typedef_of_a_buffers_elements_is_compared() {
    let kernel = "typedef float3 Point; typedef float real; struct Ray { float t; };
        typedef global const real *Reals;
        kernel void run(struct Ray r, global Point *points, Reals masses) {}";
    let host =
        |point, real| format!("{DRIFTED} struct Point {{ float {point}; }}; typedef {real} real;");
    predicted(&host("x, y, z, pad", "float"), kernel, "--strict").expect(0, &[]);
    predicted(&host("x, y, z", "float"), kernel, "").expect(1, &["`Point`: it has size 12"]);
    predicted(&host("x, y, z, pad", "double"), kernel, "").expect(1, &["error: `real`"]);
}

#[test]
fn what_hides_a_crossing_type_is_a_warning() {
    let kernel =
        |code| format!("{TYPES}kernel void run(global Ray *r, global void *p) {{\n{code}\n}}");
    let broken = kernel("r->t = HITS[MISSING].id;");
    let broken = format!("#define HITS ((global Hit *)p)\n{broken}");
    predicted(DRIFTED, &broken, "--strict").expect(1, &["`Hit`: it differs", "[not-compared]"]);
    let local = kernel("typedef struct { float t; } Own; r->t = ((global Own *)p)->t;");
    predicted(DRIFTED, &local, "--strict").expect(1, &["`Own`", "within a function"]);
    predicted(DRIFTED, &kernel("#include \"body.h\""), "--strict")
        .expect(1, &["[missing-include]"]);

    let folder = Folder::default();
    folder
        .write("host.h", "enum { TILE = 4 };")
        .write("k.cl", "#include \"gone.h\"\nenum { TILE = 4 };");
    folder.cli("check --host host.h --header k.cl --strict").expect(1, &["[missing-include]"]);
}

#[test]
fn classes_of_two_hosts_that_differ_only_in_their_bases_are_ambiguous() {
    let host =
        |ty| format!("struct A {{ {ty} a; }}; struct B {{ float b; }}; struct S : A, B {{}};");
    Folder::default()
        .write("a.cpp", host("float"))
        .write("b.cpp", host("int"))
        .write("k.cl", "struct S { float a, b; }; kernel void run(struct S s) {}")
        .cli("check --host a.cpp --host b.cpp --header k.cl --device-target spir64")
        .expect(2, &["ambiguous"]);
}

#[test]
fn a_type_without_a_counterpart_is_unproven_and_has_candidates() {
    let host = "struct Ray { float t; }; struct HitData { float id; };";
    let kernel = format!("{TYPES}kernel void run(global Ray *r, global Hit *h) {{}}");
    predicted(host, &kernel, "")
        .expect(1, &["[unpaired]", "--pair HitData=Hit", "not compared: 1 type"]);
    predicted(host, &kernel, "--strict --ignore unpaired").expect(0, &["1 ignored"]);
    predicted(host, &kernel, "--strict --pair HitData=Hit").expect(0, &["checked 2 types"]);
    predicted(host, &kernel, "--type HitData=Hit")
        .expect(0, &["checked 1 type", "not picked (`Ray`)"]);
    predicted(host, &kernel, "--ignore unpared").expect(2, &["`unpaired`"]);

    let report = predicted(host, &kernel, "--format json").expect(1, &[]);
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
    let in_macro = kernel("\n#define COPY s[0].text_align = s[1].text_align\nCOPY;");
    predicted(host, &in_macro, "").expect(1, &["`S.text_align`"]);
    predicted(host, &kernel("s->n = s->text_align;").replace("kernel", ""), "")
        .expect(1, &["`S.text_align`"]);
}

#[test]
fn padding_that_is_read_may_lie_at_another_depth_on_the_host() {
    let nested = "struct Text { int n; int align; }; struct S { struct Text text; int id; };";
    let flat = "struct S { int n; int align; int id; };";
    let kernel = |types, member| {
        format!("{types} kernel void run(global struct S *s) {{ s->id = s->{member}; }}")
    };
    predicted(nested, &kernel(flat, "align"), "--strict").expect(0, &[]);
    predicted(flat, &kernel(nested, "text.align"), "--strict").expect(0, &[]);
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

    folder.write("k.cl", "struct S { float a; };");
    for (file, words) in [("s.hip", ["is HIP", "vectors"]), ("s.rs", ["is Rust", "`ClStruct`"])] {
        folder.write(file, "struct S { float a; };");

        for arguments in [format!("host.h --header {file}"), format!("{file} --header k.cl")] {
            folder
                .cli(&format!("check --device-target spir64 --host {arguments}"))
                .expect(2, &words);
        }
        folder.cli(&format!("import {file}")).expect(2, &words);
        folder.cli(&format!("import --host {file}")).expect(2, &words);
    }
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
        .expect(1, &["[not-compared]"]);
}

#[test]
fn a_check_that_fails_on_a_repeated_warning_is_not_called_ok() {
    let table = "[[check]]\nhost = 'host.h'\nheader = 'k.cl'\n";
    let report = Folder::default()
        .write("host.h", "struct S { int n; };")
        .write("k.cl", "struct S { uint n; };")
        .write("cl-layout.toml", table.repeat(2))
        .cli("check --device-target spir64 --strict")
        .expect(1, &["(2 times)", "failed as above"]);
    assert!(!report.contains("ok: cl-layout.toml"), "{report}");
}

#[test]
fn the_library_keeps_a_devices_macros_and_refuses_an_unknown_pick() -> cl_layout::Result<()> {
    let kernel = format!("{TYPES}kernel void run(global Ray *r, global ELEMENT *h) {{}}");
    let check = |options| Check::new(options).header(Header::new("k.cl", &kernel));
    let host = LibClang::load()?.host(&Header::new("host.h", DRIFTED), &Dialect::host())?;
    let device = Device::open()?.with_build_options("-DELEMENT=Hit");
    let report = report_of(check(CheckOptions::default().without_data()).host(host).run(&device));
    assert_eq!(report.all_findings().count(), 1, "{report}");

    let refusal = check(CheckOptions::default().pick("Rey")).run(&device).unwrap_err();
    assert!(refusal.message().contains("`Rey`"), "{refusal}");
    Ok(())
}

#[test]
fn a_device_gives_the_kernel_its_version() {
    let kernel = "#if __OPENCL_VERSION__ >= 200\nstruct S { int a; }; kernel void run(struct S s) {}\n#endif";
    let folder = Folder::default();
    folder.write("host.h", "struct S { float a; };").write("k.cl", kernel);
    folder.cli("check --host host.h --header k.cl --no-data").expect(1, &["`S.a`"]);
}

#[test]
fn a_kernel_that_an_if_hides_may_share_its_types() {
    let host = "struct S { int n; }; struct T { int x; };";
    let kernel = "struct S { int n; }; struct T { float x; }; kernel void a(struct S s) {}
        #if __OPENCL_C_VERSION__ >= 200
        kernel void b(struct T t) {}
        #endif";
    predicted(host, kernel, "").expect(1, &["unproven: `T`", "`#if`"]);
}
