//! Whether a report passes, and the error that it is if it does not.

use super::overview::tally;
use super::{Finding, Grade, Report};
use crate::error::{Error, Result, error};

impl Report {
    /// The same report, but one that warnings fail too.
    #[must_use = "look at `is_ok()`"]
    pub fn strict(self) -> Self {
        Self { strict: true, ..self }
    }

    /// Whether every check ran, and found no error and nothing unproven; if the report is
    /// [strict](Self::strict()), no warning either.
    pub fn is_ok(&self) -> bool {
        self.failures().next().is_none()
    }

    /// The findings that fail it.
    pub(crate) fn failures(&self) -> impl Iterator<Item = &Finding> {
        self.all_findings().chain(self.all_warnings()).filter(|finding| self.fails_on(finding))
    }

    pub(super) fn fails_on(&self, finding: &Finding) -> bool {
        self.strict || finding.grade() > Grade::Warning
    }

    /// A check that fails is an error, so that a test cannot forget to look.
    pub(crate) fn into_result(self) -> Result<Self> {
        if self.is_ok() {
            return Ok(self);
        }

        let counts = tally(std::slice::from_ref(&self));
        let mut error =
            error!(Check, "the check has failed: {counts}\n{}", self.to_string().trim_end());
        if self.all_findings().next().is_none() {
            error = error.help("fix these, or accept them with `CheckOptions::allow` or `ignore`");
        }
        Err(error.with_attachment(self))
    }
}

impl Error {
    /// For a check that has failed, or an argument that was refused for its type, all that was found.
    pub fn report(&self) -> Option<&Report> {
        self.attachment()
    }
}
