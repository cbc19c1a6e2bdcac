//! What a user can say about transfers.

use std::sync::OnceLock;

/// Limits on transfers, for [`Device::with_transfer_options`](crate::Device::with_transfer_options). The defaults suit most programs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct TransferOptions {
    pub(crate) max_threads: usize,
    pub(crate) max_staging_bytes: usize,
    pub(crate) strategy: Option<Strategy>,
}

/// A way to move records. Each gives the same bytes on any device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Strategy {
    /// Blocking transfers on the calling thread, through a scratch buffer if records convert.
    /// Chosen for small sizes.
    Plain,
    /// Threads convert straight into or out of the mapped buffer. Chosen where the device shares
    /// the host's memory.
    Mapped,
    /// Threads convert through pinned memory while other batches are on the link. Chosen for
    /// discrete devices.
    Staged,
    /// As `Staged`, but host bytes cross the link and a kernel converts them. Chosen for large
    /// or repeated transfers of records that are larger on the device.
    StagedWithKernel,
}

impl Default for TransferOptions {
    fn default() -> Self {
        static CORES: OnceLock<usize> = OnceLock::new();
        let cores =
            *CORES.get_or_init(|| std::thread::available_parallelism().map_or(1, usize::from));
        Self { max_threads: cores.min(12), max_staging_bytes: 48 << 20, strategy: None }
    }
}

impl TransferOptions {
    /// The most threads that one transfer uses, the caller's included. By default the number of
    /// cores, up to 12.
    pub fn max_threads(self, threads: usize) -> Self {
        Self { max_threads: threads.max(1), ..self }
    }

    /// The most host memory held for staging; by default 48 MiB. A record that is larger still
    /// needs room for itself while it is converted.
    pub fn max_staging_bytes(self, bytes: usize) -> Self {
        Self { max_staging_bytes: bytes, ..self }
    }

    /// Uses `strategy` whatever the device and size, where the records allow it. This is for tests
    /// and benchmarks.
    #[doc(hidden)]
    pub fn strategy(self, strategy: Strategy) -> Self {
        Self { strategy: Some(strategy), ..self }
    }
}
