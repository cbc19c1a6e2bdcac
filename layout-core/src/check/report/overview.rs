//! Many reports as one text that a large project can read.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fmt::{self, Display, Formatter};

use super::text::counts_by_grade;
use super::{Calls, Coverage, Finding, FindingKind, Grade, Launches, Report, Rule, TypeReport};
use crate::text::words::{counted, listed, printable};

/// What has passed takes a line, and only a type with an error has its table.
pub(super) struct Overview<'a>(pub &'a [Report]);

impl Display for Overview<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut last_device = None;
        let mut failed: Vec<(&String, &TypeReport)> = Vec::new();
        let shortened = without_repeats(self.0);
        for (report, whole) in shortened.iter().zip(self.0) {
            let is_plain = |ty: &TypeReport| ty.allowed.is_empty() && ty.notes.is_empty();
            let is_quiet = report
                .all_findings()
                .chain(report.all_warnings())
                .chain(&report.allowed)
                .next()
                .is_none()
                && report.types.iter().all(is_plain);
            match &report.check {
                // All its findings are accepted, and it has compared nothing.
                Some(_) if is_quiet && report.device == "none" => continue,
                Some(check) if is_quiet => {
                    if last_device != Some(&report.device) {
                        writeln!(f, "device: {}", report.device)?;
                    }
                    let names = Vec::from_iter(report.types.iter().map(|ty| ty.name.clone()));
                    let counts = [
                        (report.coverage.constants.len(), "constant"),
                        (report.calls.compared, "call"),
                    ];
                    let counts = counts
                        .into_iter()
                        .filter(|(count, _)| *count > 0)
                        .map(|(count, noun)| counted(count, noun));
                    let parts = Vec::from_iter(
                        (!names.is_empty()).then(|| listed(&names)).into_iter().chain(counts),
                    );
                    let compared = if parts.is_empty() {
                        "nothing to compare".to_owned()
                    } else {
                        parts.join("; ")
                    };
                    let verdict = if whole.is_ok() { "ok" } else { "failed as above" };
                    writeln!(f, "{}", printable(&format!("{verdict}: {check}: {compared}")))?;
                    report
                        .notes
                        .iter()
                        .try_for_each(|note| writeln!(f, "  note: {}", printable(note)))?;
                }
                _ => {
                    report.write_head(f)?;
                    for ty in &report.types {
                        let is_same = |(device, other): &(&String, &TypeReport)| {
                            **device == report.device
                                && other.name == ty.name
                                && other.findings == ty.findings
                        };
                        if ty.warnings.is_empty() && failed.iter().any(is_same) {
                            let count = counted(ty.findings.len(), "finding");
                            writeln!(f, "{}: {count}, the same as above", printable(&ty.name))?;
                            continue;
                        }
                        ty.write(f, !ty.findings.is_empty())?;
                        failed.extend((!ty.findings.is_empty()).then_some((&report.device, ty)));
                    }
                    report.write_calls(f)?;
                    writeln!(f)?;
                }
            }
            last_device = Some(&report.device);
        }
        Ok(())
    }
}

/// The reports with each warning and note only where it first comes. A warning then has its count.
pub(super) fn without_repeats(reports: &[Report]) -> Vec<Report> {
    let mut counts: HashMap<String, usize> = HashMap::new();
    for warning in reports.iter().flat_map(Report::all_warnings) {
        *counts.entry(line_of(warning)).or_default() += 1;
    }
    let missing = reports.iter().flat_map(Report::all_warnings).filter(|it| is_missing_include(it));
    let missing = BTreeSet::from_iter(missing.map(|warning| warning.evidence.clone()));
    let missing = Vec::from_iter(missing.into_iter().filter(|file| !file.is_empty()));

    let mut keep_first = |warning: &mut Finding| {
        let Some(count) = counts.remove(&line_of(warning)) else { return false };
        if is_missing_include(warning) && missing.len() > 1 {
            let files = listed(&missing);
            warning.message =
                Some(format!("{files} were not found; their macros could move members"));
        } else if count > 1 && !is_missing_include(warning) {
            warning.message = Some(format!("{} ({count} times)", warning.sentence()));
        }
        true
    };
    let mut notes = HashSet::new();
    let mut reports = reports.to_vec();
    for report in &mut reports {
        report.notes.retain(|note| notes.insert(note.clone()));
        report.warnings.retain_mut(&mut keep_first);
        report.calls.warnings.retain_mut(&mut keep_first);
        report.types.iter_mut().for_each(|ty| ty.warnings.retain_mut(&mut keep_first));
    }
    reports
}

/// Or an error that follows from one.
fn is_missing_include(warning: &Finding) -> bool {
    warning.rule == Some(Rule::MissingInclude)
}

/// Findings with the same result share a line. A host's calls do if they have one reason not to be compared.
fn line_of(finding: &Finding) -> String {
    if finding.kind == FindingKind::UncomparedCall { finding.sentence() } else { identity(finding) }
}

/// What stays the same where one declaration is reached through other types, or in other checks.
fn identity(warning: &Finding) -> String {
    let place = warning.host_location.as_ref().or(warning.location.as_ref());
    let place = match (warning.rule, place) {
        (Some(Rule::MissingInclude), _) => return String::new(),
        (Some(Rule::Unpaired), _) | (_, None) => warning.path.clone(),
        (_, Some(place)) => {
            format!("{place} {}", warning.path.rsplit('.').next().unwrap_or_default())
        }
    };
    format!("{place}: {}", warning.sentence())
}

