//! Reports for a run of several checks, which goes on when one of them cannot.

use super::problems::{Problem, RunProblem};
use super::{Finding, Location, Report};

/// The report of a check that did not finish, because of what `happened` to the driver.
pub fn driver_failed(device: impl Into<String>, happened: impl Into<String>, fix: &str) -> Report {
    let finding = RunProblem::DriverFailed { happened: &happened.into(), fix }.of("");
    Report { findings: vec![finding], ..Report::new(device, Vec::new()) }
}

/// The report of a check that did not start, because of bad input.
pub fn bad_input(device: impl Into<String>, cause: impl Into<String>, fix: &str) -> Report {
    let finding = RunProblem::BadInput { cause: &cause.into(), fix }.of("");
    Report { findings: vec![finding], ..Report::new(device, Vec::new()) }
}

/// The report of a kernel file for which `pattern` has found no host file.
pub fn without_host(pattern: &str) -> Report {
    of_no_check(vec![RunProblem::NoHost(pattern).of("")])
}

/// What a project has, and no check has seen.
#[derive(Clone, Copy)]
pub enum Unchecked<'a> {
    /// With the heads of its kernels.
    File(&'a str),
    /// With its name and its head.
    Kernel(&'a str, &'a str),
    /// A file or folder that could not be read, with the cause.
    Unreadable(&'a str),
}

/// The finding for that in `file`, whose line of this number and text shows it.
pub fn unchecked(what: Unchecked, file: &str, (line, text): (usize, &str)) -> Finding {
    let finding = match what {
        Unchecked::File(heads) => RunProblem::UncheckedFile(heads).of(""),
        Unchecked::Kernel(name, head) => RunProblem::HiddenKernel(head).of(name),
        Unchecked::Unreadable(cause) => RunProblem::Unsearched(cause).of(""),
    };
    finding.in_kernel_at(Some(&Location::new(file, line, text)))
}

/// The report of such findings.
pub fn of_no_check(warnings: Vec<Finding>) -> Report {
    Report { warnings, ..Report::new("none", Vec::new()) }
}

/// Joins two reports of one check, which have sent data through different types.
pub fn join_shares(mut whole: Report, share: Report) -> Report {
    for (ty, in_share) in whole.types.iter_mut().zip(share.types) {
        if !in_share.spaces.is_empty() {
            *ty = in_share;
        }
    }
    whole
}

/// One report for a device from those of its programs.
#[cfg(feature = "run")]
pub fn join_launches(device: &str, programs: Vec<Report>, never_launched: Vec<String>) -> Report {
    let mut whole = Report::new(device, Vec::new());
    let mut launches = super::Launches { never_launched, ..Default::default() };

    for Report { findings, calls, launches: own, .. } in programs {
        whole.findings.extend(findings);
        whole.calls.compared += calls.compared;
        calls.findings.into_iter().chain(calls.warnings).for_each(|it| whole.calls.add(it));
        launches.add(own.unwrap_or_default());
    }

    Report { launches: Some(launches), ..whole }
}

/// For a process that has outlived the program.
#[cfg(feature = "run")]
pub fn add_still_running(report: &mut Report) {
    report.warnings.push(super::problems::LaunchProblem::StillRunning.of(""));
}

/// For calls that the layer could not report.
#[cfg(feature = "run")]
pub fn add_lost_calls(report: &mut Report) {
    report.warnings.push(super::problems::LaunchProblem::Lost.of(""));
}
