//! `cl-layout run`, on programs that gcc, clang and rustc have built.

#![cfg(target_os = "linux")]

mod builds;
mod cases;
mod processes;
mod random;

use std::collections::BTreeMap;

use cl_layout::Report;
use cl_layout::report::Grade;
use cl_layout_tests::programs::{Folder, Ran, root};

/// A folder with `kernels.cl`, `setup.h` and a host file of this name.
fn project(kernels: &str, name: &str, host: &str) -> Folder {
    let folder = Folder::default();
    folder.write("setup.h", std::fs::read(root().join("tests/data/run/setup.h")).unwrap());
    folder.write("kernels.cl", kernels).write(name, format!("#include \"setup.h\"\n{host}"));
    folder
}

#[track_caller]
fn shell(folder: &Folder, line: &str) -> String {
    Ran::of(&mut folder.command("sh", &["-c", line])).expect(0, &[])
}

/// `line` has the compiler, its flags and the files. The result is `app`.
#[track_caller]
fn compile(folder: &Folder, line: &str) {
    shell(folder, &format!("{line} -w -pthread -o app -l:libOpenCL.so.1"));
}

/// Of an `app` that itself succeeds.
#[track_caller]
fn report(folder: &Folder) -> Report {
    let ran = folder.cli("run --skip-kernels --format json --output report.json -- ./app");
    assert!(ran.status < 2, "{ran:?}");

    let mut document: serde_json::Value =
        serde_json::from_str(&folder.read("report.json")).unwrap();
    let report: Report = serde_json::from_value(document["devices"][0].take()).unwrap();
    assert_eq!(report.findings, [], "{}", ran.err);
    assert_eq!(ran.status == 0, report.is_ok());
    report
}

/// The gravest finding of each kernel that was launched.
fn grades(report: &Report) -> BTreeMap<String, Option<Grade>> {
    let launched = &report.launches.as_ref().unwrap().launched;
    let mut grades = BTreeMap::from_iter(launched.iter().map(|name| (name.clone(), None)));

    for finding in report.all_findings().chain(report.all_warnings()) {
        let gravest = grades.get_mut(finding.path.split('.').next().unwrap()).unwrap();
        *gravest = Some(finding.grade()).max(*gravest);
    }
    grades
}

fn said_of(report: &Report, kernel: &str) -> String {
    let all = report.all_findings().chain(report.all_warnings());
    let own = all.filter(|finding| finding.path.split('.').next() == Some(kernel));
    Vec::from_iter(own.map(|finding| format!("{}: {finding}", finding.grade()))).join("\n")
}
