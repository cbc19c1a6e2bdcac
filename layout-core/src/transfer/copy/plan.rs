//! What a copy between two layouts does to one record.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::checks::{Checks, Switch};
use super::integer::Integer;
use super::shuffle::Shuffle;

/// Turns a record of `src_size` bytes into one of `dst_size`.
///
/// Executors rely on this: every step reads within the source record and writes within the
/// destination record. It holds because steps come from validated layouts.
pub(crate) struct Plan {
    pub src_size: usize,
    pub dst_size: usize,
    /// In the order of their destinations, which do not overlap. They cover the whole
    /// destination unless the plan is [`Reach::MembersOnly`].
    pub(super) steps: Vec<Step>,
    pub(super) reach: Reach,
    pub checks: Arc<Checks>,
    /// How far every byte moves, if all move alike and none changes.
    pub(super) shift: Option<isize>,
    pub(super) shuffle: OnceLock<Option<Shuffle>>,
}

/// Which bytes a plan may touch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reach {
    /// It may load the source's padding without using it, and it zeroes the destination's.
    WholeRecords,
    /// As `WholeRecords` for the destination, but the source has skipped fields.
    SourceMembersOnly,
    /// The destination has skipped fields.
    MembersOnly,
}

#[derive(Clone)]
pub(super) struct Step {
    pub src: usize,
    pub dst: usize,
    pub action: Action,
}

#[derive(Clone)]
pub(super) enum Action {
    Copy {
        len: usize,
    },
    Zero {
        len: usize,
    },
    /// Reverses the bytes of each of `count` numbers.
    Swap {
        width: usize,
        count: usize,
    },
    /// Moves an integer between the host's and the device's pointer width.
    Resize {
        from: Integer,
        to: Integer,
    },
    /// Runs another plan over an array, or once over a large inner record.
    Repeat {
        body: Arc<Plan>,
        count: usize,
    },
    /// Runs the plan that the tag chooses. Each covers the whole of an enum with data.
    Switch(Arc<Switch<Plan>>),
}

impl Step {
    pub fn dst_range(&self) -> Range<usize> {
        let len = match &self.action {
            Action::Copy { len } | Action::Zero { len } => *len,
            Action::Swap { width, count } => width * count,
            Action::Resize { to, .. } => to.width,
            Action::Repeat { body, count } => body.dst_size * count,
            Action::Switch(switch) => switch.cases.first().map_or(0, |(_, case)| case.dst_size),
        };
        self.dst..self.dst + len
    }

    pub fn is_zero(&self) -> bool {
        matches!(self.action, Action::Zero { .. })
    }

    /// How far this step moves its bytes, if it moves them all alike and changes none.
    pub fn shift(&self) -> Option<isize> {
        let own = self.dst as isize - self.src as isize;
        match &self.action {
            Action::Copy { .. } => Some(own),
            Action::Repeat { body, count } if *count == 1 || body.src_size == body.dst_size => {
                Some(own + body.shift?)
            }
            Action::Switch(switch) => {
                switch.cases.iter().all(|(_, case)| case.shift == Some(0)).then_some(own)
            }
            _ => None,
        }
    }

    /// Takes `next` into this step, if it goes on where this one ends on both sides.
    pub fn absorb(&mut self, next: &Self) -> bool {
        let len = self.dst_range().len();
        if next.dst != self.dst + len || (next.src != self.src + len && !self.is_zero()) {
            return false;
        }
        match (&mut self.action, &next.action) {
            (Action::Copy { len }, Action::Copy { len: more })
            | (Action::Zero { len }, Action::Zero { len: more }) => *len += more,
            (Action::Swap { width, count }, Action::Swap { width: same, count: more })
                if width == same =>
            {
                *count += more
            }
            _ => return false,
        }
        true
    }
}

impl Plan {
    /// The action, if a single one covers the whole record on both sides.
    pub(super) fn uniform_action(&self) -> Option<&Action> {
        match &self.steps[..] {
            [step]
                if self.src_size == self.dst_size
                    && step.src == 0
                    && step.dst_range() == (0..self.dst_size) =>
            {
                Some(&step.action)
            }
            _ => None,
        }
    }

    /// Whether this is `memcpy`, apart from any checks.
    pub fn is_plain_copy(&self) -> bool {
        matches!(self.uniform_action(), Some(Action::Copy { .. }))
    }

    /// Whether every value stays where and as it is, so that only padding could change.
    pub fn keeps_places(&self) -> bool {
        self.src_size == self.dst_size && self.shift == Some(0)
    }

    pub fn has_checks(&self) -> bool {
        !self.checks.is_empty()
    }

    /// For each byte of the destination, the source byte that it takes, or `None` for zero.
    /// There is no such map for a plan that computes, must spare some bytes, or passes `limit`.
    pub fn byte_map(&self, limit: usize) -> Option<Vec<Option<usize>>> {
        if self.reach != Reach::WholeRecords || self.dst_size > limit {
            return None;
        }
        let mut map = vec![None; self.dst_size];
        self.fill_map(&mut map, 0).then_some(map)
    }

    fn fill_map(&self, map: &mut [Option<usize>], base: usize) -> bool {
        self.steps.iter().all(|step| {
            let (bytes, src) = (&mut map[step.dst_range()], base + step.src);
            let width = match &step.action {
                Action::Zero { .. } => return true,
                Action::Resize { .. } | Action::Switch(_) => return false,
                Action::Repeat { body, .. } => {
                    let mut elements = bytes.chunks_mut(body.dst_size).enumerate();
                    return elements.all(|(index, element)| {
                        body.fill_map(element, src + index * body.src_size)
                    });
                }
                Action::Copy { .. } => 1,
                Action::Swap { width, .. } => *width,
            };
            // Widths are powers of two, so this reverses each group of `width` bytes.
            bytes
                .iter_mut()
                .enumerate()
                .for_each(|(index, byte)| *byte = Some(src + (index ^ (width - 1))));
            true
        })
    }
}
