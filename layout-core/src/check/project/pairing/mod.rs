//! Finding the host's counterpart of each type that crosses to a kernel.

mod by_calls;
mod unpaired;

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use super::calls::{Arguments, compares_any};
use super::constants::SharedConstants;
use super::namespaces::preferred;
use super::pairs::{Pair, Pairs, unreadable};
use crate::check::options::CheckOptions;
use crate::check::report::problems::{Problem, TypeProblem};
use crate::check::report::{Grade, Report, TypeReport};
use crate::clang::calls::Targets;
use crate::clang::crossing::Crossing;
use crate::clang::declarations::bare;
use crate::clang::survey::{Named, Survey, Unreachable};
use crate::clang::{Host, LibClang};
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
    pairs: Vec<Pair>,
    report: Report,
    /// The structs that calls send by value, each with the kernel's.
    by_value: Vec<(&'a Layout, &'a Layout)>,
    seen: Seen,
}

#[derive(Default)]
struct Seen {
    /// The kernel's types that the user has named, and those that only a call has paired.
    named: HashSet<usize>,
    paired_by_calls: HashSet<usize>,
    /// The records within the kernel's types that were paired, those within their counterparts, and those
    /// within types that have no counterpart.
    within_paired: Records,
    within_hosts: Records,
    within_unpaired: Records,
    /// A line for each name that may mean several types.
    ambiguous: BTreeSet<String>,
    errors: Vec<Error>,
    /// The types that stay on the device, and differ from the host's of the same name.
    differing: Vec<String>,
    outline: OnceCell<Outline>,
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
        for member in layout.dimensions().0.members() {
            let inner = member.layout.dimensions().0;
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
        kernel: &Survey,
        options: &CheckOptions,
    ) -> Result<Self> {
        let targets = Targets::new(hosts.iter().map(|host| &host.0.calls).collect());
        let arguments = Arguments::new(&targets, &options.wrappers, &kernel.signatures);
        let mut pairing = Pairing {
            libclang,
            hosts: hosts.iter().map(|host| &*host.0).collect(),
            kernel,
            options,
            pairs: Vec::new(),
            report: Report::new("", Vec::new()),
            by_value: arguments.structs_by_value(),
            seen: Seen::default(),
        };
        pairing.tell_of_files();

        for (host, kernel) in &options.pairs {
            pairing.pair_names(host, kernel)?;
        }
        for name in
            options.picked.iter().filter(|name| options.pairs.iter().all(|(host, _)| host != *name))
        {
            pairing.pair_names(name, bare(name).rsplit("::").next().unwrap_or(name))?;
        }
        let mut records = kernel.records();
        records.retain(|names| !pairing.seen.named.contains(&names[0].identity));
        if options.picked.is_empty() {
            pairing.pair_by_names(records);
            pairing.compare_calls(&arguments, &targets);
            pairing.pair_buffer_elements();
            pairing.doubt_unreachable();
        } else {
            pairing.note_left_out(&records);
        }
        pairing.finish(arguments.values())
    }
}

impl<'a> Pairing<'a> {
    fn tell_of_files(&mut self) {
        self.report.warnings.extend(self.hosts.iter().flat_map(|host| host.file.warnings()));
        self.report.coverage.kernels.clone_from(&self.kernel.kernels);
        if let Some((count, first)) = &self.kernel.broken_functions {
            self.report.notes.push(format!("clang finds errors in {count} of the kernel's functions, whose text then shows what crosses; the first is {first}"));
        }
    }

    fn pair_names(&mut self, host: &str, kernel: &str) -> Result<()> {
        let theirs = self.kernel.called(kernel).into_iter().max_by_key(|ty| ty.crossing);
        // A pair is for those of a pattern's kernels that have the type.
        let CheckOptions { in_run, picked, .. } = self.options;
        if theirs.is_none() && in_run.may_compare_nothing && picked.is_empty() {
            return Ok(());
        }
        self.seen.named.extend(theirs.map(|ty| ty.identity));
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
        if let Some(ours) = self.only(host, &candidates) {
            self.add(bare(host), self.whole(ours), bare(kernel), theirs);
        }
        Ok(())
    }

    fn pair_by_names(&mut self, mut records: Vec<Vec<&'a Named>>) {
        // A type is paired before those within it, and reported in the file's order.
        let members = |ty: &Named| ty.first_layout.as_ref().map_or(0, Layout::unfolded_members);
        records.sort_by_key(|names| std::cmp::Reverse(members(names[0])));
        let first_unnamed = self.pairs.len();
        for names in records {
            match names[0].crossing {
                Some(crossing) => self.pair_record(&names, crossing),
                None => self.note_device_only(&names),
            }
        }
        self.pairs[first_unnamed..].sort_by_key(|pair| pair.position);
    }

