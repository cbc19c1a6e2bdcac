use std::time::Duration;

use cl_layout_tests::programs::{Folder, OCLGRIND, Ran, binary};
use serde_json::{Value, json};

use crate::{DTYPE, HOSTILE, LIGHT, NO_DRIVER, ON_OCLGRIND};

#[test]
fn the_dtype_measures_as_numpy_has_it() {
    let text = Folder::default()
        .write("a.json", DTYPE)
        .cli("check a.json --name my_struct --device pocl --format json")
        .expect(0, &[]);
    let report: Value = serde_json::from_str(&text).unwrap();
    let ty = &report["devices"][0]["types"][0];
    assert_eq!(
        json!([0, 1, 2].map(|member| &ty["members"][member]["measured"]["offset"])),
        json!([0, 8, 12])
    );
    assert_eq!(
        json!([report["version"], report["ok"], ty["name"], ty["measured"]["size"]]),
        json!([1, true, "my_struct", 24])
    );
}

#[test]
fn a_device_that_lays_structs_out_otherwise_fails_until_padding_is_explicit() {
    let (folder, capped) =
        (Folder::default(), [ON_OCLGRIND[0], ("OCLGRIND_BUILD_OPTIONS", "-fpack-struct=4")]);
    let ran = folder.write("light.json", LIGHT).cli_with("check light.json", &capped);
    ran.expect(
        1,
        &[
            "  at      float3    16        16         4  <- differs",
            "`Light.watts`: expected offset 32, found offset 20",
            "--explicit-padding",
        ],
    );
    folder.cli_with("check light.json --explicit-padding", &capped).expect(0, &["Light: ok"]);
    folder.cli_with("show light.json --device 0", &capped).expect(0, &["Light: 24 bytes"]);
}

#[test]
fn without_a_loader_a_driver_or_a_device_the_status_is_3() {
    let folder = Folder::default();
    folder.write("light.json", LIGHT).write("libOpenCL.so.1", "");
    let cases = [
        (NO_DRIVER.to_vec(), "no OpenCL driver"),
        (vec![("LD_LIBRARY_PATH", ".")], "no OpenCL loader"),
        (
            vec![("OCL_ICD_VENDORS", "/etc/OpenCL/vendors/rusticl.icd"), ("RUSTICL_ENABLE", "")],
            "(rusticl) have no device",
        ),
    ];
    for (environment, cause) in cases {
        for command in ["check light.json", "check light.json --device all", "devices"] {
            folder
                .cli_with(command, &environment)
                .expect(3, &[cause, "pocl-opencl-icd ocl-icd-libopencl1"]);
        }
    }
    folder.cli("check light.json --device 99").expect(3, &["no device matches `99`"]);
}

