//! Coverage from the kernels' side: the parameters that no compared call sets.

use std::collections::HashSet;

use crate::check::report::problems::{CallProblem, Problem};
use crate::check::report::{Finding, OpenKernel, Report};
use crate::clang::signatures::Signature;

/// A kernel's file, its name, and an index.
pub(super) type Place<'a> = (&'a str, &'a str, usize);

impl OpenKernel {
    pub(in crate::check::project) fn of(signature: &Signature) -> Self {
        let parameters = signature.parameters.iter().map(|it| match &it.layout {
            // A typedef may come to mean another type.
            Some(layout) => format!("{layout} {}", it.name),
            None => format!("{} {}", it.type_name, it.name),
        });
        Self {
            name: signature.name.clone(),
            location: signature.location.as_deref().cloned(),
            parameters: parameters.collect(),
        }
    }
}

/// Several checks may have one kernel, which counts for the first of them.
pub(super) fn doubt_unset(reports: &mut [&mut Report], compared: &HashSet<Place>) {
    let mut seen = HashSet::new();

    for report in reports {
        for OpenKernel { name, location, parameters } in std::mem::take(&mut report.calls.kernels) {
            let file = location.as_ref().map_or("", |location| &location.file);
            if !seen.insert((file.to_owned(), name.clone(), parameters.clone())) {
                continue;
            }

            let mut unset = Vec::from_iter(parameters.iter().map(String::as_str).enumerate());
            unset.retain(|(index, _)| !compared.contains(&(file, &name, *index)));
            report.coverage.parameters += parameters.len();
            report.coverage.parameters_compared += parameters.len() - unset.len();

            if !unset.is_empty() {
                let finding = CallProblem::Unset(&unset).of(&name);
                report.calls.warnings.push(Finding { location, ..finding });
            }
        }
    }
}
