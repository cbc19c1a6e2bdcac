//! A transfer under way, with the host memory that it uses.

use std::fmt;
use std::mem::ManuallyDrop;
use std::sync::Arc;

use super::event::Event;
use crate::error::Result;
use crate::opencl::element::Element;
use crate::opencl::transfer::{AfterDownload, HostTarget, Room, Staging};

/// A transfer on a [`Stream`](crate::Stream). It owns the host's memory until [`wait`](Self::wait)
/// gives that back. If it is dropped, the transfer goes on, and the memory is freed afterwards.
#[must_use = "only `wait` gives the memory back"]
pub struct Pending<H: 'static>(ManuallyDrop<Parts<H>>);

pub(super) struct Parts<H> {
    pub event: Event,
    pub host: H,
    pub in_use: InUse,
    pub spare_room: fn(&mut H) -> Option<&mut Option<Room>>,
    pub download: Option<Download>,
}

/// The memory that the driver has.
pub(super) enum InUse {
    Nothing,
    /// The host's own, of this many bytes.
    Host(usize),
    Room(Room),
}

/// Invariant: its pointers lead into the memory of the `Parts` that holds it.
pub(super) struct Download {
    pub after: AfterDownload,
    pub staging: Arc<Staging>,
    pub element: Arc<Element>,
    pub start: *mut u8,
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
        let event = &self.0.event;
        let finished = match &self.0.download {
            None => Ok(()),
            // SAFETY: this owns the download's records, room and flag.
            Some(Download { after, staging, element, start, count, first }) => unsafe {
                let target = HostTarget::from_raw(element, *start, *count);
                after.finish(staging, target, *first, || event.wait())
            },
        };
        // A failed command is the cause of whatever was made of its results.
        event.wait().and(finished)?;
        // SAFETY: `self` is not dropped, so the parts are taken once.
        let Parts { mut host, in_use, spare_room, .. } =
            unsafe { ManuallyDrop::take(&mut ManuallyDrop::new(self).0) };
        if let (InUse::Room(room), Some(spare)) = (in_use, spare_room(&mut host))
            && !matches!(room, Room::Pooled(_))
        {
            *spare = Some(room);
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
        let Parts { event, host, in_use, .. } = unsafe { ManuallyDrop::take(&mut self.0) };
        match in_use {
            InUse::Nothing => {}
            InUse::Host(len) => event.0.keep(len, Box::new(Lent(host))),
            InUse::Room(room) => event.0.keep(room.len(), Box::new(room)),
        }
    }
}

impl<H> fmt::Debug for Pending<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pending({:?})", self.0.event)
    }
}
