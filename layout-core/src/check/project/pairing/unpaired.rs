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
        let (kernel, alike) = (&theirs.evidence(), &self.alike(theirs));
        let problem = TypeProblem::Unpaired { name: &theirs.name, kernel, alike };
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
        let judged = sized.take(MAX_TRIED).filter_map(|ours| Some((compared(ours, theirs)?, ours)));
        let mut alike = Vec::from_iter(judged.filter(|(report, _)| report.findings.is_empty()));
        let fewest = alike.iter().map(|(report, _)| report.warnings.len()).min();

        let mut seen = HashSet::new();
        alike.sort_by_key(|(_, ours)| !ours.is_typedef);
        alike.retain(|(it, ours)| {
            Some(it.warnings.len()) == fewest && seen.insert((&ours.file, ours.identity))
        });
        alike.iter().map(|(_, ours)| ours.qualified_name.clone()).collect()
    }

    pub(super) fn no_such_type(&self, name: &str) -> Error {
        error!(Build, "the host has no type `{name}`{}", contents(&self.hosts))
            .help("check the name, and the -I and -D options")
    }

    pub(super) fn no_pair(&self) -> Error {
        let kernel = &self.kernel.file;
        let calls = self.report.calls.open.iter().map(|run| run.calls.len()).sum();
        if calls > 0 && self.report.coverage.unpaired.is_empty() && kernel.log.is_empty() {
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
            self.report.warnings.iter().filter(|warning| warning.kind == FindingKind::Unpaired);
        let lines: String = unpaired.take(8).map(|warning| format!("\n{warning}")).collect();
        let files = contents(&self.hosts) + &contents(&[self.kernel]);
        error!(Build, "no struct has the same name on both sides{lines}{files}").help(
            "pair them with --pair HOST=KERNEL, or with --type HOST=KERNEL to check only those",
        )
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
