//! A project's files, and the kernels that their text shows.

mod heads;
pub mod paths;
mod scan;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use cl_layout::Target;
use cl_layout::internal::Token;
pub use heads::Head;
use ignore::{DirEntry, WalkBuilder};
use paths::{Kind, best, file_name, folder_of, is_kernel, nearness, stem};
pub use scan::{Record, Scan};

use crate::input::read_text;

/// These mark a build's folder, which has copies of kernels that a fresh checkout lacks.
const BUILD_MARKS: [&str; 2] = ["CMakeCache.txt", "build.ninja"];

const MAX_MIB: u64 = 64;

#[derive(Default)]
pub struct Tree {
    /// It is empty for the current folder.
    pub root: PathBuf,
    /// The kernels' and the hosts'.
    pub files: BTreeMap<String, File>,
    /// The files and folders that were not searched, each with the cause.
    pub unreadable: Vec<(String, String)>,
    /// The paths of all files.
    by_stem: HashMap<String, Vec<String>>,
}

pub struct File {
    pub kind: Kind,
    pub text: String,
    pub heads: Vec<Head>,
    /// As they are written.
    pub includes: Vec<String>,
    /// With CUDA's `<<<`.
    pub launches_kernels: bool,
    /// For whose kernels this source seems to set arguments.
    pub sets_arguments: Option<Target>,
}

impl Tree {
    /// Leaves out what is hidden, and what a .gitignore within `root` lists.
    pub fn read(root: &Path) -> Self {
        let start = root.join(".");
        let mut walk = WalkBuilder::new(&start);
        walk.standard_filters(false).hidden(true).git_ignore(true).require_git(false);
        walk.sort_by_file_name(Ord::cmp).filter_entry(|entry| !is_generated(entry));

        let mut tree = Self { root: root.to_owned(), ..Self::default() };
        let relative = |path: &Path| {
            let parts = path.strip_prefix(&start).unwrap_or(path).iter();
            Vec::from_iter(parts.map(|part| part.to_string_lossy())).join("/")
        };
        for entry in walk.build() {
            match entry {
                Ok(entry) => tree.add(relative(entry.path()), &entry),
                Err(ignore::Error::WithPath { path, err }) => {
                    let cause = err.io_error().map_or(err.to_string(), |it| it.kind().to_string());
                    tree.unreadable.push((relative(&path), cause));
                }
                Err(error) => tree.unreadable.push((".".to_owned(), error.to_string())),
            }
        }
        tree
    }

    fn add(&mut self, path: String, entry: &DirEntry) {
        let is_linked_folder = entry.path_is_symlink() && entry.path().is_dir();
        if is_linked_folder && self.path_of(&entry.path().join("any")).is_none() {
            return self.unreadable.push((path, "it is a link to a folder elsewhere".to_owned()));
        } else if !entry.path().is_file() {
            return;
        }

        self.by_stem.entry(stem(&path).to_owned()).or_default().push(path.clone());
        let Some(kind) = Kind::of(&path) else { return };
        match read_text(entry.path(), MAX_MIB) {
            Ok(text) => drop(self.files.insert(path, File::new(kind, text))),
            Err(cause) => self.unreadable.push((path, cause.to_string())),
        }
    }

