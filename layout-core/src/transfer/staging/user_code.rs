//! Keeping a user's `Clone`, `TryFrom`, `Default` and `Drop` out of transfers.
//!
//! Such code may do anything, and that includes using the very buffer that is being moved. So it
//! never runs under a lock of ours: the records are converted apart from the transfer, in a copy
//! that has the device's layout.

use super::Staging;
use super::pages::new_room;
use super::records::{HasCodec, HostSource, HostTarget};
use crate::error::Result;

impl<Memory> Staging<Memory> {
    /// Calls `send` with records that stand for `source`, and can be encoded under a lock. Errors
    /// count the records from `first`.
    pub fn converting_before<E: HasCodec>(
        &self,
        source: HostSource<E>,
        first: usize,
        send: impl FnOnce(HostSource<E>) -> Result<()>,
    ) -> Result<()> {
        let element = source.element();
        if !element.codec().encodes_with_user_code() {
            return send(source);
        }
        let mut room = new_room(source.count() * element.codec().device.size())?;
        // SAFETY: the room has space for the records, holds them once they are encoded, and
        // outlives `send`.
        unsafe {
            self.encode_all(&source, room.as_mut_ptr(), first)?;
            send(HostSource::from_raw(element.as_bytes()?, room.as_mut_ptr(), source.count()))
        }
    }

    /// Has `fetch` fill records that stand for `target`, and can be decoded under a lock.
    pub fn converting_after<E: HasCodec>(
        &self,
        target: HostTarget<E>,
        first: usize,
        fetch: impl FnOnce(HostTarget<E>) -> Result<()>,
    ) -> Result<()> {
        let element = target.element();
        if !element.codec().decodes_with_user_code() {
            return fetch(target);
        }
        let mut room = new_room(target.count().saturating_mul(element.codec().device.size()))?;
        // SAFETY: the room has space for the records, and a `fetch` that succeeds writes them all.
        unsafe {
            fetch(HostTarget::from_raw(element.as_bytes()?, room.as_mut_ptr(), target.count()))?;
            self.decode_all(&target, room.as_mut_ptr(), first)
        }
    }
}
