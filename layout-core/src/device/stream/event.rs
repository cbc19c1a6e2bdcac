//! Work that was started on a stream.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use opencl3::error_codes::CL_PROFILING_INFO_NOT_AVAILABLE;
use opencl3::types::cl_event;

use crate::device::driver::Command;
use crate::error::Result;

/// A launch, copy or transfer on a [`Stream`](crate::Stream). Dropping it does not stop the work,
/// and hides no failure: the next call that needs its results, or `finish`, reports that.
#[derive(Clone)]
pub struct Event(Work);

#[derive(Clone)]
enum Work {
    Started(Arc<Command>),
    /// It was done within its call, and took this long.
    Done(Duration),
}

impl Event {
    pub(in crate::device) fn started(command: Arc<Command>) -> Self {
        Self(Work::Started(command))
    }

    pub(in crate::device) fn done(duration: Duration) -> Self {
        Self(Work::Done(duration))
    }

    pub(super) fn command(&self) -> Option<&Arc<Command>> {
        match &self.0 {
            Work::Started(command) => Some(command),
            Work::Done(_) => None,
        }
    }

    /// Waits for the work.
    ///
    /// # Errors
    ///
    /// If it has failed, or earlier work whose results it uses has.
    pub fn wait(&self) -> Result<()> {
        self.command().map_or(Ok(()), Command::wait)
    }

    /// Whether [`wait`](Self::wait) would return at once.
    pub fn is_done(&self) -> bool {
        self.command().is_none_or(|command| !command.is_running())
    }

    /// Waits, and gives the time from the work's start to its end by the device's clock.
    ///
    /// # Errors
    ///
    /// As for [`wait`](Self::wait), and on a stream that keeps no times.
    pub fn duration(&self) -> Result<Duration> {
        self.wait()?;
        match &self.0 {
            Work::Done(duration) => Ok(*duration),
            Work::Started(command) => command.duration().map_err(|error| match error.status() {
                Some(CL_PROFILING_INFO_NOT_AVAILABLE) => error.help(
                    "use `Device::stream`, or adopt a queue with `CL_QUEUE_PROFILING_ENABLE`",
                ),
                _ => error,
            }),
        }
    }

    /// The event after which the work has ended, for your own wait lists. It is borrowed, and
    /// `None` if nothing was left to queue.
    pub fn cl_event(&self) -> Option<cl_event> {
        Some(self.command()?.last_event()?.raw())
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.is_done() { "Event(done)" } else { "Event(running)" })
    }
}
