//! Calls in whole projects, and in each format.

use cl_layout_tests::programs::Folder;

use super::{C_API, checked};

const WRONG: &str = "void run(cl_program p, long n) {
    clSetKernelArg(clCreateKernel(p, \"k\", 0), 0, sizeof n, &n);\n}";
const KERNEL: &str = "kernel void k(\nint columns) {}";

#[test]
fn every_format_shows_the_call_and_the_parameter() {
    for format in ["text", "junit", "github"] {
        checked("host.c", WRONG, KERNEL, &format!("--format {format}"))
            .expect(1, &["k.columns", "host.c", "k.cl:2"]);
    }
    checked("host.c", WRONG, KERNEL, "--allow k.columns --strict").expect(0, &["1 allowed"]);
}

#[test]
fn a_wrapper_counts_when_it_is_named() {
    let host = "int put(cl_kernel k, int i, size_t size, void *value) { return clSetKernelArg(k, i, size, value); }\n"
        .to_owned()
        + &WRONG.replace("clSetKernelArg", "put");
    checked("host.c", &host, KERNEL, "").expect(2, &["1 call"]);
    checked("host.c", &host, KERNEL, "--set-arg put").expect(1, &["and 1 call on"]);
    checked("host.c", WRONG, KERNEL, "--set-arg putt").expect(1, &["no such call"]);
}

#[test]
fn init_finds_the_callers_and_each_call_is_settled_once() {
    let folder = Folder::default();
    let create = "cl_kernel soft, hard;
        void start(cl_program p) { soft = clCreateKernel(p, \"blur\", 0); hard = clCreateKernel(p, \"edges\", 0); }";
    let launch = "extern cl_kernel soft, hard;
        void run(int fast, int n) {
            clSetKernelArg(soft, 0, sizeof n, &n);
            cl_kernel k = fast ? soft : hard;
            if (n) clSetKernelArg(k, 1, sizeof n, &n);
        }";
    folder
        .write("cl/blur.cl", "kernel void blur(int a, int b) {}")
        .write("cl/edges.cl", "kernel void edges(int a, int b) {}")
        .write("create.c", format!("{C_API}{create}"))
        .write("launch.c", format!("{C_API}{launch}"));
    folder.cli("init").expect(0, &["2 of 2"]);
    folder.cli("check --strict").expect(0, &["and 2 calls on"]);
    folder.write("cl/blur.cl", "kernel void blur(int a, float b) {}");
    folder.cli("check").expect(1, &["1 of 2 calls", "only some", "0 findings, 3 unproven"]);
    folder.write("cl/edges.cl", "kernel void edges(int a) {}");
    folder.cli("check").expect(1, &["does not fit `edges` either", "1 finding"]);
}

#[test]
fn a_parameter_holds_the_kernels_of_all_files() {
    let folder = Folder::default();
    let set = "void set(cl_kernel k, int n) { clSetKernelArg(k, 0, sizeof n, &n); }
        void near(cl_program p) { set(clCreateKernel(p, \"ints\", 0), 1); }";
    let far = "void set(cl_kernel, int);
        void far(cl_program p) { set(clCreateKernel(p, \"floats\", 0), 1); }";
    folder
        .write("k.cl", "kernel void ints(int a) {} kernel void floats(float a) {}")
        .write("set.c", format!("{C_API}{set}"))
        .write("far.c", format!("{C_API}{far}"));
    let command = "check --host set.c --host far.c --header k.cl --device-target spir64";
    folder.cli(command).expect(1, &["only some", "0 findings, 1 unproven"]);
}

#[test]
fn a_host_that_another_includes_has_its_calls_counted_once() {
    let folder = Folder::default();
    folder
        .write("k.cl", KERNEL)
        .write("part.c", format!("{C_API}{WRONG}"))
        .write("whole.c", "#include \"./part.c\"\n");
    let command = "check --host whole.c --host part.c --header k.cl --device-target spir64";
    folder.cli(command).expect(1, &["and 1 call on", "1 finding"]);
}

#[test]
fn init_takes_the_source_for_which_a_header_loads_the_kernel() {
    let folder = Folder::default();
    folder
        .write("walk.cl", "typedef struct { int first; } Node; kernel void walk(global Node *n) {}")
        .write("helper.h", "const char *file = \"walk.cl\";")
        .write("main.cpp", "#include \"helper.h\"\nstruct Node { int first; };");
    folder.cli("init").expect(0, &["1 of 1"]);
    folder.cli("check --strict").expect(0, &["1 type"]);
}
