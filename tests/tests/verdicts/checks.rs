//! Giving the table to a check, on either target, and reading each row's grade from its report.

use cl_layout::report::{Format, Rule};
use cl_layout::{Header, Layout, Report, Result, Target, Type, emit};
use cl_layout_tests::programs::Folder;
use cl_layout_tests::report_of;
use serde_json::Value;

use super::rows::{Grade, Mark, Row, cplusplus, rows};

/// The rows that a way in takes, and what it has got wrong.
#[derive(Default)]
pub struct Tally {
    taken: usize,
    mistakes: Vec<String>,
}

impl Tally {
    /// The worst of `findings` must have the row's grade, and one of those its rule.
    pub fn add(&mut self, row: &Row, findings: &[&Value]) {
        let worst = findings.iter().map(|finding| grade(finding)).max().unwrap_or(Grade::None);
        let has_rule = row.rule.is_none_or(|rule| {
            findings.iter().any(|it| grade(it) == worst && it["rule"] == rule.to_string())
        });

        if worst == row.grade && has_rule {
            self.add_right();
        } else {
            let found = Vec::from_iter(findings.iter().map(|finding| summary(finding)));
            self.add_wrong(row, &format!("has {found:#?}"));
        }
    }

    pub fn add_right(&mut self) {
        self.taken += 1;
    }

    pub fn add_wrong(&mut self, row: &Row, happened: &str) {
        let Row { grade, rule, .. } = row;

        self.taken += 1;
        self.mistakes.push(format!("`{}` is {grade:?} ({rule:?}), but {happened}", row.name()));
    }

    /// Asserts that all is right, and that enough rows were taken.
    #[track_caller]
    pub fn add_launch(&mut self, row: &Row, outcome: cl_layout::Result<()>) {
        let should_run = row.grade <= Grade::Warning && row.rule != Some(Rule::Signedness);
        match outcome {
            Ok(()) if should_run => self.add_right(),
            Ok(()) => self.add_wrong(row, "ran"),
            Err(error) => match error.report() {
                Some(report) if !should_run => self.add(row, &findings(&json_of(report))),
                _ => self.add_wrong(row, &format!("was refused: {}", error.message())),
            },
        }
    }

    pub fn finish(self) {
        assert!(self.mistakes.is_empty(), "\n{}", self.mistakes.join("\n"));
        assert!(self.taken >= 60, "only {} rows were taken", self.taken);
    }
}

fn grade(finding: &Value) -> Grade {
    match finding["grade"].as_str() {
        Some("error") => Grade::Error,
        Some("unproven") => Grade::Unproven,
        Some("warning") => Grade::Warning,
        _ => panic!("this has no grade: {finding}"),
    }
}

fn summary(finding: &Value) -> String {
    let keys = ["grade", "rule", "path", "message", "expected", "found"];
    Vec::from_iter(keys.iter().filter_map(|key| finding[key].as_str())).join(" | ")
}

pub fn json_of(report: &Report) -> Value {
    serde_json::from_str(&Format::Json.render(std::slice::from_ref(report))).unwrap()
}

/// All findings of a JSON report, of every grade.
pub fn findings(report: &Value) -> Vec<&Value> {
    let device = &report["devices"][0];
    let types = device["types"].as_array().unwrap();

    let mut findings = Vec::new();
    for owner in types.iter().chain([device, &device["calls"]]) {
        findings.extend(owner["findings"].as_array().unwrap());
        findings.extend(owner["warnings"].as_array().unwrap());
    }
    findings
}

/// Whether a finding's path starts with one of the row's types or constants.
fn is_about(finding: &Value, row: &Row) -> bool {
    let words = |text: &'_ str| {
        Vec::from_iter(text.split(|c: char| !c.is_alphanumeric() && c != '_').map(str::to_owned))
    };
    let start = words(finding["path"].as_str().unwrap()).remove(0);

    row.type_names.contains(&start.as_str()) || words(row.declarations).contains(&start)
}

