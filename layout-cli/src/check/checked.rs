//! What came of one check: from its workers' answers to reports and an exit status.

use std::path::PathBuf;
use std::time::Duration;

use cl_layout::Report;
use cl_layout::internal::driver_failed;
use cl_layout::report::{Finding, FindingKind, Grade};

use super::plan::Answers;
use crate::args::{CheckInput, Tolerance};
use crate::failure::{Failure, Outcome, Status};
use crate::input::{STDIN, is_stdin};
use crate::worker::Trouble;

pub struct Checked {
    /// Which of a config's checks it is.
    pub title: Option<String>,
    /// The file of the findings that have no place of their own.
    pub file: PathBuf,
    /// If it is one of a config's, and had files to check.
    pub input: Option<CheckInput>,
    /// A report for each device, or why there is none.
    pub reports: Outcome<Vec<Report>>,
}

impl Checked {
    pub fn new(title: Option<String>, file: PathBuf, reports: Outcome<Vec<Report>>) -> Self {
        Self { title, file, input: None, reports }
    }

    /// Whether it ran for every type, on every device.
    pub fn is_complete(&self) -> bool {
        self.reports.is_ok() && self.failure_to_run().is_none()
    }

    pub fn failure_to_run(&self) -> Option<&Finding> {
        use FindingKind::{Driver, Input, Unsupported};
        let mut errors = self.reports.iter().flatten().flat_map(Report::all_findings);
        errors.find(|error| matches!(error.kind, Input | Driver | Unsupported))
    }

    /// Whether it has run, and has neither compared nor doubted anything.
    pub fn is_idle(&self) -> bool {
        let is_idle = |report: &Report| {
            report.types.is_empty()
                && report.coverage.constants.is_empty()
                && report.coverage.parameters == 0
                && report.calls.compared == 0
                && report.findings.is_empty()
        };
        self.reports.as_ref().is_ok_and(|reports| reports.iter().all(is_idle))
    }

    pub fn has_unproven(&self) -> bool {
        let mut findings = self.reports.iter().flatten().flat_map(Report::all_warnings);
        findings.any(|finding| finding.grade() == Grade::Unproven)
    }

    /// A type that could not be read, or that a device could not take, is no pass and no difference.
    pub fn status(&self) -> Status {
        let reports = match &self.reports {
            Ok(reports) => reports,
            Err(failure) => return failure.status,
        };
        let errors = reports.iter().flat_map(Report::all_findings);
        let kinds = Vec::from_iter(errors.map(|error| error.kind));

        if reports.iter().all(Report::is_ok) {
            Status::Fine
        } else if kinds.contains(&FindingKind::Input) {
            Status::BadInput
        } else if !kinds.is_empty() && kinds.iter().all(|kind| *kind == FindingKind::Unsupported) {
            Status::NoDevice
        } else {
            Status::Difference
        }
    }
}

pub fn main_file(input: &CheckInput) -> PathBuf {
    let mut paths = input.headers.iter().chain(&input.files).chain(&input.hosts);
    paths.find(|path| !is_stdin(path)).map_or_else(|| STDIN.into(), PathBuf::clone)
}

/// What every device refuses is bad input. What only some refuse is a finding about those.
pub fn reports(answers: Answers, input: &CheckInput, timeout: Duration) -> Outcome<Vec<Report>> {
    if answers.iter().all(|(_, answer)| matches!(answer, Err(Trouble::Refused(_)))) {
        let failures = answers.into_iter().filter_map(|(_, answer)| match answer {
            Err(Trouble::Refused(failure)) => Some(failure),
            _ => None,
        });
        return Err(failures
            .min_by_key(|failure| failure.status != Status::BadInput)
            .unwrap_or_else(|| {
                Failure::new(Status::NoDevice, "there is no device to check on", None)
            }));
    }

    let mut reports = Vec::new();
    for (device, answer) in answers {
        reports.push(answer.unwrap_or_else(|trouble| failed(&device, &trouble, input, timeout)));
    }
    Ok(set_aside(reports, &input.tolerance))
}

/// For the reports of one check on several devices.
pub fn set_aside(mut reports: Vec<Report>, tolerance: &Tolerance) -> Vec<Report> {
    for report in &mut reports {
        report.strict |= tolerance.strict;
    }

    Report::allow_in_all(&mut reports, &tolerance.allow);
    reports.into_iter().map(|report| report.ignore(&tolerance.ignore)).collect()
}

fn failed(device: &str, trouble: &Trouble, input: &CheckInput, timeout: Duration) -> Report {
    let replace = "update or remove this driver, or choose other devices";
    match trouble {
        Trouble::Refused(failure) => {
            driver_failed(device, &failure.message, failure.remedy().unwrap_or(replace))
        }
        Trouble::Crashed(exit) => {
            let fix = match (&input.device_target, input.hosts.is_empty()) {
                (Some(_), _) => {
                    "no driver ran, so this was libclang: try another, with LIBCLANG_PATH"
                }
                (None, false) => {
                    "if it also crashes with --device-target, try another libclang; if not, update or remove this driver"
                }
                (None, true) => replace,
            };
            driver_failed(device, format!("that it crashed ({exit})"), fix)
        }
        Trouble::TimedOut => driver_failed(
            device,
            format!("no answer in {} s", timeout.as_secs()),
            "some compilers are slow: raise --timeout, or leave the data check out with --no-data",
        ),
    }
}
