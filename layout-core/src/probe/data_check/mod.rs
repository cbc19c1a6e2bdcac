//! Sending known bytes through kernels that read and write members by name, in each address space.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::batch::{
    ACCESSES, Access, Batch, Image, Limits, MAX_SAMPLES_PER_KERNEL, POINTER_ARGUMENT_BYTES,
};
use super::samples::{Sampler, first_member};
use super::{Found, blamed, cuda_data_kernel, data_kernel};
use crate::error::{Result, error};
use crate::model::layout::{Layout, Shape};
use crate::model::types::{Scalar, Target};
use crate::probe::{Space, SpaceOutcome};

/// No device promises more room for arguments, and Clover hangs at twice as much.
const MAX_ARGUMENT_BYTES: usize = 1024;
/// Private memory has no limit that can be asked for.
const MAX_PRIVATE_BYTES: usize = 8 << 10;
/// To copy a record, a compiler visits every member of every use of every inner type.
const MAX_COPIED_MEMBERS: usize = 1 << 16;

/// With fewer types, pairing saves less than a second round would cost.
const MIN_TYPES_TO_PAIR: usize = 8;

const NOT_ALLOWED: &str = "the compiler does not allow the type there";

type Faults = BTreeMap<(usize, Access), BTreeSet<String>>;

pub(crate) struct DataCheck<'a> {
    target: Target,
    subjects: Vec<&'a Found>,
    limits: Limits,
    /// The subjects that the next round tries.
    pending: BTreeSet<usize>,
    /// Those of them that may be paired. One that fails so is tried again, one access at a time.
    paired: HashSet<usize>,
    /// Why a subject is not tried in some way.
    skipped: HashMap<(usize, Access), &'static str>,
    /// The paths that each access to a subject got wrong.
    faults: Faults,
    /// The same from paired jobs, where a write stands for its read too.
    paired_faults: Faults,
}

impl<'a> DataCheck<'a> {
    pub fn new(target: Target, subjects: Vec<&'a Found>, limits: Limits) -> Self {
        let limits = Limits {
            arguments: limits.arguments.min(MAX_ARGUMENT_BYTES),
            constant: limits.constant.min(64 << 10),
            ..limits
        };
        let mut skipped = HashMap::new();
        for (subject, found) in subjects.iter().enumerate() {
            skipped.extend(ACCESSES.into_iter().filter_map(|access| {
                Some(((subject, access), reason_to_skip(target, found, access, limits)?))
            }));
        }
        let pending: BTreeSet<usize> = (0..subjects.len()).collect();
        let paired =
            pending.iter().copied().filter(|_| subjects.len() >= MIN_TYPES_TO_PAIR).collect();
        Self {
            target,
            subjects,
            limits,
            pending,
            paired,
            skipped,
            faults: Faults::new(),
            paired_faults: Faults::new(),
        }
    }

    /// The kernels of the next round, if any, and their source, to follow the declarations.
    pub fn batches(&self) -> (Vec<Batch<'a>>, String) {
        let mut batches: Vec<Batch> = Vec::new();
        // An inner type counts as tried only by a subject that is tried in the same ways.
        let mut samplers: HashMap<Vec<Access>, Sampler> = HashMap::new();
        // PoCL crashes on a struct by value that it pads among the arguments, which it may do to
        // any power of two that divides the size, even for a packed one. This order needs none.
        let mut subjects: Vec<(usize, &Found)> =
            self.pending.iter().map(|&subject| (subject, self.subjects[subject])).collect();
        subjects.sort_by_key(|(_, found)| std::cmp::Reverse(found.layout.size().trailing_zeros()));
        for (subject, found) in subjects {
            let accesses: Vec<Access> = ACCESSES
                .into_iter()
                .filter(|&access| !self.skipped.contains_key(&(subject, access)))
                .collect();
            let is_paired = self.paired.contains(&subject) && accesses == ACCESSES;
            let sampler = samplers.entry(accesses.clone()).or_default();
            for samples in sampler
                .samples(&found.layout)
                .chunks(MAX_SAMPLES_PER_KERNEL)
                .filter(|_| !accesses.is_empty())
            {
                let mut batch = batches
                    .pop_if(|batch| batch.has_room(found, samples.len(), self.limits))
                    .unwrap_or_default();
                batch.add(subject, found, samples, &accesses, is_paired);
                batches.push(batch);
            }
        }
        let kernel = match self.target {
            Target::OpenCl => data_kernel::kernel,
            Target::Cuda => cuda_data_kernel::kernel,
        };
        let source =
            batches.iter().enumerate().map(|(index, batch)| kernel(index, batch)).collect();
        (batches, source)
    }

    /// Leaves out the accesses that a build log blames, such as writes to a `const` member. False
    /// means that it blames none.
    pub fn reject(&mut self, log: &str) -> Result<bool> {
        if log.lines().any(|line| line.contains("error:") && line.contains(data_kernel::UNCHANGED))
        {
            return Err(error!(Io, "the header has changed since its types were measured")
                .help("run the check again"));
        }
        let was_paired = self.paired.clone();
        let mut has_learnt = false;
        for number in blamed(log) {
            let key = (number / ACCESSES.len(), ACCESSES[number % ACCESSES.len()]);
            if was_paired.contains(&key.0) {
                has_learnt |= self.paired.remove(&key.0);
            } else {
                has_learnt |= self.skipped.insert(key, NOT_ALLOWED).is_none();
            }
        }
        Ok(has_learnt)
    }

