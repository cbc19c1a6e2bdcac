//! What may be asked of the OpenCL C beyond the types. The default is the text that users have
//! committed, which never changes.

/// How the gaps between members are written in OpenCL C.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Padding {
    /// Only where a stated offset or size needs a padding member.
    #[default]
    Minimal,
    /// Every gap is a member, which holds the offsets on compilers that cap alignment.
    Explicit,
}

/// For [`opencl_with`](super::opencl_with).
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    pub(super) padding: Padding,
    pub(super) has_portable_halves: bool,
}

impl Options {
    /// How the gaps between members are written.
    pub fn padding(self, padding: Padding) -> Self {
        Self { padding, ..self }
    }

    /// Where a device lacks `cl_khr_fp16`, makes `half2` to `half16` macros for names of our own.
    /// Otherwise they are declared, which Apple's compiler refuses: it reserves those names.
    pub fn portable_halves(self) -> Self {
        Self { has_portable_halves: true, ..self }
    }
}
