//! `check --host` on what whole projects have: other names, missing files, targets and configs.

use cl_layout_tests::programs::{Folder, root};

use crate::predicted;

#[test]
fn a_finding_shows_both_declarations_and_its_fix_works() {
    let read = |name| std::fs::read_to_string(root().join("examples/lights").join(name)).unwrap();
    let folder = Folder::default();
    folder.write("main.cpp", read("host.cpp")).write("shade.cl", read("shade.cl"));
    assert_eq!(crate::run_main(&folder).chars().filter(|c| *c == 'B').count(), 2, "60.0 and 40.0");
    let check = "check --host main.cpp --header shade.cl --strict";
    let words = [
        "host:   main.cpp:9: float position[4];",
        "kernel: shade.cl:4: float3 position;",
        "insert `char position_pad[12];` before `position`",
    ];
    folder.cli(check).expect(1, &words);
    let padded =
        read("host.cpp").replace("float position", "char position_pad[12]; float position");
    folder.write("main.cpp", &padded).cli(check).expect(1, &["in `char tail_pad[12];`"]);
    folder.write(
        "main.cpp",
        padded
            .replace("watts;", "watts; char tail_pad[12];")
            .replace("{1, {", "{1, {}, {")
            .replace("{0, {", "{0, {}, {"),
    );
    folder.cli(check).expect(0, &["data tried: global"]);
}

#[test]
fn types_pair_by_name_or_as_told() {
    let host = "struct BodyData { float mass; };";
    let kernel = "typedef struct { float mass; } Body; struct Scratch { int a; };";
    predicted(host, kernel, "").expect(2, &["--type HOST=KERNEL"]);
    predicted(host, kernel, "--type BodyData=Body").expect(0, &["checked 1 type"]);
    predicted(host, kernel, "--type Bdoy=Body").expect(2, &["no type `Bdoy`", "BodyData"]);
    predicted("struct Body { float mass; };", kernel, "").expect(1, &["unproven: `Scratch`"]);

    let twice =
        "namespace a { struct Body { float mass; }; } struct B { struct Body { int mass; }; };";
    predicted(twice, kernel, "").expect(2, &["ambiguous", "`a::Body`", "`B::Body`"]);
    predicted(twice, kernel, "--type a::Body").expect(0, &[]);
    predicted(twice, kernel, "--type B::Body").expect(1, &["`int`", "`float`"]);
    let template = "template <class T> struct Mass { T mass; };";
    predicted(template, kernel, "--type Mass<float>=Body --strict").expect(0, &[]);
}

#[test]
fn a_dot_h_file_may_be_c_or_cpp() {
    let kernel = "struct S { int a; };";
    predicted("struct S { int a; }; int new, class;", kernel, "--strict").expect(0, &[]);
    let broken_cpp =
        "#include <cstdint>\nstruct S { std::int32_t a; };\nvoid f(A a, B b, C c, D d);";
    predicted(broken_cpp, kernel, "").expect(0, &["warning:", "outside the types"]);
}

#[test]
fn a_missing_include_is_bad_input_only_for_a_struct_that_needs_it() {
    let kernel = "struct S { float a; };";
    let unrelated = "struct S { float a; };\n#include \"generated/config.h\"\nvoid run(Config c);";
    predicted(unrelated, kernel, "").expect(0, &["warning:", "config.h"]);
    predicted(unrelated, kernel, "--strict").expect(1, &["config.h"]);
    predicted("#include \"real.h\"\nstruct S { real a; };", kernel, "").expect(2, &["real.h"]);
    predicted("struct S : Absent { float a; };", kernel, "").expect(2, &["host.h:1"]);
}

#[test]
fn options_reach_the_sides_that_they_are_for() {
    let shared = "#ifndef N\n#define N 1\n#endif\nstruct S { float a[N]; };";
    predicted(shared, shared, "-D N=3").expect(0, &["12 bytes"]);
    predicted(shared, shared, "--host-options -DN=3").expect(1, &["size 12", "size 4"]);
}

#[test]
fn what_is_allowed_is_still_listed() {
    let (host, kernel) = ("struct S { int a; float b; };", "struct S { float a; int b; };");
    predicted(host, kernel, "--allow S.a").expect(1, &["allowed: `S.a`", "error: `S.b`"]);
    predicted(host, kernel, "--allow S --strict").expect(0, &["allowed: `S.b`"]);
    predicted(host, kernel, "--allow S --allow T").expect(0, &["warning:", "`T`"]);
}

