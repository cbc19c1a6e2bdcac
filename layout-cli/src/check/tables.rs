//! Running all tables of a config.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use cl_layout::internal::has_use_for;
use cl_layout::report::{Finding, Rule};

use super::checked::Checked;
use super::config::{self, Table};
use super::coverage::Reach;
use super::runner::Runner;
use super::toml_file::TomlFile;
use crate::args::{CheckInput, Pair};
use crate::failure::{Failure, Outcome};
use crate::tree::Tree;

const NOTHING_SHARED: &str = "no file that matches shares a type, constant or call with its host, and a check of nothing must not pass";

/// `flags` apply to every table, and `tree` is the config's folder.
pub fn run(
    config: &TomlFile,
    flags: &CheckInput,
    tree: &Tree,
    runner: &mut Runner,
) -> Outcome<Vec<Checked>> {
    let tables = config::read(config, flags)?;
    let inputs = inputs_of(&tables);
    let reach = Reach::new(tree, &inputs);

    let mut outcomes = runner.run(&inputs, &reach.names_elsewhere())?;
    let expansions = tables.iter().flat_map(|table| &table.expansion);
    let rest = reach.report(&mut outcomes, expansions.flat_map(|it| &it.without_host));

    let (mut outcomes, mut checks) = (outcomes.into_iter(), Vec::new());
    for Table { place, expansion } in &tables {
        let inputs = expansion.as_ref().map_or(&[][..], |it| &it.checks);
        let mut has_anything = inputs.iter().any(|input| !input.is_from_pattern);
        for (input, reports) in inputs.iter().zip(&mut outcomes) {
            let check = Checked { title: Some(title(place, input)), ..Checked::of(input, reports) };
            has_anything |= !check.is_idle();
            checks.push(check);
        }
        if has_anything {
            continue;
        }

        let cause = expansion.as_ref().err().map_or(NOTHING_SHARED, String::as_str);
        let remedy = "fix the table's patterns, which count from the config's folder";
        checks.push(refusal(place, format!("{place}: {cause}"), remedy));
    }
    checks.extend(unused_pairs(&config.path, &inputs, &checks));
    forgive_unused_allows(&mut checks);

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
    tables.iter().flat_map(|table| &table.expansion).flat_map(|it| &it.checks).collect()
}

fn refusal(title: &str, message: String, remedy: &str) -> Checked {
    Checked::new(Some(title.to_owned()), PathBuf::new(), Err(Failure::bad_input(message, remedy)))
}

/// Beside a pattern, a pair need not apply to every file, but one that applies to none is a mistake.
fn unused_pairs(config: &Path, inputs: &[&CheckInput], checks: &[Checked]) -> Vec<Checked> {
    // A check that could not run may be the one with the type.
    if checks.iter().any(|check| check.reports.is_err()) {
        return Vec::new();
    }

    let unqualified = |name: &str| name.rsplit("::").next().unwrap_or(name).replace(' ', "");
    let types = checks.iter().flat_map(Checked::each_report).flat_map(|report| &report.types);
    let compared: HashSet<String> = types.map(|ty| unqualified(&ty.name)).collect();

    let of_patterns = inputs.iter().filter(|input| input.is_from_pattern && input.types.is_empty());
    let mut unused = BTreeSet::from_iter(of_patterns.flat_map(|input| &input.pairs));
    unused.retain(|pair| !compared.contains(&unqualified(&pair.host)));

    let each = unused.into_iter().map(|Pair { host, kernel }| {
        let message = format!(
            "the pair `{host}={kernel}` was not compared: no file that matches has a type `{kernel}`"
        );
        refusal(&config.display().to_string(), message, "fix the kernel's name, or remove the pair")
    });
    each.collect()
}

/// An `allow` among the defaults, or beside a pattern, need not apply to every check.
fn forgive_unused_allows(checks: &mut [Checked]) {
    let reports = || checks.iter().flat_map(Checked::each_report);
    let is_unused = |warning: &Finding| warning.rule == Some(Rule::UnusedAllow);
    let unused = reports().flat_map(|report| &report.warnings).filter(|it| is_unused(it));
    let mut forgiven: HashSet<String> = unused.map(|warning| warning.path.clone()).collect();
    forgiven.retain(|path| reports().any(|report| has_use_for(report, path)));

    for report in checks.iter_mut().flat_map(|check| &mut check.reports).flatten() {
        report.warnings.retain(|it| !is_unused(it) || !forgiven.contains(&it.path));
    }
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
