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
        if source.element().codec().encodes_with_user_code() {
            self.send_copy(source, first, send)
        } else {
            send(source)
        }
    }

    /// Calls `send` with a copy of `source` that has the device's layout.
    pub fn send_copy<E: HasCodec>(
        &self,
        source: HostSource<E>,
        first: usize,
        send: impl FnOnce(HostSource<E>) -> Result<()>,
    ) -> Result<()> {
        let element = source.element();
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
        if target.element().codec().decodes_with_user_code() {
            self.fetch_copy(target, first, fetch)
        } else {
            fetch(target)
        }
    }

    /// Has `fetch` fill a copy that has the device's layout, and then converts that to `target`.
    pub fn fetch_copy<E: HasCodec>(
        &self,
        target: HostTarget<E>,
        first: usize,
        fetch: impl FnOnce(HostTarget<E>) -> Result<()>,
    ) -> Result<()> {
        let element = target.element();
        let mut room = new_room(target.count().saturating_mul(element.codec().device.size()))?;
        // SAFETY: the room has space for the records, and a `fetch` that succeeds writes them all.
        unsafe {
            fetch(HostTarget::from_raw(element.as_bytes()?, room.as_mut_ptr(), target.count()))?;
            self.decode_all(&target, room.as_mut_ptr(), first)
        }
    }
}
