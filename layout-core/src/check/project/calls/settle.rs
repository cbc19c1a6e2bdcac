//! Settling a host's calls that set arguments.
//!
//! A call may be for kernels of several files, each of which has a check of its own. So a check says
//! what it has found for its kernels, and the calls are settled once all checks have.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::parameters::{Place, doubt_unset};
use crate::check::report::problems::{CallProblem, Problem};
use crate::check::report::{
    Finding, ForKernel, Grade, OpenCall, OpenCalls, Report, UncomparedCall,
};
use crate::model::arguments::Obstacle;
use crate::text::words::{counted, listed};

/// One call, with what all checks say. Each number is the position of a report.
struct Gathered<'a> {
    run: &'a OpenCalls,
    first: (usize, &'a OpenCall),
    own_finding: Option<(usize, &'a Finding)>,
    for_kernels: Vec<(usize, &'a ForKernel)>,
    elsewhere: &'a HashSet<String>,
}

/// Whether settling them would compare any.
pub(in crate::check::project) fn compares_any(open: &[OpenCalls]) -> bool {
    let mut calls = open.iter().flat_map(|run| &run.calls);
    calls.any(|call| {
        call.whatever_the_kernel.is_some()
            || call.for_kernels.iter().any(|outcome| outcome.obstacle.is_none())
    })
}

/// Settles the calls of checks on one device. Each goes to the first report that has its kernel.
/// `elsewhere` has the names of other kernels, which no check has, and which a call may be for.
pub fn settle_calls(reports: &mut [&mut Report], elsewhere: &HashSet<String>) {
    let open =
        Vec::from_iter(reports.iter_mut().map(|report| std::mem::take(&mut report.calls.open)));
    let mut positions = HashMap::new();
    let mut all: Vec<Gathered> = Vec::new();
    for (report, run) in
        open.iter().enumerate().flat_map(|(report, runs)| runs.iter().map(move |run| (report, run)))
    {
        let known: &mut HashMap<(usize, usize), usize> =
            positions.entry((&run.file, &run.target)).or_default();
        for call in &run.calls {
            let position = *known.entry((call.location.line, call.position)).or_insert(all.len());
            if position == all.len() {
                all.push(Gathered {
                    run,
                    first: (report, call),
                    own_finding: None,
                    for_kernels: Vec::new(),
                    elsewhere,
                });
            }
            let gathered = &mut all[position];
            gathered.own_finding = gathered
                .own_finding
                .or(call.whatever_the_kernel.as_deref().map(|found| (report, found)));
            gathered.for_kernels.extend(call.for_kernels.iter().map(|outcome| (report, outcome)));
        }
    }

    let mut compared = HashSet::new();
    for call in &all {
        if call.settle(reports) {
            compared.extend(call.parameters());
        }
    }
    doubt_unset(reports, &compared);

    for report in reports.iter_mut().filter(|report| !report.calls.not_compared.is_empty()) {
        let (compared, total) = (report.calls.compared, counted(report.calls.total(), "call"));
        report.notes.push(format!(
            "compared {compared} of {total} that set arguments; `--format json` lists the others"
        ));
    }
}

impl Gathered<'_> {
    fn parameters(&self) -> impl Iterator<Item = Place<'_>> {
        let kernels = self.for_kernels.iter().map(|(_, outcome)| outcome);
        kernels.filter_map(|it| Some((&*it.file, &*it.kernel, self.first.1.index?)))
    }

    /// Returns whether it was compared.
    fn settle(&self, reports: &mut [&mut Report]) -> bool {
        let gravest_first = [Grade::Error, Grade::Unproven, Grade::Warning];
        let mut shown = None;
        if let Some((report, finding)) =
            gravest_first.into_iter().find_map(|grade| self.shown(grade))
        {
            let calls = &mut reports[report].calls;
            if finding.grade() == Grade::Error {
                calls.compared += 1;
                calls.findings.push(finding);
                return true;
            }
            shown = Some(finding.grade());
            calls.warnings.push(finding);
        }

        let Some(obstacle) = self.obstacle(shown) else {
            // One kernel file may have several checks, as with other macros.
            let is_again = |(_, outcome): &&(usize, &ForKernel)| {
                self.for_kernels.first().is_some_and(|(_, first)| {
                    (&first.kernel, &first.file) == (&outcome.kernel, &outcome.file)
                })
            };
            let owners = BTreeSet::from_iter(
                self.for_kernels.iter().filter(is_again).map(|(report, _)| *report),
            );
            owners.into_iter().for_each(|report| reports[report].calls.compared += 1);
            return true;
        };
        let owner = self.for_kernels.first().map_or(self.first.0, |(report, _)| *report);
        let (calls, call) = (&mut reports[owner].calls, self.first.1);
        calls.not_compared.push(UncomparedCall {
            file: self.run.file.clone(),
            line: call.location.line,
            reason: obstacle.in_words().0.to_owned(),
            kernels: self.run.target.kernels.iter().cloned().collect(),
        });

        // What never runs sends nothing.
        if obstacle != Obstacle::NeverReached {
            let kernels =
                self.for_kernels.iter().map(|(_, it)| format!("{}({})", it.kernel, it.takes));
            let problem = CallProblem::NotCompared {
                obstacle,
                sent: &call.evidence,
                kernels: kernels.collect(),
            };
            let finding = problem.of(&call.caller);
            calls.warnings.push(Finding { host_location: Some(call.location.clone()), ..finding });
        }
        false
    }

    /// A finding of this grade that holds whichever way the program takes.
    fn shown(&self, grade: Grade) -> Option<(usize, Finding)> {
        let is_wanted = |finding: &Finding| finding.grade() == grade;
        let finding_for = |kernel: &String| self.finding_for(kernel, is_wanted);
        let target = &self.run.target;
        let mut sets =
            target.is_complete.then_some(&target.kernels).into_iter().chain(&target.sure);
        let certain = sets.find_map(|kernels| {
            let (report, mut finding) =
                kernels.iter().map(finding_for).collect::<Option<Vec<_>>>()?.into_iter().next()?;
            let others = Vec::from_iter(kernels.iter().skip(1).cloned());
            if !others.is_empty() {
                finding.message = Some(format!(
                    "{}; it does not fit {} either",
                    finding.sentence(),
                    listed(&others)
                ));
            }
            Some((report, finding))
        });
        let own = self.own_finding.filter(|(_, finding)| is_wanted(finding));
        certain.or(own.map(|(report, finding)| (report, finding.clone())))
    }

    /// Several files may have a kernel of this name, and nothing says which is meant. So a finding
    /// counts only if each of them has one.
    fn finding_for(
        &self,
        kernel: &str,
        is_wanted: impl Fn(&Finding) -> bool,
    ) -> Option<(usize, Finding)> {
        let mut files = BTreeSet::new();
        let mut files_with_finding = BTreeSet::new();
        let mut first = None;
        for (report, outcome) in
            self.for_kernels.iter().filter(|(_, outcome)| outcome.kernel == kernel)
        {
            files.insert(&outcome.file);
            if let Some(finding) = outcome.finding.as_deref().filter(|finding| is_wanted(finding)) {
                files_with_finding.insert(&outcome.file);
                first.get_or_insert_with(|| (*report, finding.clone()));
            }
        }
        first.filter(|_| files == files_with_finding && !self.elsewhere.contains(kernel))
    }

    /// `shown` is the grade of the finding that holds for all of its kernels.
    fn obstacle(&self, shown: Option<Grade>) -> Option<Obstacle> {
        let target = &self.run.target;
        let outcomes = || self.for_kernels.iter().map(|(_, outcome)| outcome);
        let is_checked = |kernel: &String| outcomes().any(|outcome| outcome.kernel == *kernel);
        let gravest =
            outcomes().filter_map(|outcome| Some(outcome.finding.as_ref()?.grade())).max();

        if self.first.1.obstacle.is_some() {
            self.first.1.obstacle
        } else if !target.is_complete {
            Some(Obstacle::UnknownKernel)
        } else if !target.kernels.iter().all(is_checked) {
            Some(Obstacle::UncheckedKernel)
        } else if gravest > shown.max(Some(Grade::Warning)) {
            let is_shared = target.kernels.iter().any(|name| self.elsewhere.contains(name));
            Some(if is_shared { Obstacle::SharedName } else { Obstacle::FitsOnlySome })
        } else {
            outcomes().find_map(|outcome| outcome.obstacle)
        }
    }
}
