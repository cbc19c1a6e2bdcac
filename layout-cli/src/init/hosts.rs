//! Finding the host files for a kernel file.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use cl_layout::Report;
use cl_layout::internal::{HostFacts, Interface, TypeFacts};
use cl_layout::report::FindingKind;

use super::counterparts::{has_same_name, resembles, under_another_name};
use super::draft::Draft;
use super::drafter::{Attempt, Drafter, add_new};
use super::tree::{file_name, is_kernel, is_source, nearness};
use crate::worker::Tools;

/// How many files to try in each role, the likeliest first.
pub(super) const MAX_CANDIDATES: usize = 6;

impl Drafter {
    /// The hosts' files that name the kernel's file, or else most of its kernels.
    pub(super) fn launchers(&self, kernel: &str, kernels: &[String]) -> Vec<String> {
        let name = file_name(kernel);
        let mut found = self.tree.mentions(name).to_vec();
        if found.is_empty() {
            let mentions = Vec::from_iter(kernels.iter().flat_map(|name| self.tree.mentions(name)));
            let count = |file: &String| mentions.iter().filter(|other| **other == file).count();
            let most = mentions.iter().map(|file| count(file)).max();
            found.extend(
                BTreeSet::from_iter(
                    mentions.iter().copied().filter(|file| Some(count(file)) == most),
                )
                .into_iter()
                .cloned(),
            );
        }
        // A file of this name may be elsewhere too, with a host of its own.
        let of_same_name = Vec::from_iter(
            self.tree.kernel_files().into_iter().filter(|other| file_name(other) == name),
        );
        found.retain(|file| {
            of_same_name.iter().all(|other| nearness(file, other) <= nearness(file, kernel))
        });
        found.sort_by_key(|file| (!is_source(file), Reverse(nearness(file, kernel))));
        found.truncate(MAX_CANDIDATES);
        found
    }

    /// Adds hosts and pairs until each type that crosses has a counterpart, or no file is left that may have one.
    pub(super) fn add_hosts(
        &mut self,
        draft: &mut Draft,
        crossing: &[TypeFacts],
        launchers: &[String],
        tools: &mut Tools,
    ) {
        let mut open = Vec::from_iter(crossing);
        let mut near = Vec::new();
        for file in [&draft.settings.hosts, launchers].concat() {
            if open.is_empty() {
                return;
            }
            let Ok(host) = self.read_host(&file, tools) else { continue };
            if open.extract_if(.., |ty| has_same_name(&host, ty)).count() > 0 {
                add_new(&mut draft.settings.hosts, std::slice::from_ref(&file));
            }
            near.push((file, host));
        }
        self.replace_headers_by_sources(draft, &mut open, tools);
        while let Some(ty) = open.pop() {
            if let Some((file, host)) = self.definer(ty, &draft.kernel, launchers, tools) {
                open.retain(|ty| !has_same_name(&host, ty));
                add_new(&mut draft.settings.hosts, &[file]);
            } else if let Some((file, name)) =
                near.iter().find_map(|(file, host)| Some((file, under_another_name(host, ty)?)))
            {
                draft.pairs.push((name, ty.names[0].clone()));
                add_new(&mut draft.settings.hosts, std::slice::from_ref(file));
            }
        }
    }

    /// A header may load the kernel for a source beside it, which has the types that are `open`.
    fn replace_headers_by_sources(
        &mut self,
        draft: &mut Draft,
        open: &mut Vec<&TypeFacts>,
        tools: &mut Tools,
    ) {
        for header in draft.settings.hosts.clone() {
            if is_source(&header) || open.is_empty() {
                continue;
            }
            let mut sources = self.tree.sources_that_include(&header);
            sources
                .retain(|file| nearness(file, &draft.kernel) >= nearness(&header, &draft.kernel));
            // Of several, nothing says which one launches this kernel.
            let [source] = sources[..] else { continue };
            let source = source.to_owned();
            let Ok(host) = self.read_host(&source, tools) else { continue };
            if open.extract_if(.., |ty| has_same_name(&host, ty)).count() > 0 {
                draft.settings.hosts.retain(|file| *file != header);
                add_new(&mut draft.settings.hosts, &[source]);
            }
        }
    }

