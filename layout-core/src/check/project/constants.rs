//! Comparing a kernel's enums, constants and macros with a host's.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use super::namespaces::preferred;
use crate::check::enums::Paired;
use crate::check::options::CheckOptions;
use crate::check::report::problems::{ConstantProblem, Guess, Problem, Valued};
use crate::check::report::{Finding, Part, TypeReport};
use crate::clang::LibClang;
use crate::clang::constants::{Constant, Definition, NamedEnum};
use crate::clang::survey::Survey;
use crate::model::layout::enumerators::{LooseNames, Series, stem, without_k};
use crate::model::layout::names::{folded, splits};
use crate::model::layout::{Layout, Shape};

/// The words by which projects tell the device's copy of a type from the host's.
const DEVICE_MARKS: [&str; 5] = ["opencl", "ocl", "cl", "gpu", "device"];

pub(super) struct SharedConstants<'a> {
    libclang: &'a LibClang,
    options: &'a CheckOptions,
    /// One for each enum that has findings or warnings.
    pub enums: Vec<TypeReport>,
    pub warnings: Vec<Finding>,
    /// The kernel's names of those that each side defines for itself.
    pub compared: BTreeSet<String>,
    /// The names of the enums that a paired type holds, that a call sends, or that the user has paired.
    crossing_enums: HashSet<String>,
}

/// One side's constants that no enum's comparison has taken.
struct Side<'a> {
    survey: &'a Survey,
    enums: Vec<&'a NamedEnum>,
    loose: Vec<&'a Constant>,
}

/// One of the host's enums, compared with one of the kernel's.
struct EnumMatch<'a> {
    /// Among the host's enums.
    index: usize,
    ours: &'a NamedEnum,
    paired: Paired,
}

/// An enum, for which the other side has loose constants.
struct LooseMatch<'a> {
    owner: &'a NamedEnum,
    pairs: Vec<(&'a Constant, &'a Constant)>,
    is_guess: bool,
}

impl<'a> SharedConstants<'a> {
    pub fn new(
        libclang: &'a LibClang,
        options: &'a CheckOptions,
        mut crossing: Vec<&Layout>,
    ) -> Self {
        let renamed = options.pairs.iter().filter(|(host, kernel)| host != kernel);
        let mut crossing_enums = HashSet::from_iter(renamed.map(|(host, _)| host.clone()));
        let mut seen = HashSet::new();
        while let Some(layout) = crossing.pop() {
            let element = layout.dimensions().0;
            if let Shape::Enum(_, definition) = element.shape() {
                crossing_enums.insert(definition.name.clone());
            } else if seen.insert(element.identity()) {
                crossing.extend(element.members().iter().map(|member| &member.layout));
            }
        }
        let (enums, warnings, compared) = Default::default();
        Self { libclang, options, enums, warnings, compared, crossing_enums }
    }

    pub fn add(&mut self, host: &Survey, kernel: &Survey) {
        let [mut host, mut kernel] = [host, kernel].map(|survey| Side {
            survey,
            enums: survey.constants.enums.iter().collect(),
            loose: survey.constants.loose.iter().collect(),
        });
        self.enums_with_enums(&mut host, &mut kernel);
        for found in loose_pairs(self.libclang, &mut host, &mut kernel) {
            self.enum_with_loose(&found, host.survey, kernel.survey);
        }
        for mut found in loose_pairs(self.libclang, &mut kernel, &mut host) {
            found.pairs.iter_mut().for_each(|(theirs, ours)| std::mem::swap(theirs, ours));
            self.enum_with_loose(&found, host.survey, kernel.survey);
        }
        self.of_one_name(&host, &kernel);
    }

