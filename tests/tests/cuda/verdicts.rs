//! The table of cases, by each way in that CUDA has.

#[path = "../verdicts/checks.rs"]
mod checks;
#[path = "../verdicts/rows.rs"]
mod rows;

use cl_layout::Target;
use cl_layout::cuda::Cuda;
use rows::{Mark, Passing};

use crate::{context, nvrtc};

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

#[test]
fn a_launch_with_a_buffer_and_with_a_value() {
    let cuda = Cuda::new(&context().default_stream()).unwrap();

    let mut tally = checks::Tally::default();
    for row in rows::rows(Target::Cuda) {
        let program = cuda.program(row.source(Target::Cuda)).build().unwrap();
        for (way, passing) in [("buffer", Passing::Buffer), ("value", Passing::Value)] {
            if way == "buffer" || !row.has(Mark::NoValue) {
                let kernel = program.kernel(&format!("{way}_{}", row.name())).unwrap();
                tally.add_launch(&row, (row.check_on_cuda)(&cuda, kernel, passing));
            }
        }
    }
    tally.finish();
}
