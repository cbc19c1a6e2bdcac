//! A project's files, and what a search of their text suggests. All paths count from the root, with `/`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use cl_layout::Target;
use walkdir::{DirEntry, WalkDir};

use super::scan::Scan;

const KERNEL_ENDINGS: [&str; 3] = ["cl", "ocl", "clcpp"];
const CUDA_ENDINGS: [&str; 2] = ["cu", "cuh"];
const SOURCE_ENDINGS: [&str; 5] = ["c", "cc", "cpp", "cxx", "c++"];
const HEADER_ENDINGS: [&str; 5] = ["h", "hh", "hpp", "hxx", "inl"];

/// The endings of the macros by which a build turns a host's OpenCL code on.
const SWITCHES: [&str; 5] =
    ["HAVE_OPENCL", "HAS_OPENCL", "USE_OPENCL", "WITH_OPENCL", "ENABLE_OPENCL"];

/// The files that mark a build's folder.
const BUILD_MARKS: [&str; 2] = ["CMakeCache.txt", "build.ninja"];

/// A larger file is generated data.
const MAX_BYTES: u64 = 8 << 20;

#[derive(Default)]
pub struct Tree {
    pub root: PathBuf,
    paths: Vec<String>,
    /// Of the kernels', the sources' and the headers'.
    texts: BTreeMap<String, String>,
    kernel_names: HashMap<String, Vec<String>>,
    /// The hosts' files that seem to define a type of this name.
    definers: HashMap<String, Vec<String>>,
    /// The hosts' files that have a string that is this name, or a path that ends in it.
    mentions: HashMap<String, Vec<String>>,
    /// The files that include one of this name.
    includers: HashMap<String, Vec<String>>,
    /// The hosts' files that pass options to a kernel's compiler.
    builders: Vec<String>,
    /// The hosts' sources that set kernels' arguments.
    setters: Vec<String>,
    switches: BTreeSet<String>,
    /// The words in the conditions of `#if` and `#ifdef`.
    tested: HashSet<String>,
}

