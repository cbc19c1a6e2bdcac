//! What the text of a project's files says of their roles, without a compiler.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use cl_layout::Target;
use cl_layout::internal::passed_macros;

use crate::tree::paths::{Kind, best, file_name, is_kernel, is_source, nearness};
use crate::tree::{Scan, Tree};

/// A file with none of these has no use for a kernel's name, though a string may have it by chance.
const OPENCL_WORDS: [&str; 7] =
    ["cl_kernel", "clkernel", "cl_program", "cl_mem", "cl::", "createkernel", "setarg"];
const CUDA_WORDS: [&str; 3] = ["cumodule", "cufunction", "nvrtc"];

const HOST_ENDINGS: [&str; 4] = ["c", "cc", "cpp", "cxx"];

const SETTERS: [&str; 3] = ["SetKernelArg", "setArg", "KernelFunctor"];

/// The endings of the macros by which a build turns a host's OpenCL code on.
const SWITCHES: [&str; 5] =
    ["HAVE_OPENCL", "HAS_OPENCL", "USE_OPENCL", "WITH_OPENCL", "ENABLE_OPENCL"];

type Index = HashMap<String, BTreeSet<String>>;

#[derive(Default)]
pub struct Clues {
    pub tree: Tree,
    /// By file, the names of its types and its macros.
    types: Index,
    macros: Index,
    /// By a type's name, the hosts' files that seem to define it.
    definers: Index,
    /// By a file's name, those that include one.
    includers: Index,
    /// By kernel file, the hosts' files whose strings name it, and those that name its kernels.
    loaders: Index,
    creators: Index,
    /// The hosts' files that pass macros to a kernel's compiler, each with their names.
    builders: BTreeMap<String, Vec<String>>,
    /// The hosts' sources that set kernels' arguments.
    setters: Vec<String>,
}

impl Clues {
    pub fn of(tree: Tree) -> Self {
        let mut clues = Self::default();
        let mut mentions = Index::new();

        for (path, file) in &tree.files {
            let scan = Scan::of(&file.text);
            if !is_kernel(path) {
                // An embedded kernel often has `.h` after its file's name.
                for name in scan.strings().map(|string| file_name(string).trim_end_matches(".h")) {
                    list(&mut mentions, name, path);
                }
            }
            if file.kind != Kind::OtherLanguage {
                clues.add(path, &file.text, &scan);
            }
        }

        let mut clues = Self { tree, ..clues };
        clues.assign(&mentions);
        clues
    }

    fn add(&mut self, path: &str, text: &str, scan: &Scan) {
        scan.includes().for_each(|name| list(&mut self.includers, file_name(name), path));
        scan.type_names().for_each(|name| list(&mut self.types, path, name));
        scan.macros().for_each(|name| list(&mut self.macros, path, name));
        if is_kernel(path) {
            return;
        }

        scan.type_names().for_each(|name| list(&mut self.definers, name, path));
        if text.contains("-cl-") || text.contains("BuildProgram") {
            let names = passed_macros(text).into_iter().map(|passed| passed.name);
            self.builders.insert(path.to_owned(), names.collect());
        }
        if is_source(path) && SETTERS.iter().any(|word| text.contains(word)) {
            self.setters.push(path.to_owned());
        }
    }

    /// Of several files with one name, or with one kernel, a host means those that it loads, or else
    /// the nearest.
    fn assign(&mut self, mentions: &Index) {
        let (mut by_file, mut by_kernel) = (Index::new(), Index::new());
        for path in self.tree.kernel_files().into_iter().chain(programs(&self.tree)) {
            list(&mut by_file, file_name(path), path);
            for part in self.tree.reach([path]) {
                for head in &self.tree.files[part].heads {
                    list(&mut by_kernel, &head.name, path);
                }
            }
        }

        for (name, files) in by_file.iter().filter(|(name, _)| is_kernel(name)) {
            for host in entries(mentions, name) {
                for file in best(files, |file| nearness(file, host)) {
                    list(&mut self.loaders, file, host);
                }
            }
        }
        for (name, files) in &by_kernel {
            for host in entries(mentions, name) {
                let loads =
                    |file: &str| file == host || entries(&self.loaders, file).any(|it| it == host);
                for file in best(files, |file| (loads(file), nearness(file, host))) {
                    list(&mut self.creators, file, host);
                }
            }
        }
    }