    fn enums_with_enums(&mut self, host: &mut Side, kernel: &mut Side) {
        let options = self.options;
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
            let originals =
                theirs.names.iter().filter(|_| is_named_alike).flat_map(|it| unmarked(&stem(it)));
            for &index in originals.filter_map(|name| by_stem.get(&name)).flatten() {
                let original = EnumMatch::new(index, host.enums[index], theirs);
                if original.paired.count == theirs.constants.len() {
                    taken.insert(index);
                    self.add_match(&original, theirs);
                }
            }
            if !is_named_alike {
                let names = telling_names(theirs);
                indices.extend(names.iter().filter_map(|name| by_constant.get(name)).flatten());
            }
            let describe = |index: &usize| {
                let ours = host.enums[*index];
                (ours.qualified_name.as_str(), ours.constants[0].file == theirs.constants[0].file)
            };
            let indices = preferred(Vec::from_iter(indices), describe, options).into_iter();
            let mut matches =
                Vec::from_iter(indices.map(|it| EnumMatch::new(it, host.enums[it], theirs)));
            matches.sort_by_key(|it| (Reverse(it.paired.count), it.paired.problems().len()));
            let Some((best, others)) = matches.split_first() else { return true };
            if !best.is_pair(theirs, is_named_alike) {
                if is_named_alike {
                    self.add_problem(best.ours, theirs, &best.paired.not_found());
                }
                return true;
            }
            taken.insert(best.index);
            self.add_match(best, theirs);
            let mut equals = others.iter().filter(|it| it.paired.count == best.paired.count);
            if !best.paired.has_other_values()
                && let Some(other) = equals.find(|it| it.paired.has_other_values())
            {
                let [agreeing, rival] = [best, other].map(|it| it.ours.qualified_name.clone());
                self.add_problem(other.ours, theirs, &ConstantProblem::Rival { agreeing, rival });
            }
            false
        });
        let mut indices = 0..;
        host.enums.retain(|_| indices.next().is_some_and(|index| !taken.contains(&index)));
    }

    fn add_match(&mut self, found: &EnumMatch, theirs: &NamedEnum) {
        if found.ours.constants[0].file != theirs.constants[0].file {
            self.compared.extend(theirs.constants.iter().map(|constant| constant.name.clone()));
        }
        for problem in found.paired.problems() {
            self.add_problem(found.ours, theirs, &problem);
        }
    }

    fn add_problem(&mut self, ours: &NamedEnum, theirs: &NamedEnum, problem: &ConstantProblem) {
        let [on_host, in_kernel] = problem.names();
        let path = match on_host.or(in_kernel) {
            Some(name) => format!("{}.{name}", ours.names[0]),
            None => ours.names[0].clone(),
        };
        let finding =
            located(problem.of(&path), constant_of(ours, on_host), constant_of(theirs, in_kernel));

        // Only a name says that two enums are one: theirs, that of the constant, or its prefix.
        let is_named = |owner: &NamedEnum, other: &NamedEnum, constant: Option<&str>| {
            let mut others = other.names.iter().map(String::as_str).chain(constant);
            others.any(|it| owner.names.iter().any(|name| stem(it).starts_with(&stem(name))))
        };
        let is_sure = on_host == in_kernel
            || is_named(ours, theirs, in_kernel)
            || is_named(theirs, ours, on_host)
            || self.crosses(ours);
        self.add_to_enum(ours, finding, is_sure);
    }

    fn crosses(&self, named: &NamedEnum) -> bool {
        named
            .names
            .iter()
            .chain([&named.definition.name])
            .any(|it| self.crossing_enums.contains(it))
    }

    /// Each of `pairs` is the host's and the kernel's constant.
    fn enum_with_loose(&mut self, found: &LooseMatch, host: &Survey, kernel: &Survey) {
        let (LooseMatch { owner, pairs, is_guess }, libclang) = (found, self.libclang);
        let valued = Vec::from_iter(pairs.iter().filter_map(|&(ours, theirs)| {
            Some((ours, theirs, host.value_of(libclang, ours)?, kernel.value_of(libclang, theirs)?))
        }));

        // With other values too, nothing but a few words links them.
        let agreeing = valued.iter().filter(|(.., a, b)| a.agrees_with(*b)).count();
        let shifts = valued.iter().map(|(.., a, b)| Some(a.integer()? - b.integer()?));
        let is_shifted = HashSet::<Option<i128>>::from_iter(shifts).len() == 1;
        if *is_guess && !self.crosses(owner) && !is_shifted && 2 * agreeing < valued.len() {
            return;
        }

        for (ours, theirs, a, b) in valued {
            self.compared.insert(theirs.name.clone());
            if !a.agrees_with(b) {
                let path = format!("{}.{}", owner.names[0], ours.name);
                let (host, kernel) = (Valued::new(&ours.name, a), Valued::new(&theirs.name, b));
                let finding = ConstantProblem::Value { host, kernel }.of(&path);
                self.add_to_enum(owner, located(finding, ours, theirs), !is_guess);
            }
        }
    }

    fn add_to_enum(&mut self, owner: &NamedEnum, finding: Finding, is_sure: bool) {
        let finding = if is_sure { finding } else { finding.resting_on(Guess::SameEnum) };
        let name = &owner.names[0];
        let index =
            self.enums.iter().position(|report| report.name == *name).unwrap_or_else(|| {
                let size = owner.definition.repr.size();
                let expected =
                    Part { type_name: owner.definition.name.clone(), offset: 0, size, align: size };
                self.enums.push(TypeReport::blank(name, expected));
                self.enums.len() - 1
            });

        // Several hosts may include one header.
        let report = &mut self.enums[index];
        if !report.findings.iter().chain(&report.warnings).any(|it| it.says_the_same_as(&finding)) {
            report.add(finding);
        }
    }

    fn of_one_name(&mut self, host: &Side, kernel: &Side) {
        let Self { libclang, options, .. } = *self;
        let mut by_name: HashMap<String, Vec<&Constant>> = HashMap::new();
        for constant in host.unscoped() {
            by_name.entry(folded(without_k(&constant.name))).or_default().push(constant);
        }
        for theirs in kernel.unscoped() {
            let Some(mut alike) = by_name.get(&folded(without_k(&theirs.name))).cloned() else {
                continue;
            };
            if alike.iter().any(|ours| ours.name == theirs.name) {
                alike.retain(|ours| ours.name == theirs.name);
            }
            let alike = preferred(alike, |ours| (ours.qualified_name.as_str(), false), options);
            // One file that gives the two sides different values means it.
            if alike.iter().any(|ours| ours.file == theirs.file) {
                continue;
            }
            if alike.iter().any(|ours| are_equal_literals(ours, theirs)) {
                self.compared.insert(theirs.name.clone());
                continue;
            }
            let is_too_long = |it: &Constant| matches!(it.definition, Definition::TooLong(_));
            if let Some(ours) = alike.iter().find(|ours| is_too_long(ours) || is_too_long(theirs)) {
                let texts = [ours, theirs].map(|it| it.definition.text());
                self.add_warning(&ConstantProblem::TooLong(texts), ours, theirs);
                continue;
            }
            let Some(value) = kernel.survey.value_of(libclang, theirs) else { continue };
            let valued = |ours| Some((ours, host.survey.value_of(libclang, ours)?));
            let values = Vec::from_iter(alike.into_iter().filter_map(valued));
            let Some(&(ours, other)) = values.first() else { continue };

            self.compared.insert(theirs.name.clone());
            if values.iter().all(|(_, other)| !other.agrees_with(value)) {
                let (host, kernel) =
                    (Valued::new(&ours.name, other), Valued::new(&theirs.name, value));
                self.add_warning(&ConstantProblem::LooseValue { host, kernel }, ours, theirs);
            }
        }
    }

    fn add_warning(&mut self, problem: &ConstantProblem, ours: &Constant, theirs: &Constant) {
        let finding = located(problem.of(&theirs.name), ours, theirs);
        if !self.warnings.iter().any(|known| known.says_the_same_as(&finding)) {
            self.warnings.push(finding);
        }
    }
}

