//! Which member of a kernel's record is which of the host's, and which pairs are done with.

use crate::check::pieces::{Piece, same_names};

pub(super) struct Pairing {
    /// For each of the kernel's pieces, the host's of its name.
    pub same_names: Vec<Option<usize>>,
    /// For each of the host's pieces, the kernel's of its name.
    names_in_kernel: Vec<Option<usize>>,
    /// For each of the kernel's pieces, the host's with which it has been compared whole.
    settled_with: Vec<Option<usize>>,
    is_settled_on_host: Vec<bool>,
}

impl Pairing {
    pub fn by_names(host: &[Piece], kernel: &[Piece]) -> Self {
        Self::new(host.len(), same_names(host, kernel))
    }

    /// For one piece on each side.
    pub fn single() -> Self {
        Self::new(1, vec![Some(0)])
    }

    fn new(host_count: usize, same_names: Vec<Option<usize>>) -> Self {
        let mut names_in_kernel = vec![None; host_count];
        for (theirs, ours) in same_names.iter().enumerate() {
            if let Some(ours) = *ours {
                names_in_kernel[ours] = Some(theirs);
            }
        }

        Self {
            settled_with: vec![None; same_names.len()],
            is_settled_on_host: vec![false; host_count],
            same_names,
            names_in_kernel,
        }
    }

    /// The kernel's piece that has the name of the host's piece `ours`.
    pub fn in_kernel(&self, ours: usize) -> Option<usize> {
        self.names_in_kernel[ours]
    }

    /// The host's piece that the kernel's must agree with, and no other view of its bytes.
    pub fn on_host(&self, theirs: usize) -> Option<usize> {
        self.settled_with[theirs].or(self.same_names[theirs])
    }

    pub fn settle(&mut self, ours: usize, theirs: usize) {
        self.settled_with[theirs] = Some(ours);
        self.is_settled_on_host[ours] = true;
    }

    pub fn is_settled_in_kernel(&self, theirs: usize) -> bool {
        self.settled_with[theirs].is_some()
    }

    pub fn is_settled_on_host(&self, ours: usize) -> bool {
        self.is_settled_on_host[ours]
    }

    /// The pieces of the host and of the kernel whose names the other side lacks.
    pub fn unpaired<'a>(&self, host: &'a [Piece], kernel: &'a [Piece]) -> [Vec<&'a Piece>; 2] {
        [(host, &self.names_in_kernel), (kernel, &self.same_names)].map(|(pieces, pairs)| {
            pieces
                .iter()
                .zip(pairs)
                .filter(|(_, pair)| pair.is_none())
                .map(|(piece, _)| piece)
                .collect()
        })
    }
}
