//! One item of a CUDA launch's array, against the kernel's parameters. The driver reads as many bytes
//! through it as the parameter has, and checks nothing.

use std::cmp::Ordering::{Equal, Greater, Less};

use super::call::{ArePaired, Outcome, compare_bytes, is_record};
use super::fit::{Fit, Wanted};
use super::report::problems::CallProblem;
use crate::model::arguments::{Obstacle, Passing};
use crate::model::call::{InLaunch, Parameter, Sent, Source};
use crate::model::layout::Layout;
use crate::model::layout::names::of_member;

pub(super) fn compare<'a>(
    sent: &'a Sent,
    item: &'a InLaunch,
    index: usize,
    parameters: &'a [Parameter],
    are_paired: ArePaired,
) -> Outcome<'a> {
    if item.count < parameters.len() && index + 1 >= item.count {
        return Outcome::Wrong(CallProblem::TooFew { count: item.count, wanted: parameters.len() });
    }
    let Some(parameter) = parameters.get(index) else {
        return if item.count == 0 { Outcome::Fits } else { Outcome::Open(Obstacle::Surplus) };
    };

    match (compare_type(sent, item, parameter, are_paired), item.name.as_deref()) {
        (Outcome::Fits | Outcome::Wrong(CallProblem::RawBytes { .. }), Some(name))
            if is_named_for_another(name, parameter, parameters) =>
        {
            Outcome::Wrong(CallProblem::NamedForAnother { name })
        }
        (outcome, _) => outcome,
    }
}

/// No type shows that a width and a height are swapped.
fn is_named_for_another(name: &str, own: &Parameter, all: &[Parameter]) -> bool {
    // Hosts often mark a device's memory so.
    let plain = |name: &str| of_member(name.strip_prefix("d_").unwrap_or(name));
    let has_name = |parameter: &Parameter| plain(&parameter.name) == plain(name);
    !has_name(own) && all.iter().any(has_name)
}

fn compare_type<'a>(
    sent: &'a Sent,
    item: &'a InLaunch,
    parameter: &'a Parameter,
    are_paired: ArePaired,
) -> Outcome<'a> {
    let takes = parameter.type_name.as_str();
    let Some(passing) = parameter.passing else { return Outcome::Open(Obstacle::OtherParameter) };

    match (&sent.source, passing, &parameter.layout) {
        (Source::Unknown, ..) => Outcome::Open(Obstacle::UnknownType),
        (_, Passing::Value, None) => Outcome::Open(Obstacle::UnreadableParameter),
        (Source::Texture, Passing::Image, _) => Outcome::Fits,
        (Source::DevicePointer(element), Passing::Buffer, _) => {
            match element.as_ref().zip(parameter.element.as_ref()) {
                Some((ours, theirs)) => compare_elements(ours, theirs, takes, are_paired),
                None => Outcome::Fits,
            }
        }
        (Source::Data { layout, .. }, Passing::Value, Some(wanted)) => {
            compare_value(sent, layout, item, wanted, takes, are_paired)
        }
        (Source::Data { layout, .. }, ..) | (_, Passing::Value, Some(layout))
            if may_hold_address(layout) =>
        {
            Outcome::Open(Obstacle::IntegerForHandle)
        }
        // Such as a class that owns a `CUdeviceptr`.
        (Source::Data { layout, .. }, ..) if is_record(layout) && layout.size() >= 8 => {
            Outcome::Open(Obstacle::PartOfStruct)
        }
        _ => Outcome::Wrong(CallProblem::Mistyped { sent: &sent.source, takes }),
    }
}

fn compare_value<'a>(
    sent: &'a Sent,
    layout: &'a Layout,
    item: &'a InLaunch,
    wanted: &'a Layout,
    takes: &'a str,
    are_paired: ArePaired,
) -> Outcome<'a> {
    let (size, name) = (wanted.size(), item.name.as_deref());
    let rest = sent.rest_of_array.as_ref().map(|rest| rest.bytes);

    match layout.size().cmp(&size) {
        Equal if are_paired(layout, wanted) => Outcome::Fits,
        Equal => compare_bytes(layout, wanted, takes),
        // The driver reads on into the next elements, or only the start of an array or a struct.
        Less if rest.is_some_and(|rest| rest >= size) => compare_bytes(layout, wanted, takes),
        Greater if layout.number().is_none() => compare_bytes(layout, wanted, takes),
        Less if rest.is_none() && name.is_none() && !is_scalar(wanted) => {
            Outcome::Open(Obstacle::UnknownSize)
        }
        Greater if !is_float(layout) && !is_float(wanted) => {
            let name = name.unwrap_or("the argument");
            Outcome::Wrong(CallProblem::VariableSize { name, layout, size })
        }
        _ => Outcome::Wrong(CallProblem::Mistyped { sent: &sent.source, takes }),
    }
}

fn compare_elements<'a>(
    ours: &'a Layout,
    theirs: &'a Layout,
    takes: &'a str,
    are_paired: ArePaired,
) -> Outcome<'a> {
    if are_paired(ours, theirs) || (theirs.is_byte() && !is_record(ours)) {
        return Outcome::Fits;
    }
    if ours.is_byte() || theirs.is_byte() {
        return Outcome::Wrong(CallProblem::RawBytes { sent: ours, takes });
    }

    // A host often has a vector's lanes.
    let lane = |it: &Layout| Layout::predicted(&it.dimensions().0.number()?.scalar().into()).ok();
    let is_flat = |it: &Layout, other: &Layout| {
        is_scalar(it) || (it.number().is_none() && it.size().is_multiple_of(other.size()))
    };
    let (given, wanted) = match (lane(ours), lane(theirs)) {
        (Some(given), Some(wanted)) if is_flat(ours, theirs) || is_flat(theirs, ours) => {
            (given, wanted)
        }
        (Some(_), Some(_)) => (ours.clone(), theirs.clone()),
        _ if is_record(ours) => (ours.clone(), theirs.clone()),
        _ => return Outcome::Open(Obstacle::UnknownType),
    };

    match Fit::of_type(&given, &Wanted::known(&theirs.to_string(), wanted, false)).cause() {
        Some(cause) => Outcome::Wrong(CallProblem::OtherElements {
            sent: ours,
            takes,
            cause: Box::new(cause.clone()),
        }),
        None => Outcome::Fits,
    }
}

fn is_float(layout: &Layout) -> bool {
    layout.number().is_some_and(|number| number.scalar().is_float())
}

fn may_hold_address(layout: &Layout) -> bool {
    layout.size() == 8 && !is_float(layout) && is_scalar(layout)
}

fn is_scalar(layout: &Layout) -> bool {
    layout.number().is_some_and(|it| it.lanes() == 1)
}
