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
//! | `compiler`, `measure` | the driver's compiler, as the probe asks it; the layouts of our declarations |
//! | `storage` | device memory that holds records |
//! | `buffer` | `Buffer` |
//! | `slice` | `BufferSlice` |
//! | `stream` | `Stream`, `Pinned` and work that is not waited for |
//! | `prepared`, `launch` | a user's header as a driver takes it; programs and kernels |
//! | `array`, `data_check` | `DeviceArray`; sending data through members |
//! | `backend`, `verify` | the device as a check's back end; `verify_header` and its kin |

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
pub use array::{ForeignArray, StridedRead};
pub use buffer::{Buffer, Records};
pub use handle::Device;
pub use info::{DeviceInfo, DeviceKind, DeviceLimits};
pub use launch::Foreign;
pub use launch::{
    Argument, ByReference, Grid, Kernel, KernelLimits, Local, Null, Program, ProgramBuilder, Raw,
    Unchecked,
};
#[cfg(feature = "run")]
pub use launch::{CompiledSource, compare_launches};
pub use slice::BufferSlice;
pub use stream::{Completion, Event, HostMemory, Pending, Pinned, Stream};