    /// The path from the root, if it lies within. A link to a file keeps its own name.
    pub fn path_of(&self, file: &Path) -> Option<String> {
        let file = file.with_file_name(".").canonicalize().ok()?.join(file.file_name()?);
        let root = self.root.join(".").canonicalize().ok()?;
        Some(file.strip_prefix(root).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))
    }

    /// The files in any folder that have the name of `path`, but for its ending.
    pub fn of_same_stem(&self, path: &str) -> impl Iterator<Item = &str> + use<'_> {
        self.by_stem.get(stem(path)).into_iter().flatten().map(String::as_str)
    }

    /// One of those in the folder of `path`.
    pub fn beside(&self, path: &str, is_wanted: fn(&str) -> bool) -> Option<&str> {
        let mut found = self.of_same_stem(path).filter(|it| self.files.contains_key(*it));
        found.find(|it| folder_of(it) == folder_of(path) && *it != path && is_wanted(it))
    }

    /// Each that has a kernel, or is OpenCL C that no other includes. A file that only embeds such a
    /// file's kernels, and builds no program, is none.
    pub fn kernel_files(&self) -> Vec<&str> {
        let originals = self.files.iter().filter(|(path, _)| is_kernel(path));
        let heads = originals.flat_map(|(_, file)| &file.heads);
        let heads: HashSet<&String> = heads.map(|head| &head.text).collect();
        let included = self.included_by_kernels();

        let counts = |(path, file): &(&String, &File)| match file.kind {
            Kind::Kernel(_) if !file.heads.is_empty() => true,
            Kind::Kernel(target) => target == Target::OpenCl && !included.contains(path.as_str()),
            _ if file.text.contains("Program") => !file.heads.is_empty(),
            _ => file.heads.iter().any(|head| !heads.contains(&head.text)),
        };
        self.files.iter().filter(counts).map(|(path, _)| path.as_str()).collect()
    }

    /// The kernel files that may be built by themselves.
    pub fn programs(&self) -> Vec<&str> {
        let mut found = BTreeSet::from_iter(self.kernel_files());
        let paths = self.files.keys().map(String::as_str);
        found.extend(paths.filter(|it| is_kernel(it) && self.heads_in_reach(it).next().is_some()));
        found.difference(&self.included_by_kernels()).copied().collect()
    }

    pub fn setters(&self, target: Target) -> impl Iterator<Item = &str> {
        self.files.iter().filter(move |it| it.1.sets_arguments == Some(target)).map(|it| &**it.0)
    }

    pub fn heads_in_reach(&self, path: &str) -> impl Iterator<Item = &Head> + use<'_> {
        self.reach([path]).into_iter().flat_map(|part| &self.files[part].heads)
    }

    fn included_by_kernels(&self) -> BTreeSet<&str> {
        let kernels = self.files.keys().filter(|path| is_kernel(path));
        self.reach(kernels.flat_map(|path| self.included_by(path)))
    }

    /// These files, and all that they seem to include under any `#if`.
    pub fn reach<'a>(&self, starts: impl IntoIterator<Item = &'a str>) -> BTreeSet<&str> {
        let known = starts.into_iter().filter_map(|path| self.files.get_key_value(path));
        let mut pending = Vec::from_iter(known.map(|(path, _)| path.as_str()));

        let mut reached = BTreeSet::new();
        while let Some(path) = pending.pop() {
            if self.files.contains_key(path) && reached.insert(path) {
                pending.extend(self.included_by(path));
            }
        }
        reached
    }

    fn included_by(&self, path: &str) -> impl Iterator<Item = &str> {
        // A macro may stand for the folder.
        let ways = self.files[path].includes.iter().map(|name| [name, file_name(name)]);
        ways.filter_map(move |it| it.into_iter().flat_map(|name| self.meant_by(name, path)).next())
    }

    /// Of the files that `#include "name"` may mean, the nearest to `user`, by their paths' lengths.
    pub fn meant_by(&self, name: &str, user: &str) -> Vec<&str> {
        if let Some((path, _)) = self.files.get_key_value(&format!("{}{name}", folder_of(user))) {
            return vec![path];
        }

        let name = name.trim_start_matches("./").trim_start_matches("../");
        let paths = self.of_same_stem(name).filter(|path| Path::new(path).ends_with(name));
        let mut nearest = best(paths, |path| nearness(path, user));
        nearest.sort_by_key(|path| path.len());
        nearest
    }
}

impl File {
    fn new(kind: Kind, text: String) -> Self {
        let scan = Scan::of(&text);
        let (heads, includes) = (scan.heads(kind), scan.includes().map(str::to_owned).collect());
        let is_launch = |tokens: &[Token]| tokens.iter().all(|token| token.text == "<");
        let launches_kernels = kind != Kind::OtherLanguage && scan.code.windows(3).any(is_launch);
        let sets_arguments = if kind == Kind::Source { scan.sets_arguments() } else { None };
        Self { kind, text, heads, includes, launches_kernels, sets_arguments }
    }
}

fn is_generated(entry: &DirEntry) -> bool {
    let has = |names: &[&str]| names.iter().any(|name| entry.path().join(name).exists());
    let is_of_tool =
        ["CMakeFiles", "node_modules", "site-packages"].iter().any(|it| entry.file_name() == *it);

    entry.file_type().is_some_and(|it| it.is_dir())
        && (is_of_tool || (has(&BUILD_MARKS) && !has(&["CMakeLists.txt", "meson.build"])))
}
