//! Arrays and launches for another language, whose device memory is known by its address, as in
//! `__cuda_array_interface__`. The Python package is built on this, and it is no part of the API.

mod arrays;
#[cfg(feature = "clang")]
mod declarations;
mod gpu;
mod program;
mod strided;

pub use arrays::DeviceSide;
#[cfg(feature = "clang")]
pub use declarations::declarations_for_nvrtc;
pub use gpu::{Gpu, StreamHandle};
pub use program::{Grid, Kernel, Program, Signature, Variable};
