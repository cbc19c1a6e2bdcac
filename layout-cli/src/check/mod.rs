//! `cl-layout check`.

mod assignment;
mod config;
mod header;
mod plan;

use std::path::Path;
use std::time::Duration;

pub use assignment::Assignment;
use cl_layout::Report;
use cl_layout::report::{FindingKind, Format};
use plan::Results;

use crate::args::{Check, ReportFormat};
use crate::failure::{Failure, Outcome, Status};
use crate::input::{STDIN, is_stdin};
use crate::output::print;
use crate::worker::Trouble;

pub fn run(args: &Check) -> Outcome {
    if let Some(path) = &args.config {
        return run_config(path, args);
    }
    let timeout = args.timeout.duration();
    let results = plan::run(&[(args, &Assignment::new(args)?)], timeout)?.pop().unwrap_or_default();
    let reports = reports(results, args, timeout)?;
    let file = args.headers.iter().chain(&args.files).find(|path| !is_stdin(path));
    print_reports(
        &reports,
        args.format,
        &file.map_or(STDIN.to_owned(), |path| path.display().to_string()),
    )?;
    Ok(status(&reports))
}

/// A check that cannot run is reported among the others, which still do.
fn run_config(path: &Path, common: &Check) -> Outcome {
    let timeout = common.timeout.duration();
    let checks = config::read(path, common)?;
    let assignments = Vec::from_iter(checks.iter().map(|(_, args)| Assignment::new(args)));
    let ready = checks
        .iter()
        .zip(&assignments)
        .filter_map(|((_, args), assignment)| Some((args, assignment.as_ref().ok()?)));
    let mut results = plan::run(&Vec::from_iter(ready), timeout)?.into_iter();

    let mut all = Vec::new();
    let mut statuses = Vec::new();
    for ((place, args), assignment) in checks.iter().zip(assignments) {
        let outcome =
            assignment.and_then(|_| reports(results.next().unwrap_or_default(), args, timeout));
        statuses.push(
            outcome.as_ref().map_or_else(|failure| failure.status, |reports| status(reports)),
        );
        let mut reports = outcome.unwrap_or_else(|failure| {
            failure.print();
            let cause = failure.message.lines().take(2).collect::<Vec<_>>().join(" ");
            vec![Report::refused(
                "none",
                cause,
                failure.remedy().unwrap_or("mend this table, or its files"),
            )]
        });
        let files = args
            .files
            .iter()
            .chain(&args.hosts)
            .chain(&args.headers)
            .map(|path| path.display().to_string());
        let title = format!("{place} ({})", Vec::from_iter(files).join(", "));
        reports.iter_mut().for_each(|report| report.check = Some(title.clone()));
        all.extend(reports);
    }
    print_reports(&all, common.format, &path.display().to_string())?;
    let gravest_first = [Status::BadInput, Status::Difference, Status::NoDevice];
    Ok(gravest_first.into_iter().find(|status| statuses.contains(status)).unwrap_or(Status::Fine))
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
        let report = answer.unwrap_or_else(|trouble| failed(&device, &trouble, timeout));
        if args.strict { report.strict() } else { report }
    };
    let mut reports = Vec::from_iter(results.into_iter().map(report));
    Report::allow_in_all(&mut reports, &args.allow);
    Ok(reports)
}

fn failed(device: &str, trouble: &Trouble, timeout: Duration) -> Report {
    let replace = "update or remove this driver, or choose other devices";
    match trouble {
        Trouble::Refused(failure) => Report::driver_failed_with_fix(
            device,
            &failure.message,
            failure.remedy().unwrap_or(replace),
        ),
        Trouble::Crashed(exit) => {
            Report::driver_failed_with_fix(device, format!("that it crashed ({exit})"), replace)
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
