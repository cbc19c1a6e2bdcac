//! What the text of a project's files says of their roles, without a compiler.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use cl_layout::Target;
use cl_layout::internal::passed_macros;

use crate::tree::paths::{
    Kind, best, file_name, folder_of, is_cuda, is_kernel, is_source, nearness,
};
use crate::tree::{Record, Scan, Tree};

/// A file with none of these has no use for a kernel's name, though a string may have it by chance.
const OPENCL_WORDS: [&str; 7] =
    ["cl_kernel", "clkernel", "cl_program", "cl_mem", "cl::", "createkernel", "setarg"];
const CUDA_WORDS: [&str; 3] = ["cumodule", "cufunction", "nvrtc"];

#[derive(Default)]
pub struct Index<'a>(HashMap<&'a str, BTreeSet<&'a str>>);

impl<'a> Index<'a> {
    fn add(&mut self, key: &'a str, value: &'a str) {
        self.0.entry(key).or_default().insert(value);
    }

    pub fn get(&self, key: &str) -> impl Iterator<Item = &'a str> + use<'a, '_> {
        self.0.get(key).into_iter().flatten().copied()
    }
}

#[derive(Default)]
pub struct Clues<'a> {
    /// By file.
    pub records: HashMap<&'a str, Vec<Record<'a>>>,
    /// By a type's name, the hosts' files that seem to define it.
    pub definers: Index<'a>,
    /// By a file's name, those that include one.
    pub includers: Index<'a>,
    /// By file, the names of its types and its macros.
    names: Index<'a>,
    /// By kernel file, the hosts' files whose strings name it, and those that name its kernels.
    loaders: Index<'a>,
    creators: Index<'a>,
    /// The hosts' files that have to do with some kernel file.
    busy: HashSet<&'a str>,
    /// The hosts' files that pass macros to a kernel's compiler, each with their names.
    builders: Vec<(&'a str, Vec<String>)>,
}

impl<'a> Clues<'a> {
    pub fn of(tree: &'a Tree) -> Self {
        let (mut clues, mut mentions) = (Self::default(), Index::default());

        for (path, file) in &tree.files {
            let scan = Scan::of(&file.text);
            if !is_kernel(path) {
                // An embedded kernel often has `.h` after its file's name.
                for string in scan.strings() {
                    mentions.add(file_name(string).trim_end_matches(".h"), path);
                }
            }
            if !file.heads.is_empty() {
                clues.busy.insert(path);
            }
            if file.kind != Kind::OtherLanguage {
                clues.add(path, &file.text, &scan);
            }
        }

        clues.assign(tree, &mentions);
        clues
    }

    fn add(&mut self, path: &'a str, text: &str, scan: &Scan<'a>) {
        let records = self.records.entry(path).or_insert(scan.records(path));
        scan.includes().for_each(|name| self.includers.add(file_name(name), path));
        for name in scan.macros().chain(records.iter().map(|it| it.name)) {
            self.names.add(path, name);
        }
        if is_kernel(path) {
            return;
        }

        records.iter().for_each(|record| self.definers.add(record.name, path));
        if text.contains("-cl-") || text.contains("BuildProgram") {
            self.builders.push((path, passed_macros(text).into_iter().map(|it| it.name).collect()));
        }
    }

    /// Of several files with one name, or with one kernel, a host means those that it loads, or else
    /// the nearest.
    fn assign(&mut self, tree: &'a Tree, mentions: &Index<'a>) {
        let (mut by_file, mut by_kernel) = (Index::default(), Index::default());
        for path in BTreeSet::from_iter(tree.kernel_files().into_iter().chain(tree.programs())) {
            by_file.add(file_name(path), path);
            tree.heads_in_reach(path).for_each(|head| by_kernel.add(&head.name, path));
        }

        for (name, files) in by_file.0.iter().filter(|(name, _)| is_kernel(name)) {
            for host in mentions.get(name) {
                for file in best(files, |file| nearness(file, host)) {
                    self.loaders.add(file, host);
                }
                self.busy.insert(host);
            }
        }
        for (name, files) in &by_kernel.0 {
            for host in mentions.get(name) {
                let loads = |file| file == host || self.loaders.get(file).any(|it| it == host);
                for file in best(files, |file| (loads(**file), nearness(file, host))) {
                    self.creators.add(file, host);
                }
                self.busy.insert(host);
            }
        }
    }

