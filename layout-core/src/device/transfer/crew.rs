//! Sharing the host's work on a transfer among threads, in pieces that are handed out in order.

use std::ops::Range;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use crate::device::driver::lock;
use crate::error::{Error, Result};

/// Memory that threads share by taking different pieces of it.
#[derive(Clone, Copy)]
pub(super) struct Address(pub *mut u8);

// SAFETY: an address is only a number; each use of it argues for itself. What it leads to are
// plain bytes, as plans never touch a skipped field.
unsafe impl Send for Address {}
// SAFETY: as above.
unsafe impl Sync for Address {}

/// How many records fit in `bytes`, and at least one.
pub(super) fn records_in(bytes: usize, record_size: usize) -> usize {
    let fitting = (bytes / record_size).max(1);
    // With 64 records at a time, each piece starts on a cache line if the first does.
    if fitting >= 64 { fitting - fitting % 64 } else { fitting }
}

type Work<'a> = dyn Fn(Range<usize>) -> Result<()> + Sync + 'a;

/// Threads that work on the records that their leader has opened to them.
pub(super) struct Crew<'a> {
    piece_len: usize,
    work: &'a Work<'a>,
    progress: Mutex<Progress>,
    opened: Condvar,
    finished: Condvar,
}

#[derive(Default)]
struct Progress {
    next: usize,
    open_until: usize,
    /// The starts of the pieces that are being worked on.
    in_hand: Vec<usize>,
    /// The failure in the earliest piece, so that the error does not depend on timing.
    failure: Option<(usize, Error)>,
    is_over: bool,
}

impl<'a> Crew<'a> {
    /// Runs `work` on all of `0..count`.
    pub fn share(threads: usize, piece_len: usize, count: usize, work: &Work) -> Result<()> {
        Crew::lead(threads, piece_len, work, |crew| {
            crew.open(count);
            crew.finish(count)
        })
    }

    /// Runs `leader` on this thread, with up to `threads - 1` others to help. They have all
    /// stopped when this returns.
    pub fn lead(
        threads: usize,
        piece_len: usize,
        work: &'a Work<'a>,
        leader: impl FnOnce(&Self) -> Result<()>,
    ) -> Result<()> {
        let crew = &Self {
            piece_len,
            work,
            progress: Mutex::default(),
            opened: Condvar::new(),
            finished: Condvar::new(),
        };
        std::thread::scope(|scope| {
            crew.recruit(scope, threads.saturating_sub(1));
            let outcome = leader(crew);
            lock(&crew.progress).is_over = true;
            crew.opened.notify_all();
            outcome
        })
    }

    /// Starting a thread is slow, so each new one starts half of the rest. One that cannot start
    /// leaves its share to the others.
    fn recruit<'scope>(&'scope self, scope: &'scope std::thread::Scope<'scope, '_>, count: usize) {
        let Some(others) = count.checked_sub(1) else { return };
        let _ = std::thread::Builder::new().spawn_scoped(scope, move || {
            [others.div_ceil(2), others / 2].into_iter().for_each(|half| self.recruit(scope, half));
            let mut progress = lock(&self.progress);
            while !progress.is_over {
                progress = self.work_or_wait(progress, usize::MAX, &self.opened);
            }
        });
    }

    /// Lets the crew work on the records before `end`. No piece reaches over an `end` that is a
    /// multiple of the piece length.
    pub fn open(&self, end: usize) {
        lock(&self.progress).open_until = end;
        self.opened.notify_all();
    }

    /// Helps until the records before `end`, which are open, are done.
    pub fn finish(&self, end: usize) -> Result<()> {
        let mut progress = lock(&self.progress);
        while progress.in_hand.iter().any(|start| *start < end)
            || (progress.next < end && progress.failure.is_none())
        {
            progress = self.work_or_wait(progress, end, &self.finished);
        }
        progress
            .failure
            .clone()
            .filter(|(start, _)| *start < end)
            .map_or(Ok(()), |(_, error)| Err(error))
    }

    fn work_or_wait<'s>(
        &'s self,
        mut progress: MutexGuard<'s, Progress>,
        end: usize,
        signal: &Condvar,
    ) -> MutexGuard<'s, Progress> {
        let start = progress.next;
        if start >= progress.open_until.min(end) || progress.failure.is_some() {
            return signal.wait(progress).unwrap_or_else(PoisonError::into_inner);
        }
        let piece = start..progress.open_until.min(start + self.piece_len);
        progress.next = piece.end;
        progress.in_hand.push(start);
        drop(progress);

        let outcome = (self.work)(piece);

        let mut progress = lock(&self.progress);
        progress.in_hand.retain(|other| *other != start);
        if let Err(error) = outcome
            && progress.failure.as_ref().is_none_or(|(earliest, _)| start < *earliest)
        {
            progress.failure = Some((start, error));
        }
        self.finished.notify_one();
        progress
    }
}
