//! Programs from files, and launches that are checked against the text that was built.

use cl_layout::{ClStruct, ErrorKind, Header, Kernel, Program};
use cl_layout_tests::programs::{Folder, Ran};
use cl_layout_tests::refused;
use cl_layout_tests::zoo::Pair;

use crate::{device, is_mesa};

const RIGHT: &str = "#pragma once\ntypedef struct { uint key; float value; } Pair;\n";
const DRIFTED: &str = "#pragma once\ntypedef struct { float value; uint key; } Pair;\n";
const KERNEL: &str = "kernel void mark(global Pair *pair) { pair->key = 7; }";

/// Gives the key after the launch.
fn mark(program: &Program) -> cl_layout::Result<u32> {
    let pairs = device().upload(&[Pair { key: 1, value: 2.0 }])?;
    // SAFETY: the buffer has one pair.
    unsafe { program.kernel("mark")?.arg(&pairs).launch(1) }?;
    Ok(pairs.to_vec()?[0].key)
}

#[track_caller]
fn assert_is_unproven_and_right(program: &Program) {
    refused(mark(program), ErrorKind::Argument, &["not compared", "`Kernel::unchecked`"]);

    let pairs = device().upload(&[Pair { key: 1, value: 2.0 }]).unwrap();
    let kernel = program.kernel("mark").unwrap().unchecked().arg(&pairs);
    assert!(!kernel.checks_arguments());

    // SAFETY: the buffer has one pair.
    unsafe { kernel.launch(1) }.unwrap();
    assert_eq!(pairs.to_vec().unwrap()[0].key, 7);
}

fn kernel(source: &str) -> Kernel {
    device().program(source).build().unwrap().kernel("k").unwrap()
}

#[test]
fn what_becomes_of_the_files_changes_no_verdict() {
    let source = format!(
        "#ifndef __OPENCL_VERSION__\n#include <stdint.h>\n#endif\n#include \"all.h\"\n#include <in/pair.h>\n{KERNEL}"
    );
    for (built, later) in
        [(RIGHT, Some(DRIFTED)), (RIGHT, None), (DRIFTED, Some(RIGHT)), (DRIFTED, None)]
    {
        let folder = Folder::default();
        folder
            .write("h/all.h", "#include \"in/pair.h\"")
            .write("h/in/pair.h", built)
            .write("main.cl", &source);
        let header = Header::read(folder.path("main.cl")).unwrap().include_dir(folder.path("h"));
        let by_option =
            device().program(&source).options(&format!("-I {}", folder.path("h").display()));
        let programs =
            [by_option.build().unwrap(), device().program_from(&header).build().unwrap()];
        match later {
            Some(text) => drop(folder.write("h/in/pair.h", text)),
            None => drop(folder),
        }
        for program in programs {
            assert!(program.kernel("mark").unwrap().checks_arguments());
            if built == RIGHT {
                assert_eq!(mark(&program).unwrap(), 7);
            } else {
                refused(mark(&program), ErrorKind::Argument, &["`Pair.key`", "offset 4"]);
            }
        }
    }
}

#[test]
fn a_copy_never_changes_a_byte_of_code() {
    let folder = Folder::default();
    let build = |text: &[u8]| {
        folder.write("main.cl", [text, b"\nkernel void k(int x) {}"].concat());
        device().program_from(&Header::read(folder.path("main.cl")).unwrap()).build().map(drop)
    };
    build(b"// caf\xe9").unwrap();
    refused(build(b"constant char word[] = \"caf\xe9\";"), ErrorKind::Build, &["main.cl", "UTF-8"]);
}

#[test]
fn an_include_that_a_macro_names_is_checked_only_while_it_is_unchanged() {
    let folder = Folder::default();
    let source = format!("#include TYPES\n{KERNEL}");
    let header =
        Header::new("main.cl", source).define("TYPES", "\"pair.h\"").include_dir(folder.path(""));
    folder.write("pair.h", DRIFTED);
    refused(
        mark(&device().program_from(&header).build().unwrap()),
        ErrorKind::Argument,
        &["`Pair.key`"],
    );
    folder.write("pair.h", RIGHT);
    let program = device().program_from(&header).build().unwrap();
    // The clock of files is coarser than a quick build.
    std::thread::sleep(std::time::Duration::from_millis(20));
    folder.write("pair.h", DRIFTED);
    assert_is_unproven_and_right(&program);
}

