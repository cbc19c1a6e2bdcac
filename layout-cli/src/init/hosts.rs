//! Finding the host files that have a kernel file's types, and those that set its arguments.

use std::collections::BTreeSet;

use cl_layout::Target;
use cl_layout::internal::{HostFacts, TypeFacts};

use super::counterparts::{has_same_name, resembles, under_another_name};
use super::draft::{Settings, add_new};
use super::reader::{Known, Reader};
use crate::tree::paths::{best, is_kernel, is_source, nearness};
use crate::worker::Tools;

/// Any source that includes a header shows its types, so these many are tried. A type that none has
/// is `unpaired` in the check.
const MAX_INCLUDERS: usize = 3;

pub struct Search<'a> {
    pub reader: &'a Reader,
    pub known: &'a mut Known,
    pub tools: &'a mut Tools,
    pub kernel: &'a str,
    pub target: Target,
    /// As far as they are found.
    pub settings: Settings,
}

impl<'a> Search<'a> {
    pub fn read(&mut self, path: &str) -> Option<HostFacts> {
        Some(self.reader.host(path, self.target, self.known, self.tools)?.facts)
    }

    pub fn add<'p>(&mut self, paths: impl IntoIterator<Item = &'p str>) {
        for path in paths {
            if let Some(host) = self.reader.host(path, self.target, self.known, self.tools) {
                add_new(&mut self.settings.hosts, [path]);
                add_new(&mut self.settings.include_dirs, host.include_dirs);
            }
        }
    }

    fn hosts(&mut self) -> Vec<HostFacts> {
        self.settings.hosts.clone().iter().filter_map(|path| self.read(path)).collect()
    }

    /// One file may create the kernels, and another set their arguments.
    pub fn add_setters(&mut self) {
        let tree = &self.reader.clues.tree;
        let heads = tree.reach([self.kernel]).into_iter().flat_map(|part| &tree.files[part].heads);
        let names = Vec::from_iter(heads.map(|head| head.name.clone()));

        let mut hosts = self.hosts();
        let mut most = HostFacts::calls_for(&hosts, &names);
        for path in self
            .reader
            .clues
            .setters(self.kernel)
            .filter(|_| self.target == Target::OpenCl)
            .collect::<Vec<_>>()
        {
            if self.settings.hosts.iter().any(|host| host == path) {
                continue;
            }
            let Some(setter) = self.read(path) else { continue };

            hosts.push(setter);
            let count = HostFacts::calls_for(&hosts, &names);
            if count > most {
                most = count;
                self.add([path]);
            } else {
                hosts.pop();
            }
        }
    }

    /// Adds hosts and pairs until each type has a counterpart, or no file is left that may have one.
    pub fn add_hosts_of_types(&mut self, crossing: &[TypeFacts], launchers: &[&str]) {
        let near = self.hosts();
        let mut open = Vec::from_iter(crossing);
        open.retain(|ty| !near.iter().any(|host| has_same_name(host, ty)));

        while let Some(ty) = open.pop() {
            if let Some((file, host)) = self.definer(ty, launchers) {
                open.retain(|ty| !has_same_name(&host, ty));
                self.add([file]);
            } else if let Some(name) = near.iter().find_map(|host| under_another_name(host, ty)) {
                self.settings.pairs.push(format!("{name}={}", ty.names[0]));
            }
        }
    }

    /// A file that has nothing else to do with the kernel may have its type's name by chance, so the
    /// members' names must agree too. Of several, this is the one that misses the fewest includes.
    fn definer(&mut self, ty: &TypeFacts, launchers: &[&str]) -> Option<(&'a str, HostFacts)> {
        let mut found = Vec::new();
        for file in self.likely_definers(ty, launchers) {
            let Some(host) = self.read(file).filter(|host| resembles(host, ty)) else { continue };
            if host.missing_includes().is_empty() {
                return Some((file, host));
            }
            found.push((file, host));
        }
        found.into_iter().min_by_key(|(_, host)| host.missing_includes().len())
    }

    /// Some sources that include the nearest file that seems to define the type, and that file. If
    /// others are as near, nothing says which one is meant.
    fn likely_definers(&self, ty: &TypeFacts, launchers: &[&str]) -> Vec<&'a str> {
        let clues = &self.reader.clues;
        let includers =
            |file| Vec::from_iter(clues.sources_that_include(file).into_iter().take(MAX_INCLUDERS));

        let own = ty.file.as_ref().and_then(|file| clues.tree.path_of(file));
        let own = own.and_then(|path| Some(clues.tree.files.get_key_value(&path)?.0.as_str()));
        if let Some(sources) = own.map(includers).filter(|sources| !sources.is_empty()) {
            return sources;
        }

        // A header that only kernels include is no host's, and a source's own type is for its own kernel.
        let is_for_kernels = |file: &str| {
            Some(file) == own
                || (clues.includers(file).next().is_some() && clues.includers(file).all(is_kernel))
        };
        let is_for_another = |file: &str| {
            is_source(file)
                && !launchers.is_empty()
                && !launchers.iter().any(|it| clues.includers(it).any(|by| by == file))
        };
        let mut definers =
            BTreeSet::from_iter(ty.names.iter().flat_map(|name| clues.definers(name)));
        definers.retain(|file| !is_for_kernels(file) && !is_for_another(file));

        match best(definers, |file| nearness(file, self.kernel))[..] {
            [only] => includers(only).into_iter().chain([only]).collect(),
            _ => Vec::new(),
        }
    }
}
