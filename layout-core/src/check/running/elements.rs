//! The elements of a host's copy, against those that a kernel's pointer leads to.

use crate::check::call::is_record;
use crate::check::fit::{Fit, Wanted};
use crate::check::report::problems::Gap;
use crate::error::Result;
use crate::model::layout::{Extent, Layout, NamedPart, Shape};
use crate::model::types::{Number, Scalar};

pub(super) enum Meeting {
    Compared(Fit),
    /// One side has bytes for the other's data.
    RawBytes,
    Open(Gap<'static>),
}

/// For a copy of `size` bytes that starts `offset` bytes after the parameter's first element.
pub(super) fn compare(host: &Layout, size: usize, offset: i64, wanted: &Wanted) -> Result<Meeting> {
    let kernel = &wanted.layout;
    let (Ok(our_stride @ 1..), Ok(their_stride @ 1..)) =
        (i64::try_from(host.size()), i64::try_from(kernel.size()))
    else {
        return Ok(Meeting::Compared(Fit::of_type(host, wanted)));
    };

    // A sub-buffer may start within the host's element.
    if offset < 0 {
        let within = (our_stride - offset.rem_euclid(our_stride)) % our_stride;
        return match only_part(host, within as usize, kernel.size()) {
            _ if within == 0 => whole_elements(host, wanted),
            Some(part) => whole_elements(&part.layout, wanted),
            None => Ok(Meeting::Open(Gap::BetweenElements)),
        };
    }

    // A copy may be of some members.
    let within = (offset % their_stride) as usize;
    if size > 0
        && size < kernel.size()
        && let Some(part) = only_part(kernel, within, size)
        && part.layout.size() < kernel.size()
        && (!is_record(host)
            || within > 0
            || (part.extent != Extent::Members && part.layout.size() == host.size()))
    {
        return whole_elements(host, &Wanted::known(&wanted.name, part.layout, true));
    }

    // Fewer bytes than one number has are no image of it.
    if offset == 0 && (1..kernel.size()).contains(&size) && host.is_byte() && is_scalar(kernel) {
        return Ok(Meeting::Compared(Fit::of_type(host, wanted)));
    }

    let meeting = whole_elements(host, wanted)?;
    let is_aligned = within == 0 || (!is_record(host) && offset % our_stride == 0);
    Ok(match meeting {
        Meeting::Compared(Fit::Exact) if !is_aligned => Meeting::Open(Gap::BetweenElements),
        meeting => meeting,
    })
}

fn whole_elements(host: &Layout, wanted: &Wanted) -> Result<Meeting> {
    let kernel = &wanted.layout;
    let lanes = |ours: Number, theirs: Number| -> Result<Fit> {
        let theirs = Wanted::known(&wanted.name, Layout::of_number(theirs)?, true);
        Ok(Fit::of_type(&Layout::of_number(ours)?, &theirs))
    };

    // Rows of numbers that hold whole elements are just numbers.
    let innermost = host.dimensions().0;
    let is_flat = host.size() > kernel.size() || kernel.data_size() == kernel.size();
    let host = if is_flat && host.size().is_multiple_of(kernel.size()) { innermost } else { host };

    let fit = match (host.is_byte(), kernel.is_byte(), sole_lane(host), sole_lane(kernel)) {
        // Plain numbers for vectors or structs that are made of them.
        (.., Some(ours), Some(theirs))
            if is_scalar(host) && !is_scalar(kernel) && ours.size() == theirs.size() =>
        {
            let fit = lanes(ours, theirs)?;
            if kernel.data_size() < kernel.size() && fit.cause().is_none_or(|it| it.rule.is_some())
            {
                return Ok(Meeting::Open(Gap::NumbersForGaps));
            }
            fit
        }
        // The reverse, also for a struct of arrays or vectors that the kernel takes one at a time.
        (.., Some(ours), Some(theirs))
            if !is_scalar(host) && ours.size() == theirs.size() && is_made_of(host, kernel) =>
        {
            lanes(ours, theirs)?
        }
        (true, ..) if kernel.size() > 1 => return Ok(Meeting::RawBytes),
        (_, true, ..) if is_record(host) => return Ok(Meeting::RawBytes),
        (_, true, ..) if host.size() > 1 => return Ok(Meeting::Open(Gap::ReadAsBytes)),
        _ if is_scalar(host) && is_record(kernel) && kernel.size().is_multiple_of(host.size()) => {
            Fit::of_type(&Layout::array(host.clone(), kernel.size() / host.size())?, wanted)
        }
        _ => Fit::of_type(host, wanted),
    };
    Ok(Meeting::Compared(fit))
}

fn only_part(layout: &Layout, offset: usize, size: usize) -> Option<NamedPart> {
    let whole = NamedPart { name: String::new(), layout: layout.clone(), extent: Extent::One };
    let [part] = whole.parts_at(offset, size).try_into().ok()?;
    Some(part)
}

/// The number that all of its lanes, elements and members are.
fn sole_lane(layout: &Layout) -> Option<Number> {
    /// A union of unions has more than its size.
    const MAX_MEMBERS: usize = 1 << 16;

    match layout.shape() {
        Shape::Number(number) if number.scalar() != Scalar::Bool => Some(number.lane()),
        Shape::Array(element, _) => sole_lane(element),
        Shape::Record(_, _, members)
            if layout.unfolded_members() < MAX_MEMBERS && !layout.origin().is_partial =>
        {
            let mut lanes = members.iter().map(|member| sole_lane(&member.layout));
            let first = lanes.next()??;
            lanes.all(|lane| lane == Some(first)).then_some(first)
        }
        _ => None,
    }
}

/// Whether the host's element is several of the kernel's numbers or vectors, with no gap.
fn is_made_of(host: &Layout, kernel: &Layout) -> bool {
    fn is_whole_vectors(layout: &Layout, size: usize) -> bool {
        match layout.shape() {
            Shape::Record(_, _, members) => {
                members.iter().all(|it| is_whole_vectors(&it.layout, size))
            }
            Shape::Array(element, _) if is_scalar(element) => layout.size().is_multiple_of(size),
            Shape::Array(element, _) => is_whole_vectors(element, size),
            _ => layout.size() == size,
        }
    }

    let is_vector = matches!(kernel.shape(), Shape::Number(_)) && host.size() > kernel.size();
    host.data_size() == host.size()
        && (is_scalar(kernel) || (is_vector && is_whole_vectors(host, kernel.size())))
}

fn is_scalar(layout: &Layout) -> bool {
    matches!(layout.shape(), Shape::Number(number) if number.lanes() == 1)
}
