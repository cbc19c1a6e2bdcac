//! Checked OpenCL calls. opencl3's own wrappers panic when a release or an argument fails, and
//! count some sizes in elements, so these are built on the plain calls beneath them.
//!
//! The layers above can rely on three things, whatever the driver checks itself.
//!
//! 1. A [`Region`] lies within its [`Allocation`], and commands take regions.
//! 2. Every command is queued through an [`Operation`], which checks its event.
//! 3. Operations on one allocation take effect in the order of the calls, whatever their queues.

mod allocation;
mod backlog;
mod command;
mod context;
mod event;
mod extent;
mod handle;
mod operation;
mod pinned;
mod program;
mod queue;
mod releases;
mod submit;

pub(super) use allocation::{Access, Allocation, Region, SubBuffer, Use};
pub(super) use command::Command;
pub(super) use context::{Context, DeviceId, DriverQuirks};
pub(super) use event::Event;
pub(super) use extent::Extent;
pub(super) use handle::{Few, failure, number, text};
pub(super) use operation::{MAX_FILL_END, Operation, WorkItems};
pub(super) use pinned::PinnedBytes;
pub(super) use program::{BuildFailure, Kernel, Program, Setting};
pub(super) use queue::Queue;
