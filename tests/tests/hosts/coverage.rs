//! What a config has not checked, and errors that would rest on a guess.

use cl_layout_tests::programs::Folder;

const API: &str = "#define CL_TARGET_OPENCL_VERSION 120\n#include <CL/cl.h>\n";
const FILL: &str = "kernel void fill(global float *out, int n) {}\n";
const SETS_BOTH: &str = "void run(cl_program p, cl_mem out, int n) {
    cl_kernel k = clCreateKernel(p, \"fill\", 0);
    clSetKernelArg(k, 0, sizeof out, &out);
    clSetKernelArg(k, 1, sizeof n, &n);
}\n";

fn project(kernel: &str, host: &str) -> Folder {
    let folder = Folder::default();
    folder.write("fill.cl", kernel).write("host.cpp", format!("{API}{host}"));
    folder.write(
        "cl-layout.toml",
        "[[check]]\nheader = 'fill.cl'\nhost = 'host.cpp'\ndevice-target = 'spir64'\n",
    );
    folder
}

#[test]
fn each_kind_of_kernel_file_is_named_and_known_by_its_heads() {
    let kernel =
        "__kernel __attribute__((reqd_work_group_size(1, 1, 1))) void more(int n) { n = 1; }";
    let files = [
        ("a/more.OpenCL", kernel.to_owned()),
        ("more.clh", kernel.replace("__kernel", "KERNEL_API")),
        ("more.cu", "extern \"C\" __global__ void more(int n) { n = 1; }".to_owned()),
        ("more.c", format!("const char *text = \"{}\";", kernel.replace("void ", "void \"\n\""))),
        ("more.cpp", format!("auto text = R\"(\n{kernel}\n)\";")),
        ("more.py", format!("text = \"\"\"\n{kernel}\n\"\"\"")),
    ];

    for (name, text) in files {
        let folder = project(FILL, SETS_BOTH);
        folder
            .write(name, &text)
            .cli("check")
            .expect(1, &[name, "1 of 2 kernel files", "`cl-layout run`"]);
        folder.cli("check --accept").expect(0, &[]);
        folder
            .write(name, format!("\n\n{}", text.replace("n = 1", "n = 2")))
            .cli("check")
            .expect(0, &[]);
        folder.write(name, text.replace("int n", "float n")).cli("check").expect(1, &[name]);
    }
}

#[test]
fn ignored_included_and_embedded_copies_need_no_table() {
    let folder = project(&format!("#include \"parts/math.cl\"\n{FILL}"), SETS_BOTH);
    folder
        .write("parts/math.cl", "float twice(float x) { return 2 * x; }")
        .write("host.h.OpenCL", "struct P { int n; };")
        .write(".gitignore", "old/\n")
        .write("old/fill.cl", FILL)
        .write("fill.h", format!("const char *text = {FILL:?};"));
    folder.cli("check").expect(0, &["checked 1 of 1 kernel file and 2 of 2 parameters\n"]);
}

#[test]
fn a_parameter_that_no_call_sets_and_a_hidden_kernel_are_unproven() {
    let folder = project(&FILL.replace("int n", "int n, float value"), SETS_BOTH);
    folder.cli("check").expect(1, &["no compared call sets `float value`", "2 of 3 parameters"]);

    folder.write("fill.cl", format!("{FILL}#if RARE\nkernel void rare(int n) {{}}\n#endif"));
    folder.cli("check").expect(1, &["`rare`: no check compiles this kernel"]);

    folder.write("fill.cl", "struct S { int a; };\n#if RARE\nkernel void FFT(int n) {}\n#endif");
    folder.write("host.cpp", "struct S { int a; };").cli("check").expect(1, &["`FFT`: no check"]);
}

#[test]
fn a_name_that_two_programs_share_gives_no_error() {
    let folder = project(&FILL.replace("int n", "float n"), SETS_BOTH);
    folder.cli("check").expect(1, &["error: `fill.n`"]);
    folder
        .write("other.cl", FILL)
        .cli("check")
        .expect(1, &["another kernel of this name", "0 findings"]);
}

