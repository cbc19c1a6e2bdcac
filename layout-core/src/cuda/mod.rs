//! The same types in CUDA: transfers on [cudarc]'s streams, checked launches, and checks by NVRTC.
//!
//! ```no_run
//! use cl_layout::ClStruct;
//! use cl_layout::cuda::Cuda;
//! use cl_layout::cuda::cudarc::driver::{CudaContext, LaunchConfig};
//!
//! #[derive(ClStruct)]
//! struct Particle { is_alive: bool, #[cl(vector)] pos: [f32; 4] } // 20 bytes here, 32 there
//!
//! let cuda = Cuda::new(&CudaContext::new(0)?.default_stream())?;
//! let source = "__global__ void fall(Particle *p, float by) { p[threadIdx.x].pos.z -= by; }";
//! let program = cuda.program(source).declare::<Particle>().build()?;
//!
//! let buffer = cuda.upload(&[Particle { is_alive: true, pos: [9.0; 4] }])?;
//! let config = LaunchConfig { grid_dim: (1, 1, 1), block_dim: (1, 1, 1), shared_mem_bytes: 0 };
//! // SAFETY: there is one thread for each particle.
//! unsafe { program.kernel("fall")?.arg(&buffer).arg(1.0_f32).launch(config)? };
//! assert_eq!(buffer.to_vec()?[0].pos[2], 8.0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! cudarc's own launches take a [`Buffer`] and a [`Value`] too, and check nothing. For those, put
//! [`declaration`] before the source, or test its own types with [`Nvrtc::verify_header`].

// | Modules, each using only those above | Job |
// |---|---|
// | `ptx`, `toolkit` | reading PTX; finding NVRTC and calling it |
// | `unit` | a user's header as NVRTC takes it |
// | `driver` | the driver's errors, contexts and pinned memory |
// | `pointer` | what the driver knows of an address |
// | `conversion` | a kernel that converts records |
// | `element`, `link` | a host type with its layout in CUDA; the calls that move a batch |
// | `transfer` | one copy, or the staging ring, on a stream |
// | `handle` | `Cuda` |
// | `buffer`, `value` | `Buffer` and `Value` |
// | `compiler`, `data_check` | NVRTC, as the probe asks it; sending data through members |
// | `signature` | the types of a kernel's parameters |
// | `backend`, `nvrtc` | NVRTC as a check's back end; `Nvrtc` |
// | `launch` | programs, and checked launches |
// | `binding` | arrays and launches for other languages |
mod backend;
#[cfg(feature = "ndarray")]
#[allow(missing_docs)]
pub(crate) mod binding;
mod buffer;
mod compiler;
mod conversion;
mod data_check;
mod driver;
mod element;
mod handle;
mod launch;
mod link;
mod nvrtc;
mod pointer;
mod ptx;
mod signature;
mod toolkit;
mod transfer;
mod unit;
mod value;

pub use backend::GpuUse;
pub use buffer::Buffer;
pub use cudarc;
pub use handle::Cuda;
pub use launch::{Argument, ByReference, Kernel, Program, ProgramBuilder, Unchecked};
pub use nvrtc::Nvrtc;
pub use value::Value;

use crate::error::Result;
use crate::rust::ClStruct;
use crate::text::emit::{self, Padding};

/// The CUDA declaration of `T`, after those of its inner types. Two such texts can be joined.
///
/// ```
/// #[derive(cl_layout::ClStruct)]
/// struct Ray { #[cl(vector)] origin: [f32; 3], hits: u64 }
///
/// let text = cl_layout::cuda::declaration::<Ray>()?;
/// assert!(text.contains("struct Ray {\n    float3 origin;\n    unsigned long long hits;\n};"));
/// # Ok::<(), cl_layout::Error>(())
/// ```
pub fn declaration<T: ClStruct>() -> Result<String> {
    emit::cuda(&[emit::declarable::<T>()?], Padding::Minimal)
}
