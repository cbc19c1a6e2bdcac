//! Holding a kernel's enums, constants and macros against a host's.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::pairing::preferred;
use crate::check::CheckOptions;
use crate::check::report::{Finding, FindingKind, Rule, TypeReport};
use crate::clang::LibClang;
use crate::clang::constants::{Constant, Definition, NamedEnum, Value};
use crate::clang::survey::Survey;
use crate::model::layout::enumerators::{self, Disagreement, stem, without_k};
use crate::model::layout::names::{folded, splits};
use crate::model::layout::{Layout, Shape};

/// Marks what a series of constants has in common as their end.
const SUFFIX: char = '-';

/// The words by which projects tell the device's copy of a type from the host's.
const DEVICE_MARKS: [&str; 5] = ["opencl", "ocl", "cl", "gpu", "device"];

#[derive(Default)]
pub(super) struct SharedConstants {
    /// One for each enum that has findings or warnings.
    pub enums: Vec<TypeReport>,
    pub warnings: Vec<Finding>,
    /// The kernel's names of those that each side defines for itself.
    pub compared: BTreeSet<String>,
}

/// One side's constants that no enum's comparison has taken.
struct Side<'a> {
    survey: &'a Survey,
    enums: Vec<&'a NamedEnum>,
    loose: Vec<&'a Constant>,
}

/// One of the host's enums, held against one of the kernel's.
struct EnumMatch<'a> {
    /// Among the host's enums.
    index: usize,
    ours: &'a NamedEnum,
    /// How many constants both have.
    paired: usize,
    disagreements: Vec<Disagreement>,
}

/// A constant of an enum, and the other side's loose one that stands for it.
type Twin<'a> = (&'a Constant, &'a Constant);

impl SharedConstants {
    pub fn add(
        &mut self,
        libclang: &LibClang,
        host: &Survey,
        kernel: &Survey,
        options: &CheckOptions,
    ) {
        let [mut host, mut kernel] = [host, kernel].map(|survey| Side {
            survey,
            enums: survey.constants.enums.iter().collect(),
            loose: survey.constants.loose.iter().collect(),
        });
        self.enums_with_enums(&mut host, &mut kernel, options);
        for (ours, twins) in loose_twins(libclang, &mut host, &mut kernel) {
            self.enum_with_loose(libclang, ours, &twins, host.survey, kernel.survey);
        }
        for (theirs, twins) in loose_twins(libclang, &mut kernel, &mut host) {
            let twins = Vec::from_iter(twins.into_iter().map(|(theirs, ours)| (ours, theirs)));
            self.enum_with_loose(libclang, theirs, &twins, host.survey, kernel.survey);
        }
        self.namesakes(libclang, &host, &kernel, options);
    }

    fn enums_with_enums(&mut self, host: &mut Side, kernel: &mut Side, options: &CheckOptions) {
        let mut by_constant: HashMap<String, Vec<usize>> = HashMap::new();
        let mut by_stem: HashMap<String, Vec<usize>> = HashMap::new();
        for (index, ours) in host.enums.iter().enumerate() {
            for name in telling_names(ours) {
                by_constant.entry(name).or_default().push(index);
            }
            for name in &ours.names {
                by_stem.entry(stem(options.kernel_name(name))).or_default().push(index);
            }
        }
        let mut taken = HashSet::new();
        kernel.enums.retain(|theirs| {
            let named = theirs.names.iter().filter_map(|name| by_stem.get(&stem(name))).flatten();
            let mut indices: BTreeSet<usize> = named.copied().collect();
            let is_named_alike = !indices.is_empty();
            // A host that has both `Mode` and the kernel's `ModeCl` casts the one to the other.
            let originals = theirs.names.iter().filter(|_| is_named_alike).flat_map(|name| unmarked(&stem(name)));
            for &index in originals.filter_map(|name| by_stem.get(&name)).flatten() {
                let original = EnumMatch::new(index, host.enums[index], theirs);
                if original.paired == theirs.constants.len() {
                    taken.insert(index);
                    self.add_disagreements(original.ours, theirs, &original.disagreements);
                }
            }
            if !is_named_alike {
                indices.extend(telling_names(theirs).iter().filter_map(|name| by_constant.get(name)).flatten());
            }
            let describe = |index: &usize| {
                let ours = host.enums[*index];
                (ours.qualified_name.as_str(), ours.constants[0].file == theirs.constants[0].file)
            };
            let indices = preferred(Vec::from_iter(indices), describe, options);
            let mut matches = Vec::from_iter(indices.into_iter().map(|index| EnumMatch::new(index, host.enums[index], theirs)));
            matches.sort_by_key(|found| (Reverse(found.paired), found.disagreements.len()));
            let Some((best, others)) = matches.split_first() else { return true };
            if !best.is_pair(theirs, is_named_alike) {
                if is_named_alike {
                    let cause = "the kernel's enum of this name has other constants, so their values were not compared";
                    let fix = "give the constants the same names on both sides; a common prefix and the case do not count";
                    self.add_not_compared(best.ours, theirs, cause, fix);
                }
                return true;
            }
            taken.insert(best.index);
            self.add_disagreements(best.ours, theirs, &best.disagreements);
            let is_rival = |other: &&EnumMatch| other.paired == best.paired && other.has_other_values();
            if let Some(rival) = others.iter().find(is_rival).filter(|_| !best.has_other_values()) {
                let cause = format!(
                    "the kernel's enum agrees with `{}`, but `{}` has the same constants with other values",
                    best.ours.qualified_name, rival.ours.qualified_name
                );
                self.add_not_compared(rival.ours, theirs, &cause, "say which the kernel gets, with --namespace or --pair");
            }
            false
        });
        let mut indices = 0..;
        host.enums.retain(|_| indices.next().is_some_and(|index| !taken.contains(&index)));
    }

