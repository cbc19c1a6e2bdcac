//! Differences that a user knows of and accepts.

use super::problems::{Problem, RunProblem};
use super::{Finding, Report, Rule};
use crate::model::layout::is_within;

impl Report {
    /// Moves the findings at or within each of `paths`, such as `Light` or `Light.pad`,
    /// to [`allowed`](super::TypeReport::allowed). A path that matches nothing is a warning.
    pub fn allow(mut self, paths: &[impl AsRef<str>]) -> Self {
        Self::allow_in_all(std::slice::from_mut(&mut self), paths);
        self
    }

    /// As [`allow`](Self::allow) for one check on several devices, of which one match is enough.
    pub fn allow_in_all(reports: &mut [Self], paths: &[impl AsRef<str>]) {
        let is_allowed = |finding: &mut Finding| {
            paths.iter().any(|path| is_within(&finding.path, path.as_ref()))
        };
        for report in reports.iter_mut() {
            report.allowed.extend(report.warnings.extract_if(.., is_allowed));
            report.allowed.extend(report.calls.findings.extract_if(.., is_allowed));
            report.allowed.extend(report.calls.warnings.extract_if(.., is_allowed));
            for ty in &mut report.types {
                ty.allowed.extend(ty.findings.extract_if(.., is_allowed));
                ty.allowed.extend(ty.warnings.extract_if(.., is_allowed));
            }
        }
        for path in paths.iter().map(AsRef::as_ref) {
            if reports.iter().any(|report| has_use_for(report, path)) {
                continue;
            }
            if let Some(finished) = reports.iter_mut().find(|report| report.findings.is_empty()) {
                finished.warnings.push(RunProblem::UnusedAllow.of(path));
            }
        }
    }

    /// Moves the findings of `rules` to [`ignored`](Self::ignored). Errors have no rule.
    pub fn ignore(mut self, rules: &[Rule]) -> Self {
        let is_ignored =
            |warning: &mut Finding| warning.rule.is_some_and(|rule| rules.contains(&rule));
        self.ignored.extend(self.warnings.extract_if(.., is_ignored));
        self.ignored.extend(self.calls.warnings.extract_if(.., is_ignored));
        for ty in &mut self.types {
            self.ignored.extend(ty.warnings.extract_if(.., is_ignored));
        }
        self
    }

    pub(super) fn all_allowed(&self) -> impl Iterator<Item = &Finding> {
        self.allowed.iter().chain(self.types.iter().flat_map(|ty| &ty.allowed))
    }
}

/// Whether allowing `path` has set something aside, or is about a type that stays on the device.
pub fn has_use_for(report: &Report, path: &str) -> bool {
    report.all_allowed().any(|finding| is_within(&finding.path, path))
        || report.coverage.device_only.iter().any(|ty| is_within(path, ty))
}
