//! libclang's index, without the signal handlers that it would leave in the process.
//!
//! libclang catches signals to turn its own crashes into errors, which is worth having while it
//! parses. But PoCL needs its own handler of SIGFPE at all times, or a kernel's division by zero
//! kills the process. `LIBCLANG_DISABLE_CRASH_RECOVERY` cannot be set safely once threads run.

use std::cell::Cell;
use std::ops::Deref;

/// libclang recovers from its crashes for as long as one of these is alive.
pub(crate) struct Index<'a> {
    index: clang::Index<'a>,
    alive: &'a Cell<usize>,
}

impl<'a> Index<'a> {
    /// `alive` counts the indexes of `clang`.
    pub fn new(clang: &'a clang::Clang, alive: &'a Cell<usize>) -> Self {
        // A new index would turn it on too, and take SIGFPE with the rest.
        if std::env::var_os("LIBCLANG_DISABLE_CRASH_RECOVERY").is_none() {
            set_crash_recovery(true);
        }
        alive.set(alive.get() + 1);
        Self { index: clang::Index::new(clang, false, false), alive }
    }
}

impl<'a> Deref for Index<'a> {
    type Target = clang::Index<'a>;

    fn deref(&self) -> &Self::Target {
        &self.index
    }
}

impl Drop for Index<'_> {
    fn drop(&mut self) {
        self.alive.set(self.alive.get() - 1);
        if self.alive.get() == 0 {
            set_crash_recovery(false);
        }
    }
}

/// Turning it off puts back the handlers that turning it on has replaced.
fn set_crash_recovery(is_on: bool) {
    // SAFETY: the caller holds a `Clang`, so this thread has loaded libclang and no other uses it.
    keeping_sigfpe(|| unsafe { clang_sys::clang_toggleCrashRecovery(is_on.into()) });
}

#[cfg(target_os = "linux")]
fn keeping_sigfpe(change_handlers: impl FnOnce()) {
    let mut handler = std::mem::MaybeUninit::uninit();
    // SAFETY: this only reads the handler, into room for one.
    let status = unsafe { libc::sigaction(libc::SIGFPE, std::ptr::null(), handler.as_mut_ptr()) };
    change_handlers();
    if status == 0 {
        // SAFETY: it is the handler that the process had a moment ago.
        unsafe { libc::sigaction(libc::SIGFPE, handler.as_ptr(), std::ptr::null_mut()) };
    }
}

#[cfg(not(target_os = "linux"))]
fn keeping_sigfpe(change_handlers: impl FnOnce()) {
    change_handlers();
}
