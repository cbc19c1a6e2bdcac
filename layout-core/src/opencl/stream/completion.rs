//! Awaiting started work, on any executor.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};

use super::event::Event;
use super::pending::Pending;
use crate::error::{Result, error};

/// The future of an [`Event`] or a [`Pending`], which gives what their `wait` does.
///
/// It needs no particular executor: a thread of the stream's waits for the device, and wakes the task.
/// Where the host converts a download, the task itself does that at the end.
#[must_use = "a future does nothing unless it is awaited"]
pub struct Completion<W>(Option<W>);

// Nothing in it relies on staying in place.
impl<W> Unpin for Completion<W> {}

impl<W> Completion<W> {
    fn poll_with<T>(
        &mut self,
        task: &Context,
        event: fn(&W) -> Event,
        wait: fn(W) -> Result<T>,
    ) -> Poll<Result<T>> {
        if self.0.as_ref().is_some_and(|work| !event(work).0.is_due_or_wakes(task.waker())) {
            return Poll::Pending;
        }
        Poll::Ready(
            self.0
                .take()
                .map_or_else(|| Err(error!(Argument, "the future has ended already")), wait),
        )
    }
}

impl IntoFuture for Event {
    type Output = Result<()>;
    type IntoFuture = Completion<Self>;

    fn into_future(self) -> Completion<Self> {
        Completion(Some(self))
    }
}

impl Future for Completion<Event> {
    type Output = Result<()>;

    fn poll(mut self: Pin<&mut Self>, task: &mut Context) -> Poll<Result<()>> {
        self.poll_with(task, Event::clone, |event| event.wait())
    }
}

impl<H> IntoFuture for Pending<H> {
    type Output = Result<H>;
    type IntoFuture = Completion<Self>;

    fn into_future(self) -> Completion<Self> {
        Completion(Some(self))
    }
}

impl<H> Future for Completion<Pending<H>> {
    type Output = Result<H>;

    fn poll(mut self: Pin<&mut Self>, task: &mut Context) -> Poll<Result<H>> {
        self.poll_with(task, Pending::event, Pending::wait)
    }
}

impl<W: fmt::Debug> fmt::Debug for Completion<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Completion").field(&self.0).finish()
    }
}
