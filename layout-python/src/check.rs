//! A check of dtypes, for either target.

use cl_layout::report::{Format, Rule};
use cl_layout::{Check, CheckOptions, Compare, Header, Report};
use pyo3::prelude::*;

use crate::errors::Result;
use crate::types::{Type, unwrapped};

/// Whether a check has passed, its text, and its JSON: what Python's `Report` is made from.
pub type Outcome = (bool, String, String);

/// Which findings a check lets pass.
#[pyclass(frozen, module = "cl_layout._native")]
pub struct Acceptance {
    strict: bool,
    allow: Vec<String>,
    ignore: Vec<Rule>,
}

#[pymethods]
impl Acceptance {
    #[new]
    fn new(strict: bool, allow: Vec<String>, ignore: Vec<String>) -> Result<Self> {
        let ignore = ignore.iter().map(|rule| rule.parse()).collect::<cl_layout::Result<_>>()?;
        Ok(Self { strict, allow, ignore })
    }
}

impl Acceptance {
    /// In Python, a check that fails is a report too.
    pub fn judge(&self, result: cl_layout::Result<Report>) -> Result<Outcome> {
        let report = match result {
            Ok(report) => report,
            Err(error) => error.report().cloned().ok_or(error)?,
        };

        let report = report.allow(&self.allow).ignore(&self.ignore);
        Ok(outcome(&if self.strict { report.strict() } else { report }))
    }
}

pub fn by_bytes(types: Vec<Type>, source: Header) -> Check {
    let options = CheckOptions::default().compare(Compare::Bytes);
    Check::new(options).types(&unwrapped(types)).header(source)
}

pub fn outcome(report: &Report) -> Outcome {
    (report.is_ok(), report.to_string(), Format::Json.render(std::slice::from_ref(report)))
}