impl Tree {
    pub fn read(root: &Path) -> Self {
        let is_wanted = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            entry.depth() == 0
                || !(name.starts_with('.') || ["CMakeFiles", "node_modules"].contains(&&*name))
        };
        let entries =
            WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(is_wanted).flatten();
        let relative = |entry: DirEntry| {
            Some(
                entry
                    .path()
                    .strip_prefix(root)
                    .ok()?
                    .to_str()?
                    .replace(std::path::MAIN_SEPARATOR, "/"),
            )
        };
        let mut paths =
            Vec::from_iter(entries.filter(|entry| entry.path().is_file()).filter_map(relative));
        remove_built_copies(&mut paths);
        let mut tree = Self { root: root.to_owned(), ..Self::default() };
        for path in paths
            .iter()
            .filter(|path| is_kernel(path) || is_source(path) || has_ending(path, &HEADER_ENDINGS))
        {
            let file = root.join(path);
            if let Some(bytes) = file
                .metadata()
                .ok()
                .filter(|found| found.len() <= MAX_BYTES)
                .and_then(|_| std::fs::read(&file).ok())
            {
                tree.add(path, encoding_rs::UTF_8.decode(&bytes).0.into_owned());
            }
        }
        Self { paths, ..tree }
    }

    fn add(&mut self, path: &str, text: String) {
        let scan = Scan::of(&text);

        for included in scan.includes() {
            list(&mut self.includers, file_name(included), path);
        }
        self.tested.extend(scan.tested().map(str::to_owned));
        self.kernel_names.insert(path.to_owned(), scan.kernel_names());

        if !is_kernel(path) {
            self.add_host(path, &text, &scan);
        }
        self.texts.insert(path.to_owned(), text);
    }

    fn add_host(&mut self, path: &str, text: &str, scan: &Scan) {
        for word in scan.tested() {
            if SWITCHES.iter().any(|ending| word.ends_with(ending)) {
                self.switches.insert(word.to_owned());
            }
        }

        for string in scan.strings() {
            // An embedded kernel often has `.h` after its file's name.
            let name = file_name(string).trim_end_matches(".h");
            if !name.contains(' ') || is_kernel(name) {
                list(&mut self.mentions, name, path);
            }
        }

        for name in scan.defined_names() {
            list(&mut self.definers, name, path);
        }

        if text.contains("-D") && (text.contains("-cl-") || text.contains("clBuildProgram")) {
            self.builders.push(path.to_owned());
        }

        let setters = ["SetKernelArg", "setArg", "KernelFunctor"];
        if is_source(path) && setters.iter().any(|word| text.contains(word)) {
            self.setters.push(path.to_owned());
        }
    }

    /// The kernels in the text of `path`, under any `#if` and within strings.
    pub fn kernel_names(&self, path: &str) -> &[String] {
        self.kernel_names.get(path).map_or(&[], Vec::as_slice)
    }

    pub fn kernel_files(&self) -> Vec<&str> {
        self.paths.iter().map(String::as_str).filter(|path| is_kernel(path)).collect()
    }

    /// The C and C++ files with a kernel that no kernel file has, as in a string, and its name.
    pub fn embedded_kernels(&self) -> Vec<(&str, &str)> {
        let files = self.kernel_files().into_iter();
        let known: HashSet<&String> = files.flat_map(|path| self.kernel_names(path)).collect();
        let is_of_host = |path: &str| {
            !is_kernel(path) && !self.includers(path).iter().any(|other| is_kernel(other))
        };
        let hosts = self.texts.keys().filter(|path| is_of_host(path));
        hosts
            .filter_map(|path| {
                let name = self.kernel_names(path).iter().find(|name| !known.contains(name))?;
                Some((path.as_str(), name.as_str()))
            })
            .collect()
    }

    /// The sources whose name differs from that of `path` only in its ending.
    pub fn sources_named_as(&self, path: &str) -> Vec<&str> {
        let stem = |path| file_name(path).split('.').next();
        let paths = self.texts.keys().map(String::as_str);
        paths.filter(|other| is_source(other) && stem(other) == stem(path)).collect()
    }

    pub fn text(&self, path: &str) -> &str {
        self.texts.get(path).map_or("", String::as_str)
    }

    pub fn definers(&self, name: &str) -> &[String] {
        self.definers.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn mentions(&self, name: &str) -> &[String] {
        self.mentions.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn includers(&self, path: &str) -> &[String] {
        self.includers.get(file_name(path)).map_or(&[], Vec::as_slice)
    }

    pub fn setters(&self) -> &[String] {
        &self.setters
    }

    pub fn is_tested(&self, name: &str) -> bool {
        self.tested.contains(name)
    }

    /// The few nearest files that pass options to a kernel's compiler.
    pub fn builders(&self, kernel: &str) -> Vec<&str> {
        let mut builders = Vec::from_iter(self.builders.iter().map(String::as_str));
        builders.sort_by_key(|file| Reverse(nearness(file, kernel)));
        builders.truncate(3);
        builders
    }

    /// What the hosts need to have any OpenCL code, unless the build's database says it.
    pub fn host_options(&self) -> String {
        let switches = self.switches.iter().filter(|_| self.compile_commands().is_none());
        Vec::from_iter(switches.map(|name| format!("-D{name}"))).join(" ")
    }

    /// If no file names `path`, another kernel file that is named and has all of `kernels`.
    pub fn used_in_place_of(&self, path: &str, kernels: &[String]) -> Option<&str> {
        let stem = |path| file_name(path).split('.').next();
        let is_named = |path| {
            self.mentions.keys().chain(self.includers.keys()).any(|name| stem(name) == stem(path))
        };
        // A build names CUDA's files, and no source has to.
        if kernels.is_empty() || target_of(path) == Target::Cuda || is_named(path) {
            return None;
        }
        let has_kernels =
            |other| kernels.iter().all(|kernel| self.text(other).contains(&format!(" {kernel}(")));
        let rivals =
            self.kernel_files().into_iter().filter(|other| target_of(other) == target_of(path));
        rivals.into_iter().find(|other| has_kernels(other) && is_named(other))
    }

    /// The C and C++ sources that include `path`, also through other headers, the nearest first.
    pub fn sources_that_include<'a>(&'a self, path: &'a str) -> Vec<&'a str> {
        let mut found = vec![path];
        let mut next = 0;
        while let Some(&file) = found.get(next) {
            let mut includers = Vec::from_iter(
                self.includers(file)
                    .iter()
                    .map(String::as_str)
                    .filter(|other| !is_kernel(other) && !found.contains(other)),
            );
            includers
                .sort_by_key(|other| (Reverse(nearness(other, path)), other.matches('/').count()));
            found.extend(includers);
            next += 1;
        }
        found.retain(|file| is_source(file));
        found
    }

    /// The folder in which `#include "name"` would find a file. Of several, the nearest to `user`.
    pub fn folder_with(&self, name: &str, user: &str) -> Option<String> {
        // `../x/y.h` is found from any folder beside `x`.
        let (steps_up, name) =
            (name.matches("../").count(), name.trim_start_matches("./").trim_start_matches("../"));
        let folders = self
            .paths
            .iter()
            .filter_map(|path| path.strip_suffix(name))
            .filter(|folder| folder.is_empty() || folder.ends_with('/'));
        let folder = folders.rev().max_by_key(|folder| nearness(folder, user))?;
        let within = |path: &String| {
            let parts = Vec::from_iter(path.strip_prefix(folder)?.split('/'));
            (parts.len() > steps_up).then(|| format!("{folder}{}", parts[..steps_up].join("/")))
        };
        let folder = self.paths.iter().find_map(within)?;
        Some(if folder.is_empty() {
            ".".to_owned()
        } else {
            folder.trim_end_matches('/').to_owned()
        })
    }

    /// Of several, the one nearest to the root.
    pub fn compile_commands(&self) -> Option<&str> {
        let found = self.paths.iter().filter(|path| file_name(path) == "compile_commands.json");
        found.min_by_key(|path| path.matches('/').count()).map(String::as_str)
    }
}

/// Lists the file `path` under `name`. Files are added in turn, so only the last can be the same.
fn list(index: &mut HashMap<String, Vec<String>>, name: &str, path: &str) {
    let paths = index.entry(name.to_owned()).or_default();
    if paths.last().is_none_or(|last| last != path) {
        paths.push(path.to_owned());
    }
}

/// A build often copies the kernel files to its own folder, which a fresh checkout lacks.
fn remove_built_copies(paths: &mut Vec<String>) {
    let marks = paths.iter().filter(|path| BUILD_MARKS.contains(&file_name(path)));
    let mut builds =
        Vec::from_iter(marks.map(|mark| mark.trim_end_matches(|c| c != '/').to_owned()));
    builds.retain(|folder| !folder.is_empty());
    let is_built = |path: &str| builds.iter().any(|folder| path.starts_with(folder));
    let originals = paths.iter().filter(|path| is_kernel(path) && !is_built(path));
    let names: HashSet<String> = originals.map(|path| file_name(path).to_owned()).collect();
    paths.retain(|path| !(is_built(path) && names.contains(file_name(path))));
}

pub fn is_kernel(path: &str) -> bool {
    has_ending(&path.to_ascii_lowercase(), &KERNEL_ENDINGS) || target_of(path) == Target::Cuda
}

/// The language of a kernel file.
pub fn target_of(path: &str) -> Target {
    if has_ending(&path.to_ascii_lowercase(), &CUDA_ENDINGS) {
        Target::Cuda
    } else {
        Target::OpenCl
    }
}

pub fn is_source(path: &str) -> bool {
    has_ending(path, &SOURCE_ENDINGS)
}

fn has_ending(path: &str, endings: &[&str]) -> bool {
    path.rsplit_once('.').is_some_and(|(_, ending)| endings.contains(&ending))
}

pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// How many folders two paths have in common.
pub fn nearness(a: &str, b: &str) -> usize {
    a.split('/').zip(b.split('/')).take_while(|(a, b)| a == b).count()
}
