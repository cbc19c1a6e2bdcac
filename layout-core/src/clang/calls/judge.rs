//! Holding each call against the parameter that it sets.

use std::collections::HashMap;

use super::sent::{Sent, Source};
use super::{Call, Targets};
use crate::check::{Given, Passing, misreadings};
use crate::clang::signatures::{Parameter, Signature};
use crate::layout::{Layout, Shape};
use crate::report::{Finding, FindingKind, OpenCall, OpenCalls, Rule, Target, Verdict, counted};
use crate::types::Scalar;

pub(in crate::clang) struct Judge<'a> {
    runs: Vec<(Target, Vec<&'a Call>)>,
    signatures: HashMap<&'a str, &'a Signature>,
}

/// A host's struct that a call sends for a kernel's.
pub(in crate::clang) struct ByValue<'a> {
    pub host: &'a Layout,
    pub kernel: &'a Layout,
}

/// What is wrong with a call, before it is given its places.
struct Remark {
    kind: FindingKind,
    expected: String,
    found: String,
    message: String,
    fix: String,
    rule: Option<Rule>,
}

enum Outcome {
    Fits,
    Remark(Remark),
    /// Why it cannot be told.
    Open(&'static str),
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
        for (target, calls) in &self.runs {
            let only =
                target.kernels.first().filter(|_| target.is_complete && target.kernels.len() == 1);
            let Some(signature) = only.and_then(|name| self.signatures.get(name.as_str())) else {
                continue;
            };
            for call in calls {
                let parameter = call
                    .index
                    .and_then(|index| signature.parameters.get(usize::try_from(index).ok()?));
                if let Some(Sent { source: Source::Data { layout: host, .. }, .. }) = &call.sent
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

    /// `are_twins` says whether the comparison of two types covers a call that sends one for the other.
    pub fn verdicts(&self, are_twins: &dyn Fn(&Layout, &Layout) -> bool) -> Vec<OpenCalls> {
        let mut on_line: HashMap<(&str, usize), usize> = HashMap::new();
        let mut all = Vec::new();
        for (target, calls) in &self.runs {
            let signatures = Vec::from_iter(
                target.kernels.iter().filter_map(|name| self.signatures.get(name.as_str())),
            );
            let mut open = Vec::new();
            for call in calls {
                let earlier = on_line.entry((&call.location.file, call.location.line)).or_default();
                *earlier += 1;
                open.push(OpenCall {
                    line: call.location.line,
                    position: *earlier,
                    obstacle: obstacle(call).map(str::to_owned),
                    whatever_the_kernel: call
                        .sent
                        .as_ref()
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

fn is_record(layout: &Layout) -> bool {
    matches!(layout.shape(), Shape::Record(..))
}

fn obstacle(call: &Call) -> Option<&'static str> {
    match call {
        Call { sent: None, .. } => Some("it does not compile, or is in a template"),
        Call { index: None, .. } => Some("its index is not known"),
        _ => None,
    }
}

fn verdict(
    call: &Call,
    signature: &Signature,
    are_twins: &dyn Fn(&Layout, &Layout) -> bool,
) -> Verdict {
    let parameter =
        call.index.and_then(|index| signature.parameters.get(usize::try_from(index).ok()?));
    let outcome = match (call.index.zip(call.sent.as_ref()), parameter) {
        (None, _) => Outcome::Open(obstacle(call).unwrap_or_default()),
        _ if signature.has_errors => Outcome::Open("its kernel's parameters do not compile"),
        (Some((index, _)), None) => Outcome::Remark(no_such_parameter(index, signature)),
        (Some((_, sent)), Some(parameter)) => {
            let outcome = compare(sent, parameter, are_twins);
            match (misread(sent), &outcome) {
                (
                    Some(Remark { rule: Some(_), .. }),
                    Outcome::Remark(Remark { rule: None, .. }),
                )
                | (None, _) => outcome,
                (Some(remark), _) => Outcome::Remark(remark),
            }
        }
    };
    // The host may build the file with other macros too, and this handle may be from that build.
    let is_conditional = signature
        .first_conditional
        .zip(call.index)
        .is_some_and(|(first, index)| first as i64 <= index);
    let outcome = match outcome {
        Outcome::Remark(remark) if is_conditional && remark.rule.is_none() => {
            Outcome::Remark(Remark {
                message: format!("{}, unless it is built with other macros", remark.message),
                rule: Some(Rule::ConditionalParameter),
                ..remark
            })
        }
        other => other,
    };
    let (finding, obstacle) = match outcome {
        Outcome::Fits => (None, None),
        Outcome::Open(reason) => (None, Some(reason.to_owned())),
        Outcome::Remark(remark) => {
            let path = parameter.map_or(signature.name.clone(), |parameter| {
                format!("{}.{}", signature.name, parameter.name)
            });
            let place = parameter.map_or(&signature.location, |parameter| &parameter.location);
            (Some(Box::new(remark.at(call, &path).at(place.as_ref()))), None)
        }
    };
    let file = signature.location.as_ref().map_or(String::new(), |location| location.file.clone());
    Verdict { kernel: signature.name.clone(), file, finding, obstacle }
}

fn no_such_parameter(index: i64, signature: &Signature) -> Remark {
    let count = counted(signature.parameters.len(), "parameter");
    Remark {
        kind: FindingKind::Missing,
        message: format!("the call sets argument {index}, but the kernel has {count}"),
        expected: format!("a parameter {index}"),
        found: count,
        fix: "count from 0, and remove the call if its parameter is gone".to_owned(),
        rule: None,
    }
}

/// What is wrong with a call for any kernel.
fn misread(sent: &Sent) -> Option<Remark> {
    let (name, layout) = match &sent.source {
        Source::Data { layout, variable: Some(name) } => (name, layout),
        Source::HandleAsPointer => {
            let message =
                "the call passes a handle as its pointer, and the driver reads what that points to";
            return Some(Remark::new(
                FindingKind::Kind,
                "a handle",
                "its address",
                message,
                "pass the handle's address, with `&`",
            ));
        }
        _ => return None,
    };
    let size = sent.size.filter(|size| *size != layout.size())?;
    let (sent, held) = (counted(size, "byte"), counted(layout.size(), "byte"));
    let message = format!("the call sends {sent} from `{name}`, whose type `{layout}` has {held}");
    let fix = format!("give `{name}` the parameter's type, and pass `sizeof({name})`");
    let rule = (size < layout.size()).then_some(Rule::PartialValue);
    Some(Remark { rule, ..Remark::new(FindingKind::Size, &sent, &held, &message, &fix) })
}

fn compare(
    sent: &Sent,
    parameter: &Parameter,
    are_twins: &dyn Fn(&Layout, &Layout) -> bool,
) -> Outcome {
    let Some(passing) = parameter.passing else {
        return Outcome::Open("its parameter is of a kind that is not compared");
    };
    let given = match &sent.source {
        // Both are a null pointer and a size.
        Source::Null
            if passing == Passing::Buffer
                && sent.size.is_none_or(|size| size == sent.handle_size) =>
        {
            Some(Given::Null)
        }
        Source::Null => Some(Given::Local),
        Source::Handle(given) => Some(*given),
        Source::Data { .. } => Some(Given::Value),
        Source::HandleAsPointer | Source::Unknown => None,
    };
    let described = match &sent.source {
        Source::Data { layout, .. } => format!("`{layout}`"),
        Source::Null => "a null pointer".to_owned(),
        _ => given.map_or("an unknown type".to_owned(), |given| given.to_string()),
    };
    let declared = format!("`{}`", parameter.type_name);
    let mismatch = |kind, sent: &str, takes: &str, fix: &str| {
        Outcome::Remark(Remark::new(
            kind,
            sent,
            takes,
            &format!("the call sends {sent}, but the kernel takes {takes}"),
            fix,
        ))
    };
    if given.is_some_and(|given| !passing.takes(given)) {
        return mismatch(
            FindingKind::Kind,
            &described,
            &declared,
            &format!("check the index; this parameter needs {}", in_c(passing)),
        );
    }
    let wanted_size = match (passing, &parameter.layout) {
        (Passing::Local, _) if sent.size == Some(0) => {
            return mismatch(
                FindingKind::Size,
                "0 bytes",
                &declared,
                "local memory needs at least one byte",
            );
        }
        (Passing::Local, _) => {
            return given
                .map_or(Outcome::Open("the type of its value is not known"), |_| Outcome::Fits);
        }
        (Passing::Value, Some(layout)) => layout.size(),
        (Passing::Value, None) => return Outcome::Open("its parameter's type cannot be read"),
        _ => sent.handle_size,
    };
    let Some(size) = sent.size else { return Outcome::Open("its size is not known") };
    if let (Source::Data { layout, .. }, Some(wanted)) = (&sent.source, &parameter.layout)
        && size == layout.size()
        && are_twins(layout, wanted)
    {
        return Outcome::Fits;
    }
    if size != wanted_size {
        let sent = format!("{} of {described}", counted(size, "byte"));
        let fix = format!("check the index; this parameter needs {}", in_c(passing));
        return mismatch(
            FindingKind::Size,
            &sent,
            &format!("{declared}, which has {wanted_size}"),
            &fix,
        );
    }
    match (&sent.source, &parameter.layout) {
        (Source::Data { layout, .. }, Some(wanted)) => match first_bytes(layout, size)
            .map(|part| misreadings(&part, wanted).into_iter().next())
        {
            None if is_record(layout) => Outcome::Open("it sends a part of a struct"),
            None => mismatch(
                FindingKind::Kind,
                &format!("a part of {described}"),
                &declared,
                "convert the value to the parameter's type",
            ),
            Some(None) => Outcome::Fits,
            Some(Some(cause)) => {
                Outcome::Remark(Remark::of_bytes(&cause, &described, &declared, is_record(wanted)))
            }
        },
        _ if given.is_none() => Outcome::Open("the type of its value is not known"),
        _ => Outcome::Fits,
    }
}

/// The `size` bytes that start at an object of `layout`, if they are whole values.
fn first_bytes(layout: &Layout, size: usize) -> Option<Layout> {
    if size == layout.size() {
        return Some(layout.clone());
    }
    let element = layout.dimensions().0;
    let lane = element.number().and_then(|number| Layout::predicted(&number.scalar().into()).ok());
    let unit = lane.as_ref().unwrap_or(element);
    if unit.size() > 0 && size.is_multiple_of(unit.size()) {
        return Layout::array(unit.clone(), size / unit.size()).ok();
    }
    // The low bytes of an integer come first.
    let scalar = unit.number()?.scalar();
    let narrower = Scalar::integer(size, scalar.is_signed()).filter(|_| !scalar.is_float())?;
    Layout::predicted(&narrower.into()).ok()
}

fn in_c(passing: Passing) -> &'static str {
    match passing {
        Passing::Value => "a variable of its own type, and the size of that",
        Passing::Buffer => "a buffer, as `sizeof(cl_mem), &buffer`",
        Passing::Image => "an image, as `sizeof(cl_mem), &image`",
        Passing::Sampler => "a sampler, as `sizeof(cl_sampler), &sampler`",
        Passing::Local => "a size in bytes, and a null pointer",
    }
}

impl Remark {
    fn new(kind: FindingKind, expected: &str, found: &str, message: &str, fix: &str) -> Self {
        let [expected, found, message, fix] = [expected, found, message, fix].map(str::to_owned);
        Self { kind, expected, found, message, fix, rule: None }
    }

    /// `cause` is from a comparison by bytes.
    fn of_bytes(cause: &Finding, sent: &str, takes: &str, has_members: bool) -> Self {
        let mut message = format!("the call sends {sent}, but the kernel takes {takes}");
        let mut fix = "check the index, and give the variable the parameter's type";
        if has_members {
            message += &format!(": {cause}");
            fix = &cause.fix;
        }
        Self { rule: cause.rule, ..Self::new(cause.kind, sent, takes, &message, fix) }
    }

    fn at(self, call: &Call, path: &str) -> Finding {
        let finding = Finding::new(self.kind, path, self.expected, self.found, self.fix);
        Finding { rule: self.rule, ..finding.said(self.message).on_host_at(Some(&call.location)) }
    }
}
