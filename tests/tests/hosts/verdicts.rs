//! One small host and kernel for each rule of the comparison by bytes.

use cl_layout_tests::programs::Folder;
use serde_json::Value;

/// Asserts the errors and the other findings about `S`, each as `kind path`, on the device and by
/// clang's prediction.
#[track_caller]
fn judged(host: &str, kernel: &str, errors: &[&str], warnings: &[&str]) {
    let folder = Folder::default();
    folder.write("host.h", host).write("k.cl", kernel);
    for device in ["--no-data", "--device-target spir64"] {
        let ran = folder.cli(&format!("check --host host.h --header k.cl --format json {device}"));
        let status = i32::from(!errors.is_empty() || ran.out.contains(r#""grade": "unproven""#));
        let report: Value = serde_json::from_str(&ran.expect(status, &[])).unwrap();
        let types = report["devices"][0]["types"].as_array().unwrap();
        let ty = types.iter().find(|ty| ty["name"] == "S").unwrap();
        let listed = |key: &str| {
            let text = |finding: &Value, key: &str| finding[key].as_str().unwrap().to_owned();
            let findings = ty[key].as_array().unwrap().iter();
            Vec::from_iter(findings.map(|it| format!("{} {}", text(it, "kind"), text(it, "path"))))
        };
        assert_eq!(listed("findings"), errors, "errors with {device}");
        assert_eq!(listed("warnings"), warnings, "warnings with {device}");
    }
}

#[track_caller]
fn agree(host: &str, kernel: &str) {
    judged(host, kernel, &[], &[]);
}

const KIND_AND_VECTOR: &str = "typedef struct { int kind; float3 at; } S;";
const TWO_FLOATS: &str = "typedef struct { float a, b; } S;";

#[test]
fn a_vector_may_be_an_array_a_class_or_separate_members() {
    for host in [
        "#include <CL/cl_platform.h>\ntypedef struct { cl_int kind; cl_float3 at; } S;",
        "typedef struct { int kind; int pad[3]; float at[3]; float pad2; } S;",
        "#include <array>\nstruct S { int kind; alignas(16) std::array<float, 4> at; };",
        "#include <vector>\nnamespace geo { class alignas(16) Vec { float v[4]; float x() const; };
         struct S { int kind; Vec at; static int made; void reset() {} }; }",
        "template <class T> struct alignas(16) Vec { T x, y, z; }; struct S { int kind; Vec<float> at; };",
    ] {
        agree(host, KIND_AND_VECTOR);
    }
}

#[test]
fn a_misplaced_member_is_an_error() {
    let errors = ["offset S.at", "size S"];
    judged("struct S { int kind; float at[4]; };", KIND_AND_VECTOR, &errors, &[]);
    judged(
        "#pragma pack(push, 1)\nstruct S { char tag; int len; };\n#pragma pack(pop)",
        "typedef struct { char tag; int len; } S;",
        &["offset S.len", "size S"],
        &[],
    );
    judged(
        "struct S { union { void *body; int pad; }; int index; };",
        "typedef struct { int pad; int index; } S;",
        &["offset S.index", "size S"],
        &[],
    );
}

#[test]
fn a_shared_header_is_read_once_for_each_side() {
    let shared = "#ifdef __OPENCL_VERSION__\ntypedef float4 vec4;\n#else
                  typedef struct { float x, y, z, w; } vec4;\n#endif
                  typedef struct { int kind; vec4 at; } S;";
    judged(shared, shared, &["offset S.at", "size S"], &[]);
}

#[test]
fn a_base_class_stands_for_its_members() {
    agree("struct Base { float a; }; struct S : Base { float b; };", TWO_FLOATS);
    let swapped = "struct Base { float b; }; struct S : Base { float a; };";
    judged(swapped, TWO_FLOATS, &["offset S.b", "offset S.a"], &[]);
    let with_table = "struct S { virtual ~S(); float a, b; };";
    judged(with_table, TWO_FLOATS, &["offset S.a", "offset S.b", "size S"], &[]);
}

#[test]
fn names_are_equal_across_styles_and_others_are_unproven() {
    let kernel = "typedef struct { float max_speed, time_step; } S;";
    agree("struct S { float m_maxSpeed, TimeStep; };", kernel);
    let swapped = ["offset S.timeStep", "offset S.maxSpeed"];
    judged("struct S { float timeStep, maxSpeed; };", kernel, &swapped, &[]);
    judged("struct S { float limit, timeStep; };", kernel, &[], &["name S.limit"]);
}

#[test]
fn numbers_of_another_kind_or_width_are_errors() {
    judged("struct S { int a; float b; };", TWO_FLOATS, &["kind S.a"], &[]);
    let kernel = "typedef struct { int a; int b; } S;";
    judged("struct S { short a; int b; };", kernel, &["kind S.a"], &[]);
}

#[test]
fn numbers_with_the_same_bits_are_at_most_warnings() {
    judged(
        "struct S { int count; unsigned short depth; };",
        "typedef struct { uint count; half depth; } S;",
        &[],
        &["kind S.count"],
    );
    judged("struct S { char a[4]; float b; };", TWO_FLOATS, &[], &["kind S.a"]);
    agree(
        "enum class Kind : short { Spot }; struct S { Kind kind; bool on; };",
        "typedef struct { short kind; uchar on; } S;",
    );
}

#[test]
fn a_member_that_one_side_lacks_is_an_error_only_if_the_kernel_reads_it() {
    let (short, long) = ("struct S { char a; int c; };", "struct S { char a, b; int c; };");
    let reading = format!("{long} kernel void run(global struct S *s) {{ s->c = s->b; }}");
    judged(short, &reading, &["extra S.b"], &[]);
    judged(short, long, &[], &["extra S.b"]);
    judged(long, short, &[], &["missing S.b"]);
    agree(short, "struct S { char a, pad[3]; int c; };");
}

#[test]
fn sizes_differ_also_within_arrays() {
    judged("struct S { float a, b, spare[8]; };", TWO_FLOATS, &["size S"], &[]);
    judged(
        "struct Cell { int a; }; struct S { Cell cells[2]; int pad[2]; };",
        "struct S { struct { int a, pad; } cells[2]; };",
        &["extents S.cells"],
        &[],
    );
}

#[test]
fn a_union_may_have_further_views_of_the_same_bytes() {
    agree("struct S { union { struct { float a, b; }; float both[2]; }; };", TWO_FLOATS);
    agree(
        "struct S { union { struct { float a, other; }; float b[2]; }; };",
        "struct S { float a, other; };",
    );
    judged(
        "struct S { union { struct { short scale, low; }; int min; }; };",
        "struct S { short scale, min; };",
        &[],
        &["name S.low"],
    );
}

#[test]
fn bit_fields_are_not_passed_in_silence() {
    let host = "struct S { unsigned a : 3, b : 29; };";
    judged(host, "struct S { uint a; };", &[], &["not_compared S.a"]);
}

#[test]
fn arrays_are_indexed_alike_or_flattened() {
    let kernel = "struct S { float m[3][4]; };";
    judged("struct S { float m[4][3]; };", kernel, &["extents S.m"], &[]);
    judged("struct S { struct { float at[4][3]; } m; };", kernel, &["extents S.m"], &[]);
    agree("struct S { float m[12]; };", kernel);
    agree("struct S { alignas(16) float m[3][4]; };", "struct S { float4 m[3]; };");
    judged("struct S { int m[12]; };", kernel, &["kind S.m"], &[]);
}

#[test]
fn the_lanes_or_members_of_an_element_are_a_row() {
    let vectors = "struct S { float4 m[2]; };";
    judged("struct S { float m[4][2]; };", vectors, &["extents S.m"], &[]);
    agree("struct S { float m[2][2][2]; };", vectors);
    agree("struct S { struct { float a, b, c, d, e, f, g, h; } m[1]; };", vectors);
    let triples = "struct S { struct { float x, y, z; } m[4]; };";
    judged(triples, "struct S { float3 m[3]; };", &["extents S.m"], &[]);
    let points = "struct S { struct { float x, y; } m[4]; };";
    judged("struct S { float m[2][4]; };", points, &["extents S.m"], &[]);
    agree("struct S { float m[4][2]; };", points);
    agree("struct S { float m[8][4]; };", "struct S { struct { float4 rows[4]; } m[2]; };");
}

#[test]
fn a_union_variant_is_compared_as_a_struct_is() {
    let shape = |ball| {
        format!(
            "struct S {{ union {{ struct {{ {ball} }} ball; struct {{ float w, h; }} box; }}; }};"
        )
    };
    judged(
        &shape("float r, mass;"),
        &shape("float mass, r;"),
        &["offset S.ball.r", "offset S.ball.mass"],
        &[],
    );
}

#[test]
fn lanes_in_another_order_and_pointers_are_no_errors() {
    let host = "struct S { struct alignas(16) { float w, x, y, z; } turn; };";
    judged(host, "struct S { float4 turn; };", &[], &["name S.turn"]);
    judged(&host.replace("w, ", "s, "), "struct S { float4 turn; };", &[], &["name S.turn"]);
    judged("struct S { void *owner; };", "struct S { float2 owner; };", &[], &["kind S.owner"]);
}
