//! What a record is: its type, its layouts, its name in a registry, and its place in an array.

pub(crate) mod arguments;
pub(crate) mod call;
pub mod layout;
pub mod registry;
#[cfg(feature = "run")]
pub(crate) mod sighting;
pub mod types;
#[cfg(feature = "ndarray")]
pub(crate) mod view;
