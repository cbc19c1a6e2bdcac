//! A check of dtypes, for either target.

use cl_layout::report::Format;
use cl_layout::{Check, CheckOptions, Compare, Report};

use crate::source::Source;
use crate::types::{Type, unwrapped};

pub fn by_bytes(types: Vec<Type>, source: &Source) -> Check {
    let options = CheckOptions::default().compare(Compare::Bytes);
    Check::new(options).types(&unwrapped(types)).header(source.0.clone())
}

/// Whether the check has passed, its text, and its JSON.
pub fn outcome(report: Report, strict: bool) -> (bool, String, String) {
    let report = if strict { report.strict() } else { report };
    (report.is_ok(), report.to_string(), Format::Json.render(&[report]))
}
