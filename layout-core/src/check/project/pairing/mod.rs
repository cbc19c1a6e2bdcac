//! Finding the host's twin of each type that crosses to a kernel.

mod by_calls;
mod unpaired;

use std::collections::HashSet;
use std::sync::Arc;

use super::calls::{ByValue, Judge};
use super::constants::SharedConstants;
use super::pairs::{Pair, Pairs};
use crate::check::CheckOptions;
use crate::check::report::{Calls, Finding, FindingKind, Rule, TypeReport};
use crate::clang::calls::Targets;
use crate::clang::crossing::Crossing;
use crate::clang::declarations::bare;
use crate::clang::survey::{Named, Survey};
use crate::clang::{Host, Interface, LibClang};
use crate::error::{Error, Result, error};
use crate::model::layout::{Layout, Location};
use crate::model::types::Target;
use crate::text::words::listed;

/// A type of the host's, with its file.
type Twin<'a> = (&'a Survey, &'a Named);

struct Pairing<'a> {
    libclang: &'a LibClang,
    hosts: Vec<&'a Survey>,
    kernel: &'a Survey,
    options: &'a CheckOptions,
    result: Pairs,
    /// The kernel's types that the user has named.
    named: HashSet<usize>,
    /// The records within the kernel's types that were paired, those within their twins, and those
    /// within types that have no twin.
    within_paired: Records,
    within_twins: Records,
    within_unpaired: Records,
    /// A line for each name that may mean several types.
    ambiguous: Vec<String>,
    errors: Vec<Error>,
    /// The types that stay on the device, and differ from their namesakes.
    differing: Vec<String>,
    /// The structs that calls send by value.
    by_value: Vec<ByValue<'a>>,
    /// The kernel's types that only such a call has paired.
    paired_by_calls: Vec<usize>,
}

/// Records by their names and places, which hold from one parse to the next.
#[derive(Default)]
struct Records(HashSet<(String, Option<(String, usize)>)>);

impl Records {
    fn key(layout: &Layout) -> (String, Option<(String, usize)>) {
        let place = layout.origin().location.as_ref();
        (layout.to_string(), place.map(|place| (place.file.clone(), place.line)))
    }

    fn add_members_of(&mut self, layout: &Layout) {
        for inner in
            layout.dimensions().0.members().iter().map(|member| member.layout.dimensions().0)
        {
            if !inner.members().is_empty() && self.0.insert(Self::key(inner)) {
                self.add_members_of(inner);
            }
        }
    }

    fn has(&self, ty: &Named) -> bool {
        ty.first_layout.as_ref().is_ok_and(|layout| self.0.contains(&Self::key(layout)))
    }
}

impl LibClang {
    pub(crate) fn pair_with(
        &self,
        hosts: &[Host],
        Interface(kernel): &Interface,
        options: &CheckOptions,
    ) -> Result<Pairs> {
        let targets = Targets::new(hosts.iter().map(|host| &host.0.calls).collect());
        let judge = Judge::new(&targets, &options.wrappers, &kernel.signatures);
        let mut pairing = Pairing {
            libclang: self,
            hosts: hosts.iter().map(|host| &*host.0).collect(),
            kernel,
            options,
            result: Pairs::new(kernel, hosts),
            named: HashSet::new(),
            within_paired: Records::default(),
            within_twins: Records::default(),
            within_unpaired: Records::default(),
            ambiguous: Vec::new(),
            errors: Vec::new(),
            differing: Vec::new(),
            by_value: judge.structs_by_value(),
            paired_by_calls: Vec::new(),
        };
        for (host, kernel) in &options.pairs {
            pairing.pair_names(host, kernel)?;
        }
        for name in
            options.picked.iter().filter(|name| options.pairs.iter().all(|(host, _)| host != *name))
        {
            pairing.pair_names(name, bare(name).rsplit("::").next().unwrap_or(name))?;
        }
        let mut records = kernel.records();
        records.retain(|names| !pairing.named.contains(&names[0].identity));
        if options.picked.is_empty() {
            pairing.pair_namesakes(records);
            pairing.judge_calls(&judge, &targets);
            pairing.pair_buffer_elements();
            pairing.warn_of_local_records();
            pairing.warn_of_unnamed_records();
        } else {
            pairing.note_left_out(&records);
        }
        pairing.finish()
    }
}

