//! Reading C and C++ hosts, with g++ and a device as the oracles.

mod baseline;
mod calls;
mod configs;
mod constants;
mod coverage;
mod cplusplus;
mod crossing;
mod init;
mod offsets;
mod pairs;
mod projects;
mod verdicts;

use cl_layout_tests::programs::{Folder, Ran};

const NO_DRIVER: [(&str, &str); 1] = [("OCL_ICD_VENDORS", "/nonexistent")];

/// Checks one host file against one kernel file, with no driver.
#[track_caller]
fn predicted(host: &str, kernel: &str, flags: &str) -> Ran {
    let folder = Folder::default();
    folder.write("host.h", host).write("k.cl", kernel);
    let target = if flags.contains("--device-target") { "" } else { " --device-target spir64" };
    folder.cli_with(format!("check --host host.h --header k.cl{target} {flags}").trim(), &NO_DRIVER)
}

/// Compiles `main.cpp` in `folder` with g++, runs it, and returns what it printed.
fn run_main(folder: &Folder) -> String {
    let flags = ["-std=gnu++17", "-w", "-fno-access-control", "main.cpp", "-o", "main"];
    Ran::of(&mut folder.command("g++", &flags)).expect(0, &[]);
    Ran::of(&mut folder.command(folder.path("main"), &[])).expect(0, &[])
}
