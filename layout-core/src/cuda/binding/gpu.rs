//! The GPU that an address is on, and the order of work among others' streams.

use std::sync::Arc;

use cudarc::driver::CudaStream;
use cudarc::driver::sys::{self, CUcontext, CUpointer_attribute};

use crate::cuda::driver::{Doing, KeptContext};
use crate::cuda::handle::Cuda;
use crate::error::{Result, error};

/// A `CUstream`, or 1 and 2 for the default streams. `None` if it is unknown where an array's work is.
pub type StreamHandle = Option<usize>;

/// A GPU's primary context, which is this thread's until this is dropped.
pub struct Gpu {
    pub(super) cuda: Cuda,
    _kept: KeptContext,
}

impl Gpu {
    pub fn open(ordinal: usize) -> Result<Self> {
        let kept = KeptContext::new()?;
        let cuda = Cuda::of_gpu(ordinal)?;
        cuda.stream.context().bind_to_thread().doing("binding the GPU's context")?;
        Ok(Self { cuda, _kept: kept })
    }

    /// The one whose memory has `address`.
    pub fn at(address: u64) -> Result<Self> {
        crate::cuda::driver::start()?;
        let gpu = Self::open(ordinal_at(address)?)?;
        gpu.check_owns(address)?;
        Ok(gpu)
    }

    pub(super) fn check_owns(&self, address: u64) -> Result<()> {
        let context = self.cuda.stream.context();
        let (ordinal, own) = (ordinal_at(address)?, context.ordinal());
        if ordinal != own {
            return Err(error!(Argument, "the array is on GPU {ordinal}, and not on GPU {own}")
                .help("build a program for each GPU, with `device=`"));
        }
        let mut owner: CUcontext = std::ptr::null_mut();
        // SAFETY: this attribute is a context.
        unsafe {
            attribute(&mut owner, CUpointer_attribute::CU_POINTER_ATTRIBUTE_CONTEXT, address)
        }?;
        // A pool's memory has none.
        if !owner.is_null() && owner != context.cu_ctx() {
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
        let context = self.cuda.stream.context();
        let Some(handle) = handle else {
            context.synchronize().doing("waiting for the GPU")?;
            return Ok(self.cuda.stream.clone());
        };
        // SAFETY: the caller's promise.
        Ok(unsafe { context.wrap_borrowed_stream(std::ptr::with_exposed_provenance_mut(handle)) })
    }
}

fn ordinal_at(address: u64) -> Result<usize> {
    let mut ordinal: i32 = 0;
    // SAFETY: this attribute is an `int`.
    unsafe {
        attribute(&mut ordinal, CUpointer_attribute::CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, address)
    }?;
    Ok(usize::try_from(ordinal).unwrap_or(0))
}

/// # Safety
///
/// `T` must be the attribute's type.
unsafe fn attribute<T>(value: &mut T, attribute: CUpointer_attribute, address: u64) -> Result<()> {
    // SAFETY: the caller's promise. The address is only looked up.
    match unsafe {
        sys::cuPointerGetAttribute(std::ptr::from_mut(value).cast(), attribute, address)
    } {
        sys::CUresult::CUDA_ERROR_INVALID_VALUE => {
            Err(error!(Argument, "the array's address {address:#x} is no memory of a GPU")
                .help("keep the object that owns its memory alive"))
        }
        status => status.result().doing("looking up an array's memory"),
    }
}
