//! The verdicts on a host's calls that set arguments.
//!
//! A call may be for kernels of several files, each of which has a check of its own. So a check says
//! what it has found for its kernels, and the calls are settled once all checks have.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use super::{Finding, Report};
use crate::model::arguments::PossibleKernels;
use crate::text::words::{counted, listed};

/// What came of a host's calls that set arguments. Each argument of a functor counts as one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Calls {
    /// How many were held against their parameters.
    pub compared: usize,
    /// The others.
    pub not_compared: Vec<UncomparedCall>,
    /// The errors. A path is a kernel and its parameter, or the host's function if those are not known.
    pub findings: Vec<Finding>,
    /// What may be wrong.
    pub warnings: Vec<Finding>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) open: Vec<OpenCalls>,
}

/// A call that could not be held against a parameter.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct UncomparedCall {
    /// The host's file.
    pub file: String,
    /// The line, counted from 1.
    pub line: usize,
    /// Why not.
    pub reason: String,
    /// The kernels that it may be for, as far as they are known.
    pub kernels: Vec<String>,
}

/// Calls with one handle, not settled yet.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct OpenCalls {
    pub file: String,
    pub target: PossibleKernels,
    pub calls: Vec<OpenCall>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct OpenCall {
    pub line: usize,
    /// Among the calls on that line.
    pub position: usize,
    /// Why it can be compared with no kernel.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub obstacle: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub whatever_the_kernel: Option<Box<Finding>>,
    /// For those of its kernels that this check has.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub verdicts: Vec<Verdict>,
}

/// On one call, for one kernel. It fits if there is neither a finding nor an obstacle.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Verdict {
    pub kernel: String,
    /// The kernel's.
    pub file: String,
    pub finding: Option<Box<Finding>>,
    pub obstacle: Option<String>,
}

/// One call, with what all checks say. Each number is the position of a report.
struct Gathered<'a> {
    run: &'a OpenCalls,
    first: (usize, &'a OpenCall),
    own_finding: Option<(usize, &'a Finding)>,
    verdicts: Vec<(usize, &'a Verdict)>,
}

impl Calls {
    /// How many there are.
    pub fn total(&self) -> usize {
        self.compared + self.not_compared.len()
    }

    /// Whether settling them would give a verdict on any.
    #[cfg_attr(not(feature = "clang"), allow(dead_code))]
    pub(crate) fn has_verdict(open: &[OpenCalls]) -> bool {
        let mut calls = open.iter().flat_map(|run| &run.calls);
        calls.any(|call| {
            call.whatever_the_kernel.is_some()
                || call.verdicts.iter().any(|verdict| verdict.obstacle.is_none())
        })
    }
}

impl Report {
    /// Settles the calls of checks on one device. Each goes to the first report that has its kernel.
    #[doc(hidden)]
    pub fn settle_calls(reports: &mut [&mut Self]) {
        let open =
            Vec::from_iter(reports.iter_mut().map(|report| std::mem::take(&mut report.calls.open)));
        let mut positions = HashMap::new();
        let mut all: Vec<Gathered> = Vec::new();
        for (report, run) in open
            .iter()
            .enumerate()
            .flat_map(|(report, runs)| runs.iter().map(move |run| (report, run)))
        {
            let known: &mut HashMap<(usize, usize), usize> =
                positions.entry((&run.file, &run.target)).or_default();
            for call in &run.calls {
                let position = *known.entry((call.line, call.position)).or_insert(all.len());
                if position == all.len() {
                    all.push(Gathered {
                        run,
                        first: (report, call),
                        own_finding: None,
                        verdicts: Vec::new(),
                    });
                }
                let gathered = &mut all[position];
                gathered.own_finding = gathered
                    .own_finding
                    .or(call.whatever_the_kernel.as_deref().map(|found| (report, found)));
                gathered.verdicts.extend(call.verdicts.iter().map(|verdict| (report, verdict)));
            }
        }
        all.iter().for_each(|call| call.settle(reports));
        for report in reports.iter_mut().filter(|report| !report.calls.not_compared.is_empty()) {
            let (compared, total) = (report.calls.compared, counted(report.calls.total(), "call"));
            report.notes.push(format!("compared {compared} of {total} that set arguments; `--format json` lists the others"));
        }
    }
}

impl Gathered<'_> {
    fn settle(&self, reports: &mut [&mut Report]) {
        let is_error = |finding: &Finding| finding.rule.is_none();
        if let Some((report, error)) = self.shown(is_error) {
            reports[report].calls.compared += 1;
            reports[report].calls.findings.push(error);
            return;
        }
        if let Some((report, warning)) = self.shown(|finding| !is_error(finding)) {
            reports[report].calls.warnings.push(warning);
        }
        let Some(reason) = self.obstacle() else {
            // One kernel file may have several checks, as with other macros.
            let is_again = |(_, verdict): &&(usize, &Verdict)| {
                self.verdicts.first().is_some_and(|(_, first)| {
                    (&first.kernel, &first.file) == (&verdict.kernel, &verdict.file)
                })
            };
            let owners = BTreeSet::from_iter(
                self.verdicts.iter().filter(is_again).map(|(report, _)| *report),
            );
            return owners.into_iter().for_each(|report| reports[report].calls.compared += 1);
        };
        let owner = self.verdicts.first().map_or(self.first.0, |(report, _)| *report);
        reports[owner].calls.not_compared.push(UncomparedCall {
            file: self.run.file.clone(),
            line: self.first.1.line,
            reason,
            kernels: self.run.target.kernels.iter().cloned().collect(),
        });
    }

    /// A finding of the wanted sort that holds whichever way the program takes.
    fn shown(&self, is_wanted: impl Fn(&Finding) -> bool) -> Option<(usize, Finding)> {
        let finding_for = |kernel: &String| self.finding_for(kernel, &is_wanted);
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
        for (report, verdict) in
            self.verdicts.iter().filter(|(_, verdict)| verdict.kernel == kernel)
        {
            files.insert(&verdict.file);
            if let Some(finding) = verdict.finding.as_deref().filter(|finding| is_wanted(finding)) {
                files_with_finding.insert(&verdict.file);
                first.get_or_insert_with(|| (*report, finding.clone()));
            }
        }
        first.filter(|_| files == files_with_finding)
    }

    fn obstacle(&self) -> Option<String> {
        let target = &self.run.target;
        let is_checked =
            |kernel: &String| self.verdicts.iter().any(|(_, verdict)| verdict.kernel == *kernel);
        let is_wrong = |(_, verdict): &(usize, &Verdict)| {
            verdict.finding.as_ref().is_some_and(|finding| finding.rule.is_none())
        };
        let reason = if let Some(obstacle) = &self.first.1.obstacle {
            obstacle
        } else if !target.is_complete {
            "its kernel is not known"
        } else if !target.kernels.iter().all(is_checked) {
            "its kernel is in none of the checked files"
        } else if self.verdicts.iter().any(is_wrong) {
            "it fits only some of the kernels that it may be for"
        } else {
            self.verdicts.iter().find_map(|(_, verdict)| verdict.obstacle.as_deref())?
        };
        Some(reason.to_owned())
    }
}