#[test]
fn no_later_change_to_a_file_that_a_macro_names_makes_a_right_launch_an_error() {
    for (name, is_renamed) in [("pair.def", false), ("pair.h", true), ("../pair.h", false)] {
        let folder = Folder::default();
        let included = format!("kernels/{name}");
        folder.write("kernels/main.cl", format!("#include TYPES\n{KERNEL}"));
        folder.write(&included, RIGHT).write("older", DRIFTED);
        let header = Header::read(folder.path("kernels/main.cl")).unwrap();
        let header = header.define("TYPES", format!("\"{name}\""));
        let program = device().program_from(&header).build().unwrap();
        std::thread::sleep(std::time::Duration::from_millis(20));
        if is_renamed {
            std::fs::rename(folder.path("older"), folder.path(&included)).unwrap();
        } else {
            folder.write(&included, DRIFTED);
        }
        assert_is_unproven_and_right(&program);
    }
}

#[test]
fn no_later_change_to_a_file_that_was_read_makes_a_right_launch_an_error() {
    let folder = Folder::default();
    let source =
        format!("#if __has_include(\"pair.def\")\n#include \"pair.def\"\n#endif\n{KERNEL}");
    folder.write("pair.def", RIGHT);
    let header = Header::new("main.cl", source).include_dir(folder.path(""));
    let program = device().program_from(&header).build().unwrap();
    std::thread::sleep(std::time::Duration::from_millis(20));
    folder.write("pair.def", DRIFTED);
    assert_is_unproven_and_right(&program);
}

#[test]
fn a_folders_name_is_not_taken_for_an_option() {
    let folder = Folder::default();
    folder.write("my-include/pair.h", RIGHT);
    let program = device().program(format!("#include \"pair.h\"\n{KERNEL}"));
    let program = program.options(&format!("-I {}", folder.path("my-include").display()));
    assert!(program.build().unwrap().kernel("mark").unwrap().checks_arguments());
}

#[cfg(unix)]
#[test]
fn a_build_without_a_temporary_folder_claims_no_full_check() {
    let folder = Folder::default();
    folder.write("h/pair.h", DRIFTED);
    let mut command = std::process::Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", "programs::alone_without_a_temporary_folder", "--ignored"]);
    command.current_dir(folder.path("")).env("TMPDIR", folder.path("missing"));
    Ran::of(&mut command).expect(0, &["1 passed"]);
}

#[test]
#[ignore = "run by the test above"]
fn alone_without_a_temporary_folder() {
    let source = format!("#include \"pair.h\"\n{KERNEL}");
    let options = format!("-I {}", std::path::absolute("h").unwrap().display());
    let build = || device().program(&source).options(&options).build().unwrap();
    refused(mark(&build()), ErrorKind::Argument, &["`Pair.key`"]);
    let program = build();
    std::fs::write("h/pair.h", RIGHT).unwrap();
    assert!(!program.kernel("mark").unwrap().checks_arguments());
}

#[test]
fn a_macro_after_the_kernel_does_not_stand_in_for_its_type() {
    let build = |taken: &str, later: &str| {
        let later = later.replace("Pair", "Later");
        let source = format!("{taken}{KERNEL}\n{later}#define Pair Later\n");
        device().program(source.replace("#pragma once", "")).build().unwrap()
    };
    assert_eq!(mark(&build(RIGHT, DRIFTED)).unwrap(), 7);
    refused(mark(&build(DRIFTED, RIGHT)), ErrorKind::Argument, &["`Pair.key`"]);
}

#[test]
fn errors_name_the_users_files_in_folders_with_spaces() {
    let folder = Folder::default();
    let source =
        "#include \"pair.h\"\nkernel void mark(global Pair *pair) {\n#include \"body.inc\"\n}";
    folder.write("my types/pair.h", RIGHT).write("my kernels/main.cl", source);
    let header = Header::read(folder.path("my kernels/main.cl"))
        .unwrap()
        .include_dir(folder.path("my types"));
    let build = || device().program_from(&header.clone().define("KEY", "7")).build();
    refused(build(), ErrorKind::Build, &["my kernels/main.cl:3:", "body.inc", "Header::embed"]);
    folder.write("my kernels/body.inc", "\npair->nothing = KEY;");
    let error = build().unwrap_err();
    assert!(error.build_log().unwrap().contains("my kernels/body.inc:2:"), "{error}");
    folder.write("my kernels/body.inc", "pair->key = KEY;");
    assert_eq!(mark(&build().unwrap()).unwrap(), 7);
}

