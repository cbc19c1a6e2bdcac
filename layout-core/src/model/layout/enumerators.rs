//! Which constant of an enum is which of the other side's. Names count without each side's common
//! prefix, a leading `k`, case and underscores.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::names::{folded, splits};
use crate::model::types::Enum;

/// A leading `k`, as in `kFast`, says nothing. A capital one may, as in `K_TILE`, unless a number follows.
pub(crate) fn without_k(name: &str) -> &str {
    match name.as_bytes() {
        [b'k', b'A'..=b'Z' | b'_', ..] | [b'k' | b'K', b'0'..=b'9', ..] => &name[1..],
        _ => name,
    }
}

/// `wrap` for `Wrap`, `wrap_t` or `wrap_e`.
pub(crate) fn stem(enum_name: &str) -> String {
    folded(
        ["_t", "_e", "_tag"]
            .iter()
            .find_map(|ending| enum_name.strip_suffix(ending))
            .unwrap_or(enum_name),
    )
}

/// The constants' folded names: whole, and without each prefix that may be no part of their meaning.
fn readings(definition: &Enum) -> Vec<Vec<String>> {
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
pub(crate) fn pairs(host: &Enum, kernel: &Enum) -> Vec<Option<usize>> {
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
            let pairs = extended(&by_exact_names, &ours, theirs);
            if pairs.iter().flatten().count() > best.iter().flatten().count() {
                best = pairs;
            }
        }
    }
    best
}

fn extended(pairs: &[Option<usize>], ours: &[String], theirs: &[String]) -> Vec<Option<usize>> {
    let taken: HashSet<usize> = pairs.iter().flatten().copied().collect();
    let free = theirs.iter().enumerate().rev().filter(|(index, _)| !taken.contains(index));
    let mut free: HashMap<&String, usize> = free.map(|(index, name)| (name, index)).collect();
    pairs.iter().zip(ours).map(|(pair, name)| pair.or_else(|| free.remove(name))).collect()
}

/// Macros and constants outside any one enum, by each ending of their names.
#[derive(Default)]
pub(crate) struct LooseNames {
    names: Vec<String>,
    /// What comes before the ending, and the name's index.
    by_ending: HashMap<String, Vec<(String, usize)>>,
}

/// Loose constants with one prefix, which may stand for those of an enum.
pub(crate) struct Series {
    /// The index of the enum's constant, and that of the loose one.
    pub pairs: Vec<(usize, usize)>,
    /// `WRAP_MIRROR` surely means `Wrap::Mirror`, and `FADE_SOFT` the enum's `FADE_SOFT`. A bare
    /// `MAX` or `FOO_MAX` does so only among most of the others, and with such values.
    pub is_sure: bool,
    has_exact_names: bool,
}

/// Marks what a series has in common as its end, as `DEPTH_INDEX` and `NORMAL_INDEX` do.
const SUFFIX: char = '-';

impl LooseNames {
    pub fn new(names: Vec<String>) -> Self {
        let mut by_ending: HashMap<String, Vec<(String, usize)>> = HashMap::new();
        for (index, name) in names.iter().enumerate() {
            let name = without_k(name);
            for (prefix, ending) in [("", name)].into_iter().chain(splits(name)) {
                by_ending.entry(folded(ending)).or_default().push((folded(prefix), index));
            }
            for (start, suffix) in splits(name) {
                let mark = format!("{SUFFIX}{}", folded(suffix));
                by_ending.entry(folded(start)).or_default().push((mark, index));
            }
        }
        Self { names, by_ending }
    }

    pub fn name(&self, index: usize) -> &str {
        &self.names[index]
    }

    /// Whether one has `name`, in any style.
    pub fn has(&self, name: &str) -> bool {
        let mut endings = self.by_ending.get(&folded(name)).into_iter().flatten();
        endings.any(|(prefix, _)| prefix.is_empty())
    }

