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
    /// Not empty.
    sightings: Vec<(usize, &'a OpenCall)>,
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
    let open = Vec::from_iter(reports.iter_mut().map(|it| std::mem::take(&mut it.calls.open)));
    let (mut all, mut positions) = (Vec::new(), HashMap::new());

    for (report, runs) in open.iter().enumerate() {
        for run in runs {
            let known: &mut HashMap<_, _> = positions.entry((&run.file, &run.target)).or_default();
            for call in &run.calls {
                let position =
                    *known.entry((call.location.line, call.position)).or_insert_with(|| {
                        all.push(Gathered { run, sightings: Vec::new(), elsewhere });
                        all.len() - 1
                    });
                all[position].sightings.push((report, call));
            }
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
    fn call(&self) -> &OpenCall {
        self.sightings[0].1
    }

    fn for_kernels(&self) -> impl Iterator<Item = (usize, &ForKernel)> {
        self.sightings
            .iter()
            .flat_map(|&(report, call)| call.for_kernels.iter().map(move |it| (report, it)))
    }

    fn parameters(&self) -> impl Iterator<Item = Place<'_>> {
        self.for_kernels().filter_map(|(_, it)| Some((&*it.file, &*it.kernel, self.call().index?)))
    }

    /// Returns whether it was compared.
    fn settle(&self, reports: &mut [&mut Report]) -> bool {
        let gravest_first = [Grade::Error, Grade::Unproven, Grade::Warning];
        let shown = gravest_first.into_iter().find_map(|grade| self.shown(grade));
        let grade = shown.as_ref().map(|(_, finding)| finding.grade());
        if let Some((report, finding)) = shown {
            let calls = &mut reports[report].calls;
            if grade == Some(Grade::Error) {
                calls.compared += 1;
                calls.findings.push(finding);
                return true;
            }
            calls.warnings.push(finding);
        }

        let first = self.for_kernels().next();
        let Some(obstacle) = self.obstacle(grade) else {
            // One kernel file may have several checks, as with other macros.
            let is_first = |it: &ForKernel| {
                first.is_some_and(|(_, own)| (&own.kernel, &own.file) == (&it.kernel, &it.file))
            };
            let owners =
                self.for_kernels().filter(|(_, it)| is_first(it)).map(|(report, _)| report);
            BTreeSet::from_iter(owners).into_iter().for_each(|it| reports[it].calls.compared += 1);
            return true;
        };

        let OpenCall { location, caller, evidence: sent, .. } = self.call();
        let calls = &mut reports[first.map_or(self.sightings[0].0, |(report, _)| report)].calls;
        calls.not_compared.push(UncomparedCall {
            file: self.run.file.clone(),
            line: location.line,
            reason: obstacle.in_words().0.to_owned(),
            kernels: self.run.target.kernels.iter().cloned().collect(),
        });

        // What never runs sends nothing.
        if obstacle != Obstacle::NeverReached {
            let kernels =
                self.for_kernels().map(|(_, it)| format!("{}({})", it.kernel, it.takes)).collect();
            let finding = CallProblem::NotCompared { obstacle, sent, kernels }.of(caller);
            calls.warnings.push(Finding { host_location: Some(location.clone()), ..finding });
        }
        false
    }

    /// A finding of this grade that holds whichever way the program takes.
    fn shown(&self, grade: Grade) -> Option<(usize, Finding)> {
        let target = &self.run.target;
        let mut sets =
            target.is_complete.then_some(&target.kernels).into_iter().chain(&target.sure);
        let certain = sets.find_map(|kernels| {
            let each = kernels.iter().map(|kernel| self.finding_for(kernel, grade));
            let (report, finding) = *each.collect::<Option<Vec<_>>>()?.first()?;

            let (mut finding, others) =
                (finding.clone(), Vec::from_iter(kernels.iter().skip(1).cloned()));
            if !others.is_empty() {
                let (sentence, others) = (finding.sentence(), listed(&others));
                finding.message = Some(format!("{sentence}; it does not fit {others} either"));
            }
            Some((report, finding))
        });

        let mut own = self
            .sightings
            .iter()
            .filter_map(|(at, it)| Some((*at, *it.whatever_the_kernel.clone()?)));
        certain.or_else(|| own.find(|(_, finding)| finding.grade() == grade))
    }

    /// Several files may have a kernel of this name, and nothing says which is meant. So a finding
    /// counts only if each of them has one.
    fn finding_for(&self, kernel: &str, grade: Grade) -> Option<(usize, &Finding)> {
        let all = || self.for_kernels().filter(|(_, outcome)| outcome.kernel == kernel);
        let has_it = |it: &ForKernel| it.finding.as_ref().is_some_and(|it| it.grade() == grade);
        let (report, first) = all().find(|(_, it)| has_it(it))?;

        let files: HashSet<_> =
            all().filter(|(_, it)| has_it(it)).map(|(_, it)| &it.file).collect();
        let is_certain =
            all().all(|(_, it)| files.contains(&it.file)) && !self.elsewhere.contains(kernel);
        is_certain.then_some((report, first.finding.as_deref()?))
    }

    /// `shown` is the grade of the finding that holds for all of its kernels.
    fn obstacle(&self, shown: Option<Grade>) -> Option<Obstacle> {
        let target = &self.run.target;
        let outcomes = || self.for_kernels().map(|(_, outcome)| outcome);
        let is_checked = |kernel: &String| outcomes().any(|outcome| outcome.kernel == *kernel);
        let gravest =
            outcomes().filter_map(|outcome| Some(outcome.finding.as_ref()?.grade())).max();

        if self.call().obstacle.is_some() {
            self.call().obstacle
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
