//! Work that was started and not waited for, and what came of it.
//!
//! Some drivers go on after a command has failed. So a command counts as failed if one whose
//! results it uses has failed, whatever its own events say.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::task::Waker;
use std::time::Duration;

use opencl3::event::{CL_PROFILING_COMMAND_END, CL_PROFILING_COMMAND_START};

use super::backlog::Backlog;
use super::event::Event;
use super::handle::Few;
use crate::error::{Error, Result};
use crate::lock::lock;

/// One call's work on a queue, which may be several of the driver's commands.
pub struct Command {
    /// Names the work in errors, as in "the kernel `step`".
    label: Arc<str>,
    /// The last one ends after all others.
    events: Few<Event>,
    held: Mutex<Held>,
    /// It lives for as long as the command is not settled.
    backlog: Weak<Backlog>,
    outcome: OnceLock<Result<(), Arc<Failure>>>,
    /// Whether a caller has waited for this very command, and so knows how it ended.
    was_waited_for: AtomicBool,
    /// Whether its own events are known to have succeeded, and need no wait.
    has_succeeded: AtomicBool,
}

/// What a command needs until its outcome is known.
#[derive(Default)]
struct Held {
    inputs: Few<Arc<Command>>,
    /// With its size.
    memory: Option<(usize, Box<dyn Send>)>,
}

/// One failure, shared by all commands that it has spoilt.
pub(super) struct Failure {
    error: Error,
    is_reported: AtomicBool,
}

impl Failure {
    pub fn is_reported(&self) -> bool {
        self.is_reported.load(Ordering::Relaxed)
    }

    pub fn report(&self) -> Error {
        self.is_reported.store(true, Ordering::Relaxed);
        self.error.clone()
    }
}

impl Command {
    /// `inputs` are the commands whose results this one uses.
    pub(super) fn new(
        label: &Arc<str>,
        events: Few<Event>,
        inputs: Few<Arc<Self>>,
        backlog: &Arc<Backlog>,
    ) -> Arc<Self> {
        Arc::new(Self {
            label: label.clone(),
            events,
            held: Mutex::new(Held { inputs, memory: None }),
            backlog: Arc::downgrade(backlog),
            outcome: OnceLock::new(),
            was_waited_for: AtomicBool::new(false),
            has_succeeded: AtomicBool::new(false),
        })
    }

    /// Returns when the work has ended, with its failure or that of work which it depends on.
    pub fn wait(self: &Arc<Self>) -> Result<()> {
        let outcome = self.settle();
        self.was_waited_for.store(true, Ordering::Relaxed);
        outcome.map_err(|failure| failure.report())
    }

    pub fn is_running(&self) -> bool {
        !self.is_settled()
            && !self.has_succeeded.load(Ordering::Acquire)
            && self.last_event().is_some_and(Event::is_running)
    }

    /// Lets one wait stand for all the launches at the start of one queue's `commands` that are complete.
    pub(super) fn confirm_launches(commands: &VecDeque<Arc<Self>>) {
        let is_complete = |command: &&Arc<Self>| matches!(&command.events[..], [only] if only.is_complete_launch());
        let count = commands.iter().take_while(is_complete).count();

        let last = commands.range(..count).next_back().and_then(|last| last.last_event());
        if last.is_none_or(|last| last.wait().is_err()) {
            return;
        }

        for command in commands.range(..count) {
            command.has_succeeded.store(true, Ordering::Release);
        }
    }

    /// Whether it cannot end before the host has set a user event.
    pub(super) fn waits_for_the_host(&self) -> bool {
        self.events.iter().any(|event| event.queue.raw.is_null() && event.is_running())
    }

    /// Whether to [`wait`](Self::wait) now. Otherwise `task` is woken when that would return at once.
    pub fn is_due_or_wakes(self: &Arc<Self>, task: &Waker) -> bool {
        let backlog = self.backlog.upgrade().filter(|_| self.is_running());
        !backlog.is_some_and(|backlog| backlog.wake_after(self, task))
    }