    fn add_not_compared(&mut self, ours: &NamedEnum, theirs: &NamedEnum, cause: &str, fix: &str) {
        let warning = Finding::new(
            FindingKind::NotCompared,
            &ours.names[0],
            "one enum with the same constants",
            cause,
            fix,
        )
        .said(cause)
        .under(Rule::NotCompared);
        self.add_to_enum(ours, located(warning, ours.constants.first(), theirs.constants.first()));
    }

    fn add_disagreements(&mut self, ours: &NamedEnum, theirs: &NamedEnum, found: &[Disagreement]) {
        if ours.constants[0].file != theirs.constants[0].file {
            self.compared.extend(theirs.constants.iter().map(|constant| constant.name.clone()));
        }
        for &disagreement in found {
            let (on_host, in_kernel) = match disagreement {
                Disagreement::Value(a, b) => (a, b),
                Disagreement::OnlyOnHost(a) => (a, 0),
                Disagreement::OnlyInKernel(b) => (0, b),
            };
            let name = match disagreement {
                Disagreement::OnlyInKernel(_) => &theirs.constants[in_kernel].name,
                _ => &ours.constants[on_host].name,
            };
            let path = format!("{}.{name}", ours.names[0]);
            let finding =
                Finding::of_enums(&path, &ours.definition, &theirs.definition, disagreement);
            self.add_to_enum(
                ours,
                located(finding, ours.constants.get(on_host), theirs.constants.get(in_kernel)),
            );
        }
    }

    /// Each of `twins` is the host's and the kernel's constant. `owner` has those of one side.
    fn enum_with_loose(
        &mut self,
        libclang: &LibClang,
        owner: &NamedEnum,
        twins: &[Twin],
        host: &Survey,
        kernel: &Survey,
    ) {
        for &(ours, theirs) in twins {
            let Some((a, b)) = host.value_of(libclang, ours).zip(kernel.value_of(libclang, theirs))
            else {
                continue;
            };
            self.compared.insert(theirs.name.clone());
            if !a.agrees_with(b) {
                let path = format!("{}.{}", owner.names[0], ours.name);
                let finding = Finding::of_values(&path, text(ours, a), text(theirs, b));
                self.add_to_enum(owner, located(finding, Some(ours), Some(theirs)));
            }
        }
    }

    fn add_to_enum(&mut self, owner: &NamedEnum, finding: Finding) {
        let name = &owner.names[0];
        let repr = owner.definition.repr;
        if !self.enums.iter().any(|report| report.name == *name) {
            let layout =
                Layout::new(Shape::Enum(repr, owner.definition.clone()), repr.size(), repr.size());
            self.enums.extend(layout.map(|layout| TypeReport::blank(name, &layout)));
        }
        let Some(report) = self.enums.iter_mut().find(|report| report.name == *name) else {
            return;
        };
        let list = if finding.rule.is_some() { &mut report.warnings } else { &mut report.findings };
        // Several hosts may include one header.
        if !list.iter().any(|other| other.says_the_same_as(&finding)) {
            list.push(finding);
        }
    }

