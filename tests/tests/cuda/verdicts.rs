//! The table of cases, by each way in that CUDA has.

#[path = "../verdicts/checks.rs"]
mod checks;
#[path = "../verdicts/rows.rs"]
#[expect(dead_code, reason = "Rust has no checked launch for CUDA")]
mod rows;

use cl_layout::Target;

use crate::nvrtc;

const ALL: usize = 93;
const BY_NAMES: usize = 80;

#[test]
fn a_host_file() {
    assert_eq!(checks::host_file(Target::Cuda), ALL);
}

#[test]
fn a_description_by_names() {
    assert_eq!(checks::description_by_names(Target::Cuda), BY_NAMES);
}

#[test]
fn a_description_by_bytes() {
    assert_eq!(checks::description_by_bytes(Target::Cuda), ALL);
}

#[test]
fn verify_header() {
    let taken =
        checks::verify_header(Target::Cuda, |types, header| nvrtc().verify_header(types, header));
    assert_eq!(taken, BY_NAMES);
}

#[test]
fn verify_layouts() {
    let taken = checks::verify_layouts(Target::Cuda, |layouts, header| {
        nvrtc().verify_layouts(layouts, header)
    });
    assert_eq!(taken, ALL);
}