    /// All of the driver's events, in order.
    #[cfg(feature = "ndarray")]
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// The time on the device from the start of the work to its end, once it has ended.
    pub fn duration(&self) -> Result<Duration> {
        let (Some(first), Some(last)) = (self.events.first(), self.events.last()) else {
            return Ok(Duration::ZERO);
        };
        let start = first.time(CL_PROFILING_COMMAND_START)?;
        Ok(Duration::from_nanos(last.time(CL_PROFILING_COMMAND_END)?.saturating_sub(start)))
    }

    /// Frees `memory`, of `len` bytes, once the work has ended. It may be called once.
    pub fn keep(&self, len: usize, memory: Box<dyn Send>) {
        let mut held = lock(&self.held);
        let Some(backlog) = self.backlog.upgrade().filter(|_| !self.is_settled()) else { return };
        debug_assert!(held.memory.is_none());
        held.memory = Some((len, memory));
        backlog.add_kept(len);
        drop(held);
        backlog.sweep_when_idle();
    }

    /// `None` if there was nothing to queue.
    pub fn last_event(&self) -> Option<&Event> {
        self.events.last()
    }

    pub(super) fn is_settled(&self) -> bool {
        self.outcome.get().is_some()
    }

    /// Whether it has succeeded, or some caller has been told of its failure.
    pub(super) fn has_nothing_to_report(&self) -> bool {
        match self.outcome.get() {
            None => false,
            Some(Ok(())) => true,
            Some(Err(failure)) => failure.is_reported(),
        }
    }

    /// Fails if the work is known to have failed, unless its caller has been told.
    pub(super) fn check_results(&self) -> Result<()> {
        match self.outcome.get() {
            Some(Err(failure)) if !self.was_waited_for.load(Ordering::Relaxed) => Err(failure
                .report()
                .within("earlier work on this buffer has failed")
                .help("its contents are lost: write or fill the whole buffer, or if that fails too, open a new `Device`")),
            _ => Ok(()),
        }
    }

    /// Waits for the work and for all that it depends on, and finds their outcomes.
    pub(super) fn settle(self: &Arc<Self>) -> Result<(), Arc<Failure>> {
        if let Some(outcome) = self.outcome.get() {
            return outcome.clone();
        }
        // A loop that never waits makes a chain too long for recursion.
        let mut unsettled = lock(&self.held).inputs.clone();
        if unsettled.iter().any(|input| !input.is_settled()) {
            // One sleep for the whole chain. A failure is picked up below.
            let _ = self.last_event().map(Event::wait);
        }
        while let Some(command) = unsettled.pop() {
            let input =
                lock(&command.held).inputs.iter().find(|input| !input.is_settled()).cloned();
            match input {
                Some(input) => unsettled.extend([command, input]),
                None => drop(command.conclude()),
            }
        }
        self.conclude()
    }

    /// All inputs must be settled.
    fn conclude(&self) -> Result<(), Arc<Failure>> {
        let outcome = self.outcome.get_or_init(|| {
            let unchecked =
                if self.has_succeeded.load(Ordering::Acquire) { &[] } else { &self.events[..] };
            let own = wait_for_all(unchecked).map_err(|error| {
                let error = error.within(&self.label);
                Arc::new(Failure { error, is_reported: AtomicBool::new(false) })
            });
            let held = lock(&self.held);
            let inherited = held.inputs.iter().find_map(|input| input.outcome.get()?.clone().err());
            inherited.map_or(own, Err)
        });
        let held = std::mem::take(&mut *lock(&self.held));
        if let Some((len, _)) = held.memory
            && let Some(backlog) = self.backlog.upgrade()
        {
            backlog.remove_kept(len);
        }
        outcome.clone()
    }
}

/// Waits for every one of `events`, and gives the first failure.
pub(super) fn wait_for_all(events: &[Event]) -> Result<()> {
    let mut outcome = Ok(());
    // From the last, so that the thread sleeps once.
    for event in events.iter().rev() {
        outcome = event.wait().and(outcome);
    }
    outcome
}
