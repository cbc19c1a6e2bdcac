//! Sharing the chunks of a transfer among threads.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::device::driver::lock;
use crate::error::{Error, Result};

/// Memory that threads share by taking different chunks of it.
#[derive(Clone, Copy)]
pub(super) struct Address(pub *mut u8);

// SAFETY: an address is only a number; each use of it argues for itself. What it leads to are
// plain bytes, as plans never touch a skipped field.
unsafe impl Send for Address {}
// SAFETY: as above.
unsafe impl Sync for Address {}

/// Hands out ranges of records in order, each once, until they run out or one has failed.
pub(super) struct Chunks {
    count: usize,
    chunk_len: usize,
    next: AtomicUsize,
    /// The failure in the earliest chunk, so that the error does not depend on timing.
    failure: Mutex<Option<(usize, Error)>>,
}

impl Chunks {
    /// Each chunk has at most `max_bytes`, or else one record.
    pub fn new(count: usize, record_size: usize, max_bytes: usize) -> Self {
        let fitting = (max_bytes / record_size).max(1);
        // With 64 records at a time, each chunk starts on a cache line if the first does.
        let chunk_len = if fitting >= 64 { fitting - fitting % 64 } else { fitting };
        Self { count, chunk_len, next: AtomicUsize::new(0), failure: Mutex::new(None) }
    }

    pub fn chunk_len(&self) -> usize {
        self.chunk_len.min(self.count)
    }

    pub fn take(&self) -> Option<Range<usize>> {
        let start = self.next.fetch_add(self.chunk_len, Ordering::Relaxed);
        (start < self.count).then(|| start..self.count.min(start + self.chunk_len))
    }

    pub fn fail(&self, start: usize, error: Error) {
        self.next.fetch_max(self.count, Ordering::Relaxed);
        let mut failure = lock(&self.failure);
        if failure.as_ref().is_none_or(|(earliest, _)| start < *earliest) {
            *failure = Some((start, error));
        }
    }

    /// Runs `work` on every chunk, on up to `threads` threads.
    pub fn share(
        self,
        threads: usize,
        work: impl Fn(Range<usize>) -> Result<()> + Sync,
    ) -> Result<()> {
        self.run(&mut vec![(); threads.max(1)], |(), chunks| {
            while let Some(range) = chunks.take() {
                work(range.clone()).unwrap_or_else(|error| chunks.fail(range.start, error));
            }
        })
    }

    /// Runs `work` once for each of `workers`, the first on this thread, and waits for all.
    pub fn run<W: Send>(
        self,
        workers: &mut [W],
        work: impl Fn(&mut W, &Self) + Sync,
    ) -> Result<()> {
        if let Some((own, others)) = workers.split_first_mut() {
            std::thread::scope(|scope| {
                for worker in others {
                    // A thread that cannot start leaves its share to the others.
                    let _ = std::thread::Builder::new().spawn_scoped(scope, || work(worker, &self));
                }
                work(own, &self);
            });
        }
        lock(&self.failure).take().map_or(Ok(()), |(_, error)| Err(error))
    }
}