#[test]
fn on_rusticl_an_aligned_type_passes_and_every_remedy_fits() {
    let (folder, mesa) =
        (Folder::default(), [("RUSTICL_ENABLE", "llvmpipe"), ("CL_LAYOUT_DEVICE", "RustiCL")]);
    folder
        .write("packed.json", r#"[["flag","u1"],["value","f4"]]"#)
        .write("precise.json", r#"[["time","f8"]]"#)
        .write("grid.json", r#"[["cells","i4",[2,3]]]"#);
    folder
        .cli_with("check packed.json --align", &mesa)
        .expect(0, &["data tried: global, constant, local, private, by value"]);
    let grid = folder.cli_with("check grid.json", &mesa).expect(0, &["by value"]);
    assert!(!grid.contains("explicit padding"), "{grid}");

    let devices = folder.cli_with("devices", &mesa).expect(0, &[]);
    let ran = folder.cli_with("check precise.json", &mesa);
    if devices.lines().any(|line| line.contains("rusticl") && line.contains("no doubles")) {
        ran.expect(3, &["`time` of `precise` is `double`"]);
    } else {
        ran.expect(0, &["precise: ok"]);
    }
}

#[test]
fn on_a_32_bit_device_the_remedy_for_size_t_is_a_fixed_width() {
    let narrow = [
        ON_OCLGRIND[0],
        ("OCLGRIND_DISABLE_PCH", "1"),
        ("OCLGRIND_BUILD_OPTIONS", "-triple spir-unknown-unknown"),
    ];
    let description =
        r#"{"fields": [{"name": "n", "type": "size_t"}, {"name": "k", "type": "int"}]}"#;
    let folder = Folder::default();
    let report = folder
        .write("S.json", description)
        .cli_with("check S.json", &narrow)
        .expect(1, &["use `uint` or `ulong`"]);
    assert!(!report.contains("--explicit-padding"), "{report}");
    folder
        .write("S.json", description.replace("size_t", "ulong"))
        .cli_with("check S.json", &narrow)
        .expect(0, &[]);
}

#[test]
fn a_driver_without_a_working_compiler_is_no_usable_device() {
    let broken = [ON_OCLGRIND[0], ("OCLGRIND_BUILD_OPTIONS", "-include /nonexistent.h")];
    let folder = Folder::default();
    folder.write("light.json", LIGHT).write("k.cl", "struct Light { uchar on; }; void f(void) {}");
    for command in ["check light.json", "check light.json --header k.cl"] {
        folder.cli_with(command, &broken).expect(3, &["cannot compile even an empty kernel"]);
    }
}

/// A folder with `light.json`, and with vendor files for Oclgrind and for a driver whose first
/// device crashes and whose second never answers.
fn with_broken_driver() -> Folder {
    let folder = Folder::default();
    folder.write("light.json", LIGHT).write("driver.c", include_str!("../../data/broken_driver.c"));
    Ran::of(&mut folder.command("gcc", &["-shared", "-fPIC", "-o", "driver.so", "driver.c"]))
        .expect(0, &[]);
    folder
        .write("vendors/a.icd", folder.path("driver.so").to_str().unwrap())
        .write("vendors/b.icd", OCLGRIND);
    folder
}

#[test]
fn show_survives_a_driver_that_crashes_or_hangs() {
    let folder = with_broken_driver();
    let vendors = folder.path("vendors");
    let vendors = [("OCL_ICD_VENDORS", vendors.to_str().unwrap())];
    folder.cli_with("show light.json --device falls", &vendors).expect(3, &["a driver crashed"]);
    folder
        .cli_with("show light.json --device waits --timeout 1", &vendors)
        .expect(3, &["no answer in 1 s", "--timeout"]);
}

#[test]
fn an_interrupted_check_leaves_no_files() {
    let folder = with_broken_driver();
    std::fs::create_dir(folder.path("tmp")).unwrap();
    for signal in ["-INT", "-TERM"] {
        let mut check = folder.command(binary(), &["check", "light.json", "--device", "waits"]);
        check.env("OCL_ICD_VENDORS", folder.path("vendors")).env("TMPDIR", folder.path("tmp"));
        let mut check = check.spawn().unwrap();
        let jobs = || std::fs::read_dir(folder.path("tmp")).unwrap().flatten();
        let is_checking = |job: std::fs::DirEntry| {
            std::fs::read_to_string(job.path().join("job.json"))
                .is_ok_and(|job| job.contains("Check"))
        };
        while !jobs().any(is_checking) {
            assert_eq!(check.try_wait().unwrap(), None);
            std::thread::sleep(Duration::from_millis(20));
        }
        // A shell starts background jobs with Ctrl-C ignored, and then the second signal ends it.
        let script =
            format!("kill {signal} {0}; sleep 1; kill {0} 2>/dev/null; sleep 0.2", check.id());
        Ran::of(&mut folder.command("bash", &["-c", &script]));
        assert!(!check.wait().unwrap().success());
        assert_eq!(jobs().count(), 0);
    }
}

#[test]
fn a_driver_that_crashes_or_hangs_is_its_own_devices_finding() {
    let folder = with_broken_driver();
    let ran = folder.cli_with(
        "check light.json --device all --timeout 20",
        &[("OCL_ICD_VENDORS", folder.path("vendors").to_str().unwrap())],
    );
    ran.expect(
        1,
        &[
            "Broken: falls\nerror: expected an answer from the driver, found that it crashed",
            "found no answer in 20 s\n  fix: some compilers are slow",
            "Light: ok",
            "3 devices: 2 findings",
        ],
    );
}

#[test]
fn a_worker_ends_when_its_parent_does() {
    let folder = Folder::default();
    // The worker would wait for ever to write its answer.
    folder.write("job/job.json", r#"[{"Choose": null}]"#);
    Ran::of(&mut folder.command("mkfifo", &["job/answer0.json"])).expect(0, &[]);
    let mut worker = folder.command("timeout", &["20"]);
    Ran::of(worker.arg(binary()).args(["worker", "job"]).envs(NO_DRIVER)).expect(3, &[]);
    assert!(!folder.path("job/job.json").exists());
}

#[test]
fn oclgrind_takes_a_union_of_a_vector_and_many_kernels_with_local_memory() {
    let large =
        |n| json!({"name": format!("L{n}"), "fields": [{"name": "a", "type": "int[1000]"}]});
    let union = json!({"name": "U", "kind": "union", "fields": [
        {"name": "a", "type": "char"}, {"name": "b", "type": "float3"}]});
    let types = Vec::from_iter((0..20).map(large).chain([union]));
    Folder::default()
        .write("many.json", json!({"types": types}).to_string())
        .cli_with("check many.json", &ON_OCLGRIND)
        .expect(0, &["checked 21 types"]);
}

#[test]
fn workers_that_share_a_check_send_data_through_every_type() {
    let one = |n| json!({"name": format!("S{n}"), "fields": [{"name": "a", "type": "int"}]});
    let report = Folder::default()
        .write("many.json", json!({"types": Vec::from_iter((0..64).map(one))}).to_string())
        .cli("check many.json --device pocl")
        .expect(0, &["checked 64 types"]);
    assert_eq!(
        report.matches("data tried: global, constant, local, private, by value").count(),
        64
    );
}

#[test]
fn files_may_share_a_name() {
    let folder = Folder::default();
    folder.write("a/S.json", DTYPE).write("b/S.json", r#"[["q","i2"]]"#).write("light.json", LIGHT);
    folder
        .cli_with("check a/S.json b/S.json light.json", &ON_OCLGRIND)
        .expect(0, &["checked 3 types"]);
}

#[test]
fn names_stay_text_in_every_format() {
    let folder = Folder::default();
    folder.write("odd.json", HOSTILE).write("a,b.h", "struct A_________ { int pad[2]; };");
    let render = |format: &str| {
        folder
            .cli_with(&format!("check odd.json --header a,b.h --format {format}"), &ON_OCLGRIND)
            .expect(1, &[])
    };
    let annotations = render("github");
    assert_eq!(annotations.lines().count(), 3, "{annotations}");
    assert!(
        annotations.starts_with(
            "::error file=a%2Cb.h,line=1,title=cl-layout on Oclgrind%3A Oclgrind Simulator::`A<&>%25,:"
        ),
        "{annotations}"
    );
    assert!(!render("text").contains("\n::error"));
    folder.write("report.xml", render("junit")).write("report.json", render("json"));
    folder
        .write("map.svg", folder.cli("show odd.json --format svg").expect(0, &[]))
        .write("dtype.py", folder.cli("emit odd.json --to python").expect(0, &[]));
    folder.python(
        "import json, numpy as np, xml.etree.ElementTree as xml
odd = json.load(open('odd.json'))
name, member = odd['name'], odd['fields'][0]['name']
suite = xml.parse('report.xml').find('testsuite')
assert suite.get('failures') == '1' and suite.find('testcase').get('name') == name and '</text>' in ''.join(suite.itertext())
assert json.load(open('report.json'))['devices'][0]['types'][0]['warnings'][0]['path'] == f'{name}.{member}'
assert any('</text>' in text for text in xml.parse('map.svg').getroot().itertext())
assert eval(open('dtype.py').read()).names == (member,)",
        &[],
    );
}
