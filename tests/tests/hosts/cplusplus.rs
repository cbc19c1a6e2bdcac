//! Hosts as C++ programmers write them.

use crate::predicted;

const KERNEL: &str = "struct S { float a; float b; }; kernel void run(struct S s) {}";

#[test]
fn templates_are_laid_out_as_their_instances() {
    for host in [
        "template <int N> struct Floats : Floats<N - 1> { float b; };
         template <> struct Floats<1> { float a; }; struct S : Floats<2> {};",
        "struct A { float a; }; struct B { float b; };
         template <class... Parts> struct All : Parts... {}; struct S : All<A, B> {};",
        "template <class T> struct Of { int a; }; template <class T> struct Of<T *> { T a; };
         struct S : Of<float *> { float b; };",
    ] {
        predicted(host, KERNEL, "--strict").expect(0, &["checked 1 type"]);
        predicted(&host.replace("float b", "int b"), KERNEL, "").expect(1, &["`S.b`"]);
    }
}

#[test]
fn references_and_owners_are_no_numbers() {
    for member in ["float &a;", "std::unique_ptr<float> a;", "std::tuple<float, int> a;"] {
        let host = format!("#include <memory>\n#include <tuple>\nstruct S {{ {member} }};");
        predicted(&host, KERNEL, "").expect(1, &["`S.a"]);
    }
}

#[test]
fn a_type_that_cannot_be_read_does_not_stop_the_others() {
    let host = "struct S { int a; float b; };\nstruct T { Unknown u; };";
    let kernel = format!("{KERNEL} struct T {{ int u; }}; kernel void other(struct T t) {{}}");
    predicted(host, &kernel, "").expect(2, &["`T`: it cannot be read", "host.h:2", "error: `S.a`"]);
}

#[test]
fn a_chain_past_the_nesting_limit_is_refused() {
    let link = |n: usize| format!("struct T{n} {{ struct T{} inner; }};\n", n - 1);
    let chain = format!("struct T0 {{ int a; }};\n{}", String::from_iter((1..=3000).map(link)));
    let kernel = format!("{chain}kernel void run(global struct T3000 *t) {{}}");
    predicted(&chain, &kernel, "").expect(2, &["deep"]);
}

#[test]
fn windows_does_not_align_the_opencl_vector_types() {
    let host = "#include <CL/cl_platform.h>\nstruct S { cl_int kind; cl_float4 at; };";
    let kernel = "struct S { int kind; float4 at; }; kernel void run(struct S s) {}";
    predicted(host, kernel, "--strict").expect(0, &[]);
    predicted(host, kernel, "--host-target x86_64-pc-windows-msvc").expect(1, &["`S.at`"]);
}
