//! The shape of a launch.

use crate::opencl::driver::Few;

/// The number of work-items, or of those in one group: a `usize`, or an array or slice of up to three.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Grid(pub(super) Few<usize>);

impl From<usize> for Grid {
    fn from(count: usize) -> Self {
        Self(Few::from_slice(&[count]))
    }
}

impl From<&[usize]> for Grid {
    fn from(counts: &[usize]) -> Self {
        Self(Few::from_slice(counts))
    }
}

impl<const RANK: usize> From<[usize; RANK]> for Grid {
    fn from(counts: [usize; RANK]) -> Self {
        Self(Few::from_slice(&counts))
    }
}
