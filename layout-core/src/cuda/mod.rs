//! The same types in CUDA: their declarations, transfers on [cudarc]'s streams, and checks by NVRTC.
//!
//! Contexts, modules and launches are cudarc's.
//!
//! ```no_run
//! use cl_layout::ClStruct;
//! use cl_layout::cuda::cudarc::driver::{CudaContext, LaunchConfig, PushKernelArg};
//! use cl_layout::cuda::{self, Cuda, cudarc};
//!
//! #[derive(ClStruct)]
//! struct Particle { is_alive: bool, #[cl(vector)] pos: [f32; 4] } // 20 bytes here, 32 there
//!
//! let kernel = r#"extern "C" __global__ void fall(Particle *p) { p[threadIdx.x].pos.z -= 1; }"#;
//! let ptx = cudarc::nvrtc::compile_ptx(cuda::declaration::<Particle>()? + kernel)?;
//! let context = CudaContext::new(0)?;
//! let fall = context.load_module(ptx)?.load_function("fall")?;
//! let stream = context.default_stream();
//!
//! let mut buffer = Cuda::new(&stream)?.upload(&[Particle { is_alive: true, pos: [9.0; 4] }])?;
//! let config = LaunchConfig { grid_dim: (1, 1, 1), block_dim: (1, 1, 1), shared_mem_bytes: 0 };
//! // SAFETY: there is one thread for each particle.
//! unsafe { stream.launch_builder(&fall).arg(&mut buffer).launch(config)? };
//! assert_eq!(buffer.to_vec()?[0].pos[2], 8.0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Transfers use the layout of [`declaration`], which its text asserts wherever it is compiled.
//! If the kernels declare a type themselves, test it with [`Nvrtc::verify_header`].

// | Modules, each using only those above | Job |
// |---|---|
// | `ptx`, `toolkit` | reading PTX; finding NVRTC and calling it |
// | `unit` | a user's header as NVRTC takes it |
// | `driver` | the driver's errors, contexts and pinned memory |
// | `pointer` | what the driver knows of an address |
// | `conversion` | a kernel that converts records |
// | `element`, `link` | a host type with its layout in CUDA; the calls that move a batch |
// | `transfer` | the staging ring on a stream |
// | `handle` | `Cuda` |
// | `buffer`, `value` | `Buffer` and `Value` |
// | `compiler`, `data_check` | NVRTC, as the probe asks it; sending data through members |
// | `backend`, `nvrtc` | NVRTC as a check's back end; `Nvrtc` |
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
mod link;
mod nvrtc;
#[cfg(feature = "ndarray")]
mod pointer;
mod ptx;
mod toolkit;
mod transfer;
mod unit;
mod value;

pub use backend::GpuUse;
pub use buffer::Buffer;
pub use cudarc;
pub use handle::Cuda;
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
