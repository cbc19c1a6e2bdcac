//! Streams: queues whose calls return before their work is done.

mod event;
mod host_memory;
mod pending;
mod pinned;
mod queue;
mod transfers;

pub use event::Event;
pub use host_memory::HostMemory;
pub use pending::Pending;
pub use pinned::Pinned;
pub use queue::Stream;
