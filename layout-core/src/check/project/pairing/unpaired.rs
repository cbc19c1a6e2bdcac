//! What to tell the user where a type, or a whole file, finds no counterpart.

use std::collections::HashSet;

use super::{Pairing, compared};
use crate::check::report::problems::{Problem, TypeProblem};
use crate::check::report::{Finding, FindingKind};
use crate::clang::survey::{Named, Survey};
use crate::error::{Error, error};
use crate::model::layout::Layout;
use crate::text::words::counted;

impl Pairing<'_> {
    pub(super) fn unpaired(&self, theirs: &Named) -> Finding {
        let problem = TypeProblem::Unpaired {
            name: &theirs.name,
            kernel: &theirs.evidence(),
            alike: &self.alike(theirs),
        };
        problem.of(&theirs.name).in_kernel_at(theirs.location.as_ref())
    }

    /// The host's types that could be the counterpart of `theirs`: with no error, and the fewest warnings.
    fn alike(&self, theirs: &Named) -> Vec<String> {
        /// Many small structs have one size, and each takes a comparison.
        const MAX_TRIED: usize = 64;
        let size = |ty: &Named| ty.first_layout.as_ref().ok().map(Layout::size);
        let all = self.hosts.iter().flat_map(|file| &file.types);
        let sized = all.filter(|ours| {
            ours.is_record
                && !ours.name.starts_with("cl_")
                && size(ours) == size(theirs)
                && self.kernel.called(&ours.name).is_empty()
        });
        let judged = sized.take(MAX_TRIED).filter_map(|ours| {
            Some((
                compared(ours, theirs).filter(|report| report.findings.is_empty())?.warnings.len(),
                ours,
            ))
        });
        let mut alike = Vec::from_iter(judged);
        let fewest = alike.iter().map(|(warnings, _)| *warnings).min();
        alike.retain(|(warnings, _)| Some(*warnings) == fewest);
        alike.sort_by_key(|(_, ours)| !ours.is_typedef);
        let mut seen = HashSet::new();
        alike
            .into_iter()
            .filter(|(_, ours)| seen.insert((ours.file.clone(), ours.identity)))
            .map(|(_, ours)| ours.qualified_name.clone())
            .collect()
    }

    pub(super) fn no_such_type(&self, name: &str) -> Error {
        error!(Build, "the host has no type `{name}`{}", contents(&self.hosts))
            .help("check the name, and the -I and -D options")
    }

    pub(super) fn no_pair(&self) -> Error {
        let kernel = &self.kernel.file;
        let calls = self.result.calls.iter().map(|run| run.calls.len()).sum();
        if calls > 0 && self.result.coverage.unpaired.is_empty() && kernel.log.is_empty() {
            let calls = counted(calls, "call");
            return error!(Name, "the host has {calls} to set arguments, but none could be compared with a kernel of {}", kernel.file)
                .help("add the host file that creates the kernels; their names must be constant strings");
        }
        if self.kernel.records().is_empty() {
            return kernel.require_no_errors().err().unwrap_or_else(|| {
                error!(Name, "{} declares no struct or union", kernel.file)
                    .help("check the -D options")
            });
        }
        let unpaired =
            self.result.warnings.iter().filter(|warning| warning.kind == FindingKind::Unpaired);
        let lines: String = unpaired.take(8).map(|warning| format!("\n{warning}")).collect();
        error!(
            Build,
            "no struct has the same name on both sides{lines}{}{}",
            contents(&self.hosts),
            contents(&[self.kernel])
        )
        .help("pair them with --pair HOST=KERNEL, or with --type HOST=KERNEL to check only those")
    }
}

/// What the files declare, and the errors that may have hidden more.
fn contents(files: &[&Survey]) -> String {
    let describe = |Survey { file, .. }: &&Survey| {
        let names = if file.known.is_empty() { "no type".to_owned() } else { file.some_names() };
        let errors: String = file.log.iter().take(5).map(|line| format!("\n{line}")).collect();
        format!("\n{} declares {names}{errors}", file.file)
    };
    files.iter().map(describe).collect()
}
