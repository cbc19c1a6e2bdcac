//! References to a driver's objects, and the answers of its calls.

use std::ffi::c_void;
use std::sync::{Arc, Mutex, MutexGuard};

use opencl3::error_codes::{self as codes, ClError, error_text};
use opencl3::event;
use opencl3::types::cl_int;

use super::releases::Releases;
use crate::error::{Error, Result, error};
use crate::lock::lock;

/// Oclgrind corrupts results when two threads are in it at once, even in separate contexts.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

pub fn failure(call: &str, code: cl_int) -> Error {
    let message = format!("{call} failed with {} ({code})", error_text(code));
    let error = match code {
        codes::CL_MEM_OBJECT_ALLOCATION_FAILURE | codes::CL_OUT_OF_HOST_MEMORY => {
            error!(Unsupported, "{message}: the memory is full")
                .help("drop other buffers, or work in smaller pieces")
        }
        codes::CL_INVALID_WORK_GROUP_SIZE | codes::CL_INVALID_WORK_ITEM_SIZE => {
            error!(Argument, "{message}").help(
                "use a group size that divides the grid, and that the device and any `reqd_work_group_size` allow",
            )
        }
        _ => error!(Driver, "{message}"),
    };
    error.with_status(code).caused_by(ClError(code))
}

/// The text in an answer to a query, which ends in NUL.
pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_matches(|c: char| c == '\0' || c.is_whitespace()).to_owned()
}

/// The number in an answer to a query, whichever width it has.
pub fn number(bytes: &[u8]) -> u64 {
    bytes
        .try_into()
        .map(u64::from_ne_bytes)
        .or(bytes.try_into().map(|word| u32::from_ne_bytes(word).into()))
        .unwrap_or(0)
}

/// A list that is nearly always short. A frame makes many, and must not spend its time allocating.
pub type Few<T> = smallvec::SmallVec<[T; 4]>;

/// A driver's function that adds or removes one reference.
pub(super) type Count = unsafe fn(*mut c_void) -> Result<(), cl_int>;

/// Keeps other threads out of a driver that `is_serial`.
pub(super) fn take_turn(is_serial: bool) -> Option<MutexGuard<'static, ()>> {
    is_serial.then(|| lock(&ONE_AT_A_TIME))
}

/// One reference to a driver's object.
pub(super) struct Handle {
    pub raw: *mut c_void,
    pub release: Count,
    pub is_serial: bool,
    /// Those of its context. `None` if it may be released at any time, as an event may.
    pub releases: Option<Arc<Releases>>,
}

// SAFETY: OpenCL's calls are thread-safe, apart from setting a kernel's arguments, which `Kernel`
// allows only through `&mut`. Oclgrind's are not, and take turns by `is_serial`.
unsafe impl Send for Handle {}
// SAFETY: as above.
unsafe impl Sync for Handle {}

impl Handle {
    pub fn call<T>(
        &self,
        name: &str,
        call: impl FnOnce(*mut c_void) -> Result<T, cl_int>,
    ) -> Result<T> {
        if let Some(releases) = &self.releases {
            releases.catch_up();
        }

        let _turn = take_turn(self.is_serial);
        call(self.raw).map_err(|code| failure(name, code))
    }

    /// For an event: above zero while its command is queued or under way, and below if that has failed.
    pub fn event_status(&self) -> Result<cl_int> {
        let ask = |raw| event::get_event_info(raw, event::CL_EVENT_COMMAND_EXECUTION_STATUS);
        self.call("clGetEventInfo", ask).map(cl_int::from)
    }

    /// Takes over a reference to another object of the same driver.
    pub fn sibling(&self, raw: *mut c_void, release: Count) -> Self {
        Self { raw, release, is_serial: self.is_serial, releases: self.releases.clone() }
    }

    /// As [`sibling`](Self::sibling), for an object whose release is never put off.
    pub fn free_sibling(&self, raw: *mut c_void, release: Count) -> Self {
        Self { raw, release, is_serial: self.is_serial, releases: None }
    }

    /// Adds a reference to another object of the same driver.
    ///
    /// # Safety
    ///
    /// `raw` must be a live object of the kind that the two functions take.
    pub unsafe fn retained(&self, raw: *mut c_void, retain: Count, release: Count) -> Result<Self> {
        // SAFETY: the caller vouches for the object.
        self.call("clRetain", |_| unsafe { retain(raw) })?;
        Ok(self.sibling(raw, release))
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        if let Some(releases) = self.releases.take() {
            return releases.release(self.free_sibling(self.raw, self.release));
        }

        let _turn = take_turn(self.is_serial);
        // SAFETY: this handle owns one reference. If the release fails, the object only leaks.
        let _ = unsafe { (self.release)(self.raw) };
    }
}
