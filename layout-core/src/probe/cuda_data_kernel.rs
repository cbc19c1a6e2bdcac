//! The text of a data check's kernels in CUDA. A record lies in plain bytes, as its type may have
//! constructors, or lack an assignment.

use std::collections::HashSet;

use super::batch::{ACCESSES, Access, Batch, Job};
use super::data_kernel::UNCHANGED;
use super::marker;
use super::samples::Sample;
use super::spaces::Space;
use crate::model::layout::Layout;

/// No allocation is aligned beyond the first, and no argument is known to be beyond the second.
const MAX_ALIGN: usize = 256;
const MAX_ARGUMENT_ALIGN: usize = 16;

pub(super) fn reason_to_skip(layout: &Layout, space: Space) -> Option<&'static str> {
    let max_align = if space == Space::Value { MAX_ARGUMENT_ALIGN } else { MAX_ALIGN };
    if space == Space::Constant {
        Some("CUDA has no pointers to it")
    } else if has_misaligned_member(layout, &mut HashSet::new()) {
        Some("a misaligned member can fault the GPU")
    } else {
        (layout.align() > max_align).then_some("its alignment is too large")
    }
}

fn has_misaligned_member(layout: &Layout, seen: &mut HashSet<usize>) -> bool {
    let record = layout.dimensions().0;
    seen.insert(record.identity())
        && record.named_members().iter().any(|member| {
            let align = member.layout.align();
            align > record.align()
                || !member.offset.is_multiple_of(align)
                || has_misaligned_member(&member.layout, seen)
        })
}

pub(super) fn kernel(index: usize, batch: &Batch) -> String {
    let mut assertions = String::new();
    let mut parameters = String::new();
    let mut body = String::new();
    for (number, job) in batch.jobs.iter().enumerate() {
        let (ty, size) = (&job.found.spelling, job.found.layout.size());
        let name = format!("cl_layout_type{index}_{number}");
        assertions +=
            &format!("using {name} = {ty};\nstatic_assert(sizeof({name}) == {size}, \"\");\n");
        for &(access, output_at) in &job.accesses {
            let position = ACCESSES.iter().position(|known| *known == access).unwrap_or_default();
            let mark = marker(job.subject * ACCESSES.len() + position);
            let value = format!("cl_layout_value{number}");
            if access == Access::Read(Space::Value) {
                parameters += &format!("{mark}, {name} {value}\n");
            }
            body += &format!("{mark}{{\n{}}}\n", statements(job, access, output_at, &name, &value));
        }
    }
    format!(
        "\n#line 1 \"{UNCHANGED}\"\n{assertions}#line 1 \"cl-layout data check\"\n\
         template <class cl_layout_T> __device__ cl_layout_T cl_layout_copy(cl_layout_T);\n\
         extern \"C\" __global__ void {}(unsigned char *cl_layout_in, unsigned char *cl_layout_out\n{parameters}) {{\n{body}}}\n",
        Batch::kernel_name(index)
    )
}

/// `ty` names the job's type, and `value` its parameter.
fn statements(job: &Job, access: Access, output_at: usize, ty: &str, value: &str) -> String {
    let size = job.found.layout.size();
    let input = format!("(cl_layout_in + {})", job.record_at);
    let output = format!("(cl_layout_out + {output_at})");
    let at = |bytes: &str| format!("(*({ty} *){bytes})");
    let each = |statement: &dyn Fn(&Sample, usize) -> String| -> String {
        job.samples.iter().map(|(sample, slot)| statement(sample, *slot)).collect()
    };
    let reads = |record: &str| each(&|sample, slot| read(sample, record, output_at + slot));
    let writes = |record: &str| each(&|sample, slot| write(sample, record, job.slots_at + slot));
    // `volatile` keeps the compiler from leaving the variable out.
    let copy = |to: &str, from: &str| {
        format!(
            "for (int cl_layout_at = 0; cl_layout_at < {size}; cl_layout_at++) \
             ((volatile unsigned char *){to})[cl_layout_at] = ((volatile unsigned char *){from})[cl_layout_at];\n\
             __syncthreads();\n"
        )
    };
    let bytes = "cl_layout_bytes";
    let variable = |space| {
        let qualifier = if space == Space::Local { "__shared__ " } else { "" };
        format!(
            "{qualifier}__align__({}) unsigned char {bytes}[{size}];\n",
            job.found.layout.align()
        )
    };
    match access {
        Access::Read(Space::Value) => reads(value),
        Access::Read(Space::Global | Space::Constant) => reads(&at(&input)),
        Access::Write(Space::Global) => writes(&at(&output)),
        Access::Read(space) => variable(space) + &copy(bytes, &input) + &reads(&at(bytes)),
        Access::Write(space) => variable(space) + &writes(&at(bytes)) + &copy(&output, bytes),
    }
}

fn read(Sample { access, len, number, .. }: &Sample, record: &str, slot: usize) -> String {
    let to = format!("cl_layout_out + {slot}");
    match number {
        Some(_) => format!(
            "{{ auto cl_layout_it = {record}{access}; memcpy({to}, &cl_layout_it, {len}); }}\n"
        ),
        None => format!("memcpy({to}, (const void *)&{record}{access}, {len});\n"),
    }
}

fn write(Sample { access, len, number, .. }: &Sample, record: &str, slot: usize) -> String {
    let (member, from) = (format!("{record}{access}"), format!("cl_layout_in + {slot}"));
    match number {
        Some(_) => format!(
            "{{ decltype(cl_layout_copy({member})) cl_layout_it; memcpy(&cl_layout_it, {from}, {len}); {member} = cl_layout_it; }}\n"
        ),
        None => format!("memcpy((void *)&{member}, {from}, {len});\n"),
    }
}