impl<'a> Pairing<'a> {
    fn pair_names(&mut self, host: &str, kernel: &str) -> Result<()> {
        let theirs = self.kernel.called(kernel).pop();
        // A pair is for those of a pattern's kernels that have the type.
        if theirs.is_none() && self.options.may_compare_nothing && self.options.picked.is_empty() {
            return Ok(());
        }
        self.named.extend(theirs.map(|ty| ty.identity));
        if host.contains('<') {
            let mut layouts = self.hosts.iter().map(|file| file.read_again(self.libclang, host));
            let layout = layouts.find_map(Result::ok).ok_or_else(|| self.no_such_type(host))?;
            self.add(host, (Ok(layout), None), bare(kernel), theirs);
            return Ok(());
        }
        let candidates = self.candidates(host, theirs);
        if candidates.is_empty() {
            return Err(self.no_such_type(host));
        }
        if let Some((file, ours)) = self.only(host, &candidates) {
            self.add(
                bare(host),
                (file.layout(self.libclang, ours), ours.location.as_ref()),
                bare(kernel),
                theirs,
            );
        }
        Ok(())
    }

    fn pair_namesakes(&mut self, mut records: Vec<Vec<&'a Named>>) {
        // A type is paired before those within it, and reported in the file's order.
        let members = |names: &Vec<&Named>| {
            names[0].first_layout.as_ref().map_or(0, Layout::unfolded_members)
        };
        records.sort_by_key(|names| std::cmp::Reverse(members(names)));
        let first_unnamed = self.result.pairs.len();
        for names in records {
            match names[0].crossing {
                Some(crossing) => self.pair_record(&names, crossing),
                None => self.note_device_only(&names),
            }
        }
        self.result.pairs[first_unnamed..].sort_by_key(|pair| pair.position);
    }

    fn pair_record(&mut self, names: &[&'a Named], crossing: Crossing) {
        let theirs = names[0];
        // Its parent's comparison covers it, whatever the host has in its place there.
        let is_covered = self.within_paired.has(theirs) && crossing < Crossing::AsParameter;
        let may_cross_alone = matches!(crossing, Crossing::Presumed | Crossing::ByCast);
        let mut twins: Vec<Twin> = Vec::new();
        let mut has_namesake = false;
        for name in names {
            let mut candidates = self.candidates(&name.name, Some(theirs));
            // A tag and a typedef that both sides have are one pair.
            candidates.retain(|(file, ours)| {
                !twins.iter().any(|(other, twin)| {
                    std::ptr::eq(*file, *other) && twin.identity == ours.identity
                })
            });
            if is_covered && (!may_cross_alone || candidates.len() > 1) {
                candidates.retain(|(_, ours)| self.within_twins.has(ours));
            }
            has_namesake |= !candidates.is_empty();
            twins.extend(self.only(&name.name, &candidates));
        }
        for (file, ours) in twins {
            self.add(
                &ours.name,
                (file.layout(self.libclang, ours), ours.location.as_ref()),
                &ours.name,
                Some(theirs),
            );
        }
        if has_namesake || is_covered || self.pair_by_call(theirs) {
            return;
        }
        let is_outermost = crossing == Crossing::AsParameter || !self.within_unpaired.has(theirs);
        if let Ok(layout) = &theirs.first_layout {
            self.within_unpaired.add_members_of(layout);
        }
        if is_outermost {
            self.result.coverage.unpaired.push(theirs.name.clone());
            self.result.warnings.push(self.unpaired(theirs));
        }
    }

    /// A buffer's elements may be a typedef of a number, a vector or an array, such as `real`. Most
    /// are like `u32`, so only those that differ from the host's go into the report.
    fn pair_buffer_elements(&mut self) {
        for theirs in self.kernel.types.iter().filter(|ty| ty.is_buffer_element && !ty.is_record) {
            let candidates = self.candidates(&theirs.name, Some(theirs));
            let differs = |(_, ours): &Twin| {
                compared(ours, theirs).is_some_and(|report| !report.findings.is_empty())
            };
            if !self.named.contains(&theirs.identity)
                && candidates.iter().any(differs)
                && let Some((file, ours)) = self.only(&theirs.name, &candidates)
            {
                let host = (file.layout(self.libclang, ours), ours.location.as_ref());
                self.add(&ours.name, host, &theirs.name, Some(theirs));
            }
        }
    }

    fn warn_of_local_records(&mut self) {
        for (name, location) in &self.kernel.local_records {
            let fix = "declare it outside the function";
            let warning = Finding::new(FindingKind::NotCompared, name, "a type at file scope", "one within a function", fix)
                .said("it crosses to the kernel, and was not compared, as it is declared within a function");
            self.result.warnings.push(warning.under(Rule::NotCompared).at(location.as_ref()));
        }
    }

    fn warn_of_unnamed_records(&mut self) {
        let squeezed = |name: &str| name.replace(' ', "");
        for (name, location) in &self.kernel.unnamed_records {
            if self.options.pairs.iter().any(|(_, paired)| squeezed(paired) == squeezed(name)) {
                continue;
            }
            let (found, fix) = if name.ends_with('>') {
                let pair = format!("or name its twin: --pair '{name}={name}'");
                ("an instance of a template", format!("give it a typedef on both sides, {pair}"))
            } else {
                ("a type without a name", "give it one name on both sides".to_owned())
            };
            let warning =
                Finding::new(FindingKind::NotCompared, name, "a type with a name", found, fix)
                    .said(format!(
                        "it crosses to the kernel, and was not compared, as it is {found}"
                    ));
            self.result.warnings.push(warning.under(Rule::NotCompared).at(location.as_ref()));
        }
    }

    fn note_device_only(&mut self, names: &[&'a Named]) {
        let theirs = names[0];
        let twins =
            Vec::from_iter(names.iter().flat_map(|name| self.candidates(&name.name, Some(theirs))));
        let Some((_, first)) = twins.first() else { return };
        self.result.coverage.device_only.push(first.name.clone());
        if twins.iter().any(|(_, ours)| have_same_bytes(ours, theirs)) {
            return;
        }
        if self.kernel.broken_functions.is_none() && self.kernel.file.log.is_empty() {
            self.differing.push(first.name.clone());
            return;
        }
        let fix = "pass the -I and -D options that your own build uses, or --allow it if it stays on the device";
        let warning = Finding::new(
            FindingKind::NotCompared,
            &first.name,
            "code that shows whether it crosses",
            "errors",
            fix,
        )
        .said(
            "it differs from the host's, and code that does not compile may share it with the host",
        )
        .under(Rule::NotCompared);
        self.result
            .warnings
            .push(warning.at(theirs.location.as_ref()).on_host_at(first.location.as_ref()));
    }

    fn note_left_out(&mut self, records: &[Vec<&Named>]) {
        let others = records
            .iter()
            .map(|names| names[0])
            .filter(|ty| ty.crossing.is_some() && !self.within_paired.has(ty));
        self.result.coverage.left_out.extend(others.map(|ty| ty.name.clone()));
        if !self.result.coverage.left_out.is_empty() {
            let names = listed(&self.result.coverage.left_out);
            self.result.notes.push(format!("only the picked types were compared, and not {names} or any constant; --pair names a pair and keeps the rest"));
        }
    }

    /// The host's types that `name` may mean, as a twin of `theirs`.
    fn candidates(&self, name: &str, theirs: Option<&Named>) -> Vec<Twin<'a>> {
        let mut found: Vec<Twin> = Vec::new();
        for file in &self.hosts {
            // Two files may include one header, and two may declare the same struct.
            for ours in file.called(name) {
                let is_known = |other: &Twin| {
                    other.1.qualified_name == ours.qualified_name
                        && self.are_interchangeable(*other, (file, ours))
                };
                if !found.iter().any(is_known) {
                    found.push((file, ours));
                }
            }
        }
        let describe = |(_, ours): &Twin<'a>| {
            (ours.qualified_name.as_str(), theirs.is_some_and(|theirs| theirs.file == ours.file))
        };
        preferred(found, describe, self.options)
    }

