//! The host's side of moving records, for both targets: copy plans, and the threads and memory
//! that run them.

pub mod copy;
#[cfg(any(feature = "opencl", feature = "cuda"))]
pub(crate) mod staging;
