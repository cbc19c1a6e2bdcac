//! Whether two arrays are indexed alike. Equal bytes are not enough: `[3][4]` is not `[4][3]`.

use std::iter::successors;

use crate::model::layout::{Layout, Shape};

#[derive(PartialEq)]
enum Element {
    Record,
    Vector,
    Scalar,
}

/// Whether both are arrays, and neither is the other with some of its dimensions flattened.
pub(super) fn differ<'a>(mut host: &'a Layout, mut kernel: &'a Layout) -> bool {
    if host.size() == kernel.size() && (first_row(&host).is_some() || first_row(&kernel).is_some())
    {
        host = unwrapped(host);
        kernel = unwrapped(kernel);
    }
    let (ours, host_shape) = host.dimensions();
    let (theirs, kernel_shape) = kernel.dimensions();
    if host_shape.is_empty() || kernel_shape.is_empty() {
        return false;
    }
    if host.size() != kernel.size() {
        return true;
    }
    // Plain bytes may stand for anything, which is a warning of its own.
    let is_byte = |element: &Layout| element.size() == 1 && element.number().is_some();
    if ours.size() != theirs.size()
        && kind(ours) == kind(theirs)
        && !is_byte(ours)
        && !is_byte(theirs)
    {
        return true;
    }
    let element = ours.size().max(theirs.size());
    let cuts_an_element = |row: usize| !row.is_multiple_of(element) && !element.is_multiple_of(row);
    row_sizes(host).chain(row_sizes(kernel)).any(cuts_an_element)
        || !(flattens(host, kernel) || flattens(kernel, host))
}

/// Whether each row of `flat` is a row of `other` too, or a row within its elements. A vector is a
/// row of lanes, so `float4[2]` has the rows of `float[2][4]`, and not those of `float[4][2]`.
fn flattens(flat: &Layout, other: &Layout) -> bool {
    let smallest = other.dimensions().0.size().min(flat.dimensions().0.size());
    let parts = Vec::from_iter(successors(Some(other), first_part).map(Layout::size));
    row_sizes(flat).all(|row| row <= smallest || parts.contains(&row))
}

/// A class whose only member fills it, as a matrix class's array does, stands for that member.
fn unwrapped(layout: &Layout) -> &Layout {
    match layout.members() {
        [only] if only.layout.size() == layout.size() => unwrapped(&only.layout),
        _ => layout,
    }
}

fn kind(element: &Layout) -> Element {
    match (element.shape(), element.number()) {
        (Shape::Record(..), _) => Element::Record,
        (_, Some(number)) if number.lanes() > 1 => Element::Vector,
        _ => Element::Scalar,
    }
}

/// The bytes of the whole array, of its rows and so on, down to one element.
fn row_sizes(array: &Layout) -> impl Iterator<Item = usize> {
    successors(Some(array), first_row).map(Layout::size)
}

fn first_row<'a>(array: &&'a Layout) -> Option<&'a Layout> {
    match array.shape() {
        Shape::Array(element, _) => Some(element),
        _ => None,
    }
}

fn first_part<'a>(layout: &&'a Layout) -> Option<&'a Layout> {
    first_row(layout).or_else(|| Some(&layout.members().first()?.layout))
}
