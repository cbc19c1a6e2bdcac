//! The text of a data check's kernels. Every name has our prefix, to stay clear of a user's macros.

use super::batch::{ACCESSES, Access, Batch, Job};
use super::marker;
use super::samples::Sample;
use crate::report::Space;

/// In the name of each assertion that a type is still as it was measured.
pub(super) const UNCHANGED: &str = "cl_layout_unchanged";

/// The parts of a kernel. Local memory is filled before the barrier and used after it, so that
/// the compiler cannot leave it out.
#[derive(Default)]
struct Text {
    parameters: String,
    locals: String,
    before_barrier: String,
    after_barrier: String,
}

pub(super) fn kernel(index: usize, batch: &Batch) -> String {
    let mut text = Text::default();
    for (number, job) in batch.jobs.iter().enumerate() {
        job.accesses
            .iter()
            .for_each(|&(access, output_at)| text.add(job, number, access, output_at));
    }
    let Text { parameters, locals, before_barrier, after_barrier } = text;
    let assertions: String = batch
        .jobs
        .iter()
        .enumerate()
        .map(|(number, job)| assertion(job, &format!("{index}_{number}")))
        .collect();
    format!(
        "\n#line 1 \"{UNCHANGED}\"\n{assertions}#line 1 \"cl-layout data check\"\n\
         kernel void {}(global uchar *cl_layout_in, constant uchar *cl_layout_fixed, global uchar *cl_layout_out\n{parameters}) {{\n\
         {locals}{before_barrier}barrier(CLK_LOCAL_MEM_FENCE);\n{after_barrier}}}\n",
        Batch::kernel_name(index)
    )
}

/// The compiler reads the header anew, and the buffers have room only for what was measured. So
/// this does not compile if the header was saved with other sizes or offsets in between.
fn assertion(job: &Job, suffix: &str) -> String {
    let (ty, size) = (&job.found.spelling, job.found.layout.size());
    let holder = format!("cl_layout_holder{suffix}");
    let mut claim = format!("sizeof({ty}) == {size}");
    for (Sample { access, offset, size, .. }, _) in &job.samples {
        claim += &format!(
            " && __builtin_offsetof({holder}, cl_layout_it{access}) == {offset} \
             && sizeof((({holder} *)0)->cl_layout_it{access}) == {size}"
        );
    }
    // By value, a driver would follow our bytes if the type had become a pointer.
    if job.tries(Access::Read(Space::Value)) && job.found.layout.number().is_some() && size >= 4 {
        claim += &format!(" && __builtin_classify_type(*({ty} *)0) != 5");
    }
    format!(
        "typedef struct {{ {ty} cl_layout_it; }} {holder};\ntypedef char {UNCHANGED}{suffix}[{claim} ? 1 : -1];\n"
    )
}

impl Text {
    fn add(&mut self, job: &Job, number: usize, access: Access, output_at: usize) {
        let position = ACCESSES.iter().position(|known| *known == access).unwrap_or_default();
        let mark = marker(job.subject * ACCESSES.len() + position);
        let (ty, own) = (&job.found.spelling, format!("cl_layout_{number}_{position}"));
        // By index, as Mesa's compiler crashes on copying a record from a byte pointer's offset.
        let record = |space: &str, ty: &str, buffer: &str, at: usize| {
            format!("(({space} {ty} *){buffer})[{}]", at / job.found.layout.size().max(1))
        };
        let input = record("global", ty, "cl_layout_in", job.record_at);
        let output = record("global", ty, "cl_layout_out", output_at);
        let reads = |space: &str, record: &str| -> String {
            let read = |(sample, slot): &(Sample, usize)| {
                assignment(
                    sample,
                    ("global", slot_of(sample, "cl_layout_out", output_at + slot)),
                    (space, format!("{record}{}", sample.access)),
                )
            };
            job.samples.iter().map(read).collect()
        };
        let writes = |space: &str, record: &str| -> String {
            let write = |(sample, slot): &(Sample, usize)| {
                assignment(
                    sample,
                    (space, format!("{record}{}", sample.access)),
                    ("global", slot_of(sample, "cl_layout_in", job.slots_at + slot)),
                )
            };
            job.samples.iter().map(write).collect()
        };
        // Arrays cannot be assigned, so a copy goes through a struct that holds one.
        let is_array = !job.found.layout.dimensions().1.is_empty();
        let (whole, part) = if is_array {
            (format!("{own}_t"), format!("{own}.cl_layout_array"))
        } else {
            (ty.clone(), own.clone())
        };
        if is_array {
            self.locals += &format!("{mark}typedef struct {{ {ty} cl_layout_array; }} {whole};\n");
        }
        let copy_in =
            format!("{own} = {};\n", record("global", &whole, "cl_layout_in", job.record_at));
        let copy_out =
            format!("{} = {own};\n", record("global", &whole, "cl_layout_out", output_at));

        if matches!(access, Access::Read(Space::Local) | Access::Write(Space::Local)) {
            self.locals += &format!("{mark}local {whole} {own};\n");
        }
        let (before, after) = match access {
            Access::Read(Space::Global) => (reads("global", &input), None),
            Access::Read(Space::Constant) => {
                (reads("constant", &record("constant", ty, "cl_layout_fixed", job.record_at)), None)
            }
            Access::Read(Space::Local) => (copy_in, Some(reads("local", &part))),
            Access::Read(Space::Private) => {
                (format!("{whole} {copy_in}{}", reads("private", &part)), None)
            }
            Access::Read(Space::Value) => {
                self.parameters += &format!("{mark}, {ty} {own}\n");
                (reads("private", &own), None)
            }
            Access::Write(Space::Local) => (writes("local", &part), Some(copy_out)),
            Access::Write(Space::Private) => {
                (format!("{whole} {own};\n{}{copy_out}", writes("private", &part)), None)
            }
            Access::Write(_) => (writes("global", &output), None),
        };
        self.before_barrier += &format!("{mark}{{\n{before}}}\n");
        self.after_barrier.extend(after.map(|after| format!("{mark}{after}")));
    }
}

/// `volatile` spares the compiler from trying to merge thousands of these.
fn slot_of(sample: &Sample, buffer: &str, at: usize) -> String {
    match sample.number {
        Some(number) => format!("*(volatile global {} *)({buffer} + {at})", number.opencl_name()),
        None => format!("{buffer}[{at}]"),
    }
}

/// Each side is an address space and a place in it.
fn assignment(
    sample: &Sample,
    (to_space, to): (&str, String),
    (from_space, from): (&str, String),
) -> String {
    match sample.number {
        Some(_) => format!("{to} = {from};\n"),
        // No loop: PoCL's compile time doubles with each one in a kernel that has a barrier.
        None => (0..sample.len)
            .map(|byte| format!("(({to_space} uchar *)&{to})[{byte}] = (({from_space} uchar *)&{from})[{byte}];\n"))
            .collect(),
    }
}
