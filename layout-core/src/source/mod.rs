//! A user's kernel source: its files, and what can be told from their text without a compiler.
//!
//! Nothing here decides a layout, and no `#if` is evaluated. The text only suggests what to ask the
//! device's compiler, says where things are declared, and shows which function bodies to leave out.

#[cfg(any(feature = "cuda", feature = "clang"))]
pub(crate) mod cuda_options;
mod declarations;
mod files;
mod header;
mod includes;
mod lexer;
mod outline;
mod scan;
mod sketch;

pub(crate) use files::Files;
pub use header::Header;
pub(crate) use header::{Home, numbered_from_one};
pub(crate) use outline::Outline;
pub(crate) use scan::Omit;
pub(crate) use sketch::{Sketch, SketchMember};
