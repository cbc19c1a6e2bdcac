//! `check --header`, and the files that a header includes.

use cl_layout_tests::programs::{Folder, Ran, binary};

use crate::{LIGHT, ON_OCLGRIND};

#[test]
fn a_header_has_findings_and_a_broken_one_is_bad_input() {
    let folder = Folder::default();
    folder
        .write("light.json", LIGHT)
        .write("k.cl", "struct Light { char on; float at[3]; float power; };")
        .write("bad.cl", "typedef floot Light;");
    let ran = folder.cli("check light.json --header k.cl");
    assert!(ran.err.lines().all(|line| line.contains("--accept")), "{}", ran.err);
    ran.expect(
        1,
        &[
            "`Light.on`: expected `uchar`, found `char`",
            "expected `float3`, found `float[3]`",
            "warning: `Light.watts`: the host has `float` at offset 32",
            "fix: ",
        ],
    );
    folder.cli("check light.json --header bad.cl").expect(2, &["bad.cl:1:", "floot"]);
    folder.cli("check light.json --header /dev/zero").expect(2, &["limit of 64 MiB"]);
    folder.cli("check light.json --header absent.cl").expect(2, &["absent.cl"]);
}

#[test]
fn included_files_are_found_in_the_order_of_a_c_compiler() {
    let declaring =
        |watts: &str| format!("struct Light {{ uchar on; float3 at; {watts} watts; }};");
    let folder = Folder::default();
    folder
        .write("light.json", LIGHT)
        .write("light.h", declaring("float"))
        .write("src/light.h", declaring("int"))
        .write("src/quoted.cl", "  # include \"light.h\" // beside")
        .write("shared/light.h", declaring("float"))
        .write("src/macro.cl", "#define FILE \"light.h\"\n#include FILE")
        .write("src/other.h", declaring("float"))
        .write("shared/other.h", declaring("uint"))
        .write("src/angled.cl", "#include <other.h>");
    for (header, watts) in [
        ("src/quoted.cl", "int"),
        ("src/macro.cl -I shared", "int"),
        ("src/angled.cl -I shared", "uint"),
    ] {
        folder
            .cli_with(&format!("check light.json --header {header}"), &ON_OCLGRIND)
            .expect(1, &[&format!("expected `float`, found `{watts}`")]);
        folder
            .cli(&format!("import {header}"))
            .expect(0, &[&format!(r#""watts", "type": "{watts}""#)]);
    }
}

#[test]
fn an_error_in_an_included_file_names_the_users_paths() {
    let folder = Folder::default();
    folder.write("light.json", LIGHT).write("k.cl", "\n#include <a.h>").write("é/a.h", "floot x;");
    let check = || folder.cli_with("check light.json --header k.cl -I é", &ON_OCLGRIND);
    check().expect(2, &["included from k.cl:2", "\né/a.h:1:"]);
    folder.write("é/a.h", b"\xff\xfe;\0");
    check().expect(2, &["save the included file as UTF-8"]);
}

#[test]
fn a_macro_among_the_build_options_reaches_the_header_and_not_the_probe() {
    let folder = Folder::default();
    folder
        .write("light.json", LIGHT)
        .write("k.cl", "struct Light { uchar on; float3 at; uint watts; };");
    let ran = folder
        .cli_with("check light.json --header k.cl --build-options=-Duint=ulong", &ON_OCLGRIND);
    assert_eq!(ran.err, "");
    ran.expect(1, &["expected `float`, found `ulong`"]);
}

#[test]
fn a_header_may_come_through_a_pipe() {
    let folder = Folder::default();
    let piped = "\"$0\" check light.json --header <(echo 'struct Light { uchar on; float3 at; float watts; };')";
    Ran::of(
        folder
            .write("light.json", LIGHT)
            .command("bash", &["-c", piped])
            .arg(binary())
            .envs(ON_OCLGRIND),
    )
    .expect(0, &["Light: ok"]);
}

#[test]
fn several_headers_are_one_program_and_one_may_be_standard_input() {
    let folder = Folder::default();
    folder
        .write("light.json", LIGHT)
        .write("a.cl", "#define POWER float")
        .write("b.cl", "struct Light { uchar on; float3 at; POWER watts; };");
    folder
        .cli_with("check light.json --header a.cl --header b.cl --strict", &ON_OCLGRIND)
        .expect(0, &[]);
    folder
        .cli_with("check light.json --header b.cl --header a.cl", &ON_OCLGRIND)
        .expect(2, &["b.cl:1:"]);
    let piped = "echo 'typedef int POWER;' | \"$0\" check light.json --header - --header b.cl";
    Ran::of(folder.command("bash", &["-c", piped]).arg(binary()).envs(ON_OCLGRIND))
        .expect(1, &["`Light.watts`", "b.cl:1"]);
    folder.cli("check - --header -").expect(2, &["only once"]);
    folder.cli("check b.cl").expect(2, &["looks like C", "--header"]);
}

#[test]
fn a_type_that_was_asked_for_must_be_in_the_header() {
    let material = r#"{"name": "Material", "fields": [{"name": "rough", "type": "float"}]}"#;
    let scene =
        format!(r#"{{"name": "Scene", "fields": [{{"name": "floor", "type": {material}}}]}}"#);
    let folder = Folder::default();
    folder
        .write("material.json", material)
        .write("scene.json", &scene)
        .write("both.json", format!(r#"{{"types": [{material}, {scene}]}}"#))
        .write("k.cl", "typedef struct { struct { float rough; } floor; } Scene;");
    let check = |args: &str| folder.cli_with(&format!("check {args} --header k.cl"), &ON_OCLGRIND);
    check("scene.json --strict").expect(0, &[]);
    check("material.json scene.json").expect(1, &["error: `Material`"]);
    check("scene.json --type Material").expect(1, &["error: `Material`", "checked 1 type"]);
    check("both.json").expect(0, &["it is compared where it is a member"]);
    check("both.json --type Scene --strict").expect(0, &["checked 1 type"]);
    check("both.json --type Stage").expect(2, &["no type is called `Stage`", "Material, Scene"]);
    assert!(!check("scene.json --no-data").expect(0, &["Scene: ok"]).contains("data tried"));
}

#[test]
fn functions_of_included_files_are_left_out_and_their_errors_are_located() {
    let folder = Folder::default();
    folder
        .write("light.json", LIGHT)
        .write("k.cl", "#include \"lib/types.h\"\n#include <util.h>\nkernel void k(global Light *l) { broken(); }")
        .write("lib/types.h", "#pragma once\n\ntypedef struct { uchar on; float3 at;\n  int watts; } Light;")
        .write("lib/util.h", "#include \"../lib/types.h\"\nvoid broken(void) {\n  undeclared = 1;\n}");
    let check = || folder.cli("check light.json --header k.cl -I lib");
    check().expect(
        1,
        &[
            "kernel: lib/types.h:4: int watts; } Light;",
            "warning: ",
            "kernel: lib/util.h:3: undeclared = 1;",
        ],
    );
    folder.write("lib/types.h", "\ntypedef floot Light;");
    check().expect(2, &["lib/types.h:2:", "floot"]);
}
