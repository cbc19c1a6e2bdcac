//! What a layout from source code knows beyond its bytes.

use std::fmt;
use std::sync::Arc;

use crate::model::types::Target;

/// Where something is declared.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Location {
    /// The file, as the user named it.
    pub file: String,
    /// The line, counted from 1.
    pub line: usize,
    /// The text of that line, trimmed, and cut short if it is long.
    pub text: String,
}

impl Location {
    pub(crate) fn new(file: &str, line: usize, text: &str) -> Arc<Self> {
        const MAX_CHARS: usize = 120;
        let text: String = text.trim_start().chars().take(MAX_CHARS).collect();
        let text = text.trim_end().replace('\t', " ");
        Arc::new(Self { file: file.to_owned(), line, text })
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// A kind of C type that a [`Shape`](super::Shape) does not tell apart.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "run", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum CType {
    /// A number that kernels reach only through atomic functions.
    Atomic,
    /// A real `enum`, whose width and signedness the compiler chose.
    Enum,
    Pointer,
    FlexibleArray,
    /// CUDA's `__nv_bfloat16`, which hosts hold in 16-bit integers, and which is no `half`.
    Bfloat16,
    /// Anything else without known parts, by a name such as `struct` or `long long`.
    Other(String),
}

/// What a type was written in, and so what a fix for it is written in.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "run", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Language {
    #[default]
    Description,
    #[cfg_attr(not(feature = "clang"), allow(dead_code))]
    C,
    /// A kernel's own type, as libclang has read it.
    #[cfg_attr(not(feature = "clang"), allow(dead_code))]
    Kernel,
    Rust,
}

/// A way to declare a type that NVRTC, nvcc and clang do not all lay out alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Quirk {
    /// NVRTC ignores `packed` and `aligned` there.
    AttributeAfterBrace,
    /// nvcc does not pack a member that has a constructor, NVRTC does, and clang did until 16.
    PackedClass,
    /// Under `#pragma pack`, each has its own rule for a member that states its alignment.
    AlignedUnderPack,
    /// NVRTC ignores it before C++20. From then on, its `sizeof` may not be what its code uses.
    NoUniqueAddress,
    /// The text has the words for one of these, and libclang was not there to find out.
    Suspected,
}

#[derive(Clone, Default)]
pub(crate) struct Origin {
    pub language: Language,
    /// Whose compiler has laid it out, for a kernel's type.
    pub target: Target,
    pub location: Option<Arc<Location>>,
    pub c_type: Option<CType>,
    /// Whether this record may have members, or this enum constants, that were not found.
    pub is_partial: bool,
    pub quirk: Option<Quirk>,
}

impl Origin {
    /// What to call a layout that has no known parts.
    pub(super) fn opaque_name(&self) -> &str {
        match &self.c_type {
            Some(CType::Pointer) => "pointer",
            Some(CType::FlexibleArray) => "flexible array",
            Some(CType::Other(name)) => name,
            Some(CType::Atomic | CType::Enum | CType::Bfloat16) | None => "unknown type",
        }
    }
}
