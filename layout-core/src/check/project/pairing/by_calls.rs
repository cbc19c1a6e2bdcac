//! Where a host's calls and the pairs of types bear on each other.

use std::collections::HashSet;

use super::{Pair, Pairing, Records};
use crate::check::project::calls::Arguments;
use crate::check::report::problems::{Problem, RunProblem};
use crate::check::report::{OpenKernel, Report};
use crate::clang::calls::Targets;
use crate::clang::survey::Named;
use crate::model::layout::Layout;

impl<'a> Pairing<'a> {
    /// Pairs `theirs` with the struct that a call sends for it. Returns whether there is one.
    pub(super) fn pair_by_call(&mut self, theirs: &'a Named) -> bool {
        let sent = self.by_value.iter().find(|(_, kernel)| is_declaration_of(theirs, kernel));
        let Some(&(host, _)) = sent else { return false };
        let name = host.to_string();
        let whole = self.hosts.iter().find_map(|file| {
            let ours = file.called(&name).into_iter().find(|ours| is_declaration_of(ours, host))?;
            Some(file.layout(self.libclang, ours))
        });
        let whole = whole.unwrap_or_else(|| Ok(host.clone()));
        self.seen.paired_by_calls.insert(theirs.identity);
        self.add(&name, (whole, host.origin().location.as_ref()), &theirs.name, Some(theirs));
        true
    }

    pub(super) fn compare_calls(&mut self, arguments: &Arguments, targets: &Targets) {
        // Where a call has made the pair, a difference is the call's mistake too.
        let by_name =
            self.pairs.iter().filter(|it| !self.seen.paired_by_calls.contains(&it.position));
        let keys = |it: &Pair| {
            Some((Records::key(&it.host), Records::key(it.kernel.iter().flatten().next()?)))
        };
        let paired: HashSet<_> = by_name.filter_map(keys).collect();
        let Report { calls, warnings, .. } = &mut self.report;
        calls.open = arguments
            .compare(&|ours, theirs| paired.contains(&(Records::key(ours), Records::key(theirs))));

        if self.options.in_run.is_in_project {
            calls.kernels = self.kernel.signatures.iter().map(OpenKernel::of).collect();
        }
        if !self.options.in_run.may_compare_nothing {
            let unused = targets.unused(&self.options.wrappers);
            warnings.extend(unused.map(|name| RunProblem::UnusedWrapper.of(name)));
        }
    }
}

fn is_declaration_of(ty: &Named, layout: &Layout) -> bool {
    ty.first_layout.as_ref().is_ok_and(|own| Records::key(own) == Records::key(layout))
}
