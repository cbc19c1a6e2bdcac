//! Moving records between host memory and a buffer, by the way that suits the device and the size.

mod blocking;
mod job;
mod link;
mod mapped;
mod plain;
mod room;
mod span;
mod staged;
mod started;

pub(super) use link::{FLAG_BYTES, FLAG_ROOM, Scratch};
pub(super) use room::Room;
pub(super) use span::Span;
pub(super) use started::{AfterDownload, ConvertedBy, Started};

use super::element::Element;
use crate::transfer::staging;

pub(super) type HostSource<'a> = staging::HostSource<'a, Element>;
pub(super) type HostTarget<'a> = staging::HostTarget<'a, Element>;
pub(super) type Staging = staging::Staging<staged::StagingMemory>;
