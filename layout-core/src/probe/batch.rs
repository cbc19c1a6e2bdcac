//! One kernel of a data check: what it tries, and where that is in its buffers.
//!
//! A kernel's input holds a record, and each sampled member's value in a slot of its own. It reads
//! members into slots, and writes members from slots. So each direction is compared with the
//! measured offsets alone, and two faults cannot cancel out.
//!
//! A *paired* job writes each member from a read in another space, which compiles in two thirds of
//! the time. A wrong offset on either side still leaves wrong bytes, but does not say which it was.

use std::collections::BTreeMap;
use std::ops::Range;

use super::Found;
use super::samples::Sample;
use super::spaces::Space;
use crate::model::layout::Layout;

/// Mesa's compile time grows faster than a kernel's length.
pub(super) const MAX_SAMPLES_PER_KERNEL: usize = 128;
pub(super) const POINTER_ARGUMENT_BYTES: usize = 32;
const PAGE_BYTES: usize = 4096;

/// What a device has room for.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub allocation: usize,
    pub constant: usize,
    pub local: usize,
    pub arguments: usize,
    /// How many samples of different types may share a kernel.
    pub shared_samples: usize,
}

/// One direction in one address space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Access {
    Read(Space),
    Write(Space),
}

pub(super) const ACCESSES: [Access; 8] = [
    Access::Write(Space::Global),
    Access::Read(Space::Global),
    Access::Read(Space::Constant),
    Access::Read(Space::Local),
    Access::Write(Space::Local),
    Access::Read(Space::Private),
    Access::Write(Space::Private),
    Access::Read(Space::Value),
];

/// The space that a paired job reads from to write in `written`.
pub(super) fn paired_read(written: Space) -> Option<Space> {
    match written {
        Space::Global => Some(Space::Local),
        Space::Local => Some(Space::Constant),
        Space::Private => Some(Space::Global),
        Space::Constant | Space::Value => None,
    }
}

/// One kernel, and the contents of its buffers.
#[derive(Default)]
pub(crate) struct Batch<'a> {
    pub(super) jobs: Vec<Job<'a>>,
    pub input: Image,
    pub input_len: usize,
    pub output_len: usize,
}

/// Some samples of one subject. All places are offsets in the batch's buffers.
pub(super) struct Job<'a> {
    pub subject: usize,
    pub found: &'a Found,
    /// Each with its place among a set of slots.
    pub samples: Vec<(Sample, usize)>,
    pub record_at: usize,
    pub slots_at: usize,
    /// Each with the place of its output: slots for a read, a record for a write.
    pub accesses: Vec<(Access, usize)>,
    /// Whether it makes every access, although `accesses` leaves out the reads that feed writes.
    pub is_paired: bool,
}

/// The pages of a buffer that matter, so that a huge record costs no more than a small one.
#[derive(Default)]
pub(crate) struct Image(BTreeMap<usize, Vec<u8>>);

impl Image {
    pub(super) fn set(&mut self, at: usize, byte: u8) {
        self.0.entry(at - at % PAGE_BYTES).or_insert_with(|| vec![0; PAGE_BYTES])
            [at % PAGE_BYTES] = byte;
    }

    pub(super) fn get(&self, at: usize) -> u8 {
        self.0.get(&(at - at % PAGE_BYTES)).map_or(0, |page| page[at % PAGE_BYTES])
    }

    /// Each page's offset and bytes, within a buffer of `len` bytes.
    pub fn pages(&mut self, len: usize) -> impl Iterator<Item = (usize, &mut [u8])> {
        self.0.iter_mut().map(move |(&at, page)| (at, &mut page[..PAGE_BYTES.min(len - at)]))
    }
}

impl<'a> Batch<'a> {
    /// Oclgrind charges a kernel for the local memory of all whose names start with its own.
    pub fn kernel_name(index: usize) -> String {
        format!("cl_layout_data{index}_")
    }

    /// Whether the input is passed as `constant` too.
    pub fn reads_constant(&self) -> bool {
        self.jobs.iter().any(|job| job.tries(Access::Read(Space::Constant)))
    }

    /// The arguments after the three buffers: each subject's number, and its bytes.
    pub fn values(&self) -> impl Iterator<Item = (usize, &Found, Vec<u8>)> {
        self.jobs.iter().filter(|job| job.tries(Access::Read(Space::Value))).map(|job| {
            (
                job.subject,
                job.found,
                (0..job.found.layout.size())
                    .map(|offset| self.input.get(job.record_at + offset))
                    .collect(),
            )
        })
    }