/// What was compared and what was not, and then the counts.
pub(super) fn summary(reports: &[Report]) -> String {
    let checks = || reports.chunk_by(|a, b| a.check == b.check);
    let most_types = |check: &[Report]| check.iter().map(|report| report.types.len()).max();
    let types = checks().filter_map(most_types).sum();
    let names: HashSet<&str> = reports
        .iter()
        .map(|report| report.device.as_str())
        .filter(|name| *name != "none")
        .collect();
    let devices = checks().map(<[Report]>::len).max().unwrap_or(0).max(names.len());
    if let Some(launches) = Launches::total(reports) {
        let devices = counted(devices, "device");
        return format!("{} on {devices}: {}\n", launches.in_words(), tally(reports));
    }

    let distinct = |list: fn(&Coverage) -> &Vec<String>| {
        let names: BTreeSet<&String> =
            reports.iter().flat_map(|report| list(&report.coverage)).collect();
        Vec::from_iter(names.into_iter().cloned())
    };
    let compared: HashSet<&String> =
        reports.iter().flat_map(|report| &report.types).map(|ty| &ty.name).collect();
    let mut device_only = distinct(|coverage| &coverage.device_only);
    device_only.retain(|name| !compared.contains(name));
    let mut summary = String::new();
    for (names, reason) in [
        (distinct(|coverage| &coverage.unpaired), "without a counterpart on the host"),
        (distinct(|coverage| &coverage.left_out), "not picked"),
        (device_only, "used only on the device"),
    ] {
        if !names.is_empty() {
            let line = format!(
                "not compared: {} {reason} ({})",
                counted(names.len(), "type"),
                listed(&names)
            );
            summary += &(printable(&line) + "\n");
        }
    }
    // Every device has the same calls.
    let calls = Vec::from_iter(checks().map(|check| &check[0].calls));
    summary += &calls_not_compared(&calls);
    summary += &project_coverage(&Vec::from_iter(checks().map(|check| &check[0].coverage)));
    let mut checked = vec![counted(types, "type")];
    let constants = distinct(|coverage| &coverage.constants).len();
    checked.extend((constants > 0).then(|| counted(constants, "constant")));
    let compared_calls: usize = calls.iter().map(|calls| calls.compared).sum();
    match calls.iter().map(|calls| calls.total()).sum() {
        0 => {}
        total if total == compared_calls => checked.push(counted(total, "call")),
        total => checked.push(format!("{compared_calls} of {}", counted(total, "call"))),
    }
    summary += &match &checked[..] {
        [first, second, third] => format!("checked {first}, {second} and {third}"),
        fewer => format!("checked {}", fewer.join(" and ")),
    };
    format!("{summary} on {}: {}\n", counted(devices, "device"), tally(reports))
}

/// Nothing, without a config.
fn project_coverage(checks: &[&Coverage]) -> String {
    let sum = |count: fn(&Coverage) -> usize| checks.iter().map(|it| count(it)).sum::<usize>();
    let mut shares = vec![
        (sum(|it| it.kernel_files_checked), sum(|it| it.kernel_files), "kernel file"),
        (sum(|it| it.parameters_compared), sum(|it| it.parameters), "parameter"),
    ];
    shares.retain(|(_, all, _)| *all > 0);
    if shares.is_empty() {
        return String::new();
    }

    let has_rest = shares.iter().any(|(part, all, _)| part < all);
    let rest = if has_rest { "; for the rest, see `cl-layout run`" } else { "" };
    let shares =
        shares.iter().map(|(part, all, noun)| format!("{part} of {}", counted(*all, noun)));
    format!("checked {}{rest}\n", Vec::from_iter(shares).join(" and "))
}

/// How many findings there are of each grade, and how many were set aside.
pub(super) fn tally(reports: &[Report]) -> String {
    let errors = reports.iter().flat_map(Report::all_findings).count();
    let mut seen = HashSet::new();
    let mut others = Vec::from_iter(reports.iter().flat_map(Report::all_warnings));
    others.retain(|finding| seen.insert(identity(finding)));

    let mut counts = vec![counted(errors, "finding")];
    counts.extend(counts_by_grade(others));
    for (count, fate) in [
        (reports.iter().flat_map(Report::all_allowed).count(), "allowed"),
        (reports.iter().map(|report| report.ignored.len()).sum(), "ignored"),
        (reports.iter().map(|report| report.accepted.len()).sum(), "accepted"),
    ] {
        if count > 0 {
            counts.push(format!("{count} {fate}"));
        }
    }

    let mut failures = reports.iter().flat_map(Report::failures);
    if failures.any(|finding| finding.grade() == Grade::Warning) {
        return counts.join(", ") + " (a strict check fails on warnings)";
    }
    counts.join(", ")
}

/// A line for each reason.
fn calls_not_compared(calls: &[&Calls]) -> String {
    let mut by_reason: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    for call in calls.iter().flat_map(|calls| &calls.not_compared) {
        by_reason.entry(&call.reason).or_default().push(call);
    }
    let mut lines = String::new();
    for (reason, calls) in by_reason {
        let others =
            if calls.len() > 1 { format!(" and {} more", calls.len() - 1) } else { String::new() };
        let line = format!(
            "not compared: the call at {}:{}{others}, as {reason}",
            calls[0].file, calls[0].line
        );
        lines += &(printable(&line) + "\n");
    }
    lines
}

/// Each report with a title that no other has: two equal GPUs are numbered.
pub(super) fn titled(reports: &[Report]) -> impl Iterator<Item = (String, &Report)> {
    reports.iter().enumerate().map(|(index, report)| {
        let is_same_check = |other: &&Report| other.check == report.check;
        let same_devices =
            reports.iter().filter(is_same_check).filter(|other| other.device == report.device);
        let mut title = report.device.clone();
        if same_devices.count() > 1 {
            title +=
                &format!(" (device {})", reports[..index].iter().filter(is_same_check).count());
        }
        title.extend(report.check.iter().map(|check| format!(": {check}")));
        (title, report)
    })
}
