//! Running all tables of a config.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use cl_layout::Report;
use cl_layout::internal::{has_use_for, without_host};
use cl_layout::report::{Finding, Rule};

use super::assignment::Assignment;
use super::checked::{self, Checked};
use super::compile_commands::Databases;
use super::config::{self, Table};
use super::coverage::Reach;
use super::plan::Runner;
use super::toml_file::TomlFile;
use crate::args::{CheckInput, Pair};
use crate::failure::{Failure, Outcome};
use crate::tree::Tree;

const PATTERN_REMEDY: &str = "fix the table's patterns, which count from the config's folder";

/// `flags` apply to every table, and `tree` is the config's folder.
pub fn run(
    config: &TomlFile,
    flags: &CheckInput,
    tree: &Tree,
    runner: &mut Runner,
    databases: &mut Databases,
) -> Outcome<Vec<Checked>> {
    let tables = config::read(config, flags)?;
    let inputs = inputs_of(&tables);
    let reach = Reach::new(tree, &inputs);

    // One that cannot run does not stop the others.
    let assignments = Vec::from_iter(inputs.iter().map(|input| Assignment::new(input, databases)));
    let ready = Vec::from_iter(assignments.iter().flatten());
    let mut answers = runner.run(&ready, &reach.names_elsewhere())?.into_iter();
    let mut outcomes = Vec::from_iter(assignments.into_iter().map(|assignment| {
        let input = assignment?.input;
        checked::reports(answers.next().unwrap_or_default(), &input, runner.timeout)
    }));
    let mut rest = reach.report(&mut outcomes);

    let headers = HashSet::from_iter(inputs.iter().flat_map(|input| &input.headers));
    let (mut outcomes, mut checks) = (outcomes.into_iter(), Vec::new());
    for table in &tables {
        checks.extend(checks_of(table, &mut outcomes, &headers));
    }
    checks.extend(unused_pairs(&config.path, &inputs, &checks));
    forgive_unused_allows(&mut checks);

    // A file whose pattern has found no host has its finding already.
    let told: HashSet<&Path> =
        checks.iter().filter(|it| it.input.is_none()).map(|it| &*it.file).collect();
    rest.warnings.retain(|it| {
        !it.path.is_empty()
            || it.location.as_ref().is_none_or(|at| !told.contains(Path::new(&at.file)))
    });
    if !rest.warnings.is_empty() {
        let mut ignored = inputs.first().map_or(Vec::new(), |it| it.tolerance.ignore.clone());
        ignored.retain(|rule| inputs.iter().all(|it| it.tolerance.ignore.contains(rule)));

        let title = Some(format!("{} (what no table covers)", config.path.display()));
        checks.push(Checked::new(title, config.path.clone(), Ok(vec![rest.ignore(&ignored)])));
    }
    Ok(checks)
}

/// The files of `tree` that a table names, or that those include.
pub fn reached<'a>(config: &TomlFile, tree: &'a Tree) -> Outcome<BTreeSet<&'a str>> {
    Ok(Reach::new(tree, &inputs_of(&config::read(config, &CheckInput::default())?)).all)
}

fn inputs_of(tables: &[Table]) -> Vec<&CheckInput> {
    let expansions = tables.iter().flat_map(|table| &table.expansion);
    expansions.flat_map(|expansion| &expansion.checks).collect()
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
        checks.push(Checked {
            title,
            file: checked::main_file(input),
            input: Some(input.clone()),
            reports,
        });
    }

    let is_pattern = expansion.checks.iter().all(|input| input.is_from_pattern);
    if is_pattern && checks.iter().all(Checked::is_idle) {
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
        checks.push(Checked::new(title, header.clone(), Ok(vec![report])));
    }
    checks
}

fn refusal(title: &str, message: String, remedy: &str) -> Checked {
    let reports = Err(Failure::bad_input(message, remedy));
    Checked::new(Some(title.to_owned()), PathBuf::new(), reports)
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
