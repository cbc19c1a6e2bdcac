//! The types that CUDA's compilers may lay out differently.

use std::collections::HashSet;

use super::report::TypeReport;
use super::report::problems::{Guess, Problem, TypeProblem};
use crate::model::layout::{Dispute, Quirk};
use crate::source::Files;
use crate::source::lexer::{self, Item};

impl Dispute {
    /// For a type that libclang has not read, if the text of the program `name` may have a quirk.
    pub(crate) fn suspected_in(files: &Files, name: &str) -> Option<Self> {
        const ATTRIBUTES: [&str; 4] = ["__attribute__", "__align__", "alignas", "aligned"];

        let items = Vec::from_iter(files.users_texts().flat_map(lexer::items));
        let words = Vec::from_iter(items.iter().flat_map(Item::tokens).map(|token| token.text));

        let mut attributes = HashSet::from(ATTRIBUTES);
        for item in &items {
            if let [_, keyword, name, body @ ..] = item.tokens()
                && keyword.text == "define"
                && body.iter().any(|token| attributes.contains(token.text))
            {
                attributes.insert(name.text);
            }
        }

        let has = |word| words.contains(&word);
        let quirk = if has("no_unique_address") {
            Quirk::NoUniqueAddress
        } else if has("packed")
            || has("__packed__")
            || (has("pack") && has("aligned"))
            || words.windows(2).any(|pair| pair[0] == "}" && attributes.contains(pair[1]))
        {
            Quirk::Suspected
        } else {
            return None;
        };
        Some(Self { quirk, name: name.to_owned(), location: None })
    }
}

impl TypeReport {
    /// The kernel's layout may be another, so nothing is proven, and nothing is shown to differ.
    pub(super) fn add_dispute(&mut self, dispute: &Dispute) {
        for error in std::mem::take(&mut self.findings) {
            self.add(error.difference_resting_on(Guess::SameCompiler));
        }
        let doubt = TypeProblem::Disputed(dispute).of(&self.name);
        self.add(doubt.in_kernel_at(dispute.location.as_ref()));
    }
}
