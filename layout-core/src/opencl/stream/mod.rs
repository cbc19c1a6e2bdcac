//! Streams: queues whose calls return before their work is done.

mod completion;
mod event;
#[cfg(feature = "ndarray")]
mod foreign_bytes;
mod host_memory;
mod pending;
mod pinned;
mod queue;
mod transfers;

pub use completion::Completion;
pub use event::Event;
#[cfg(feature = "ndarray")]
pub(super) use foreign_bytes::ForeignBytes;
pub use host_memory::HostMemory;
pub use pending::Pending;
pub use pinned::Pinned;
pub use queue::Stream;
