//! Whether two arrays are indexed alike. Equal bytes are not enough: `[3][4]` is not `[4][3]`.

use crate::layout::{Layout, Shape};

#[derive(PartialEq)]
enum Element {
    Record,
    Vector,
    Scalar,
}

/// Whether both are arrays, and neither is the other with some of its dimensions flattened.
pub(super) fn differ(host: &Layout, kernel: &Layout) -> bool {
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
    // Rows within the larger element are compared as its members or lanes are.
    let element = ours.size().max(theirs.size());
    let [host_rows, kernel_rows] = [host, kernel].map(row_sizes);
    let cuts_an_element =
        |row: &usize| !row.is_multiple_of(element) && !element.is_multiple_of(*row);
    let is_flattening_of = |rows: &[usize], others: &[usize]| {
        rows.iter().all(|row| *row <= element || others.contains(row))
    };
    host_rows.iter().chain(&kernel_rows).any(cuts_an_element)
        || !(is_flattening_of(&host_rows, &kernel_rows)
            || is_flattening_of(&kernel_rows, &host_rows))
}

fn kind(element: &Layout) -> Element {
    match (element.shape(), element.number()) {
        (Shape::Record(..), _) => Element::Record,
        (_, Some(number)) if number.lanes() > 1 => Element::Vector,
        _ => Element::Scalar,
    }
}

/// The bytes of the whole array, of its rows and so on, down to one element.
fn row_sizes(array: &Layout) -> Vec<usize> {
    let inner = |layout: &&Layout| match layout.shape() {
        Shape::Array(element, _) => Some(element.clone()),
        _ => None,
    };
    std::iter::successors(Some(array.clone()), |layout| inner(&layout))
        .map(|layout| layout.size())
        .collect()
}
