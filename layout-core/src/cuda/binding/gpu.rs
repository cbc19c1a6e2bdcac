//! The GPU that an address is on, and the order of work among others' streams.

use std::ops::Range;
use std::sync::Arc;

use cudarc::driver::CudaStream;
use cudarc::driver::sys::{self, CUresult};

use crate::cuda::driver::{self, Doing, KeptContext};
use crate::cuda::handle::Cuda;
use crate::cuda::pointer::Memory;
use crate::error::{Result, error};

/// A `CUstream`, or 1 and 2 for the default streams. `None` if it is unknown where an array's work is.
pub type StreamHandle = Option<usize>;

/// A GPU's primary context, which is this thread's until this is dropped.
pub struct Gpu {
    /// After a reset of the context, this is at another address.
    pub(super) cuda: &'static Cuda,
    /// `None` if the thread had this context already.
    _kept: Option<KeptContext>,
}

impl Gpu {
    pub fn open(ordinal: usize) -> Result<Self> {
        let kept = KeptContext::new()?;
        let cuda = Cuda::of_gpu(ordinal)?;
        let kept = kept.switch_to(cuda.stream.context())?;
        Ok(Self { cuda, _kept: kept })
    }

    /// The one whose memory has all of `bytes`, which are addresses.
    pub fn holding(bytes: Range<u64>) -> Result<Self> {
        driver::start()?;
        let memory = memory_at(bytes.start)?;
        let gpu = Self::open(memory.ordinal)?;
        gpu.check_is_own(&memory)?;

        let end =
            if memory.context.is_null() { end_of_pieces(&bytes)? } else { memory.allocation.end };
        if end < bytes.end {
            let excess = bytes.end - end;
            return Err(error!(Shape, "the array ends {excess} bytes after its memory on the GPU")
                .help("check its shape, its strides and its dtype"));
        }
        Ok(gpu)
    }

    pub(super) fn check_owns(&self, address: u64) -> Result<()> {
        self.check_is_own(&memory_at(address)?)
    }

    fn check_is_own(&self, memory: &Memory) -> Result<()> {
        let context = self.cuda.stream.context();
        let (ordinal, own) = (memory.ordinal, context.ordinal());
        if ordinal != own {
            return Err(error!(Argument, "the array is on GPU {ordinal}, and not on GPU {own}")
                .help("build a program for each GPU, with `device=`"));
        }
        if !memory.context.is_null() && memory.context != context.cu_ctx() {
            return Err(error!(Argument, "the array is not in its GPU's primary context").help(
                "with PyCUDA, import `pycuda.autoprimaryctx` in place of `pycuda.autoinit`",
            ));
        }
        Ok(())
    }

    /// A stream whose next work follows that of `handle`.
    ///
    /// # Safety
    ///
    /// `handle` must be a stream of this context, for as long as the result is used.
    pub(super) unsafe fn stream(&self, handle: StreamHandle) -> Result<Arc<CudaStream>> {
        let default = &self.cuda.stream;
        match handle {
            None => default.context().synchronize().doing("waiting for the GPU")?,
            // Both name the legacy default stream.
            Some(0 | 1) => {}
            Some(handle) => {
                let raw = std::ptr::with_exposed_provenance_mut(handle);
                // SAFETY: the caller's promise.
                return Ok(unsafe { default.context().wrap_borrowed_stream(raw) });
            }
        }
        Ok(default.clone())
    }
}

fn memory_at(address: u64) -> Result<Memory> {
    Memory::at(address)?.ok_or_else(|| {
        error!(Argument, "the array's address {address:#x} is no memory of a GPU")
            .help("keep the object that owns its memory alive")
    })
}

/// How far `bytes` have memory without a hole. A library that maps its own memory, as PyTorch
/// does for expandable segments, lets one array span many pieces. It needs a current context.
fn end_of_pieces(bytes: &Range<u64>) -> Result<u64> {
    let mut end = bytes.start;
    while end < bytes.end {
        let (mut start, mut len) = (0, 0);
        // SAFETY: it only writes the two numbers.
        match unsafe { sys::cuMemGetAddressRange_v2(&mut start, &mut len, end) } {
            CUresult::CUDA_ERROR_NOT_FOUND | CUresult::CUDA_ERROR_INVALID_VALUE => break,
            status => status.result().doing("looking up an array's memory")?,
        }

        let piece_end = start.saturating_add(len as u64);
        if piece_end <= end {
            break;
        }
        end = piece_end;
    }
    Ok(end)
}
