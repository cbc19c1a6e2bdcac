//! Who says what a kernel's layouts are.

use serde::{Deserialize, Serialize};

/// A device, or a compiler in its place.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Backend {
    pub kind: BackendKind,
    pub name: String,
    pub compiles_on_one_thread: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum BackendKind {
    Clang,
    /// The OpenCL device at this index.
    Device(usize),
    Nvrtc,
}
