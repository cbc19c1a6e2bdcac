//! All that touches a driver: choosing a device, measuring on it, buffers, arrays and kernels.
//!
//! | Modules, each using only those above | Job |
//! |---|---|
//! | `build_log` | places and errors in a compiler's log |
//! | `driver` | checked OpenCL calls: ranges, events, and the order of commands |
//! | `info` | what a device says of itself |
//! | `helpers` | the kernels that this crate runs for itself |
//! | `conversion` | copy plans as tables for such a kernel |
//! | `element` | a host type, bound to a measured layout |
//! | `context` | what all queues of a device share |
//! | `transfer` | records between host memory and a buffer, on one queue |
//! | `handle` | `Device` |
//! | `measure` | running the probe |
//! | `storage` | device memory that holds records |
//! | `buffer` | `Buffer` |
//! | `slice` | `BufferSlice` |
//! | `stream` | `Stream`, `Pinned` and work that is not waited for |
//! | `prepared`, `launch` | a user's header as a driver takes it; programs and kernels |
//! | `array`, `data_check` | `DeviceArray`; sending data through members |
//! | `header_check`, `verify` | checks of types and headers |

#[cfg(feature = "ndarray")]
mod array;
mod backend;
mod buffer;
mod build_log;
mod compiler;
mod context;
mod conversion;
mod data_check;
mod driver;
mod element;
mod handle;

mod helpers;
mod info;
mod launch;
mod measure;
mod prepared;
mod slice;
mod storage;
mod stream;
mod transfer;
mod verify;

#[cfg(feature = "ndarray")]
pub use array::{DeviceArray, InOrder, Strided};
#[cfg(feature = "ndarray")]
#[doc(hidden)]
pub use array::{HostArray, StridedRead};
pub use buffer::{Buffer, Records};
pub use handle::Device;
pub use info::{DeviceInfo, DeviceKind, DeviceLimits};
#[doc(hidden)]
pub use launch::Foreign;
pub use launch::{
    Argument, ByReference, Grid, Kernel, KernelLimits, Local, Null, Program, ProgramBuilder, Raw,
    Unchecked,
};
pub use slice::BufferSlice;
pub use stream::{Completion, Event, HostMemory, Pending, Pinned, Stream};
