//! `cl-layout run`: watch a program under the layer, and then judge what its kernels got.

mod loader;
mod messages;
mod observations;
mod program;
mod rebuild;
mod server;

use std::collections::BTreeSet;
use std::path::Path;
use std::process::ExitStatus;

use cl_layout::Report;
use cl_layout::internal::bad_input;
use cl_layout::internal::run::{add_still_running, add_unseen_calls, join_launches};
use cl_layout::report::FindingKind;
use loader::Loader;
pub use observations::Program;
use server::Server;

use crate::args::Run;
use crate::check::{Baseline, Checked, render, set_aside};
use crate::failure::{Failure, Outcome, Status};
use crate::output::{note, print_to_stderr, write_file};
use crate::scratch::Scratch;

const LAYER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/layer.so"));

/// It is not `check`'s, as each `--accept` drops the entries that its own run has not met.
const DEFAULT_BASELINE: &str = "cl-layout-run.baseline.toml";

pub fn run(args: &Run) -> Outcome {
    let baseline = Baseline::open(&args.accepting, Some(DEFAULT_BASELINE.into()))?;
    // A run may take hours, so this must not show only at its end.
    if let Some(folder) = args.output.as_ref().map(|output| output.with_file_name(".")) {
        folder.canonicalize().map_err(|cause| Failure::io(&folder, &cause))?;
    }

    Scratch::leave_signals_to_caller();
    let scratch = Scratch::new().map_err(|cause| Failure::io(&std::env::temp_dir(), &cause))?;
    let (folder, layer) = (scratch.path(), scratch.path().join("cl-layout-layer.so"));
    let in_folder = |cause| Failure::io(folder, &cause);
    std::fs::write(&layer, LAYER).map_err(in_folder)?;

    let loader = Loader::choose(folder)?;
    let server = Server::start(folder).map_err(in_folder)?;
    let exit = program::run(args, &layer, &loader)?;
    let observations = server.finish();
    if observations.is_empty() {
        loader::require_layers_for(&args.program[0], &loader)?;
    }

    let has_stragglers = observations.has_running_process();
    let mut reports = rebuild::reports(&observations, args.timeout.duration());
    if let Some(first) = reports.first_mut() {
        if has_stragglers {
            add_still_running(first);
        }
        // The layer makes a folder there for each kind of call that it cannot report.
        let unseen = folder.join("unseen").read_dir().into_iter().flatten().flatten();
        for which in BTreeSet::from_iter(unseen.map(|entry| entry.file_name())) {
            add_unseen_calls(first, &which.to_string_lossy());
        }
    }
    reports = set_aside(reports, &args.tolerance);

    if let Some(trouble) = trouble(exit, observations.has_launches()) {
        match reports.first_mut() {
            Some(first) => first.findings.extend(trouble.findings),
            None => reports.push(join_launches("none", vec![trouble], Vec::new())),
        }
    }
    conclude(args, reports, baseline)
}

fn trouble(exit: ExitStatus, has_launches: bool) -> Option<Report> {
    if !exit.success() {
        let fix = "see its own output; if it wants a GPU, add --as-gpu; under --skip-kernels, its own checks of results fail";
        return Some(bad_input("none", format!("the program failed ({exit})"), fix));
    }

    let fix = "give it the arguments that make it use OpenCL; it must keep its environment, and TMPDIR must allow executables";
    (!has_launches).then(|| bad_input("none", "the program launched no kernel", fix))
}

fn conclude(args: &Run, reports: Vec<Report>, baseline: Option<Baseline>) -> Outcome {
    let file = Path::new(&args.program[0]);
    let mut checks = vec![Checked::new(None, file.into(), Ok(reports))];
    let notes = Baseline::settle(baseline, &mut checks)?;

    let mut status = Status::Fine;
    for mut report in checks.iter().flat_map(|check| check.reports.iter().flatten()).cloned() {
        if report.findings.extract_if(.., |it| it.kind == FindingKind::Input).count() > 0 {
            status = Status::BadInput;
        }
        if !report.is_ok() {
            status = Status::Difference;
            break;
        }
    }

    let text = render(checks, args.format, None);
    match &args.output {
        Some(path) => write_file(path, &text)?,
        None => print_to_stderr(&text),
    }
    notes.iter().for_each(|text| note(text));
    Ok(status)
}
