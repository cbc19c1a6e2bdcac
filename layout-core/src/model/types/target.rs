//! The languages that kernels are written in: how each lays out a number, and spells a name.

use std::fmt;

use super::{Scalar, c_name, reserved};

/// A device language. One type can have another layout in each.
///
/// ```
/// use cl_layout::types::{Scalar, Target, Type};
///
/// let position = Type::vector(Scalar::Float, 3)?;
/// let size = |target| cl_layout::layout::Rules::new(target).layout(&position).map(|it| it.size());
/// assert_eq!((size(Target::OpenCl)?, size(Target::Cuda)?), (16, 12));
/// # Ok::<(), cl_layout::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Target {
    /// OpenCL C.
    #[default]
    OpenCl,
    /// CUDA C++.
    Cuda,
}

impl Target {
    /// The size and the alignment of a scalar or vector.
    pub(crate) const fn size_and_align(self, scalar: Scalar, lanes: usize) -> (usize, usize) {
        let size = scalar.size() * lanes;
        match (self, scalar, lanes) {
            (Self::OpenCl, ..) => (size.next_power_of_two(), size.next_power_of_two()),
            // CUDA has no vector of four halves, nor any of 8 or 16 lanes. Arrays stand in.
            (Self::Cuda, Scalar::Half, 4) | (Self::Cuda, _, 3 | 8 | 16) => (size, scalar.size()),
            (Self::Cuda, ..) => (size, if size < 16 { size } else { 16 }),
        }
    }

    /// CUDA's is that of `cuComplex` and `thrust::complex`.
    pub(crate) const fn complex_align(self, part: Scalar) -> usize {
        match self {
            Self::OpenCl => part.size(),
            Self::Cuda => 2 * part.size(),
        }
    }

    /// What a kernel calls a member. CUDA keeps OpenCL's changes, so that one text can serve both.
    pub(crate) fn member_name(self, name: &str) -> String {
        match self {
            Self::OpenCl => c_name::member(name),
            Self::Cuda => c_name::identifier(&c_name::member(name), reserved::in_cuda),
        }
    }

    /// What a kernel calls a type or a constant.
    pub(crate) fn global_name(self, name: &str) -> String {
        match self {
            Self::OpenCl => c_name::global(name),
            Self::Cuda => c_name::identifier(&c_name::global(name), reserved::at_cudas_file_scope),
        }
    }

    /// Whether a user's source may have `name` as it is. A keyword would derail a probe.
    pub(crate) fn may_have(self, name: &str) -> bool {
        c_name::is_one_word(name) && (self == Self::OpenCl || !reserved::is_cpp_keyword(name))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::OpenCl => "OpenCL C",
            Self::Cuda => "CUDA",
        })
    }
}
