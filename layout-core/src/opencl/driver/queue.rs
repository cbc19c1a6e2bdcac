//! An in-order queue.

use std::sync::Arc;

use opencl3::command_queue;
use opencl3::types::cl_command_queue;

use super::backlog::Backlog;
use super::context::Context;
use super::handle::Handle;
use crate::error::Result;

pub struct Queue {
    pub(super) handle: Arc<Handle>,
    pub(super) backlog: Arc<Backlog>,
    context: Arc<Context>,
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
        Self { handle: Arc::new(handle), backlog: Arc::default(), context: context.clone() }
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    pub fn raw(&self) -> cl_command_queue {
        self.handle.raw
    }

    /// Frees the memory that ended commands have kept.
    pub fn remove_ended(&self) {
        self.backlog.lock().remove_ended();
    }
}

impl Drop for Queue {
    /// Commands may still use host memory that the backlog keeps alive.
    fn drop(&mut self) {
        self.backlog.drain();
    }
}
