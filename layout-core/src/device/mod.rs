//! All that touches a driver: choosing a device, measuring on it, buffers, arrays and kernels.

#[cfg(feature = "ndarray")]
mod array;
mod buffer;
mod build_log;
mod data_check;
mod driver;
mod header_check;
mod helpers;
mod launch;
mod measure;
mod prepared;
mod select;
mod storage;
mod transfer;
mod verify;

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex};

use opencl3::command_queue::{self as queue, CommandQueue};
use opencl3::types::{cl_command_queue, cl_context};

#[cfg(feature = "ndarray")]
pub use array::{DeviceArray, Strided};
pub use buffer::{Buffer, Records};
use driver::{Context, DeviceId, Queue, failure, number};
pub use launch::{Argument, Grid, Kernel, Local, Program, ProgramBuilder, Unchecked};
pub use select::{DeviceInfo, DeviceKind};
use storage::{Element, ElementKey};
#[doc(hidden)]
pub use transfer::Strategy;
pub use transfer::TransferOptions;

use crate::check::CheckOptions;
use crate::error::{Result, error};
use crate::layout::Layout;
use crate::types::Type;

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
#[derive(Clone)]
pub struct Device {
    shared: Arc<Shared>,
    build_options: Arc<str>,
    transfers: Arc<transfer::Transfers>,
    checks: Arc<CheckOptions>,
}

/// A cache whose entries hold only under the build options that they were made with.
type ByOptions<K, V> = Mutex<HashMap<(Arc<str>, K), V>>;

struct Shared {
    info: DeviceInfo,
    queue: Queue,
    measured: ByOptions<Type, Layout>,
    elements: ByOptions<ElementKey, Arc<Element>>,
    helpers: helpers::Programs,
    /// Views share buffers and are written through `&`, so array operations take turns here.
    #[cfg(feature = "ndarray")]
    array_access: std::sync::RwLock<()>,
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
        Ok(Self::new(info.clone(), Context::new(info.id, info.is_oclgrind())?.queue()?))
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
        let id = DeviceId(ask(queue::CL_QUEUE_DEVICE)? as usize as _);
        let info = DeviceInfo::query(id)
            .ok_or_else(|| error!(Driver, "the queue's device does not answer"))?;
        // SAFETY: `own` is a live queue, and the driver has named its context and device.
        let queue = unsafe {
            Context::adopt(
                ask(queue::CL_QUEUE_CONTEXT)? as usize as _,
                own.get(),
                id,
                info.is_oclgrind(),
            )
        }?;
        Ok(Self::new(info, queue))
    }

    fn new(info: DeviceInfo, queue: Queue) -> Self {
        let shared = Shared {
            info,
            queue,
            measured: Mutex::default(),
            elements: Mutex::default(),
            helpers: helpers::Programs::default(),
            #[cfg(feature = "ndarray")]
            array_access: std::sync::RwLock::default(),
        };
        Self {
            shared: Arc::new(shared),
            build_options: "".into(),
            transfers: Arc::default(),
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
        Self { transfers: Arc::new(transfer::Transfers::new(options)), ..self.clone() }
    }

    /// The same device, with other options for [`verify`](Self::verify) and the other checks.
    #[must_use = "this handle is left as it is"]
    pub fn with_check_options(&self, options: CheckOptions) -> Self {
        Self { checks: Arc::new(options), ..self.clone() }
    }

    /// The device's names and abilities.
    pub fn info(&self) -> &DeviceInfo {
        &self.shared.info
    }

    /// The context, for your own OpenCL calls. It is borrowed, as [`Buffer::cl_mem`] is.
    pub fn cl_context(&self) -> cl_context {
        self.context().raw()
    }

    /// The queue, for your own OpenCL calls. It is borrowed, as [`Buffer::cl_mem`] is.
    pub fn cl_command_queue(&self) -> cl_command_queue {
        self.queue().raw()
    }

    fn queue(&self) -> &Queue {
        &self.shared.queue
    }

    fn context(&self) -> &Arc<Context> {
        self.queue().context()
    }

    fn check_owns(&self, other: &Self) -> Result<()> {
        if Arc::ptr_eq(&self.shared, &other.shared) {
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

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device({})", self.info())
    }
}
