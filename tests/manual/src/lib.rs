//! Has rustdoc run the Rust programs of the manual, and of the released one.

#[cfg(doctest)]
include!(concat!(env!("OUT_DIR"), "/pages.rs"));