    fn namesakes(
        &mut self,
        libclang: &LibClang,
        host: &Side,
        kernel: &Side,
        options: &CheckOptions,
    ) {
        let mut by_name: HashMap<&str, Vec<&Constant>> = HashMap::new();
        for constant in host.unscoped() {
            by_name.entry(&constant.name).or_default().push(constant);
        }
        for theirs in kernel.unscoped() {
            let Some(namesakes) = by_name.get(&*theirs.name) else { continue };
            let namesakes =
                preferred(namesakes.clone(), |ours| (ours.qualified_name.as_str(), false), options);
            // One file that gives the two sides different values means it.
            if namesakes.iter().any(|ours| ours.file == theirs.file) {
                continue;
            }
            if namesakes.iter().any(|ours| are_equal_literals(ours, theirs)) {
                self.compared.insert(theirs.name.clone());
                continue;
            }
            let Some(value) = kernel.survey.value_of(libclang, theirs) else { continue };
            let values = Vec::from_iter(
                namesakes
                    .iter()
                    .filter_map(|ours| Some((*ours, host.survey.value_of(libclang, ours)?))),
            );
            let Some(&(ours, other)) = values.first() else { continue };
            self.compared.insert(theirs.name.clone());
            if values.iter().all(|(_, other)| !other.agrees_with(value)) {
                let name = &theirs.name;
                let warning = Finding {
                    fix: format!(
                        "give it one value on both sides; if the host passes its own to the build, use --host-define {name}"
                    ),
                    ..Finding::of_values(name, text(ours, other), text(theirs, value))
                };
                let warning = warning
                    .said(format!("it is {other} on the host, and {value} in the kernel"))
                    .under(Rule::Constant);
                if !self.warnings.iter().any(|known| known.says_the_same_as(&warning)) {
                    self.warnings.push(located(warning, Some(ours), Some(theirs)));
                }
            }
        }
    }
}

impl<'a> EnumMatch<'a> {
    fn new(index: usize, ours: &'a NamedEnum, theirs: &NamedEnum) -> Self {
        let twins = enumerators::twins(&ours.definition, &theirs.definition);
        let disagreements =
            enumerators::disagreements(&ours.definition, &theirs.definition, &twins);
        Self { index, ours, paired: twins.iter().flatten().count(), disagreements }
    }

    /// Two enums may share a name, or a few constants such as `Int` and `Float`, by chance.
    fn is_pair(&self, theirs: &NamedEnum, is_named_alike: bool) -> bool {
        let fewer = self.ours.constants.len().min(theirs.constants.len());
        let more = self.ours.constants.len().max(theirs.constants.len());
        let has_most_of_both = 2 * self.paired > more;
        let has_most_of_one = 2 * self.paired > fewer && (self.paired > 2 || self.paired == fewer);
        has_most_of_both || (has_most_of_one && (is_named_alike || !self.ours.is_scoped))
    }

    fn has_other_values(&self) -> bool {
        self.disagreements.iter().any(|found| matches!(found, Disagreement::Value(..)))
    }
}

/// The names by which the constants of `named` find an enum of another name: as they are written,
/// and in any style with their prefix, so that `Wrap::Mirror` finds `WRAP_MIRROR`.
fn telling_names(named: &NamedEnum) -> Vec<String> {
    let mut names = Vec::new();
    for constant in &named.constants {
        let name = without_k(&constant.name);
        names.push(constant.name.clone());
        names.extend(named.names.iter().map(|prefix| stem(prefix) + &folded(name)));
        if splits(name).next().is_some() {
            names.push(folded(name));
        }
    }
    names
}

impl<'a> Side<'a> {
    fn unscoped(&self) -> impl Iterator<Item = &'a Constant> {
        let enumerators =
            self.enums.iter().filter(|found| !found.is_scoped).flat_map(|found| &found.constants);
        self.loose.iter().copied().chain(enumerators)
    }
}

/// What `stem` would be without a word that says that it is the device's.
fn unmarked(stem: &str) -> Vec<String> {
    let each =
        DEVICE_MARKS.iter().flat_map(|mark| [stem.strip_suffix(mark), stem.strip_prefix(mark)]);
    each.flatten().map(str::to_owned).collect()
}

/// The enums of `owner` for which `other` has loose constants. Both give up what is paired.
fn loose_twins<'a>(
    libclang: &LibClang,
    owner: &mut Side<'a>,
    other: &mut Side<'a>,
) -> Vec<(&'a NamedEnum, Vec<Twin<'a>>)> {
    // Each loose constant under every ending of its name, with the prefix before that.
    let mut by_ending: HashMap<String, Vec<(String, &Constant)>> = HashMap::new();
    for &constant in other.loose.iter().filter(|_| !owner.enums.is_empty()) {
        let name = without_k(&constant.name);
        for (prefix, ending) in [("", name)].into_iter().chain(splits(name)) {
            by_ending.entry(folded(ending)).or_default().push((folded(prefix), constant));
        }
        // A series may share its end in place of a prefix, as `DEPTH_INDEX` and `NORMAL_INDEX` do.
        for (start, suffix) in splits(name) {
            by_ending
                .entry(folded(start))
                .or_default()
                .push((format!("{SUFFIX}{}", folded(suffix)), constant));
        }
    }
    let mut found = Vec::new();
    owner.enums.retain(|&named| {
        let twins = best_loose_twins(libclang, named, &by_ending, other.survey);
        let is_unpaired = twins.is_empty();
        found.extend((!is_unpaired).then_some((named, twins)));
        is_unpaired
    });
    let taken: HashSet<&str> =
        found.iter().flat_map(|(_, twins)| twins).map(|(_, loose)| loose.name.as_str()).collect();
    other.loose.retain(|constant| !taken.contains(&*constant.name));
    found
}

