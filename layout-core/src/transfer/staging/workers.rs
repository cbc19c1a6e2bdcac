//! Sharing the host's work on a transfer among threads, in pieces that are handed out in order.
//!
//! The caller's thread leads and works too. It never waits for a helper to wake, only for pieces
//! that one has begun, so a busy or missing pool costs speed and nothing else.

use std::any::Any;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use rayon_core::{ThreadPool, ThreadPoolBuilder};

use crate::error::{Error, Result, error};
use crate::lock::lock;
use crate::rust::STACK_FOR_USER_CODE;

/// Within a transfer, most waits are shorter than going to sleep and waking.
const SPIN: Duration = Duration::from_micros(200);

type Work<'a> = dyn Fn(Range<usize>) -> Result<()> + Sync + 'a;

/// Threads that start with the first large transfer, and sleep between transfers.
pub struct WorkerPool {
    max_helpers: usize,
    /// A job catches its own panics, so none leaves the pool in a broken state.
    threads: AssertUnwindSafe<OnceLock<Option<ThreadPool>>>,
    /// Threads with large stacks, which only those who have conversions pay for.
    threads_for_user_code: AssertUnwindSafe<OnceLock<Option<ThreadPool>>>,
}

/// How to divide `count` records.
#[derive(Clone, Copy)]
pub struct Division {
    pub count: usize,
    pub piece_len: usize,
    /// The leader's included.
    pub threads: usize,
    pub may_run_user_code: bool,
}

/// Work on the records that its leader has opened to the threads.
pub struct Job {
    /// Borrowed from the leader, who waits for every piece that has begun. None begins later.
    work: *const Work<'static>,
    division: Division,
    progress: Mutex<Progress>,
    /// Counts the changes to `progress` that a thread may wait for.
    changes: AtomicUsize,
    changed: Condvar,
}

// SAFETY: `work` leads to a closure that is `Sync`, and is called only while it is alive.
unsafe impl Send for Job {}
// SAFETY: as above.
unsafe impl Sync for Job {}

#[derive(Default)]
struct Progress {
    next: usize,
    open_until: usize,
    /// The starts of the pieces that are being worked on.
    in_hand: Vec<usize>,
    /// The failure in the earliest piece, so that the error does not depend on timing.
    failure: Option<(usize, Error)>,
    panic: Option<Box<dyn Any + Send>>,
    is_over: bool,
    sleepers: usize,
}

impl WorkerPool {
    pub fn new(max_helpers: usize) -> Self {
        Self { max_helpers, threads: Default::default(), threads_for_user_code: Default::default() }
    }

    /// Runs `work` on all records.
    pub fn share(&self, division: Division, work: &Work) -> Result<()> {
        if division.threads == 1 {
            return work(0..division.count);
        }
        self.lead(division, work, |job| {
            job.open(division.count);
            job.finish(division.count)
        })
    }

    /// Runs `leader` on this thread, with others to help. They have all left `work` when this
    /// returns. A panic in `work` goes on in this thread.
    pub fn lead(
        &self,
        division: Division,
        work: &Work,
        leader: impl FnOnce(&Job) -> Result<()>,
    ) -> Result<()> {
        let job = Arc::new(Job {
            // SAFETY: only the lifetime changes, and `close` below ends every use.
            work: unsafe { std::mem::transmute::<*const Work<'_>, *const Work<'static>>(work) },
            division,
            progress: Mutex::default(),
            changes: AtomicUsize::new(0),
            changed: Condvar::new(),
        });
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            let helpers = self.max_helpers.min(division.threads.saturating_sub(1));
            if let Some(pool) = (helpers > 0).then(|| self.pool(division)).flatten() {
                let job = job.clone();
                pool.spawn(move || job.help(helpers - 1));
            }
            leader(&job)
        }));
        if let Some(panic) = job.close() {
            resume_unwind(panic);
        }
        outcome.unwrap_or_else(|panic| resume_unwind(panic))
    }

    /// `None` if the system gives no threads.
    fn pool(&self, division: Division) -> Option<&ThreadPool> {
        let builder = || {
            let named = ThreadPoolBuilder::new().thread_name(|index| format!("cl-layout-{index}"));
            named.num_threads(self.max_helpers)
        };
        let pool = if division.may_run_user_code {
            self.threads_for_user_code
                .get_or_init(|| builder().stack_size(STACK_FOR_USER_CODE).build().ok())
        } else {
            self.threads.get_or_init(|| builder().build().ok())
        };
        pool.as_ref()
    }
}

impl Job {
    /// Lets the threads work on the records before `end`. No piece reaches over an `end` that is a
    /// multiple of the piece length.
    pub fn open(&self, end: usize) {
        let mut progress = lock(&self.progress);
        progress.open_until = end;
        self.announce(&progress);
    }

    /// Helps until the records before `end`, which are open, are done.
    pub fn finish(&self, end: usize) -> Result<()> {
        let mut progress = lock(&self.progress);
        debug_assert!(end <= progress.open_until);
        while progress.in_hand.iter().any(|start| *start < end)
            || (progress.next < end && progress.failure.is_none())
        {
            progress = self.work_or_wait(progress, end);
        }
        match &progress.failure {
            Some((start, error)) if *start < end => Err(error.clone()),
            _ => Ok(()),
        }
    }

