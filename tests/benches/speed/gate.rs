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