    fn pair_record(&mut self, names: &[&'a Named], crossing: Crossing) {
        let theirs = names[0];
        // Its parent's comparison covers it, whatever the host has in its place there.
        let is_covered = self.seen.within_paired.has(theirs) && crossing < Crossing::AsParameter;
        let may_cross_alone = matches!(crossing, Crossing::Presumed | Crossing::ByCast);
        let mut counterparts: Vec<HostType> = Vec::new();
        let mut has_same_name = false;
        for name in names {
            let mut candidates = self.candidates(&name.name, Some(theirs));
            // A tag and a typedef that both sides have are one pair.
            let key = |(file, ours): &HostType| (std::ptr::from_ref(*file), ours.identity);
            candidates.retain(|it| counterparts.iter().all(|known| key(known) != key(it)));
            // Without the file that configures it, a host often has a number in a struct's place.
            candidates.retain(|(file, ours)| ours.is_record || file.missing_includes.is_empty());
            if is_covered && (!may_cross_alone || candidates.len() > 1) {
                candidates.retain(|(_, ours)| self.seen.within_hosts.has(ours));
            }
            has_same_name |= !candidates.is_empty();
            counterparts.extend(self.only(&name.name, &candidates));
        }
        for (file, ours) in counterparts {
            self.add(&ours.name, self.whole((file, ours)), &ours.name, Some(theirs));
        }
        if has_same_name || is_covered || self.pair_by_call(theirs) {
            return;
        }
        let is_outermost =
            crossing == Crossing::AsParameter || !self.seen.within_unpaired.has(theirs);
        if let Ok(layout) = &theirs.first_layout {
            self.seen.within_unpaired.add_members_of(layout);
        }
        if is_outermost {
            self.report.coverage.unpaired.push(theirs.name.clone());
            self.report.warnings.push(self.unpaired(theirs));
        }
    }

    /// A buffer's elements may be a typedef of a number, a vector or an array, such as `real`. Most
    /// are like `u32`, so only those that differ from the host's go into the report.
    fn pair_buffer_elements(&mut self) {
        for theirs in self.kernel.types.iter().filter(|ty| ty.is_buffer_element && !ty.is_record) {
            let candidates = self.candidates(&theirs.name, Some(theirs));
            if !self.seen.named.contains(&theirs.identity)
                && candidates.iter().any(|(_, ours)| differ(ours, theirs) == Some(true))
                && let Some((file, ours)) = self.only(&theirs.name, &candidates)
            {
                self.add(&ours.name, self.whole((file, ours)), &theirs.name, Some(theirs));
            }
        }
    }

    /// What crosses, and no probe can name.
    fn doubt_unreachable(&mut self) {
        let mut doubt = |problem: TypeProblem, name: &str, location: &Option<Arc<Location>>| {
            self.report.warnings.push(problem.of(name).in_kernel_at(location.as_ref()));
        };
        let squeezed = |name: &str| name.replace(' ', "");

        for Unreachable { name, location, members } in &self.kernel.local_records {
            doubt(TypeProblem::Local { members }, name, location);
        }
        for Unreachable { name, location, members } in &self.kernel.unnamed_records {
            if self.options.pairs.iter().any(|(_, paired)| squeezed(paired) == squeezed(name)) {
                continue;
            } else if name.ends_with('>') {
                doubt(TypeProblem::Instance { name, members }, name, location);
            } else {
                doubt(TypeProblem::Unnamed { members }, name, location);
            }
        }
        for signature in self.kernel.signatures.iter().filter(|signature| signature.has_errors) {
            doubt(TypeProblem::BrokenParameters, &signature.name, &signature.location);
        }
    }

    fn note_device_only(&mut self, names: &[&'a Named]) {
        let theirs = names[0];
        let counterparts =
            Vec::from_iter(names.iter().flat_map(|name| self.candidates(&name.name, Some(theirs))));
        let Some((_, first)) = counterparts.first() else { return };
        self.report.coverage.device_only.push(first.name.clone());
        if counterparts.iter().any(|(_, ours)| differ(ours, theirs) == Some(false)) {
            return;
        }
        // A kernel that an `#if` hides from libclang may be built on the device.
        let Survey { header, dialect, broken_functions, file, .. } = self.kernel;
        let outline = self.seen.outline.get_or_init(|| Outline::of_header(header, dialect.target));
        let is_taken =
            outline.taken_types().any(|taken| names.iter().any(|it| it.name == without_tag(taken)));
        if !is_taken && broken_functions.is_none() && file.log.is_empty() {
            self.seen.differing.push(first.name.clone());
            return;
        }
        let finding = TypeProblem::MayCross(&theirs.evidence()).of(&first.name);
        let finding = finding.in_kernel_at(theirs.location.as_ref());
        self.report.warnings.push(finding.on_host_at(first.location.as_ref()));
    }

    fn note_left_out(&mut self, records: &[Vec<&Named>]) {
        let crossing = records.iter().map(|names| names[0]).filter(|ty| ty.crossing.is_some());
        let others = crossing.filter(|ty| !self.seen.within_paired.has(ty));
        self.report.coverage.left_out.extend(others.map(|ty| ty.name.clone()));
        if !self.report.coverage.left_out.is_empty() {
            let names = listed(&self.report.coverage.left_out);
            self.report.notes.push(format!("only the picked types were compared, and not {names} or any constant; --pair names a pair and keeps the rest"));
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
            return differ(ours, other) != Some(true);
        }
        let layouts =
            file.layout(self.libclang, ours).ok().zip(other_file.layout(self.libclang, other).ok());
        let report = layouts.map(|(a, b)| TypeReport::by_names("", &a, &b));
        report.is_some_and(|it| it.findings.is_empty() && it.warnings.is_empty())
    }

    fn only(&mut self, name: &str, candidates: &[HostType<'a>]) -> Option<HostType<'a>> {
        if let [] | [_] = candidates {
            return candidates.first().copied();
        }
        let each = candidates.iter().map(|(_, ty)| match &ty.location {
            Some(location) => format!("`{}` ({location})", ty.qualified_name),
            None => format!("`{}`", ty.qualified_name),
        });
        let all = Vec::from_iter(each).join(" or ");
        self.seen.ambiguous.insert(format!("`{name}` is ambiguous: it may be {all}"));
        None
    }

    fn whole(&self, (file, ours): HostType<'a>) -> (Result<Layout>, Option<&'a Arc<Location>>) {
        (file.layout(self.libclang, ours), ours.location.as_ref())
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
            return self.report.warnings.push(finding);
        }

        let host = match host {
            Ok(host) => host,
            Err(error) => {
                // Every type that holds an unreadable one has its error.
                if self.seen.errors.iter().all(|known| known.message() != error.message()) {
                    let finding = TypeProblem::Unreadable(&error).of(name).on_host_at(location);
                    self.report.types.push(unreadable(finding));
                    self.seen.errors.push(error);
                }
                return;
            }
        };
        self.seen.within_hosts.add_members_of(&host);
        if let Some(Ok(kernel)) = &kernel {
            self.seen.within_paired.add_members_of(kernel);
            if kernel.has_virtual_methods() {
                self.report
                    .warnings
                    .push(TypeProblem::Virtual(kernel).of(name).on_host_at(location));
            }
        }
        self.pairs.push(Pair {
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
        let Seen { ambiguous, errors, differing, .. } = &self.seen;
        if !ambiguous.is_empty() {
            let count =
                (ambiguous.len() > 1).then(|| format!("{} names are ambiguous:", ambiguous.len()));
            let lines = Vec::from_iter(count.into_iter().chain(ambiguous.iter().cloned()));
            return Err(error!(Build, "{}", lines.join("\n"))
                .help("choose with --namespace NAME, or name each with --pair or --type, as in `--pair gpu::Body=Body`"));
        }
        if let ([], [only]) = (&self.pairs[..], &errors[..]) {
            return Err(only.clone());
        }
        if !differing.is_empty() {
            self.report.notes.push(format!("no kernel shares {} with its host, so it does no harm that the host's types of the same name differ", listed(differing)));
        }

        let paired = self.pairs.iter().flat_map(|it| it.kernel.iter().flatten().chain([&it.host]));
        let mut constants =
            SharedConstants::new(self.libclang, self.options, paired.chain(sent).collect());
        for host in self.hosts.iter().filter(|_| self.options.picked.is_empty()) {
            constants.add(host, self.kernel);
        }
        if !self.has_anything(&constants) {
            return Err(self.no_pair());
        }

        let Self { pairs, mut report, kernel, .. } = self;
        report.coverage.constants = constants.compared.into_iter().collect();
        report.warnings.extend(constants.warnings);
        let (target, kernel_warnings) = (kernel.dialect.target, kernel.file.warnings());
        Ok(Pairs { pairs, enums: constants.enums, read: report, target, kernel_warnings })
    }

    /// A check of nothing must not pass. In a project, it fails by its doubts.
    fn has_anything(&self, constants: &SharedConstants) -> bool {
        let Report { types: unreadable, coverage, calls, warnings, .. } = &self.report;
        let has_constants = !constants.compared.is_empty() || !constants.enums.is_empty();
        let has_doubts = calls.kernels.iter().any(|kernel| !kernel.parameters.is_empty())
            || warnings.iter().any(|it| it.grade() == Grade::Unproven);

        self.pairs.len() + unreadable.len() + coverage.device_only.len() > 0
            || (has_constants && coverage.unpaired.is_empty())
            || (has_doubts && self.options.in_run.is_in_project)
            || compares_any(&calls.open)
            || self.options.in_run.may_compare_nothing
    }
}

fn compared(host: &Named, kernel: &Named) -> Option<TypeReport> {
    let (host, kernel) = (host.first_layout.as_ref().ok()?, kernel.first_layout.as_ref().ok()?);
    Some(TypeReport::by_bytes("", host, kernel))
}

/// `None` if they cannot be compared.
fn differ(host: &Named, kernel: &Named) -> Option<bool> {
    compared(host, kernel).map(|report| !report.findings.is_empty())
}
