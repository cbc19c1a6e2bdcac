//! The text of a data check's kernels. Every name has our prefix, to stay clear of a user's macros.

use super::batch::{ACCESSES, Access, Batch, Job, paired_read};
use super::marker;
use super::samples::Sample;
use super::spaces::Space;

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
        for &(access, output_at) in &job.accesses {
            text.add(job, number, access, output_at);
        }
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
    let mut claims = vec![format!("sizeof({ty}) == {size}")];
    for (Sample { access, offset, size, .. }, _) in &job.samples {
        claims.push(format!("__builtin_offsetof({holder}, cl_layout_it{access}) == {offset}"));
        claims.push(format!("sizeof((({holder} *)0)->cl_layout_it{access}) == {size}"));
    }
    // By value, a driver would follow our bytes if the type had become a pointer.
    if job.tries(Access::Read(Space::Value)) && job.found.layout.number().is_some() && size >= 4 {
        claims.push(format!("__builtin_classify_type(*({ty} *)0) != 5"));
    }
    format!(
        "typedef struct {{ {ty} cl_layout_it; }} {holder};\ntypedef char {UNCHANGED}{suffix}[({}) ? 1 : -1];\n",
        claims.join(")\n& (")
    )
}

/// A record that a kernel can name members of.
struct Variable {
    space: &'static str,
    name: String,
    /// Whether it has its bytes only after the barrier.
    is_late: bool,
}

/// The names and markers of one access to one job's type.
struct Site<'a> {
    job: &'a Job<'a>,
    mark: String,
    variable: String,
    /// The type of `variable`. Arrays cannot be assigned, so a copy goes through a struct.
    whole: String,
    /// The job's type within `variable`.
    part: String,
}

impl Text {
    fn add(&mut self, job: &Job, number: usize, access: Access, output_at: usize) {
        let site = self.site(job, number, access);
        match access {
            Access::Read(space) => {
                let from = self.source(&site, space);
                let read = |(sample, slot): &(Sample, usize)| {
                    let to = ("global", slot_of(sample, "cl_layout_out", output_at + slot));
                    assignment(sample, to, from.member(sample))
                };
                self.push(&site, from.is_late, &job.samples.iter().map(read).collect::<String>());
            }
            Access::Write(space) => {
                let from = paired_read(space).filter(|_| job.is_paired).map(|read| {
                    let site = self.site(job, number, Access::Read(read));
                    self.source(&site, read)
                });
                let to = match space {
                    Space::Local | Space::Private => self.variable(&site, space),
                    _ => in_buffer(job, "global", "cl_layout_out", output_at),
                };
                let write = |(sample, slot): &(Sample, usize)| {
                    let slot = || ("global", slot_of(sample, "cl_layout_in", job.slots_at + slot));
                    assignment(
                        sample,
                        to.member(sample),
                        from.as_ref().map_or_else(slot, |from| from.member(sample)),
                    )
                };
                let is_late = from.as_ref().is_some_and(|from| from.is_late);
                self.push(&site, is_late, &job.samples.iter().map(write).collect::<String>());
                if space != Space::Global {
                    let output = element(job, "global", &site.whole, "cl_layout_out", output_at);
                    self.push(&site, to.is_late, &format!("{output} = {};\n", site.variable));
                }
            }
        }
    }

    fn site<'a>(&mut self, job: &'a Job, number: usize, access: Access) -> Site<'a> {
        let position = ACCESSES.iter().position(|known| *known == access).unwrap_or_default();
        let mark = marker(job.subject * ACCESSES.len() + position);
        let ty = &job.found.spelling;
        let variable = format!("cl_layout_{number}_{position}");
        if job.found.layout.dimensions().1.is_empty() {
            return Site { job, mark, whole: ty.clone(), part: variable.clone(), variable };
        }
        let whole = format!("{variable}_t");
        self.locals += &format!("{mark}typedef struct {{ {ty} cl_layout_array; }} {whole};\n");
        Site { job, mark, whole, part: format!("{variable}.cl_layout_array"), variable }
    }

    /// The job's input record, in `space`.
    fn source(&mut self, site: &Site, space: Space) -> Variable {
        let job = site.job;
        match space {
            Space::Global => in_buffer(job, "global", "cl_layout_in", job.record_at),
            Space::Constant => in_buffer(job, "constant", "cl_layout_fixed", job.record_at),
            Space::Value => {
                self.parameters += &format!("{}, {} {}\n", site.mark, site.whole, site.variable);
                Variable { space: "private", name: site.part.clone(), is_late: false }
            }
            Space::Local | Space::Private => {
                let input = element(job, "global", &site.whole, "cl_layout_in", job.record_at);
                self.push(site, false, &format!("{} = {input};\n", site.variable));
                self.variable(site, space)
            }
        }
    }

    fn variable(&mut self, site: &Site, space: Space) -> Variable {
        let is_local = space == Space::Local;
        let qualifier = if is_local { "local " } else { "" };
        self.locals += &format!("{}{qualifier}{} {};\n", site.mark, site.whole, site.variable);
        Variable {
            space: if is_local { "local" } else { "private" },
            name: site.part.clone(),
            is_late: is_local,
        }
    }

    fn push(&mut self, site: &Site, is_late: bool, statements: &str) {
        let part = if is_late { &mut self.after_barrier } else { &mut self.before_barrier };
        *part += &format!("{}{statements}", site.mark);
    }
}

impl Variable {
    fn member(&self, sample: &Sample) -> (&'static str, String) {
        (self.space, format!("{}{}", self.name, sample.access))
    }
}

/// Where a paired job has no slot on either side, `volatile` does the same for the record.
fn in_buffer(job: &Job, space: &'static str, buffer: &str, at: usize) -> Variable {
    let qualifiers = if job.is_paired { format!("volatile {space}") } else { space.to_owned() };
    Variable {
        space,
        name: element(job, &qualifiers, &job.found.spelling, buffer, at),
        is_late: false,
    }
}

/// By index, as Mesa's compiler crashes on copying a record from a byte pointer's offset.
fn element(job: &Job, space: &str, ty: &str, buffer: &str, at: usize) -> String {
    format!("(({space} {ty} *){buffer})[{}]", at / job.found.layout.size().max(1))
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
