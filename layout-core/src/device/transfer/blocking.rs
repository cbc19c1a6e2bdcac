//! Transfers from and to borrowed memory, which have ended when they return.

use super::job::Transfer;
use super::options::Strategy;
use super::records::{HostSource, HostTarget, Span, Up};
use super::staging::Staging;
use super::workers::records_in;
use super::{mapped, plain, staged};
use crate::device::context::Context;
use crate::device::driver::{Access, Operation};
use crate::error::Result;

const CHECKED_PIECE_BYTES: usize = 512 << 10;

impl Staging {
    pub fn send(
        &self,
        context: &Context,
        operation: &mut Operation,
        source: HostSource,
        span: Span,
    ) -> Result<()> {
        debug_assert!(!source.element().codec.encodes_with_user_code());
        span.region.allocation().check_host_may(Access::Update)?;
        let transfer = &Transfer::new(context, self, span, source)?;
        validate_source(transfer)?;
        match transfer.strategy(transfer.element().codec.uploads_directly()) {
            Strategy::Plain => plain::send(transfer, operation),
            Strategy::Mapped => mapped::send(transfer, operation),
            strategy => staged::send(transfer, operation, strategy),
        }
    }

    /// The operation must have claimed the span's allocation, so that no value can change between
    /// its check and its copy.
    pub fn fetch(
        &self,
        context: &Context,
        operation: &mut Operation,
        span: Span,
        target: HostTarget,
    ) -> Result<()> {
        debug_assert!(!target.element().codec.decodes_with_user_code());
        span.region.allocation().check_host_may(Access::Read)?;
        let transfer = &Transfer::new(context, self, span, target)?;
        match transfer.strategy(transfer.element().codec.downloads_directly()) {
            Strategy::Plain => plain::fetch(transfer, operation),
            Strategy::Mapped => mapped::fetch(transfer, operation),
            strategy => staged::fetch(transfer, operation, strategy),
        }
    }
}

/// An upload is checked whole before it starts, so that a bad record leaves the buffer as it was.
pub(super) fn validate_source(transfer: &Transfer<Up>) -> Result<()> {
    let Transfer { host, span, staging, .. } = transfer;
    let codec = &transfer.element().codec;
    if !codec.needs_validation() {
        return Ok(());
    }
    let division = transfer.in_pieces_of(records_in(CHECKED_PIECE_BYTES, transfer.record_size()));
    // SAFETY: the piece is among the source's records (`HostRecords` 1 and 2).
    staging.workers.share(division, &|piece| unsafe {
        codec.validate(host.record(piece.start), piece.len(), span.first + piece.start)
    })
}
