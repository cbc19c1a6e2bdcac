//! The arrays of CUDA's launches.

use cl_layout_tests::programs::Folder;

const KERNEL: &str = r#"struct Box { int w, h; };
extern "C" __global__ void blur(float *out, cudaTextureObject_t in, int width, int height, Box box) {}"#;

/// `code` ends a function that has the kernel `f`, and a variable for each parameter.
#[track_caller]
fn check(code: &str, status: i32, words: &[&str]) {
    let host = format!(
        r#"#include <cuda.h>
        struct Box {{ int w, h; }};
        #define LAUNCH(array) cuLaunchKernel(f, 1, 1, 1, 1, 1, 1, 0, 0, array, 0)
        void run(CUmodule m, CUdeviceptr out, CUtexObject in, int width, int height, struct Box box) {{
            CUfunction f;
            cuModuleGetFunction(&f, m, "blur");
            {code}
        }}"#
    );
    let folder = Folder::default();
    for name in ["host.c", "host.cpp"] {
        folder.write(name, &host).write("k.cu", KERNEL);
        let check =
            format!("check --host {name} --header k.cu --device-target nvptx64-nvidia-cuda");
        folder.cli(&check).expect(status, words);
    }
}

#[track_caller]
fn with_array(variable: &str, items: &str, status: i32, words: &[&str]) {
    check(&format!("{variable} void *args[] = {{ {items} }}; LAUNCH(args);"), status, words);
}

#[test]
fn a_right_array_passes() {
    with_array("", "&out, &in, &width, &height, &box", 0, &["5 calls"]);
    with_array("float *p = 0;", "&p, &in, (void *)&width, &height, &box, 0", 0, &[]);
    with_array("char *p[2] = {0};", "&p[1], &in, &width, &height, &box", 0, &["[raw-bytes]"]);
    with_array("int n[2] = {0};", "&out, &in, n, &n[1], &box", 0, &[]);
}

#[test]
fn a_pointer_to_bytes_may_still_have_the_name_of_another_parameter() {
    with_array("char *d_box = 0;", "&d_box, &in, &width, &height, &box", 1, &["another parameter"]);
}

#[test]
fn a_pointer_to_what_is_only_declared_is_unproven() {
    with_array("", "&m, &in, &width, &height, &box", 1, &["0 findings", "unproven"]);
}

#[test]
fn what_the_kernel_would_misread_is_an_error() {
    for (variable, items, path) in [
        ("", "&out, &in, &width, &height", "4 arguments"),
        ("", "&in, &out, &width, &height, &box", "`blur.out`"),
        ("", "&width, &in, &width, &height, &box", "`blur.out`"),
        ("double *p = 0;", "&p, &in, &width, &height, &box", "`blur.out`"),
        ("short n = 0;", "&out, &in, &n, &height, &box", "`blur.width`"),
        ("float n = 0;", "&out, &in, &width, &n, &box", "`blur.height`"),
        ("double n = 0;", "&out, &in, &width, &n, &box", "`blur.height`"),
        ("", "&out, &in, &width, &height, &height", "`blur.box`"),
    ] {
        with_array(variable, items, 1, &["error: ", path]);
    }
}

#[test]
fn what_may_be_meant_is_unproven() {
    for (variable, items, words) in [
        ("", "&out, &in, &height, &width, &box", "name of another parameter"),
        ("long long n = 0;", "&out, &in, &n, &height, &box", "[partial-value]"),
        ("long long n = 0;", "&n, &in, &width, &height, &box", "plain integer"),
        ("", "&out, &in, &width, &height, &box, &box", "no parameter for it"),
        ("struct { CUdeviceptr p; } own;", "&own, &in, &width, &height, &box", "part of a struct"),
        ("int d_height = 0;", "&out, &in, &d_height, &height, &box", "name of another parameter"),
        ("void *p = &out;", "p, &in, &width, &height, &box", "type of its value"),
    ] {
        with_array(variable, items, 1, &["0 findings", "unproven: ", words]);
    }
}

#[test]
fn other_launches_and_copies_to_variables_are_unproven() {
    let right = "void *args[] = { &out, &in, &width, &height, &box };";
    for code in [
        "args[2] = &box; LAUNCH(args);",
        "void **other = args; LAUNCH(other);",
        "LAUNCH(args); cudaMemcpyToSymbol(&box, &box, sizeof box, 0, 1);",
        "cudaLaunchKernel(0, 0, 0, args, 0, 0);",
    ] {
        check(&format!("{right} {code}"), 1, &["0 findings", "was not compared"]);
    }
}

#[test]
fn vectors_are_compared_with_all_that_the_driver_reads() {
    let folder = Folder::default();
    folder.write("k.cu", r#"extern "C" __global__ void k(float4 *to, float4 value) {}"#);

    for (items, status, words) in [
        ("&lanes, &four[0]", 0, "2 calls"),
        ("&lanes, &four[1]", 1, "error: "),
        ("&rows, four", 1, "error: "),
        ("&lanes, lanes", 1, "unproven: "),
        ("&lanes, &reinterpret_cast<float (&)[4]>(*lanes)", 1, "unproven: "),
    ] {
        // A program that loads the driver itself launches through a pointer.
        let host = format!(
            r#"#include <cuda.h>
            struct Driver {{ decltype(&cuLaunchKernel) start; }};
            void run(Driver driver, CUmodule m, float *lanes, float (*rows)[3]) {{
                CUfunction f;
                cuModuleGetFunction(&f, m, "k");
                float four[4] = {{}};
                void *args[] = {{ {items} }};
                driver.start(f, 1, 1, 1, 1, 1, 1, 0, 0, args, 0);
            }}"#
        );
        folder.write("host.cpp", &host);
        folder
            .cli("check --host host.cpp --header k.cu --cuda-compiler nvcc")
            .expect(status, &[words]);
    }
}
