//! Running an operation in its turn: after the earlier work on the allocations that it uses.

use std::ptr;
use std::sync::{Arc, PoisonError, RwLockReadGuard, RwLockWriteGuard};

use opencl3::types::cl_event;

use super::allocation::{Access, History, Use};
use super::command::Command;
use super::event::Event;
use super::handle::Few;
use super::operation::Operation;
use super::queue::Queue;
use crate::error::Result;
use crate::lock::lock;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Work,
    /// All later commands of its queue need it to succeed.
    Barrier,
}

impl Queue {
    /// Runs `work` after all earlier work on `uses`, and keeps other threads off them. Its commands
    /// have ended when this returns or panics.
    pub fn run<'a, T>(
        &self,
        uses: impl IntoIterator<Item = Use<'a>>,
        work: impl FnOnce(&mut Operation) -> Result<T>,
    ) -> Result<T> {
        let claim = Claim::new(uses);
        let earlier = claim.earlier_work();
        for command in &earlier.all {
            let _ = command.settle();
        }
        earlier.inputs.iter().try_for_each(|input| input.check_results())?;
        let mut operation = Operation::new(self);
        let outcome = work(&mut operation);
        // A failed command is the cause of whatever `work` made of its results.
        let value = operation.wait().and(outcome)?;
        for (allocation, _) in claim.uses.iter().filter(|(_, access)| *access != Access::Read) {
            *lock(&allocation.history) = History::default();
        }
        Ok(value)
    }

    /// Queues the commands of `work` behind all earlier work on `uses`, and does not wait for them
    /// unless it fails. Its first and last command must be on this queue.
    pub fn start<'a>(
        &self,
        label: &Arc<str>,
        uses: impl IntoIterator<Item = Use<'a>>,
        work: impl FnOnce(&mut Operation) -> Result<()>,
    ) -> Result<Arc<Command>> {
        self.start_as(Role::Work, label, uses, work)
    }

    /// Has all later commands wait for a user's events, and fail with them.
    ///
    /// # Safety
    ///
    /// All of `events` must be live.
    pub unsafe fn wait_for(&self, events: &[cl_event]) -> Result<Arc<Command>> {
        // SAFETY: the caller's promise.
        let events = events.iter().map(|raw| unsafe { Event::adopt(self.context(), *raw) });
        let events = events.collect::<Result<Few<_>>>()?;
        events.iter().filter(|event| event.has_failed()).try_for_each(Event::wait)?;
        self.start_as(Role::Barrier, &"the wait for an outside event".into(), [], |operation| {
            // The queue's own order covers an event of its own.
            if !matches!(&events[..], [only] if only.is_on(&self.handle)) {
                events.iter().for_each(|event| operation.after(event));
                operation.marker()?;
            }
            events.into_iter().for_each(|event| operation.answer_for(event));
            Ok(())
        })
    }

    fn start_as<'a>(
        &self,
        role: Role,
        label: &Arc<str>,
        uses: impl IntoIterator<Item = Use<'a>>,
        work: impl FnOnce(&mut Operation) -> Result<()>,
    ) -> Result<Arc<Command>> {
        self.backlog.make_room();
        let claim = Claim::new(uses);
        // Held to the end, so that histories list this queue's commands in the driver's order.
        let mut backlog = self.backlog.lock();
        let EarlierWork { all, inputs } = claim.earlier_work();
        let mut operation = Operation::new(self);
        for command in all.iter().filter(|command| !command.is_settled()) {
            match command.last_event() {
                // If its results are needed, its failure is reported below.
                Some(event) if !event.is_on(&self.handle) && event.has_failed() => {
                    let _ = command.settle();
                }
                Some(event) => operation.after(event),
                None => {}
            }
        }
        // An input that is settled after this test is dealt with when the new command is.
        let (settled, mut inputs): (Few<_>, Few<_>) =
            inputs.into_iter().partition(|input| input.is_settled());
        settled.iter().try_for_each(|input| input.check_results())?;
        work(&mut operation)?;
        operation.flush()?;
        let events = operation.into_events();
        backlog.barrier.take_if(|barrier| barrier.has_nothing_to_report());
        // A call without events counts as done at once, so its `wait` must not block on the barrier.
        if !events.is_empty() {
            inputs.extend(backlog.barrier.clone());
        }
        let command = Command::new(label, events, inputs, &self.backlog);
        claim.record(&command);
        backlog.commands.push_back(command.clone());
        if role == Role::Barrier {
            backlog.barrier = Some(command.clone());
        }
        Ok(command)
    }

    /// A call that has no records or work-items. OpenCL has no empty commands.
    pub fn start_nothing(&self) -> Result<Arc<Command>> {
        self.start(&"an empty call".into(), [], |_| Ok(()))
    }

    /// Waits for all commands so far, and gives the first failure that nobody has been told of.
    pub fn finish(&self) -> Result<()> {
        // This covers a user's own commands. Ours are checked one by one.
        let finished = self.handle.call("clFinish", opencl3::command_queue::finish);
        self.backlog.drain();
        let failures = std::mem::take(&mut self.backlog.lock().failures);
        let unreported = failures.iter().filter(|failure| !failure.is_reported());
        let mut errors = Vec::from_iter(unreported.map(|failure| failure.report())).into_iter();
        match (errors.next(), errors.len()) {
            (None, _) => finished,
            (Some(first), 0) => Err(first),
            (Some(first), more) => {
                Err(first.within(format_args!("the first of {} failures", more + 1)))
            }
        }
    }
}

