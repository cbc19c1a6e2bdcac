//! One plan for all variants of an enum, as choosing a plan for each record is ten times as slow.
//!
//! Packing zeroes the bytes of the variants that are not in use, and unpacking does not read them.
//! So if each byte has one place on the other side whatever the variant, no tag has to be looked at.

use std::sync::Arc;

use super::compile::of_byte_map;
use super::plan::{Action, Plan};

const MAX_RECORD_BYTES: usize = 32 << 10;

/// Enums within enums can have far more members than bytes.
pub(super) const MAX_MEMBERS: usize = 1 << 12;

/// For each byte of either side, its place on the other.
struct Places {
    in_source: Vec<Option<usize>>,
    in_destination: Vec<Option<usize>>,
    has_switch: bool,
}

/// The plans there and back, without checks, for one from packed records that looks at tags.
pub(super) fn for_all_variants(plan: &Plan) -> Option<(Arc<Plan>, Arc<Plan>)> {
    let Plan { src_size, dst_size, .. } = *plan;
    if src_size.max(dst_size) > MAX_RECORD_BYTES {
        return None;
    }
    let mut places = Places {
        in_source: vec![None; dst_size],
        in_destination: vec![None; src_size],
        has_switch: false,
    };
    (places.add(plan, 0, 0) && places.has_switch).then(|| {
        (of_byte_map(&places.in_source, src_size), of_byte_map(&places.in_destination, dst_size))
    })
}

impl Places {
    /// Fails if the plan does more than move bytes, or gives one a second place.
    fn add(&mut self, plan: &Plan, src: usize, dst: usize) -> bool {
        plan.steps.iter().all(|step| {
            let (src, dst) = (src + step.src, dst + step.dst);
            match &step.action {
                Action::Zero { .. } => true,
                Action::Swap { .. } | Action::Resize { .. } => false,
                Action::Copy { len } => (src..src + len).zip(dst..).all(|(src, dst)| {
                    *self.in_source[dst].get_or_insert(src) == src
                        && *self.in_destination[src].get_or_insert(dst) == dst
                }),
                Action::Repeat { body, count } => (0..*count).all(|index| {
                    self.add(body, src + index * body.src_size, dst + index * body.dst_size)
                }),
                Action::Switch(switch) => {
                    self.has_switch = true;
                    switch.cases.iter().all(|(_, case)| self.add(case, src, dst))
                }
            }
        })
    }
}