    /// The files that load `kernel` or create its kernels, in any language, and those of its own name.
    pub fn launchers(&self, kernel: &str) -> Vec<&str> {
        let parts = self.tree.reach([kernel]);
        let own = parts.iter().flat_map(|part| self.defined_in(part));
        let own: HashSet<&str> = own.collect();
        let is_cuda = self.tree.files[kernel].kind == Kind::Kernel(Target::Cuda);
        let uses_api = |host: &&str| {
            let text = self.tree.files[*host].text.to_ascii_lowercase();
            let words = if is_cuda { &CUDA_WORDS[..] } else { &OPENCL_WORDS };
            words.iter().any(|word| text.contains(word))
        };
        let (mut creators, others): (Vec<&str>, Vec<&str>) =
            entries(&self.creators, kernel).partition(uses_api);
        if creators.is_empty() && is_kernel(kernel) {
            creators.extend(
                others.into_iter().filter(|host| self.defined_in(host).any(|it| own.contains(it))),
            );
        }

        // Files that come in pairs may share their kernels' names, or make them by macros.
        let beside = |path: &str, ending: &str| {
            let path = format!("{}.{ending}", path.rsplit_once('.')?.0);
            Some(self.tree.files.get_key_value(&path)?.0.as_str())
        };
        let twin = HOST_ENDINGS.iter().filter_map(|ending| beside(kernel, ending)).find(uses_api);
        if let Some(twin) = twin.filter(|_| is_cuda) {
            creators.retain(|host| beside(host, "cu").is_none());
            creators.push(twin);
        }

        let stem = file_name(kernel).split('.').next().unwrap_or_default();
        let namesakes =
            HOST_ENDINGS.iter().flat_map(|ending| self.tree.called(&format!("{stem}.{ending}")));
        let namesakes = namesakes.map(String::as_str).filter(|path| {
            self.tree.files.contains_key(*path)
                && self.defined_in(path).any(|it| own.contains(it))
                && self
                    .tree
                    .called(file_name(kernel))
                    .iter()
                    .all(|other| nearness(path, other) <= nearness(path, kernel))
        });

        let mut found = BTreeSet::from_iter(entries(&self.loaders, kernel));
        found.extend(creators);
        // A file of its name may be its version for the CPU, so it counts only beside a launcher.
        let nearest = found.iter().map(|host| nearness(host, kernel)).max();
        found.extend(
            namesakes.filter(|path| nearest.is_some_and(|it| nearness(path, kernel) >= it)),
        );
        found.into_iter().filter(|host| !parts.contains(host)).collect()
    }

