//! Converting on the GPU, so that the padding of its records does not cross the link.

use std::sync::Arc;

use cudarc::driver::sys::{CUdeviceptr, CUresult};
use cudarc::driver::{
    CudaFunction, CudaSlice, CudaStream, DevicePtr, DriverError, LaunchConfig, PushKernelArg,
};

use super::driver::Doing;
use crate::error::{Result, error};
use crate::transfer::copy::{Codec, Plan};
use crate::transfer::staging::{Strategy, TransferOptions};

const WORD: usize = 4;
const BLOCK: u32 = 256;

/// A larger record's table would not stay in the GPU's cache.
const MAX_RECORD_BYTES: usize = 64 << 10;

/// Below this, the launches take longer than the padding would.
const MIN_PADDING_BYTES: usize = 1 << 20;

pub(super) struct Conversion {
    /// All that is left for the host: a copy and the checks.
    pub host_codec: Arc<Codec>,
    /// From the host's layout to the device's.
    pub up: ConversionKernel,
    pub down: ConversionKernel,
}

pub(super) struct ConversionKernel {
    function: CudaFunction,
    /// As `conversion.ptx` explains.
    table: CudaSlice<i32>,
    /// Of the table. To pass the table itself would cost an event for each launch.
    address: CUdeviceptr,
    pub src_size: usize,
    pub dst_size: usize,
}

impl Conversion {
    /// Whether the kernel can take `count` records at `start`, and is the faster way.
    pub fn suits(
        codec: &Codec,
        start: CUdeviceptr,
        count: usize,
        options: &TransferOptions,
    ) -> bool {
        let (host, device) = (codec.host.size, codec.device.size());
        let padding = device.saturating_sub(host);
        let gains = padding >= host / 8 && padding.saturating_mul(count) >= MIN_PADDING_BYTES;
        codec.host.packer.is_none()
            && [host, device, start as usize].iter().all(|bytes| bytes.is_multiple_of(WORD))
            && options.strategy.map_or(gains, |strategy| strategy == Strategy::StagedWithKernel)
    }

    /// `None` if the plans do more than move bytes, or the driver cannot compile PTX.
    pub fn new(codec: &Codec, stream: &Arc<CudaStream>) -> Result<Option<Self>> {
        let maps = [&codec.up, &codec.down].map(|plan| plan.byte_map(MAX_RECORD_BYTES));
        let [Some(up), Some(down)] = maps else { return Ok(None) };
        let function = match stream.context().load_module(include_str!("conversion.ptx").into()) {
            Err(DriverError(
                CUresult::CUDA_ERROR_JIT_COMPILER_NOT_FOUND
                | CUresult::CUDA_ERROR_JIT_COMPILATION_DISABLED,
            )) => return Ok(None),
            module => module.and_then(|module| module.load_function("cl_layout_convert")),
        };
        let function = function.doing("loading the kernel that converts")?;
        let kernel = |plan: &Plan, map: Vec<Option<usize>>| -> Result<ConversionKernel> {
            let entries = Vec::from_iter(map.iter().map(|at| at.map_or(-1, |at| at as i32)));
            // Waited for, as `per_thread_stream` is another stream on each thread.
            let table =
                stream.clone_htod(&entries).and_then(|table| stream.synchronize().map(|()| table));
            let table = table.doing("uploading a conversion's table")?;
            let (address, _) = table.device_ptr(stream);
            let Plan { src_size, dst_size, .. } = *plan;
            Ok(ConversionKernel { function: function.clone(), table, address, src_size, dst_size })
        };
        Ok(Some(Self {
            host_codec: Arc::new(codec.unconverted()?),
            up: kernel(&codec.up, up)?,
            down: kernel(&codec.down, down)?,
        }))
    }
}

impl ConversionKernel {
    /// Queues the conversion of `count` records, on the stream that this was made for.
    ///
    /// # Safety
    ///
    /// `src` and `dst` must be device memory for so many, and [`Conversion::suits`] must hold for both.
    pub unsafe fn launch(&self, src: CUdeviceptr, dst: CUdeviceptr, count: usize) -> Result<()> {
        let record_words = self.dst_size / WORD;
        let words = u32::try_from(count.saturating_mul(record_words)).map_err(|_| {
            error!(Unsupported, "a batch of {count} records is too large for a kernel")
                .help("lower `max_staging_bytes`")
        })?;
        let numbers = [self.src_size as u32, record_words as u32, words];
        let mut launch = self.table.stream().launch_builder(&self.function);
        launch.arg(&src).arg(&dst).arg(&self.address);
        launch.arg(&numbers[0]).arg(&numbers[1]).arg(&numbers[2]);
        let config = LaunchConfig {
            grid_dim: (words.div_ceil(BLOCK), 1, 1),
            block_dim: (BLOCK, 1, 1),
            shared_mem_bytes: 0,
        };
        // SAFETY: these are the kernel's parameters. Its words are aligned, and the table's entries
        // lie within a source record, as the plan's steps do.
        unsafe { launch.launch(config) }.map(drop).doing("converting on the GPU")
    }
}
