//! Running all tables of a config.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use cl_layout::Report;
use cl_layout::internal::{has_use_for, without_host};
use cl_layout::report::{Finding, Rule};

use super::assignment::Assignment;
use super::checked::{self, Checked};
use super::compile_commands::Databases;
use super::config::{self, Table};
use super::plan;
use crate::args::{CheckInput, Pair};
use crate::failure::{Failure, Outcome};

const PATTERN_REMEDY: &str = "fix the table's patterns, which count from the config's folder";

/// `flags` apply to every table.
pub fn run(config: &Path, flags: &CheckInput, timeout: Duration) -> Outcome<Vec<Checked>> {
    let tables = config::read(config, flags)?;
    let expansions = tables.iter().flat_map(|table| &table.expansion);
    let inputs = Vec::from_iter(expansions.flat_map(|expansion| &expansion.checks));

    let mut reports = run_each(&inputs, timeout)?.into_iter();
    let headers = HashSet::from_iter(inputs.iter().flat_map(|input| &input.headers));
    let mut checks = Vec::new();
    for table in &tables {
        checks.extend(checks_of(table, &mut reports, &headers));
    }

    checks.extend(unused_pairs(config, &inputs, &checks));
    forgive_unused_allows(&mut checks);
    Ok(checks)
}

/// One that cannot run does not stop the others.
fn run_each(inputs: &[&CheckInput], timeout: Duration) -> Outcome<Vec<Outcome<Vec<Report>>>> {
    let mut databases = Databases::default();
    let assignments =
        Vec::from_iter(inputs.iter().map(|input| Assignment::new(input, &mut databases)));
    let ready = Vec::from_iter(assignments.iter().flatten());
    let mut answers = plan::run(&ready, timeout)?.into_iter();

    let each = assignments.into_iter().map(|assignment| {
        let input = assignment?.input;
        checked::reports(answers.next().unwrap_or_default(), &input, timeout)
    });
    Ok(each.collect())
}

/// Takes one of `reports` for each of the table's checks. `headers` are those of all tables.
fn checks_of(
    table: &Table,
    reports: &mut impl Iterator<Item = Outcome<Vec<Report>>>,
    headers: &HashSet<&PathBuf>,
) -> Vec<Checked> {
    let place = &table.place;
    let expansion = match &table.expansion {
        Ok(expansion) => expansion,
        Err(message) => return vec![refusal(place, format!("{place}: {message}"), PATTERN_REMEDY)],
    };

    let mut checks = Vec::new();
    for (input, reports) in expansion.checks.iter().zip(reports) {
        let title = Some(title(place, input));
        checks.push(Checked { title, file: checked::main_file(input), reports });
    }

    let is_pattern = expansion.checks.iter().all(|input| input.is_from_pattern);
    if is_pattern && checks.iter().all(has_compared_nothing) {
        let message = format!(
            "{place}: no file that matches shares a type, constant or call with its host, and a check of nothing must not pass"
        );
        checks.push(refusal(place, message, PATTERN_REMEDY));
    }

    for (header, hosts) in &expansion.without_host {
        if headers.contains(header) {
            continue;
        }
        let report = match expansion.checks.first() {
            Some(input) => without_host(hosts).ignore(&input.tolerance.ignore),
            None => without_host(hosts),
        };
        let title = Some(format!("{place} ({})", header.display()));
        checks.push(Checked { title, file: header.clone(), reports: Ok(vec![report]) });
    }
    checks
}

fn has_compared_nothing(check: &Checked) -> bool {
    let Ok(reports) = &check.reports else { return false };

    reports.iter().all(|report| {
        report.types.is_empty()
            && report.coverage.constants.is_empty()
            && report.calls.compared == 0
            && report.findings.is_empty()
    })
}

fn refusal(title: &str, message: String, remedy: &str) -> Checked {
    let reports = Err(Failure::bad_input(message, remedy));
    Checked { title: Some(title.to_owned()), file: PathBuf::new(), reports }
}

/// Beside a pattern, a pair need not apply to every file, but one that applies to none is a mistake.
fn unused_pairs(config: &Path, inputs: &[&CheckInput], checks: &[Checked]) -> Vec<Checked> {
    // A check that could not run may be the one with the type.
    if checks.iter().any(|check| check.reports.is_err()) {
        return Vec::new();
    }

    let reports = checks.iter().flat_map(|check| &check.reports).flatten();
    let compared: HashSet<String> =
        reports.flat_map(|report| &report.types).map(|ty| unqualified(&ty.name)).collect();
    let of_patterns = inputs.iter().filter(|input| input.is_from_pattern && input.types.is_empty());

    let mut refusals = Vec::new();
    for Pair { host, kernel } in BTreeSet::from_iter(of_patterns.flat_map(|input| &input.pairs)) {
        if !compared.contains(&unqualified(host)) {
            let message = format!(
                "the pair `{host}={kernel}` was not compared: no file that matches has a type `{kernel}`"
            );
            let remedy = "fix the kernel's name, or remove the pair";
            refusals.push(refusal(&config.display().to_string(), message, remedy));
        }
    }
    refusals
}

fn unqualified(name: &str) -> String {
    name.rsplit("::").next().unwrap_or(name).replace(' ', "")
}

/// An `allow` among the defaults, or beside a pattern, need not apply to every check.
fn forgive_unused_allows(checks: &mut [Checked]) {
    let reports = Vec::from_iter(checks.iter().flat_map(|check| &check.reports).flatten());
    let unused = reports.iter().flat_map(|report| &report.warnings).filter(|w| is_unused_allow(w));
    let mut forgiven: HashSet<String> = unused.map(|warning| warning.path.clone()).collect();
    forgiven.retain(|path| reports.iter().any(|report| has_use_for(report, path)));

    for report in checks.iter_mut().flat_map(|check| &mut check.reports).flatten() {
        report
            .warnings
            .retain(|warning| !is_unused_allow(warning) || !forgiven.contains(&warning.path));
    }
}

fn is_unused_allow(warning: &Finding) -> bool {
    warning.rule == Some(Rule::UnusedAllow)
}

fn title(place: &str, input: &CheckInput) -> String {
    const MAX_HOSTS: usize = 4;
    let name = |path: &PathBuf| path.display().to_string();

    let mut files = Vec::from_iter(input.files.iter().map(name));
    match input.hosts.len() {
        count if count > MAX_HOSTS => files.push(format!("{count} host files")),
        _ => files.extend(input.hosts.iter().map(name)),
    }
    files.extend(input.headers.iter().map(name));

    format!("{place} ({})", files.join(", "))
}
