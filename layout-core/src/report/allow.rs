//! Differences that a user knows of and accepts.

use super::{Finding, FindingKind, Report};

impl Report {
    /// Moves the errors and warnings at or within each of `paths`, such as `Light` or `Light.pad`,
    /// to [`allowed`](super::TypeReport::allowed). A path that matches nothing is a warning.
    pub fn allow(mut self, paths: &[impl AsRef<str>]) -> Self {
        Self::allow_in_all(std::slice::from_mut(&mut self), paths);
        self
    }

    /// As [`allow`](Self::allow) for one check on several devices, of which one match is enough.
    pub fn allow_in_all(reports: &mut [Self], paths: &[impl AsRef<str>]) {
        for ty in reports.iter_mut().flat_map(|report| &mut report.types) {
            let is_allowed =
                |finding: &mut Finding| paths.iter().any(|path| is_within(finding, path.as_ref()));
            ty.allowed.extend(ty.findings.extract_if(.., is_allowed));
            ty.allowed.extend(ty.warnings.extract_if(.., is_allowed));
        }
        for path in paths.iter().map(AsRef::as_ref) {
            let mut allowed =
                reports.iter().flat_map(|report| &report.types).flat_map(|ty| &ty.allowed);
            if allowed.any(|finding| is_within(finding, path)) {
                continue;
            }
            let warning = Finding::new(
                FindingKind::Unused,
                path,
                "an error or warning to allow",
                "none",
                "stop allowing it, or write the path as the report prints it",
            );
            let finished = reports.iter_mut().find(|report| report.findings.is_empty());
            finished.into_iter().for_each(|report| report.warnings.push(warning.clone()));
        }
    }
}

fn is_within(finding: &Finding, path: &str) -> bool {
    finding
        .path
        .strip_prefix(path)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}