/// The allocations of one operation, locked.
struct Claim<'a> {
    /// Each allocation once.
    uses: Few<Use<'a>>,
    _shared: Few<RwLockReadGuard<'a, ()>>,
    _exclusive: Few<RwLockWriteGuard<'a, ()>>,
}

#[derive(Default)]
struct EarlierWork {
    /// What must end first.
    all: Few<Arc<Command>>,
    /// Those of them whose results the operation uses.
    inputs: Few<Arc<Command>>,
}

impl<'a> Claim<'a> {
    fn new(uses: impl IntoIterator<Item = Use<'a>>) -> Self {
        let mut uses = Few::from_iter(uses);
        // All threads lock in one order, so none waits for another in a circle.
        uses.sort_unstable_by_key(|(allocation, _)| ptr::from_ref(*allocation));
        uses.dedup_by(|(allocation, access), (kept, kept_access)| {
            let is_same = ptr::eq(*allocation, *kept);
            if is_same && access != kept_access {
                *kept_access = Access::Update;
            }
            is_same
        });
        let mut shared = Few::new();
        let mut exclusive = Few::new();
        for (allocation, access) in &uses {
            if *access == Access::Read {
                shared.push(allocation.turn.read().unwrap_or_else(PoisonError::into_inner));
            } else {
                exclusive.push(allocation.turn.write().unwrap_or_else(PoisonError::into_inner));
            }
        }
        Self { uses, _shared: shared, _exclusive: exclusive }
    }

    fn earlier_work(&self) -> EarlierWork {
        let mut earlier = EarlierWork::default();
        for (allocation, access) in &self.uses {
            let history = lock(&allocation.history);

            add_new(&mut earlier.all, history.write.as_slice());
            if *access != Access::Read {
                add_new(&mut earlier.all, &history.reads);
            }
            if *access != Access::Overwrite {
                add_new(&mut earlier.inputs, history.write.as_slice());
            }
        }
        earlier
    }

    fn record(&self, command: &Arc<Command>) {
        let queue_of = |command: &Command| command.last_event().map(|event| event.queue.raw);
        // Without an event it follows nothing, so it cannot stand for the earlier work.
        let Some(queue) = queue_of(command) else { return };
        for (allocation, access) in &self.uses {
            let mut history = lock(&allocation.history);
            if *access == Access::Read {
                history.reads.retain(|read| !read.is_settled() && queue_of(read) != Some(queue));
                history.reads.push(command.clone());
            } else {
                history.write = Some(command.clone());
                history.reads.clear();
            }
        }
    }
}

/// The buffers of a launch in a loop mostly have the same command before them.
fn add_new(list: &mut Few<Arc<Command>>, commands: &[Arc<Command>]) {
    for command in commands {
        if !list.iter().any(|known| Arc::ptr_eq(known, command)) {
            list.push(command.clone());
        }
    }
}
