//! `verify_header` on what real kernel files have: macros, enums in C's styles, and functions.
//! Nothing is aligned beyond 4, so that every case holds on every device here.

use cl_layout::describe::Description;
use cl_layout::{CheckOptions, ErrorKind, Header, Report};
use cl_layout_tests::{refused, report_of};
use serde_json::json;

use crate::device;

const PHASE: &str = r#"{"name": "Phase", "kind": "enum", "values": {"Phase_Solid": 0, "Phase_Liquid": 1, "Phase_HotGas": 2}}"#;
const SLOT: &str = r#"{"name": "Slot", "kind": "enum", "values": {"NONE": -1, "FIRST": 0}}"#;
const MODE: &str =
    r#"{"name": "Mode", "kind": "enum", "type": "uchar", "values": {"OFF": 0, "ON": 200}}"#;

/// Checks a struct `S` of `fields`, which are written `name:type`, and the enums that it uses.
fn check(fields: &str, header: &str) -> cl_layout::Result<Report> {
    let enums = [("Phase", PHASE), ("Slot", SLOT), ("Mode", MODE)];
    let enums: String = enums
        .iter()
        .filter(|(name, _)| fields.contains(name))
        .map(|(_, text)| format!("{text},"))
        .collect();
    let fields = fields.split(' ').filter_map(|field| field.split_once(':'));
    let fields = Vec::from_iter(fields.map(|(name, ty)| json!({"name": name, "type": ty})));
    let text = format!(r#"{{"types": [{enums} {}]}}"#, json!({"name": "S", "fields": fields}));
    let quick = device().with_check_options(CheckOptions::default().without_data());
    quick.verify_header(Description::parse(&text, "")?.types(), &Header::new("k.cl", header))
}

/// Each case has the host's fields, a header, and words for each finding about `S` or the
/// whole header, in order.
#[track_caller]
fn assert_verdicts(cases: &[(&str, &str, &[&str])]) {
    for (fields, header, expected) in cases {
        let report = report_of(check(fields, header));
        let ty = report.types.last().unwrap();
        let findings = ty.findings.iter().chain(&ty.warnings).chain(&report.warnings);
        let said = Vec::from_iter(findings.map(|it| format!("{}: {it}", it.grade())));
        let agrees = said.len() == expected.len()
            && said.iter().zip(*expected).all(|(line, words)| line.contains(words));
        assert!(
            agrees && report.clone().strict().is_ok() == expected.is_empty(),
            "{header}\n{report}"
        );
    }
}

#[test]
fn enum_constants_are_matched_in_the_usual_spellings_of_c() {
    assert_verdicts(&[
        (
            "p:Phase",
            "typedef enum { PHASE_SOLID, PHASE_LIQUID, PHASE_HOT_GAS } Phase; struct S { Phase p; };",
            &[],
        ),
        ("p:Phase", "enum { phaseSolid, phaseLiquid, phaseHotGas }; struct S { int p; };", &[]),
        (
            "p:Phase",
            "#define SOLID 0\n#define LIQUID 2\n#define HOT_GAS 1\nstruct S { int p; };",
            &["`Phase_Liquid` = 2", "`Phase_HotGas` = 1"],
        ),
        (
            "p:Phase",
            "enum Phase { Solid, Liquid, Plasma }; enum Fuel { A, B, HOT_GAS }; struct S { int p; };",
            &["unproven: `S.p`: the kernel's enum has no constant like `Phase_HotGas`"],
        ),
        (
            "p:Phase",
            "#define P(name) PHASE_##name\nenum { P(SOLID), P(HOT_GAS), P(LIQUID) }; struct S { int p; };",
            &["`Phase_Liquid` = 2", "`Phase_HotGas` = 1"],
        ),
        (
            "p:Phase q:Phase",
            "typedef int Phase; struct S { Phase p, q; };",
            &["unproven: `S.p`: the kernel has no constants like", "unproven: `S.q`"],
        ),
        ("p:Phase", "#define SOLID 0.5f\nstruct S { int p; };", &["unproven: `S.p`"]),
        ("s:Slot", "enum Slot { NONE = 0xFFFFFFFF, FIRST = 0 }; struct S { enum Slot s; };", &[]),
        (
            "s:Slot",
            "#define SLOT_NONE 0xFFFFFFFFu\n#define SLOT_FIRST 0\nstruct S { uint s; };",
            &[],
        ),
        ("s:Slot", "enum { NONE = 255, FIRST = 0 }; struct S { int s; };", &["`NONE` = 255"]),
        ("m:Mode", "enum Mode { OFF, ON = 200 }; struct S { uchar m; };", &[]),
        ("m:Mode", "enum Mode { OFF, ON = 200 }; struct S { char m; };", &["found `char`"]),
        (
            "m:Mode",
            "enum Mode { OFF, ON = 200 }; struct S { enum Mode m; };",
            &["an enum of 4 bytes", "size 4"],
        ),
    ]);
}

#[test]
fn a_member_in_the_hosts_padding_is_unproven() {
    let host = "a:uchar b:int";
    assert_verdicts(&[
        (
            host,
            "struct S { uchar a; short more; int b; };",
            &["unproven: `S.more`: the kernel has `short` at offset 2"],
        ),
        (host, "struct S { uchar a, _pad[3]; union { int b; float bits; }; };", &[]),
        (host, "struct S { uchar a;\n#ifdef DEBUG\nuchar more;\n#endif\nint b; };", &[]),
        (
            host,
            "struct S { uchar a;\n#ifndef DEBUG\nstruct { uchar x, y; } more;\n#endif\nint b; };",
            &["unproven: `S.more.x`", "unproven: `S.more.y`"],
        ),
        (
            host,
            "#define HEAD uchar a; uchar more[2];\nstruct S { HEAD int b; };",
            &["unproven: `S.more`"],
        ),
        (
            host,
            "#define F(t, n) t n; t n##2;\nstruct S { F(uchar, a) int b; };",
            &["unproven: `S`: expected only padding"],
        ),
        (host, "#define MAKE(n) typedef struct { uchar a; int b; } n;\nMAKE(S)", &[]),
        (
            host,
            "#define MAKE(n) typedef struct { uchar a, more; int b; } n;\nMAKE(S)",
            &["more members than the host has"],
        ),
    ]);
}

#[test]
fn a_finding_names_what_it_found() {
    assert_verdicts(&[
        (
            "n:int",
            "struct S { struct { short a, b; } __attribute__((aligned(4))) n; };",
            &["found a struct or union of 4 bytes"],
        ),
        ("n:size_t", "struct S { struct { int a[2]; } n; };", &["found a struct or union"]),
        ("n:int m:int[1]", "struct S { int n; int m[]; };", &["found a flexible array", "size 4"]),
        ("n:int", "#define S\n", &["none in the header"]),
    ]);
    for (member, words) in [
        ("unsigned long long n", "`unsigned long long` of 16 bytes"),
        ("global int *n", "a pointer"),
    ] {
        let report = report_of(check("n:float", &format!("struct S {{ {member}; }};"))).to_string();
        // NVIDIA's `long long` has 64 bits.
        assert!(
            report.contains(words) || (member.contains("long") && report.contains("found `ulong`")),
            "{report}"
        );
    }
}

#[test]
fn a_macro_renames_a_member_only_if_it_comes_first() {
    let header =
        "#define count n_items\nstruct S { int count; float x; int y; };\n#define x y\n#define y 0";
    assert_verdicts(&[("count:int x:float y:int", header, &[])]);
    let description =
        Description::parse(r#"[["count", "i4"], ["x", "f4"], ["y", "i4"]]"#, "S").unwrap();
    let report =
        report_of(device().verify_header(description.types(), &Header::new("k.cl", header)))
            .strict();
    assert!(
        report.is_ok()
            && report.to_string().contains("data tried: global, constant, local, private"),
        "{report}"
    );
}

#[test]
fn a_function_that_does_not_compile_is_a_warning_and_a_declaration_is_an_error() {
    let warning = "warning: a function does not compile";
    assert_verdicts(&[
        ("a:int", "struct S { int a; }; kernel void k(global struct S *s) { s->a = 1; }", &[]),
        (
            "a:int",
            "kernel void k(void) { missing = 1; } struct S { float a; };",
            &["found `float`", warning],
        ),
        (
            "a:int",
            "struct S { int a; };\n#define MAKE(k) kernel void k(void) { missing = 1; }\nMAKE(one)",
            &[warning],
        ),
        (
            "a:int",
            "struct S { int a; }; static inline half5 twice(half5 x) { return 2 * x; }",
            &[warning],
        ),
        (
            "a:int",
            "#define RECORD(n) struct n\nconstant RECORD(S) { int a; } first = {1}; void f(void) {}",
            &[],
        ),
    ]);
    for header in
        ["struct S { floot a; }; void f(void) {}", "struct S { int a; }; void f(floot x) {}"]
    {
        refused(check("a:int", header), ErrorKind::Build, &["k.cl:1:", "floot"]);
    }
}

#[test]
fn a_write_check_that_was_dropped_is_a_note() {
    let description = Description::parse(r#"[["a", "i4"]]"#, "S").unwrap();
    let report = report_of(
        device()
            .verify_header(description.types(), &Header::new("k.cl", "struct S { const int a; };")),
    );
    assert!(report.is_ok() && report.to_string().contains("refuses to write"), "{report}");
}

#[test]
fn a_header_that_changes_between_the_probe_and_the_data_check_is_refused() {
    // This stands in for a saved file: the probe and the data check have different `__FILE__`s.
    let header = "#define S struct { int gap[sizeof(__FILE__) < 16 ? 1 : 4096]; int a; }";
    let description = Description::parse(r#"[["a", "i4"]]"#, "S").unwrap();
    refused(
        device().verify_header(description.types(), &Header::new("k.cl", header)),
        ErrorKind::Io,
        &["has changed"],
    );
}
