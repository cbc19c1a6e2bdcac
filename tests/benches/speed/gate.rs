//! A check of C++ against a kernel, beside clang's own parse of the same files.

use cl_layout_tests::programs::{Folder, Ran, binary};

use crate::timing::race;

const INCLUDES: &str =
    "#include <CL/cl.h>\n#include <memory>\n#include <string>\n#include <vector>\n";

pub fn run() {
    for count in [200, 2000] {
        let (host, kernel) = types(count);
        compare(&format!("{count} types"), &host, &kernel, 0);
    }
    let (host, kernel) = types(200);
    let twice = host + "namespace old { struct S7 { int other; }; }";
    compare("200 types, one name ambiguous", &twice, &kernel, 2);
    let (host, kernel) = calls(200);
    compare("3,200 calls in 25,000 lines", &host, &kernel, 0);
}

/// Functions that each choose between two kernels, and set sixteen arguments.
fn calls(count: usize) -> (String, String) {
    let each =
        |count: usize, line: &dyn Fn(usize) -> String| String::from_iter((0..count).map(line));
    let mut host = INCLUDES.to_owned()
        + "#define CHECK(call) do { cl_int e = (call); if (e != CL_SUCCESS) { fprintf(stderr, \"%s: %d\", #call, e); abort(); } } while (0)\n"
        + &format!("struct State {{\n{}}};\n", each(2 * count, &|n| format!("cl_kernel k{n};\n")))
        + "void start(State *s, cl_program p) {\ncl_int error;\n"
        + &each(2 * count, &|n| {
            format!("CHECK((s->k{n} = clCreateKernel(p, \"k{n}\", &error), error));\n")
        })
        + "}\n";
    for id in 0..count {
        host += &format!("void run{id}(State *s, const long *sizes) {{\n");
        host += &each(50, &|n| {
            format!("const int n{n} = sizes[{n}] * sizes[0] + 1;\nif (n{n} < 0) abort();\n")
        });
        host += &format!("cl_kernel k = n0 % 4 ? s->k{} : s->k{};\n", 2 * id, 2 * id + 1);
        host += &each(16, &|n| format!("CHECK(clSetKernelArg(k, {n}, sizeof(int), &n{n}));\n"));
        host += "}\n";
    }
    let parameters = each(15, &|n| format!("int n{n}, "));
    (host, each(2 * count, &|n| format!("kernel void k{n}({parameters}int last) {{}}\n")))
}

/// Structs of six members, each with a kernel that takes it and a macro.
fn types(count: usize) -> (String, String) {
    let mut rng = fastrand::Rng::with_seed(7);
    let mut host = INCLUDES.to_owned();
    let mut kernel = String::new();
    for id in 0..count {
        let types = ["char", "ushort", "int", "float", "long", "float2", "float4", "uchar4"];
        let types = Vec::from_iter((0..6).filter_map(|_| rng.choice(types)));
        let members = |prefix: &str| {
            String::from_iter(
                types.iter().enumerate().map(|(n, ty)| format!("    {prefix}{ty} m{n};\n")),
            )
        };
        let constant = format!("#define LIMIT_{id} {id}\n");
        host += &format!("{constant}struct S{id} {{\n{}}};\n", members("cl_"));
        kernel += &format!(
            "{constant}typedef struct {{\n{}}} S{id};\nkernel void run{id}(global S{id} *s) {{ s[0] = s[LIMIT_{id}]; }}\n",
            members("")
        );
    }
    (host, kernel)
}

fn compare(what: &str, host: &str, kernel: &str, status: i32) {
    let folder = Folder::default();
    folder.write("host.cpp", host).write("kernels.cl", kernel);
    let clang = |args: &[&str]| {
        Ran::of(folder.command("clang", &["-fsyntax-only", "-w"]).args(args)).expect(0, &[]);
    };
    let check = "check --host host.cpp --header kernels.cl --device-target spir64 --strict";
    let mut command = folder.command(binary(), &Vec::from_iter(check.split(' ')));
    let [theirs, ours] = race(
        5,
        [
            &mut || {
                clang(&["-std=gnu++17", "host.cpp"]);
                clang(&["--target=spir64", "kernels.cl"]);
            },
            &mut || drop(Ran::of(&mut command).expect(status, &[])),
        ],
    );
    println!("{what:<34} {ours:6.2} s, clang's parse {theirs:6.2} s: {:.2}x", ours / theirs);
}
