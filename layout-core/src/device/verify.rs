//! Checking types against a device: their members' places and kinds, and then real data.

use std::collections::HashSet;
use std::mem::MaybeUninit;
use std::sync::Arc;

use super::driver::{BuildFailure, Kernel, Program, Setting};
use super::launch::set_by_value;
use super::measure::{Unit, with_names};
use super::{Device, Header};
use crate::emit::Padding;
use crate::error::{Result, error};
use crate::host::{ClStruct, type_of};
use crate::layout::{Layout, Rules};
use crate::probe::{Batch, DataCheck, Found, Image, Limits, Subject};
use crate::report::{Declaration, Report, SpaceOutcome, TypeReport};
use crate::types::{Type, roots};

/// A type that the device can take, and its place among those that were asked for.
struct Candidate<'a> {
    place: usize,
    ty: &'a Type,
    expected: Layout,
}

impl Device {
    /// Checks that this device lays `T` out by the OpenCL rules, and that kernels read and write
    /// its members where they are, in every address space.
    ///
    /// Buffers are right on a device that departs from the rules, as they convert. The report
    /// matters for bytes that reach the device in another way, and for faults of the driver.
    pub fn verify<T: ClStruct>(&self) -> Result<Report> {
        self.verify_types(&[type_of::<T>()?], Padding::Minimal)
    }

    /// As [`verify`](Self::verify), for any number of types at once.
    pub fn verify_types(&self, types: &[Type], padding: Padding) -> Result<Report> {
        self.report(types, |candidates| {
            let named = with_names(
                &candidates.iter().map(|candidate| candidate.ty.clone()).collect::<Vec<_>>(),
            )?;
            let (text, found) = self.probe_generated(&named, padding)?;
            let unit = Unit {
                text: &text,
                options: &self.build_options,
                name: "the generated declaration",
            };
            self.compare(&unit, candidates.iter().zip(&found).collect(), Declaration::Ours)
        })
    }

    /// Checks `types` against the declarations in your own header. A type that is part of another
    /// may have a different name there, or none.
    ///
    /// ```
    /// use cl_layout::{ClStruct, Device, Header};
    ///
    /// #[derive(ClStruct)]
    /// struct Hit { distance: f32, object: u32 }
    ///
    /// let header = Header::new("hit.h", "struct Hit { float distance; int object; };");
    /// let report = Device::open()?.verify_header(&[cl_layout::type_of::<Hit>()?], &header)?;
    /// assert!(report.to_string().contains("`Hit.object`: expected `uint`, found `int`"));
    /// # Ok::<(), cl_layout::Error>(())
    /// ```
    pub fn verify_header(&self, types: &[Type], header: &Header) -> Result<Report> {
        let prepared = header.prepare(&self.build_options)?;
        let unit = Unit { text: &prepared.text, options: &prepared.options, name: header.name() };
        let outermost: HashSet<&Type> = roots(types).into_iter().collect();
        self.report(types, |candidates| {
            let subjects = candidates.iter().map(|candidate| {
                Subject::in_header(&candidate.ty.to_string(), candidate.expected.clone())
            });
            let found = self.probe_source(&unit, subjects.collect())?;
            let pairs = || candidates.iter().zip(&found);
            let mut reports = self.compare(
                &unit,
                pairs()
                    .filter_map(|(candidate, found)| Some((candidate, found.as_ref()?)))
                    .collect(),
                Declaration::Users,
            )?;
            let missing = pairs()
                .filter(|(candidate, found)| found.is_none() && outermost.contains(candidate.ty));
            reports.extend(missing.map(|(candidate, _)| {
                (
                    candidate.place,
                    TypeReport::missing(&candidate.ty.to_string(), &candidate.expected),
                )
            }));
            Ok(reports)
        })
        .map_err(|error| prepared.explain(error))
    }

    /// Reports the types that this device lacks a feature for, and has `check` report the rest.
    fn report(
        &self,
        types: &[Type],
        check: impl FnOnce(&[Candidate]) -> Result<Vec<(usize, TypeReport)>>,
    ) -> Result<Report> {
        if types.is_empty() {
            return Err(error!(
                Argument,
                "there is no type to check, and a check of nothing must not pass"
            ));
        }
        let (mut rules, mut seen) = (Rules::default(), HashSet::new());
        let (mut candidates, mut reports) = (Vec::new(), Vec::new());
        for (place, ty) in types.iter().enumerate().filter(|(_, ty)| seen.insert(*ty)) {
            let expected = rules.layout(ty)?;
            match self.check_features(&expected) {
                Ok(()) => candidates.push(Candidate { place, ty, expected }),
                Err(cause) => reports
                    .push((place, TypeReport::unsupported(&ty.to_string(), &expected, &cause))),
            }
        }
        reports.extend(check(&candidates)?);
        reports.sort_by_key(|(place, _)| *place);
        Ok(Report {
            device: self.info().to_string(),
            findings: Vec::new(),
            types: reports.into_iter().map(|(_, report)| report).collect(),
        })
    }

