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
    assert_eq!(ran.err, "");
    ran.expect(
        1,
        &[
            "`Light.on`: expected `uchar`, found `char`",
            "expected `float3`, found `float[3]`",
            "`Light.watts`: expected a member `float`",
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
