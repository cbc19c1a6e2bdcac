//! An in-order queue, and the work on it whose outcome is not known yet.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use opencl3::command_queue;
use opencl3::types::cl_command_queue;

use super::command::{Command, Failure};
use super::context::Context;
use super::handle::{Handle, lock};
use crate::error::Result;

pub struct Queue {
    pub(super) handle: Arc<Handle>,
    pub(super) backlog: Mutex<Backlog>,
    context: Arc<Context>,
}

/// Every started command stays here until it is settled, so none is dropped unchecked.
#[derive(Default)]
pub(super) struct Backlog {
    pub commands: VecDeque<Arc<Command>>,
    /// Those of commands that have left, until somebody is told.
    pub failures: Vec<Arc<Failure>>,
}

impl Backlog {
    /// Settles and removes the commands that have ended. It does not wait.
    pub fn remove_ended(&mut self) {
        self.remove_while(|command| !command.is_running());
    }

    /// As [`Self::remove_ended`], for those that are known to have ended without asking the driver.
    pub fn remove_settled(&mut self) {
        self.remove_while(Command::is_settled);
    }

    fn remove_while(&mut self, has_ended: impl Fn(&Command) -> bool) {
        while let Some(command) = self.commands.front().filter(|command| has_ended(command)) {
            if let Err(failure) = command.settle() {
                self.failures.retain(|other| !other.is_reported() && !Arc::ptr_eq(other, &failure));
                self.failures.push(failure);
            }
            self.commands.pop_front();
        }
    }
}

impl Queue {
    pub fn new(context: &Arc<Context>) -> Result<Self> {
        Self::with_properties(context, 0)
    }

    /// A queue whose events know their times.
    pub fn timed(context: &Arc<Context>) -> Result<Self> {
        Self::with_properties(context, command_queue::CL_QUEUE_PROFILING_ENABLE)
    }

    fn with_properties(context: &Arc<Context>, properties: u64) -> Result<Self> {
        // SAFETY: the device belongs to this context.
        let raw = context.handle.call("clCreateCommandQueue", |raw| unsafe {
            command_queue::create_command_queue(raw, context.device.0, properties)
        })?;
        Ok(Self::owning(context, context.handle.sibling(raw, command_queue::release_command_queue)))
    }

    /// # Safety
    ///
    /// `raw` must be a live in-order queue of `context` and its device.
    pub unsafe fn adopt(context: &Arc<Context>, raw: cl_command_queue) -> Result<Self> {
        use command_queue::{release_command_queue, retain_command_queue};
        // SAFETY: it is a live queue.
        let handle =
            unsafe { context.handle.retained(raw, retain_command_queue, release_command_queue) }?;
        Ok(Self::owning(context, handle))
    }

    fn owning(context: &Arc<Context>, handle: Handle) -> Self {
        Self { handle: Arc::new(handle), backlog: Mutex::default(), context: context.clone() }
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    pub fn raw(&self) -> cl_command_queue {
        self.handle.raw
    }

    /// Frees the memory that ended commands have kept.
    pub fn remove_ended(&self) {
        lock(&self.backlog).remove_ended();
    }

    /// Waits for the commands that were started so far, and keeps their failures.
    pub(super) fn drain(&self) {
        // Other threads may go on starting commands meanwhile.
        let started = lock(&self.backlog).commands.clone();
        for command in started.iter().rev() {
            let _ = command.settle();
        }
        lock(&self.backlog).remove_ended();
    }
}

impl Drop for Queue {
    /// Commands may still use host memory that the backlog keeps alive.
    fn drop(&mut self) {
        self.drain();
    }
}
