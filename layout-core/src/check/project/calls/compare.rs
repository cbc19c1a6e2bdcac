//! What one call sends, against what one parameter takes.

use crate::check::misreadings;
use crate::check::report::{Finding, FindingKind, Rule};
use crate::clang::calls::{Call, Obstacle, Sent, Source};
use crate::clang::signatures::{Parameter, Signature};
use crate::model::arguments::Passing;
use crate::model::layout::{Layout, Shape};
use crate::model::types::Scalar;
use crate::text::words::counted;

/// Whether a host's type and a kernel's are compared as a pair, which covers a call that sends one for
/// the other.
pub(super) type AreTwins<'a> = &'a dyn Fn(&Layout, &Layout) -> bool;

/// What is wrong with a call, before it is given its places.
pub(super) struct Remark {
    kind: FindingKind,
    expected: String,
    found: String,
    pub message: String,
    fix: String,
    pub rule: Option<Rule>,
}

pub(super) enum Outcome {
    Fits,
    Remark(Remark),
    Open(Obstacle),
}

pub(super) fn no_such_parameter(index: i64, signature: &Signature) -> Remark {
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
pub(super) fn misread(sent: &Sent) -> Option<Remark> {
    if let (Some(rest), Some(size)) = (&sent.rest_of_array, sent.size)
        && size > rest.bytes
    {
        let (sent, held) = (counted(size, "byte"), counted(rest.bytes, "byte"));
        let message =
            format!("the call sends {sent} from `{}`, but the array ends after {held}", rest.start);
        let fix = "check the subscript, the size and the array's length";
        return Some(Remark::new(FindingKind::Size, &sent, &held, &message, fix));
    }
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

pub(super) fn compare(sent: &Sent, parameter: &Parameter, are_twins: AreTwins) -> Outcome {
    let Some(passing) = parameter.passing else {
        return Outcome::Open("its parameter is of a kind that is not compared");
    };
    let given = sent.given_for(passing);
    let declared = format!("`{}`", parameter.type_name);
    let fix = format!("check the index; this parameter needs {}", in_c(passing));
    let cannot_hold_pointer = matches!(sent.source, Source::Pointer | Source::SharedMemory { .. })
        && parameter.layout.as_ref().is_some_and(|wanted| wanted.size() < sent.handle_size);
    if cannot_hold_pointer || given.is_some_and(|given| !passing.takes(given)) {
        return mismatch(FindingKind::Kind, &sent.source.to_string(), &declared, &fix);
    }
    if let (Some(image), Some(wanted)) = (sent.image_type, &parameter.image_type)
        && image != wanted
    {
        let fix = "check the index, and create an image of the parameter's dimensions";
        return mismatch(FindingKind::Kind, &format!("an `{image}`"), &declared, fix);
    }
    let if_size_fits = match given {
        Some(_) => Outcome::Fits,
        None => Outcome::Open("the type of its value is not known"),
    };
    let wanted_size = match (passing, &parameter.layout) {
        (Passing::Local, _) if sent.size == Some(0) => {
            let fix = "local memory needs at least one byte";
            return mismatch(FindingKind::Size, "0 bytes", &declared, fix);
        }
        (Passing::Local, _) => return if_size_fits,
        (Passing::Value, Some(layout)) => layout.size(),
        (Passing::Value, None) => return Outcome::Open("its parameter's type cannot be read"),
        _ => sent.handle_size,
    };
    let Some(size) = sent.size else { return Outcome::Open("its size is not known") };
    match (&sent.source, &parameter.layout) {
        (Source::Data { layout, .. }, Some(wanted))
            if size == layout.size() && are_twins(layout, wanted) =>
        {
            Outcome::Fits
        }
        _ if size != wanted_size => {
            let sent = format!("{} of {}", counted(size, "byte"), sent.source);
            mismatch(
                FindingKind::Size,
                &sent,
                &format!("{declared}, which has {wanted_size}"),
                &fix,
            )
        }
        (Source::Data { layout, .. }, Some(wanted)) => compare_bytes(layout, wanted, &declared),
        _ => if_size_fits,
    }
}

/// For a call that sends as many bytes from an object of `layout` as `wanted` has.
fn compare_bytes(layout: &Layout, wanted: &Layout, declared: &str) -> Outcome {
    let Some(part) = first_bytes(layout, wanted.size()) else {
        if is_record(layout) {
            return Outcome::Open("it sends a part of a struct");
        }
        let fix = "convert the value to the parameter's type";
        return mismatch(FindingKind::Kind, &format!("a part of `{layout}`"), declared, fix);
    };
    let Some(cause) = misreadings(&part, wanted).into_iter().next() else { return Outcome::Fits };
    let fix = "check the index, and give the variable the parameter's type";
    let mut remark = Remark::mismatch(cause.kind, &format!("`{layout}`"), declared, fix);
    remark.rule = cause.rule;
    if is_record(wanted) {
        remark.message += &format!(": {cause}");
        remark.fix = cause.fix;
    }
    Outcome::Remark(remark)
}

fn mismatch(kind: FindingKind, sent: &str, takes: &str, fix: &str) -> Outcome {
    Outcome::Remark(Remark::mismatch(kind, sent, takes, fix))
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

    fn mismatch(kind: FindingKind, sent: &str, takes: &str, fix: &str) -> Self {
        let message = format!("the call sends {sent}, but the kernel takes {takes}");
        Self::new(kind, sent, takes, &message, fix)
    }

    pub fn is_error(&self) -> bool {
        self.rule.is_none()
    }

    pub fn at(self, call: &Call, path: &str) -> Finding {
        let finding = Finding::new(self.kind, path, self.expected, self.found, self.fix);
        Finding { rule: self.rule, ..finding.said(self.message).on_host_at(Some(&call.location)) }
    }
}

pub(super) fn is_record(layout: &Layout) -> bool {
    matches!(layout.shape(), Shape::Record(..))
}
