//! What came of one check: its reports, and an exit status.

use std::path::PathBuf;

use cl_layout::Report;
use cl_layout::report::{Finding, FindingKind};

use crate::args::{CheckInput, Tolerance};
use crate::failure::{Outcome, Status};
use crate::input::{STDIN, is_stdin};

pub struct Checked {
    /// Which of a config's checks it is.
    pub title: Option<String>,
    /// The file of the findings that have no place of their own.
    pub file: PathBuf,
    /// If it had files to check.
    pub input: Option<CheckInput>,
    /// A report for each device, or why there is none.
    pub reports: Outcome<Vec<Report>>,
}

impl Checked {
    pub fn new(title: Option<String>, file: PathBuf, reports: Outcome<Vec<Report>>) -> Self {
        Self { title, file, input: None, reports }
    }

    pub fn of(input: &CheckInput, reports: Outcome<Vec<Report>>) -> Self {
        let mut paths = input.headers.iter().chain(&input.files).chain(&input.hosts);
        let file = paths.find(|path| !is_stdin(path)).map_or_else(|| STDIN.into(), PathBuf::clone);
        Self { title: None, file, input: Some(input.clone()), reports }
    }

    pub fn each_report(&self) -> impl Iterator<Item = &Report> {
        self.reports.iter().flatten()
    }

    /// `None` if it ran for every type, on every device.
    pub fn failure_to_run(&self) -> Option<String> {
        use FindingKind::{Driver, Input, Unsupported};
        if let Err(failure) = &self.reports {
            return Some(failure.message.clone());
        }
        let mut errors = self.each_report().flat_map(Report::all_findings);
        errors.find(|it| matches!(it.kind, Input | Driver | Unsupported)).map(Finding::to_string)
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

/// For the reports of one check on several devices.
pub fn set_aside(mut reports: Vec<Report>, tolerance: &Tolerance) -> Vec<Report> {
    for report in &mut reports {
        report.strict |= tolerance.strict;
    }

    Report::allow_in_all(&mut reports, &tolerance.allow);
    reports.into_iter().map(|report| report.ignore(&tolerance.ignore)).collect()
}