    /// Whether a check gives the same result for two types of different host files.
    fn are_interchangeable(&self, (file, ours): Twin, (other_file, other): Twin) -> bool {
        let line = |ty: &Named| ty.location.as_ref().map(|place| place.line);
        let is_one_declaration = ours.file == other.file && line(ours) == line(other);
        if is_one_declaration {
            // Bit-fields cannot be compared by names, even with themselves.
            return compared(ours, other).is_none_or(|report| report.findings.is_empty());
        }
        let (Ok(a), Ok(b)) =
            (file.layout(self.libclang, ours), other_file.layout(self.libclang, other))
        else {
            return false;
        };
        let report = TypeReport::by_names("", &a, &b);
        report.findings.is_empty() && report.warnings.is_empty()
    }

    fn only(&mut self, name: &str, candidates: &[Twin<'a>]) -> Option<Twin<'a>> {
        if candidates.len() > 1 {
            let describe = |(_, ty): &Twin| {
                let place =
                    ty.location.as_ref().map_or(String::new(), |location| format!(" ({location})"));
                format!("`{}`{place}", ty.qualified_name)
            };
            let line = format!(
                "`{name}` is ambiguous: it may be {}",
                Vec::from_iter(candidates.iter().map(describe)).join(" or ")
            );
            if !self.ambiguous.contains(&line) {
                self.ambiguous.push(line);
            }
            return None;
        }
        candidates.first().copied()
    }

    fn add(
        &mut self,
        name: &str,
        (host, location): (Result<Layout>, Option<&Arc<Location>>),
        kernel_name: &str,
        theirs: Option<&Named>,
    ) {
        let kernel = theirs.map(|ty| self.kernel.layout(self.libclang, ty));
        let host = match host {
            Ok(host) => host,
            Err(error) => {
                // Every type that holds an unreadable one has its error.
                if self.errors.iter().all(|known| known.message() != error.message()) {
                    self.result.unreadable.push(TypeReport::unreadable(
                        name,
                        unreadable(name, &error).on_host_at(location),
                    ));
                    self.errors.push(error);
                }
                return;
            }
        };
        self.within_twins.add_members_of(&host);
        if let Some(Ok(kernel)) = &kernel {
            self.within_paired.add_members_of(kernel);
        }
        self.result.pairs.push(Pair {
            name: name.to_owned(),
            kernel_name: match theirs {
                Some(ty) if self.kernel.dialect.target == Target::Cuda => ty.qualified_name.clone(),
                _ => kernel_name.to_owned(),
            },
            position: theirs.map_or(0, |ty| ty.identity),
            kernel_location: theirs.and_then(|ty| ty.location.clone()),
            host,
            kernel,
        });
    }

    fn finish(mut self) -> Result<Pairs> {
        if !self.ambiguous.is_empty() {
            let lines = if self.ambiguous.len() > 1 {
                format!("{} names are ambiguous:\n", self.ambiguous.len())
            } else {
                String::new()
            };
            return Err(error!(Build, "{lines}{}", self.ambiguous.join("\n"))
                .help("choose with --namespace NAME, or name each with --pair or --type, as in `--pair gpu::Body=Body`"));
        }
        if self.result.pairs.is_empty() && self.errors.len() == 1 {
            return Err(self.errors.swap_remove(0));
        }
        if !self.differing.is_empty() {
            self.result.notes.push(format!("no kernel shares {} with its host, so it does no harm that the host's namesakes differ", listed(&self.differing)));
        }
        let mut constants = SharedConstants::default();
        for host in self.hosts.iter().filter(|_| self.options.picked.is_empty()) {
            constants.add(self.libclang, host, self.kernel, self.options);
        }
        let Pairs { pairs, unreadable, coverage, .. } = &self.result;
        let has_namesake =
            !pairs.is_empty() || !unreadable.is_empty() || !coverage.device_only.is_empty();
        let has_only_constants = coverage.unpaired.is_empty() && !constants.compared.is_empty();
        let has_calls = Calls::has_verdict(&self.result.calls);
        if !has_namesake && !has_only_constants && !has_calls && !self.options.may_compare_nothing {
            return Err(self.no_pair());
        }
        self.result.coverage.constants = constants.compared.into_iter().collect();
        self.result.warnings.extend(constants.warnings);
        self.result.enums = constants.enums;
        Ok(self.result)
    }
}

/// Narrows `candidates` to those in the first namespace of the options that has any, and then to
/// those from the kernel's own file. `describe` gives the qualified name, and whether it is from there.
pub(super) fn preferred<'a, T>(
    mut candidates: Vec<T>,
    describe: impl Fn(&T) -> (&'a str, bool),
    options: &CheckOptions,
) -> Vec<T> {
    let is_within = |candidate: &T, namespace: &str| {
        let qualified = format!("::{}", describe(candidate).0);
        match namespace.trim_matches(':') {
            "" => qualified.matches("::").count() == 1,
            namespace => qualified.contains(&format!("::{namespace}::")),
        }
    };
    if let Some(namespace) = options
        .namespaces
        .iter()
        .find(|namespace| candidates.iter().any(|candidate| is_within(candidate, namespace)))
    {
        candidates.retain(|candidate| is_within(candidate, namespace));
    }
    if candidates.iter().any(|candidate| describe(candidate).1) {
        candidates.retain(|candidate| describe(candidate).1);
    }
    candidates
}

/// For a type that has no layout on one side.
pub(super) fn unreadable(name: &str, error: &Error) -> Finding {
    let cause = Vec::from_iter(error.message().lines().take(3)).join(" ");
    Finding::new(
        FindingKind::Input,
        name,
        "a type that can be read",
        &cause,
        error.remedy().unwrap_or_default(),
    )
    .said(format!("it cannot be read, and was not compared: {cause}"))
}

fn compared(host: &Named, kernel: &Named) -> Option<TypeReport> {
    Some(TypeReport::by_bytes(
        "",
        host.first_layout.as_ref().ok()?,
        kernel.first_layout.as_ref().ok()?,
    ))
}

fn have_same_bytes(host: &Named, kernel: &Named) -> bool {
    compared(host, kernel).is_some_and(|report| report.findings.is_empty())
}
