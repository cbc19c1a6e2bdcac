//! Every subcommand and flag, by its exit status and by what programs read of its output.

use std::fs::File;

use cl_layout_tests::programs::Ran;
use serde_json::{Value, json};

use crate::{assert_emitted, command, data, json, run, stored};

const TALLY: &str = "tally.json --header tally.cl -I include";
const HOST: &str = "--host host.cpp --header lights.cl --pair LampData=Lamp";

/// The first device of a check's JSON report.
#[track_caller]
fn report(args: &str, status: i32) -> Value {
    json(&run(&format!("check {args} --format json"), status))["devices"][0].clone()
}

/// As [`report`], with clang in place of a device.
#[track_caller]
fn predicted(args: &str, status: i32) -> Value {
    report(&format!("{args} --device-target spir64"), status)
}

/// The name and size of each type that `show` draws.
#[track_caller]
fn shown(args: &str) -> Value {
    let document = json(&run(&format!("show {args} --format json"), 0));
    document["types"].as_array().unwrap().iter().map(|ty| json!([ty["name"], ty["size"]])).collect()
}

fn piped(args: &str, file: &str) -> Ran {
    Ran::of(command(args).stdin(File::open(data("project").join(file)).unwrap()))
}

#[test]
fn emit_and_import_print_the_same_text() {
    let each =
        "--type Cell --type Mode --type Edge --type Shape --type Row --type Word --type Pixel";
    let host = "import host.cpp --host --type Light";
    for (name, args) in [
        ("types.cl", "emit ../types.json"),
        ("types.cl", "emit ../types.json --to opencl -o -"),
        ("explicit.cl", "emit ../types.json --explicit-padding"),
        ("portable.cl", "emit ../types.json --portable-halves"),
        ("explicit_portable.cl", "emit ../types.json --explicit-padding --portable-halves"),
        ("types.h", "emit ../types.json --to c"),
        // As types.cuh, but for the changelog's step for misaligned members.
        ("loose.cuh", "emit ../types.json --to cuda"),
        ("derived.cuh", "emit ../emitted/derived.json --to cuda"),
        ("packed.cuh", "emit packed.txt --language cuda"),
        ("imported_cuda.json", "import ../emitted/types.cuh --type Pixel"),
        ("types.rs", "emit ../types.json --to rust"),
        ("types.py.txt", "emit ../types.json --to python"),
        ("types.json", "emit ../types.json --to json"),
        ("each.py.txt", &format!("emit ../types.json --to python {each}")),
        ("picked.cl", "emit ../types.json --type Word --type Pixel"),
        ("packed.cl", "emit packed.txt"),
        ("aligned.py.txt", "emit packed.txt --align --to python"),
        ("named.json", "emit packed.txt --name Sample --to json"),
        ("imported.json", "import lights.cl"),
        ("imported.json", "import lights.cl --to json"),
        ("imported.rs", "import lights.cl --to rust"),
        ("imported.py.txt", "import lights.cl --to python"),
        ("imported_types.json", "import ../emitted/types.cl --type Cell"),
        ("tally.json", "import tally.cl -I include -D LAYERS --build-options -DCOUNT=long"),
        ("windows.json", &format!("{host} --host-target x86_64-pc-windows-msvc -D POWER=short")),
        (
            "windows.json",
            &format!("{host} --host-target i686-pc-windows-msvc --host-options -DPOWER=short"),
        ),
    ] {
        assert_emitted(name, &run(args, 0));
    }
    let from_pipe = piped("emit - --name Sample --to json", "packed.txt").expect(0, &[]);
    assert_emitted("named.json", &from_pipe);
    piped("emit -", "packed.txt").expect(0, &["typedef struct Record {"]);
}

#[test]
fn emit_and_import_write_and_check_files() {
    for (args, name) in [("emit packed.txt", "packed.cl"), ("import lights.cl", "imported.json")] {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        let with = |flags: &str| Ran::of(command(&format!("{args} {flags}")).arg(&path));
        assert_eq!(with("-o").expect(0, &[]), "");
        assert_emitted(name, &std::fs::read_to_string(&path).unwrap());
        with("--check --output").expect(0, &[]);

        std::fs::write(&path, "stale\n").unwrap();
        with("--check -o").expect(1, &[]);
        assert_eq!(std::fs::read_to_string(&path).unwrap(), "stale\n");
    }
}