    /// Zeros wherever the kernel should write.
    pub fn blank_output(&self) -> Image {
        let mut image = Image::default();
        self.jobs
            .iter()
            .flat_map(Job::outputs)
            .flat_map(|(.., written)| written)
            .for_each(|at| image.set(at, 0));
        image
    }

    /// Only small records share a kernel: all of them must fit among its arguments.
    pub(super) fn has_room(&self, found: &Found, samples: usize, limits: Limits) -> bool {
        let layouts = || self.jobs.iter().map(|job| job.found).chain([found]).map(|f| &f.layout);
        let padding = layouts().map(Layout::align).max().unwrap_or(0);
        let bytes =
            padding + layouts().map(|layout| layout.size().next_multiple_of(8)).sum::<usize>();
        let samples = self.jobs.iter().map(|job| job.samples.len()).sum::<usize>() + samples;
        samples <= limits.shared_samples
            && bytes + POINTER_ARGUMENT_BYTES <= limits.arguments
            && 2 * bytes <= limits.local
    }

    pub(super) fn add(
        &mut self,
        subject: usize,
        found: &'a Found,
        samples: &[Sample],
        accesses: &[Access],
        is_paired: bool,
    ) {
        let mut slots_len = 0;
        let samples: Vec<_> = samples
            .iter()
            .map(|sample| {
                (
                    sample.clone(),
                    reserve(&mut slots_len, sample.size, sample.size.next_power_of_two()),
                )
            })
            .collect();
        // Records are reached by index, and the large ones that have a kernel to themselves come first.
        let size = found.layout.size().max(1);
        let align =
            size << found.layout.align().trailing_zeros().saturating_sub(size.trailing_zeros());
        let slot_align =
            samples.iter().map(|(sample, _)| sample.size.next_power_of_two()).max().unwrap_or(1);
        let record_at = reserve(&mut self.input_len, size, align);
        let slots_at = reserve(&mut self.input_len, slots_len, slot_align);
        let output = |&access: &Access| match access {
            Access::Read(_) => (access, reserve(&mut self.output_len, slots_len, slot_align)),
            Access::Write(_) => (access, reserve(&mut self.output_len, size, align)),
        };
        let feeds_a_write = |access: &Access| {
            Space::ALL.into_iter().filter_map(paired_read).any(|read| *access == Access::Read(read))
        };
        let accesses = accesses
            .iter()
            .filter(|access| !(is_paired && feeds_a_write(access)))
            .map(output)
            .collect();

        for at in samples.iter().flat_map(|(sample, _)| sample.offset..sample.offset + sample.len) {
            self.input.set(record_at + at, pattern(at));
        }
        samples
            .iter()
            .filter(|(sample, _)| sample.is_bool)
            .for_each(|(sample, _)| self.input.set(record_at + sample.offset, 1));
        for (sample, slot) in &samples {
            (0..sample.len).for_each(|byte| {
                self.input
                    .set(slots_at + slot + byte, self.input.get(record_at + sample.offset + byte))
            });
        }
        self.jobs.push(Job { subject, found, samples, record_at, slots_at, accesses, is_paired });
    }
}

impl Job<'_> {
    pub fn tries(&self, wanted: Access) -> bool {
        self.is_paired || self.accesses.iter().any(|(access, _)| *access == wanted)
    }

    /// Where in the output each access leaves each sample's bytes.
    pub(super) fn outputs(&self) -> impl Iterator<Item = (Access, &Sample, Range<usize>)> {
        self.accesses.iter().flat_map(move |&(access, base)| {
            self.samples.iter().map(move |(sample, slot)| {
                let at =
                    base + if matches!(access, Access::Read(_)) { *slot } else { sample.offset };
                (access, sample, at..at + sample.len)
            })
        })
    }
}

fn reserve(end: &mut usize, len: usize, align: usize) -> usize {
    let start = end.next_multiple_of(align);
    *end = start + len;
    start
}

/// Never zero, so that a missed store shows, and never part of a NaN, which a move may change.
fn pattern(offset: usize) -> u8 {
    2 + ((offset % 113 * 37 + offset / 113) % 113) as u8
}