/// What a check has answered.
struct Answer {
    has_passed: bool,
    report: Value,
}

/// Gives `rows` to `check`, with their kernels' source. Rows that pass, those that are unproven and
/// errors go apart, so that each kind must decide the check's outcome by itself.
fn check_rows(target: Target, rows: Vec<Row>, check: impl Fn(&[Row], &str) -> Answer) {
    let (passing, failing): (Vec<_>, Vec<_>) =
        rows.into_iter().partition(|row| row.grade <= Grade::Warning);
    let (unproven, errors): (Vec<_>, Vec<_>) =
        failing.into_iter().partition(|row| row.grade == Grade::Unproven);

    let mut tally = Tally::default();
    for (rows, should_pass) in [(passing, true), (unproven, false), (errors, false)] {
        let source = String::from_iter(rows.iter().map(|row| row.source(target)));
        let Answer { has_passed, report } = check(&rows, &source);

        let mut left = findings(&report);
        for row in &rows {
            let own = Vec::from_iter(left.extract_if(.., |finding| is_about(finding, row)));
            let types = report["devices"][0]["types"].as_array().unwrap();

            if types.iter().any(|ty| ty["name"] == row.name()) {
                tally.add(row, &own);
            } else {
                tally.add_wrong(row, "was not compared");
            }
        }

        tally.mistakes.extend(left.iter().map(|it| format!("no row has {}", summary(it))));
        if has_passed != should_pass || report["ok"] != should_pass {
            tally
                .mistakes
                .push(format!("the check with `{}` has the wrong outcome", rows[0].name()));
        }
    }
    tally.finish();
}

fn rows_by_names(target: Target) -> Vec<Row> {
    rows(target).into_iter().filter(|row| !row.has(Mark::OtherType)).collect()
}

fn types(rows: &[Row]) -> Vec<Type> {
    rows.iter().map(|row| row.ty.clone()).collect()
}

fn kernel_file(target: Target) -> &'static str {
    if target == Target::Cuda { "rows.cu" } else { "rows.cl" }
}

fn run_command(target: Target, folder: &Folder, source: &str, arguments: &str) -> Answer {
    let file = kernel_file(target);
    folder.write(file, source);

    let ran = folder.cli(&format!("check {arguments} --header {file} --no-data --format json"));
    assert!(matches!(ran.status, 0 | 1), "{ran:?}");

    Answer { has_passed: ran.status == 0, report: serde_json::from_str(&ran.out).unwrap() }
}

fn check_description(target: Target, rows: Vec<Row>, compare: &str) {
    check_rows(target, rows, |rows, source| {
        let folder = Folder::default();
        folder.write("rows.json", emit::json(&types(rows)).unwrap());
        run_command(target, &folder, source, &format!("rows.json --compare {compare}"))
    })
}

fn answer_of(result: Result<Report>) -> Answer {
    let report = report_of(result);
    Answer { has_passed: report.is_ok(), report: json_of(&report) }
}

pub fn host_file(target: Target) {
    check_rows(target, rows(target), |rows, source| {
        let folder = Folder::default();
        folder.write("rows.cpp", cplusplus(rows));
        run_command(target, &folder, source, "--host rows.cpp")
    })
}

pub fn description_by_names(target: Target) {
    check_description(target, rows_by_names(target), "names")
}

pub fn description_by_bytes(target: Target) {
    check_description(target, rows(target), "bytes")
}

pub fn verify_header(target: Target, verify: impl Fn(&[Type], &Header) -> Result<Report>) {
    check_rows(target, rows_by_names(target), |rows, source| {
        answer_of(verify(&types(rows), &Header::new(kernel_file(target), source)))
    })
}

pub fn verify_layouts(target: Target, verify: impl Fn(&[Layout], &Header) -> Result<Report>) {
    check_rows(target, rows(target), |rows, source| {
        let layouts = Vec::from_iter(rows.iter().map(|row| row.layout.clone()));
        answer_of(verify(&layouts, &Header::new(kernel_file(target), source)))
    })
}