#[test]
fn show_takes_its_flags() {
    assert_eq!(shown("packed.txt"), json!([["packed", 5]]));
    assert_eq!(shown("packed.txt --name Sample --align"), json!([["Sample", 8]]));
    assert_eq!(shown("../types.json --type Pixel"), json!([["Pixel", 8]]));

    let windows = "host.cpp --host --type Light --host-target x86_64-pc-windows-msvc";
    assert_eq!(shown(windows), json!([["Light", 8]]));
    assert_eq!(shown(&format!("{windows} --host-options -DPOWER=double")), json!([["Light", 16]]));
    let tally = "--host tally.h -I include -D LAYERS=2 --build-options -w";
    assert_eq!(shown(tally), json!([["Tally", 12]]));

    let measured = json(&run("show tally.json --device pocl --timeout 300 --format json", 0));
    assert!(measured["device"].is_string() && measured["types"][0]["size"] == 20, "{measured}");
    assert_eq!(run("show tally.json --format text", 0), run("show tally.json", 0));
    assert!(run("show tally.json", 0).contains("weights"));
    assert!(run("show tally.json --format svg", 0).contains("<svg"));
}

#[test]
fn check_reads_headers_under_its_flags() {
    predicted(&format!("{TALLY} -D LAYERS=4 -D COUNT=uint"), 0);
    predicted(&format!("{TALLY} -D LAYERS -D COUNT=uint"), 1);
    let drifted = format!("{TALLY} -D LAYERS=4 --build-options -DCOUNT=float");
    assert_eq!(predicted(&drifted, 1)["types"][0]["findings"][0]["path"], "Tally.count");
    let allowed = predicted(&format!("{drifted} --allow Tally.count"), 0);
    assert_eq!(allowed["types"][0]["allowed"][0]["path"], "Tally.count");

    let both = "tally.json packed.txt --name Sample --align --header shapes.h";
    predicted(both, 1);
    predicted(&format!("{both} --type Sample"), 0);
    let joined = format!("{both} --header tally.cl -Iinclude -DLAYERS=4 -DCOUNT=uint");
    assert_eq!(predicted(&joined, 0)["types"].as_array().unwrap().len(), 2);
    predicted("packed.txt --name Sample --header shapes.h", 1);

    let lanes = "lanes.txt --header shapes.h --type lanes=Point";
    predicted(lanes, 1);
    predicted(&format!("{lanes} --compare names"), 1);
    predicted(&format!("{lanes} --compare bytes"), 0);

    let warned = "packed.txt --name Sample --align --header shapes.h --allow Nothing";
    assert_eq!(predicted(warned, 0)["strict"], false);
    assert_eq!(predicted(&format!("{warned} --strict"), 1)["strict"], true);

    let sample = "--name Sample --align --device-target spir64";
    piped(&format!("check packed.txt --header - {sample}"), "shapes.h").expect(0, &[]);
    piped(&format!("check - --header drifted.h {sample}"), "packed.txt").expect(1, &[]);
}

#[test]
fn check_reads_hosts_under_its_flags() {
    assert_eq!(predicted(HOST, 0)["types"].as_array().unwrap().len(), 2);
    predicted(&format!("{HOST} -D POWER=int"), 0);
    predicted(&format!("{HOST} --host-options -DPOWER=int"), 1);
    predicted(&format!("{HOST} --build-options -DPOWER=int"), 1);
    predicted(&format!("{HOST} --host-target x86_64-pc-windows-msvc"), 1);

    let host = "--host host.cpp --header lights.cl";
    predicted(&format!("{host} --host-options -DPOWER=int --type scene::LampData=Lamp"), 0);
    predicted(&format!("{host} --type LampData=Light"), 1);

    let second = "--host tally.h --header tally.cl -I include -D LAYERS=4 -D COUNT=uint";
    assert_eq!(predicted(&format!("{HOST} {second}"), 0)["types"].as_array().unwrap().len(), 3);
}

#[test]
fn explicit_padding_holds_offsets_where_alignment_is_capped() {
    let capped = "packed.txt --align --build-options -fpack-struct=1";
    predicted(capped, 1);
    predicted(&format!("{capped} --explicit-padding"), 0);
}

