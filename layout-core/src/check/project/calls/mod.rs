//! Holding each call against the parameter that it sets.

mod compare;

use std::collections::HashMap;

use compare::{AreTwins, Outcome, Remark, compare, is_record, misread, no_such_parameter};

use crate::check::report::{Finding, OpenCall, OpenCalls, Rule, Verdict};
use crate::clang::calls::{Call, Run, Sent, Source, Targets};
use crate::clang::signatures::Signature;
use crate::model::layout::Layout;

pub(super) struct Judge<'a> {
    runs: Vec<Run<'a>>,
    signatures: HashMap<&'a str, &'a Signature>,
}

/// A host's struct that a call sends for a kernel's.
pub(super) struct ByValue<'a> {
    pub host: &'a Layout,
    pub kernel: &'a Layout,
}

impl<'a> Judge<'a> {
    pub fn new(targets: &Targets<'a>, wrappers: &[String], signatures: &'a [Signature]) -> Self {
        let signatures =
            signatures.iter().map(|signature| (signature.name.as_str(), signature)).collect();
        Self { runs: targets.calls(wrappers), signatures }
    }

    /// From the calls that can be for only one kernel.
    pub fn structs_by_value(&self) -> Vec<ByValue<'a>> {
        let mut found = Vec::new();
        for Run { target, calls, .. } in &self.runs {
            let only =
                target.kernels.first().filter(|_| target.is_complete && target.kernels.len() == 1);
            let Some(signature) = only.and_then(|name| self.signatures.get(name.as_str())) else {
                continue;
            };
            for call in calls {
                let parameter = call.index.and_then(|index| signature.parameter(index));
                if let Ok(Sent { source: Source::Data { layout: host, .. }, .. }) = &call.sent
                    && let Some(kernel) = parameter.and_then(|parameter| parameter.layout.as_ref())
                    && is_record(host)
                    && is_record(kernel)
                {
                    found.push(ByValue { host, kernel });
                }
            }
        }
        found
    }

    pub fn verdicts(&self, are_twins: AreTwins) -> Vec<OpenCalls> {
        // A call that two hosts include gets the same position from both, and so is settled once.
        let mut on_line: HashMap<(usize, &str, usize), usize> = HashMap::new();
        let mut all = Vec::new();
        for Run { host, target, calls } in &self.runs {
            let signatures = Vec::from_iter(
                target.kernels.iter().filter_map(|name| self.signatures.get(name.as_str())),
            );
            let mut open = Vec::new();
            for call in calls {
                let earlier =
                    on_line.entry((*host, &call.location.file, call.location.line)).or_default();
                *earlier += 1;
                open.push(OpenCall {
                    line: call.location.line,
                    position: *earlier,
                    obstacle: call.setting().err().map(str::to_owned),
                    whatever_the_kernel: call
                        .sent
                        .as_ref()
                        .ok()
                        .and_then(misread)
                        .map(|remark| Box::new(remark.at(call, &call.caller))),
                    verdicts: signatures
                        .iter()
                        .map(|signature| verdict(call, signature, are_twins))
                        .collect(),
                });
            }
            all.push(OpenCalls {
                file: calls[0].location.file.clone(),
                target: target.clone(),
                calls: open,
            });
        }
        all
    }
}

fn verdict(call: &Call, signature: &Signature, are_twins: AreTwins) -> Verdict {
    let file = signature.location.as_ref().map_or(String::new(), |location| location.file.clone());
    let mut verdict =
        Verdict { kernel: signature.name.clone(), file, finding: None, obstacle: None };
    match outcome(call, signature, are_twins) {
        Outcome::Fits => {}
        Outcome::Open(reason) => verdict.obstacle = Some(reason.to_owned()),
        Outcome::Remark(remark) => {
            verdict.finding = Some(Box::new(finding(remark, call, signature)))
        }
    }
    verdict
}

fn outcome(call: &Call, signature: &Signature, are_twins: AreTwins) -> Outcome {
    let (index, sent) = match call.setting() {
        Ok(setting) => setting,
        Err(obstacle) => return Outcome::Open(obstacle),
    };
    if signature.has_errors {
        return Outcome::Open("its kernel's parameters do not compile");
    }
    let Some(parameter) = signature.parameter(index) else {
        return Outcome::Remark(no_such_parameter(index, signature));
    };
    // A wrong size for the variable says the most, unless it is a warning and would hide an error.
    match (misread(sent), compare(sent, parameter, are_twins)) {
        (Some(own), Outcome::Remark(other)) if !own.is_error() && other.is_error() => {
            Outcome::Remark(other)
        }
        (Some(own), _) => Outcome::Remark(own),
        (None, outcome) => outcome,
    }
}

fn finding(mut remark: Remark, call: &Call, signature: &Signature) -> Finding {
    // The host may build the file with other macros too, and this handle may be from that build.
    if remark.is_error() && call.index.is_some_and(|index| signature.is_conditional(index)) {
        remark.message += ", unless it is built with other macros";
        remark.rule = Some(Rule::ConditionalParameter);
    }
    match call.index.and_then(|index| signature.parameter(index)) {
        Some(parameter) => {
            let path = format!("{}.{}", signature.name, parameter.name);
            remark.at(call, &path).at(parameter.location.as_ref())
        }
        None => remark.at(call, &signature.name).at(signature.location.as_ref()),
    }
}
