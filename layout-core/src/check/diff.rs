//! What comparing two layouts gives, by names or by bytes.

use std::collections::HashSet;

use super::padding;
use super::pieces::Piece;
use super::report::problems::{Disagreement, Mismatch};

#[derive(Default)]
pub(super) struct Diff {
    pub disagreements: Vec<Disagreement>,
    /// The host's members, each with the kernel's of its name or offset.
    pub rows: Vec<(Piece, Option<Piece>)>,
    /// The kernel's members that were taken for padding by their names alone, where that matters.
    pub presumed_padding: Vec<String>,
    /// The pairs of inner types that have been compared.
    pub opened: HashSet<(usize, usize)>,
}

impl Diff {
    pub fn add(&mut self, mismatch: Mismatch, host: Option<&Piece>, kernel: Option<&Piece>) {
        self.disagreements.push(mismatch.between(host, kernel));
    }

    /// Whether these two types meet for the first time. Each pair is reported at its first use.
    pub fn open(&mut self, host: &Piece, kernel: &Piece) -> bool {
        self.opened.insert((host.layout.identity(), kernel.layout.identity()))
    }

    /// The members of two records, with padding told from data.
    pub fn members(&mut self, host: &Piece, kernel: &Piece) -> (Vec<Piece>, Vec<Piece>) {
        let (mut ours, mut theirs) = (host.members(), kernel.members());
        padding::mark_data(&mut ours, &mut theirs);
        self.presumed_padding.extend(padding::presumed(&ours, &theirs));
        (ours, theirs)
    }
}
