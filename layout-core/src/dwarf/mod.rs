//! What lies at an address of a running program, by its debug information. It gives no verdict.
//!
//! | Modules, each using only those above | Job |
//! |---|---|
//! | `elf`, `memory` | finding a file's debug sections; reading the program's memory |
//! | `entries`, `index` | units and their entries; where functions, globals and definitions are |
//! | `host_type`, `records`, `types` | from a type's entry to its layout and its pointers |
//! | `places`, `frames` | where a variable is; the functions and variables of a frame |
//! | `modules` | the files that a process has loaded |
//! | `search`, `sight` | from variables to the address; what is made of all that were found |
//!
//! Whatever cannot be read is left out, so that damaged information ends in "not known".

mod elf;
mod entries;
mod frames;
mod host_type;
mod index;
mod memory;
mod modules;
mod places;
mod records;
mod search;
mod sight;
mod types;

pub use memory::{PAGE_SIZE, ReadPage};
pub use modules::DebugFiles;
pub use sight::{Look, Seen};
