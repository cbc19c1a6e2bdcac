//! The `Device` that users hold: a context, a queue on it, and this handle's options.

use std::fmt;
use std::sync::Arc;

use opencl3::command_queue::{self as queue, CommandQueue};
use opencl3::types::{cl_command_queue, cl_context};

use super::context::Context;
use super::driver::{self, DeviceId, Operation, Queue, failure, number};
use super::info::{DeviceInfo, DeviceLimits};
use super::transfer::{HostSource, HostTarget, Span, Staging};
use crate::check::CheckOptions;
use crate::error::{Result, error};
use crate::transfer::staging::TransferOptions;

/// An open device with its context and queue. Clones share them, and threads may share one.
///
/// ```
/// use cl_layout::{ClStruct, Device};
///
/// #[derive(ClStruct, Debug, PartialEq)]
/// struct Sample { weight: f32, is_used: bool }
///
/// let device = Device::open()?;
/// let buffer = device.upload(&[Sample { weight: 0.5, is_used: true }])?;
/// assert_eq!(buffer.to_vec()?, [Sample { weight: 0.5, is_used: true }]);
/// # Ok::<(), cl_layout::Error>(())
/// ```
///
/// | To | Call | For special cases |
/// |---|---|---|
/// | open a device | [`open`](Self::open) | [`select`](Self::select), [`from_info`](Self::from_info) |
/// | send records | [`upload`](Self::upload) | [`zeroed`](Self::zeroed) for an output |
/// | send records whose type is known only at run time | [`upload_records`](Self::upload_records) | [`zeroed_records`](Self::zeroed_records) |
/// | send an ndarray, with that feature | `array` | `zeroed_array`, `load_npy`, `load_npy_records` |
/// | build kernels | [`program_from`](Self::program_from) | [`program`](Self::program) for one string |
/// | work without blocking | [`stream`](Self::stream) | [`untimed_stream`](Self::untimed_stream) for many small calls |
/// | let copies overlap with kernels | [`pinned`](Self::pinned) | [`pinned_from_fn`](Self::pinned_from_fn) |
/// | test that your kernels declare your types | [`verify_header`](Self::verify_header) | [`verify_layouts`](Self::verify_layouts) if you upload the bytes yourself; `Check` for C and C++ |
/// | test a device on our own declarations | [`verify_types`](Self::verify_types) | [`verify`](Self::verify) for one type |
/// | see where the bytes are | [`measure`](Self::measure) | [`measure_types`](Self::measure_types), [`measure_header`](Self::measure_header), [`route`](Self::route) |
/// | work in your own opencl3 queue | [`adopt`](Self::adopt) | [`with_queue`](Self::with_queue), [`adopt_stream`](Self::adopt_stream) |
/// | use your own buffer | [`wrap_buffer`](Self::wrap_buffer) | [`wrap_records`](Self::wrap_records) |
/// | check the launches of your own program | [`wrap_program`](Self::wrap_program) | [`wrap_kernel`](Self::wrap_kernel) |
/// | make your own OpenCL calls | [`cl_command_queue`](Self::cl_command_queue) | [`cl_context`](Self::cl_context) |
/// | ask about the device | [`info`](Self::info) | [`limits`](Self::limits) |
///
/// [`with_build_options`](Self::with_build_options), [`with_transfer_options`](Self::with_transfer_options)
/// and [`with_check_options`](Self::with_check_options) give a handle with other settings.
#[derive(Clone)]
pub struct Device {
    pub(super) context: Arc<Context>,
    /// Where blocking calls run.
    pub(super) queue: Arc<Queue>,
    pub(crate) build_options: Arc<str>,
    pub(super) staging: Arc<Staging>,
    pub(super) checks: Arc<CheckOptions>,
}

impl Device {
    /// Opens the device that `CL_LAYOUT_DEVICE` selects, else the first GPU, else any.
    pub fn open() -> Result<Self> {
        Self::from_info(&DeviceInfo::all()?[DeviceInfo::position(None)?])
    }

    /// Opens a device by index, `gpu`, `cpu`, or part of its or its platform's name.
    pub fn select(selector: &str) -> Result<Self> {
        Self::from_info(&DeviceInfo::all()?[DeviceInfo::position(Some(selector))?])
    }

    /// Opens one of [`DeviceInfo::all`].
    pub fn from_info(info: &DeviceInfo) -> Result<Self> {
        // The caller's copy may be edited, or be that of an adopted sub-device that is gone.
        let info =
            DeviceInfo::all()?.iter().find(|listed| listed.id == info.id).ok_or_else(|| {
                error!(NoDevice, "{info} is not among the listed devices")
                    .help("for a sub-device, adopt a queue of your own")
            })?;
        info.check_version()?;
        let context = driver::Context::new(info.id, info.quirks())?;
        Ok(Self::new(info.clone(), Queue::new(&context)?))
    }

