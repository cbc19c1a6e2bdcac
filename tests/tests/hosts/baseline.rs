//! `--accept` and `--baseline`.

use cl_layout_tests::programs::{Folder, OCLGRIND, Ran, binary};

const BASELINE: &str = "cl-layout.baseline.toml";
const HOST: &str = "#define TILE 16\nstruct Job { int n; };\n";
const KERNEL: &str = "#define TILE 32\nstruct Job { int n; };
kernel void run(void) { global struct Job *job = 0; job->n = TILE; }\n";

fn table(header: &str) -> String {
    format!("[[check]]\nhost = 'host.c'\nheader = '{header}'\ndevice-target = 'spir64'\n")
}

/// Its one unproven finding is `TILE`.
fn project() -> Folder {
    let folder = Folder::default();
    folder.write("host.c", HOST).write("cl/a.cl", KERNEL).write("cl-layout.toml", table("cl/*.cl"));
    folder
}

fn accepted_project() -> Folder {
    let folder = project();
    folder.cli("check --accept").expect(0, &["1 added", "1 accepted"]);
    folder
}

#[test]
fn an_edit_elsewhere_passes_and_a_change_to_the_thing_fails() {
    let folder = project();
    folder.cli("check").expect(1, &["unproven:", "with `--accept`"]);
    assert!(!folder.path(BASELINE).exists());

    folder.cli("check --accept").expect(0, &[]);
    folder.write("cl/a.cl", format!("// A comment.\n\n{KERNEL}"));
    let ran = folder.cli("check --strict");
    assert_eq!(ran.err, "");
    ran.expect(0, &["1 accepted"]);

    folder.write("cl/a.cl", KERNEL.replace("32", "64"));
    folder.cli("check").expect(1, &["64", "no longer applies"]);

    folder.write("cl/a.cl", KERNEL).write("cl/b.cl", KERNEL);
    folder.cli("check").expect(1, &["cl/b.cl:1", "1 unproven, 1 accepted"]);
}

#[test]
fn a_changed_type_without_a_counterpart_fails_again() {
    let folder = project();
    let kernel =
        "struct Lone { int a; }; kernel void alone(void) { global struct Lone *lone = 0; }";
    folder.write("cl/a.cl", format!("{KERNEL}{kernel}"));
    folder.cli("check --accept").expect(0, &["2 added"]);

    folder.write("cl/a.cl", format!("{KERNEL}{}", kernel.replace("int a", "float a")));
    folder.cli("check").expect(1, &["`Lone`", "[unpaired]"]);
}

#[test]
fn one_more_equal_finding_fails() {
    let folder = project();
    folder.write("shared.h", KERNEL);
    for name in ["cl/a.cl", "cl/b.cl"] {
        folder.write(name, "#include \"../shared.h\"");
    }

    folder.cli("check --accept").expect(0, &["1 in all"]);
    let text = folder.read(BASELINE);
    assert!(text.contains("file = \"shared.h\"") && text.contains("count = 2"), "{text}");

    // As a careless merge leaves it.
    folder.write(BASELINE, format!("{text}{}", &text[text.find("[[").unwrap()..]));
    folder.write("cl/c.cl", "#include \"../shared.h\"");
    folder.cli("check").expect(1, &["accepts 2 of 3"]);

    folder.write(".gitignore", "b.cl\nc.cl");
    folder.write("cl-layout.toml", table("cl/a.cl"));
    folder.cli("check").expect(0, &["only 1 of 2 times"]);
}

#[test]
fn errors_and_warnings_never_go_in() {
    let folder = accepted_project();
    let before = folder.read(BASELINE);

    folder.write("host.c", HOST.replace("int n", "float n"));
    folder.cli("check --accept").expect(1, &["error:"]);
    assert_eq!(folder.read(BASELINE), before);

    folder.write("host.c", HOST.replace("int n", "unsigned n"));
    folder.cli("check --accept --strict").expect(1, &["[signedness]"]);
    assert_eq!(folder.read(BASELINE), before);
}

#[test]
fn a_stale_entry_is_a_note_until_the_next_accept() {
    let folder = accepted_project();
    folder.write("host.c", HOST.replace("16", "32"));

    folder.cli("check --strict").expect(0, &["note: an entry", "cl/a.cl: `TILE`"]);
    folder.cli("check --accept").expect(0, &["1 removed"]);
    assert!(!folder.read(BASELINE).contains("TILE"));
    assert_eq!(folder.cli("check").err, "");
}

#[test]
fn a_check_that_cannot_run_loses_no_entry() {
    let folder = accepted_project();
    let before = folder.read(BASELINE);

    folder.write("cl/a.cl", "\0");
    let ran = folder.cli("check");
    assert!(!ran.err.contains("no longer applies"), "{}", ran.err);
    folder.cli("check --accept").expect(2, &["every old entry stays"]);
    assert_eq!(folder.read(BASELINE), before);

    folder.write(".gitignore", "cl");
    folder.write("cl-layout.toml", table("gone.cl") + &table("new.cl")).write("new.cl", KERNEL);
    folder.cli("check --accept").expect(2, &["1 added, 0 removed, 2 in all"]);
}

