//! Where NVRTC and nvcc differ, with both of them as the oracle.

use cl_layout::clang::{Dialect, LibClang};
use cl_layout::cuda::cudarc::nvrtc::compile_ptx_with_opts;
use cl_layout::{Check, CheckOptions, ClStruct, CudaCompiler, Header, Layout};
use cl_layout_tests::programs::{Folder, Ran};
use cl_layout_tests::report_of;

use crate::{compile_options, nvrtc};

/// Each declares an `S` with a member `b`.
const FORMS: [&str; 22] = [
    "struct S { char a; int b; } __attribute__((packed));",
    "typedef struct { char a; int b; } __attribute__((packed)) S;",
    "#define PACKED __attribute__((packed))\nunion S { char a[5]; int b; } PACKED;",
    "struct S { float a, b, c; } __align__(16);",
    "typedef struct { float a, b, c; } __attribute__((aligned(16))) S;",
    "struct V { float x, y, z, w; } __align__(16); struct S { int a; V b; };",
    "struct V { float x, y, z; } __align__(16); struct S : V { int b; };",
    "template <class T> struct Of { T a, b, c; } __align__(16); struct S { Of<float> a; int b; };",
    "struct S { char a; struct { char p; int q; } __attribute__((packed)) b; };",
    "enum E { A, B } __attribute__((packed)); struct S { char a; E b; };",
    "struct __attribute__((packed)) S { char a; __half b; };",
    "class V { public: int x; private: int y; }; struct __attribute__((packed)) S { char a; V b; };",
    "#pragma pack(1)\nstruct S { char a; int b __attribute__((aligned(8))); };",
    "#pragma pack(1)\nstruct __attribute__((aligned(1))) S { char a; int b __attribute__((aligned(8))); };",
    "#pragma pack(8)\nstruct S { char a; int b __attribute__((aligned(8))); };",
    "struct None {}; struct S { [[no_unique_address]] None a; int b; };",
    "struct __attribute__((packed)) S { char a; int b; };",
    "struct S { char a; int b __attribute__((aligned(16))); };",
    "struct __align__(16) S { float a, b, c; };",
    "struct S { float a, b, c, d; } __align__(16);",
    "struct V { float x, y, z, w; } __align__(16); struct S { V a, b; };",
    "struct __attribute__((packed)) S { __half a, b; };",
];

fn source(form: &str) -> String {
    let measure = "__device__ unsigned char table[] = { sizeof(S), __builtin_offsetof(S, b), 1 };";
    format!("#include <cuda_fp16.h>\n{form}\n{measure}\n__global__ void k(S *s) {{}}\n")
}

fn table_in(ptx: &str) -> &str {
    ptx.split_once(" table[").unwrap().1.split_once(';').unwrap().0
}

#[test]
fn nvcc_and_nvrtc_differ_on_just_the_types_that_are_unproven() {
    let nvcc = std::env::var_os("CL_LAYOUT_NVCC").unwrap_or("nvcc".into());
    let folder = Folder::default();

    for form in FORMS {
        folder.write("s.cu", source(form));
        Ran::of(&mut folder.command(&nvcc, &["-ptx", "-w", "s.cu"])).expect(0, &[]);
        let by_nvrtc = compile_ptx_with_opts(source(form), compile_options()).unwrap().to_src();
        let differ = table_in(&folder.read("s.ptx")) != table_in(&by_nvrtc);

        let host = Header::new("host.cpp", format!("#include <cuda_fp16.h>\n{form}"));
        let host = LibClang::load().unwrap().host(&host, &Dialect::cuda_host()).unwrap();
        let check = Check::new(CheckOptions::default()).host(host);
        let check = check.header(Header::new("s.cu", source(form)));
        for report in [check.run_nvrtc(&nvrtc()), check.predict(&Dialect::cuda())].map(report_of) {
            assert_eq!(report.all_findings().count(), 0, "{form}: {report}");
            assert_eq!(report.to_string().contains("NVRTC and nvcc"), differ, "{form}: {report}");
        }
    }
}