    /// Works in your own opencl3 queue, on its context and device, and keeps them alive. The
    /// queue must run in order.
    ///
    /// ```
    /// use cl_layout::opencl3::{command_queue::CommandQueue, context::Context, device};
    ///
    /// let id = device::get_all_devices(device::CL_DEVICE_TYPE_ALL)?[0];
    /// let context = Context::from_device(&id.into())?;
    /// let device = cl_layout::Device::adopt(&CommandQueue::create_default(&context, 0)?)?;
    /// assert_eq!(device.cl_context(), context.get());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn adopt(own: &CommandQueue) -> Result<Self> {
        let (context, id) = home_of(own)?;
        let info = DeviceInfo::query(id)
            .ok_or_else(|| error!(Driver, "the queue's device does not answer"))?;
        info.check_version()?;
        // SAFETY: `own` is a live in-order queue, and the driver has named its context and device.
        let queue = unsafe {
            Queue::adopt(&driver::Context::adopt(context, id, info.quirks())?, own.get())
        }?;
        Ok(Self::new(info, queue))
    }

    /// The same device, with its blocking calls in another in-order queue of its context.
    ///
    /// # Errors
    ///
    /// If the queue runs out of order, or has another context or device.
    pub fn with_queue(&self, own: &CommandQueue) -> Result<Self> {
        Ok(Self { queue: Arc::new(self.adopt_queue(own)?), ..self.clone() })
    }

    pub(super) fn adopt_queue(&self, own: &CommandQueue) -> Result<Queue> {
        let (context, id) = home_of(own)?;
        self.context.driver.check_is(context.addr() as u64, "queue")?;
        if id != self.info().id {
            return Err(error!(Argument, "the queue is on another device than {}", self.info())
                .help("adopt it as a `Device` of its own, since layouts are measured for each"));
        }
        // SAFETY: it is a live in-order queue of this context and device.
        unsafe { Queue::adopt(&self.context.driver, own.get()) }
    }

    fn new(info: DeviceInfo, queue: Queue) -> Self {
        Self {
            context: Arc::new(Context::new(info, queue.context().clone())),
            queue: Arc::new(queue),
            build_options: "".into(),
            staging: Arc::new(Staging::new(TransferOptions::default())),
            checks: Arc::default(),
        }
    }

    /// The same device, measuring types and building programs under `options` in place of this
    /// handle's. A launch refuses a buffer whose layout the program's options would change.
    #[must_use = "this handle is left as it is"]
    pub fn with_build_options(&self, options: &str) -> Self {
        Self { build_options: options.trim().into(), ..self.clone() }
    }

    /// The same device, with other limits on the transfers of the buffers that it makes.
    #[must_use = "this handle is left as it is"]
    pub fn with_transfer_options(&self, options: TransferOptions) -> Self {
        Self { staging: Arc::new(Staging::new(options)), ..self.clone() }
    }

    /// The same device, with other options for [`verify`](Self::verify) and the other checks.
    #[must_use = "this handle is left as it is"]
    pub fn with_check_options(&self, options: CheckOptions) -> Self {
        Self { checks: Arc::new(options), ..self.clone() }
    }

    /// The device's names and abilities.
    pub fn info(&self) -> &DeviceInfo {
        &self.context.info
    }

    /// What the device allows.
    pub fn limits(&self) -> DeviceLimits {
        self.info().limits()
    }

    /// The context, for your own OpenCL calls. It is borrowed, as [`Buffer::cl_mem`](crate::Buffer::cl_mem) is.
    pub fn cl_context(&self) -> cl_context {
        self.context.driver.raw()
    }

    /// The queue, for your own OpenCL calls. It is borrowed, as [`Buffer::cl_mem`](crate::Buffer::cl_mem) is.
    pub fn cl_command_queue(&self) -> cl_command_queue {
        self.queue.raw()
    }

    pub(super) fn send(
        &self,
        operation: &mut Operation,
        source: HostSource,
        to: Span,
    ) -> Result<()> {
        self.staging.send(&self.context, operation, source, to)
    }

    pub(super) fn fetch(
        &self,
        operation: &mut Operation,
        from: Span,
        target: HostTarget,
    ) -> Result<()> {
        self.staging.fetch(&self.context, operation, from, target)
    }

    pub(super) fn check_owns(&self, other: &Self) -> Result<()> {
        if Arc::ptr_eq(&self.context, &other.context) {
            return Ok(());
        }
        Err(error!(
            Argument,
            "the buffer belongs to another `Device` ({}) than this one ({})",
            other.info(),
            self.info()
        )
        .help("clone one `Device` in place of opening two, or copy the data through the host"))
    }
}

/// The context and device of a user's queue, which must run in order.
fn home_of(own: &CommandQueue) -> Result<(cl_context, DeviceId)> {
    let ask = |name| {
        queue::get_command_queue_data(own.get(), name)
            .map(|bytes| number(&bytes))
            .map_err(|code| failure("clGetCommandQueueInfo", code))
    };
    if ask(queue::CL_QUEUE_PROPERTIES)? & queue::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0 {
        return Err(error!(
            Argument,
            "the queue runs out of order, so a transfer could overtake a kernel"
        )
        .help("adopt an in-order queue"));
    }
    let context = ask(queue::CL_QUEUE_CONTEXT)? as usize as _;
    Ok((context, DeviceId(ask(queue::CL_QUEUE_DEVICE)? as usize as _)))
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device({})", self.info())
    }
}