#[test]
fn a_hosts_macro_is_read_at_each_check_and_gives_an_error_only_if_it_is_sure() {
    let kernel = "#ifdef WIDE\ntypedef long count;\n#else\ntypedef int count;\n#endif\n".to_owned()
        + &FILL.replace("int n", "count n");
    for (condition, option, status, words) in [
        ("", "-DOTHER", 0, "0 findings"),
        ("", "-DWIDE", 1, "error: `fill.n`"),
        ("if (is_wide)", "-DWIDE", 1, "0 findings"),
        ("for (int i = 0; i < is_wide; i++)", "-DWIDE", 1, "0 findings"),
        ("\n#ifdef RARE\nauto rare = \"-DWIDE\";\n#endif\n", "", 1, "0 findings"),
    ] {
        let build = format!(
            "void build(cl_program p, bool is_wide) {{ {condition} clBuildProgram(p, 0, 0, \"{option}\", 0, 0); }}"
        );
        project(&kernel, &format!("{SETS_BOTH}{build}")).cli("check").expect(status, &[words]);
    }
}

#[test]
fn a_headers_macros_and_each_further_value_are_tried() {
    let kernel = FILL.replace("int n", "COUNT n");
    let folder = project(&kernel, &format!("#include \"options.h\"\n{SETS_BOTH}"));
    let options = "const char *all[] = { \"-DCOUNT=int\", \"-DCOUNT=uint\", \"-DCOUNT=long\" };";
    folder
        .write("options.h", options)
        .cli("check")
        .expect(1, &["with `-DCOUNT=long`", "0 findings"]);
}

#[test]
fn a_variable_that_did_not_compile_is_not_taken_for_another_of_its_name() {
    let host = SETS_BOTH
        .replace(", int n) {", ") { lib_int gamma = 2;")
        .replace("sizeof n, &n", "4, (void *)&gamma");
    project(FILL, &format!("#include <math.h>\n{host}"))
        .cli("check")
        .expect(1, &["unproven:", "0 findings"]);
}

#[test]
fn macros_that_resemble_an_enum_count_only_if_it_crosses() {
    let kernel = format!("#define VENDOR_AMD 1\n#define VENDOR_NVIDIA 3\n{FILL}");
    let sensor = "enum Sensor : int { UNKNOWN, NVIDIA, AMD };\n";
    project(&kernel, &format!("{sensor}{SETS_BOTH}")).cli("check").expect(0, &[]);
    project(&kernel, &format!("{sensor}{}", SETS_BOTH.replace("int n", "Sensor n")))
        .cli("check")
        .expect(1, &["Sensor.AMD", "0 findings"]);
}

#[test]
fn what_would_grow_without_bound_stops_as_unproven() {
    let steps = (1..30).map(|n| format!("#define S{n} MAX(S{}, {n})\n", n - 1));
    let chain = format!(
        "#define MAX(a, b) ((a) > (b) ? (a) : (b))\n#define S0 4\n{}",
        String::from_iter(steps)
    );
    project(&format!("{chain}{FILL}"), &format!("{chain}{SETS_BOTH}"))
        .cli("check")
        .expect(1, &["16,384 tokens", "0 findings"]);

    let ladder = String::from_iter((0..3000).map(|n| format!("if (n == {n}) goto l{n}; l{n}:;\n")));
    project(FILL, &SETS_BOTH.replace("\n}", &format!("{ladder}}}")))
        .cli("check")
        .expect(1, &["too many labels"]);

    let folder = project(FILL, SETS_BOTH);
    std::fs::File::create(folder.path("huge.toml")).unwrap().set_len(3 << 30).unwrap();
    folder.cli("check --config huge.toml").expect(2, &["huge.toml", "64 MiB"]);
    folder.cli("check --compile-commands huge.toml").expect(2, &["1024 MiB"]);
}