#[test]
fn embedded_texts_are_included_whatever_is_on_the_disk() {
    let folder = Folder::default();
    let source = format!("#include \"types/all.h\"\n#include <types/pair.h>\n{KERNEL}");
    folder.write("main.cl", &source).write("types/all.h", DRIFTED);
    let types = [cl_layout::type_of::<Pair>().unwrap()];
    for main in [Header::new("main.cl", &source), Header::read(folder.path("main.cl")).unwrap()] {
        let with = |pair| {
            main.clone().embed("types/all.h", "#include \"pair.h\"").embed("./types/pair.h", pair)
        };
        assert_eq!(mark(&device().program_from(&with(RIGHT)).build().unwrap()).unwrap(), 7);
        device().verify_header(&types, &with(RIGHT)).unwrap();
        refused(
            mark(&device().program_from(&with(DRIFTED)).build().unwrap()),
            ErrorKind::Argument,
            &["`Pair.key`"],
        );
        refused(device().verify_header(&types, &with(DRIFTED)), ErrorKind::Check, &["`Pair.key`"]);
        refused(
            device().program_from(&with("\nnonsense;;(")).build(),
            ErrorKind::Build,
            &["types/pair.h:2:"],
        );
    }
}

#[test]
fn a_check_that_cannot_be_made_is_owned_up_to() {
    let pairs = device().upload(&[Pair { key: 1, value: 2.0 }]).unwrap();
    let renamed = kernel(
        "typedef struct { uint id; float x; } Pair; kernel void k(global Pair *p, global void *v) {}",
    );
    assert!(!renamed.arg(&pairs).arg(cl_layout::Unchecked(&pairs)).checks_arguments());
    let hidden = kernel(
        "#define FIELD(t, n) t the_##n;
         typedef struct { FIELD(float, x) FIELD(uint, id) } Pair; kernel void k(global Pair *p) {}",
    );
    assert!(!hidden.arg(&pairs).checks_arguments());
}

#[derive(ClStruct, Clone, Copy)]
#[repr(u32)]
enum Blend {
    Add,
    Max,
}

#[derive(ClStruct)]
struct Layer {
    blend: Blend,
}

#[test]
fn an_enum_whose_constants_have_drifted_is_refused() {
    let blends = device().upload(&[Blend::Max]).unwrap();
    let layers = device().upload(&[Layer { blend: Blend::Add }]).unwrap();
    let set_each = |constants: &str| {
        let mut kernel = kernel(&format!(
            "{constants}
             typedef struct {{ uint blend; }} Layer;
             kernel void k(Blend a, uint b, global Blend *c, global uint *d, global Layer *e) {{}}"
        ));
        [
            kernel.set_arg(0, Blend::Add),
            kernel.set_arg(1, Blend::Add),
            kernel.set_arg(2, &blends),
            kernel.set_arg(3, &blends),
            kernel.set_arg(4, &layers),
        ]
    };
    for drifted in [
        "typedef enum { BLEND_MAX, BLEND_ADD } Blend;",
        "typedef enum { Max, Add } Blend;",
        "typedef uint Blend;\n#define BLEND_MAX 2",
    ] {
        set_each(drifted)
            .into_iter()
            .for_each(|outcome| refused(outcome, ErrorKind::Argument, &["`Blend_Max` = 1"]));
    }
    for right in [
        "typedef enum { BLEND_ADD, BLEND_MAX } Blend;",
        "typedef uint Blend;",
        "typedef uint Blend;\n#define MAX 100",
    ] {
        set_each(right).into_iter().for_each(Result::unwrap);
    }
    let other_names = kernel("typedef enum { SUM, GREATER } Blend; kernel void k(Blend a) {}");
    assert!(!other_names.arg(Blend::Add).checks_arguments());
}

