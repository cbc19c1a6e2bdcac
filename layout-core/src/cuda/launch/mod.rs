//! Programs, and launches whose arguments are checked before the driver sees them. `built` and
//! `function` also serve other languages.

mod argument;
mod built;
mod function;
mod kernel;
mod module;
mod parameter_types;
mod program;

pub use argument::{Argument, ByReference, Unchecked};
#[cfg(feature = "ndarray")]
pub(super) use built::{Built, Recipe};
#[cfg(feature = "ndarray")]
pub use function::Parameter;
#[cfg(feature = "ndarray")]
pub(super) use function::{Function, about, require_aligned};
pub use kernel::Kernel;
pub use program::{Program, ProgramBuilder};
