//! What cudarc leaves to us: a driver that is missing, errors in words, the thread's context, and
//! pinned memory that the host can read.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use cudarc::driver::sys::{self, CUcontext, CUresult};
use cudarc::driver::{CudaContext, DriverError, result};

use crate::error::{Error, Result, error};
use crate::transfer::staging::Slot;

pub(super) trait Doing<T> {
    /// `what` ends the sentence "CUDA has failed while".
    fn doing(self, what: &str) -> Result<T>;
}

impl<T> Doing<T> for Result<T, DriverError> {
    fn doing(self, what: &str) -> Result<T> {
        self.map_err(|cause| failure(cause, what))
    }
}

fn failure(cause: DriverError, what: &str) -> Error {
    let DriverError(status) = cause;
    let remedy = match status {
        CUresult::CUDA_ERROR_OUT_OF_MEMORY => "free other memory, or work on less at a time",
        CUresult::CUDA_ERROR_ILLEGAL_ADDRESS
        | CUresult::CUDA_ERROR_MISALIGNED_ADDRESS
        | CUresult::CUDA_ERROR_LAUNCH_FAILED => {
            "an earlier kernel has faulted, which ends its context; `compute-sanitizer` finds the place"
        }
        CUresult::CUDA_ERROR_UNSUPPORTED_PTX_VERSION => "update the driver, or use an older NVRTC",
        _ => "the cause may be an earlier call or kernel in this context",
    };
    let error = error!(Driver, "CUDA has failed while {what}: {status:?}");
    error.with_status(status as i32).caused_by(cause).help(remedy)
}

/// The first CUDA whose driver is known to have each function that is called.
const OLDEST_MAJOR: i32 = 12;

const DRIVER_NAME: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

static DRIVER: LazyLock<Option<libloading::Library>> =
    // SAFETY: the system's library of this name is NVIDIA's driver.
    LazyLock::new(|| unsafe { libloading::Library::new(DRIVER_NAME) }.ok());

/// Loads the driver. cudarc panics if that is missing, or lacks a function.
pub(super) fn start() -> Result<()> {
    static HAS_STARTED: AtomicBool = AtomicBool::new(false);
    if HAS_STARTED.load(Ordering::Acquire) {
        return Ok(());
    }

    if DRIVER.is_none() {
        return Err(error!(NoDevice, "NVIDIA's driver is not installed ({DRIVER_NAME})")
            .help("install it (Debian: `sudo apt install nvidia-driver`), or start the container with `--gpus all`"));
    }
    refuse_older(major_version()?, OLDEST_MAJOR)?;
    result::init().map_err(unusable)?;
    HAS_STARTED.store(true, Ordering::Release);
    Ok(())
}

/// As [`major_version`], if there is a driver. It starts nothing.
pub(super) fn installed_version() -> Option<i32> {
    DRIVER.as_ref().and_then(|_| major_version().ok())
}

/// Whether the GPU is busy, full or of another architecture, which says nothing about any type.
pub(super) fn is_unavailable(error: &Error) -> bool {
    const STATUSES: [CUresult; 5] = [
        CUresult::CUDA_ERROR_OUT_OF_MEMORY,
        CUresult::CUDA_ERROR_DEVICE_UNAVAILABLE,
        CUresult::CUDA_ERROR_NO_BINARY_FOR_GPU,
        CUresult::CUDA_ERROR_INVALID_PTX,
        CUresult::CUDA_ERROR_UNSUPPORTED_PTX_VERSION,
    ];
    STATUSES.iter().any(|status| error.status() == Some(*status as i32))
}

/// Of the newest CUDA that the loaded driver supports.
pub(super) fn major_version() -> Result<i32> {
    let mut version = 0;
    // SAFETY: it only writes the number.
    match unsafe { sys::cuDriverGetVersion(&mut version) } {
        CUresult::CUDA_SUCCESS => Ok(version / 1000),
        status => Err(unusable(DriverError(status))),
    }
}

