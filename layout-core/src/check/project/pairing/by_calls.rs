//! Where a host's calls and the pairs of types bear on each other.

use std::collections::HashSet;

use super::{Pairing, Records};
use crate::check::project::calls::Arguments;
use crate::check::report::OpenKernel;
use crate::check::report::problems::{Problem, RunProblem};
use crate::clang::calls::Targets;
use crate::clang::survey::Named;
use crate::model::layout::Layout;

impl<'a> Pairing<'a> {
    /// Pairs `theirs` with the struct that a call sends for it. Returns whether there is one.
    pub(super) fn pair_by_call(&mut self, theirs: &'a Named) -> bool {
        let sent = self.by_value.iter().find(|sent| is_declaration_of(theirs, sent.kernel));
        let Some(host) = sent.map(|sent| sent.host) else { return false };
        let name = host.to_string();
        let whole = self.hosts.iter().find_map(|file| {
            let ours = file.called(&name).into_iter().find(|ours| is_declaration_of(ours, host))?;
            Some(file.layout(self.libclang, ours))
        });
        let whole = whole.unwrap_or_else(|| Ok(host.clone()));
        self.paired_by_calls.push(theirs.identity);
        self.add(&name, (whole, host.origin().location.as_ref()), &theirs.name, Some(theirs));
        true
    }

    pub(super) fn compare_calls(&mut self, arguments: &Arguments, targets: &Targets) {
        // Where a call has made the pair, a difference is the call's mistake too.
        let by_name =
            self.result.pairs.iter().filter(|pair| !self.paired_by_calls.contains(&pair.position));
        let paired: HashSet<_> = by_name
            .filter_map(|pair| {
                Some((Records::key(&pair.host), Records::key(pair.kernel.as_ref()?.as_ref().ok()?)))
            })
            .collect();
        self.result.calls = arguments
            .compare(&|host, kernel| paired.contains(&(Records::key(host), Records::key(kernel))));
        if self.options.in_run.is_in_project {
            self.result.kernels = self.kernel.signatures.iter().map(OpenKernel::of).collect();
        }
        for wrapper in targets
            .unused(&self.options.wrappers)
            .filter(|_| !self.options.in_run.may_compare_nothing)
        {
            self.result.warnings.push(RunProblem::UnusedWrapper.of(wrapper));
        }
    }
}

fn is_declaration_of(ty: &Named, layout: &Layout) -> bool {
    ty.first_layout.as_ref().is_ok_and(|own| Records::key(own) == Records::key(layout))
}
