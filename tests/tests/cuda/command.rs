//! The command on CUDA's files.

use cl_layout_tests::programs::Folder;

const LIGHT: &str = r#"{"name":"Light","fields":[{"name":"on","type":"uchar"},{"name":"at","type":"float3"},{"name":"class","type":"float2"}]}"#;
const BY_CLANG: &str = "--device-target nvptx64-nvidia-cuda";

const KERNEL: &str = r#"
#define MAX_LIGHTS 8
enum Mode { FAST, EXACT };
struct Light { int id; float4 at; const float *table; };
struct Tuning { Mode mode; float gain; };
struct Scratch { float a; };
__constant__ Tuning tuning;
extern "C" __global__ void shade(Light *lights) { Scratch s = {tuning.gain}; lights[MAX_LIGHTS - 1].at.x = s.a; }
"#;

const HOST: &str = r#"
#include <vector_types.h>
#define MAX_LIGHTS 8
enum Mode { FAST, EXACT };
struct Light { int id; float4 at; const float *table; };
struct Tuning { Mode mode; float gain; };
struct Scratch { double a; };
const char *file = "shade.cu";
"#;

#[test]
fn a_description_is_emitted_shown_and_checked_by_cudas_rules() {
    let folder = Folder::default();
    folder.write("light.json", LIGHT);
    folder.cli("emit light.json --to cuda -o light.cuh").expect(0, &[]);
    assert!(folder.read("light.cuh").contains("float2 class_;"));
    folder.cli("emit light.json --language cuda -o light.cuh --check").expect(0, &[]);
    folder
        .cli("emit light.json --language cuda --to python")
        .expect(0, &["[0, 4, 16]", "\"itemsize\": 24"]);
    folder.cli("emit light.json --language cuda --to opencl").expect(2, &["different languages"]);
    folder.cli("show light.json --language cuda").expect(0, &["Light: 24 bytes"]);
    folder.cli("show light.cuh").expect(0, &["Light: 24 bytes"]);
    folder.cli("check light.json --language cuda --no-data").expect(0, &["NVRTC", "without a GPU"]);
    folder.cli("check light.json --header light.cuh --strict --no-data").expect(0, &[]);
    folder.write("light.h", folder.read("light.cuh"));
    folder
        .cli(&format!("check light.json --header light.h --language cuda --strict {BY_CLANG}"))
        .expect(0, &[]);
}

#[test]
fn imported_types_pass_against_their_file() {
    let folder = Folder::default();
    folder.write(
        "k.cu",
        format!("{KERNEL}struct Wide {{ char c; float3 a; double4 b; short3 d[2]; }};"),
    );
    folder.cli("import k.cu -o types.json").expect(0, &[]);
    folder.cli("check types.json --header k.cu --compare bytes --no-data").expect(0, &[]);
    folder.cli("check types.json --header k.cu --strict").expect(0, &[]);
    folder.cli("import k.cu --type Wide --to python").expect(0, &["[0, 4, 16, 48]"]);
}

#[test]
fn the_gate_finds_drift_in_what_crosses() {
    let folder = Folder::default();
    folder.write("shade.cu", KERNEL);
    for judge in ["--no-data", BY_CLANG] {
        let check = |host: &str| {
            folder
                .write("host.cpp", host)
                .cli(&format!("check --host host.cpp --header shade.cu --strict {judge}"))
        };
        check(HOST).expect(0, &[]);
        check(&HOST.replace("const float *table", "unsigned long long table")).expect(0, &[]);
        check(&HOST.replace("const float *table", "int table")).expect(1, &["Light.table"]);
        check(&HOST.replace("float4 at", "float at[4]")).expect(1, &["Light.at"]);
        check(&HOST.replace("float gain", "int gain")).expect(1, &["Tuning.gain"]);
        check(&HOST.replace("FAST, EXACT", "EXACT, FAST")).expect(1, &["EXACT"]);
        check(&HOST.replace("LIGHTS 8", "LIGHTS 9")).expect(1, &["MAX_LIGHTS"]);
    }
}

