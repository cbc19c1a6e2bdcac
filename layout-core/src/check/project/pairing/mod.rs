//! Finding the host's counterpart of each type that crosses to a kernel.

mod by_calls;
mod unpaired;

use std::cell::OnceCell;
use std::collections::HashSet;
use std::sync::Arc;

use super::calls::{Arguments, ByValue, compares_any};
use super::constants::SharedConstants;
use super::namespaces::preferred;
use super::pairs::{Pair, Pairs, unreadable};
use crate::check::options::CheckOptions;
use crate::check::report::problems::{Problem, TypeProblem};
use crate::check::report::{Grade, TypeReport};
use crate::clang::calls::Targets;
use crate::clang::crossing::Crossing;
use crate::clang::declarations::bare;
use crate::clang::survey::{Named, Survey, Unreachable};
use crate::clang::{Host, Interface, LibClang};
use crate::error::{Error, ErrorKind, Result, error};
use crate::model::layout::{Layout, Location};
use crate::model::types::Target;
use crate::model::types::c_name::without_tag;
use crate::source::Outline;
use crate::text::words::listed;

/// A type of the host's, with its file.
type HostType<'a> = (&'a Survey, &'a Named);

struct Pairing<'a> {
    libclang: &'a LibClang,
    hosts: Vec<&'a Survey>,
    kernel: &'a Survey,
    options: &'a CheckOptions,
    result: Pairs,
    /// The kernel's types that the user has named.
    named: HashSet<usize>,
    /// The records within the kernel's types that were paired, those within their counterparts, and those
    /// within types that have no counterpart.
    within_paired: Records,
    within_hosts: Records,
    within_unpaired: Records,
    /// A line for each name that may mean several types.
    ambiguous: Vec<String>,
    errors: Vec<Error>,
    /// The types that stay on the device, and differ from the host's of the same name.
    differing: Vec<String>,
    outline: OnceCell<Outline>,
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

impl Pairs {
    /// Pairs the types that cross to `kernel` with those of `hosts`, by their unqualified names. No pair
    /// at all is an error, and so is an ambiguous name.
    pub fn find(
        libclang: &LibClang,
        hosts: &[Host],
        Interface(kernel): &Interface,
        options: &CheckOptions,
    ) -> Result<Self> {
        let targets = Targets::new(hosts.iter().map(|host| &host.0.calls).collect());
        let arguments = Arguments::new(&targets, &options.wrappers, &kernel.signatures);
        let mut pairing = Pairing {
            libclang,
            hosts: hosts.iter().map(|host| &*host.0).collect(),
            kernel,
            options,
            result: Pairs::new(kernel, hosts),
            named: HashSet::new(),
            within_paired: Records::default(),
            within_hosts: Records::default(),
            within_unpaired: Records::default(),
            ambiguous: Vec::new(),
            errors: Vec::new(),
            differing: Vec::new(),
            outline: OnceCell::new(),
            by_value: arguments.structs_by_value(),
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
            pairing.pair_by_names(records);
            pairing.compare_calls(&arguments, &targets);
            pairing.pair_buffer_elements();
            pairing.doubt_local_records();
            pairing.doubt_unnamed_records();
            pairing.doubt_broken_kernels();
        } else {
            pairing.note_left_out(&records);
        }
        pairing.finish(arguments.values())
    }
}

