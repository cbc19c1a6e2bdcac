//! Reports for people and for CI systems.

use cl_layout::Report;
use cl_layout::report::{Finding, printable};
use serde::Serialize;

use crate::args::ReportFormat;
use crate::failure::Outcome;
use crate::output::xml;

/// The `version` of the JSON report. Within one version, keys are only ever added.
const REPORT_VERSION: u32 = 1;

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    ok: bool,
    devices: &'a [Report],
}

/// `file` is the one that annotations are attached to.
pub fn render(format: ReportFormat, reports: &[Report], file: &str) -> Outcome<String> {
    Ok(match format {
        ReportFormat::Text => {
            reports.iter().map(|report| format!("{report}\n")).collect::<String>()
                + &summary(reports)
        }
        ReportFormat::Json => {
            serde_json::to_string_pretty(&Document {
                version: REPORT_VERSION,
                ok: reports.iter().all(Report::is_ok),
                devices: reports,
            })? + "\n"
        }
        ReportFormat::Junit => {
            format!(
                "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"cl-layout\">\n{}</testsuites>\n",
                reports.iter().map(test_suite).collect::<String>()
            )
        }
        ReportFormat::Github => {
            reports.iter().map(|report| annotations(report, file)).collect::<String>()
                + &summary(reports)
        }
    })
}

fn summary(reports: &[Report]) -> String {
    let counted =
        |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    let types = reports.iter().map(|report| report.types.len()).max().unwrap_or(0);
    let findings = reports.iter().flat_map(Report::all_findings).count();
    format!(
        "checked {} on {}: {}\n",
        counted(types, "type"),
        counted(reports.len(), "device"),
        counted(findings, "finding")
    )
}

/// One suite for a device, and one case for each type, or for the driver if it failed.
fn test_suite(report: &Report) -> String {
    let device = xml(&report.device);
    let driver = (!report.findings.is_empty()).then_some(("driver", &report.findings));
    let cases: Vec<_> = driver
        .into_iter()
        .chain(report.types.iter().map(|ty| (ty.name.as_str(), &ty.findings)))
        .collect();
    let failures = cases.iter().filter(|(_, findings)| !findings.is_empty()).count();
    let case = |(name, findings): &(&str, &Vec<Finding>)| {
        let details: String = findings
            .iter()
            .map(|finding| format!("{}\n  fix: {}\n", xml(&finding.to_string()), xml(&finding.fix)))
            .collect();
        let failure = findings.first().map(|first| {
            format!("<failure message=\"{}\">{details}</failure>", xml(&first.to_string()))
        });
        format!(
            "    <testcase classname=\"{device}\" name=\"{}\">{}</testcase>\n",
            xml(name),
            failure.unwrap_or_default()
        )
    };
    let body: String = cases.iter().map(case).collect();
    format!(
        "  <testsuite name=\"{device}\" tests=\"{}\" failures=\"{failures}\">\n{body}  </testsuite>\n",
        cases.len()
    )
}

fn annotations(report: &Report, file: &str) -> String {
    let data = |text: &str| printable(text).replace('%', "%25");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let (file, title) = (property(file), property(&format!("cl-layout on {}", report.device)));
    let annotation = |finding: &Finding| {
        format!(
            "::error file={file},title={title}::{}%0Afix: {}\n",
            data(&finding.to_string()),
            data(&finding.fix)
        )
    };
    report.all_findings().map(annotation).collect()
}