#[test]
fn check_chooses_devices() {
    let quick = report("tally.json --device pocl --no-data --timeout 300", 0);
    assert_eq!(quick["types"][0]["spaces"], json!([]));
    for selector in ["0", "cpu", "all"] {
        let checked = report(&format!("tally.json --device {selector} --no-data"), 0);
        assert_eq!(checked["types"][0]["measured"]["size"], 20);
    }
    run("check tally.json --device no-such-device", 3);
    let mut by_variable = command("check tally.json");
    Ran::of(by_variable.env("CL_LAYOUT_DEVICE", "no-such-device")).expect(3, &[]);
}

#[test]
fn check_prints_each_format() {
    let check = "check packed.txt --name Sample --align --header drifted.h --device-target spir64";
    let print = |format: &str| run(&format!("{check} --format {format}"), 1);
    assert_eq!(print("text"), run(check, 1));
    assert!(print("text").contains("Sample.value"));
    assert_eq!(json(&print("json"))["ok"], false);
    for element in ["<testsuite ", "<testcase ", "<failure"] {
        assert!(print("junit").contains(element), "{element}");
    }
    assert!(print("github").contains("::error file=drifted.h,line=1"));
}

#[test]
fn the_stored_config_runs() {
    // Its paths count from its own folder.
    let mut check = command("check --config project/cl-layout.toml --format json");
    let document = json(&Ran::of(check.current_dir(data(""))).expect(0, &[]));
    let tables = document["devices"].as_array().unwrap();
    let sizes = |table: &Value| -> Value {
        table["types"].as_array().unwrap().iter().map(|ty| ty["expected"]["size"].clone()).collect()
    };
    assert_eq!(
        Value::from_iter(tables.iter().map(sizes)),
        json!([[20], [20], [8], [16], [16, 4], [8], [8]])
    );
    assert_eq!(tables.len(), stored("project/cl-layout.toml").matches("[[check]]").count());
    assert!(tables.iter().all(|table| table["check"].is_string()));
    assert!(tables[0]["strict"] == true && tables[1]["strict"] == false);
    assert!(
        tables[0]["types"][0]["spaces"] == json!([])
            && tables[2]["types"][0]["spaces"] == json!([])
    );
    assert_eq!(tables[1]["types"][0]["allowed"][0]["path"], "Tally.count");
    assert_eq!(tables[4]["types"][0]["members"][1]["expected"]["type"], "int");
}

#[test]
fn the_configs_of_a_tree_run() {
    // `init` wrote the first.
    for (config, sizes) in [("cl-layout", json!([24, 32])), ("by_hand", json!([24, 8, 32]))] {
        // Each leaves a kernel or a parameter uncompared, which the changelog says to accept.
        let check = format!("check --config ../tree/{config}.toml --format json");
        run(&check, 1);
        let document = json(&run(&format!("{check} --ignore not-compared"), 0));
        let mut tables = document["devices"].as_array().unwrap().clone();
        tables.retain(|table| table["device"] != "none");

        let measured = tables.iter().map(|table| table["types"][0]["measured"]["size"].clone());
        assert_eq!(Value::from_iter(measured), sizes, "{config}");
        assert_eq!(tables[0]["calls"]["compared"], 2, "{config}");
    }
}

#[test]
fn flags_beside_a_config_apply_to_its_tables() {
    let config = "--config bare.toml -I include -D LAYERS=4";
    assert_eq!(predicted(&format!("{config} -D COUNT=uint --strict"), 0)["strict"], true);
    predicted(&format!("{config} -D COUNT=float"), 1);
    predicted(&format!("{config} -D COUNT=uint --host-target x86_64-pc-windows-msvc"), 1);
    let measured =
        report(&format!("{config} -D COUNT=uint --device pocl --no-data --timeout 300"), 0);
    assert_eq!(measured["types"][0]["spaces"], json!([]));
}

#[test]
fn the_other_subcommands_and_bad_usage() {
    assert!(run("devices", 0).contains("Portable Computing Language"));
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        assert!(run(&format!("completions {shell}"), 0).contains("portable-halves"), "{shell}");
    }
    for args in ["--version", "-V", "--help", "-h", "help", "help emit", "check --help"] {
        assert!(run(args, 0).contains("cl-layout"), "{args}");
    }
    for args in ["emit", "emit missing.json", "emit tally.json --no-such-flag", "import tally.cl"] {
        assert_eq!(run(args, 2), "");
    }
}
