//! The kernels that this crate runs for itself, built when first needed.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::Device;
use super::driver::{Event, Kernel, Program, Queue, lock};
use crate::error::Result;

/// Built programs, by the address of their source.
#[derive(Default)]
pub(super) struct Programs(Mutex<HashMap<usize, Arc<Program>>>);

impl Device {
    /// A new kernel object, as two threads must not set the arguments of one.
    pub(super) fn helper(&self, source: &'static str, name: &str) -> Result<Kernel> {
        let mut programs = lock(&self.shared.helpers.0);
        let program = match programs.get(&source.as_ptr().addr()) {
            Some(program) => program.clone(),
            None => self
                .context()
                .build(source, "")
                .map_err(|failure| failure.explain("cl-layout's own kernel"))?,
        };
        programs.entry(source.as_ptr().addr()).or_insert(program).kernel(name)
    }

    /// Runs at least `count` work-items in groups of a fixed size: PoCL compiles a kernel anew for
    /// each group size that it picks.
    ///
    /// # Safety
    ///
    /// The kernel must stay within its arguments' memory when `count` is rounded up to whole groups.
    pub(super) unsafe fn launch_linear(
        &self,
        queue: &Queue,
        kernel: &Kernel,
        count: usize,
        group: usize,
    ) -> Result<Event> {
        let group = group.min(self.info().max_group);
        // SAFETY: the caller's promise.
        unsafe { queue.launch(kernel, &[count.next_multiple_of(group)], Some(&[group])) }
    }

    /// A `ulong` or `long` argument in the device's byte order.
    pub(super) fn long(&self, value: i64) -> [u8; 8] {
        if self.info().byte_order == crate::types::ByteOrder::Big {
            value.to_be_bytes()
        } else {
            value.to_le_bytes()
        }
    }
}
