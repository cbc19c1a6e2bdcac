//! The work on a queue whose outcome is not known yet, and the bounds on it.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::task::Waker;
use std::time::Duration;

use super::command::{Command, Failure};
use crate::lock::lock;

/// Asking the driver about a command takes time, so it is asked only once in this many.
const QUIET_COMMANDS: usize = 64;

/// Past either of these, a new command waits for the oldest.
const MAX_COMMANDS: usize = 1024;
const MAX_KEPT_BYTES: usize = 64 << 20;

/// Past this, a thread frees the memory of commands that have ended, as no call may come to do it.
const IDLE_KEPT_BYTES: usize = 1 << 20;
const SWEEP_INTERVAL: Duration = Duration::from_millis(20);

#[derive(Default)]
pub(super) struct Backlog {
    entries: Mutex<Entries>,
    /// The host memory that commands keep alive.
    kept_bytes: AtomicUsize,
}

/// Every started command stays here until it is settled, so none is dropped unchecked.
#[derive(Default)]
pub(super) struct Entries {
    pub commands: VecDeque<Arc<Command>>,
    /// Those of commands that have left, until somebody is told.
    pub failures: Vec<Arc<Failure>>,
    /// The last wait for an outside event.
    pub barrier: Option<Arc<Command>>,
    has_sweeper: bool,
    /// The tasks that await commands. A thread wakes them for as long as there are any.
    tasks: Vec<(Arc<Command>, Waker)>,
    has_waker: bool,
}

impl Entries {
    /// Settles and removes the commands that have ended. It does not wait.
    pub fn remove_ended(&mut self) {
        Command::confirm_launches(&self.commands);
        self.remove_while(|command| !command.is_running());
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

impl Backlog {
    pub fn lock(&self) -> MutexGuard<'_, Entries> {
        lock(&self.entries)
    }

    /// Waits until one more command is within the bounds. The caller must hold no allocation.
    pub fn make_room(&self) {
        loop {
            let mut entries = self.lock();
            entries.remove_while(Command::is_settled);
            let count = entries.commands.len();
            let is_due =
                count >= MAX_COMMANDS || (count > 0 && count.is_multiple_of(QUIET_COMMANDS));
            if is_due || self.kept_bytes() > IDLE_KEPT_BYTES {
                entries.remove_ended();
            }
            let is_full =
                entries.commands.len() >= MAX_COMMANDS || self.kept_bytes() > MAX_KEPT_BYTES;
            let must_wait =
                is_full && !entries.commands.iter().any(|command| command.waits_for_the_host());
            let Some(oldest) = entries.commands.front().filter(|_| must_wait).cloned() else {
                return;
            };
            drop(entries);
            // Its failure is picked up when it is removed.
            let _ = oldest.settle();
        }
    }

    /// Waits for the commands that were started so far, and keeps their failures.
    pub fn drain(&self) {
        let mut entries = self.lock();
        entries.remove_ended();
        // Other threads may go on starting commands meanwhile.
        let started = entries.commands.clone();
        drop(entries);

        for command in started.iter().rev() {
            let _ = command.settle();
        }
        self.lock().remove_ended();
    }

    pub fn add_kept(&self, bytes: usize) {
        self.kept_bytes.fetch_add(bytes, Ordering::Relaxed);
    }

    pub fn remove_kept(&self, bytes: usize) {
        self.kept_bytes.fetch_sub(bytes, Ordering::Relaxed);
    }

    /// Starts the thread that frees kept memory, if there is much. It asks now and then, because
    /// some drivers keep a core busy through a wait.
    pub fn sweep_when_idle(self: Arc<Self>) {
        if self.kept_bytes() <= IDLE_KEPT_BYTES {
            return;
        }
        let backlog = self.clone();
        let sweep = move || {
            loop {
                std::thread::sleep(SWEEP_INTERVAL);
                let mut entries = backlog.lock();
                entries.remove_ended();
                if backlog.kept_bytes() <= IDLE_KEPT_BYTES {
                    entries.has_sweeper = false;
                    return;
                }
            }
        };
        let mut entries = self.lock();
        if !entries.has_sweeper {
            let thread = std::thread::Builder::new().name("cl-layout-sweeper".to_owned());
            entries.has_sweeper = thread.spawn(sweep).is_ok();
        }
    }

    /// Wakes `task` once `command`, which is of this queue, has ended. Returns false if there is no
    /// thread for that. A driver's own callback would run the executor where it must not call OpenCL.
    pub fn wake_after(self: Arc<Self>, command: &Arc<Command>, task: &Waker) -> bool {
        let task = task.clone();
        let mut entries = self.lock();
        if !entries.has_waker {
            let backlog = self.clone();
            let thread = std::thread::Builder::new().name("cl-layout-waker".to_owned());
            entries.has_waker = thread.spawn(move || backlog.wake_tasks()).is_ok();
        }
        let is_known = entries
            .tasks
            .iter()
            .any(|(other, waker)| Arc::ptr_eq(other, command) && waker.will_wake(&task));
        if entries.has_waker && !is_known {
            entries.tasks.push((command.clone(), task));
        }
        entries.has_waker
    }

    /// It always waits for the oldest command, as a task that awaits an earlier one may come at any time.
    fn wake_tasks(&self) {
        loop {
            let mut entries = self.lock();
            entries.remove_while(Command::is_settled);
            let due =
                Vec::from_iter(entries.tasks.extract_if(.., |(command, _)| command.is_settled()));
            let oldest = entries.commands.front().filter(|_| !entries.tasks.is_empty()).cloned();
            entries.has_waker = oldest.is_some();
            drop(entries);
            for (_, task) in due {
                // One executor's panic must not strand the tasks of others.
                let _ = catch_unwind(AssertUnwindSafe(|| task.wake()));
            }
            let Some(oldest) = oldest else { return };
            let _ = oldest.settle();
        }
    }

    fn kept_bytes(&self) -> usize {
        self.kept_bytes.load(Ordering::Relaxed)
    }
}