impl<'a> EnumMatch<'a> {
    fn new(index: usize, ours: &'a NamedEnum, theirs: &NamedEnum) -> Self {
        Self { index, ours, paired: Paired::new(&ours.definition, &theirs.definition) }
    }

    /// Two enums may share a name, or a few constants such as `Int` and `Float`, by chance.
    fn is_pair(&self, theirs: &NamedEnum, is_named_alike: bool) -> bool {
        let fewer = self.ours.constants.len().min(theirs.constants.len());
        let more = self.ours.constants.len().max(theirs.constants.len());
        let has_most_of_both = 2 * self.paired.count > more;
        let has_most_of_one =
            2 * self.paired.count > fewer && (self.paired.count > 2 || self.paired.count == fewer);
        has_most_of_both || (has_most_of_one && (is_named_alike || !self.ours.is_scoped))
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
fn loose_pairs<'a>(
    libclang: &LibClang,
    owner: &mut Side<'a>,
    other: &mut Side<'a>,
) -> Vec<LooseMatch<'a>> {
    if owner.enums.is_empty() {
        return Vec::new();
    }
    let loose = LooseNames::new(other.loose.iter().map(|constant| constant.name.clone()).collect());
    let value_of = |index: usize| other.survey.value_of(libclang, other.loose[index])?.integer();

    let mut found = Vec::new();
    for named in std::mem::take(&mut owner.enums) {
        let series = loose.series(&named.definition, &named.names);
        let Some(series) = Series::likeliest(&series, &named.definition, value_of) else {
            owner.enums.push(named);
            continue;
        };

        let pairs =
            series.pairs.iter().map(|&(own, index)| (&named.constants[own], other.loose[index]));
        found.push(LooseMatch {
            owner: named,
            pairs: pairs.collect(),
            // Within its scope, a name is not that of a macro.
            is_guess: series.is_guess() || (named.is_scoped && !series.is_sure),
        });
    }

    let taken: HashSet<&str> =
        found.iter().flat_map(|found| &found.pairs).map(|(_, loose)| loose.name.as_str()).collect();
    other.loose.retain(|constant| !taken.contains(&*constant.name));
    found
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

/// The one called `name`, or else the first.
fn constant_of<'a>(owner: &'a NamedEnum, name: Option<&str>) -> &'a Constant {
    owner.constants.iter().find(|it| Some(&*it.name) == name).unwrap_or(&owner.constants[0])
}

fn located(finding: Finding, host: &Constant, kernel: &Constant) -> Finding {
    finding.on_host_at(Some(&host.location)).in_kernel_at(Some(&kernel.location))
}
