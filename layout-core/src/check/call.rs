//! What one call sends, against what one parameter takes.

use super::fit::{Fit, Wanted};
use super::report::problems::{CallProblem, Problem};
use crate::model::arguments::{Obstacle, Passing};
use crate::model::call::{Parameter, Sent, Source};
use crate::model::layout::{Layout, Shape};
use crate::model::types::Scalar;

/// Whether a host's type and a kernel's are compared as a pair, which covers a call that sends one for
/// the other.
pub(super) type ArePaired<'a> = &'a dyn Fn(&Layout, &Layout) -> bool;

pub(super) enum Outcome<'a> {
    Fits,
    Wrong(CallProblem<'a>),
    Open(Obstacle),
}

/// What is wrong with a call for any kernel.
pub(super) fn misread(sent: &Sent) -> Option<CallProblem<'_>> {
    match (&sent.source, sent.size, &sent.rest_of_array) {
        (_, Some(size), Some(rest)) if size > rest.bytes => {
            Some(CallProblem::PastArray { start: &rest.start, size, held: rest.bytes })
        }
        (Source::HandleAsPointer, ..) => Some(CallProblem::HandleAsPointer),
        (Source::HandleAsSharedMemory, ..) => Some(CallProblem::HandleAsSharedMemory),
        (Source::Data { layout, variable: Some(name) }, Some(size), _) if size != layout.size() => {
            Some(CallProblem::VariableSize { name, layout, size })
        }
        _ => None,
    }
}

pub(super) fn compare<'a>(
    sent: &'a Sent,
    parameter: &'a Parameter,
    are_paired: ArePaired,
) -> Outcome<'a> {
    // A wrong size for the variable says the most, unless it is no error and would hide one.
    match (misread(sent), against_parameter(sent, parameter, are_paired)) {
        (Some(own), Outcome::Wrong(other)) if own.rule().is_some() && other.rule().is_none() => {
            Outcome::Wrong(other)
        }
        (Some(own), _) => Outcome::Wrong(own),
        (None, outcome) => outcome,
    }
}

fn against_parameter<'a>(
    sent: &'a Sent,
    parameter: &'a Parameter,
    are_paired: ArePaired,
) -> Outcome<'a> {
    let Some(passing) = parameter.passing else { return Outcome::Open(Obstacle::OtherParameter) };
    let (given, takes) = (sent.given_for(passing), parameter.type_name.as_str());

    let cannot_hold_pointer = matches!(sent.source, Source::Pointer | Source::SharedMemory)
        && parameter.layout.as_ref().is_some_and(|wanted| wanted.size() < sent.handle_size);
    if cannot_hold_pointer
        || given.is_some_and(|given| !matches!(Fit::of_sort(given, passing), Fit::Exact))
    {
        return Outcome::Wrong(CallProblem::OtherSort { sent: &sent.source, takes, passing });
    }
    if let (Some(image), Some(wanted)) = (sent.image_type, &parameter.image_type)
        && image != wanted
    {
        return Outcome::Wrong(CallProblem::OtherImage { sent: image, takes });
    }

    let if_size_fits =
        if given.is_some() { Outcome::Fits } else { Outcome::Open(Obstacle::UnknownType) };
    let wanted_size = match (passing, &parameter.layout) {
        (Passing::Local, _) if sent.size == Some(0) => {
            return Outcome::Wrong(CallProblem::NoLocalMemory { takes });
        }
        (Passing::Local, _) => return if_size_fits,
        (Passing::Value, Some(layout)) => layout.size(),
        (Passing::Value, None) => return Outcome::Open(Obstacle::UnreadableParameter),
        _ => sent.handle_size,
    };

    let Some(size) = sent.size else { return Outcome::Open(Obstacle::UnknownSize) };
    match (&sent.source, &parameter.layout) {
        (Source::Data { layout, .. }, Some(wanted))
            if size == layout.size() && are_paired(layout, wanted) =>
        {
            Outcome::Fits
        }
        (sent, _) if size != wanted_size => Outcome::Wrong(CallProblem::OtherSize {
            sent,
            size,
            takes,
            wanted: wanted_size,
            passing,
        }),
        (Source::Data { layout, .. }, Some(wanted)) => compare_bytes(layout, wanted, takes),
        _ => if_size_fits,
    }
}

/// For a call that sends as many bytes from an object of the layout `sent` as `wanted` has.
pub(super) fn compare_bytes<'a>(
    sent: &'a Layout,
    wanted: &'a Layout,
    takes: &'a str,
) -> Outcome<'a> {
    let Some(part) = first_bytes(sent, wanted.size()) else {
        if is_record(sent) {
            return Outcome::Open(Obstacle::PartOfStruct);
        }
        return Outcome::Wrong(CallProblem::PartOfNumber { sent, takes });
    };

    match Fit::of_type(&part, &Wanted::known(&wanted.to_string(), wanted.clone(), false)).cause() {
        Some(cause) => Outcome::Wrong(CallProblem::Misfit {
            sent,
            takes,
            wanted,
            cause: Box::new(cause.clone()),
        }),
        None => Outcome::Fits,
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

pub(super) fn is_record(layout: &Layout) -> bool {
    matches!(layout.shape(), Shape::Record(..))
}