/// The loose constants that stand for those of `named`, all under one prefix.
fn best_loose_twins<'a>(
    libclang: &LibClang,
    named: &'a NamedEnum,
    by_ending: &HashMap<String, Vec<(String, &'a Constant)>>,
    other: &Survey,
) -> Vec<Twin<'a>> {
    let readings = enumerators::readings(&named.definition);
    let count = named.constants.len();
    let values = Vec::from_iter(named.definition.values.iter().map(|(_, value)| *value));
    let range = values.iter().min().map_or(0, |least| least - 1)
        ..=values.iter().max().map_or(0, |most| most + 1);
    let mut best: Option<((bool, usize, usize), Vec<Twin>)> = None;
    for (number, reading) in readings.iter().enumerate() {
        let mut by_prefix: BTreeMap<&str, Vec<Twin>> = BTreeMap::new();
        for (constant, ending) in named.constants.iter().zip(reading) {
            for (prefix, loose) in by_ending.get(ending).into_iter().flatten() {
                by_prefix.entry(prefix).or_default().push((constant, loose));
            }
        }
        for (prefix, mut twins) in by_prefix {
            // `WRAP_MIRROR` surely means `Wrap::Mirror`, and `FADE_SOFT` the enum's `FADE_SOFT`. A
            // bare `MAX` or `FOO_MAX` does so only among most of the others, and with such values.
            let is_enums_name = named.names.iter().any(|name| stem(name) == prefix);
            let has_enums_prefix = |(constant, _): &Twin| {
                readings[1..]
                    .iter()
                    .any(|short| !short.contains(&folded(without_k(&constant.name))))
            };
            let is_whole_name = number == 0 && prefix.is_empty();
            let is_sure =
                is_enums_name || (is_whole_name && count > 1 && twins.iter().all(has_enums_prefix));
            let fewest = if prefix.starts_with(SUFFIX) { 3 } else { 2 };
            let are_most = twins.len() >= fewest && 2 * twins.len() > count;
            if !is_sure && !are_most {
                continue;
            }
            twins.retain(|(_, loose)| {
                matches!(other.value_of(libclang, loose), Some(Value::Integer(..)))
            });
            let loose_values = Vec::from_iter(
                twins.iter().filter_map(|(_, loose)| other.value_of(libclang, loose)),
            );
            let distinct: HashSet<i128> = loose_values
                .iter()
                .filter_map(|value| value.integer().filter(|value| range.contains(value)))
                .collect();
            let are_exact = twins.iter().all(|(constant, loose)| constant.name == loose.name);
            let agrees = |((constant, _), value): &(&Twin, &Value)| matches!(constant.definition, Definition::Known(own) if own.agrees_with(**value));
            let agreeing = twins.iter().zip(&loose_values).filter(agrees).count();
            let most_agree = agreeing >= 2 && 2 * agreeing > twins.len();
            let is_likely =
                twins.len() >= 2 && (are_exact || most_agree || distinct.len() == twins.len());
            let rank = (is_sure, twins.len(), agreeing);
            let is_better =
                !twins.is_empty() && best.as_ref().is_none_or(|(known, _)| rank > *known);
            if (is_sure || is_likely) && is_better {
                best = Some((rank, twins));
            }
        }
    }
    best.map(|(_, twins)| twins).unwrap_or_default()
}

/// This spares the parses for their values.
fn are_equal_literals(ours: &Constant, theirs: &Constant) -> bool {
    match (&ours.definition, &theirs.definition) {
        (Definition::Macro { text, is_literal: true }, Definition::Macro { text: other, .. }) => {
            text == other
        }
        _ => false,
    }
}

fn text(constant: &Constant, value: Value) -> String {
    format!("`{}` = {value}", constant.name)
}

fn located(finding: Finding, host: Option<&Constant>, kernel: Option<&Constant>) -> Finding {
    finding
        .on_host_at(host.map(|constant| &constant.location))
        .at(kernel.map(|constant| &constant.location))
}
