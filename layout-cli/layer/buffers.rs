//! Which of the host's copies meet which parameters in a buffer.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use crate::sights::Sight;
use crate::watch::{Argument, Direction, Fact, Parameter, lock};

/// Of more copies or uses than this in one allocation, those that repeat another are dropped.
const MAX_KEPT: usize = 64;

/// A buffer or a sub-buffer.
#[derive(Clone)]
pub struct Buffer {
    contents: Arc<Mutex<Contents>>,
    /// Its bytes within the allocation.
    bytes: Range<i64>,
}

#[derive(Default)]
struct Contents {
    /// The copies in, each up to its first byte that a later one has touched.
    copies: Vec<Held<Sight>>,
    /// The parameters that have had these bytes since.
    uses: Vec<Held<Parameter>>,
    /// After a copy out, a launch starts a new round, which may be with another type.
    was_read: bool,
}

#[derive(Clone, PartialEq)]
struct Held<T> {
    what: T,
    /// Where its first element is.
    origin: i64,
    bytes: Range<i64>,
    /// How many of a copy's first bytes shorter ones have replaced.
    replaced: i64,
}

impl Buffer {
    pub fn new(size: usize) -> Self {
        Self { contents: Arc::default(), bytes: 0..size.try_into().unwrap_or(i64::MAX) }
    }

    pub fn part(&self, offset: usize, size: usize) -> Self {
        let advance = |from: i64, by| from.saturating_add_unsigned(by as u64).min(self.bytes.end);
        let start = advance(self.bytes.start, offset);
        Self { contents: self.contents.clone(), bytes: start..advance(start, size) }
    }

    pub fn copy_in(&self, sight: Sight) {
        self.overwrite();
        self.begin_copy_in(sight);
    }

    /// For a mapping, whose old bytes may still be read.
    pub fn begin_copy_in(&self, sight: Sight) {
        add(&mut lock(&self.contents).copies, self.held(sight));
    }

    pub fn copy_out(&self, direction: Direction, sight: Sight, facts: &mut Vec<Fact>) {
        let mut contents = lock(&self.contents);
        contents.was_read = true;
        for used in contents.uses.iter().filter(|used| self.overlaps(used)) {
            facts.push(meeting(used, &self.held(sight), direction));
        }
    }

    pub fn launch(&self, parameter: Parameter, facts: &mut Vec<Fact>) {
        let mut contents = lock(&self.contents);
        if std::mem::take(&mut contents.was_read) {
            contents.uses.retain(|used| !self.overlaps(used));
        }

        let used = self.held(parameter);
        for copy in contents.copies.iter().filter(|copy| self.overlaps(copy)) {
            facts.push(meeting(&used, copy, Direction::In));
        }
        add(&mut contents.uses, used);
    }

    /// A pattern says nothing of the type: the zeros of an `int` are those of any number.
    pub fn fill(&self) {
        let is_covered =
            |bytes: &Range<i64>| self.bytes.start <= bytes.start && bytes.end <= self.bytes.end;
        let mut contents = lock(&self.contents);
        contents.copies.retain(|copy| !is_covered(&copy.bytes));
        contents.uses.retain(|used| !is_covered(&used.bytes));
    }

    fn overwrite(&self) {
        let mut contents = lock(&self.contents);
        contents.copies.retain_mut(|copy| {
            if copy.bytes.start < self.bytes.start {
                // Updating a member or an element leaves what lies before it.
                copy.bytes.end = copy.bytes.end.min(self.bytes.start);
            } else if copy.bytes.start == self.bytes.start && self.bytes.end < copy.bytes.end {
                // Only the kernel's type tells a first member from shorter contents.
                copy.replaced = copy.replaced.max(self.bytes.end - self.bytes.start);
                return true;
            }
            !self.overlaps(copy)
        });
        contents.uses.retain(|used| !self.overlaps(used));
    }

    /// What is known of some bytes goes with them, as through a staging buffer.
    pub fn copy_from(&self, source: &Self) {
        let (copies, uses) = {
            let contents = lock(&source.contents);
            (self.moved(source, &contents.copies), self.moved(source, &contents.uses))
        };
        self.overwrite();

        let mut contents = lock(&self.contents);
        copies.into_iter().for_each(|copy| add(&mut contents.copies, copy));
        uses.into_iter().for_each(|used| add(&mut contents.uses, used));
    }

    fn moved<T: Copy>(&self, source: &Self, all: &[Held<T>]) -> Vec<Held<T>> {
        let shifted = |at: i64| at.saturating_add(self.bytes.start - source.bytes.start);
        let within = |at: i64| shifted(at).max(self.bytes.start).min(self.bytes.end);

        let carried = all.iter().filter(|held| source.overlaps(held));
        Vec::from_iter(carried.map(|held| Held {
            origin: shifted(held.origin),
            bytes: within(held.bytes.start)..within(held.bytes.end),
            ..*held
        }))
    }

    fn held<T>(&self, what: T) -> Held<T> {
        Held { what, origin: self.bytes.start, bytes: self.bytes.clone(), replaced: 0 }
    }

    fn overlaps<T>(&self, held: &Held<T>) -> bool {
        held.bytes.start < self.bytes.end && self.bytes.start < held.bytes.end
    }
}

fn add<T: PartialEq>(all: &mut Vec<Held<T>>, new: Held<T>) {
    if all.contains(&new) {
        return;
    }
    if all.len() >= MAX_KEPT
        && let Some(alike) = all.iter().position(|held| held.what == new.what)
    {
        all.remove(alike);
    }
    all.push(new);
}

fn meeting(used: &Held<Parameter>, copy: &Held<Sight>, direction: Direction) -> Fact {
    Fact {
        parameter: used.what,
        argument: Argument::Copy(direction),
        sight: copy.what,
        offset: copy.origin.saturating_sub(used.origin),
        replaced: copy.replaced,
    }
}
