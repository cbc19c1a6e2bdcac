//! Defaults and patterns in a config, and the build's database.

use cl_layout_tests::programs::{Folder, Ran};

#[track_caller]
fn check(folder: &Folder, config: &str) -> Ran {
    folder.write("cl-layout.toml", format!("device-target = 'spir64'\n{config}")).cli("check")
}

/// It has no parameter, for which a host would need a call.
fn kernel(member: &str) -> String {
    format!("struct Salt {{ {member}; }}; kernel void run(void) {{ global struct Salt *s = 0; }}")
}

#[test]
fn a_table_adds_to_lists_and_replaces_the_other_defaults() {
    let folder = Folder::default();
    folder
        .write("host.c", "struct Salt { int words[A * B]; };")
        .write("k.cl", kernel("uint words[6]"));
    let config = |own| {
        format!("strict = true\nD = 'A=2'\nhost = 'host.c'\n[[check]]\nheader = 'k.cl'\n{own}")
    };
    check(&folder, &config("D = 'B=3'")).expect(1, &["[signedness]"]);
    check(&folder, &config("D = 'B=3'\nstrict = false")).expect(0, &[]);
    check(&folder, &config("D = ['A=6', 'B=1']\nignore = 'signedness'")).expect(0, &[]);
    check(&folder, &config("D = []")).expect(1, &["'A'"]);
}

#[test]
fn a_number_joins_each_kernel_to_its_host() {
    let folder = Folder::default();
    for (n, member) in [(1, "int rounds"), (10, "float rounds")] {
        folder.write(&format!("cl/m{n}.cl"), kernel(member));
        folder.write(&format!("src/mode_{n}.c"), format!("struct Salt {{ {member}; }};"));
    }
    let table = "[[check]]\nheader = 'cl/m{n}.cl'\nhost = 'src/mode_{n}.c'\nstrict = true\n";
    check(&folder, table).expect(0, &["checked 2 types"]);
    folder.write("cl/m2.cl", kernel("int rounds"));
    check(&folder, table).expect(1, &["cl/m2.cl", "no host file matches"]);
    check(&folder, &format!("{table}exclude = 'cl/m2.cl'"))
        .expect(1, &["no table checks", "1 unproven"]);
    folder.write("src/mode_2.c", "struct Salt { short rounds; };");
    check(&folder, table).expect(1, &["src/mode_2.c:1"]);
    check(&folder, &table.replace("cl/m", "kernels/m")).expect(2, &["no file matches"]);
}

#[test]
fn what_repeats_is_said_once() {
    let folder = Folder::default();
    folder.write("host.c", "struct Salt { int rounds; };");
    let run = |member| {
        (0..3).for_each(|n| _ = folder.write(&format!("{n}.cl"), "#include \"salt.h\""));
        check(folder.write("salt.h", kernel(member)), "[[check]]\nheader = '*.cl'\nhost = '*.c'")
    };
    assert_eq!(run("uint rounds").expect(0, &["(3 times)"]).matches("warning:").count(), 1);
    assert_eq!(run("float rounds").expect(1, &["the same as above"]).matches("error:").count(), 1);
    assert_eq!(run("int rounds").expect(0, &[]).matches("\nok: ").count(), 3);
}

#[test]
fn a_pattern_that_compares_nothing_does_not_pass() {
    let folder = Folder::default();
    folder.write("host.c", "int main(void);").write("k.cl", "kernel void run(void) {}");
    check(&folder, "[[check]]\nheader = '*.cl'\nhost = 'host.c'").expect(2, &["must not pass"]);
}

#[test]
fn a_host_gets_its_flags_from_the_database() {
    let folder = Folder::default();
    folder
        .write("src/host.c", "#include <size.h>\nstruct Salt { WORD words[SIZE]; };")
        .write("my include/size.h", "#define SIZE 6")
        .write("k.cl", kernel("uint words[6]"));
    let table = "[[check]]\nheader = 'k.cl'\nhost = 'src/host.c'\nstrict = true\ncompile-commands = 'build/compile_commands.json'";
    for command in [
        serde_json::json!({"command": "cc -I'../my include' \"-DWORD=unsigned int\" -o host.o -c ../src/host.c"}),
        serde_json::json!({"arguments": ["cc", "-I", "../my include", "-D", "WORD=unsigned", "-c", "../src/host.c"]}),
    ] {
        let mut entry = command;
        entry["directory"] = folder.path("build").to_str().into();
        entry["file"] = "../src/host.c".into();
        folder.write("build/compile_commands.json", format!("[{entry}]"));
        check(&folder, table).expect(0, &["checked 1 type"]);
    }
    check(folder.write("build/compile_commands.json", "[{"), table)
        .expect(2, &["compile_commands.json"]);
}

