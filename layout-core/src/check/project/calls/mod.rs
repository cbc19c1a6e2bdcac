//! Comparing each of a host's calls with the parameter that it sets.

mod parameters;
mod settle;

use std::collections::HashMap;

pub(super) use settle::compares_any;
pub use settle::settle_calls;

use crate::check::call::{ArePaired, Outcome, compare, is_record, misread};
use crate::check::launch_array;
use crate::check::report::problems::{CallProblem, Guess, Problem};
use crate::check::report::{Finding, ForKernel, OpenCall, OpenCalls};
use crate::clang::calls::{Call, Run, Targets};
use crate::clang::signatures::Signature;
use crate::model::arguments::Obstacle;
use crate::model::call::{Sent, Source};
use crate::model::layout::{Layout, Location};
use crate::source::lexer;

/// The calls of a check's hosts, and the kernels of its file.
pub(super) struct Arguments<'a> {
    runs: Vec<Run<'a>>,
    signatures: HashMap<&'a str, &'a Signature>,
}

impl<'a> Arguments<'a> {
    pub fn new(targets: &Targets<'a>, wrappers: &[String], signatures: &'a [Signature]) -> Self {
        let signatures =
            signatures.iter().map(|signature| (signature.name.as_str(), signature)).collect();
        Self { runs: targets.calls(wrappers), signatures }
    }

    /// What the calls send, and the kernels take, by value.
    pub fn values(&self) -> Vec<&'a Layout> {
        let sent =
            self.runs.iter().flat_map(|run| &run.calls).filter_map(|call| match &call.sent {
                Ok(Sent { source: Source::Data { layout, .. }, .. }) => Some(layout),
                _ => None,
            });
        let parameters = self.signatures.values().flat_map(|signature| &signature.parameters);
        sent.chain(parameters.filter_map(|parameter| parameter.layout.as_ref())).collect()
    }

    /// Each struct of the host's with the kernel's, from the calls that can be for only one kernel.
    pub fn structs_by_value(&self) -> Vec<(&'a Layout, &'a Layout)> {
        let mut found = Vec::new();
        for Run { target, calls, .. } in &self.runs {
            let is_sure = target.is_complete && target.kernels.len() == 1;
            let signature = target.kernels.first().and_then(|name| self.signatures.get(&**name));
            let (true, Some(signature)) = (is_sure, signature) else { continue };

            for call in calls {
                if let Ok(Sent { source: Source::Data { layout: host, .. }, .. }) = &call.sent
                    && let Some(parameter) = call.index.and_then(|at| signature.parameter(at))
                {
                    found.extend(parameter.layout.iter().map(|kernel| (host, kernel)));
                }
            }
        }
        found.retain(|(host, kernel)| is_record(host) && is_record(kernel));
        found
    }

    pub fn compare(&self, are_paired: ArePaired) -> Vec<OpenCalls> {
        // A call that two hosts include gets the same position from both, and so is settled once.
        let mut on_line: HashMap<(usize, &str, usize), usize> = HashMap::new();
        let mut all = Vec::new();
        for Run { host, target, calls } in &self.runs {
            let signatures = target.kernels.iter().filter_map(|name| self.signatures.get(&**name));
            let mut open = Vec::new();
            for call in calls {
                let earlier =
                    on_line.entry((*host, &call.location.file, call.location.line)).or_default();
                *earlier += 1;
                let own_problem = call.sent.as_ref().ok().and_then(misread);
                let own =
                    own_problem.map(|it| it.of(&call.caller).on_host_at(Some(&call.location)));
                let for_kernels = signatures.clone().map(|it| for_kernel(call, it, are_paired));
                open.push(OpenCall {
                    location: Location::clone(&call.location),
                    caller: call.caller.clone(),
                    position: *earlier,
                    index: call.index.and_then(|index| index.try_into().ok()),
                    evidence: evidence(call),
                    obstacle: call.setting().err(),
                    whatever_the_kernel: own.map(Box::new),
                    for_kernels: for_kernels.collect(),
                });
            }
            let file = calls[0].location.file.clone();
            all.push(OpenCalls { file, target: target.clone(), calls: open });
        }
        all
    }
}

fn for_kernel(call: &Call, signature: &Signature, are_paired: ArePaired) -> ForKernel {
    let (finding, obstacle) = match outcome(call, signature, are_paired) {
        Outcome::Fits => (None, None),
        Outcome::Open(obstacle) => (None, Some(obstacle)),
        Outcome::Wrong(problem) => (Some(Box::new(finding(&problem, call, signature))), None),
    };
    let file = signature.location.as_ref().map_or(String::new(), |location| location.file.clone());
    let one = call.index.and_then(|index| signature.parameter(index));
    let taking = one.map_or(&signature.parameters[..], std::slice::from_ref);
    let takes = Vec::from_iter(taking.iter().map(|it| it.type_name.as_str())).join(", ");
    ForKernel { kernel: signature.name.clone(), file, takes, finding, obstacle }
}

/// Facts where there are any, so that no change of format shows. Otherwise the tokens of its line.
fn evidence(call: &Call) -> String {
    let index = call.index.map_or("?".to_owned(), |index| index.to_string());
    match &call.sent {
        Ok(sent) => format!("{index}: {}", sent.evidence()),
        Err(_) => format!("{index}: {}", lexer::words(&call.location.text).join(" ")),
    }
}

fn outcome<'a>(call: &'a Call, signature: &'a Signature, are_paired: ArePaired) -> Outcome<'a> {
    let (index, sent) = match call.setting() {
        Ok(setting) => setting,
        Err(obstacle) => return Outcome::Open(obstacle),
    };
    if signature.has_errors {
        return Outcome::Open(Obstacle::BrokenKernel);
    }
    if let (Some(item), Ok(index)) = (&sent.in_launch, usize::try_from(index)) {
        return launch_array::compare(sent, item, index, &signature.parameters, are_paired);
    }
    let count = signature.parameters.len();
    match signature.parameter(index) {
        Some(parameter) => compare(sent, parameter, are_paired),
        None => Outcome::Wrong(CallProblem::NoSuchParameter { index, count }),
    }
}

fn finding(problem: &CallProblem, call: &Call, signature: &Signature) -> Finding {
    let (path, location) = match call.index.and_then(|index| signature.parameter(index)) {
        Some(parameter) => (format!("{}.{}", signature.name, parameter.name), &parameter.location),
        None => (signature.name.clone(), &signature.location),
    };
    let finding =
        problem.of(&path).on_host_at(Some(&call.location)).in_kernel_at(location.as_ref());

    // The host may build the file with other macros too, and this handle may be from that build.
    if call.index.is_some_and(|index| signature.is_conditional(index)) {
        finding.resting_on(Guess::SameMacros)
    } else {
        finding
    }
}
