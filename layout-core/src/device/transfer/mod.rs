//! Moving records between host memory and a buffer, by the way that suits the device and the size.

mod blocking;
mod job;
mod link;
mod mapped;
mod options;
mod pages;
mod plain;
mod records;
mod room;
mod staged;
mod staging;
mod started;
mod user_code;
mod workers;

pub(super) use link::{FLAG_BYTES, FLAG_ROOM, Scratch};
pub use options::{Strategy, TransferOptions};
pub(super) use records::{HostSource, HostTarget, Span};
pub(super) use room::Room;
pub(super) use staging::Staging;
pub(super) use started::{AfterDownload, ConvertedBy, Started};