    /// Waking a thread is slow, so each helper wakes half of the `others`.
    fn help(self: Arc<Self>, others: usize) {
        let is_wanted = |progress: &Progress| {
            !progress.is_over && progress.failure.is_none() && progress.next < self.division.count
        };
        if !is_wanted(&lock(&self.progress)) {
            return;
        }
        for half in [others.div_ceil(2), others / 2].into_iter().filter(|half| *half > 0) {
            let job = self.clone();
            // From a pool's thread, this spawns in the same pool.
            rayon_core::spawn(move || job.help(half - 1));
        }
        let mut progress = lock(&self.progress);
        while is_wanted(&progress) {
            progress = self.work_or_wait(progress, usize::MAX);
        }
    }

    /// Waits for the pieces that have begun, and gives the panic of any.
    fn close(&self) -> Option<Box<dyn Any + Send>> {
        let mut progress = lock(&self.progress);
        progress.is_over = true;
        self.announce(&progress);
        while !progress.in_hand.is_empty() {
            progress = self.wait_for_change(progress);
        }
        progress.panic.take()
    }

    fn work_or_wait<'a>(
        &'a self,
        mut progress: MutexGuard<'a, Progress>,
        end: usize,
    ) -> MutexGuard<'a, Progress> {
        let start = progress.next;
        if start >= progress.open_until.min(end) || progress.failure.is_some() {
            return self.wait_for_change(progress);
        }
        debug_assert!(!progress.is_over);
        let piece = start..progress.open_until.min(start + self.division.piece_len);
        progress.next = piece.end;
        progress.in_hand.push(start);
        drop(progress);

        // SAFETY: the piece is in hand, so the leader has not returned.
        let outcome = catch_unwind(AssertUnwindSafe(|| unsafe { (*self.work)(piece) }));

        let mut progress = lock(&self.progress);
        progress.in_hand.retain(|other| *other != start);
        let outcome = outcome.unwrap_or_else(|panic| {
            progress.panic = Some(panic);
            Err(error!(Conversion, "a thread of the transfer has panicked"))
        });
        if let Err(error) = outcome
            && progress.failure.as_ref().is_none_or(|(earliest, _)| start < *earliest)
        {
            progress.failure = Some((start, error));
        }
        self.announce(&progress);
        progress
    }

    fn announce(&self, progress: &MutexGuard<Progress>) {
        self.changes.fetch_add(1, Ordering::Relaxed);
        if progress.sleepers > 0 {
            self.changed.notify_all();
        }
    }

    fn wait_for_change<'a>(
        &'a self,
        progress: MutexGuard<'a, Progress>,
    ) -> MutexGuard<'a, Progress> {
        let seen = self.changes.load(Ordering::Relaxed);
        let is_unchanged = || self.changes.load(Ordering::Relaxed) == seen;
        drop(progress);
        let start = Instant::now();
        while is_unchanged() && start.elapsed() < SPIN {
            std::hint::spin_loop();
        }
        let mut progress = lock(&self.progress);
        if is_unchanged() {
            progress.sleepers += 1;
            progress = self.changed.wait(progress).unwrap_or_else(PoisonError::into_inner);
            progress.sleepers -= 1;
        }
        progress
    }
}

/// How many records fit in `bytes`, and at least one.
pub fn records_in(bytes: usize, record_size: usize) -> usize {
    let fitting = (bytes / record_size).max(1);
    // With 64 records at a time, each piece starts on a cache line if the first does.
    if fitting >= 64 { fitting - fitting % 64 } else { fitting }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    const FOUR_THREADS: Division =
        Division { count: 1000, piece_len: 7, threads: 4, may_run_user_code: false };

    #[test]
    fn four_threads_take_each_record_once() {
        let all_there = Barrier::new(4);
        let taken = Mutex::new(Vec::new());
        let work = |piece: Range<usize>| {
            if piece.start < 4 * 7 {
                all_there.wait();
            }
            lock(&taken).extend(piece);
            Ok(())
        };
        WorkerPool::new(3).share(FOUR_THREADS, &work).unwrap();
        let mut taken = taken.into_inner().unwrap();
        taken.sort_unstable();
        assert!(taken.into_iter().eq(0..1000));
    }

    #[test]
    fn the_earliest_failure_wins() {
        let work = |piece: Range<usize>| match piece.start {
            ..500 => Ok(()),
            start => Err(error!(InvalidValue, "at {start}")),
        };
        let pool = WorkerPool::new(3);
        for _ in 0..200 {
            assert_eq!(pool.share(FOUR_THREADS, &work).unwrap_err().message(), "at 504");
        }
    }

    #[test]
    fn a_panic_in_a_helper_or_the_leader_reaches_the_caller() {
        let pool = WorkerPool::new(3);
        let leader = std::thread::current().id();
        for is_leaders in [false, true] {
            let all_there = Barrier::new(4);
            let work = |piece: Range<usize>| {
                if piece.start < 4 * 7 {
                    all_there.wait();
                    assert!((std::thread::current().id() == leader) != is_leaders, "planted");
                }
                Ok(())
            };
            let panic = catch_unwind(AssertUnwindSafe(|| pool.share(FOUR_THREADS, &work)));
            assert_eq!(panic.unwrap_err().downcast_ref(), Some(&"planted"));
        }
        pool.share(FOUR_THREADS, &|_| Ok(())).unwrap();
    }
}