#[test]
fn what_crosses_only_in_cplusplus_is_compared() {
    let folder = Folder::default();
    let known = "struct Known { int a; };";
    folder.write("host.cpp", format!("{known} struct Item {{ int a; }};"));
    for usage in [
        "__global__ void elsewhere(Item *items);",
        "__global__ void k(char *bytes) { reinterpret_cast<Item &>(*bytes).a = 1; }",
        "__global__ void k(char *bytes) { ((Item &)bytes[4]).a = 1; }",
        "struct Base { Item item; }; template <int> struct Of : Base {}; __global__ void k(Of<1> of) {}",
        "template <int> struct Of; template <> struct Of<0> {}; template <int> struct Of : Of<0> { Item item; }; __global__ void k(Of<1> of) {}",
        "template <class T> struct Base { T item; }; template <class T> struct Of : Base<T> {}; __global__ void k(Of<Item> of) {}",
    ] {
        let kernel = "struct Item { float a; }; __global__ void first(Known *known) {}";
        folder.write("k.cu", format!("{known} {kernel} {usage}"));
        folder
            .cli(&format!("check --host host.cpp --header k.cu {BY_CLANG}"))
            .expect(1, &["Item.a"]);
    }
}

#[test]
fn an_instance_of_a_template_is_compared_or_named() {
    let folder = Folder::default();
    let known = "struct Known { int a; }; template <class T> struct Of";
    let host = format!("{known} {{ int n; T x; }};");
    let kernel =
        format!("{known} {{ T x; int n; }}; __global__ void k(Known *known, Of<float> of) {{}}");
    let alias = "using Floats = Of<float>;";
    for judge in ["--no-data", BY_CLANG] {
        let check = format!("check --host host.cpp --header k.cu --strict {judge}");
        folder.write("host.cpp", &host).write("k.cu", &kernel);
        folder.cli(&check).expect(1, &["Of<float>", "instance of a template"]);
        let paired = format!("{check} --pair Of<float>=Of<float>");
        folder.cli(&paired).expect(1, &["Of<float>.n"]);
        folder
            .write("host.cpp", host.replace("int n; T x;", "T x; int n;"))
            .cli(&paired)
            .expect(0, &[]);
        folder.write("host.cpp", host.clone() + alias).write("k.cu", kernel.clone() + alias);
        folder.cli(&check).expect(1, &["Floats.n"]);
    }
}

/// Asserts the status and words of a strict check of the two texts, by NVRTC and by clang.
#[track_caller]
fn judged(host: &str, kernel: &str, flags: &str, status: i32, words: &[&str]) {
    let folder = Folder::default();
    let known = "struct Known { int a; };\n";
    folder.write("host.cpp", format!("{known}{host}"));
    folder.write("k.cu", format!("{known}__global__ void first(Known *known) {{}}\n{kernel}"));
    for judge in ["--no-data", BY_CLANG] {
        let check = format!("check --host host.cpp --header k.cu --strict {judge} {flags}");
        folder.cli(check.trim_end()).expect(status, words);
    }
}

#[test]
fn what_has_no_struct_of_its_own_name_is_compared_or_named() {
    let host = "struct Item { int a; }; typedef float real;";
    for (kernel, word) in [
        (
            "template <class T> struct Of { T a; }; using Item = Of<float>; __global__ void k(Item *) {}",
            "Item.a",
        ),
        ("template <class T> struct Of { T a; }; __global__ void k(Of<float> *) {}", "Of<float>"),
        (
            "struct Item { float a; }; template <class T> __constant__ T one; __global__ void k(int *out) { *out = one<Item>.a; }",
            "Item.a",
        ),
        (
            "struct Item { float a; }; __global__ void k(char *bytes) { Item item; memcpy(&item, bytes, 4); }",
            "Item.a",
        ),
        ("typedef double real; __global__ void k(real by) {}", "real"),
        ("typedef double real; __constant__ real weights[4];", "real"),
        ("__constant__ struct { int a; } settings;", "without a name"),
    ] {
        judged(host, kernel, "", 1, &[word]);
    }
    let folder = Folder::default();
    folder.write("k.cu", "template <class T> struct Of { char a; T b; }; typedef Of<int> Item;");
    folder.cli("import k.cu --to python").expect(0, &["[0, 4]"]);
}