    /// The files that load `kernel` or create its kernels, in any language, and those of its own name.
    pub fn launchers(&self, tree: &'a Tree, kernel: &str) -> Vec<&'a str> {
        let parts = tree.reach([kernel]);
        let own: HashSet<&str> = parts.iter().flat_map(|part| self.names.get(part)).collect();
        let shares_names = |host: &&str| self.names.get(host).any(|name| own.contains(name));
        let words = if is_cuda(kernel) { &CUDA_WORDS[..] } else { &OPENCL_WORDS };
        let uses_api = |host: &&str| {
            let text = tree.files[*host].text.to_ascii_lowercase();
            words.iter().any(|word| text.contains(word))
        };

        let (mut found, others): (BTreeSet<&str>, BTreeSet<&str>) =
            self.creators.get(kernel).partition(uses_api);
        if found.is_empty() && is_kernel(kernel) {
            found.extend(others.into_iter().filter(shares_names));
        }

        // Files that come in pairs may share their kernels' names, or make them by macros.
        if let Some(partner) = tree.beside(kernel, is_source).filter(uses_api) {
            found.retain(|host| tree.beside(host, is_kernel).is_none());
            found.insert(partner);
        }
        found.extend(self.loaders.get(kernel));

        // Another file of its name may be its version for the CPU, so it counts only beside a launcher.
        if let Some(nearest) = found.iter().map(|host| nearness(host, kernel)).max() {
            let rivals = Vec::from_iter(tree.of_same_stem(kernel).filter(|it| is_kernel(it)));
            let least = |path| rivals.iter().map(|it| nearness(path, it)).fold(nearest, usize::max);
            let alike = tree.of_same_stem(kernel).filter(shares_names).filter(|it| is_source(it));
            found.extend(alike.filter(|path| nearness(path, kernel) >= least(path)));
        }
        found.into_iter().filter(|host| !parts.contains(host)).collect()
    }

    /// One file may create the kernels, another set their arguments, and a third pass their macros.
    /// These are the nearest of each that are not for other kernels.
    pub fn helpers(&self, tree: &'a Tree, kernel: &str, hosts: &[&str]) -> Vec<&'a str> {
        let parts = tree.reach([kernel]);
        let is_free = |path: &&str| hosts.contains(path) || !self.busy.contains(path);
        let is_used = |name: &String| parts.iter().any(|it| tree.files[*it].text.contains(name));

        let target = if is_cuda(kernel) { Target::Cuda } else { Target::OpenCl };
        let setters = tree.setters(target).filter(is_free);
        let closeness = |it: &&str| hosts.iter().map(|host| nearness(folder_of(it), host)).max();
        let mut found = best(setters, closeness);

        let builders = self.builders.iter().filter(|(path, names)| {
            is_free(path) && !parts.contains(path) && names.iter().any(is_used)
        });
        found.extend(best(builders.map(|(path, _)| *path), |path| nearness(path, kernel)));
        found
    }

    /// The nearest C or C++ source that includes `path`, also through other headers.
    pub fn source_that_includes(&self, path: &'a str) -> Option<&'a str> {
        let (mut level, mut seen) = (vec![path], HashSet::from([path]));
        while !level.is_empty() {
            let sources = level.iter().copied().filter(|it| is_source(it));
            let distance = |it: &&str| (Reverse(nearness(it, path)), it.matches('/').count());
            if let Some(source) = sources.min_by_key(distance) {
                return Some(source);
            }
            let includers = level.iter().flat_map(|file| self.includers.get(file_name(file)));
            level = includers.filter(|it| !is_kernel(it) && seen.insert(it)).collect();
        }
        None
    }
}
