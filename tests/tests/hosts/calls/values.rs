//! What a call sends, against what its parameter takes.

use cl_layout_tests::programs::Folder;

use super::checked;

const RIGHT: (i32, &str) = (0, "1 call on");

/// Each case has a parameter, the host's variables, a size with a pointer, a status and some words.
#[track_caller]
fn judge(cases: &[(&str, &str, &str, (i32, &str))]) {
    for (parameter, variables, sent, (status, words)) in cases {
        let host = format!(
            "void run(cl_program p) {{ {variables}; clSetKernelArg(clCreateKernel(p, \"k\", 0), 0, {sent}); }}"
        );
        let kernel = format!(
            "typedef struct {{ int steps; float rate; }} Plan; kernel void k({parameter}) {{}}"
        );
        checked("host.c", &host, &kernel, "--ignore unpaired").expect(*status, &[words]);
    }
}

#[test]
fn numbers_need_their_width_and_kind() {
    judge(&[
        ("int n", "int n", "sizeof n, &n", RIGHT),
        ("int n", "enum { A } n", "sizeof n, &n", RIGHT),
        ("ulong n", "size_t n", "sizeof(cl_ulong), (void *)&n", RIGHT),
        ("int n", "int all[9]", "sizeof(int), &all[2]", RIGHT),
        (
            "int n",
            "size_t n",
            "sizeof n, &n",
            (1, "sends 8 bytes of `ulong`, but the kernel takes `int`"),
        ),
        ("int n", "_Bool n", "sizeof n, &n", (1, "1 byte of `bool`")),
        ("float x", "int n", "sizeof n, &n", (1, "`k.x`: the call sends `int`")),
        ("uint n", "int n", "sizeof n, &n", (0, "[signedness]")),
        ("long n", "int n", "sizeof(long), &n", (1, "sends 8 bytes from `n`")),
        ("int n", "long n", "sizeof(int), &n", (1, "[partial-value]")),
        ("float x", "double x", "sizeof(float), &x", (1, "a part of `double`")),
        ("int n", "void *any", "4, any", (2, "none could be compared")),
        ("int n", "void *any", "8, any", (1, "8 bytes of an unknown type")),
    ]);
}

#[test]
fn vectors_and_structs_need_the_same_bytes() {
    judge(&[
        ("float3 v", "cl_float3 v", "sizeof v, &v", RIGHT),
        ("float4 v", "float v[4]", "sizeof v, v", RIGHT),
        ("float4 v", "float *v", "4 * sizeof *v, v", RIGHT),
        ("float3 v", "float v[3]", "sizeof v, v", (1, "which has 16")),
        ("float4 v", "float v[3]", "16, v", (1, "sends 16 bytes from `v`")),
        ("float4 v", "float v[6]", "16, &v[2]", RIGHT),
        ("float4 v", "float v[2][2]", "16, &v[0][0]", RIGHT),
        ("float4 v", "float v[4]", "16, &v[2]", (1, "`v[2]`, but the array ends after 8 bytes")),
        ("float2 v", "cl_int2 v", "sizeof v, &v", (1, "`int2`")),
        (
            "Plan plan",
            "struct T { int steps; float rate; } t",
            "sizeof t, &t",
            (0, "1 type and 1 call"),
        ),
        ("Plan plan", "struct T { float rate; int steps; } t", "sizeof t, &t", (1, "`k.plan`")),
    ]);
}

#[test]
fn memory_needs_its_kind() {
    judge(&[
        ("global int *p", "cl_mem m", "sizeof m, &m", RIGHT),
        ("constant int p[]", "cl_mem *m; int on", "sizeof(cl_mem), on ? m + 1 : NULL", RIGHT),
        ("global int *p", "", "sizeof(cl_mem), NULL", RIGHT),
        ("local int *p", "int n = p != 0", "n * 4, NULL", RIGHT),
        ("read_only image2d_t i", "cl_mem m", "sizeof m, &m", RIGHT),
        ("image2d_t i", "cl_mem m = clCreateBuffer(0, 0, 4, 0, 0)", "8, &m", (1, "sends a buffer")),
        (
            "image2d_t i",
            "cl_mem m = clCreateBuffer(0, 0, 4, 0, 0); if (p) m = clCreateImage(0, 0, 0, 0, 0, 0)",
            "8, &m",
            RIGHT,
        ),
        ("sampler_t s", "cl_sampler s", "sizeof s, &s", RIGHT),
        ("global int *p", "cl_mem m", "sizeof m, m", (1, "the handle's address")),
        ("global int *p", "cl_mem m", "sizeof(int), &m", (1, "which has 8")),
        ("global int *p", "long n", "sizeof n, &n", (1, "needs a buffer")),
        ("global int *p", "", "256, NULL", (1, "a null pointer")),
        ("global int *p", "int n = p != 0", "n * sizeof(float), NULL", (1, "sends local memory")),
        ("local int *p", "int n = p != 0", "n * sizeof(float), NULL", RIGHT),
        ("global int *p", "size_t n = p != 0", "n, NULL", (2, "none could be compared")),
        ("int n", "int *n", "sizeof(int), &n", (1, "sends a pointer")),
        ("ulong n", "int *n", "sizeof n, &n", (2, "none could be compared")),
        ("local int *p", "cl_mem m", "sizeof m, &m", (1, "a null pointer")),
        ("local int *p", "float *none = NULL", "64, none", (2, "none could be compared")),
        ("local int *p", "cl_mem m; int on", "8, on ? NULL : &m", (2, "none could be compared")),
        ("local int p[]", "", "0, NULL", (1, "at least one byte")),
        ("ulong n", "cl_mem m", "sizeof m, &m", (1, "a `cl_mem`")),
        ("sampler_t s", "cl_mem m", "sizeof m, &m", (1, "needs a sampler")),
        ("", "int n", "sizeof n, &n", (1, "has 0 parameters")),
    ]);
}

