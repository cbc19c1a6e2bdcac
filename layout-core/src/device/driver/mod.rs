//! OpenCL's objects, owned. opencl3's own wrappers panic when a release or an argument fails and
//! count some sizes in elements, so these are built on the plain calls beneath them.

mod kernel;
mod queue;

use std::ffi::{CString, c_void};
use std::ptr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use opencl3::context::context;
use opencl3::error_codes::{self as codes, error_text};
use opencl3::types::{cl_command_queue, cl_context, cl_device_id, cl_int, cl_mem};
use opencl3::{command_queue, memory, program};

pub(super) use kernel::Setting;
pub(super) use queue::Wait;

use super::build_log::renumbered;
use crate::error::{Error, Result, error};

/// Oclgrind corrupts results when two threads are in it at once, even in separate contexts.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn failure(call: &str, code: cl_int) -> Error {
    let message = format!("{call} failed with {} ({code})", error_text(code));
    match code {
        codes::CL_MEM_OBJECT_ALLOCATION_FAILURE | codes::CL_OUT_OF_HOST_MEMORY => {
            error!(Unsupported, "{message}: the memory is full")
                .help("drop other buffers, or work in smaller pieces")
        }
        codes::CL_INVALID_WORK_GROUP_SIZE | codes::CL_INVALID_WORK_ITEM_SIZE => {
            error!(Argument, "{message}").help(
                "use a group size that divides the grid, and that the device and any `reqd_work_group_size` allow",
            )
        }
        _ => error!(Driver, "{message}"),
    }
}

/// The text in an answer to a query, which ends in NUL.
pub(super) fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_matches(|c: char| c == '\0' || c.is_whitespace()).to_owned()
}

/// The number in an answer to a query, whichever width it has.
pub(super) fn number(bytes: &[u8]) -> u64 {
    bytes
        .try_into()
        .map(u64::from_ne_bytes)
        .or(bytes.try_into().map(|word| u32::from_ne_bytes(word).into()))
        .unwrap_or(0)
}

/// One reference to a driver's object.
struct Handle {
    raw: *mut c_void,
    release: unsafe fn(*mut c_void) -> Result<(), cl_int>,
    is_serial: bool,
}

// SAFETY: OpenCL's calls are thread-safe, apart from setting a kernel's arguments, which `Kernel`
// allows only through `&mut`. Oclgrind's are not, and take turns by `is_serial`.
unsafe impl Send for Handle {}
// SAFETY: as above.
unsafe impl Sync for Handle {}

impl Handle {
    fn turn(&self) -> Option<MutexGuard<'static, ()>> {
        self.is_serial.then(|| lock(&ONE_AT_A_TIME))
    }

    fn call<T>(
        &self,
        name: &str,
        call: impl FnOnce(*mut c_void) -> Result<T, cl_int>,
    ) -> Result<T> {
        let _turn = self.turn();
        call(self.raw).map_err(|code| failure(name, code))
    }

    fn sibling(
        &self,
        raw: *mut c_void,
        release: unsafe fn(*mut c_void) -> Result<(), cl_int>,
    ) -> Self {
        Self { raw, release, is_serial: self.is_serial }
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        let _turn = self.turn();
        // SAFETY: this handle owns one reference. If the release fails, the object only leaks.
        let _ = unsafe { (self.release)(self.raw) };
    }
}

/// A listed device's id lives as long as the process, and a sub-device's as long as its context.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct DeviceId(pub cl_device_id);

// SAFETY: the id is only ever passed to thread-safe calls.
unsafe impl Send for DeviceId {}
// SAFETY: as above.
unsafe impl Sync for DeviceId {}

pub(super) struct Context {
    handle: Handle,
    device: DeviceId,
}

