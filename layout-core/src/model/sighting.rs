//! What was seen of a running program.

use serde::{Deserialize, Serialize};

use super::layout::{Extent, FlatLayout, Location};

/// What lay at the address that a call passed.
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Sighting {
    /// In the user's own code. It is known if that has debug information.
    pub(crate) line: Option<Location>,
    /// The call's bytes, or 0 if it does not count them.
    pub(crate) size: usize,
    /// Each way in which the program's variables explain the address, the nearest first.
    pub(crate) objects: Vec<HostObject>,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct HostObject {
    pub name: String,
    pub layout: FlatLayout,
    /// An array's end is given only if the call passes it.
    pub extent: Extent,
    pub basis: Basis,
}

/// Why an object is thought to lie at an address.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Basis {
    /// A variable or a container holds it.
    Declared,
    /// A pointer leads there, which may have been freed or never set.
    Pointer,
    /// A pointer to bytes does, which may be a cast of something that was not found.
    PossibleCast,
}

/// How a parameter got something.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum Argument {
    Value,
    /// A value that may be a null handle.
    Zero,
    NullPointer,
    Buffer,
    SharedMemory,
    /// A copy to or from its buffer, this many bytes after its first element.
    Copy(Direction, i64),
    /// Further ones, each a multiple of this many bytes from the earlier ones.
    MoreCopies(u64),
}

/// Of a copy, as the buffer sees it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum Direction {
    In,
    Out,
    /// It was mapped for reading. Unmapping it is a copy out.
    Mapped,
}

/// A kernel that was launched, with all that its parameters got.
#[derive(Clone, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Launched {
    pub name: String,
    pub passed: Vec<Passed>,
}

/// One thing that the parameter at `index` got.
#[derive(Clone, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Passed {
    pub index: usize,
    pub argument: Argument,
    /// How many of a copy's first bytes a later, shorter one had replaced.
    pub replaced: usize,
    pub sighting: Sighting,
}
