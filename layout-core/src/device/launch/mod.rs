//! Programs, and launches whose arguments are checked before the driver sees them.

mod argument;
mod built;
mod by_value;
mod grid;
mod kernel;
mod parameter;
mod program;

pub use argument::{Argument, Local, Unchecked};
#[cfg(feature = "ndarray")]
pub(super) use argument::{Binding, Sealed};
pub(super) use by_value::set_by_value;
pub use grid::Grid;
pub use kernel::Kernel;
pub use program::{Program, ProgramBuilder};
