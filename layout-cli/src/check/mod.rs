//! `cl-layout check`.

mod assignment;
mod header;

use std::time::Duration;

pub use assignment::Assignment;
use cl_layout::Report;
use cl_layout::report::{FindingKind, Format};
use header::HeaderFiles;
use indicatif::ProgressBar;

use crate::args::{Check, ReportFormat};
use crate::failure::{Failure, Outcome, Status};
use crate::input::{Input, is_stdin, pick};
use crate::output::{note, print};
use crate::worker::{self, Job, Trouble};

/// Each worker loads the compiler and measures every type, which fewer would not repay.
const MIN_TYPES_PER_WORKER: usize = 32;

pub fn run(args: &Check) -> Outcome {
    let (assignment, type_count) = assignment(args)?;
    let timeout = args.timeout.duration();
    let devices: Vec<(usize, String)> = worker::ask(&Job::Choose(args.device.clone()), timeout)
        .map_err(|trouble| trouble.into_failure("listing the devices", timeout))?;
    let mut reports = Vec::new();
    let mut refusals = Vec::new();
    for (done, (index, name)) in devices.iter().enumerate() {
        let message = format!("checking on {name} ({} of {})", done + 1, devices.len());
        let progress = ProgressBar::new_spinner().with_message(message);
        progress.enable_steady_tick(Duration::from_millis(100));
        // PoCL compiles on one thread of a process, where other drivers let the library use several.
        let is_pocl = name.starts_with("Portable Computing Language");
        let shares = if is_pocl && !args.no_data { type_count / MIN_TYPES_PER_WORKER } else { 1 };
        let answer =
            check_in_shares(*index, &assignment, shares.clamp(1, worker::max_count()), timeout);
        progress.finish_and_clear();
        let report = answer.unwrap_or_else(|trouble| {
            let report = failed(name, &trouble, timeout);
            if let Trouble::Refused(failure) = trouble {
                refusals.push(failure);
            }
            report
        });
        reports.push(if args.strict { report.strict() } else { report });
    }
    // What every device refuses is bad input. What only some refuse is a finding about those.
    if refusals.len() == reports.len() {
        refusals.sort_by_key(|failure| failure.status != Status::BadInput);
        return refusals.into_iter().next().map_or(Ok(Status::NoDevice), Err);
    }
    let file = args
        .headers
        .iter()
        .find(|path| !is_stdin(path))
        .map_or_else(|| assignment.inputs[0].file.clone(), |header| header.display().to_string());
    let format = match args.format {
        ReportFormat::Text => Format::Text,
        ReportFormat::Json => Format::Json,
        ReportFormat::Junit => Format::Junit,
        ReportFormat::Github => Format::Github(&file),
    };
    print(&format.render(&reports))?;
    Ok(status(&reports))
}

/// Each of `count` workers sends data through its share of the types.
fn check_in_shares(
    device: usize,
    assignment: &Assignment,
    count: usize,
    timeout: Duration,
) -> Result<Report, Trouble> {
    let job = |index| {
        Job::Check(device, Box::new(Assignment { share: (index, count), ..assignment.clone() }))
    };
    let mut whole = Report::new("", Vec::new());
    for (index, answer) in worker::ask_all::<Report>(&Vec::from_iter((0..count).map(job)), timeout)
        .into_iter()
        .enumerate()
    {
        let report = answer?;
        if index == 0 {
            whole = report;
            continue;
        }
        let tried =
            whole.types.iter_mut().zip(report.types).filter(|(_, ty)| !ty.spaces.is_empty());
        tried.for_each(|(untried, ty)| *untried = ty);
    }
    Ok(whole)
}

/// What to check, and how many types that is.
fn assignment(args: &Check) -> Outcome<(Assignment, usize)> {
    if args.files.iter().chain(&args.headers).filter(|path| is_stdin(path)).count() > 1 {
        let message = "`-` is given twice, but standard input can be read only once";
        return Err(Failure::new(Status::BadInput, message, Some("give a file for one of them")));
    }
    let mut inputs = Vec::new();
    let mut types = Vec::new();
    for path in &args.files {
        let (input, description) = Input::load(path, &args.reading)?;
        inputs.push(input);
        types.extend_from_slice(description.types());
    }
    pick(&types, &args.types)?;
    let given = &args.preprocessing;
    if args.headers.is_empty() && !(given.defines.is_empty() && given.include_dirs.is_empty()) {
        note("-D and -I have no effect without --header");
    }
    let assignment = Assignment {
        inputs,
        picked: args.types.clone(),
        header: HeaderFiles::read(&args.headers, given)?,
        build_options: given.build_options.clone(),
        explicit_padding: args.explicit_padding,
        no_data: args.no_data,
        share: (0, 1),
    };
    Ok((assignment, if args.types.is_empty() { types.len() } else { args.types.len() }))
}

fn failed(device: &str, trouble: &Trouble, timeout: Duration) -> Report {
    let replace = "update or remove this driver, or choose other devices";
    match trouble {
        Trouble::Refused(failure) => {
            Report::driver_failed(device, &failure.message, failure.remedy().unwrap_or(replace))
        }
        Trouble::Crashed(exit) => {
            Report::driver_failed(device, format!("that it crashed ({exit})"), replace)
        }
        Trouble::TimedOut => Report::driver_failed(
            device,
            format!("no answer in {} s", timeout.as_secs()),
            "some compilers are slow: raise --timeout, or leave the data check out with --no-data",
        ),
    }
}

/// A type that a device could not take was not checked, which is no pass and no difference.
fn status(reports: &[Report]) -> Status {
    let mut findings = reports.iter().flat_map(Report::all_findings).peekable();
    if reports.iter().all(Report::is_ok) {
        Status::Fine
    } else if findings.peek().is_some()
        && findings.all(|finding| finding.kind == FindingKind::Unsupported)
    {
        Status::NoDevice
    } else {
        Status::Difference
    }
}