#[test]
fn a_star_takes_no_digit_of_the_number() {
    let folder = Folder::default();
    folder
        .write("m1_fast.cl", kernel("int rounds"))
        .write("m10_fast.cl", kernel("int rounds"))
        .write("mode_1.c", "struct Salt { int rounds; };");
    let table = "[[check]]\nheader = 'm{n}*.cl'\nhost = 'mode_{n}*.c'\nstrict = true";
    check(&folder, table).expect(1, &["m10_fast.cl:1", "no host file matches"]);
    folder.write("mode_10.c", "struct Salt { int rounds; };");
    check(&folder, table).expect(0, &["checked 2 types"]);
}

#[test]
fn a_pair_beside_a_pattern_must_apply_to_some_file() {
    let folder = Folder::default();
    let host = "struct Salt { int rounds; }; namespace app { template <class T> struct Seed { T bits; }; Seed<int> seed; }";
    folder
        .write("host.cpp", host)
        .write("a.cl", kernel("int rounds"))
        .write("b.cl", "struct Rng { int bits; };");
    let table = "[[check]]\nheader = '*.cl'\nhost = 'host.cpp'\npair = 'app::Seed<int>=Rng'";
    check(&folder, table).expect(0, &["checked 2 types"]);
    check(&folder, &table.replace("Rng", "Rgn"))
        .expect(2, &["no file that matches has a type `Rgn`"]);
}

#[test]
fn no_spelling_of_a_macro_and_no_second_build_is_dropped_silently() {
    let folder = Folder::default();
    let host = "#ifndef WORD\n#define WORD int\n#endif\nstruct Salt { WORD rounds; };";
    folder
        .write("host.c", host)
        .write("word.h", "#define WORD float")
        .write("k.cl", kernel("int rounds"));
    let run = |builds: &[&str]| {
        let entry = |flags| serde_json::json!({"directory": ".", "file": "host.c", "command": format!("cc {flags} -c host.c")});
        folder.write("db.json", serde_json::Value::from_iter(builds.iter().map(entry)).to_string());
        check(&folder, "[[check]]\nheader = 'k.cl'\nhost = 'host.c'\ncompile-commands = 'db.json'")
    };
    for flags in ["-Wp,-DA,-DWORD=float", "--define-macro=WORD=float", "--include word.h"] {
        run(&[flags]).expect(1, &["`Salt.rounds`"]);
    }
    run(&["", "-DWORD=float"]).expect(1, &["`Salt.rounds`", "WORD=float"]);
    run(&["", "-DSHARED"]).expect(0, &["checked 1 type"]);
}

#[test]
fn a_key_that_does_not_fit_is_shown() {
    let folder = Folder::default();
    folder.write("host.c", "struct Salt { int rounds; };").write("k.cl", kernel("int rounds"));
    let table = "[[check]]\nhost = 'host.c'\nheader = 'k.cl'\n";

    for (line, words) in [
        ("strict = 'yes'", "`strict` is a switch"),
        ("allow = 1.5", "`allow` cannot be of the type float"),
        ("host-target = ['a', 'b']", "`host-target` takes only one value"),
        ("ignore = 'signs'", "`signs`"),
        ("pair = 'Salt'", "BodyData=Body"),
        ("accept = true", "unknown key `accept`"),
        ("is_from_pattern = true", "unknown key"),
        ("explicit-padding = true", "cannot be used with --header"),
    ] {
        check(&folder, &format!("{table}{line}")).expect(2, &[words, "cl-layout.toml:"]);
    }

    check(&folder, &format!("type = 'Other'\n{table}type = false\nstrict = [true]")).expect(0, &[]);
}

#[test]
fn a_finding_that_is_accepted_in_one_build_hides_none_in_another() {
    let folder = Folder::default();
    let host =
        "struct Salt {\n#ifdef FAST\nint turns, COUNT;\n#else\nint rounds, total;\n#endif\n};";
    let entry = |flags| serde_json::json!({"directory": ".", "file": "host.c", "command": format!("cc {flags} -c host.c")});
    folder
        .write("host.c", host.replace("COUNT", "count").replace("turns", "rounds"))
        .write("k.cl", kernel("int rounds, count"))
        .write("db.json", serde_json::json!([entry(""), entry("-DFAST")]).to_string());
    let table = "[[check]]\nheader = 'k.cl'\nhost = 'host.c'\ncompile-commands = 'db.json'";

    check(&folder, table).expect(1, &["total"]);
    folder.cli("check --accept").expect(0, &["1 accepted"]);
    folder
        .write("host.c", host.replace("COUNT", "count"))
        .cli("check")
        .expect(1, &["turns", "FAST"]);
}
