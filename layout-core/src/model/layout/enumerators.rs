//! Which constant of one enum is which of another, across naming styles.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::names::{folded, splits};
use crate::model::types::Enum;

/// How two enums disagree. The numbers are indices of the host's and the kernel's constants.
#[derive(Clone, Copy)]
pub(crate) enum Disagreement {
    Value(usize, usize),
    OnlyOnHost(usize),
    OnlyInKernel(usize),
}

/// A leading `k`, as in `kFast`, says nothing.
pub(crate) fn without_k(name: &str) -> &str {
    let rest = name
        .strip_prefix('k')
        .filter(|rest| rest.starts_with(|c: char| c.is_uppercase() || c == '_'));
    rest.unwrap_or(name)
}

/// `wrap` for `Wrap`, `wrap_t` or `wrap_e`.
pub(crate) fn stem(enum_name: &str) -> String {
    folded(
        ["_t", "_e"].iter().find_map(|ending| enum_name.strip_suffix(ending)).unwrap_or(enum_name),
    )
}

/// The constants' folded names: whole, and without each prefix that may be no part of their meaning.
pub(crate) fn readings(definition: &Enum) -> Vec<Vec<String>> {
    let names = Vec::from_iter(definition.values.iter().map(|(name, _)| without_k(name)));
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    for (prefix, _) in names.iter().flat_map(|name| splits(name)) {
        *counts.entry(folded(prefix)).or_default() += 1;
    }
    // A last constant such as `COUNT` may lack the prefix.
    let stem = stem(&definition.name);
    counts.retain(|prefix, count| 2 * *count > names.len() || *prefix == stem);
    let without = |prefix: &str| {
        let rest = |name: &&str| {
            folded(
                splits(name)
                    .find(|(start, _)| folded(start) == prefix)
                    .map_or(name, |(_, rest)| without_k(rest)),
            )
        };
        names.iter().map(rest).collect()
    };
    [""].into_iter().chain(counts.keys().map(String::as_str)).map(without).collect()
}

/// For each of the host's constants, the index of the kernel's. Equal names pair first, and the
/// others under the two readings that pair the most.
pub(crate) fn twins(host: &Enum, kernel: &Enum) -> Vec<Option<usize>> {
    let exact =
        |definition: &Enum| Vec::from_iter(definition.values.iter().map(|(name, _)| name.clone()));
    let mut best = extended(&vec![None; host.values.len()], &exact(host), &exact(kernel));
    if best.iter().all(Option::is_some) {
        return best;
    }
    let by_exact_names = best.clone();
    let kernel_readings = readings(kernel);
    for ours in readings(host) {
        for theirs in &kernel_readings {
            let twins = extended(&by_exact_names, &ours, theirs);
            if twins.iter().flatten().count() > best.iter().flatten().count() {
                best = twins;
            }
        }
    }
    best
}

fn extended(twins: &[Option<usize>], ours: &[String], theirs: &[String]) -> Vec<Option<usize>> {
    let taken: HashSet<usize> = twins.iter().flatten().copied().collect();
    let free = theirs.iter().enumerate().rev().filter(|(index, _)| !taken.contains(index));
    let mut free: HashMap<&String, usize> = free.map(|(index, name)| (name, index)).collect();
    twins.iter().zip(ours).map(|(twin, name)| twin.or_else(|| free.remove(name))).collect()
}

/// `twins` must be those of the two enums.
pub(crate) fn disagreements(
    host: &Enum,
    kernel: &Enum,
    twins: &[Option<usize>],
) -> Vec<Disagreement> {
    let size = host.repr.size().max(kernel.repr.size());
    let of_host = twins.iter().enumerate().filter_map(|(ours, twin)| match *twin {
        None => Some(Disagreement::OnlyOnHost(ours)),
        Some(theirs) if have_equal_bits(host.values[ours].1, kernel.values[theirs].1, size) => None,
        Some(theirs) => Some(Disagreement::Value(ours, theirs)),
    });
    let taken: HashSet<usize> = twins.iter().flatten().copied().collect();
    let only_in_kernel = (0..kernel.values.len()).filter(|index| !taken.contains(index));
    of_host.chain(only_in_kernel.map(Disagreement::OnlyInKernel)).collect()
}

/// Whether `b` is `a`, or its bits read with the other signedness, as `0xFFFFFFFF` is for -1.
pub(crate) fn have_equal_bits(a: i128, b: i128, size: usize) -> bool {
    let count = 1_i128 << (8 * size.min(8));
    a == b || (a.min(b) >= -count / 2 && a.min(b) < 0 && a.max(b) - a.min(b) == count)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::types::Scalar;

    fn twins_of(host: &str, kernel: &str) -> Vec<Option<usize>> {
        let definition = |names: &str| {
            let values = names.split(' ').map(|name| (name.to_owned(), 0)).collect();
            Enum::new("Surface", Scalar::Int, values)
        };
        twins(&definition(host), &definition(kernel))
    }

    #[test]
    fn prefixes_and_styles_do_not_count() {
        assert_eq!(twins_of("kRoughMetal kGlass", "MAT_GLASS MAT_ROUGH_METAL"), [Some(1), Some(0)]);
        assert_eq!(twins_of("SURFACE_A OTHER", "a other"), [Some(0), Some(1)]);
        assert_eq!(twins_of("A B Count", "M_B M_A COUNT"), [Some(1), Some(0), Some(2)]);
        assert_eq!(
            twins_of("X_METAL_A X_METAL_B X_GLASS", "Glass MetalA"),
            [Some(1), None, Some(0)]
        );
    }
}
