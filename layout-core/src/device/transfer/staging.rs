//! What the transfers of one `Device` handle reuse: threads, pinned memory and device memory.

use std::sync::Mutex;

use super::link::Scratch;
use super::options::TransferOptions;
use super::workers::WorkerPool;
use crate::device::driver::PinnedBytes;

pub(super) const SLOTS: usize = 4;

/// A ring of such slots stays in a large processor's cache, from where the device reads it faster
/// than from memory that threads are writing to.
const MAX_SLOT_BYTES: usize = 12 << 20;

pub struct Staging {
    pub(super) options: TransferOptions,
    pub(super) workers: WorkerPool,
    pub(super) ring: Mutex<RingMemory>,
    /// Device memory that views are gathered in. Allocating it anew each time would take longer
    /// than the gathering.
    #[cfg(feature = "ndarray")]
    pub spare: Mutex<Option<std::sync::Arc<crate::device::driver::Allocation>>>,
}

#[derive(Default)]
pub(super) struct RingMemory {
    pub slots: Vec<PinnedBytes>,
    pub scratch: Scratch,
}

impl Staging {
    pub fn new(options: TransferOptions) -> Self {
        Self {
            options,
            workers: WorkerPool::new(options.max_threads - 1),
            ring: Mutex::default(),
            #[cfg(feature = "ndarray")]
            spare: Mutex::default(),
        }
    }

    pub(super) fn max_slot_bytes(&self) -> usize {
        (self.options.max_staging_bytes / SLOTS).min(MAX_SLOT_BYTES)
    }

    /// How many bytes one step of a piecewise operation may hold on the host.
    #[cfg(feature = "ndarray")]
    pub fn slab_bytes(&self) -> usize {
        self.options.max_staging_bytes.min(32 << 20)
    }
}
