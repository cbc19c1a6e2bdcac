//! The choices in how a plan runs. All give the same bytes.

/// A way to run plans on the host. All give the same bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Executor {
    /// Plain Rust, on any processor.
    Portable,
    /// x86-64's `pshufb`.
    Ssse3,
    /// aarch64's `tbl`.
    Neon,
}

impl Executor {
    /// The fastest one that this processor has.
    pub fn best() -> Self {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("ssse3") {
            return Self::Ssse3;
        }
        if cfg!(all(target_arch = "aarch64", target_endian = "little", target_feature = "neon")) {
            Self::Neon
        } else {
            Self::Portable
        }
    }
}

/// Records are taken in blocks of about this size, which stay in the first-level cache from one
/// step, or from the checks, to the next.
pub(super) const BLOCK_BYTES: usize = 8 << 10;

/// How a plan runs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mode {
    pub executor: Executor,
    pub stores: Stores,
}

/// Whether the destination is worth keeping in the cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stores {
    Cached,
    /// Straight to memory, which spares reading each line before it is overwritten.
    Streaming,
}

impl Mode {
    /// The fastest way to write a destination that is about to be read.
    pub fn cached() -> Self {
        Self::for_size(0)
    }

    /// The fastest way to write a destination that this processor will not read.
    pub fn streaming() -> Self {
        Self::for_size(usize::MAX)
    }

    #[cfg(any(feature = "opencl", feature = "cuda"))]
    pub fn is_cached(self) -> bool {
        self.stores == Stores::Cached
    }

    /// The fastest way to write a destination of `total_bytes`, in one call or many.
    pub fn for_size(total_bytes: usize) -> Self {
        let stores = if total_bytes >= 16 << 20 { Stores::Streaming } else { Stores::Cached };
        Self { executor: Executor::best(), stores }
    }
}