impl<'a> Pairing<'a> {
    fn pair_names(&mut self, host: &str, kernel: &str) -> Result<()> {
        let theirs = self.kernel.called(kernel).into_iter().max_by_key(|ty| ty.crossing);
        // A pair is for those of a pattern's kernels that have the type.
        if theirs.is_none()
            && self.options.in_run.may_compare_nothing
            && self.options.picked.is_empty()
        {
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

    fn pair_by_names(&mut self, mut records: Vec<Vec<&'a Named>>) {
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
        let mut counterparts: Vec<HostType> = Vec::new();
        let mut has_same_name = false;
        for name in names {
            let mut candidates = self.candidates(&name.name, Some(theirs));
            // A tag and a typedef that both sides have are one pair.
            candidates.retain(|(file, ours)| {
                !counterparts.iter().any(|(other, counterpart)| {
                    std::ptr::eq(*file, *other) && counterpart.identity == ours.identity
                })
            });
            // Without the file that configures it, a host often has a number in a struct's place.
            candidates.retain(|(file, ours)| ours.is_record || file.missing_includes.is_empty());
            if is_covered && (!may_cross_alone || candidates.len() > 1) {
                candidates.retain(|(_, ours)| self.within_hosts.has(ours));
            }
            has_same_name |= !candidates.is_empty();
            counterparts.extend(self.only(&name.name, &candidates));
        }
        for (file, ours) in counterparts {
            self.add(
                &ours.name,
                (file.layout(self.libclang, ours), ours.location.as_ref()),
                &ours.name,
                Some(theirs),
            );
        }
        if has_same_name || is_covered || self.pair_by_call(theirs) {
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
            let differs = |(_, ours): &HostType| {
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

    fn doubt_local_records(&mut self) {
        for Unreachable { name, location, members } in &self.kernel.local_records {
            self.result
                .warnings
                .push(TypeProblem::Local { members }.of(name).in_kernel_at(location.as_ref()));
        }
    }

    fn doubt_broken_kernels(&mut self) {
        for signature in self.kernel.signatures.iter().filter(|signature| signature.has_errors) {
            let finding = TypeProblem::BrokenParameters.of(&signature.name);
            self.result.warnings.push(finding.in_kernel_at(signature.location.as_ref()));
        }
    }

    fn doubt_unnamed_records(&mut self) {
        let squeezed = |name: &str| name.replace(' ', "");
        for Unreachable { name, location, members } in &self.kernel.unnamed_records {
            if self.options.pairs.iter().any(|(_, paired)| squeezed(paired) == squeezed(name)) {
                continue;
            }
            let problem = if name.ends_with('>') {
                TypeProblem::Instance { name, members }
            } else {
                TypeProblem::Unnamed { members }
            };
            self.result.warnings.push(problem.of(name).in_kernel_at(location.as_ref()));
        }
    }

    fn note_device_only(&mut self, names: &[&'a Named]) {
        let theirs = names[0];
        let counterparts =
            Vec::from_iter(names.iter().flat_map(|name| self.candidates(&name.name, Some(theirs))));
        let Some((_, first)) = counterparts.first() else { return };
        self.result.coverage.device_only.push(first.name.clone());
        if counterparts.iter().any(|(_, ours)| have_same_bytes(ours, theirs)) {
            return;
        }
        // A kernel that an `#if` hides from libclang may be built on the device.
        let outline = self
            .outline
            .get_or_init(|| Outline::of_header(&self.kernel.header, self.kernel.dialect.target));
        let is_taken =
            outline.taken_types().any(|taken| names.iter().any(|it| it.name == without_tag(taken)));
        if !is_taken && self.kernel.broken_functions.is_none() && self.kernel.file.log.is_empty() {
            self.differing.push(first.name.clone());
            return;
        }
        let finding = TypeProblem::MayCross(&theirs.evidence()).of(&first.name);
        self.result.warnings.push(
            finding.in_kernel_at(theirs.location.as_ref()).on_host_at(first.location.as_ref()),
        );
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

    /// The host's types that `name` may mean, as a counterpart of `theirs`.
    fn candidates(&self, name: &str, theirs: Option<&Named>) -> Vec<HostType<'a>> {
        let mut found: Vec<HostType> = Vec::new();
        for file in &self.hosts {
            // Two files may include one header, and two may declare the same struct.
            for ours in file.called(name) {
                let is_known = |other: &HostType| {
                    other.1.qualified_name == ours.qualified_name
                        && self.are_interchangeable(*other, (file, ours))
                };
                if !found.iter().any(is_known) {
                    found.push((file, ours));
                }
            }
        }
        let describe = |(_, ours): &HostType<'a>| {
            (ours.qualified_name.as_str(), theirs.is_some_and(|theirs| theirs.file == ours.file))
        };
        preferred(found, describe, self.options)
    }

    /// Whether a check gives the same result for two types of different host files.
    fn are_interchangeable(&self, (file, ours): HostType, (other_file, other): HostType) -> bool {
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

    fn only(&mut self, name: &str, candidates: &[HostType<'a>]) -> Option<HostType<'a>> {
        if candidates.len() > 1 {
            let describe = |(_, ty): &HostType| {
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

        let in_kernel = kernel.as_ref().and_then(|layout| layout.as_ref().err());
        let unread = host.as_ref().err().or(in_kernel.filter(|it| it.kind() == ErrorKind::Build));
        if let Some((error, theirs)) =
            unread.zip(theirs).filter(|_| self.options.in_run.is_in_project)
        {
            let finding = TypeProblem::Unread(error, &theirs.evidence()).of(name);
            let finding = finding.on_host_at(location).in_kernel_at(theirs.location.as_ref());
            return self.result.warnings.push(finding);
        }

        let host = match host {
            Ok(host) => host,
            Err(error) => {
                // Every type that holds an unreadable one has its error.
                if self.errors.iter().all(|known| known.message() != error.message()) {
                    let finding = TypeProblem::Unreadable(&error).of(name).on_host_at(location);
                    self.result.unreadable.push(unreadable(finding));
                    self.errors.push(error);
                }
                return;
            }
        };
        self.within_hosts.add_members_of(&host);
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

    fn finish(mut self, sent: Vec<&Layout>) -> Result<Pairs> {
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
            self.result.notes.push(format!("no kernel shares {} with its host, so it does no harm that the host's types of the same name differ", listed(&self.differing)));
        }
        let paired = self
            .result
            .pairs
            .iter()
            .flat_map(|pair| pair.kernel.iter().flatten().chain([&pair.host]));
        let mut constants = SharedConstants::new(paired.chain(sent).collect());
        for host in self.hosts.iter().filter(|_| self.options.picked.is_empty()) {
            constants.add(self.libclang, host, self.kernel, self.options);
        }
        let Pairs { pairs, unreadable, coverage, .. } = &self.result;
        let has_same_name =
            !pairs.is_empty() || !unreadable.is_empty() || !coverage.device_only.is_empty();
        let has_only_constants = coverage.unpaired.is_empty()
            && !(constants.compared.is_empty() && constants.enums.is_empty());
        let has_calls = compares_any(&self.result.calls);
        // In a project, a check that has compared nothing fails by its doubts.
        let has_doubts = self.options.in_run.is_in_project
            && (self.result.kernels.iter().any(|kernel| !kernel.parameters.is_empty())
                || self.result.warnings.iter().any(|it| it.grade() == Grade::Unproven));
        if !has_same_name
            && !has_doubts
            && !has_only_constants
            && !has_calls
            && !self.options.in_run.may_compare_nothing
        {
            return Err(self.no_pair());
        }
        self.result.coverage.constants = constants.compared.into_iter().collect();
        self.result.warnings.extend(constants.warnings);
        self.result.enums = constants.enums;
        Ok(self.result)
    }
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
