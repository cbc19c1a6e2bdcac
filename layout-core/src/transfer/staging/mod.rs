//! The host's side of a transfer to any target: threads that convert, and a ring of pinned memory.

mod options;
mod pages;
mod records;
mod ring;
mod scattered;
#[cfg(feature = "ndarray")]
pub mod strided;
mod user_code;
mod whole;
mod workers;

pub use options::{Strategy, TransferOptions};
pub(crate) use pages::new_room;
pub(crate) use records::{Address, Down, HasCodec, HostRecords, HostSource, HostTarget, Up};
pub(crate) use ring::{Direction, Link, Ring, Slot};
#[cfg(feature = "ndarray")]
pub(crate) use scattered::Scattered;
#[cfg(all(feature = "opencl", feature = "ndarray"))]
pub(crate) use scattered::for_each_block;
pub(crate) use whole::{decoder, encoder};
use workers::WorkerPool;
pub(crate) use workers::{Division, records_in};

const SLOTS: usize = 4;

/// A ring of such slots stays in a large processor's cache, from where the device reads it faster
/// than from memory that threads are writing to.
const MAX_SLOT_BYTES: usize = 12 << 20;

/// A thread with less to do than this takes longer to wake than to work.
const BYTES_PER_THREAD: usize = 256 << 10;

const MAX_CHUNK_BYTES: usize = 32 << 20;

/// What the transfers of one handle reuse: threads, and a target's pinned and device memory.
pub(crate) struct Staging<Memory> {
    pub options: TransferOptions,
    pub workers: WorkerPool,
    pub memory: Memory,
}

impl<Memory: Default> Staging<Memory> {
    pub fn new(options: TransferOptions) -> Self {
        Self {
            options,
            workers: WorkerPool::new(options.max_threads - 1),
            memory: Memory::default(),
        }
    }
}

impl<Memory> Staging<Memory> {
    /// The division of the work on `host`.
    pub fn divide_records<Direction>(
        &self,
        host: &HostRecords<impl HasCodec, Direction>,
        piece_len: usize,
    ) -> Division {
        let division = self.divide(host.count(), host.record_size(), piece_len);
        Division {
            threads: if host.needs_one_thread() { 1 } else { division.threads },
            may_run_user_code: host.element().codec().decodes_with_user_code(),
            ..division
        }
    }

    pub fn divide(&self, count: usize, record_size: usize, piece_len: usize) -> Division {
        let wanted = match self.options.strategy {
            // Whoever names a strategy wants to see it work as it does on large data.
            Some(_) => usize::MAX,
            None => count.saturating_mul(record_size) / BYTES_PER_THREAD,
        };
        let threads = wanted.min(self.options.max_threads).min(count.div_ceil(piece_len)).max(1);
        Division { count, piece_len, threads, may_run_user_code: false }
    }

    /// The most host bytes that one kernel converts, unless a record or batch is larger.
    pub fn chunk_bytes(&self) -> usize {
        self.options.max_staging_bytes.min(MAX_CHUNK_BYTES)
    }

    pub fn max_slot_bytes(&self) -> usize {
        (self.options.max_staging_bytes / SLOTS).min(MAX_SLOT_BYTES)
    }

    /// Whether to work in a mapped buffer, where mapping `is_free` of copies or not.
    pub fn prefers_mapping(&self, is_free: bool) -> bool {
        self.options.strategy.map_or(is_free, |strategy| strategy == Strategy::Mapped)
    }

    /// How many bytes one step of a piecewise operation may hold on the host.
    pub fn slab_bytes(&self) -> usize {
        self.options.max_staging_bytes.min(32 << 20)
    }
}
