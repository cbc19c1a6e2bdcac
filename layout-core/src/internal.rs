//! What the command and the Python package need beyond the API. It may change in any release.

pub use crate::cache::Cache;
pub use crate::check::InRun;
#[cfg(feature = "clang")]
pub use crate::check::project::settle_calls;
pub use crate::check::report::allow::has_use_for;
pub use crate::check::report::several::{
    Unchecked, add_build, add_new, bad_input, driver_failed, join_shares, of_no_check, unchecked,
};
#[cfg(feature = "clang")]
pub use crate::clang::system_headers::system_include_dirs;
pub use crate::model::layout::names::is_padding;
#[cfg(feature = "opencl")]
pub use crate::opencl::Foreign;
#[cfg(all(feature = "opencl", feature = "ndarray"))]
pub use crate::opencl::{ForeignArray, StridedRead};
#[cfg(feature = "files")]
pub use crate::replace::replace_file;
pub use crate::source::lexer::{Item, Token, items};
#[cfg(feature = "clang")]
pub use crate::source::passed_macros::{PassedMacro, passed_macros};
use crate::source::{BuildOptions, Header};
pub use crate::text::describe::source::Source;
pub use crate::text::emit::python::Dtype;
pub use crate::text::words::printable;
pub use crate::transfer::copy::converter::convert_bytes;
pub use crate::transfer::copy::mode::Executor;
#[cfg(any(feature = "opencl", feature = "cuda"))]
pub use crate::transfer::staging::Strategy;

/// The host's side of a transfer, as another language has it.
#[cfg(all(any(feature = "opencl", feature = "cuda"), feature = "ndarray"))]
pub mod host {
    pub use crate::transfer::copy::line::Line;
    pub use crate::transfer::staging::strided::{
        Axis, Cast, Contents, HostArray, Item, MemberBytes, Part, Parts, converts_in_place,
    };
}

/// Arrays and launches in CUDA, by device addresses.
#[cfg(all(feature = "cuda", feature = "ndarray"))]
pub mod cuda {
    #[cfg(feature = "clang")]
    pub use crate::cuda::binding::declarations_for_nvrtc;
    pub use crate::cuda::binding::{
        DeviceSide, Gpu, Grid, Kernel, Program, Signature, StreamHandle, Variable,
    };
}

/// Watching a running program.
#[cfg(feature = "run")]
pub mod run {
    pub use crate::check::report::several::{add_still_running, add_unseen_calls, join_launches};
    pub use crate::dwarf::{DebugFiles, Look, PAGE_SIZE, ReadPage, Seen};
    pub use crate::model::sighting::{Argument, Direction, Launched, Passed, Sighting};
    pub use crate::opencl::{CompiledSource, compare_launches};
}

/// Whether its buffers lie in the host's memory, with no link between.
#[cfg(feature = "opencl")]
pub fn shares_host_memory(device: &crate::opencl::Device) -> bool {
    device.info().shares_host_memory
}

/// A command's words, as a shell splits them. `None` if a quote stays open.
pub fn split_words(text: &str, is_windows: bool) -> Option<Vec<String>> {
    let options = BuildOptions::parse_on(text, is_windows);
    options.require_closed_quotes().is_ok().then(|| options.words().to_vec())
}

/// `header` with further options for libclang, which are already split into words.
pub fn with_option_words(mut header: Header, words: Vec<String>) -> Header {
    header.options.append(BuildOptions::from_words(words));
    header
}

/// `header` of a CUDA file that is also built with each of these lists of further options.
pub fn with_further_builds(mut header: Header, builds: Vec<Vec<String>>) -> Header {
    header.further_builds = builds;
    header
}