#[test]
fn ordinary_kernels_pass() {
    let functor = "struct Add {}; struct Job { Add add; int n; }; int say(const char *, ...);";
    judged(
        functor,
        &format!("{functor} __global__ void __maxnreg__(32) k(Add, Job, float4, dim3) {{}}"),
        "",
        0,
        &[],
    );
    judged(
        "struct S { int a; };",
        "#define UNUSED\rstruct S { int a; }; // note\r__global__ void k(S) {}\r",
        "",
        0,
        &[],
    );
    let kernel =
        "#include <cuda_fp8.h>\nstruct S { char a; __nv_fp8x4_e4m3 b; }; __global__ void k(S) {}";
    judged("struct S { char a; unsigned b; };", kernel, "", 0, &[]);
}

#[test]
fn a_drift_in_another_build_is_a_warning_until_the_build_is_named() {
    let host = "struct S { int a; };";
    let under = |condition: &str| {
        format!(
            "struct S {{ int a;\n#if {condition}\nint b;\n#endif\n}}; __global__ void k(S *) {{}}"
        )
    };
    let newer = under("__CUDA_ARCH__ >= 800");
    judged(host, &newer, "", 1, &["depends on the build", "-arch=compute_80"]);
    judged(host, &newer, "--build-options=-arch=sm_80", 1, &["error: `S"]);
    judged(host, &newer, "--build-options=--gpu-architecture=compute_75", 0, &[]);
    let hidden =
        "struct S { float a; };\n#if __CUDA_ARCH__ >= 800\n__global__ void k(S *) {}\n#endif";
    judged(host, hidden, "", 1, &["S.a", "depends on the build"]);
    let harmless =
        "struct S { int a; }; __global__ void k(S *s) { s->a = __CUDA_ARCH__; } // __NVCC__";
    judged(host, harmless, "", 0, &[]);

    judged(host, &under("defined(__NVCC__)"), "", 1, &["`-D__NVCC__`"]);
    judged(host, &under("defined(__NVCC__)"), "--build-options=-U__NVCC__", 0, &[]);
    for condition in ["defined(__GNUC__)", "defined(__linux__)", "!defined(__clang__)"] {
        judged(host, &format!("#include <cuda_fp16.h>\n{}", under(condition)), "", 1, &["`S"]);
    }
}

