//! The warnings about a file that libclang has read in spite of its errors.

use std::collections::HashSet;

use crate::check::report::Finding;
use crate::check::report::problems::{Problem, RunProblem};
use crate::clang::Declarations;
use crate::source::SourceError;

impl Declarations {
    /// The missing includes, and the other errors in the file.
    pub fn warnings(&self) -> Vec<Finding> {
        let (mut seen, mut warnings, mut others) = (HashSet::new(), Vec::new(), Vec::new());
        for error in &self.errors {
            match error.missing_file.as_deref() {
                Some(file) if seen.insert(file) => {
                    warnings.push(self.warning(&RunProblem::MissingInclude(file), error))
                }
                Some(_) => {}
                None => others.push(error),
            }
        }

        if let Some((first, later)) = others.split_first() {
            let problem = RunProblem::SourceError {
                message: &first.message,
                has_more: !later.is_empty(),
                follows_missing_include: !seen.is_empty(),
            };
            warnings.push(self.warning(&problem, first));
        }
        warnings
    }

    fn warning(&self, problem: &RunProblem, error: &SourceError) -> Finding {
        let (finding, location) = (problem.of(""), error.location.as_ref());
        if self.is_host { finding.on_host_at(location) } else { finding.in_kernel_at(location) }
    }
}
