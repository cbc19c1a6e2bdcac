//! Reports as JUnit XML.

use super::overview::titled;
use super::{Finding, FindingKind, Grade, Report};
use crate::text::words::escape_xml;

pub(super) fn document(reports: &[Report]) -> String {
    let suites: String = titled(reports).map(|(title, report)| suite(&title, report)).collect();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"cl-layout\">\n{suites}</testsuites>\n"
    )
}

/// A type, or the check as a whole.
struct Case<'a> {
    name: &'a str,
    findings: &'a [Finding],
    warnings: &'a [Finding],
    allowed: &'a [Finding],
}

fn suite(title: &str, report: &Report) -> String {
    let mut cases = Vec::new();
    if !report.findings.is_empty() {
        cases.push(Case {
            name: if report.findings[0].kind == FindingKind::Input { "input" } else { "driver" },
            findings: &report.findings,
            warnings: &[],
            allowed: &[],
        });
    }
    if !report.warnings.is_empty() || !report.allowed.is_empty() {
        cases.push(Case {
            name: "source files",
            findings: &[],
            warnings: &report.warnings,
            allowed: &report.allowed,
        });
    }
    cases.extend(report.types.iter().map(|ty| Case {
        name: &ty.name,
        findings: &ty.findings,
        warnings: &ty.warnings,
        allowed: &ty.allowed,
    }));
    if report.calls.compared > 0 || !report.calls.warnings.is_empty() {
        let (findings, warnings) = (&report.calls.findings, &report.calls.warnings);
        cases.push(Case { name: "arguments", findings, warnings, allowed: &[] });
    }
    let count = |element| {
        cases
            .iter()
            .filter(|case| case.verdict(report).is_some_and(|(own, _)| own == element))
            .count()
    };
    let title = escape_xml(title);
    format!(
        "  <testsuite name=\"{title}\" tests=\"{}\" failures=\"{}\" errors=\"{}\">\n{}  </testsuite>\n",
        cases.len(),
        count("failure"),
        count("error"),
        cases.iter().map(|case| case.to_xml(&title, report)).collect::<String>()
    )
}

impl Case<'_> {
    /// To JUnit, a test that ran and found something is a `failure`, and one that could not run is
    /// an `error`.
    fn verdict(&self, report: &Report) -> Option<(&'static str, &Finding)> {
        let first =
            self.findings.iter().chain(self.warnings).find(|finding| report.fails_on(finding))?;
        let could_not_run = matches!(
            first.kind,
            FindingKind::Driver | FindingKind::Unsupported | FindingKind::Input
        );
        Some((if could_not_run { "error" } else { "failure" }, first))
    }

    fn to_xml(&self, suite: &str, report: &Report) -> String {
        let mut body = String::new();
        if let Some((element, first)) = self.verdict(report) {
            let all = self.findings.iter().chain(self.warnings);
            let text: String = all.filter(|finding| report.fails_on(finding)).map(graded).collect();
            body += &format!(
                "<{element} message=\"{}\">{text}</{element}>",
                escape_xml(&first.to_string())
            );
        }

        let allowed = self.allowed.iter().map(|finding| details("allowed: ", finding));
        let output: String = self.warnings.iter().map(graded).chain(allowed).collect();
        if !output.is_empty() {
            body += &format!("<system-out>{output}</system-out>");
        }
        format!(
            "    <testcase classname=\"{suite}\" name=\"{}\">{body}</testcase>\n",
            escape_xml(self.name)
        )
    }
}

fn graded(finding: &Finding) -> String {
    match finding.grade() {
        Grade::Error => details("", finding),
        grade => details(&format!("{grade}: "), finding),
    }
}

fn details(label: &str, finding: &Finding) -> String {
    let mut text = format!("{label}{}\n", escape_xml(&finding.with_rule()));
    text.extend(finding.declarations().map(|line| format!("  {}\n", escape_xml(&line))));
    text + &format!("  fix: {}\n", escape_xml(&finding.fix))
}
