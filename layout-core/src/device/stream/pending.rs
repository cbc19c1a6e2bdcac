//! A transfer under way, with the host memory that it uses.

use std::fmt;
use std::mem::ManuallyDrop;
use std::sync::Arc;

use super::event::Event;
use crate::device::element::Element;
use crate::device::transfer::{HostTarget, Landing, Staging};
use crate::error::{Error, Result};

/// A transfer on a [`Stream`](crate::Stream). It owns the host's memory until [`wait`](Self::wait)
/// gives that back. If it is dropped, the transfer goes on, and the memory is freed afterwards.
#[must_use = "only `wait` gives the memory back"]
pub struct Pending<H: 'static>(ManuallyDrop<Parts<H>>);

pub(super) struct Parts<H> {
    pub event: Event,
    pub host: H,
    /// Whether the driver uses the host's memory, and not a copy.
    pub is_lent: bool,
    pub rest: Rest,
}

/// What `wait` has to do beside waiting.
pub(super) enum Rest {
    Nothing,
    Fail(Error),
    Land(Download),
}

/// Invariant: `start` and `report` lead into the memory of the `Parts` that holds this.
pub(super) struct Download {
    pub landing: Landing,
    pub staging: Arc<Staging>,
    pub element: Arc<Element>,
    pub start: *mut u8,
    pub report: Option<*mut u8>,
    pub count: usize,
    pub first: usize,
}

// SAFETY: the pointers are used only by the one who owns their memory too.
unsafe impl Send for Download {}
// SAFETY: nothing is done with them through `&`.
unsafe impl Sync for Download {}

/// Host memory that a driver was lent.
struct Lent<H>(H);

// SAFETY: only values that need no drop are lent, so dropping this only frees memory.
unsafe impl<H> Send for Lent<H> {}

impl<H> Pending<H> {
    pub(super) fn new(parts: Parts<H>) -> Self {
        Self(ManuallyDrop::new(parts))
    }

    /// Waits for the transfer, and gives the memory back. After a read it holds the records.
    ///
    /// # Errors
    ///
    /// If the transfer or the work before it has failed, or a record that came back is invalid.
    /// The memory is freed then, as it may hold values that Rust must not see.
    pub fn wait(self) -> Result<H> {
        self.0.event.wait()?;
        // SAFETY: `self` is not dropped, so the parts are taken once.
        let Parts { host, rest, .. } =
            unsafe { ManuallyDrop::take(&mut ManuallyDrop::new(self).0) };
        match rest {
            Rest::Nothing => {}
            Rest::Fail(error) => return Err(error),
            // SAFETY: the download has succeeded, and `host` owns its records.
            Rest::Land(Download { landing, staging, element, start, report, count, first }) => unsafe {
                landing.finish(
                    &staging,
                    HostTarget::from_raw(&element, start, count),
                    first,
                    report,
                )?;
            },
        }
        Ok(host)
    }

    /// Whether the device's part is over.
    pub fn is_done(&self) -> bool {
        self.0.event.is_done()
    }

    /// The transfer's event, such as for its [`duration`](Event::duration).
    pub fn event(&self) -> Event {
        self.0.event.clone()
    }
}

impl<H> Drop for Pending<H> {
    fn drop(&mut self) {
        // SAFETY: the parts are not used again.
        let Parts { event, host, is_lent, rest } = unsafe { ManuallyDrop::take(&mut self.0) };
        let Some(command) = event.command() else { return };
        if let Rest::Land(Download { landing: Landing::Convert(bytes), .. }) = rest {
            command.keep(Box::new(bytes));
        }
        if is_lent {
            command.keep(Box::new(Lent(host)));
        }
    }
}

impl<H> fmt::Debug for Pending<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pending({:?})", self.0.event)
    }
}
