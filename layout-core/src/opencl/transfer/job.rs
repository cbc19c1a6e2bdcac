//! One blocking transfer, and the choice of how to do it.

use std::sync::atomic::Ordering;

use super::{Span, Staging};
use crate::error::{Result, error};
use crate::opencl::context::Context;
use crate::opencl::driver::PinnedBytes;
use crate::opencl::element::Element;
use crate::transfer::staging::{Division, HostRecords, Strategy};

/// Below this, waking threads and mapping cost more than they gain.
const MIN_MAPPED_BYTES: usize = 1 << 20;

/// With nothing to convert, it takes this much for several threads to beat the driver's copy.
const MIN_DIRECT_MAPPED_BYTES: usize = 8 << 20;

/// Below this, the driver's own staging is as quick.
pub(super) const MIN_STAGED_BYTES: usize = 128 << 10;

/// The conversion kernel takes long to build. One transfer of this size repays that, and so does a
/// loop, which shows by this many smaller ones.
const BYTES_WORTH_A_BUILD: usize = 64 << 20;
const TRANSFERS_WORTH_A_BUILD: usize = 3;

/// Invariant: `span` and `host` have the same number of records, of the same element.
pub(super) struct Transfer<'a, Direction> {
    pub context: &'a Context,
    pub staging: &'a Staging,
    pub span: Span<'a>,
    pub host: HostRecords<'a, Element, Direction>,
}

impl<'a, Direction> Transfer<'a, Direction> {
    pub fn new(
        context: &'a Context,
        staging: &'a Staging,
        span: Span<'a>,
        host: HostRecords<'a, Element, Direction>,
    ) -> Result<Self> {
        if span.count() != host.count() || span.record_size != host.element().size() {
            return Err(error!(Shape, "the two sides of a transfer hold different records"));
        }
        Ok(Self { context, staging, span, host })
    }

    pub fn element(&self) -> &'a Element {
        self.host.element()
    }

    pub fn record_size(&self) -> usize {
        self.host.record_size()
    }

    pub fn bytes(&self) -> usize {
        self.host.count().saturating_mul(self.record_size())
    }

    pub fn in_pieces_of(&self, piece_len: usize) -> Division {
        self.staging.divide_records(&self.host, piece_len)
    }

    /// `direct` is the host's bytes, if they need no conversion.
    pub fn strategy(&self, direct: Option<*mut u8>) -> Strategy {
        let strategy = self.staging.options.strategy.unwrap_or_else(|| self.fastest(direct));
        let is_staged = matches!(strategy, Strategy::Staged | Strategy::StagedWithKernel);
        if is_staged && self.record_size() > self.staging.max_slot_bytes() {
            Strategy::Plain
        } else if is_staged && !self.span.region.allocation().suits_any_kernel() {
            Strategy::Staged
        } else {
            strategy
        }
    }

    fn fastest(&self, direct: Option<*mut u8>) -> Strategy {
        if self.context.info.shares_host_memory {
            let min_bytes =
                if direct.is_some() { MIN_DIRECT_MAPPED_BYTES } else { MIN_MAPPED_BYTES };
            return if self.bytes() < min_bytes { Strategy::Plain } else { Strategy::Mapped };
        }

        if self.bytes() < MIN_STAGED_BYTES || direct.is_some_and(|bytes| self.is_pinned(bytes)) {
            Strategy::Plain
        } else if self.gains_from_kernel() {
            Strategy::StagedWithKernel
        } else {
            Strategy::Staged
        }
    }

    /// `bytes` are the host's.
    pub fn is_pinned(&self, bytes: *mut u8) -> bool {
        self.host.is_pinned() || PinnedBytes::any_holds(bytes)
    }

    fn gains_from_kernel(&self) -> bool {
        let element = self.element();
        let grows_by_a_tenth = 10 * element.size() as u64 >= 11 * element.crossing_size as u64;
        grows_by_a_tenth
            && (element.conversion.get().is_some()
                || self.bytes() >= BYTES_WORTH_A_BUILD
                || element.missed_conversions.fetch_add(1, Ordering::Relaxed) + 1
                    >= TRANSFERS_WORTH_A_BUILD)
    }
}
