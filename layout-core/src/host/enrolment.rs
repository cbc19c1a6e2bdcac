//! The list of a program's derived types, which each joins before `main` starts.
//!
//! The inventory crate does this job, but from 0.3.26 its macro makes Rust 1.95 warn in the user's
//! crate, where no attribute of ours can allow it.

use std::sync::{Mutex, OnceLock, PoisonError};

use super::blueprint::Blueprint;

/// The list is linked through statics, as the allocator may not be ready before `main`.
static NEWEST: Mutex<Option<&'static Enrolment>> = Mutex::new(None);

/// A derived type that is not generic.
pub struct Enrolment {
    pub(crate) module: &'static str,
    pub(crate) blueprint: &'static Blueprint,
    previous: OnceLock<Option<&'static Self>>,
}

impl Enrolment {
    /// An entry that is not in the list yet.
    pub const fn new(module: &'static str, blueprint: &'static Blueprint) -> Self {
        Self { module, blueprint, previous: OnceLock::new() }
    }

    /// Adds this entry once, however often the loader calls its constructor.
    pub fn join(&'static self) {
        let mut newest = NEWEST.lock().unwrap_or_else(PoisonError::into_inner);
        self.previous.get_or_init(|| newest.replace(self));
    }

    /// Every entry, in an order that the linker decides.
    pub(crate) fn all() -> impl Iterator<Item = &'static Self> {
        let newest = *NEWEST.lock().unwrap_or_else(PoisonError::into_inner);
        std::iter::successors(newest, |entry| *entry.previous.get()?)
    }
}

/// Enrols a blueprint through the platform's table of constructors.
#[doc(hidden)]
#[macro_export]
macro_rules! __enrol {
    ($blueprint:expr) => {
        const _: () = {
            extern "C" fn __join() {
                static __ENTRY: $crate::__derive::Enrolment =
                    $crate::__derive::Enrolment::new(::core::module_path!(), $blueprint);
                __ENTRY.join();
            }

            // SAFETY: these sections hold pointers to C functions, which the loader calls before
            // `main`. This one only takes a lock, which needs no runtime.
            #[used]
            #[cfg_attr(windows, unsafe(link_section = ".CRT$XCU"))]
            #[cfg_attr(
                target_vendor = "apple",
                unsafe(link_section = "__DATA,__mod_init_func,mod_init_funcs")
            )]
            #[cfg_attr(
                not(any(windows, target_vendor = "apple")),
                unsafe(link_section = ".init_array")
            )]
            static __CONSTRUCTOR: extern "C" fn() = __join;
        };
    };
}
