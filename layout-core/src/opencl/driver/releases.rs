//! Releases that are put off. While a command waits for a user event that is not set, OpenCL leaves
//! it undefined to release anything but an event.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use super::handle::Handle;
use crate::lock::lock;

/// Those of one context. None of the handles in here refers back to it.
#[derive(Default)]
pub(super) struct Releases {
    is_waiting: AtomicBool,
    waiting: Mutex<Waiting>,
}

#[derive(Default)]
struct Waiting {
    user_events: Vec<Arc<Handle>>,
    handles: Vec<Handle>,
}

impl Releases {
    /// Puts all releases off until `user_event` is set.
    pub fn wait_for(&self, user_event: &Arc<Handle>) {
        let mut waiting = lock(&self.waiting);
        if waiting.user_events.iter().all(|known| known.raw != user_event.raw) {
            waiting.user_events.push(user_event.clone());
        }
        self.is_waiting.store(true, Ordering::Release);
    }

    /// Drops `handle`, now or after the user events are set.
    pub fn release(&self, handle: Handle) {
        if self.is_waiting.load(Ordering::Acquire) {
            let mut waiting = lock(&self.waiting);
            // Another thread may have caught up meanwhile.
            if !waiting.user_events.is_empty() {
                waiting.handles.push(handle);
            }
        }
        self.catch_up();
    }

    /// Makes the releases that were put off, if all user events are set by now.
    #[inline]
    pub fn catch_up(&self) {
        if self.is_waiting.load(Ordering::Acquire) {
            drop(self.take_due());
        }
    }

    #[cold]
    fn take_due(&self) -> Vec<Handle> {
        let mut waiting = lock(&self.waiting);
        waiting.user_events.retain(|event| event.event_status().is_ok_and(|status| status > 0));
        if !waiting.user_events.is_empty() {
            return Vec::new();
        }

        self.is_waiting.store(false, Ordering::Release);
        std::mem::take(&mut waiting.handles)
    }
}
