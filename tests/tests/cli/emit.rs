use std::process::Stdio;

use cl_layout_tests::doubling;
use cl_layout_tests::programs::{Folder, Ran, binary};

use crate::{DTYPE, LIGHT, NO_DRIVER};

#[test]
fn a_dtype_prints_as_a_person_would_write_it_without_a_driver() {
    let folder = Folder::default();
    folder.write("a.json", DTYPE).write("row.json", r#""(10,)<i8""#);
    folder.cli_with("emit a.json --name my_struct", &NO_DRIVER).expect(
        0,
        &["typedef struct my_struct {\n    uint x[2];\n    float y;\n    uint z[3];\n} my_struct;"],
    );
    folder.cli_with("emit row.json", &NO_DRIVER).expect(0, &["typedef long row[10];"]);
    Ran::of(
        folder
            .command(binary(), &["emit", "-"])
            .stdin(std::fs::File::open(folder.path("a.json")).unwrap()),
    )
    .expect(0, &["} Record;"]);
}

#[test]
fn an_error_shows_the_file_the_place_and_the_remedy() {
    let folder = Folder::default();
    let ran = folder
        .write("bad.json", "{\"fields\": [\n  {\"name\": \"é\", \"type\": \"flaot\"}]}")
        .cli("emit bad.json");
    assert_eq!(
        ran.expect(
            2,
            &[
                "unknown type `flaot`",
                "--> bad.json:2:25",
                "^^^^^^^",
                "help: did you mean `float`?"
            ]
        ),
        ""
    );
    folder.cli("emit absent.json").expect(2, &["absent.json: No such file"]);
    folder
        .write("cut.json", "[[\"a\",")
        .cli("emit cut.json")
        .expect(2, &["cut.json", "ends early"]);
}

#[test]
fn a_stale_file_is_a_diff_and_is_left_alone() {
    let folder = Folder::default();
    folder
        .write("light.json", LIGHT)
        .cli("emit light.json -o light.h --check")
        .expect(1, &["+    float watts;"]);
    folder.cli("emit light.json -o light.h").expect(0, &[]);
    folder
        .write("light.h", folder.read("light.h").replace('\n', "\r\n"))
        .cli("emit light.json -o light.h --check")
        .expect(0, &[]);
    folder
        .write("light.json", LIGHT.replace("uchar", "int"))
        .cli("emit light.json -o light.h --check")
        .expect(1, &["-    uchar on;", "+    int on;", "stale"]);
    assert!(folder.read("light.h").contains("uchar on;"));
}

#[test]
fn a_failed_write_leaves_the_old_file_whole() {
    let folder = Folder::default();
    folder.write("out.h", "old").write("bad.json", "{}").write("light.json", LIGHT);
    folder.cli("emit bad.json -o out.h").expect(2, &["`fields` is missing"]);
    let full_disk = "trap '' XFSZ; ulimit -f 0; exec \"$0\" emit light.json -o out.h";
    Ran::of(folder.command("bash", &["-c", full_disk]).arg(binary()))
        .expect(2, &["out.h: File too large"]);
    assert_eq!(
        (folder.read("out.h").as_str(), std::fs::read_dir(folder.path("")).unwrap().count()),
        ("old", 3)
    );
}

#[test]
fn the_output_may_be_standard_output_or_a_link_but_not_the_input() {
    let folder = Folder::default();
    folder.write("light.json", LIGHT).cli("emit light.json -o -").expect(0, &["} Light;"]);
    folder.cli("emit light.json -o - --check").expect(2, &["standard output"]);
    folder.cli("emit light.json -o ./light.json").expect(2, &["is the input"]);
    assert_eq!(folder.read("light.json"), LIGHT);
    std::os::unix::fs::symlink("real.h", folder.path("link.h")).unwrap();
    for _ in ["dangling", "whole"] {
        folder.cli("emit light.json -o link.h").expect(0, &[]);
        assert!(folder.path("link.h").is_symlink() && folder.read("real.h").contains("} Light;"));
    }
}

#[test]
fn a_closed_pipe_is_quiet() {
    let folder = Folder::default();
    for args in [&["emit", "light.json"][..], &["completions", "bash"], &["show", "light.json"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ran = Ran::of(
            folder.write("light.json", LIGHT).command(binary(), args).stdout(Stdio::from(writer)),
        );
        assert_eq!((ran.status, ran.err.as_str()), (0, ""));
    }
}

/// The caps are far above what any of these needs, and far below what unfolding them would.
#[test]
fn limits_are_refused_and_huge_types_are_cheap_under_caps_on_memory_and_time() {
    let cases = [
        (" ".repeat((16 << 20) + 1), 2, "16 MiB"),
        ("[".repeat(8 << 20), 2, "limit of 64"),
        (format!("[('a', {}1)]", "-".repeat(1 << 20)), 2, ""),
        (format!("dtype{}", "()".repeat(1 << 19)), 2, ""),
        (r#"[["a", "u1", [2147483648]]]"#.to_owned(), 2, "2 GiB"),
        (doubling("struct", 31), 2, "2 GiB"),
        (r#"[["a", "u1", [2147483647]]]"#.to_owned(), 0, "2147483647"),
        (doubling("struct", 30), 0, ""),
        (doubling("union", 60), 0, ""),
        (LIGHT.replace("watts", &"w".repeat(1025)), 2, "limit of 1024"),
        ("PK\u{3}\u{4}".to_owned(), 2, ".npz"),
        ("struct S { int a; };".to_owned(), 2, "cl-layout import"),
    ];
    let folder = Folder::default();
    for (text, status, words) in cases {
        folder.write("in.json", text);
        for command in ["emit", "emit --to python", "emit --to rust", "show --format svg"]
            .iter()
            .take(if status == 0 { 4 } else { 1 })
        {
            let capped = format!("ulimit -v 600000 -t 20; exec \"$0\" {command} in.json");
            Ran::of(folder.command("bash", &["-c", &capped]).arg(binary()))
                .expect(status, &[words]);
        }
    }
}
