//! The event of one queued command, which is the only place where its failure shows.

use std::sync::Arc;
use std::time::Duration;

use opencl3::command_queue::{flush, release_command_queue, retain_command_queue};
use opencl3::event::{self, CL_COMPLETE};
use opencl3::types::{cl_command_queue, cl_event, cl_int};

use super::context::Context;
use super::handle::{Handle, failure, number};
use crate::error::Result;

pub(super) const LAUNCH: &str = "clEnqueueNDRangeKernel";

#[derive(Clone)]
pub struct Event {
    pub(super) handle: Arc<Handle>,
    /// The call that queued the command.
    pub(super) call: &'static str,
    /// Null for a user event, and for an outside one that had ended when it was adopted.
    pub(super) queue: Arc<Handle>,
}

impl Context {
    /// Lets a command of another binding wait for `raw`. Returns false if it need not, as the event
    /// is on the command's own `ordered_queue`.
    ///
    /// # Safety
    ///
    /// `raw` must be a live event.
    pub unsafe fn prepare_wait(
        &self,
        raw: cl_event,
        ordered_queue: Option<cl_command_queue>,
    ) -> Result<bool> {
        let ask = |_| event::get_event_info(raw, event::CL_EVENT_COMMAND_QUEUE);
        let queue = self.handle.call("clGetEventInfo", ask)?.to_ptr().cast_unsigned();
        if ordered_queue.is_some_and(|own| own.addr() == queue) {
            return Ok(false);
        }

        // SAFETY: the caller's promise.
        unsafe { Event::adopt(self, raw) }?.flush_queue()?;
        Ok(true)
    }
}

impl Event {
    /// Shares a user's event, which must be of `context`, for a command to wait for.
    ///
    /// # Safety
    ///
    /// `raw` must be a live event.
    pub(super) unsafe fn adopt(context: &Context, raw: cl_event) -> Result<Self> {
        // SAFETY: it is a live event.
        context.handle.call("clRetainEvent", |_| unsafe { event::retain_event(raw) })?;
        let handle = context.handle.free_sibling(raw, event::release_event);

        let ask = |query| {
            let answer = handle.call("clGetEventInfo", |raw| event::get_event_data(raw, query));
            answer.map(|bytes| number(&bytes))
        };
        context.check_is(ask(event::CL_EVENT_CONTEXT)?, "event")?;
        let queue = ask(event::CL_EVENT_COMMAND_QUEUE)? as usize;
        let no_queue = Arc::new(handle.free_sibling(std::ptr::null_mut(), |_| Ok(())));
        let mut event = Self { handle: Arc::new(handle), call: "your own event", queue: no_queue };

        // The queue is needed only for a flush. An event that has ended may have outlived it.
        if !event.is_running() {
            return Ok(event);
        }

        if queue != 0 {
            let queue = std::ptr::with_exposed_provenance_mut(queue);
            // SAFETY: a queue is not deleted before its commands have ended.
            event.queue = Arc::new(unsafe {
                context.handle.retained(queue, retain_command_queue, release_command_queue)
            }?);
        } else if let Some(releases) = &context.handle.releases {
            releases.wait_for(&event.handle);
        }
        Ok(event)
    }

    pub fn raw(&self) -> cl_event {
        self.handle.raw
    }

    pub(super) fn is_on(&self, queue: &Handle) -> bool {
        self.queue.raw == queue.raw
    }

    /// A command may wait for another queue's only once that queue has been flushed.
    pub(super) fn flush_queue(&self) -> Result<()> {
        if self.queue.raw.is_null() { Ok(()) } else { self.queue.call("clFlush", flush) }
    }

    /// Returns when the command has ended, in success or failure. A blocking call is not enough:
    /// rusticl's returns early if another thread flushes the queue. Nor is a status of complete,
    /// which does not promise that the host can see the results.
    pub fn wait(&self) -> Result<()> {
        let waited = self.handle.call("clWaitForEvents", |raw| event::wait_for_events(&[raw]));
        // If only the wait has failed, the command may still use host memory that is about to go.
        while waited.is_err() && self.is_running() {
            std::thread::sleep(Duration::from_millis(1));
        }
        match self.status()? {
            status @ ..CL_COMPLETE => {
                Err(failure(&format!("the command of {}", self.call), status))
            }
            _ => waited,
        }
    }

    /// Whether the command is queued or under way.
    pub fn is_running(&self) -> bool {
        self.status().is_ok_and(|status| status > CL_COMPLETE)
    }

    /// Whether it is that of a kernel, which has run to its end.
    pub(super) fn is_complete_launch(&self) -> bool {
        self.call == LAUNCH && self.status().is_ok_and(|status| status == CL_COMPLETE)
    }

    /// Such an event must stay out of wait lists: PoCL 3.1 never ends a command that is given one.
    pub(super) fn has_failed(&self) -> bool {
        self.status().is_ok_and(|status| status < CL_COMPLETE)
    }

    fn status(&self) -> Result<cl_int> {
        self.handle.event_status()
    }

    /// The device's clock in nanoseconds, at one of the `CL_PROFILING_COMMAND_*` moments.
    pub(super) fn time(&self, moment: u32) -> Result<u64> {
        let ask = |raw| event::get_event_profiling_data(raw, moment);
        Ok(number(&self.handle.call("clGetEventProfilingInfo", ask)?))
    }
}