#[test]
fn a_parameter_that_a_macro_chooses_is_unproven() {
    let listed = "#ifdef WIDE\n#define HEAD long a, long b,\n#else\n#define HEAD int a,\n#endif\n";
    let host =
        "void run(cl_program p, long n) { clSetKernelArg(clCreateKernel(p, \"k\", 0), 1, 8, &n); }";
    for (kernel, words) in [
        (
            "kernel void k(int a\n#ifdef WIDE\n, long b\n#endif\n) {}".to_owned(),
            "[conditional-parameter]",
        ),
        (format!("{listed}kernel void k(HEAD float x) {{}}"), "[conditional-parameter]"),
        (
            "kernel void k(int a, int b\n#ifdef WIDE\n, long c\n#endif\n) {}".to_owned(),
            "error: `k.b`",
        ),
    ] {
        checked("host.c", host, &kernel, "").expect(1, &[words]);
    }
}

#[test]
fn the_cplusplus_bindings_are_followed() {
    let host = "#define CL_HPP_TARGET_OPENCL_VERSION 120
        #define CL_HPP_MINIMUM_OPENCL_VERSION 120
        #include <CL/opencl.hpp>
        #include <memory>
        struct Pass {
            cl::Kernel own, late;
            std::unique_ptr<cl::Kernel> held;
            Pass(cl::Program p) : own(p, \"k\") {
                late = cl::Kernel(p, \"k\");
                held = std::make_unique<cl::Kernel>(p, \"k\");
            }
            void run(cl::Program p, cl::Buffer buffer, cl::Image2D image, float x) {
                own.setArg(0, buffer);
                late.setArg(1, cl::Local(64));
                held->setArg(2, sizeof x, &x);
                clSetKernelArg(own(), 0, sizeof(cl_mem), &buffer());
                own.setArg(0, image); // wrong
                late.setArg(1, buffer); // wrong
                held->setArg(2, 0.5); // wrong
                cl::KernelFunctor<cl::Buffer, cl::LocalSpaceArg, float> right(p, \"k\");
                right(cl::EnqueueArgs(cl::NDRange(1)), buffer, cl::Local(4), 0.5);
                auto other = cl::KernelFunctor<cl::Buffer, cl::LocalSpaceArg, int>(own);
                other(cl::EnqueueArgs(cl::NDRange(1)), buffer, cl::Local(4), x); // wrong
            }
        };";
    let kernel = "kernel void k(global int *p, local int *room, float x) {}";
    let ran = checked("host.cpp", host, kernel, "");
    let said = ran.expect(1, &["13 calls on 1 device: 4 findings"]);
    assert_eq!(said.matches("// wrong").count(), 4, "{said}");
}

#[test]
fn the_bindings_do_not_always_send_what_they_seem_to() {
    let host = "#define CL_HPP_TARGET_OPENCL_VERSION 200
        #include <CL/opencl.hpp>
        void run(cl::Program p, cl::Buffer buffer) {
            cl::Kernel k(p, \"other\");
            k() = clCreateKernel(p(), \"k\", 0);
            k.setArg(0, buffer);
            k.setArg(0, NULL);
            k.setArg(0, buffer());
        }";
    let kernel = "kernel void k(global int *p) {} kernel void other(int n) {}";
    let folder = Folder::default();
    folder.write("host.cpp", host).write("k.cl", kernel);
    let command = "check --host host.cpp --header k.cl --device-target spir64";
    folder.cli(command).expect(1, &["2 of 3 calls", "1 finding, 1 unproven"]);
}

/// Each case has a parameter, a statement with the `cl::Kernel k`, a status and some words.
#[track_caller]
fn judge_bindings(cases: &[(&str, &str, (i32, &str))]) {
    for (parameter, statement, (status, words)) in cases {
        let host = format!(
            "#define CL_HPP_TARGET_OPENCL_VERSION 200\n#include <CL/opencl.hpp>
            void run(cl::Program p, cl::Buffer buffer, float *shared) {{ cl::Kernel k(p, \"k\"); {statement}; }}"
        );
        let folder = Folder::default();
        folder.write("host.cpp", host).write("k.cl", format!("kernel void k({parameter}) {{}}"));
        let command = "check --host host.cpp --header k.cl --device-target spir64";
        folder.cli(command).expect(*status, &[words]);
    }
}

#[test]
fn the_bindings_say_an_images_dimensions_and_a_local_size() {
    judge_bindings(&[
        ("write_only image2d_t i", "k.setArg(0, cl::Image2D())", RIGHT),
        ("read_only image2d_t i", "k.setArg(0, cl::Image3D())", (1, "sends an `image3d_t`")),
        ("local int *p", "k.setArg(0, cl::Local(0))", (1, "at least one byte")),
    ]);
}

#[test]
fn shared_virtual_memory_needs_a_pointer() {
    judge_bindings(&[
        ("global float *p", "clSetKernelArgSVMPointer(k(), 0, shared)", RIGHT),
        ("global float *p", "clSetKernelArgSVMPointer(k(), 1, shared)", (1, "has 1 parameter")),
        (
            "local float *p",
            "clSetKernelArgSVMPointer(k(), 0, shared)",
            (1, "shared virtual memory"),
        ),
        ("int n", "k.setArg(0, shared)", (1, "a pointer to shared virtual memory")),
        ("int n", "k.setArg(0, buffer())", (1, "a handle")),
    ]);
}
