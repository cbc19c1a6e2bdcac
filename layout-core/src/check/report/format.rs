//! Several devices' reports as one document, for people or for a CI system.

use super::overview::{Overview, summary, without_repeats};
use super::{Report, github, junit};

/// The `version` of the JSON report. Within one version, keys are only ever added.
const REPORT_VERSION: u32 = 1;

/// A way to print reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format<'a> {
    /// For people: a line for what has passed, a table for what has not, and a summary.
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
            Self::Text => Overview(reports).to_string() + &summary(reports),
            Self::Json => {
                let is_ok = reports.iter().all(Report::is_ok);
                let document = Document { version: REPORT_VERSION, ok: is_ok, devices: reports };
                // Nothing in a report can fail to serialize.
                serde_json::to_string_pretty(&document).unwrap_or_default() + "\n"
            }
            Self::Junit => junit::document(reports),
            Self::Github(file) => {
                github::annotations(&without_repeats(reports), file) + &summary(reports)
            }
        }
    }
}

#[derive(serde::Serialize)]
struct Document<'a> {
    version: u32,
    ok: bool,
    devices: &'a [Report],
}
