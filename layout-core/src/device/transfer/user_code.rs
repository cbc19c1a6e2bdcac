//! Keeping a user's `Clone`, `TryFrom`, `Default` and `Drop` out of transfers.
//!
//! Such code may do anything, and that includes using the very buffer that is being moved. So it
//! never runs under a lock of ours: the records are converted apart from the transfer, in a copy
//! that has the device's layout.

use super::records::{HostSource, HostTarget};
use super::room::Room;
use super::staging::Staging;
use crate::error::Result;

impl Staging {
    /// Calls `send` with records that stand for `source`, and can be encoded under a lock. Errors
    /// count the records from `first`.
    pub fn converting_before(
        &self,
        source: HostSource,
        first: usize,
        send: impl FnOnce(HostSource) -> Result<()>,
    ) -> Result<()> {
        let element = source.element();
        if !element.codec.encodes_with_user_code() {
            return send(source);
        }
        let mut room = Room::ordinary(source.count() * element.size())?;
        // SAFETY: the room has space for the records, holds them once they are encoded, and
        // outlives `send`.
        unsafe {
            self.encode_all(&source, room.start(), first)?;
            send(HostSource::from_raw(element.as_bytes()?, room.start(), source.count()))
        }
    }

    /// Has `fetch` fill records that stand for `target`, and can be decoded under a lock.
    pub fn converting_after(
        &self,
        target: HostTarget,
        first: usize,
        fetch: impl FnOnce(HostTarget) -> Result<()>,
    ) -> Result<()> {
        let element = target.element();
        if !element.codec.decodes_with_user_code() {
            return fetch(target);
        }
        let mut room = Room::ordinary(target.count().saturating_mul(element.size()))?;
        // SAFETY: the room has space for the records, and a `fetch` that succeeds writes them all.
        unsafe {
            fetch(HostTarget::from_raw(element.as_bytes()?, room.start(), target.count()))?;
            self.decode_all(&target, room.start(), first)
        }
    }
}
