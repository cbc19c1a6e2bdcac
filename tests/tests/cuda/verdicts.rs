//! The table of cases, by each way in that CUDA has.

#[path = "../verdicts/checks.rs"]
mod checks;
#[path = "../verdicts/rows.rs"]
#[expect(dead_code, reason = "Rust has no checked launch for CUDA")]
mod rows;

use cl_layout::Target;

use crate::nvrtc;

#[test]
fn a_host_file() {
    checks::host_file(Target::Cuda);
}

#[test]
fn a_description_by_names() {
    checks::description_by_names(Target::Cuda);
}

#[test]
fn a_description_by_bytes() {
    checks::description_by_bytes(Target::Cuda);
}

#[test]
fn verify_header() {
    checks::verify_header(Target::Cuda, |types, header| nvrtc().verify_header(types, header));
}

#[test]
fn verify_layouts() {
    checks::verify_layouts(Target::Cuda, |layouts, header| nvrtc().verify_layouts(layouts, header));
}
