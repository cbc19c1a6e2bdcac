//! The list of a program's derived types, which each joins before `main` starts.
//!
//! The inventory crate does this job, but from 0.3.26 its macro makes Rust 1.95 warn in the user's
//! crate, where no attribute of ours can allow it.

use std::sync::{Mutex, OnceLock, PoisonError};

use super::blueprint::Blueprint;
use crate::error::{Result, error};

/// The list is linked through statics, as the allocator may not be ready before `main`.
static NEWEST: Mutex<Option<&'static Enrolment>> = Mutex::new(None);

/// A derived type that is not generic.
pub struct Enrolment {
    module: &'static str,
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

    /// The entries of a crate or module, or with `""` all, in an order that the linker decides.
    /// Finding none is an error, so that a misspelt path cannot pass a check.
    pub(crate) fn within(module: &str) -> Result<Vec<&'static Self>> {
        let wanted = module.replace('-', "_");
        let is_inside = |entry: &&Self| {
            let rest = entry.module.strip_prefix(&wanted);
            wanted.is_empty() || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
        };
        let entries: Vec<&Self> = Self::all().filter(is_inside).collect();
        if entries.is_empty() {
            let place = if module.is_empty() { String::new() } else { format!("in `{module}`: ") };
            return Err(error!(Name, "{place}no type derives `ClStruct`")
                .help("check the path, and use some item of that crate so that it is linked"));
        }
        Ok(entries)
    }

    fn all() -> impl Iterator<Item = &'static Self> {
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