    fn defined_in(&self, path: &str) -> impl Iterator<Item = &str> + use<'_> {
        entries(&self.types, path).chain(entries(&self.macros, path))
    }

    /// The nearest files that pass a macro which `kernel` has, and that are not for other kernels.
    pub fn builders(&self, kernel: &str) -> Vec<&str> {
        let parts = self.tree.reach([kernel]);
        let is_used =
            |name: &String| parts.iter().any(|part| self.tree.files[*part].text.contains(name));
        let useful = self.builders.iter().filter(|(path, names)| {
            !self.is_for_another(path, kernel)
                && !parts.contains(path.as_str())
                && names.iter().any(is_used)
        });
        best(useful.map(|(path, _)| path.as_str()), |path| nearness(path, kernel))
    }

    /// The files that set arguments, and are not for other kernels.
    pub fn setters(&self, kernel: &str) -> impl Iterator<Item = &str> {
        self.setters
            .iter()
            .map(String::as_str)
            .filter(move |path| !self.is_for_another(path, kernel))
    }

    fn is_for_another(&self, host: &str, kernel: &str) -> bool {
        let launches = |index: &Index| index.get(kernel).is_some_and(|hosts| hosts.contains(host));
        let is_busy = |index: &Index| index.values().any(|hosts| hosts.contains(host));
        !launches(&self.loaders)
            && !launches(&self.creators)
            && (is_busy(&self.loaders)
                || is_busy(&self.creators)
                || !self.tree.files[host].heads.is_empty())
    }

    /// Whether a type may cross to `kernel`. Only then is it worth parsing.
    pub fn may_share_types(&self, kernel: &str) -> bool {
        let parts = self.tree.reach([kernel]);
        let heads = parts.iter().flat_map(|part| &self.tree.files[*part].heads);
        let words: HashSet<&str> = heads.flat_map(|head| head.text.split(' ')).collect();
        // CUDA's files are many, and slow to parse. Most have their hosts within them.
        let is_cuda = self.tree.files[kernel].kind == Kind::Kernel(Target::Cuda);
        let is_unnamed = is_cuda && self.launchers(kernel).is_empty();

        parts.iter().flat_map(|part| entries(&self.types, part)).any(|name| {
            let (is_taken, has_copy) =
                (words.contains(name), self.definers(name).any(|it| !parts.contains(it)));
            if is_unnamed { is_taken && has_copy } else { is_taken || has_copy }
        })
    }

    pub fn definers(&self, name: &str) -> impl Iterator<Item = &str> + use<'_> {
        entries(&self.definers, name)
    }

    pub fn includers(&self, path: &str) -> impl Iterator<Item = &str> + use<'_> {
        entries(&self.includers, file_name(path))
    }

    /// The C and C++ sources that include `path`, also through other headers, the nearest first.
    pub fn sources_that_include<'a>(&'a self, path: &'a str) -> Vec<&'a str> {
        let (mut found, mut seen) = (vec![path], HashSet::from([path]));
        let mut next = 0;
        while let Some(&file) = found.get(next) {
            let mut includers =
                Vec::from_iter(self.includers(file).filter(|it| !is_kernel(it) && seen.insert(it)));
            includers
                .sort_by_key(|it| (std::cmp::Reverse(nearness(it, path)), it.matches('/').count()));
            found.extend(includers);
            next += 1;
        }
        found.retain(|file| is_source(file));
        found
    }

    /// The folder from which `#include "name"` in `user` finds a file.
    pub fn folder_with(&self, name: &str, user: &str) -> Option<String> {
        let path = self.tree.meant_by(name, user)?;
        let folder = path.strip_suffix(name.trim_start_matches("./").trim_start_matches("../"))?;

        // `../x/y.h` is found from any folder beside `x`.
        let steps_up = name.matches("../").count();
        let folder = self.tree.files.keys().find_map(|path| {
            let parts = Vec::from_iter(path.strip_prefix(folder)?.split('/'));
            (parts.len() > steps_up).then(|| format!("{folder}{}", parts[..steps_up].join("/")))
        })?;
        Some(if folder.is_empty() {
            ".".to_owned()
        } else {
            folder.trim_end_matches('/').to_owned()
        })
    }
}

/// The kernel files that may be built by themselves.
pub fn programs(tree: &Tree) -> Vec<&str> {
    let included = tree.included_by_kernels();
    let has_kernel =
        |path: &str| tree.reach([path]).iter().any(|part| !tree.files[*part].heads.is_empty());

    let mut found = BTreeSet::from_iter(tree.kernel_files());
    found.extend(
        tree.files.keys().map(String::as_str).filter(|path| is_kernel(path) && has_kernel(path)),
    );
    found.into_iter().filter(|path| !included.contains(path)).collect()
}

/// Where the hosts' flags come from. There are options only without a database.
pub struct HostFlags {
    pub database: Option<String>,
    pub options: String,
}

impl HostFlags {
    pub fn of(tree: &Tree) -> Self {
        let database = compile_commands(tree);
        let options = if database.is_some() { String::new() } else { host_options(tree) };
        Self { database, options }
    }
}

/// The one nearest to the root. A build's folder is not in the tree, and is looked into here.
fn compile_commands(tree: &Tree) -> Option<String> {
    const NAME: &str = "compile_commands.json";
    let pattern = |folders: &str| {
        format!("{}/{folders}{NAME}", glob::Pattern::escape(&tree.root.join(".").to_string_lossy()))
    };

    let found =
        ["", "*/", "*/*/"].into_iter().flat_map(|it| glob::glob(&pattern(it))).flatten().flatten();
    found.into_iter().find_map(|path| tree.path_of(&path))
}

/// What the hosts need to have any OpenCL code.
fn host_options(tree: &Tree) -> String {
    let hosts =
        tree.files.iter().filter(|(path, file)| !is_kernel(path) && file.text.contains("_OPENCL"));
    let tested = hosts.flat_map(|(_, file)| Vec::from_iter(Scan::of(&file.text).tested()));
    let switches =
        BTreeSet::from_iter(tested.filter(|word| SWITCHES.iter().any(|it| word.ends_with(it))));
    Vec::from_iter(switches.iter().map(|name| format!("-D{name}"))).join(" ")
}

fn list(index: &mut Index, key: &str, value: &str) {
    index.entry(key.to_owned()).or_default().insert(value.to_owned());
}

fn entries<'a>(index: &'a Index, key: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    index.get(key).into_iter().flatten().map(String::as_str)
}
