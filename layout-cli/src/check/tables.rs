//! Running all tables of a config. A check that cannot run is reported among the others.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use cl_layout::Report;
use cl_layout::report::{Finding, Rule};

use super::config::{self, Table};
use super::{Assignment, Databases, plan, print_reports, reports, status};
use crate::args::Check;
use crate::failure::{Failure, Outcome, Status};

/// What came of one check, on each of its devices.
struct Verdict {
    title: String,
    outcome: Outcome<Vec<Report>>,
}

pub fn run(path: &Path, common: &Check) -> Outcome {
    let timeout = common.timeout.duration();
    let tables = config::read(path, common)?;
    let checks = Vec::from_iter(
        tables.iter().flat_map(|table| &table.expansion).flat_map(|expansion| &expansion.checks),
    );
    let mut databases = Databases::default();
    let assignments =
        Vec::from_iter(checks.iter().map(|args| Assignment::new(args, &mut databases)));
    let ready = checks
        .iter()
        .zip(&assignments)
        .filter_map(|(args, assignment)| Some((*args, assignment.as_ref().ok()?)));
    let mut results = plan::run(&Vec::from_iter(ready), timeout)?.into_iter();
    let mut outcomes = checks.iter().zip(assignments).map(|(args, assignment)| {
        assignment.and_then(|_| reports(results.next().unwrap_or_default(), args, timeout))
    });

    let checked: HashSet<&PathBuf> = checks.iter().flat_map(|args| &args.headers).collect();
    let mut verdicts =
        Vec::from_iter(tables.iter().flat_map(|table| verdicts(table, &mut outcomes, &checked)));
    verdicts.extend(unused_pairs(path, &checks, &verdicts));
    forgive_unused_allows(&mut verdicts);
    let mut all = Vec::new();
    let mut statuses = Vec::new();
    let mut printed = HashSet::new();
    for Verdict { title, outcome } in verdicts {
        statuses.push(
            outcome.as_ref().map_or_else(|failure| failure.status, |reports| status(reports)),
        );
        let reports = outcome.unwrap_or_else(|failure| {
            if printed.insert(failure.message.clone()) {
                failure.print();
            }
            let cause = Vec::from_iter(failure.message.lines().take(2)).join(" ");
            vec![Report::refused(
                "none",
                cause,
                failure.remedy().unwrap_or("mend this table, or its files"),
            )]
        });
        for mut report in reports {
            report.check = Some(title.clone());
            all.push(report);
        }
    }
    print_reports(&all, common.format, &path.display().to_string())?;
    let gravest_first = [Status::BadInput, Status::Difference, Status::NoDevice];
    Ok(gravest_first.into_iter().find(|status| statuses.contains(status)).unwrap_or(Status::Fine))
}

/// Takes one of `outcomes` for each of the table's checks. `checked` are the headers of all tables.
fn verdicts(
    table: &Table,
    outcomes: &mut impl Iterator<Item = Outcome<Vec<Report>>>,
    checked: &HashSet<&PathBuf>,
) -> Vec<Verdict> {
    let refusal = |message: &str| Verdict {
        title: table.place.clone(),
        outcome: Err(Failure::new(
            Status::BadInput,
            format!("{}: {message}", table.place),
            Some("mend the table's patterns, which count from the config's folder"),
        )),
    };
    let expansion = match &table.expansion {
        Ok(expansion) => expansion,
        Err(message) => return vec![refusal(message)],
    };
    let each = expansion.checks.iter().zip(outcomes);
    let mut verdicts = Vec::from_iter(
        each.map(|(args, outcome)| Verdict { title: title(&table.place, args), outcome }),
    );
    let has_compared = |report: &Report| {
        !report.types.is_empty()
            || !report.coverage.constants.is_empty()
            || report.calls.compared > 0
            || !report.findings.is_empty()
    };
    let is_empty = |verdict: &Verdict| {
        verdict.outcome.as_ref().is_ok_and(|reports| !reports.iter().any(has_compared))
    };
    if expansion.checks.iter().all(|args| args.is_from_pattern) && verdicts.iter().all(is_empty) {
        verdicts.push(refusal("no file that matches shares a type, constant or call with its host, and a check of nothing must not pass"));
    }
    for (header, hosts) in
        expansion.without_host.iter().filter(|(header, _)| !checked.contains(header))
    {
        let report = Report::without_host(hosts);
        let report = match expansion.checks.first() {
            Some(args) if args.strict => report.strict().ignore(&args.ignore),
            Some(args) => report.ignore(&args.ignore),
            None => report,
        };
        verdicts.push(Verdict {
            title: format!("{} ({})", table.place, header.display()),
            outcome: Ok(vec![report]),
        });
    }
    verdicts
}

/// Beside a pattern, a pair need not apply to every file, but one that applies to none is a mistake.
fn unused_pairs(config: &Path, checks: &[&Check], verdicts: &[Verdict]) -> Vec<Verdict> {
    // A check that could not run may be the one with the type.
    if verdicts.iter().any(|verdict| verdict.outcome.is_err()) {
        return Vec::new();
    }
    let unqualified = |name: &str| name.rsplit("::").next().unwrap_or(name).replace(' ', "");
    let reports = verdicts.iter().flat_map(|verdict| &verdict.outcome).flatten();
    let compared: HashSet<String> =
        reports.flat_map(|report| &report.types).map(|ty| unqualified(&ty.name)).collect();
    let of_patterns = checks.iter().filter(|args| args.is_from_pattern && args.types.is_empty());
    let mut pairs = BTreeSet::from_iter(of_patterns.flat_map(|args| &args.pairs));
    pairs.retain(|(host, _)| !compared.contains(&unqualified(host)));
    let refusal = |(host, kernel): &(String, String)| Verdict {
        title: config.display().to_string(),
        outcome: Err(Failure::new(
            Status::BadInput,
            format!(
                "the pair `{host}={kernel}` was not compared: no file that matches has a type `{kernel}`"
            ),
            Some("mend the kernel's name, or remove the pair"),
        )),
    };
    pairs.into_iter().map(refusal).collect()
}

/// An `allow` among the defaults, or beside a pattern, need not apply to every check.
fn forgive_unused_allows(verdicts: &mut [Verdict]) {
    let is_unused = |warning: &Finding| warning.rule == Some(Rule::UnusedAllow);
    let reports = Vec::from_iter(verdicts.iter().flat_map(|verdict| &verdict.outcome).flatten());
    let warnings = reports.iter().flat_map(|report| &report.warnings);
    let mut paths: HashSet<String> =
        warnings.filter(|warning| is_unused(warning)).map(|warning| warning.path.clone()).collect();
    paths.retain(|path| reports.iter().any(|report| report.has_use_for(path)));
    for report in verdicts.iter_mut().flat_map(|verdict| &mut verdict.outcome).flatten() {
        report.warnings.retain(|warning| !is_unused(warning) || !paths.contains(&warning.path));
    }
}

fn title(place: &str, args: &Check) -> String {
    const MAX_HOSTS: usize = 4;
    let name = |path: &PathBuf| path.display().to_string();
    let mut files = Vec::from_iter(args.files.iter().map(name));
    match args.hosts.len() {
        count if count > MAX_HOSTS => files.push(format!("{count} host files")),
        _ => files.extend(args.hosts.iter().map(name)),
    }
    files.extend(args.headers.iter().map(name));
    format!("{place} ({})", files.join(", "))
}
