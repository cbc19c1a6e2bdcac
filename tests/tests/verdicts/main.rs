//! Every way in gives each row of `table.rs` its one grade. These are OpenCL's; `cuda/verdicts.rs`
//! has CUDA's, and Python's tests read the table from `data/verdicts.json`.

mod checks;
mod manual;
mod rows;

use cl_layout::layout::Shape;
use cl_layout::{CheckOptions, Device, Layout, Target, emit};
use cl_layout_tests::open_device;
use cl_layout_tests::programs::root;
use serde_json::json;

use checks::Tally;
use rows::{Mark, Passing, Row, all_rows, rows};

fn device() -> Device {
    open_device().unwrap().with_check_options(CheckOptions::default().without_data())
}

#[test]
fn a_host_file() {
    checks::host_file(Target::OpenCl);
}

#[test]
fn a_description_by_names() {
    checks::description_by_names(Target::OpenCl);
}

#[test]
fn a_description_by_bytes() {
    checks::description_by_bytes(Target::OpenCl);
}

#[test]
fn verify_header() {
    let device = device();
    checks::verify_header(Target::OpenCl, |types, header| device.verify_header(types, header));
}

#[test]
fn verify_layouts() {
    let device = device();
    checks::verify_layouts(Target::OpenCl, |layouts, header| {
        device.verify_layouts(layouts, header)
    });
}

#[test]
fn a_launch_with_a_buffer() {
    launch(rows(Target::OpenCl), Passing::Buffer);
}

#[test]
fn a_launch_with_a_value() {
    let mut rows = rows(Target::OpenCl);
    rows.retain(|row| !row.has(Mark::NoValue));
    launch(rows, Passing::Value);
}

fn launch(rows: Vec<Row>, passing: Passing) {
    let device = device();
    let source = String::from_iter(rows.iter().map(|row| row.source(Target::OpenCl)));
    let program = device.program(&source).build().unwrap();
    let out = device.zeroed::<f32>(1).unwrap();

    let mut tally = Tally::default();
    for row in &rows {
        let name = match passing {
            Passing::Buffer => format!("buffer_{}", row.name()),
            Passing::Value => format!("value_{}", row.name()),
        };
        let kernel = (row.pass)(&device, program.kernel(&name).unwrap(), passing).unwrap();

        // An empty grid has all checks and sets the arguments, but spares the driver a compilation.
        // SAFETY: no work-item runs.
        let outcome = unsafe { kernel.arg(&out).launch(0) };

        tally.add_launch(row, outcome);
    }
    tally.finish();
}

fn has_enum(layout: &Layout) -> bool {
    matches!(layout.shape(), Shape::Enum(..))
        || layout.members().iter().any(|member| has_enum(&member.layout))
}

/// A dtype has no enums, so Python gets the other rows.
#[test]
fn python_has_the_table() {
    let mut lines = Vec::new();
    for row in all_rows().iter().filter(|row| !has_enum(&row.layout)) {
        let [opencl, cuda] = [Target::OpenCl, Target::Cuda]
            .map(|target| row.is_for(target).then(|| row.source(target)));
        let line = json!({
            "case": row.name(),
            "grade": format!("{:?}", row.grade).to_lowercase(),
            "rule": row.rule,
            "dtype": emit::python(std::slice::from_ref(&row.ty)).unwrap().trim(),
            "takes_value": !row.has(Mark::NoValue),
            "sources": {"opencl": opencl, "cuda": cuda},
        });
        lines.push(line.to_string());
    }

    let path = root().join("tests/data/verdicts.json");
    let text = format!("[\n{}\n]\n", lines.join(",\n"));
    if std::env::var_os("CL_LAYOUT_OVERWRITE").is_some() {
        std::fs::write(&path, &text).unwrap();
    }

    let stored = std::fs::read_to_string(&path).unwrap();
    assert!(stored == text, "{} is stale: run this with CL_LAYOUT_OVERWRITE=1", path.display());
}
