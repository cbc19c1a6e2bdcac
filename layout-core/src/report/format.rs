//! Several devices' reports as one document, for people or for a CI system.

use std::collections::HashSet;

use super::text::counted;
use super::{Report, github, junit};

/// The `version` of the JSON report. Within one version, keys are only ever added.
const REPORT_VERSION: u32 = 1;

/// A way to print reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format<'a> {
    /// Tables for people, and a summary.
    Text,
    /// An object of `version`, `ok` and `devices`.
    Json,
    /// JUnit XML, with a suite for each report and a case for each type.
    Junit,
    /// Annotations for GitHub Actions. One whose declaration was not found goes on this file.
    Github(&'a str),
}

impl Format<'_> {
    /// The whole document, ending in a newline.
    pub fn render(self, reports: &[Report]) -> String {
        match self {
            Self::Text => {
                reports.iter().map(|report| format!("{report}\n")).collect::<String>()
                    + &summary(reports)
            }
            Self::Json => {
                let is_ok = reports.iter().all(Report::is_ok);
                let document = Document { version: REPORT_VERSION, ok: is_ok, devices: reports };
                // Nothing in a report can fail to serialize.
                serde_json::to_string_pretty(&document).unwrap_or_default() + "\n"
            }
            Self::Junit => junit::document(reports),
            Self::Github(file) => github::annotations(reports, file) + &summary(reports),
        }
    }
}

#[derive(serde::Serialize)]
struct Document<'a> {
    version: u32,
    ok: bool,
    devices: &'a [Report],
}

/// Each report with a title that no other has: two equal GPUs are numbered.
pub(super) fn titled(reports: &[Report]) -> impl Iterator<Item = (String, &Report)> {
    reports.iter().enumerate().map(|(index, report)| {
        let is_same_check = |other: &&Report| other.check == report.check;
        let namesakes =
            reports.iter().filter(is_same_check).filter(|other| other.device == report.device);
        let mut title = report.device.clone();
        if namesakes.count() > 1 {
            title +=
                &format!(" (device {})", reports[..index].iter().filter(is_same_check).count());
        }
        title.extend(report.check.iter().map(|check| format!(": {check}")));
        (title, report)
    })
}

fn summary(reports: &[Report]) -> String {
    let checks = || reports.chunk_by(|a, b| a.check == b.check);
    let most_types = |check: &[Report]| check.iter().map(|report| report.types.len()).max();
    let types = checks().filter_map(most_types).sum();
    let names: HashSet<&str> = reports.iter().map(|report| report.device.as_str()).collect();
    let devices = checks().map(<[Report]>::len).max().unwrap_or(0).max(names.len());
    let findings = reports.iter().flat_map(Report::all_findings).count();
    let mut summary = format!(
        "checked {} on {}: {}",
        counted(types, "type"),
        counted(devices, "device"),
        counted(findings, "finding")
    );
    let warnings = reports.iter().flat_map(Report::all_warnings).count();
    if warnings > 0 {
        summary += &format!(", {}", counted(warnings, "warning"));
    }
    let allowed: usize =
        reports.iter().flat_map(|report| &report.types).map(|ty| ty.allowed.len()).sum();
    if allowed > 0 {
        summary += &format!(", {allowed} allowed");
    }
    if warnings > 0 && reports.iter().any(|report| report.strict) {
        summary += " (a strict check fails on warnings)";
    }
    summary + "\n"
}
