//! `verify`, and the drifts that `verify_header` must find or let pass.

use cl_layout::emit::{self, Padding};
use cl_layout::report::{FindingKind, Space};
use cl_layout::{ErrorKind, Header, Registry, Report, type_of};
use cl_layout_tests::zoo::{Body, Pair};
use cl_layout_tests::{described, doubling, refused, report_of};
use serde_json::json;

use crate::{caps_alignment, device, has_32_bit_pointers, is_mesa};

fn findings(report: &Report) -> Vec<String> {
    let mut findings = report.findings.clone();
    for ty in &report.types {
        findings.extend(ty.findings.iter().chain(&ty.warnings).cloned());
    }
    findings.iter().map(|finding| format!("{:?} {}", finding.kind, finding.path)).collect()
}

#[test]
fn verify_tries_every_space_and_names_what_departs() {
    let report = report_of(device().verify::<Pair>());
    assert!(
        report.is_ok()
            && report
                .to_string()
                .contains("data tried: global, constant, local, private, by value"),
        "{report}"
    );
    let report = report_of(device().verify::<Body>());
    if caps_alignment() {
        assert!(
            report.to_string().contains("`Body.pos`: expected offset 16, found offset 4"),
            "{report}"
        );
    } else {
        assert!(report.is_ok(), "{report}");
    }
}

#[test]
fn explicit_padding_holds_the_offsets_of_every_enrolled_type() {
    let zoo = Registry::enrolled_in("cl_layout_tests::zoo").unwrap();
    let header =
        Header::new("zoo.h", emit::opencl(zoo.types(), Padding::Explicit).unwrap().repeat(2));
    for report in [
        report_of(device().verify_types(zoo.types(), Padding::Explicit)),
        report_of(device().verify_header(zoo.types(), &header)),
    ] {
        assert!(report.is_ok() && report.types.len() == 5, "{report}");
    }
}

