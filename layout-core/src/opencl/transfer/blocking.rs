//! Transfers from and to borrowed memory, which have ended when they return.

use super::job::Transfer;
use super::{HostSource, HostTarget, Span, Staging, mapped, plain, staged};
use crate::error::Result;
use crate::opencl::context::Context;
use crate::opencl::driver::{Access, Operation};
use crate::transfer::staging::Strategy;

impl Staging {
    pub(in crate::opencl) fn send(
        &self,
        context: &Context,
        operation: &mut Operation,
        source: HostSource,
        span: Span,
    ) -> Result<()> {
        debug_assert!(!source.element().codec.encodes_with_user_code());
        span.region.allocation().check_host_may(Access::Update)?;
        let transfer = &Transfer::new(context, self, span, source)?;
        self.validate(&transfer.host, span.first)?;
        match transfer.strategy(transfer.host.direct_bytes()) {
            Strategy::Plain => plain::send(transfer, operation),
            Strategy::Mapped => mapped::send(transfer, operation),
            strategy => staged::run(transfer, operation, strategy),
        }
    }

    /// The operation must have claimed the span's allocation, so that no value can change between
    /// its check and its copy.
    pub(in crate::opencl) fn fetch(
        &self,
        context: &Context,
        operation: &mut Operation,
        span: Span,
        target: HostTarget,
    ) -> Result<()> {
        debug_assert!(!target.element().codec.decodes_with_user_code());
        span.region.allocation().check_host_may(Access::Read)?;
        let transfer = &Transfer::new(context, self, span, target)?;
        match transfer.strategy(transfer.host.direct_bytes()) {
            Strategy::Plain => plain::fetch(transfer, operation),
            Strategy::Mapped => mapped::fetch(transfer, operation),
            strategy => staged::run(transfer, operation, strategy),
        }
    }
}
