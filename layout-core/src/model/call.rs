//! A call that sets an argument: what it hands to the driver, and the parameter that gets it.

use std::fmt;
use std::sync::Arc;

use super::arguments::{Given, Passing};
use super::layout::{Layout, Location};

#[derive(Clone, Debug)]
pub(crate) struct Parameter {
    pub name: String,
    pub type_name: String,
    pub location: Option<Arc<Location>>,
    /// `None` for a pipe or a queue.
    pub passing: Option<Passing>,
    /// Of a value, if it can be read.
    pub layout: Option<Layout>,
    /// In CUDA, what a pointer points to, if that can be read.
    pub element: Option<Layout>,
    /// Of an image, without what a host's class does not say: access, depth and samples.
    pub image_type: Option<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Sent {
    /// `None` if it is no constant.
    pub size: Option<usize>,
    pub source: Source,
    /// Whether its pointer is chosen at run time, and may be null in place of `source`.
    pub may_be_null: bool,
    /// The size of a `cl_mem` on this host.
    pub handle_size: usize,
    /// For a pointer to an element of an array whose length is known.
    pub rest_of_array: Option<RestOfArray>,
    /// The OpenCL C type, if an image's class says it.
    pub image_type: Option<&'static str>,
    pub in_launch: Option<InLaunch>,
}

/// An item of the array that a CUDA launch takes.
#[derive(Clone, Debug)]
pub(crate) struct InLaunch {
    /// How many the array has.
    pub count: usize,
    /// Of the variable or member that it points to.
    pub name: Option<String>,
}

/// What an array has from one element on.
#[derive(Clone, Debug)]
pub(crate) struct RestOfArray {
    /// As in `weights[2]`.
    pub start: String,
    pub bytes: usize,
}

/// What the call's pointer points to.
#[derive(Clone, Debug)]
pub(crate) enum Source {
    Null,
    /// A handle, of whose kind this is all that the type says.
    Handle(Given),
    /// A `cl_mem` or `cl_sampler` is passed as the pointer, and not its address.
    HandleAsPointer,
    Data {
        layout: Layout,
        /// The variable or member, unless more of its type may follow it, as in an array.
        variable: Option<String>,
    },
    /// A pointer of the host's, whose own bytes are sent.
    Pointer,
    /// A pointer that is set as shared virtual memory.
    SharedMemory,
    /// A `cl_mem`, or the address of its wrapper, that is set as such a pointer.
    HandleAsSharedMemory,
    /// In CUDA, an address on the GPU, with the type of what lies there if the host's type says it.
    DevicePointer(Option<Layout>),
    /// In CUDA, a texture or surface object.
    Texture,
    /// Its type says nothing, as that of a `void*` does.
    Unknown,
}

impl Sent {
    /// What a baseline knows it by.
    pub fn evidence(&self) -> String {
        let size = self.size.map_or("?".to_owned(), |size| size.to_string());
        match &self.source {
            Source::Data { layout, .. } => format!("{size} of {}", layout.spelled_out()),
            Source::Handle(_) => format!("{size} of handle"),
            Source::Null => format!("{size} of null"),
            _ => size,
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => Given::Null.fmt(f),
            Self::Handle(given) => given.fmt(f),
            Self::Data { layout, .. } => write!(f, "`{layout}`"),
            Self::Pointer | Self::DevicePointer(_) => f.write_str("a pointer"),
            Self::Texture => f.write_str("a texture"),
            Self::HandleAsSharedMemory => f.write_str("a handle as shared virtual memory"),
            Self::SharedMemory => f.write_str("a pointer to shared virtual memory"),
            Self::HandleAsPointer | Self::Unknown => f.write_str("an unknown type"),
        }
    }
}

impl Sent {
    /// What a parameter of this kind gets, if that is known.
    pub fn given_for(&self, passing: Passing) -> Option<Given> {
        let has_handle_size = self.size.is_none_or(|size| size == self.handle_size);
        match self.source {
            Source::Handle(_) | Source::Data { .. }
                if self.may_be_null && passing == Passing::Local =>
            {
                None
            }
            // A null buffer and local memory are both a size and a null pointer.
            Source::Null if passing == Passing::Buffer && has_handle_size => Some(Given::Null),
            Source::Null => Some(Given::Local),
            Source::Handle(given) => Some(given),
            Source::Data { .. } => Some(Given::Value),
            // An integer may be meant to hold the address.
            Source::SharedMemory if passing == Passing::Value => None,
            Source::SharedMemory => Some(Given::Buffer),
            Source::Pointer
            | Source::DevicePointer(_)
            | Source::Texture
            | Source::HandleAsPointer
            | Source::HandleAsSharedMemory
            | Source::Unknown => None,
        }
    }
}