// Each object keeps its context, since not every driver does that for it.
pub(super) struct Queue(Handle, Arc<Context>);
pub(super) struct Memory(Handle, #[expect(dead_code)] Arc<Context>);
pub(super) struct Program(Handle, Arc<Context>);
pub(super) struct Kernel(Handle, #[expect(dead_code)] Arc<Program>);
pub(super) struct Event(Handle);

/// Why a build failed.
pub(super) enum BuildFailure {
    Log(String),
    Other(Error),
}

impl Context {
    pub fn new(device: DeviceId, is_serial: bool) -> Result<Arc<Self>> {
        let turn = is_serial.then(|| lock(&ONE_AT_A_TIME));
        let raw = context::create_context(&[device.0], ptr::null(), None, ptr::null_mut());
        drop(turn);
        let raw = raw.map_err(|code| failure("clCreateContext", code))?;
        Ok(Arc::new(Self {
            handle: Handle { raw, release: context::release_context, is_serial },
            device,
        }))
    }

    /// # Safety
    ///
    /// `queue` must be a live queue of the live context `raw`, on `device`.
    pub unsafe fn adopt(
        raw: cl_context,
        queue: cl_command_queue,
        device: DeviceId,
        is_serial: bool,
    ) -> Result<Queue> {
        // SAFETY: the caller's promise.
        unsafe { context::retain_context(raw) }.map_err(|code| failure("clRetainContext", code))?;
        let context = Arc::new(Self {
            handle: Handle { raw, release: context::release_context, is_serial },
            device,
        });
        // SAFETY: the caller's promise.
        let retain = |_| unsafe { command_queue::retain_command_queue(queue) };
        context.handle.call("clRetainCommandQueue", retain)?;
        Ok(Queue(context.handle.sibling(queue, command_queue::release_command_queue), context))
    }

    pub fn raw(&self) -> cl_context {
        self.handle.raw
    }

    pub fn queue(self: &Arc<Self>) -> Result<Queue> {
        // SAFETY: the device belongs to this context.
        let raw = self.handle.call("clCreateCommandQueue", |context| unsafe {
            command_queue::create_command_queue(context, self.device.0, 0)
        })?;
        Ok(Queue(self.handle.sibling(raw, command_queue::release_command_queue), self.clone()))
    }

    /// Device memory, or with `pinned`, host memory that the device reaches at full speed.
    pub fn memory(self: &Arc<Self>, len: usize, pinned: bool) -> Result<Memory> {
        let flags =
            memory::CL_MEM_READ_WRITE | if pinned { memory::CL_MEM_ALLOC_HOST_PTR } else { 0 };
        // SAFETY: no host pointer is passed.
        let raw = self.handle.call("clCreateBuffer", |context| unsafe {
            memory::create_buffer(context, flags, len, ptr::null_mut())
        })?;
        Ok(Memory(self.handle.sibling(raw, memory::release_mem_object), self.clone()))
    }

    pub fn build(
        self: &Arc<Self>,
        source: &str,
        options: &str,
    ) -> Result<Arc<Program>, BuildFailure> {
        let refusal = || {
            error!(Build, "the driver refuses the build options `{}`", options.escape_debug())
                .help("check their spelling")
        };
        let c_options = CString::new(options).map_err(|_| BuildFailure::Other(refusal()))?;
        // cl3 reads past the end of an empty source, and mishandles more than one.
        let source = format!("{source}\n");
        let created = self.handle.call("clCreateProgramWithSource", |context| {
            program::create_program_with_source(context, &[&source])
        });
        let handle =
            self.handle.sibling(created.map_err(BuildFailure::Other)?, program::release_program);
        let turn = handle.turn();
        let outcome =
            program::build_program(handle.raw, &[self.device.0], &c_options, None, ptr::null_mut())
                .map_err(|code| {
                    let log = program::get_program_build_data(
                        handle.raw,
                        self.device.0,
                        program::CL_PROGRAM_BUILD_LOG,
                    )
                    .map(|log| text(&log));
                    match (code, log.unwrap_or_default()) {
                        (codes::CL_INVALID_BUILD_OPTIONS, _) => BuildFailure::Other(refusal()),
                        (code, log) if log.is_empty() => {
                            BuildFailure::Log(failure("clBuildProgram", code).to_string())
                        }
                        (_, log) => BuildFailure::Log(renumbered(&log, &source)),
                    }
                });
        drop(turn);
        outcome.map(|()| Arc::new(Program(handle, self.clone())))
    }
}

impl BuildFailure {
    /// `what` is the thing that was being built.
    pub fn explain(self, what: &str) -> Error {
        match self {
            Self::Log(log) => error!(Build, "{what} does not compile:\n{log}"),
            Self::Other(error) => error,
        }
    }
}

impl Memory {
    pub fn raw(&self) -> cl_mem {
        self.0.raw
    }
}
