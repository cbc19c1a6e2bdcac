//! Reports for a run of several checks, which goes on when one of them cannot.

use std::collections::HashMap;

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

/// What a project has, and no check has seen.
#[derive(Clone, Copy)]
pub enum Unchecked<'a> {
    /// With the heads of its kernels.
    File(&'a str),
    /// A kernel file, with the pattern that has found no host for it.
    WithoutHost(&'a str),
    /// A source that sets arguments.
    Host,
    /// With its name and its head.
    Kernel(&'a str, &'a str),
    /// A file or folder that could not be read, with the cause.
    Unreadable(&'a str),
}

/// The finding for that in `file`, whose line of this number and text shows it.
pub fn unchecked(what: Unchecked, file: &str, (line, text): (usize, &str)) -> Finding {
    let finding = match what {
        Unchecked::File(heads) => RunProblem::UncheckedFile(heads).of(""),
        Unchecked::WithoutHost(pattern) => RunProblem::NoHost(pattern).of(""),
        Unchecked::Host => RunProblem::UncheckedHost.of(""),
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

/// Adds what another build of the hosts, which has these `flags`, shows beyond `report`.
pub fn add_build(report: &mut Report, other: Report, flags: &str) {
    let count = |it: &Report| it.all_findings().chain(it.all_warnings()).count();
    let before = count(report);

    let places = HashMap::<_, _>::from_iter(report.types.iter().map(|ty| ty.name.clone()).zip(0..));
    for ty in other.types {
        match places.get(&ty.name).and_then(|&at: &usize| report.types.get_mut(at)) {
            Some(known) => {
                add_new(&mut known.findings, ty.findings);
                add_new(&mut known.warnings, ty.warnings);
            }
            None => report.types.push(ty),
        }
    }
    add_new(&mut report.findings, other.findings);
    add_new(&mut report.warnings, other.warnings);
    add_new(&mut report.calls.kernels, other.calls.kernels);
    let has_other_calls = add_new(&mut report.calls.open, other.calls.open);

    if has_other_calls || count(report) > before {
        report.notes.push(format!("this includes the host's build with `{flags}`"));
    }
}

/// Returns whether any of `items` was new.
pub fn add_new<T: PartialEq>(list: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> bool {
    let before = list.len();
    for item in items {
        if !list.contains(&item) {
            list.push(item);
        }
    }
    list.len() > before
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

/// For calls that the layer has not reported: those that were `lost`, or those of a function.
#[cfg(feature = "run")]
pub fn add_unseen_calls(report: &mut Report, which: &str) {
    use super::problems::LaunchProblem::{Extension, Lost};
    report.warnings.push(if which == "lost" { Lost } else { Extension(which) }.of(""));
}
