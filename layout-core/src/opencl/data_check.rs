//! Running the data check. Nearly all of its time is the compiler's, so the types are divided among
//! kernels, programs and threads in the way that each driver compiles fastest.

use std::mem::MaybeUninit;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::compiler::DeclaringText;
use super::driver::{Allocation, BuildFailure, Kernel, Program, Queue, Setting, WorkItems};
use super::handle::Device;
use super::launch::set_by_value;
use crate::error::Result;
use crate::model::types::Target;
use crate::probe::SpaceOutcome;
use crate::probe::{Batch, DataCheck, Found, Image, Limits};
use crate::text::emit::Padding;

/// Each program parses the header again, and Mesa goes through a whole program for each kernel.
const TYPES_PER_PROGRAM: usize = 10;
const MAX_THREADS: usize = 8;

/// What came of one type in each address space.
type Outcomes = Vec<SpaceOutcome>;

impl Device {
    /// The outcomes of `subjects`, in order. `padding` is how `unit` declares them.
    pub(super) fn check_data(
        &self,
        unit: &DeclaringText,
        subjects: &[&Found],
        padding: Padding,
    ) -> Result<Vec<Outcomes>> {
        let info = self.info();
        // Oclgrind cannot run all that its own optimiser makes of unions and packed structs.
        let extra = if info.is_oclgrind() { "-cl-opt-disable" } else { "" };
        let unit = &DeclaringText { options: &format!("{} {extra}", unit.options), ..*unit };
        // These two compile on one thread at a time, and at a high cost for each kernel.
        if info.is_pocl() || info.is_oclgrind() {
            return self.check_program(&self.queue, unit, subjects, self.data_limits(128), padding);
        }
        // The others' time grows faster than a kernel's length.
        let limits = self.data_limits(8);
        let programs: Vec<&[&Found]> = subjects.chunks(TYPES_PER_PROGRAM).collect();
        let next = AtomicUsize::new(0);
        let work = || -> Result<Vec<(usize, Vec<Outcomes>)>> {
            let queue = Queue::new(&self.context.driver)?;
            let claim = || {
                Some(next.fetch_add(1, Ordering::Relaxed)).filter(|index| *index < programs.len())
            };
            let check = |index| {
                Ok((index, self.check_program(&queue, unit, programs[index], limits, padding)?))
            };
            std::iter::from_fn(claim).map(check).collect()
        };
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let mut done = std::thread::scope(|scope| {
            let spawn =
                |_| std::thread::Builder::new().stack_size(8 << 20).spawn_scoped(scope, work).ok();
            let helpers: Vec<_> =
                (1..cores.min(MAX_THREADS).min(programs.len())).filter_map(spawn).collect();
            let mut done = work()?;
            for helper in helpers {
                done.extend(
                    helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?,
                );
            }
            Ok(done)
        })?;
        done.sort_by_key(|(index, _)| *index);
        Ok(done.into_iter().flat_map(|(_, outcomes)| outcomes).collect())
    }

    fn data_limits(&self, shared_samples: usize) -> Limits {
        let info = self.info();
        Limits {
            allocation: info.max_allocation,
            constant: info.max_constant,
            local: info.max_local,
            arguments: info.max_arguments,
            shared_samples,
        }
    }

    fn check_program(
        &self,
        queue: &Queue,
        unit: &DeclaringText,
        subjects: &[&Found],
        limits: Limits,
        padding: Padding,
    ) -> Result<Vec<Outcomes>> {
        let mut check = DataCheck::new(Target::OpenCl, subjects.to_vec(), limits);
        // Each round finishes some types, or tries them in a plainer way next.
        loop {
            let (mut batches, source) = check.batches();
            if batches.is_empty() {
                break;
            }
            let program = match self.build_after(unit, &source) {
                Ok(program) => program,
                Err(BuildFailure::Log(log)) if check.reject(&log)? => continue,
                Err(failure) => {
                    return Err(failure.explain(&format!("the data check of {}", unit.name)));
                }
            };
            let Some(kernels) = kernels_with_values(&program, &batches, &mut check, padding)?
            else {
                continue;
            };
            let run = |(batch, kernel)| run_batch(queue, batch, kernel);
            let outputs = batches.iter_mut().zip(kernels).map(run).collect::<Result<Vec<_>>>()?;
            check.judge_round(&batches, &outputs);
        }
        Ok((0..subjects.len()).map(|subject| check.outcomes(subject)).collect())
    }
}

fn run_batch(queue: &Queue, batch: &mut Batch, mut kernel: Kernel) -> Result<Image> {
    let input = Allocation::new(queue.context(), batch.input_len)?;
    let output = Allocation::new(queue.context(), batch.output_len)?;
    // A larger input than the constant limit is not read as such, but must not be passed.
    let small = Allocation::new(queue.context(), 16)?;
    let constant = if batch.reads_constant() { &input } else { &small };
    let mut image = batch.blank_output();
    queue.run([], |operation| {
        for (at, page) in batch.input.pages(batch.input_len) {
            operation.write_bytes(input.region(at, page.len())?, page)?;
        }
        for (at, page) in image.pages(batch.output_len) {
            operation.write_bytes(output.region(at, page.len())?, page)?;
        }
        // SAFETY: these are the kernel's first parameters, and the batch has made room in them
        // for each record by the size that the kernel's own program asserts.
        unsafe {
            for (index, memory) in [&input, constant, &output].into_iter().enumerate() {
                kernel.set(index, Setting::Memory(memory.raw()))?;
            }
            operation.launch(&kernel, WorkItems { grid: &[1], group: Some(&[1]), offset: None })?;
        }
        for (at, page) in image.pages(batch.output_len) {
            operation.read_bytes(output.region(at, page.len())?, page)?;
        }
        Ok(())
    })?;
    Ok(image)
}

/// Each batch's kernel with its by-value arguments set, or `None` if the driver refused some.
fn kernels_with_values(
    program: &Arc<Program>,
    batches: &[Batch],
    check: &mut DataCheck,
    padding: Padding,
) -> Result<Option<Vec<Kernel>>> {
    let (mut kernels, mut all_taken) = (Vec::new(), true);
    for (index, batch) in batches.iter().enumerate() {
        let mut kernel = program.kernel(&Batch::kernel_name(index))?;
        for (parameter, (subject, found, bytes)) in (3..).zip(batch.values()) {
            let bytes: Vec<_> = bytes.into_iter().map(MaybeUninit::new).collect();
            // SAFETY: this parameter is the subject by value, and the check leaves out what may be a pointer.
            if unsafe { set_by_value(&mut kernel, parameter, &found.layout, &bytes) }.is_err() {
                check.refuse_by_value(subject, padding == Padding::Explicit);
                all_taken = false;
            }
        }
        kernels.push(kernel);
    }
    Ok(all_taken.then_some(kernels))
}