pub(super) fn refuse_older(major: i32, needed: i32) -> Result<()> {
    if major >= needed {
        return Ok(());
    }
    Err(error!(NoDevice, "NVIDIA's driver is for CUDA {major}, and cannot run code of CUDA {needed}")
        .help("update the driver; one for CUDA 12 can run NVRTC 12's code (`pip install nvidia-cuda-nvrtc-cu12`)"))
}

fn unusable(DriverError(status): DriverError) -> Error {
    error!(NoDevice, "NVIDIA's driver has no usable GPU ({status:?})")
        .with_status(status as i32)
        .help("see what `nvidia-smi` says, and check CUDA_VISIBLE_DEVICES")
}

/// A number that no other context has, nor this one after a reset. `None` from a reset until the
/// context is retained again.
pub(super) fn context_id(context: &CudaContext) -> Result<Option<u64>> {
    type GetId = unsafe extern "C" fn(CUcontext, *mut u64) -> CUresult;
    // cudarc leaves this function out if the machine that builds it has a toolkit before CUDA 12.
    static GET_ID: LazyLock<Option<GetId>> =
        // SAFETY: that is its signature, and the driver stays loaded.
        LazyLock::new(|| unsafe { Some(*DRIVER.as_ref()?.get("cuCtxGetId").ok()?) });

    let mut id = 0;
    let status = match *GET_ID {
        // SAFETY: a context keeps its handle while it is retained, also through a reset.
        Some(get_id) => unsafe { get_id(context.cu_ctx(), &mut id) },
        None => CUresult::CUDA_ERROR_NOT_SUPPORTED,
    };
    match status {
        CUresult::CUDA_ERROR_CONTEXT_IS_DESTROYED | CUresult::CUDA_ERROR_INVALID_CONTEXT => {
            Ok(None)
        }
        status => status.result().map(|()| Some(id)).doing("asking about the GPU's context"),
    }
}

/// Gives the thread its context back. Other libraries take that for the user's choice of a GPU.
pub(super) struct KeptContext(CUcontext);

impl KeptContext {
    pub fn new() -> Result<Self> {
        start()?;
        let current = result::ctx::get_current().doing("asking for the thread's context")?;
        Ok(Self(current.unwrap_or(std::ptr::null_mut())))
    }

    /// Makes `context` the thread's. `None` if that is the kept one, which then need not come back.
    /// Any other context that was bound in the meantime must be `context`.
    #[cfg(feature = "ndarray")]
    pub fn switch_to(self, context: &CudaContext) -> Result<Option<Self>> {
        const DOING: &str = "binding the GPU's context";
        if self.0 != context.cu_ctx() {
            return context.bind_to_thread().doing(DOING).map(|()| Some(self));
        }

        std::mem::forget(self);
        context.check_err().doing(DOING).map(|()| None)
    }
}

impl Drop for KeptContext {
    fn drop(&mut self) {
        // SAFETY: the thread has had this context, or none. A failure leaves it with ours.
        let _ = unsafe { result::ctx::set_current(self.0) };
    }
}

pub(super) struct PinnedBytes {
    context: Arc<CudaContext>,
    start: *mut u8,
    len: usize,
}

// SAFETY: it owns its bytes, and binds the context before it frees them.
unsafe impl Send for PinnedBytes {}

impl PinnedBytes {
    /// `context` must be the thread's.
    pub fn new(context: &Arc<CudaContext>, len: usize) -> Result<Self> {
        // SAFETY: the bytes are reached only through raw pointers, and written before they are read.
        let start = unsafe { result::malloc_host(len, 0) }.doing("pinning host memory")?;
        Ok(Self { context: context.clone(), start: start.cast(), len })
    }
}

impl Slot for PinnedBytes {
    fn start(&self) -> *mut u8 {
        self.start
    }

    fn len(&self) -> usize {
        self.len
    }
}

impl Drop for PinnedBytes {
    fn drop(&mut self) {
        self.context.record_err(self.context.bind_to_thread());
        // SAFETY: they are from `malloc_host`. Slots that a command may still use are never dropped.
        self.context.record_err(unsafe { result::free_host(self.start.cast()) });
    }
}