    fn compare(
        &self,
        unit: &Unit,
        pairs: Vec<(&Candidate, &Found)>,
        declaration: Declaration,
    ) -> Result<Vec<(usize, TypeReport)>> {
        let outcomes = self.try_data(unit, pairs.iter().map(|(_, found)| *found).collect())?;
        let report = |((candidate, found), spaces): ((&Candidate, &Found), _)| {
            let mut report = TypeReport::compared(
                &candidate.ty.to_string(),
                &candidate.expected,
                &found.layout,
                declaration,
            );
            report.add_data_check(spaces);
            (candidate.place, report)
        };
        Ok(pairs.into_iter().zip(outcomes).map(report).collect())
    }

    fn try_data(&self, unit: &Unit, subjects: Vec<&Found>) -> Result<Vec<Vec<SpaceOutcome>>> {
        let (info, count) = (self.info(), subjects.len());
        let limits = Limits {
            allocation: info.max_allocation,
            constant: info.max_constant,
            local: info.max_local,
            arguments: info.max_arguments,
        };
        let mut check = DataCheck::new(subjects, limits);
        // Oclgrind cannot run all that its own optimiser makes of unions and packed structs.
        let extra = if info.is_oclgrind() { "-cl-opt-disable" } else { "" };
        let unit = &Unit { options: &format!("{} {extra}", unit.options), ..*unit };
        // Each round that does not end the loop leaves one more access out.
        loop {
            let (mut batches, source) = check.batches();
            let kernels = match self.build_after(unit, &source) {
                _ if batches.is_empty() => Vec::new(),
                Err(BuildFailure::Log(log)) if check.reject(&log) => continue,
                Err(failure) => {
                    return Err(failure.explain(&format!("the data check of {}", unit.name)));
                }
                Ok(program) => match kernels_with_values(&program, &batches, &mut check)? {
                    Some(kernels) => kernels,
                    None => continue,
                },
            };
            for (batch, kernel) in batches.iter_mut().zip(kernels) {
                let output = self.run_batch(batch, kernel)?;
                check.judge(batch, &output);
            }
            return Ok((0..count).map(|subject| check.outcomes(subject)).collect());
        }
    }

    fn run_batch(&self, batch: &mut Batch, mut kernel: Kernel) -> Result<Image> {
        let (context, queue) = (self.context(), self.queue());
        let (input, output) =
            (context.memory(batch.input_len, false)?, context.memory(batch.output_len, false)?);
        let mut image = batch.blank_output();
        batch
            .input
            .pages(batch.input_len)
            .try_for_each(|(at, page)| queue.write_bytes(&input, at, page))?;
        image
            .pages(batch.output_len)
            .try_for_each(|(at, page)| queue.write_bytes(&output, at, page))?;
        // A larger input than the constant limit is not read as such, but must not be passed.
        let small = context.memory(16, false)?;
        let constant = if batch.reads_constant() { &input } else { &small };
        // SAFETY: these are the kernel's first parameters, and the batch has made room in them
        // for each record by the size that this compiler reports.
        unsafe {
            kernel.set_all(&[input.raw(), constant.raw(), output.raw()].map(Setting::Memory))?;
            queue.launch(&kernel, &[1], Some(&[1]))?.wait()?;
        }
        image
            .pages(batch.output_len)
            .try_for_each(|(at, page)| queue.read_bytes(&output, at, page))?;
        Ok(image)
    }
}

/// Each batch's kernel with its by-value arguments set, or `None` if the driver refused some.
fn kernels_with_values(
    program: &Arc<Program>,
    batches: &[Batch],
    check: &mut DataCheck,
) -> Result<Option<Vec<Kernel>>> {
    let (mut kernels, mut all_taken) = (Vec::new(), true);
    for (index, batch) in batches.iter().enumerate() {
        let mut kernel = program.kernel(&Batch::kernel_name(index))?;
        for (parameter, (subject, found, bytes)) in (3..).zip(batch.values()) {
            let bytes: Vec<_> = bytes.into_iter().map(MaybeUninit::new).collect();
            // SAFETY: this parameter is the subject by value, and a data check leaves out what may be a pointer.
            if unsafe { set_by_value(&mut kernel, parameter, &found.layout, &bytes) }.is_err() {
                check.refuse_by_value(subject);
                all_taken = false;
            }
        }
        kernels.push(kernel);
    }
    Ok(all_taken.then_some(kernels))
}
