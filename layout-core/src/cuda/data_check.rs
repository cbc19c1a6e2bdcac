//! Running the data check on a GPU.

use std::sync::Arc;

use cudarc::driver::{
    CudaFunction, CudaSlice, CudaStream, DriverError, LaunchConfig, PushKernelArg,
};

use super::compiler::{NvrtcCompiler, load};
use super::driver::Doing;
use super::unit::does_not_compile;
use super::value::ArgumentBytes;
use crate::error::Result;
use crate::model::types::Target;
use crate::probe::SpaceOutcome;
use crate::probe::{Batch, DataCheck, Found, Image, Limits};

/// What every GPU has.
const LIMITS: Limits = Limits {
    allocation: 256 << 20,
    constant: 64 << 10,
    local: 48 << 10,
    arguments: 4096,
    shared_samples: 64,
};

impl NvrtcCompiler {
    /// The outcomes of `subjects`, in order.
    pub(super) fn check_data(
        &self,
        stream: &Arc<CudaStream>,
        subjects: &[&Found],
    ) -> Result<Vec<Vec<SpaceOutcome>>> {
        let mut check = DataCheck::new(Target::Cuda, subjects.to_vec(), LIMITS);
        // Each round finishes some types, or tries them in a plainer way next.
        loop {
            let (mut batches, source) = check.batches();
            if batches.is_empty() {
                return Ok((0..subjects.len()).map(|subject| check.outcomes(subject)).collect());
            }
            let module = match self.compile_with(&source) {
                Ok(compiled) => load(stream, &compiled)?,
                Err(log) if check.reject(&log)? => continue,
                Err(log) => {
                    let what = format!("the data check of {}", self.unit.name);
                    return Err(does_not_compile(&what, log));
                }
            };
            let mut outputs = Vec::new();
            for (index, batch) in batches.iter_mut().enumerate() {
                let values = batch.values().map(|(.., bytes)| ArgumentBytes::of(&bytes));
                let values = values.collect::<Result<Vec<_>>>()?;
                let kernel = module.load_function(&Batch::kernel_name(index));
                let output = kernel.and_then(|kernel| run_batch(stream, &kernel, batch, &values));
                outputs.push(output.doing("running the data check")?);
            }
            check.judge_round(&batches, &outputs);
        }
    }
}

fn run_batch(
    stream: &Arc<CudaStream>,
    kernel: &CudaFunction,
    batch: &mut Batch,
    values: &[Box<ArgumentBytes>],
) -> Result<Image, DriverError> {
    let mut image = batch.blank_output();
    let input = upload(stream, &mut batch.input, batch.input_len)?;
    let mut output = upload(stream, &mut image, batch.output_len)?;
    let mut launch = stream.launch_builder(kernel);
    launch.arg(&input).arg(&mut output);
    for value in values {
        launch.arg(&**value);
    }
    let config = LaunchConfig { grid_dim: (1, 1, 1), block_dim: (1, 1, 1), shared_mem_bytes: 0 };
    // SAFETY: these are the kernel's parameters, and the batch has made room in them for each
    // record by the size that the kernel's own program asserts.
    unsafe { launch.launch(config) }?;
    for (at, page) in image.pages(batch.output_len) {
        stream.memcpy_dtoh(&output.slice(at..at + page.len()), page)?;
    }
    stream.synchronize().map(|()| image)
}

fn upload(
    stream: &Arc<CudaStream>,
    image: &mut Image,
    len: usize,
) -> Result<CudaSlice<u8>, DriverError> {
    let mut memory = stream.alloc_zeros(len.max(1))?;
    for (at, page) in image.pages(len) {
        stream.memcpy_htod(&*page, &mut memory.slice_mut(at..at + page.len()))?;
    }
    Ok(memory)
}
