//! Running an operation in its turn: after the earlier work on the allocations that it uses.

use std::ptr;
use std::sync::{Arc, PoisonError, RwLockReadGuard, RwLockWriteGuard};

use super::allocation::{Access, History, Use};
use super::command::Command;
use super::handle::lock;
use super::operation::Operation;
use super::queue::Queue;
use crate::error::Result;

/// Asking the driver about a command takes time, so a backlog of this many is left alone.
const QUIET_BACKLOG: usize = 64;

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
        let claim = Claim::new(uses);
        // Held to the end, so that histories list this queue's commands in the driver's order.
        let mut backlog = lock(&self.backlog);
        if backlog.commands.len() > QUIET_BACKLOG {
            backlog.remove_ended();
        }
        let EarlierWork { all, mut inputs } = claim.earlier_work();
        let mut operation = Operation::new(self);
        for command in all.iter().filter(|command| !command.is_settled()) {
            command.last_event().into_iter().for_each(|event| operation.after(event));
        }
        // An input that is settled after this test is dealt with when the new command is.
        for input in inputs.extract_if(.., |input| input.is_settled()) {
            input.check_results()?;
        }
        work(&mut operation)?;
        operation.flush()?;
        let command = Command::new(label, operation.into_events(), inputs);
        claim.record(&command);
        backlog.commands.push_back(command.clone());
        Ok(command)
    }
}

/// The allocations of one operation, locked.
struct Claim<'a> {
    /// Each allocation once.
    uses: Vec<Use<'a>>,
    _shared: Vec<RwLockReadGuard<'a, ()>>,
    _exclusive: Vec<RwLockWriteGuard<'a, ()>>,
}

#[derive(Default)]
struct EarlierWork {
    /// What must end first.
    all: Vec<Arc<Command>>,
    /// Those of them whose results the operation uses.
    inputs: Vec<Arc<Command>>,
}

impl<'a> Claim<'a> {
    fn new(uses: impl IntoIterator<Item = Use<'a>>) -> Self {
        let mut uses = Vec::from_iter(uses);
        // All threads lock in one order, so none waits for another in a circle.
        uses.sort_unstable_by_key(|(allocation, _)| ptr::from_ref(*allocation));
        uses.dedup_by(|(allocation, access), (kept, kept_access)| {
            let is_same = ptr::eq(*allocation, *kept);
            if is_same && access != kept_access {
                *kept_access = Access::Update;
            }
            is_same
        });
        let mut shared = Vec::new();
        let mut exclusive = Vec::new();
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
            earlier.all.extend(history.write.clone());
            if *access != Access::Read {
                earlier.all.extend(history.reads.iter().cloned());
            }
            if *access != Access::Overwrite {
                earlier.inputs.extend(history.write.clone());
            }
        }
        earlier
    }

    fn record(&self, command: &Arc<Command>) {
        let queue_of = |command: &Command| command.last_event().map(|event| event.queue);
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