    /// Leaves out a subject that the driver does not take as an argument.
    pub fn refuse_by_value(&mut self, subject: usize, is_padded: bool) {
        let reason = match by_value_obstacle(&self.subjects[subject].layout) {
            Some(Obstacle::NestedArray) => {
                "the driver refuses an array of arrays; one dimension cures that"
            }
            Some(Obstacle::InnerPadding) if !is_padded => {
                "the driver refuses its size; explicit padding cures that"
            }
            _ => "the driver refuses its size",
        };
        self.skipped.insert((subject, Access::Read(Space::Value)), reason);
    }

    /// Takes in what each kernel of a round wrote.
    pub fn judge_round(&mut self, batches: &[Batch], outputs: &[Image]) {
        self.pending.clear();
        batches.iter().zip(outputs).for_each(|(batch, output)| self.judge(batch, output));
    }

    fn judge(&mut self, batch: &Batch, output: &Image) {
        for job in &batch.jobs {
            // Storing three lanes may overwrite a fourth, which in a union is another's data.
            let spare_lanes: HashSet<usize> = job
                .samples
                .iter()
                .flat_map(|(sample, _)| sample.offset + sample.len..sample.offset + sample.size)
                .collect();
            for (access, sample, written) in job.outputs() {
                let is_right = |(at, offset): (usize, usize)| {
                    output.get(at) == batch.input.get(job.record_at + offset)
                        || (matches!(access, Access::Write(_)) && spare_lanes.contains(&offset))
                };
                if written.zip(sample.offset..).all(is_right) {
                    continue;
                }
                // The fault stays on record, in case the next round does not show it.
                let faults = if job.is_paired { &mut self.paired_faults } else { &mut self.faults };
                faults.entry((job.subject, access)).or_default().insert(sample.path.clone());
                if job.is_paired {
                    self.paired.remove(&job.subject);
                    self.pending.insert(job.subject);
                }
            }
        }
    }

    /// What came of one subject in each address space.
    pub fn outcomes(&self, subject: usize) -> Vec<SpaceOutcome> {
        let is_blamed = ACCESSES.iter().any(|access| self.faults.contains_key(&(subject, *access)));
        let faults = if is_blamed { &self.faults } else { &self.paired_faults };
        let paths =
            |access| faults.get(&(subject, access)).into_iter().flatten().cloned().collect();
        let outcome = |space| SpaceOutcome {
            space,
            not_tried: self
                .skipped
                .get(&(subject, Access::Read(space)))
                .map(|&reason| reason.to_owned()),
            misread: paths(Access::Read(space)),
            miswritten: paths(Access::Write(space)),
            is_write_refused: self.skipped.get(&(subject, Access::Write(space)))
                == Some(&NOT_ALLOWED),
        };
        Space::ALL.map(outcome).to_vec()
    }
}

/// What makes rusticl work out a wrong size for an argument.
pub(crate) enum Obstacle {
    NestedArray,
    InnerPadding,
}

pub(crate) fn by_value_obstacle(layout: &Layout) -> Option<Obstacle> {
    let mut has_inner_padding = false;
    let mut seen = HashSet::new();
    let mut pending = layout.named_members();
    while let Some(member) = pending.pop() {
        let (element, shape) = member.layout.dimensions();
        if shape.len() > 1 {
            return Some(Obstacle::NestedArray);
        }
        if seen.insert(element.identity()) {
            has_inner_padding |= !element.holes().is_empty();
            pending.extend(element.named_members());
        }
    }
    has_inner_padding.then_some(Obstacle::InnerPadding)
}

fn reason_to_skip(
    target: Target,
    found: &Found,
    access: Access,
    limits: Limits,
) -> Option<&'static str> {
    let (Access::Read(space) | Access::Write(space)) = access;
    if target == Target::Cuda
        && let Some(reason) = cuda_data_kernel::reason_to_skip(&found.layout, space)
    {
        return Some(reason);
    }
    let room = match space {
        // It has no members to try, and by value the driver would follow our bytes as a buffer.
        _ if matches!(found.layout.shape(), Shape::Opaque) => return Some("it may be a pointer"),
        Space::Global => limits.allocation.saturating_sub(1 << 20),
        Space::Constant => limits.constant / 2,
        _ if found.layout.unfolded_members() > MAX_COPIED_MEMBERS => {
            return Some("a compiler would take too long over its inner types");
        }
        Space::Local => (limits.local / 2).saturating_sub(256).min(limits.constant / 2),
        Space::Private => MAX_PRIVATE_BYTES,
        Space::Value if !matches!(found.layout.dimensions().1[..], []) => {
            return Some("an array cannot be an argument");
        }
        Space::Value
            if target == Target::OpenCl
                && first_member(&found.layout, Scalar::is_pointer_sized).is_some() =>
        {
            return Some("OpenCL forbids `size_t` and other pointer-sized integers there");
        }
        Space::Value => limits.arguments.saturating_sub(POINTER_ARGUMENT_BYTES),
    };
    (footprint(found) > room).then_some("it does not fit")
}

/// The size, with the most padding that can come before it.
fn footprint(found: &Found) -> usize {
    found.layout.size() + found.layout.align()
}

#[cfg(test)]
mod tests;
