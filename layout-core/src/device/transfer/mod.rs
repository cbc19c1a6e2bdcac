//! Moving records between host memory and a buffer, by the way that suits the device and the size.

mod blocking;
mod job;
mod link;
mod mapped;
mod options;
mod plain;
mod records;
mod staged;
mod staging;
mod workers;

pub use options::{Strategy, TransferOptions};
pub(super) use records::{HostSource, HostTarget, Span};
pub(super) use staging::Staging;
