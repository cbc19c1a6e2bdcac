//! Arrays and launches for another language, whose device memory is known by its address, as in
//! `__cuda_array_interface__`. The Python package is built on this, and it is no part of the API.

mod arrays;
mod gpu;
mod program;
mod signature;
mod strided;

pub use arrays::DeviceSide;
pub use gpu::{Gpu, StreamHandle};
pub use program::{Grid, Kernel, Program};
pub use signature::Parameter;
