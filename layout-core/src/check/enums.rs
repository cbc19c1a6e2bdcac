//! Comparing the constants of two enums.

use std::collections::HashSet;

use super::options::Compare;
use super::report::problems::{ConstantProblem, Valued};
use crate::model::layout::enumerators::{have_equal_bits, pairs};
use crate::model::layout::{CType, Layout, Shape};
use crate::model::types::Enum;

/// The constants of two enums, by what the other side has for each.
pub(super) struct Paired {
    /// How many both have.
    pub count: usize,
    other_values: Vec<ConstantProblem>,
    only_on_host: Vec<Valued>,
    only_in_kernel: Vec<Valued>,
}

impl Paired {
    pub fn new(host: &Enum, kernel: &Enum) -> Self {
        let valued = |(name, value): &(String, i128)| Valued::new(name, value);
        let size = host.repr.size().max(kernel.repr.size());
        let pairs = pairs(host, kernel);
        let taken: HashSet<usize> = pairs.iter().flatten().copied().collect();

        let mut other_values = Vec::new();
        let mut only_on_host = Vec::new();
        for (ours, theirs) in host.values.iter().zip(pairs) {
            match theirs.map(|index| &kernel.values[index]) {
                None => only_on_host.push(valued(ours)),
                Some(theirs) if have_equal_bits(ours.1, theirs.1, size) => {}
                Some(theirs) => other_values
                    .push(ConstantProblem::Value { host: valued(ours), kernel: valued(theirs) }),
            }
        }

        let left = kernel.values.iter().enumerate().filter(|(index, _)| !taken.contains(index));
        let only_in_kernel = left.map(|(_, theirs)| valued(theirs)).collect();
        Self { count: taken.len(), other_values, only_on_host, only_in_kernel }
    }

    pub fn has_other_values(&self) -> bool {
        !self.other_values.is_empty()
    }

    fn unpaired_count(&self) -> usize {
        self.only_on_host.len() + self.only_in_kernel.len()
    }

    /// For two enums of which all constants are known.
    pub fn problems(&self) -> Vec<ConstantProblem> {
        let (host, kernel) =
            (self.only_on_host.iter().cloned(), self.only_in_kernel.iter().cloned());
        let mut problems = self.other_values.clone();

        if self.only_on_host.is_empty() || self.only_in_kernel.is_empty() {
            problems.extend(
                host.map(ConstantProblem::OnlyOnHost)
                    .chain(kernel.map(ConstantProblem::OnlyInKernel)),
            );
        } else if self.count == 0 || self.unpaired_count() > MAX_RENAMED {
            problems.push(self.not_found());
        } else {
            problems.extend(host.map(|host| ConstantProblem::MayBeRenamed {
                host,
                kernel: self.only_in_kernel.clone(),
            }));
        }
        problems
    }

    pub fn not_found(&self) -> ConstantProblem {
        ConstantProblem::NotFound {
            host: self.only_on_host.clone(),
            kernel: self.only_in_kernel.clone(),
        }
    }
}

/// Beyond this many constants without a pair, they share one finding.
const MAX_RENAMED: usize = 16;

/// How the constants of two members disagree, if both are enums or arrays of them.
pub(super) fn of_members(host: &Layout, kernel: &Layout, compare: Compare) -> Vec<ConstantProblem> {
    let (host, kernel) = (host.dimensions().0, kernel.dimensions().0);
    let (Shape::Enum(_, ours), Shape::Enum(_, theirs)) = (host.shape(), kernel.shape()) else {
        return Vec::new();
    };
    let paired = Paired::new(ours, theirs);
    if !kernel.origin().is_partial {
        return paired.problems();
    }

    // A kernel that holds an enum in an integer names only the constants that it needs. Its own
    // enum may have the others under names that were not found.
    let is_integer = kernel.origin().c_type != Some(CType::Enum);
    let mut problems = paired.other_values.clone();
    match compare {
        _ if paired.only_on_host.is_empty() => {}
        Compare::Bytes if is_integer => {}
        Compare::Names if is_integer && paired.count > 0 => {
            problems.extend(paired.only_on_host.into_iter().map(ConstantProblem::OnlyOnHost));
        }
        _ => problems.push(paired.not_found()),
    }
    problems
}
