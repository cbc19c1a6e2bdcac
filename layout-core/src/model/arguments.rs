//! What a host gives to a kernel, and what a kernel's parameter takes.

use std::collections::BTreeSet;
use std::fmt;

/// What a kernel's parameter takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Passing {
    /// A number, a vector or a struct.
    Value,
    /// A pointer to `global` or `constant` memory.
    Buffer,
    /// A pointer to `local` memory.
    Local,
    Image,
    Sampler,
}

/// What a host gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Given {
    Value,
    Buffer,
    Image,
    /// A `cl_mem`.
    BufferOrImage,
    Sampler,
    Local,
    Null,
}

impl fmt::Display for Given {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Value => "a value",
            Self::Buffer => "a buffer",
            Self::Image => "an image",
            Self::BufferOrImage => "a `cl_mem`",
            Self::Sampler => "a sampler",
            Self::Local => "local memory",
            Self::Null => "a null pointer",
        })
    }
}

/// Why a parameter's type is not known.
#[derive(Clone, Copy)]
pub(crate) enum Doubt {
    VoidPointer,
    /// Neither the driver nor the source says what the parameter is.
    NoParameter,
    /// The probe does not find its type.
    Unmeasured,
    /// The compiler that built the kernel may have another layout for it.
    Disputed,
}

/// The kernels that a handle may hold.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct PossibleKernels {
    pub kernels: BTreeSet<String>,
    /// Whether it can hold no other.
    pub is_complete: bool,
    /// Whenever the function chooses one of such a set, it also makes the call.
    pub sure: Vec<BTreeSet<String>>,
}

/// Why a host's call cannot be compared with a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "kebab-case")
)]
pub(crate) enum Obstacle {
    NeverReached,
    Unreadable,
    TooDeep,
    OtherForm,
    UnknownIndex,
    UnknownSize,
    UnknownType,
    UnknownKernel,
    UncheckedKernel,
    FitsOnlySome,
    SharedName,
    PartOfStruct,
    BrokenKernel,
    UnreadableParameter,
    OtherParameter,
    OtherLaunch,
    Symbol,
    Surplus,
    IntegerForHandle,
}
