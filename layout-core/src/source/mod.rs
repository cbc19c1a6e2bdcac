//! A user's kernel source: its files, and what can be told from their text without a compiler.
//!
//! Nothing here decides a layout, and no `#if` is evaluated. The text only suggests what to ask the
//! device's compiler, says where things are declared, and shows which function bodies to leave out.

mod accesses;
mod build_options;
mod builds;
mod code;
mod declarations;
mod definitions;
mod error;
mod files;
mod header;
mod includes;
mod kernels;
mod languages;
pub(crate) mod lexer;
mod member_macros;
mod nvidia;
mod outline;
#[cfg(feature = "clang")]
pub(crate) mod passed_macros;
mod reads;
mod scan;
mod sketch;

pub(crate) use build_options::{BuildOptions, DEFAULT_ARCHITECTURE, Flag, name_and_value};
#[cfg(feature = "cuda")]
pub(crate) use builds::NVRTC_AS_NVCC;
#[cfg(feature = "clang")]
pub(crate) use builds::{CLANG_AS_NVCC, CLANG_AS_NVRTC};
pub(crate) use builds::{Disguise, Mentions, VERSIONS};
pub(crate) use code::is_zero;
pub(crate) use definitions::{Alias, Defaults};
pub(crate) use error::SourceError;
pub(crate) use files::Files;
pub use header::Header;
pub(crate) use header::{Home, numbered_from_one};
pub(crate) use languages::{refuse_other_languages, refuse_unread_languages};
pub use nvidia::CudaCompiler;
pub(crate) use nvidia::{
    Oracle, USUAL_TOOLKIT, has_nvidias_headers, named_toolkits, nvidias_folders,
};
pub(crate) use outline::Outline;
pub(crate) use scan::Omit;
pub(crate) use sketch::{Sketch, SketchMember};
