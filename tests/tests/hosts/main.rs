//! Reading C and C++ hosts, with g++ and a device as the oracles.

mod offsets;
mod pairs;
mod projects;
mod verdicts;

use cl_layout_tests::programs::{Folder, Ran};

/// Compiles `main.cpp` in `folder` with g++, runs it, and returns what it printed.
fn run_main(folder: &Folder) -> String {
    let flags = ["-std=gnu++17", "-w", "-fno-access-control", "main.cpp", "-o", "main"];
    Ran::of(&mut folder.command("g++", &flags)).expect(0, &[]);
    Ran::of(&mut folder.command(folder.path("main"), &[])).expect(0, &[])
}
