//! OpenCL's objects, owned. opencl3's own wrappers panic when a release or an argument fails and
//! count some sizes in elements, so these are built on the plain calls beneath them.

use std::ffi::{CString, c_void};
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use opencl3::context::context;
use opencl3::error_codes::{self as codes, error_text};
use opencl3::types::{
    cl_command_queue, cl_context, cl_device_id, cl_event, cl_int, cl_kernel, cl_mem,
};
use opencl3::{command_queue as queue, event, kernel, memory, program};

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
                "use a group size that divides the grid, and that the device and the kernel allow",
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
// allows only through `&mut`.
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

/// A device's id, which lives as long as the process.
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
        let retain = |_| unsafe { queue::retain_command_queue(queue) };
        context.handle.call("clRetainCommandQueue", retain)?;
        Ok(Queue(context.handle.sibling(queue, queue::release_command_queue), context))
    }

    pub fn raw(&self) -> cl_context {
        self.handle.raw
    }

    pub fn queue(self: &Arc<Self>) -> Result<Queue> {
        // SAFETY: the device belongs to this context.
        let raw = self.handle.call("clCreateCommandQueue", |context| unsafe {
            queue::create_command_queue(context, self.device.0, 0)
        })?;
        Ok(Queue(self.handle.sibling(raw, queue::release_command_queue), self.clone()))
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

impl Program {
    pub fn kernel(self: &Arc<Self>, name: &str) -> Result<Kernel> {
        let c_name =
            CString::new(name).map_err(|_| error!(Argument, "a kernel's name cannot hold NUL"))?;
        let raw =
            self.0.call("clCreateKernel", |program| kernel::create_kernel(program, &c_name))?;
        Ok(Kernel(self.0.sibling(raw, kernel::release_kernel), self.clone()))
    }

    pub fn kernel_names(&self) -> Vec<String> {
        let names = self.0.call("clGetProgramInfo", |raw| {
            program::get_program_data(raw, program::CL_PROGRAM_KERNEL_NAMES)
        });
        text(&names.unwrap_or_default()).split_terminator(';').map(str::to_owned).collect()
    }

    pub fn log(&self) -> String {
        let log = self.0.call("clGetProgramBuildInfo", |raw| {
            program::get_program_build_data(raw, self.1.device.0, program::CL_PROGRAM_BUILD_LOG)
        });
        text(&log.unwrap_or_default())
    }
}

/// What one argument of a kernel is set to.
#[derive(Clone, Copy)]
pub(super) enum Setting<'a> {
    Bytes(&'a [u8]),
    Record(&'a [MaybeUninit<u8>]),
    Memory(cl_mem),
    Local(usize),
}

impl Kernel {
    pub fn raw(&self) -> cl_kernel {
        self.0.raw
    }

    pub fn parameter_count(&self) -> Result<usize> {
        Ok(number(&self.0.call("clGetKernelInfo", |raw| {
            kernel::get_kernel_data(raw, kernel::CL_KERNEL_NUM_ARGS)
        })?) as usize)
    }

    pub fn parameter_info(&self, index: usize, query: u32) -> Option<Vec<u8>> {
        self.0
            .call("clGetKernelArgInfo", |raw| kernel::get_kernel_arg_data(raw, index as u32, query))
            .ok()
    }

    /// # Safety
    ///
    /// The setting must suit the parameter: a driver takes bytes in a pointer's place for a
    /// memory object, and follows them.
    pub unsafe fn set(&mut self, index: usize, setting: Setting) -> Result<()> {
        let (size, value) = match &setting {
            Setting::Bytes(bytes) => (bytes.len(), bytes.as_ptr().cast()),
            Setting::Record(bytes) => (bytes.len(), bytes.as_ptr().cast()),
            Setting::Memory(memory) => (size_of::<cl_mem>(), ptr::from_ref(memory).cast()),
            Setting::Local(size) => (*size, ptr::null()),
        };
        // SAFETY: `value` is readable for `size` bytes, and the caller promises the rest.
        self.0.call("clSetKernelArg", |raw| unsafe {
            kernel::set_kernel_arg(raw, index as u32, size, value)
        })
    }

    /// # Safety
    ///
    /// As for [`Self::set`].
    pub unsafe fn set_all(&mut self, settings: &[Setting]) -> Result<()> {
        // SAFETY: the caller's promise.
        settings
            .iter()
            .enumerate()
            .try_for_each(|(index, setting)| unsafe { self.set(index, *setting) })
    }
}

impl Event {
    pub fn wait(self) -> Result<()> {
        self.0.call("clWaitForEvents", |raw| event::wait_for_events(&[raw]))
    }
}

/// Whether a call returns only when its command has finished.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wait {
    Yes,
    No,
}

/// Every range passed to a queue must lie within its memory object: not all drivers check.
impl Queue {
    pub fn context(&self) -> &Arc<Context> {
        &self.1
    }

    pub fn raw(&self) -> cl_command_queue {
        self.0.raw
    }

    pub fn finish(&self) -> Result<()> {
        self.0.call("clFinish", queue::finish)
    }

    pub fn flush(&self) -> Result<()> {
        self.0.call("clFlush", queue::flush)
    }

    fn enqueue(
        &self,
        name: &str,
        call: impl FnOnce(cl_command_queue) -> Result<cl_event, cl_int>,
    ) -> Result<Event> {
        let raw = self.0.call(name, |raw| {
            let event = call(raw);
            // A serial driver must not be left with work that another thread's call would run.
            if self.0.is_serial { queue::finish(raw).and(event) } else { event }
        })?;
        Ok(Event(self.0.sibling(raw, event::release_event)))
    }

    /// # Safety
    ///
    /// `src` must be readable for `len` bytes, and unchanged, until the command has finished.
    pub unsafe fn write(
        &self,
        to: &Memory,
        at: usize,
        src: *const u8,
        len: usize,
        wait: Wait,
    ) -> Result<Event> {
        let blocks = u32::from(wait == Wait::Yes);
        // SAFETY: the caller's promise.
        self.enqueue("clEnqueueWriteBuffer", |raw| unsafe {
            queue::enqueue_write_buffer(raw, to.raw(), blocks, at, len, src.cast(), 0, ptr::null())
        })
    }

    /// # Safety
    ///
    /// `dst` must be writable for `len` bytes, and unused, until the command has finished.
    pub unsafe fn read(
        &self,
        from: &Memory,
        at: usize,
        dst: *mut u8,
        len: usize,
        wait: Wait,
    ) -> Result<Event> {
        let blocks = u32::from(wait == Wait::Yes);
        // SAFETY: the caller's promise.
        self.enqueue("clEnqueueReadBuffer", |raw| unsafe {
            queue::enqueue_read_buffer(raw, from.raw(), blocks, at, len, dst.cast(), 0, ptr::null())
        })
    }

    pub fn write_bytes(&self, to: &Memory, at: usize, bytes: &[u8]) -> Result<()> {
        // SAFETY: the call blocks, and the slice outlives it.
        unsafe { self.write(to, at, bytes.as_ptr(), bytes.len(), Wait::Yes) }.map(drop)
    }

    pub fn read_bytes(&self, from: &Memory, at: usize, bytes: &mut [u8]) -> Result<()> {
        // SAFETY: the call blocks, and the slice outlives it.
        unsafe { self.read(from, at, bytes.as_mut_ptr(), bytes.len(), Wait::Yes) }.map(drop)
    }

    /// The two ranges must not overlap.
    pub fn copy(
        &self,
        (from, from_at): (&Memory, usize),
        (to, to_at): (&Memory, usize),
        len: usize,
    ) -> Result<Event> {
        // SAFETY: no host memory is involved.
        self.enqueue("clEnqueueCopyBuffer", |raw| unsafe {
            queue::enqueue_copy_buffer(
                raw,
                from.raw(),
                to.raw(),
                from_at,
                to_at,
                len,
                0,
                ptr::null(),
            )
        })
    }

    pub fn zero(&self, memory: &Memory, len: usize) -> Result<Event> {
        static ZEROS: [u8; 16] = [0; 16];
        let width = 1 << len.trailing_zeros().min(ZEROS.len().ilog2());
        // SAFETY: the pattern is readable for `width` bytes.
        self.enqueue("clEnqueueFillBuffer", |raw| unsafe {
            queue::enqueue_fill_buffer(
                raw,
                memory.raw(),
                ZEROS.as_ptr().cast(),
                width,
                0,
                len,
                0,
                ptr::null(),
            )
        })
    }

    /// Blocks, and returns a pointer that is valid until [`Self::unmap`].
    pub fn map(&self, memory: &Memory, at: usize, len: usize, flags: u64) -> Result<*mut u8> {
        let mut mapped = ptr::null_mut();
        // SAFETY: the call only writes `mapped`.
        self.enqueue("clEnqueueMapBuffer", |raw| unsafe {
            queue::enqueue_map_buffer(
                raw,
                memory.raw(),
                1,
                flags,
                at,
                len,
                &mut mapped,
                0,
                ptr::null(),
            )
        })?;
        if mapped.is_null() {
            Err(error!(Driver, "clEnqueueMapBuffer gave a null pointer"))
        } else {
            Ok(mapped.cast())
        }
    }

    /// # Safety
    ///
    /// `mapped` must come from [`Self::map`] on this memory, and must not be used again.
    pub unsafe fn unmap(&self, memory: &Memory, mapped: *mut u8) -> Result<Event> {
        // SAFETY: the caller's promise.
        self.enqueue("clEnqueueUnmapMemObject", |raw| unsafe {
            queue::enqueue_unmap_mem_object(raw, memory.raw(), mapped.cast(), 0, ptr::null())
        })
    }

    /// # Safety
    ///
    /// The kernel must stay within its arguments' memory on this grid, and `group` must have the
    /// grid's rank.
    pub unsafe fn launch(
        &self,
        kernel: &Kernel,
        grid: &[usize],
        group: Option<&[usize]>,
    ) -> Result<Event> {
        let group = group.map_or(ptr::null(), <[usize]>::as_ptr);
        // SAFETY: the caller's promise.
        self.enqueue("clEnqueueNDRangeKernel", |raw| unsafe {
            queue::enqueue_nd_range_kernel(
                raw,
                kernel.raw(),
                grid.len() as u32,
                ptr::null(),
                grid.as_ptr(),
                group,
                0,
                ptr::null(),
            )
        })
    }
}
