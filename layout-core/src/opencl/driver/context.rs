//! A driver's context for one device.

use std::ptr;
use std::sync::Arc;

use opencl3::context::context;
use opencl3::types::{cl_context, cl_device_id};

use super::handle::{Handle, failure, take_turn};
use crate::error::{Result, error};

/// A listed device's id lives as long as the process, and a sub-device's as long as its context.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DeviceId(pub cl_device_id);

// SAFETY: the id is only ever passed to thread-safe calls.
unsafe impl Send for DeviceId {}
// SAFETY: as above.
unsafe impl Sync for DeviceId {}

/// What one driver needs or allows that others do not.
#[derive(Clone, Copy)]
pub struct DriverQuirks {
    /// It must not be entered by two threads at once.
    pub is_serial: bool,
    /// It starts on a command without a flush, which then only costs time.
    pub needs_no_flush: bool,
    /// A build option that keeps its compiler from writing to standard error.
    pub quiet_option: &'static str,
}

/// Each object keeps its context alive, since not every driver does that for it.
pub struct Context {
    pub(super) handle: Handle,
    pub(super) device: DeviceId,
    pub(super) quirks: DriverQuirks,
}

impl Context {
    pub fn new(device: DeviceId, quirks: DriverQuirks) -> Result<Arc<Self>> {
        let turn = take_turn(quirks.is_serial);
        let raw = context::create_context(&[device.0], ptr::null(), None, ptr::null_mut());
        drop(turn);
        Ok(Self::owning(raw.map_err(|code| failure("clCreateContext", code))?, device, quirks))
    }

    /// # Safety
    ///
    /// `raw` must be a live context that has `device`.
    pub unsafe fn adopt(
        raw: cl_context,
        device: DeviceId,
        quirks: DriverQuirks,
    ) -> Result<Arc<Self>> {
        // SAFETY: the context is alive.
        unsafe { context::retain_context(raw) }.map_err(|code| failure("clRetainContext", code))?;
        Ok(Self::owning(raw, device, quirks))
    }

    fn owning(raw: cl_context, device: DeviceId, quirks: DriverQuirks) -> Arc<Self> {
        let handle = Handle {
            raw,
            release: context::release_context,
            is_serial: quirks.is_serial,
            releases: Some(Arc::default()),
        };
        Arc::new(Self { handle, device, quirks })
    }

    /// Fails unless `address`, the context of a user's `object`, is this one.
    pub fn check_is(&self, address: u64, object: &str) -> Result<()> {
        if address == self.raw().addr() as u64 {
            return Ok(());
        }
        Err(error!(Argument, "the {object} belongs to another context than this `Device`")
            .help("make both in one context; in Rust, `Device::adopt` takes a queue of yours"))
    }

    pub fn raw(&self) -> cl_context {
        self.handle.raw
    }
}
