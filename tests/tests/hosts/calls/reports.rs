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
    folder.cli("check").expect(0, &["1 of 2 calls", "only some"]);
    folder.write("cl/edges.cl", "kernel void edges(int a) {}");
    folder.cli("check").expect(1, &["does not fit `edges` either", "1 finding"]);
}