    /// Adds the files that name a kernel, or are named as its file, if they have more of its constants.
    pub(super) fn add_hosts_of_constants(
        &mut self,
        attempt: &mut Attempt,
        mut report: Report,
        interface: &Interface,
        tools: &mut Tools,
    ) -> Report {
        let kernel = attempt.draft.kernel.clone();
        let mut files = self.launchers(&kernel, interface.kernels());
        let nearest = files.iter().map(|file| nearness(file, &kernel)).max().unwrap_or(0);
        let callers = interface.kernels().iter().flat_map(|name| self.tree.mentions(name));
        let others =
            self.tree.sources_named_as(&kernel).into_iter().chain(callers.map(String::as_str));
        let others = others.filter(|file| is_source(file) && nearness(file, &kernel) >= nearest);
        add_new(&mut files, &Vec::from_iter(others.map(str::to_owned)));
        // A file with a copy of its own of a type is for a table of its own.
        let types = Vec::from_iter(interface.crossing_types().into_iter().flat_map(|ty| ty.names));
        files.retain(|file| {
            !attempt.draft.settings.hosts.contains(file)
                && types.iter().all(|name| !self.tree.definers(name).contains(file))
        });
        for file in files.into_iter().take(MAX_CANDIDATES) {
            let mut next = attempt.clone();
            next.draft.settings.hosts.push(file);
            if let Ok(better) = self.trial(&mut next, tools)
                && better.coverage.constants.len() > report.coverage.constants.len()
                && better.coverage.unpaired == report.coverage.unpaired
                && better.all_findings().all(|found| found.kind != FindingKind::Input)
            {
                *attempt = next;
                report = better;
            }
        }
        report
    }

    /// A file that has nothing else to do with the kernel may have its type's name by chance, so the
    /// members' names must agree too. Of several, this is the one that misses the fewest includes.
    fn definer(
        &mut self,
        ty: &TypeFacts,
        kernel: &str,
        launchers: &[String],
        tools: &mut Tools,
    ) -> Option<(String, HostFacts)> {
        let mut found: Vec<(String, HostFacts)> = Vec::new();
        for file in self.likely_definers(ty, kernel, launchers) {
            let Some(host) = self.read_host(&file, tools).ok().filter(|host| resembles(host, ty))
            else {
                continue;
            };
            if host.missing_includes().is_empty() {
                return Some((file, host));
            }
            found.push((file, host));
        }
        found.into_iter().min_by_key(|(_, host)| host.missing_includes().len())
    }

    /// The nearest file that seems to define the type, and some sources that include it. If other
    /// files are as near, nothing says which one is meant.
    fn likely_definers(&self, ty: &TypeFacts, kernel: &str, launchers: &[String]) -> Vec<String> {
        let own_file =
            ty.file.as_ref().zip(self.tree.root.canonicalize().ok()).and_then(|(file, root)| {
                Some(file.strip_prefix(root).ok()?.to_str()?.replace('\\', "/"))
            });
        let includers = own_file
            .as_deref()
            .map(|file| self.tree.sources_that_include(file))
            .unwrap_or_default();
        if !includers.is_empty() {
            return includers.into_iter().take(MAX_CANDIDATES).map(str::to_owned).collect();
        }
        let mut definers =
            BTreeSet::from_iter(ty.names.iter().flat_map(|name| self.tree.definers(name)));
        // A header that only kernels include is no host's, and a source's own type is for its own kernel.
        let is_for_kernels = |file: &String| {
            Some(file) == own_file.as_ref()
                || (!self.tree.includers(file).is_empty()
                    && self.tree.includers(file).iter().all(|other| is_kernel(other)))
        };
        definers.retain(|file| !is_for_kernels(file) && (launchers.is_empty() || !is_source(file)));
        let nearest = definers.iter().map(|file| nearness(file, kernel)).max();
        definers.retain(|file| Some(nearness(file, kernel)) == nearest);
        let [only] = Vec::from_iter(definers)[..] else { return Vec::new() };
        let mut files = Vec::from_iter(
            self.tree
                .sources_that_include(only)
                .into_iter()
                .take(MAX_CANDIDATES)
                .map(str::to_owned),
        );
        files.push(only.clone());
        files
    }
}
