//! Finding out without names whether a record has members that were not found.
//!
//! Macros can declare members under names that no text shows. But an initialiser without inner
//! braces gives one value to each number, so the length of `(S[]){0, 0, ..}` counts them.

use std::collections::HashSet;

use super::Found;
use crate::model::layout::{Layout, Shape, overlap};

const MAX_NUMBERS: usize = 1 << 14;

/// Whether some record within `layout` has padding, and may have members that were not found.
pub(crate) fn may_hide_members(layout: &Layout) -> bool {
    fn visit(layout: &Layout, seen: &mut HashSet<usize>) -> bool {
        let record = layout.dimensions().0;
        let members = record.named_members();
        seen.insert(record.identity())
            && ((record.origin().is_partial && !record.holes().is_empty())
                || members.iter().any(|member| visit(&member.layout, seen)))
    }
    visit(layout, &mut HashSet::new())
}

/// An expression that is 1 if the type has more numbers than were found. Some cannot be counted.
pub(crate) fn has_more_members(found: &Found) -> Option<String> {
    if found.layout.unfolded_members() > MAX_NUMBERS {
        return None;
    }
    let count = numbers(&found.layout).filter(|count| *count <= MAX_NUMBERS)?;
    let (ty, zeros) = (&found.spelling, "0,".repeat(count + 1));
    Some(format!("sizeof(({ty}[]){{{zeros}}}) == sizeof({ty})"))
}

fn numbers(layout: &Layout) -> Option<usize> {
    let members = layout.named_members();
    match layout.shape() {
        Shape::Number(_) | Shape::Enum(..) => Some(1),
        Shape::Array(element, len) => numbers(element)?.checked_mul(*len),
        // An initialiser reaches only the first member of a union.
        Shape::Record(..) if overlap(&members).is_none() => {
            members.iter().map(|member| numbers(&member.layout)).sum()
        }
        _ => layout.is_pointer().then_some(1),
    }
}