/// Some releases of Mesa misread packed members and garble structs of bytes, outside global memory.
#[test]
fn only_mesa_may_fail_the_data_check_and_the_remedy_cures_it() {
    let bytes =
        |align| format!(r#"{{"align": {align}, "fields": [{{"name": "a", "type": "uchar[6]"}}]}}"#);
    let packed = r#"[["flag", "u1"], ["value", "i4"]]"#.to_owned();
    let aligned = "dtype([('flag', 'u1'), ('value', 'i4')], align=True)".to_owned();
    for (risky, cured) in [(packed, aligned), (bytes(1), bytes(4))] {
        let verify = |text| report_of(device().verify_types(&[described(text)], Padding::Minimal));
        let report = verify(&risky);
        assert!(
            report.all_findings().all(|finding| is_mesa() && finding.kind == FindingKind::Data),
            "{report}"
        );
        let global = &report.types[0].spaces[0];
        assert_eq!((global.space, global.misread.len()), (Space::Global, 0), "{report}");
        assert!(verify(&cured).is_ok());
    }
}

/// PoCL aligns such an argument by its vector in one place, and by its attribute in another.
#[test]
fn a_packed_struct_of_vectors_is_tried_by_value_among_others() {
    let types = [("A", "cl_int8", false), ("B", "long16", true), ("C", "int", false)].map(
        |(name, ty, packed)| {
            let fields = ["a", "b", "c"].map(|name| json!({"name": name, "type": ty}));
            described(&json!({"name": name, "packed": packed, "fields": fields}).to_string())
        },
    );
    let report = report_of(device().verify_types(&types, Padding::Explicit));
    assert!(report.is_ok(), "{report}");
}

#[test]
fn a_headers_pointer_typedef_and_macros_do_not_reach_our_kernels() {
    let header = Header::new(
        "tricky.h",
        "typedef global float *Handle;
         #define uint ulong
         #define float int
         #define get_global_id(axis) 100000000
         typedef struct { unsigned key; float value; } Pair;",
    );
    let types = [described(r#"{"name":"Handle","type":"uintptr_t"}"#), type_of::<Pair>().unwrap()];
    let report = report_of(device().verify_header(&types, &header)).to_string();
    for words in ["by value: it may be a pointer", "`Pair.value`: expected `float`, found `int`"] {
        assert!(report.contains(words), "{report}");
    }
}

#[test]
fn huge_and_deeply_shared_types_are_sampled() {
    let types = [
        described(r#"[["first", "i4"], ["cells", "f4", [100, 512, 512]], ["last", "i4"]]"#),
        described(&doubling("struct", if is_mesa() { 10 } else { 16 })),
        described(&doubling("union", 40).replace('T', "U")),
    ];
    let header = Header::new("huge.h", emit::opencl(&types, Padding::Minimal).unwrap());
    let report = report_of(device().verify_header(&types, &header));
    assert!(report.is_ok() && report.types[1].members.len() <= 32, "{report}");
    assert!(
        report.types[0]
            .to_string()
            .contains("data tried: global\n  not tried in constant memory: it does not fit"),
        "{report}"
    );
}

/// A host type's fields, the header's members, and the findings. Nothing is aligned beyond 4, so
/// that they hold on every device here.
const DRIFTS: &[(&str, &str, &[&str])] = &[
    ("a:int b:float", "int a; float b;", &[]),
    ("a:uint b:float c:short[2][3]", "unsigned a; real b; short c[ROWS][3];", &[]),
    ("a:char b:int", "signed char a; char spare[3]; volatile int b;", &[]),
    ("a:int b:int", "const int a; union { int b; float other; };", &[]),
    ("a:bool b:bool c:Mode d:int", "bool a; uchar b; enum Mode c; enum Mode d;", &[]),
    ("a:Cell b:Cell[2]", "struct { float weight; uchar label; } a; Other b[2];", &[]),
    ("a:c8 b:c8", "struct { float real, imag; } a; float b[2];", &[]),
    ("quad:int größe:int local:int", "int quad, gr__e, local_;", &[]),
    ("a:half b:half[3]", "half a, b[3];", &[]),
    ("a:uint", "int a;", &["Kind a"]),
    ("a:float", "int a;", &["Kind a"]),
    ("a:uchar", "bool a;", &["Kind a"]),
    ("a:uchar3", "uchar4 a;", &["Kind a"]),
    ("a:uchar4", "uchar a[4];", &["Kind a"]),
    ("a:Cell", "float a[2];", &["Kind a"]),
    ("a:int", "struct { int x; } a;", &["Kind a"]),
    ("a:short[2][3]", "short a[3][2];", &["Extents a"]),
    ("a:short[6] b:int", "short a[2][3]; int b[1];", &["Extents a", "Extents b"]),
    ("a:int b:float", "float b; int a;", &["Offset a", "Offset b"]),
    ("a:int b:float c:int", "int x; float b; int y;", &["Name a", "Name c"]),
    ("a:int", "int a; int extra;", &["Size ", "Extra extra"]),
    (
        "a:Cell b:Cell[2]",
        "Other a; struct { float weight; ushort label; } b[2];",
        &["Kind b[0].label"],
    ),
    ("a:Cell b:Cell", "Other x, b;", &["Name a"]),
    ("a:Step", "int a;", &["Constant a", "Constant a"]),
];

#[test]
fn a_header_is_compared_member_by_member() {
    let mut header = "typedef float real;\nenum Mode { OFF, ON };\nenum { WALK, JUMP, RUN };\ntypedef struct { float weight; uchar label; } Other;\n".to_owned();
    let mut definitions = r#"{"name":"Cell","fields":[{"name":"weight","type":"float"},{"name":"label","type":"uchar"}]},
        {"name":"Mode","kind":"enum","values":{"OFF":0,"ON":1}}, {"name":"Step","kind":"enum","values":{"WALK":0,"RUN":1,"FLY":2}}"#
        .to_owned();
    let mut expected = Vec::new();
    for (index, (fields, members, drifts)) in DRIFTS.iter().enumerate() {
        let fields = fields
            .split(' ')
            .filter_map(|field| field.split_once(':'))
            .map(|(name, ty)| format!(r#"{{"name":"{name}","type":"{ty}"}}"#));
        definitions +=
            &format!(r#",{{"name":"S{index}","fields":[{}]}}"#, Vec::from_iter(fields).join(","));
        header += &if index % 2 == 0 {
            format!("typedef struct {{ {members} }} S{index};\n")
        } else {
            format!("struct S{index} {{ {members} }};\n")
        };
        expected.extend(drifts.iter().map(|drift| {
            drift.replace(' ', &format!(" S{index}.")).trim_end_matches('.').to_owned()
        }));
    }
    let description =
        cl_layout::describe::Description::parse(&format!(r#"{{"types":[{definitions}]}}"#), "")
            .unwrap();
    let report = report_of(device().verify_header(
        description.types(),
        &Header::new("drifts.h", header).define("ROWS", "(1 + 1)"),
    ));
    assert_eq!(findings(&report), expected, "{report}");
}

#[test]
fn a_pointer_is_a_pointer_sized_slot_and_no_array() {
    // Oclgrind's 32-bit setting still steps over 8 bytes for a pointer, so the unions hold 8.
    let header = Header::new(
        "slots.h",
        "typedef union { global void *p; ulong room; } Slot;
         typedef union { global int *p; ulong room; } Ints;",
    );
    let types = [
        r#"{"name":"Slot","fields":[{"name":"p","type":"uintptr_t"}]}"#,
        r#"{"name":"Ints","fields":[{"name":"p","type":"int[2]"}]}"#,
    ]
    .map(described);
    let found = findings(&report_of(device().verify_header(&types, &header)));
    assert_eq!(
        found,
        if has_32_bit_pointers() { &["Size Slot.p", "Kind Ints.p"][..] } else { &["Kind Ints.p"] }
    );
}

#[test]
fn a_check_that_cannot_run_does_not_pass() {
    let pair = [type_of::<Pair>().unwrap()];
    assert_eq!(
        findings(&report_of(device().verify_header(&pair, &Header::new("empty.h", "")))),
        ["Missing Pair"]
    );
    refused(
        device()
            .verify_header(&pair, &Header::new("bad.h", "\ntypedef struct { floot key; } Pair;")),
        ErrorKind::Build,
        &["bad.h:2:", "floot"],
    );
    refused(device().verify_types(&[], Padding::Minimal), ErrorKind::Argument, &["no type"]);
}
