//! What a running program gave to a kernel, against that kernel's parameters.

mod elements;
mod verdict;

use std::collections::BTreeMap;

use verdict::{Comparison, Verdict};

use super::fit::{Doubt, Wanted};
use super::report::problems::{CallProblem, Gap, LaunchProblem, Problem};
use super::report::{Finding, Grade, Launches, Report, Rule};
use crate::error::Result;
use crate::model::arguments::Passing;
use crate::model::call::Parameter;
use crate::model::layout::Layout;
use crate::model::sighting::{Argument, Direction, HostObject, Launched, Passed};

/// What the parameter at an index holds or points to. The layout names members to look for.
pub(crate) type WantedAt<'a> = &'a dyn Fn(usize, Option<&Layout>) -> Result<Result<Wanted, Doubt>>;

/// A kernel that was launched, with its host's layouts restored.
pub(crate) struct Running<'a> {
    name: &'a str,
    by_index: BTreeMap<usize, Vec<Gift<'a>>>,
}

/// One thing that a parameter got, and each type that it may have.
struct Gift<'a> {
    passed: &'a Passed,
    objects: Vec<(&'a HostObject, Layout)>,
}

impl<'a> Running<'a> {
    /// Equal layouts become one, so that a type is measured once for all kernels.
    pub fn all(kernels: &'a [Launched]) -> Vec<Self> {
        let mut layouts = std::collections::HashMap::new();
        let mut all = Vec::new();

        for Launched { name, passed } in kernels {
            let mut by_index: BTreeMap<usize, Vec<Gift>> = BTreeMap::new();
            for passed in passed {
                let mut objects = Vec::new();
                for object in &passed.sighting.objects {
                    let layout =
                        layouts.entry(&object.layout).or_insert_with(|| object.layout.restored());
                    objects.extend(layout.clone().map(|layout| (object, layout)));
                }
                by_index.entry(passed.index).or_default().push(Gift { passed, objects });
            }
            all.push(Self { name, by_index });
        }
        all
    }

    pub fn name(&self) -> &str {
        self.name
    }

    /// The host's types that will be compared with the parameter at `index`.
    pub fn types_for(&self, index: usize) -> impl Iterator<Item = &Layout> {
        let gifts = self.by_index.get(&index).into_iter().flatten();
        gifts.flat_map(|gift| &gift.objects).map(|(_, layout)| layout.dimensions().0)
    }

    pub fn compare(
        &self,
        parameters: &[Parameter],
        wanted: WantedAt,
        report: &mut Report,
    ) -> Result<()> {
        for (&index, gifts) in &self.by_index {
            let Some(parameter) = parameters.get(index) else {
                let problem =
                    CallProblem::NoSuchParameter { index: index as i64, count: parameters.len() };
                report.add_to_calls(problem.of(self.name), &gifts[0]);
                continue;
            };

            let path = format!("{}.{}", self.name, parameter.name);
            let comparison = Comparison { path: &path, parameter, index, wanted };
            let is_read = gifts.iter().any(|gift| gift.is(Direction::Out));

            let mut verdicts = Vec::new();
            for gift in gifts.iter().filter(|gift| !(is_read && gift.is(Direction::Mapped))) {
                let verdict = comparison.of(gift)?;
                for finding in verdict.findings() {
                    report.add_to_calls(finding.clone(), gift);
                }
                verdicts.push(verdict);
            }

            let is_filled =
                parameter.passing == Some(Passing::Value) || gifts.iter().any(Gift::has_data);
            report.count(is_filled, &verdicts);
        }
        report.launches_mut().launched.push(self.name.to_owned());
        Ok(())
    }

    /// For a kernel whose parameters are not known.
    pub fn leave_uncompared(&self, gap: Gap, report: &mut Report) {
        let filled = self.by_index.values().filter(|gifts| gifts.iter().any(Gift::has_data));

        report.launches_mut().not_compared += filled.count();
        report.launches_mut().launched.push(self.name.to_owned());
        // A zero or a handle may be wrong for it too.
        if let Some(first) = self.by_index.values().flatten().next() {
            report.add_to_calls(LaunchProblem::NotCompared { gap, takes: "" }.of(self.name), first);
        }
    }
}

impl Gift<'_> {
    fn is(&self, direction: Direction) -> bool {
        matches!(self.passed.argument, Argument::Copy(own, _) if own == direction)
    }

    fn has_data(&self) -> bool {
        matches!(self.passed.argument, Argument::Value | Argument::Copy(..))
    }
}

impl Report {
    fn launches_mut(&mut self) -> &mut Launches {
        self.launches.get_or_insert_default()
    }

    fn add_to_calls(&mut self, finding: Finding, gift: &Gift) {
        self.calls.add(Finding { host_location: gift.passed.sighting.line.clone(), ..finding });
    }

    fn count(&mut self, is_filled: bool, verdicts: &[Verdict]) {
        let findings = verdicts.iter().flat_map(Verdict::findings);
        let has = |rule| findings.clone().any(|finding| finding.rule == Some(rule));
        let has_error = findings.clone().any(|finding| finding.grade() == Grade::Error);

        if !has_error && has(Rule::NotCompared) {
            self.launches_mut().not_compared += 1;
        } else if has_error
            || (is_filled && verdicts.iter().any(|it| matches!(it, Verdict::Compared(_))))
        {
            self.launches_mut().compared += 1;
            self.launches_mut().as_raw_bytes += usize::from(has(Rule::RawBytes));
            self.calls.compared += 1;
        } else {
            self.launches_mut().not_filled += 1;
        }
    }
}