    /// Each series that may stand for `definition`, which is known by `enum_names`.
    pub fn series(&self, definition: &Enum, enum_names: &[String]) -> Vec<Series> {
        let readings = readings(definition);
        let count = definition.values.len();
        let has_prefix = |&(own, _): &(usize, usize)| {
            readings.iter().any(|reading| reading[own] != readings[0][own])
        };

        let mut all = Vec::new();
        for (number, reading) in readings.iter().enumerate() {
            let mut by_prefix: BTreeMap<&str, Vec<(usize, usize)>> = BTreeMap::new();
            for (own, ending) in reading.iter().enumerate() {
                for (prefix, loose) in self.by_ending.get(ending).into_iter().flatten() {
                    by_prefix.entry(prefix).or_default().push((own, *loose));
                }
            }

            for (prefix, pairs) in by_prefix {
                let has_whole_names = number == 0 && prefix.is_empty() && count > 1;
                let is_sure = enum_names.iter().any(|name| stem(name) == prefix)
                    || (has_whole_names && pairs.iter().all(has_prefix));
                let fewest = if prefix.starts_with(SUFFIX) { 3 } else { 2 };
                if is_sure || (pairs.len() >= fewest && 2 * pairs.len() > count) {
                    let has_exact_names = pairs
                        .iter()
                        .all(|&(own, loose)| definition.values[own].0 == self.names[loose]);
                    all.push(Series { pairs, is_sure, has_exact_names });
                }
            }
        }
        all
    }
}

impl Series {
    /// The indices of its loose constants.
    pub fn loose(&self) -> impl Iterator<Item = usize> {
        self.pairs.iter().map(|(_, loose)| *loose)
    }

    /// Whether it only resembles the enum, as `CHILD_LEFT` and `CHILD_RIGHT` do `Left` and `Right`.
    pub fn is_guess(&self) -> bool {
        !self.is_sure && !self.has_exact_names
    }

    /// That one of `all` which stands for `definition`, without the pairs that have no value. `value_of`
    /// gives the value of a loose constant that is an integer.
    pub fn likeliest(
        all: &[Self],
        definition: &Enum,
        value_of: impl Fn(usize) -> Option<i128>,
    ) -> Option<Self> {
        let own_values = definition.values.iter().map(|(_, value)| *value);
        let range = own_values.clone().min().unwrap_or(0) - 1..=own_values.max().unwrap_or(0) + 1;

        let mut best = ((false, 0, 0), None);
        for series in all {
            let mut pairs = Vec::new();
            let mut distinct = HashSet::new();
            let mut agreeing = 0;
            for &(own, loose) in &series.pairs {
                let Some(value) = value_of(loose) else { continue };
                pairs.push((own, loose));
                agreeing += usize::from(have_equal_bits(
                    definition.values[own].1,
                    value,
                    definition.repr.size(),
                ));
                if range.contains(&value) {
                    distinct.insert(value);
                }
            }

            let most_agree = agreeing >= 2 && 2 * agreeing > pairs.len();
            let is_likely = pairs.len() >= 2
                && (series.has_exact_names || most_agree || distinct.len() == pairs.len());
            let rank = (series.is_sure, pairs.len(), agreeing);
            if (series.is_sure || is_likely) && !pairs.is_empty() && rank > best.0 {
                best = (rank, Some(Self { pairs, ..*series }));
            }
        }
        best.1
    }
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

    fn pairs_of(host: &str, kernel: &str) -> Vec<Option<usize>> {
        let definition = |names: &str| {
            let values = names.split(' ').map(|name| (name.to_owned(), 0)).collect();
            Enum::new("Surface", Scalar::Int, values)
        };
        pairs(&definition(host), &definition(kernel))
    }

    #[test]
    fn prefixes_and_styles_do_not_count() {
        assert_eq!(pairs_of("kRoughMetal kGlass", "MAT_GLASS MAT_ROUGH_METAL"), [Some(1), Some(0)]);
        assert_eq!(pairs_of("SURFACE_A OTHER", "a other"), [Some(0), Some(1)]);
        assert_eq!(pairs_of("A B Count", "M_B M_A COUNT"), [Some(1), Some(0), Some(2)]);
        assert_eq!(
            pairs_of("X_METAL_A X_METAL_B X_GLASS", "Glass MetalA"),
            [Some(1), None, Some(0)]
        );
    }
}