#[test]
fn other_targets_need_no_driver() {
    let long = "struct S { long n; int k; };";
    predicted(long, long, "").expect(0, &["prediction"]);
    for target in ["x86_64-pc-windows-msvc", "i686-linux-gnu", "armv7-linux-gnueabihf"] {
        predicted(long, long, &format!("--host-target {target}")).expect(1, &["`S.n`"]);
        let fixed = "#include <cstdint>\nstruct S { alignas(8) std::int64_t n; int k; };";
        predicted(fixed, long, &format!("--host-target {target} --strict")).expect(0, &[]);
    }
    let (host, kernel) =
        ("struct S { char tag; alignas(32) float v[8]; };", "struct S { char tag; float8 v; };");
    predicted(host, kernel, "--strict").expect(0, &[]);
    predicted(host, kernel, "--device-target aarch64-linux-gnu").expect(1, &["size 48"]);

    predicted(long, long, "--host-target z80-nowhere").expect(2, &["z80-nowhere", "help:"]);
    predicted(long, long, "--device-target z80-nowhere").expect(2, &["z80-nowhere", "help:"]);
    let windows = "#include <windows.h>\nstruct S { LONGLONG n; int k; };";
    predicted(windows, long, "--host-target x86_64-pc-windows-msvc")
        .expect(2, &["windows.h", "--sysroot"]);
}

#[test]
fn a_config_has_many_checks_and_survives_a_bad_one() {
    let folder = Folder::default();
    folder
        .write("project/wide.h", "struct S { float a[N]; };")
        .write("project/k.cl", "struct S { float a[2]; };");
    let table = |rest: &str| format!("[[check]]\nheader = 'k.cl'\n{rest}\n");
    let good = table("host = 'wide.h'\nD = ['N=2']");
    let drifted = table("host = ['wide.h']\nD = 'N=3'");
    let run = |text: &str| {
        folder
            .write("project/cl-layout.toml", text)
            .cli("check --config project/cl-layout.toml --no-data")
    };
    run(&format!("\u{feff}{}", good.replace('\n', "\r\n"))).expect(0, &["checked 1 type"]);
    run(&format!("{good}{drifted}")).expect(1, &["cl-layout.toml:5", "size 12"]);
    run(&format!("{drifted}allow = ['S']")).expect(0, &["allowed:"]);
    run(&format!("{}{drifted}", table("host = 'absent.h'"))).expect(2, &["absent.h", "size 12"]);
    run(&table("hots = 'wide.h'")).expect(2, &["unknown key `hots`", "`host`"]);
    run("").expect(2, &["no check"]);
}

#[test]
fn a_dtype_can_be_compared_by_bytes() {
    let folder = Folder::default();
    folder.write("k.cl", "typedef struct { int kind; float3 at; } S;");
    let check = "check S.txt --header k.cl --compare bytes --strict";
    folder.write("S.txt", "[('kind', '<i4'), ('at', '<f4', 4)]");
    folder.cli(check).expect(1, &[r#"insert `("at_pad", "V12")` before `at`"#]);
    folder.write("S.txt", r#"[('kind', '<i4'), ("at_pad", "V12"), ('at', '<f4', 4)]"#);
    folder.cli(check).expect(0, &[]);
    folder.cli("check S.txt --header k.cl").expect(1, &["expected `float[4]`, found `float3`"]);
}

#[test]
fn import_and_show_read_hosts_with_their_base_classes() {
    let folder = Folder::default();
    folder.write(
        "host.hpp",
        "#include <cstdint>\nstruct Base { double a; };\nstruct S : Base { std::int8_t b; };",
    );
    folder.cli("import host.hpp --host --type S -o S.json").expect(0, &[]);
    folder.cli("emit S.json --type S").expect(0, &["double a;\n    char b;"]);
    folder.cli("show host.hpp --host --type S").expect(0, &["S: 16 bytes", "7 wasted"]);
    folder
        .cli("show host.hpp --host --type S --host-target i686-linux-gnu")
        .expect(0, &["S: 12 bytes"]);
}

#[test]
fn libclang_reads_embedded_texts_in_place_of_files() {
    use cl_layout::Header;
    use cl_layout::clang::{Dialect, LibClang};

    let folder = Folder::default();
    folder.write("main.cl", "#include \"all.h\"").write("all.h", "struct S { char wrong; };");
    let libclang = LibClang::load().unwrap();
    for main in
        [Header::new("main.cl", "#include <all.h>"), Header::read(folder.path("main.cl")).unwrap()]
    {
        let header =
            main.embed("all.h", "#include \"in/s.h\"").embed("in/s.h", "struct S { float4 v; };");
        let declarations = libclang.read(&header, &Dialect::opencl(), &[]).unwrap();
        assert_eq!(declarations.layout("S").unwrap().size(), 16);
    }
}