#[test]
fn opencl_text_in_a_cuda_file_is_warned_of() {
    let folder = Folder::default();
    folder.write("s.txt", r#"[("at", "f4", 3)]"#);
    folder.cli("emit s.txt -o s.cuh").expect(0, &["--to cuda"]);
}

#[test]
fn a_member_that_cannot_be_measured_does_not_pass_for_padding() {
    let folder = Folder::default();
    folder.write(
        "s.json",
        r#"{"name":"S","fields":[{"name":"a","type":"char"},{"name":"b","type":"int"}]}"#,
    );
    let check = "check s.json --header k.cu --strict";
    for source in [
        "struct Base { char a, b; }; struct S : Base { int b; };",
        "struct A { char a, c; }; struct C { char c; }; struct S : A, C { int b; };",
        "struct S { char a; unsigned char flags : 3; int b; };",
    ] {
        folder.write("k.cu", source);
        for how in ["--no-data", "--no-data --compare bytes", BY_CLANG] {
            folder.cli(&format!("{check} {how}")).expect(1, &[]);
        }
        let without_libclang = [("LIBCLANG_PATH", "/nonexistent")];
        folder.cli_with(check, &without_libclang).expect(1, &["not compared"]);
    }
}

#[test]
fn long_follows_the_host() {
    let folder = Folder::default();
    folder
        .write("k.cu", "struct S { long n; }; __global__ void k(S *s) {}")
        .write("host.h", "struct S { long long n; };");
    let check = "check --host host.h --header k.cu";
    folder.cli(&format!("{check} {BY_CLANG}")).expect(0, &[]);
    let windows = format!("{check} --host-target x86_64-pc-windows-msvc");
    folder.cli(&format!("{windows} {BY_CLANG}")).expect(1, &["S.n"]);
    folder.cli(&windows).expect(2, &["--device-target"]);
}

#[test]
fn init_writes_a_table_for_a_kernel_with_a_host_of_its_own() {
    let folder = Folder::default();
    folder.write("shade.cu", KERNEL).write("host.cpp", HOST);
    folder.write(
        "alone.cu",
        "struct A { int a; }; __global__ void k(A *a) {}\nint main() { k<<<1, 1>>>(0); }",
    );
    folder.cli("init").expect(0, &["checks 1 of 2"]);
    assert!(folder.read("cl-layout.toml").contains("its own kernels\n#   alone.cu"));
    folder.cli("check --strict").expect(0, &[]);
    folder
        .write("host.cpp", HOST.replace("int id", "float id"))
        .cli("check")
        .expect(1, &["Light.id"]);
}

#[test]
fn what_is_missing_is_named_with_its_package() {
    let folder = Folder::default();
    folder.write("light.json", LIGHT);
    let check = "check light.json --language cuda";
    let nothing = [("CUDA_PATH", "/nonexistent"), ("LD_LIBRARY_PATH", "")];
    folder.cli_with(check, &nothing).expect(3, &["/nonexistent", "pip install nvidia-cuda-nvrtc"]);
    folder.cli_with(check, &nothing[1..]).expect(0, &["without a GPU", "driver is not installed"]);
    folder.cli_with(&format!("{check} --device gpu"), &nothing[1..]).expect(3, &["nvidia-driver"]);
    folder
        .cli_with(check, &[("STAND_IN_NO_DEVICE", "1")])
        .expect(0, &["without a GPU", "NO_DEVICE"]);
    folder.cli(check).expect(0, &["Stand-in (CUDA, NVRTC"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_driver_that_is_too_old_is_no_gpu() {
    let folder = Folder::default();
    // Any further call would be a missing symbol. NVRTC itself asks for the table.
    let driver = "int cuDriverGetVersion(int *version) { *version = 10020; return 0; }
        int cuGetExportTable() { return 1; } int cuInit() { return 100; }";
    folder.write("light.json", LIGHT).write("driver.c", driver);
    let mut cc = std::process::Command::new("cc");
    cc.args("-shared -fPIC driver.c -o libcuda.so.1".split(' ')).current_dir(folder.path(""));
    assert!(cc.status().unwrap().success());
    let path = folder.path("");
    let old = [("LD_LIBRARY_PATH", path.to_str().unwrap())];
    let check = "check light.json --language cuda";
    folder.cli_with(check, &old).expect(0, &["without a GPU", "is for CUDA 10"]);
    folder.cli_with(&format!("{check} --device gpu"), &old).expect(3, &["update the driver"]);
}

#[test]
fn a_number_that_nvidias_compilers_may_misread_is_unproven() {
    for (pack, members, status) in [
        (1, "short tag; double v;", 1),
        (4, "int tag; double v;", 1),
        (2, "short tag; float v[2];", 1),
        (1, "char tag; int v;", 0),
        (1, "int tag; double v;", 0),
    ] {
        let declaration = format!("#pragma pack({pack})\nstruct R {{ {members} }};");
        let words = if status == 0 { &[][..] } else { &["unproven: `R.v`"] };
        judged(
            &declaration,
            &format!("{declaration} __global__ void k(R *r) {{}}"),
            "",
            status,
            words,
        );
    }
}
