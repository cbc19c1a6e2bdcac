//! The shape of a launch.

/// The number of work-items, or of those in one group: a `usize`, or an array or slice of up to three.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Grid(pub(super) Vec<usize>);

impl From<usize> for Grid {
    fn from(count: usize) -> Self {
        Self(vec![count])
    }
}

impl From<&[usize]> for Grid {
    fn from(counts: &[usize]) -> Self {
        Self(counts.to_vec())
    }
}

impl<const RANK: usize> From<[usize; RANK]> for Grid {
    fn from(counts: [usize; RANK]) -> Self {
        Self(counts.to_vec())
    }
}
