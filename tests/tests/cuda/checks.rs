//! The drift test of a Rust program, which needs no GPU.

use cl_layout::describe::Description;
use cl_layout::{Check, CheckOptions, ClStruct, ErrorKind, Header, Layout, type_of};
use cl_layout_tests::{refused, report_of};

use crate::nvrtc;

#[derive(ClStruct)]
#[repr(u8)]
enum Kind {
    Point,
    Spot,
}

#[derive(ClStruct)]
#[repr(C)]
struct Light {
    kind: Kind,
    #[cl(vector)]
    at: [f32; 4],
    id: i64,
}

const KIND: &str = "#include <cstdint>\nenum class Kind : uint8_t { Point, Spot };\n";

fn said_of(source: &str) -> String {
    let report = report_of(
        nvrtc().verify_header(&[type_of::<Light>().unwrap()], &Header::new("l.cu", source)),
    );
    assert!(report.to_string().contains("without a GPU"), "{report}");
    report
        .all_findings()
        .chain(report.all_warnings())
        .map(|finding| format!("{finding}\n"))
        .collect()
}

#[test]
fn faithful_cplusplus_passes() {
    for light in [
        "struct Light { Kind kind; float4 at; int64_t id; };",
        "class Light { Kind kind; float4 at; long long id; public: Light(); };",
        "#include <cfloat>\n#include <limits.h>\nstruct Light { Kind kind; float4 at = {FLT_MAX}; long id = LONG_MIN; };",
        "#include <cuda_runtime.h>\nstruct Light { Kind kind; float4 at; int64_t id; };",
        "struct Base { Kind kind; }; struct Light : Base { float4 at; long id; };",
        "template <class T> struct Of { Kind kind; float4 at; T id; }; using Light = Of<int64_t>;",
        "namespace scene { struct Light { Kind kind; alignas(16) float at[4]; int64_t id; }; }",
    ] {
        assert_eq!(said_of(&format!("{KIND}{light}")), "", "{light}");
    }
}

#[test]
fn each_drift_is_named() {
    for (light, words) in [
        ("struct Light { Kind kind; float at[4]; int64_t id; };", "`Light.at`"),
        ("struct Light { Kind kind; int4 at; int64_t id; };", "`Light.at`"),
        ("struct Light { Kind kind; float4 at; double id; };", "`Light.id`"),
        ("struct Light { Kind kind; bool is_on; float4 at; int64_t id; };", "is_on"),
        ("struct Light { Kind kind; float4 at; };", "`Light.id`"),
        ("struct Lamp {};", "`Light`"),
    ] {
        let said = said_of(&format!("{KIND}{light}"));
        assert!(said.contains(words), "{light}: {said}");
    }
    let swapped = "enum class Kind : unsigned char { Spot, Point }; struct Light { Kind kind; float4 at; long long id; };";
    assert!(said_of(swapped).contains("Spot"));
}

#[test]
fn bytes_that_cudarc_uploads_as_they_are_can_be_checked() {
    let check = |at: &str| {
        let header =
            Header::new("l.cu", format!("{KIND}struct Light {{ Kind kind; {at}; int64_t id; }};"));
        report_of(nvrtc().verify_layouts(&[Layout::of::<Light>().unwrap()], &header)).is_ok()
    };
    assert!(check("float at[4]") && !check("float4 at"));
}

#[test]
fn embedded_files_macros_and_options_reach_the_compiler() {
    let header =
        Header::new("l.cu", "#include \"kind.h\"\nstruct Light { Kind kind; AT at; ID id; };")
            .embed("kind.h", KIND)
            .define("AT", "float4")
            .options("-D ID=int64_t --use_fast_math");
    let report = report_of(nvrtc().verify_header(&[type_of::<Light>().unwrap()], &header)).strict();
    assert!(report.is_ok(), "{report}");
}

#[test]
fn a_member_is_found_under_any_condition_that_holds_for_nvrtc() {
    for (scope, condition, options) in [
        ("", "__CUDA_ARCH__ >= 800", "-arch=compute_80"),
        ("namespace scene {", "defined __CUDACC_RTC__", ""),
        ("namespace scene {", "AB", "--define-macro=AB --std c++17"),
        ("namespace scene {", "AB", "-D AB --use_fast_math"),
    ] {
        let end = if scope.is_empty() { "" } else { "}" };
        let source = format!(
            "{KIND}{scope} struct Light {{ Kind kind;\n#if {condition}\nbool is_on;\n#endif\nfloat4 at; long long id; }}; {end}"
        );
        let header = Header::new("l.cu", source).options(options);
        let report = report_of(nvrtc().verify_header(&[type_of::<Light>().unwrap()], &header));
        assert!(report.to_string().contains("is_on"), "{condition}: {report}");
    }
}

#[test]
fn what_cannot_be_checked_is_refused_with_a_remedy() {
    let check = |header: Header| nvrtc().verify_header(&[type_of::<Light>().unwrap()], &header);
    refused(
        check(Header::new("l.cu", "\nstruct Light { oops a; };")),
        ErrorKind::Build,
        &["l.cu(2)", "oops"],
    );
    refused(
        check(Header::new("l.cu", "#include <vector>")),
        ErrorKind::Build,
        &["--device-target"],
    );
    refused(check(Header::new("l.cl", "")), ErrorKind::Argument, &["OpenCL C"]);
    refused(check(Header::new("l.cu", "").options("-D\0")), ErrorKind::Build, &["NUL"]);

    let for_opencl = Description::parse(r#"[["a", "f4"]]"#, "S").unwrap();
    let check = Check::new(CheckOptions::default()).description(&for_opencl);
    refused(check.run_nvrtc(&nvrtc()), ErrorKind::Argument, &["parse_for"]);
}
