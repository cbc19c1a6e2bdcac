//! What may be asked of the OpenCL C beyond the types. The default is the text that users have
//! committed, which never changes.

use super::constant::Constant;

/// How the gaps between members are written.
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
    pub(super) constants: Vec<(String, Constant)>,
}

impl Options {
    /// For the declarations that this crate gives to a driver itself.
    pub(crate) fn for_driver() -> Self {
        Self::default().portable_halves()
    }

    pub(crate) fn constants(&self) -> &[(String, Constant)] {
        &self.constants
    }

    /// Defines a macro after the types, so that a constant such as an array's length is written once.
    /// A program that includes the text fails to build if it gives the macro another value.
    ///
    /// ```
    /// use cl_layout::emit::{self, Options};
    ///
    /// const MAX_HITS: usize = 8;
    /// let options = Options::default().constant("MAX_HITS", MAX_HITS).constant("EPSILON", 1e-3_f32);
    /// assert_eq!(emit::opencl_with(&[], &options)?, "#define MAX_HITS 8\n#define EPSILON 0.001f\n");
    /// # Ok::<(), cl_layout::Error>(())
    /// ```
    pub fn constant(mut self, name: &str, value: impl Into<Constant>) -> Self {
        self.constants.push((name.to_owned(), value.into()));
        self
    }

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
