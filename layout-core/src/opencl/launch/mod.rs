//! Programs, and launches whose arguments are checked before the driver sees them.

mod applied;
mod argument;
mod built;
mod by_value;
mod changed_files;
mod constants;
mod fitting;
mod foreign;
mod grid;
mod kernel;
mod limits;
mod own_layouts;

mod parameter;
mod program;
#[cfg(feature = "run")]
mod rebuilt;
mod text;
mod wrap;

pub use argument::{Argument, ByReference, Local, Null, Raw, Unchecked};
#[cfg(feature = "ndarray")]
pub(super) use argument::{Binding, BoundBuffer, Sealed};
pub(super) use by_value::set_by_value;
pub use foreign::Foreign;
pub use grid::Grid;
pub use kernel::Kernel;
pub use limits::KernelLimits;
pub use program::{Program, ProgramBuilder};
#[cfg(feature = "run")]
pub use rebuilt::{CompiledSource, compare_launches};
