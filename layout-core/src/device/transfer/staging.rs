//! What the transfers of one `Device` handle reuse: threads, pinned memory and device memory.

use std::sync::Mutex;

use super::link::Scratch;
use super::options::TransferOptions;
use super::records::HostRecords;
use super::workers::{Division, WorkerPool};
use crate::device::driver::PinnedBytes;

pub(super) const SLOTS: usize = 4;

/// A ring of such slots stays in a large processor's cache, from where the device reads it faster
/// than from memory that threads are writing to.
const MAX_SLOT_BYTES: usize = 12 << 20;

/// A thread with less to do than this takes longer to wake than to work.
const BYTES_PER_THREAD: usize = 256 << 10;

const MAX_CHUNK_BYTES: usize = 32 << 20;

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

    /// The division of the work on `host`.
    pub(super) fn divide_records<Direction>(
        &self,
        host: &HostRecords<Direction>,
        piece_len: usize,
    ) -> Division {
        let division = self.divide(host.count(), host.record_size(), piece_len);
        Division {
            threads: if host.needs_one_thread() { 1 } else { division.threads },
            may_run_user_code: host.element().codec.decodes_with_user_code(),
            ..division
        }
    }

    pub(super) fn divide(&self, count: usize, record_size: usize, piece_len: usize) -> Division {
        let wanted = match self.options.strategy {
            // Whoever names a strategy wants to see it work as it does on large data.
            Some(_) => usize::MAX,
            None => count.saturating_mul(record_size) / BYTES_PER_THREAD,
        };
        let threads = wanted.min(self.options.max_threads).min(count.div_ceil(piece_len)).max(1);
        Division { count, piece_len, threads, may_run_user_code: false }
    }

    /// The most host bytes that one kernel converts, unless a record or batch is larger.
    pub(super) fn chunk_bytes(&self) -> usize {
        self.options.max_staging_bytes.min(MAX_CHUNK_BYTES)
    }

    pub(super) fn max_slot_bytes(&self) -> usize {
        (self.options.max_staging_bytes / SLOTS).min(MAX_SLOT_BYTES)
    }

    /// Whether to work in a mapped buffer, where mapping `is_free` of copies or not.
    #[cfg(feature = "ndarray")]
    pub fn prefers_mapping(&self, is_free: bool) -> bool {
        self.options.strategy.map_or(is_free, |strategy| strategy == super::Strategy::Mapped)
    }

    /// How many bytes one step of a piecewise operation may hold on the host.
    #[cfg(feature = "ndarray")]
    pub fn slab_bytes(&self) -> usize {
        self.options.max_staging_bytes.min(32 << 20)
    }
}