#[test]
#[cfg(unix)]
fn a_pattern_ends_among_links_that_lead_in_circles() {
    let folder = project(FILL, SETS_BOTH);
    folder.write(
        "cl-layout.toml",
        folder.read("cl-layout.toml").replace("'host.cpp'", "'**/host.cpp'"),
    );
    for name in ["a", "b", "c"] {
        folder.write(&format!("{name}/empty.h"), "");
        std::os::unix::fs::symlink("..", folder.path(&format!("{name}/up"))).unwrap();
    }
    folder.cli("check").expect(0, &["(host.cpp, fill.cl)"]);
}

#[test]
fn a_databases_flags_arrive_in_each_of_their_forms() {
    let host = "struct S { char a;\n#ifdef WIDE\ndouble b;\n#else\nfloat b;\n#endif\n};";
    let folder =
        project("typedef struct { char a; float b; } S; kernel void k(global S *s) {}", host);
    folder
        .write("outer.rsp", "@inner.rsp")
        .write("inner.rsp", "-DWIDE")
        .write("self.rsp", "@self.rsp")
        .write("wide.h", "#define WIDE")
        .write("cmake_pch.hxx", "#pragma GCC system_header\n#include \"wide.h\"");

    for (command, status, words) in [
        ("g++ @outer.rsp", 1, "`S.b`"),
        (r"C:\MSVC\bin\cl.exe /DWIDE", 1, "`S.b`"),
        ("g++ -I/o'brien/a -DWIDE -I/o'brien/b", 1, "`S.b`"),
        ("g++ '-DTEXT=\"a -DWIDE\"'", 0, ""),
        ("nvcc --options-file inner.rsp", 1, "`S.b`"),
        ("nvcc -DOTHER,WIDE", 1, "`S.b`"),
        ("nvcc -Xcompiler=-fPIC,-DWIDE", 1, "`S.b`"),
        ("g++ -include cmake_pch.hxx", 1, "`S.b`"),
        ("nvcc -Xcompiler=/DWIDE", 1, "`S.b`"),
        ("clang++ @app.o.modmap", 0, ""),
        ("g++ -march=rv64gc", 0, "another processor"),
        ("g++ -funsigned-bitfields", 2, "libclang lacks it"),
        ("g++ @self.rsp", 2, "256 response files"),
    ] {
        let entry = serde_json::json!([{"directory": ".", "file": "host.cpp", "command": command}]);
        folder.write("db.json", entry.to_string());
        folder.cli("check --host host.cpp --header fill.cl --device-target spir64 --compile-commands db.json").expect(status, &[words]);
    }
}

#[test]
fn a_stand_in_and_a_scoped_enum_give_no_error() {
    let kernel = "#define YZX 1\n#define XYZ 2\nstruct Params { float a, b; }; kernel void fill(struct Params p) {}";
    let host = "#include \"config.h\"\ntypedef int Params;\nenum class Order { YZX, XYZ };";
    project(kernel, host).cli("check").expect(1, &["[unpaired]", "[constant]", "0 findings"]);
}

#[test]
fn each_combination_of_a_hosts_macros_is_tried_or_doubted() {
    let folder = Folder::default();
    let check = |names: &[&str], member: &str| {
        let pass = |name| format!("if (wants[{}]) strcat(to, \" -D{name}\");", names.len());
        let options = String::from_iter(names.iter().map(pass));
        let tests = String::from_iter(names.iter().map(|it| format!("#ifdef {it}\n#endif\n")));
        folder
            .write("host.c", format!("#include <string.h>\nstruct S {{ float m; }};\nvoid f(char *to, int *wants) {{ {options} }}"))
            .write("k.cl", format!("{tests}struct S {{\n{member}\n}}; kernel void k(struct S s) {{}}"));
        folder.cli("check --host host.c --header k.cl --device-target spir64")
    };

    let only_half = "#if defined HALF && !defined FAST\nint m;\n#else\nfloat m;\n#endif";
    check(&["FAST", "HALF"], only_half).expect(1, &["unproven: `S.m`", "-UFAST"]);
    check(&["FAST", "HALF", "WIDE"], "float m;").expect(0, &[]);
    check(&["FAST", "HALF", "WIDE", "DEEP"], "float m;").expect(1, &["not every combination"]);
}