#[test]
fn a_source_may_not_give_a_constant_another_value() {
    let build = |text: &str| {
        let source = Header::new("main.cl", "#include \"own.h\"\nkernel void k(int n) {}")
            .embed("own.h", text);
        let program = device().program_from(&source).constant("TILE", 16).constant("GAIN", 0.1_f32);
        program.constant("UP", [0.0_f32, f32::NAN]).build()
    };
    for (text, name) in [
        ("#define TILE 32", "`TILE`"),
        ("#undef TILE\n#define TILE 32", "`TILE`"),
        ("#define TILE 32\n#undef TILE", "`TILE`"),
        ("#undef TILE\n#define TILE 32\n#undef TILE", "`TILE`"),
        ("#undef TILE\n#define TILE 32\n#undef TILE\n#define TILE 16", "`TILE`"),
        ("#undef TILE\n#ifndef TILE\n#define TILE 32\n#endif\n#undef TILE", "`TILE`"),
        ("#define TILE 16\n#define GAIN 0.2f", "`GAIN`"),
        ("#define TILE 16\n#define GAIN(x) x", "`GAIN`"),
        ("#define UP (float2)(0, 1)", "`UP`"),
    ] {
        refused(build(text), ErrorKind::Build, &[name, "#ifndef"]);
    }
    build("#ifndef TILE\n#define TILE 32\n#endif\n#undef TILE").unwrap();
    build("#undef TILE\n#define TILE \\\n 4 * 4 // rows\n#undef TILE").unwrap();
    build("#define TILE (4 * 4u)\n#define GAIN 1e-1f\n#define UP (float2)(0, NAN)").unwrap();
}

#[test]
fn a_constant_is_checked_where_the_kernel_uses_it() {
    let build = |value: u32| {
        let kernel = format!(
            "#undef N\n#define N {value}\nkernel void k(global int *n) {{ *n = N; }}\n#undef N\n"
        );
        let with_include = Header::new("main.cl", format!("{kernel}#include \"pair.h\""));
        [Header::new("main.cl", kernel), with_include.embed("pair.h", RIGHT)]
            .map(|source| device().program_from(&source).constant("N", 4).build())
    };
    for (same, other) in build(4).into_iter().zip(build(8)) {
        same.unwrap();
        refused(other, ErrorKind::Build, &["`N`", "another value"]);
    }
}

#[test]
fn a_wrong_argument_can_be_replaced() {
    let out = device().zeroed::<f32>(1).unwrap();
    let mut kernel = kernel("kernel void k(float a, float b, global float *out) { *out = a - b; }")
        .arg(1_u8)
        .arg(2)
        .arg(&out);
    for (index, value) in [5.0_f32, 3.0].into_iter().enumerate() {
        // SAFETY: the buffer has one number.
        refused(unsafe { kernel.launch(1) }, ErrorKind::Argument, &[&format!("argument {index}")]);
        kernel.set_arg(index, value).unwrap();
    }
    // SAFETY: as above.
    unsafe { kernel.launch(1) }.unwrap();
    assert_eq!(out.to_vec().unwrap(), [2.0]);
}

#[test]
fn a_run_that_succeeds_prints_nothing() {
    let mut command = std::process::Command::new(std::env::current_exe().unwrap());
    let ran =
        Ran::of(command.args(["--exact", "programs::alone_with_probes_that_fail", "--ignored"]));
    // No option quiets these two.
    let is_nvidia = device().info().platform == "NVIDIA CUDA";
    let is_drivers_own = |line: &&str| {
        (is_mesa() && line.starts_with("MESA: warning"))
            || (is_nvidia && line.ends_with(" generated."))
    };
    assert_eq!(ran.err.lines().find(|line| !is_drivers_own(line)), None);
    ran.expect(0, &["1 passed"]);
}

#[test]
#[ignore = "run by the test above"]
fn alone_with_probes_that_fail() {
    let source = format!("typedef struct {{ uint key; float Value; }} Pair; {KERNEL}");
    let layouts = [cl_layout::Layout::of::<Pair>().unwrap()];
    assert!(device().verify_layouts(&layouts, &Header::new("main.cl", &source)).unwrap().is_ok());
    assert_eq!(mark(&device().program(source).build().unwrap()).unwrap(), 7);
}
