//! Work that was started on a stream.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use opencl3::error_codes::CL_PROFILING_INFO_NOT_AVAILABLE;
use opencl3::types::cl_event;

use crate::error::Result;
use crate::opencl::driver::Command;

/// A launch, copy or transfer on a [`Stream`](crate::Stream). Dropping it does not stop the work,
/// and hides no failure: the next call that needs its results, or `finish`, reports that.
#[derive(Clone)]
pub struct Event(pub(in crate::opencl) Arc<Command>);

impl Event {
    /// Waits for the work.
    ///
    /// # Errors
    ///
    /// If it has failed, or earlier work whose results it uses has.
    pub fn wait(&self) -> Result<()> {
        self.0.wait()
    }

    /// Whether [`wait`](Self::wait) would return at once.
    pub fn is_done(&self) -> bool {
        !self.0.is_running()
    }

    /// Waits, and gives the time from the work's start to its end by the device's clock.
    ///
    /// # Errors
    ///
    /// As for [`wait`](Self::wait), and on a stream that keeps no times.
    pub fn duration(&self) -> Result<Duration> {
        self.wait()?;
        self.0.duration().map_err(|error| match error.status() {
            Some(CL_PROFILING_INFO_NOT_AVAILABLE) => error
                .help("use `Device::stream`, or adopt a queue with `CL_QUEUE_PROFILING_ENABLE`"),
            _ => error,
        })
    }

    /// The event after which the work has ended, for your own wait lists. It is borrowed, and
    /// `None` if there were no records or work-items.
    pub fn cl_event(&self) -> Option<cl_event> {
        Some(self.0.last_event()?.raw())
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.is_done() { "Event(done)" } else { "Event(running)" })
    }
}