#[test]
fn the_compiler_that_is_named_settles_it() {
    let folder = Folder::default();
    folder.write("k.cu", "struct P { float x, y, z; } __align__(16); __global__ void k(P *p) {}");
    folder.write("small.h", "struct P { float x, y, z; };");
    folder.write("large.h", "struct alignas(16) P { float x, y, z; };");

    for (host, compiler, status, word) in [
        ("small", "nvrtc", 0, "NVRTC"),
        ("large", "nvrtc", 1, "error:"),
        ("small", "nvcc", 1, "error:"),
        ("large", "nvcc", 0, "clang"),
        ("large", "nvrtc --device-target nvptx64-nvidia-cuda", 1, "unproven:"),
    ] {
        let check = format!("check --host {host}.h --header k.cu --cuda-compiler {compiler}");
        folder.cli(&check).expect(status, &[word]);
    }

    // The quirk that is settled hides no other.
    let both = "struct A { char c; int i; } __attribute__((packed));
        #pragma pack(1)
        struct O { A a; alignas(8) int i; };";
    folder.write("both.h", both).write("both.cu", format!("{both} __global__ void k(O *o) {{}}"));
    folder
        .cli("check --host both.h --header both.cu --cuda-compiler nvcc")
        .expect(1, &["#pragma pack"]);

    // Here clang differs from both.
    let class = "struct H { short x = 0; }; struct __attribute__((packed)) O { char a; H b; };";
    folder.write("both.h", class).write("both.cu", format!("{class} __global__ void k(O *o) {{}}"));
    folder
        .cli("check --host both.h --header both.cu --cuda-compiler nvcc")
        .expect(1, &["constructor"]);

    let without_libclang = [("LIBCLANG_PATH", "/nonexistent")];
    folder.write("P.txt", r#"[("x", "f4"), ("y", "f4"), ("z", "f4")]"#);
    folder.cli_with("check P.txt --header k.cu", &without_libclang).expect(1, &["unproven:"]);
    folder
        .cli_with("check P.txt --header k.cu --cuda-compiler nvrtc", &without_libclang)
        .expect(0, &[]);

    folder.cli("import k.cu").expect(2, &["closing brace"]);
    folder.cli("import k.cu --cuda-compiler nvcc --to python").expect(0, &["\"itemsize\": 16"]);
}

#[test]
fn a_macro_of_one_compiler_is_tried_both_ways() {
    #[derive(ClStruct)]
    #[repr(C)]
    struct S {
        n: u32,
    }

    for name in ["__CUDACC_RTC__", "__NVCC__", "__SIZEOF_POINTER__"] {
        let [a, b] = if name == "__CUDACC_RTC__" { ["int", "long"] } else { ["long", "int"] };
        let members = format!("#ifdef {name}\nunsigned {a} n;\n#else\nunsigned {b} n;\n#endif");
        let header =
            Header::new("s.cu", format!("#include <cuda_fp16.h>\nstruct S {{\n{members}\n}};"));
        let check =
            |it: Header| report_of(nvrtc().verify_layouts(&[Layout::of::<S>().unwrap()], &it));

        let open = check(header.clone());
        assert!(!open.is_ok() && open.all_findings().count() == 0, "{name}: {open}");
        assert!(check(header.clone().cuda_compiler(CudaCompiler::Nvrtc)).is_ok(), "{name}");
        assert!(!check(header.cuda_compiler(CudaCompiler::Nvcc)).is_ok(), "{name}");
    }
}

#[test]
fn a_files_own_command_gives_its_compiler_macros_and_gpu() {
    let folder = Folder::default();
    let member = "#if defined WIDE && __CUDA_ARCH__ == 900\ndouble m;\n#else\nfloat m;\n#endif";
    folder.write(
        "k.cu",
        format!("#include <vector>\nstruct B {{\n{member}\n}}; __global__ void k(B *b) {{}}"),
    );
    folder.write("host.cpp", "struct B { double m; };");

    let hopper = "nvcc -DWIDE -gencode arch=compute_90,code=sm_100";
    for (commands, status) in [
        (&[hopper][..], 0),
        (&["nvcc -arch=sm_90"], 1),
        (
            &[
                "nvcc -DWIDE -gencode arch=compute_90,code=sm_90 -gencode arch=compute_100,code=sm_100",
            ],
            1,
        ),
        (&[hopper, "nvcc -arch=sm_90"], 1),
        (&[hopper, "nvcc -DWIDE -DOTHER -arch=sm_90"], 0),
    ] {
        let entry =
            |file, command| serde_json::json!({"directory": ".", "file": file, "command": command});
        let mut entries = vec![entry("host.cpp", "c++")];
        entries.extend(commands.iter().map(|command| entry("k.cu", command)));
        folder.write("db.json", serde_json::to_string(&entries).unwrap());
        folder
            .cli("check --host host.cpp --header k.cu --compile-commands db.json")
            .expect(status, &[]);
    }
}

#[test]
fn each_side_of_a_condition_on_the_gpu_is_tried() {
    let folder = Folder::default();
    folder.write("host.h", "struct B { float m; };");

    for condition in ["__CUDA_ARCH__ > 800 && __CUDA_ARCH__ < 890", "__CUDA_ARCH__ == AMPERE"] {
        let member = format!("#if {condition}\nint m;\n#else\nfloat m;\n#endif");
        let kernel = "__global__ void k(B *b) {}";
        folder.write("k.cu", format!("#define AMPERE 860\nstruct B {{\n{member}\n}}; {kernel}"));
        for route in ["--no-data", "--cuda-compiler nvcc --build-options=--use_fast_math"] {
            let check = format!("check --host host.h --header k.cu {route}");
            folder.cli(&check).expect(1, &["unproven:", "compute_86"]);
        }
    }
}

#[test]
fn nvidias_headers_come_first_and_ours_fill_in() {
    let folder = Folder::default();
    let grid = "#include <stdint.h>\n#include <cuda_runtime.h>\nstruct Grid { cudaPitchedPtr cells; int64_t n; };";
    folder.write("host.cpp", grid).write("k.cu", format!("{grid} __global__ void k(Grid g) {{}}"));
    let check = "check --host host.cpp --header k.cu --strict --device-target nvptx64-nvidia-cuda";
    folder.cli(check).expect(0, &[]);
    folder.cli_with(check, &[("CUDA_PATH", "")]).expect(0, &[]);

    for file in ["host.cpp", "k.cu"] {
        folder.write(file, folder.read(file).replace("cudaPitchedPtr", "cudaChannelFormatDesc"));
    }
    folder.cli(check).expect(0, &[]);

    let limits =
        "#include <limits.h>\n#include <math.h>\n#if UINT_MAX != 0xffffffff\n#error\n#endif";
    let kernel =
        "__global__ void k(Grid g, float *out) { *out = std::fmin(INFINITY, (float)M_PI); }";
    folder.write("k.cu", format!("{limits}\n{}\n{kernel}", folder.read("host.cpp")));
    folder.cli("check --host host.cpp --header k.cu --strict --no-data").expect(0, &[]);
}

#[test]
fn a_name_means_the_type_that_a_kernel_takes() {
    let folder = Folder::default();
    folder
        .write("B.txt", r#"[("n", "i4"), ("a", "f4")]"#)
        .write("host.h", "struct B { int n; float a; };");
    let inner = "namespace sim { struct B { int n; float a; }; __global__ void k(B *b) {} }";
    folder.write("k.cu", format!("{inner} struct B {{ float a; int n; }};"));

    let check = "check B.txt --header k.cu --no-data";
    folder.cli(check).expect(0, &[]);
    folder.cli_with(check, &[("LIBCLANG_PATH", "/nonexistent")]).expect(0, &[]);
    folder.cli("check B.txt --header k.cu --device-target nvptx64-nvidia-cuda").expect(0, &[]);
    folder.cli("check --host host.h --header k.cu --type B --no-data").expect(0, &[]);
    folder.cli("import k.cu --to python").expect(0, &[r#"["n", "a"]"#]);

    folder.write("k.cu", folder.read("k.cu") + "__global__ void other(B *b) {}");
    folder.cli(check).expect(2, &["ambiguous"]);
    folder.cli_with(check, &[("LIBCLANG_PATH", "/nonexistent")]).expect(2, &["ambiguous"]);
    folder.cli(&format!("{check} --pair B=sim::B")).expect(0, &[]);
}

#[test]
fn a_layout_that_depends_on_a_version_or_on_nvccs_own_includes_is_unproven() {
    let folder = Folder::default();
    folder.write("host.h", "struct B { float m; };");

    for (condition, settled) in [
        ("__GNUC__ > 9 && __GNUC__ < 14 && __GNUC__ != 13", "-D__GNUC__=14"),
        ("__GNUC__ * 100 >= 1400", "-D__GNUC__=13"),
        ("__CUDACC_VER_MAJOR__ == 12 && __CUDACC_VER_MINOR__ == 3", "-D__CUDACC_VER_MINOR__=1"),
    ] {
        let member = format!("#if {condition}\nint m;\n#else\nfloat m;\n#endif");
        folder.write("k.cu", format!("struct B {{\n{member}\n}}; __global__ void k(B *b) {{}}"));

        for route in ["--no-data", "--cuda-compiler nvcc"] {
            let check = format!("check --host host.h --header k.cu {route}");
            folder.cli(&check).expect(1, &["unproven:", "0 findings"]);
            folder.cli(&format!("{check} --build-options={settled}")).expect(0, &[]);
        }
    }

    folder.write("k.cu", folder.read("k.cu").replace("#if ", "#if INT_MAX > 32767 // "));
    folder.cli("check --host host.h --header k.cu --no-data").expect(1, &["unproven:", "INT_MAX"]);
}

#[test]
fn a_type_with_virtual_methods_is_unproven() {
    let folder = Folder::default();
    let types =
        "struct Shape { virtual __device__ int area(); int n; }; struct Scene { Shape all[2]; };";
    folder
        .write("host.cpp", types.replace("__device__", ""))
        .write("k.cu", format!("{types} __global__ void k(Scene *scene) {{}}"));
    folder
        .cli("check --host host.cpp --header k.cu --cuda-compiler nvcc")
        .expect(1, &["virtual methods"]);
    folder.cli("check --host host.cpp --header k.cu --no-data").expect(1, &["virtual methods"]);
}

#[test]
fn a_file_that_its_command_includes_first_is_read() {
    let folder = Folder::default();
    let entry =
        |file, command| serde_json::json!({"directory": ".", "file": file, "command": command});
    let entries = [entry("host.cpp", "c++"), entry("k.cu", "nvcc --pre-include real.h")];
    folder
        .write("db.json", serde_json::to_string(&entries).unwrap())
        .write("real.h", "typedef double real;")
        .write("host.cpp", "struct B { double m; };")
        .write("k.cu", "struct B { real m; }; __global__ void k(B *b) {}");
    folder
        .cli("check --host host.cpp --header k.cu --compile-commands db.json --strict")
        .expect(0, &[]);
}

#[test]
fn another_build_is_doubted_once_and_only_for_a_cause() {
    let folder = Folder::default();
    folder.write("host.h", "struct B { float m; };");
    let check =
        |text: &str| folder.write("k.cu", text).cli("check --host host.h --header k.cu --no-data");
    let with = |name, ty| format!("struct {name} {{ {ty} m; }}; __global__ void k({name} *b) {{}}");
    let either = |test, other: String| {
        format!("#if {test}\n{other}\n#else\n{}\n#endif\n", with("B", "float"))
    };

    let old = "__CUDACC_VER_MAJOR__ == 12 && __CUDACC_VER_MINOR__ == 3";
    check(&either("__CUDA_ARCH__ >= 800", with("B", "int"))).expect(1, &["0 findings, 1 unproven"]);
    check(&either(old, with("Old", "int"))).expect(1, &["unproven"]);
    check(&either(old, "#error".to_owned())).expect(0, &["does not compile"]);
    let computed = "__CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ == 1204";
    check(&either(computed, with("B", "int"))).expect(1, &["not every combination"]);
}
