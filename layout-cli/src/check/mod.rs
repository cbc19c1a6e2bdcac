//! `cl-layout check`.

mod assignment;
mod compile_commands;
mod config;
mod header;
mod patterns;
mod plan;
mod tables;

use std::path::Path;
use std::time::Duration;

pub use assignment::Assignment;
use cl_layout::Report;
use cl_layout::report::{FindingKind, Format};
pub use compile_commands::Databases;
pub use config::FILE_NAME as CONFIG_NAME;
use plan::Results;
pub use plan::{Authority, Judge};

use crate::args::{Check, ReportFormat};
use crate::failure::{Failure, Outcome, Status};
use crate::input::{STDIN, is_stdin};
use crate::output::print;
use crate::worker::Trouble;

pub fn run(args: &Check) -> Outcome {
    if let Some(path) = &args.config {
        return tables::run(path, args);
    }
    if !args.has_input() {
        if !Path::new(CONFIG_NAME).exists() {
            let message = format!(
                "there is nothing to check: no FILE or --host is given, and this folder has no {CONFIG_NAME}"
            );
            let remedy = "for a C or C++ project, `cl-layout init` writes one; see also `cl-layout check --help`";
            return Err(Failure::new(Status::BadInput, message, Some(remedy)));
        }
        return tables::run(Path::new(CONFIG_NAME), args);
    }
    let timeout = args.timeout.duration();
    let assignment = Assignment::new(args, &mut Databases::default())?;
    let results = plan::run(&[(args, &assignment)], timeout)?.pop().unwrap_or_default();
    let reports = reports(results, args, timeout)?;
    let file =
        args.headers.iter().chain(&args.files).chain(&args.hosts).find(|path| !is_stdin(path));
    print_reports(
        &reports,
        args.format,
        &file.map_or(STDIN.to_owned(), |path| path.display().to_string()),
    )?;
    Ok(status(&reports))
}

/// What every device refuses is bad input. What only some refuse is a finding about those.
fn reports(mut results: Results, args: &Check, timeout: Duration) -> Outcome<Vec<Report>> {
    if results.iter().all(|(_, answer)| matches!(answer, Err(Trouble::Refused(_)))) {
        let is_bad_input = |answer: &_| matches!(answer, Err(Trouble::Refused(failure)) if failure.status == Status::BadInput);
        results.sort_by_key(|(_, answer)| !is_bad_input(answer));
        return Err(match results.into_iter().next() {
            Some((_, Err(Trouble::Refused(failure)))) => failure,
            _ => Failure::new(Status::NoDevice, "there is no device to check on", None),
        });
    }
    let report = |(device, answer): (String, Result<Report, Trouble>)| {
        let report = answer.unwrap_or_else(|trouble| failed(&device, &trouble, args, timeout));
        if args.strict { report.strict() } else { report }
    };
    let mut reports = Vec::from_iter(results.into_iter().map(report));
    Report::allow_in_all(&mut reports, &args.allow);
    Ok(reports.into_iter().map(|report| report.ignore(&args.ignore)).collect())
}

fn failed(device: &str, trouble: &Trouble, args: &Check, timeout: Duration) -> Report {
    let replace = "update or remove this driver, or choose other devices";
    match trouble {
        Trouble::Refused(failure) => Report::driver_failed_with_fix(
            device,
            &failure.message,
            failure.remedy().unwrap_or(replace),
        ),
        Trouble::Crashed(exit) => {
            let fix = match (&args.device_target, args.hosts.is_empty()) {
                (Some(_), _) => {
                    "no driver ran, so this was libclang: try another, with LIBCLANG_PATH"
                }
                (None, false) => {
                    "if it also crashes with --device-target, try another libclang; if not, update or remove this driver"
                }
                (None, true) => replace,
            };
            Report::driver_failed_with_fix(device, format!("that it crashed ({exit})"), fix)
        }
        Trouble::TimedOut => Report::driver_failed_with_fix(
            device,
            format!("no answer in {} s", timeout.as_secs()),
            "some compilers are slow: raise --timeout, or leave the data check out with --no-data",
        ),
    }
}

/// `file` gets the annotations whose declarations were not found.
fn print_reports(reports: &[Report], format: ReportFormat, file: &str) -> Outcome<()> {
    let format = match format {
        ReportFormat::Text => Format::Text,
        ReportFormat::Json => Format::Json,
        ReportFormat::Junit => Format::Junit,
        ReportFormat::Github => Format::Github(file),
    };
    print(&format.render(reports))
}

/// A type that could not be read, or that a device could not take, is no pass and no difference.
fn status(reports: &[Report]) -> Status {
    let findings = Vec::from_iter(reports.iter().flat_map(Report::all_findings));
    if reports.iter().all(Report::is_ok) {
        Status::Fine
    } else if findings.iter().any(|finding| finding.kind == FindingKind::Input) {
        Status::BadInput
    } else if !findings.is_empty()
        && findings.iter().all(|finding| finding.kind == FindingKind::Unsupported)
    {
        Status::NoDevice
    } else {
        Status::Difference
    }
}