#[test]
fn it_works_from_any_folder_and_in_any_checkout() {
    let first = project();
    first.write("ci/.keep", "");
    first.cli("check --baseline ci/known.toml --accept").expect(0, &[]);
    let text = first.read("ci/known.toml");
    assert!(text.contains("file = \"../cl/a.cl\""), "{text}");

    let second = project();
    second.write("ci/known.toml", format!("\u{feff}{}", text.replace('\n', "\r\n")));
    let config = second.path("cl-layout.toml");
    let arguments = ["check", "--config", config.to_str().unwrap(), "--baseline", "known.toml"];
    Ran::of(second.command(binary(), &arguments).current_dir(second.path("ci")))
        .expect(0, &["1 accepted"]);

    let arguments = ["check", "--config", "../cl-layout.toml", "--accept"];
    Ran::of(second.command(binary(), &arguments).current_dir(second.path("cl"))).expect(0, &[]);
    assert_eq!(second.read(BASELINE), text.replace("../cl", "cl"));
}

#[test]
fn one_baseline_serves_clang_and_several_devices() {
    let folder = accepted_project();
    let before = folder.read(BASELINE);
    folder.write("icd/a.icd", OCLGRIND).write("icd/b.icd", "libpocl.so.2");
    let vendors = folder.path("icd");
    let drivers = [("OCL_ICD_VENDORS", vendors.to_str().unwrap())];

    let check = "check --device all --no-data";
    folder.cli_with(check, &drivers).expect(0, &["Oclgrind", "Portable"]);
    folder.cli_with(&format!("{check} --accept"), &drivers).expect(0, &[]);
    assert_eq!(folder.read(BASELINE), before);
}

#[test]
fn every_format_passes_what_is_accepted() {
    let folder = accepted_project();

    let json = folder.cli("check --format json").expect(0, &[]);
    let json: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert_eq!(json["ok"], true);
    assert_eq!(json["devices"][0]["accepted"][0]["path"], "TILE");
    assert!(!folder.cli("check --format junit").expect(0, &[]).contains("<failure"));
    assert!(!folder.cli("check --format github").expect(0, &[]).contains("::error"));

    folder.write("cl/a.cl", KERNEL.replace("32", "64"));
    for (format, words) in [("json", "\"ok\": false"), ("junit", "<failure"), ("github", "::error")]
    {
        folder.cli(&format!("check --format {format}")).expect(1, &[words, "--accept"]);
    }
}

#[test]
fn a_check_without_a_config_names_its_baseline() {
    let folder = accepted_project();
    let check = "check --host host.c --header cl/a.cl --device-target spir64";

    folder.cli(check).expect(1, &["--baseline FILE --accept"]);
    folder.cli(&format!("{check} --accept")).expect(2, &["--baseline FILE"]);
    folder.cli(&format!("{check} --baseline own.toml")).expect(2, &["own.toml does not exist"]);
    folder.cli(&format!("{check} --baseline own.toml --accept")).expect(0, &[]);
    folder.cli(&format!("{check} --baseline own.toml")).expect(0, &["1 accepted"]);
}

#[test]
fn what_is_no_baseline_of_ours_is_refused_and_kept() {
    let folder = project();

    for (text, words) in [
        ("version = 2\nfindings = []", "update cl-layout"),
        ("version = 1\n<<<<<<< HEAD", "other.toml:2"),
        ("version = 1\n[[accepted]]\nrule = 'name'", "missing field"),
        ("[[check]]\nhost = 'host.c'", "no baseline"),
    ] {
        folder.write("other.toml", text);
        folder.cli("check --baseline other.toml --accept").expect(2, &[words]);
        assert_eq!(folder.read("other.toml"), text);
    }
}

#[test]
fn an_accepted_call_is_known_by_its_types_and_not_by_its_format() {
    let folder = Folder::default();
    let check = |variable: &str, call: &str, parameter: &str, flags: &str| {
        let host = format!(
            "#include <CL/cl.h>\nvoid set(cl_program p, int i, int n) {{ {variable};
                cl_kernel k = clCreateKernel(p, \"run\", 0); clSetKernelArg(k, 0, 4, &n); {call} }}"
        );
        let kernel = format!("kernel void run(int n, {parameter}) {{}}");
        folder.write("h.c", host).write("k.cl", kernel).cli(&format!(
            "check --host h.c --header k.cl --device-target spir64 --baseline b.toml{flags}"
        ))
    };

    let call = "clSetKernelArg(k,i,\nsizeof v,&v);";
    check("int v", call, "int m", " --accept").expect(0, &["1 accepted"]);
    check("int v", "clSetKernelArg(k, i, sizeof(v), &v); // m", "int m", "")
        .expect(0, &["1 accepted"]);
    check("float v", call, "int m", "").expect(1, &["1 unproven"]);
    check("int v", call, "float m", "").expect(1, &["1 unproven"]);

    check("int v", call, "int m", " --accept --ignore not-compared").expect(0, &["0 removed"]);
}

#[test]
fn a_changed_type_within_a_kernel_fails_again() {
    let folder = project();
    let kernel = "kernel void alone(void) { struct L { int a; }; ((global struct L *)64)->a = 1; }";
    folder.write("cl/a.cl", format!("{KERNEL}{kernel}"));
    folder.cli("check --accept").expect(0, &["2 added"]);

    folder.write("cl/a.cl", format!("{KERNEL}{}", kernel.replace("int a", "float a")));
    folder.cli("check").expect(1, &["`L`", "[not-compared]"]);
}
