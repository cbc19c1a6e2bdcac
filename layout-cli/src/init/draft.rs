//! The tables that the clues propose for one kernel file.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use cl_layout::Target;
use cl_layout::internal::add_new;

use super::clues::Clues;
use super::include_dirs::needed_by;
use crate::tree::paths::{Kind, best, file_name, is_cuda, is_kernel, is_source, nearness};
use crate::tree::{Record, Tree};

/// Fewer members may be alike by chance.
const MIN_MEMBERS_WITHOUT_NAME: usize = 3;

pub struct Draft<'a> {
    pub kernel: &'a str,
    /// Or why it gets no table.
    pub settings: Result<Settings<'a>, String>,
}

/// What kernel files must have in common to share a table.
#[derive(Clone, Default, PartialEq)]
pub struct Settings<'a> {
    pub hosts: Vec<&'a str>,
    pub include_dirs: Vec<String>,
    /// As `HOST=KERNEL`, for each type that has another name, and the same members.
    pub pairs: Vec<String>,
    /// The string that holds the kernel.
    pub variable: Option<&'a str>,
}

/// Several for one of `kernels` if it has several strings, or if several hosts have their own copies
/// of its types. Only hosts look into the `system`'s folders.
pub fn all<'a>(
    kernels: &[&'a str],
    tree: &'a Tree,
    users: &[PathBuf],
    system: &[PathBuf],
) -> Vec<Draft<'a>> {
    let (clues, for_hosts) = (&Clues::of(tree), [users, system].concat());
    let (mut drafts, mut folders) = (Vec::new(), HashMap::new());

    for &kernel in kernels {
        let (launchers, foreign) =
            clues.launchers(tree, kernel).into_iter().partition(|it| is_c(it));
        let search = Search { tree, clues, kernel, launchers, foreign };

        for mut settings in search.proposals() {
            if let Ok(Settings { hosts, include_dirs, .. }) = &mut settings {
                let helpers = clues.helpers(tree, kernel, hosts);
                add_new(hosts, helpers);
                for &file in [kernel].iter().chain(&*hosts) {
                    let given = if is_kernel(file) { users } else { &for_hosts };
                    let own = folders.entry(file).or_insert_with(|| needed_by(file, given, tree));
                    add_new(include_dirs, own.clone());
                }
            }
            drafts.push(Draft { kernel, settings });
        }
    }
    drafts
}

struct Search<'a, 'c> {
    tree: &'a Tree,
    clues: &'c Clues<'a>,
    kernel: &'a str,
    /// Those in C or C++, and the others.
    launchers: Vec<&'a str>,
    foreign: Vec<&'a str>,
}

impl<'a> Search<'a, '_> {
    fn proposals(&self) -> Vec<Result<Settings<'a>, String>> {
        let Self { tree, kernel, .. } = *self;
        let has_variable = tree.files[kernel].heads.iter().any(|it| it.variable.is_some());
        let launches = |part: &&str| tree.files[*part].launches_kernels;

        let (proposed, obstacle) = if !is_c(kernel) {
            (Vec::new(), "it is not in C or C++".to_owned())
        } else if has_variable || !is_kernel(kernel) {
            (self.for_strings(), "no variable holds its kernels' source".to_owned())
        } else if is_cuda(kernel) && tree.reach([kernel]).iter().any(launches) {
            (Vec::new(), "it launches its own kernels".to_owned())
        } else if let Some(host) = self.foreign.first() {
            (self.for_file(), format!("its host, {host}, is not in C or C++"))
        } else {
            (self.for_file(), "no host file was found".to_owned())
        };
        if proposed.is_empty() {
            vec![Err(obstacle)]
        } else {
            proposed.into_iter().map(Ok).collect()
        }
    }

    /// For a file whose variables hold kernels.
    fn for_strings(&self) -> Vec<Settings<'a>> {
        let heads = self.tree.files[self.kernel].heads.iter();
        let variables = heads.filter(|it| it.target == Target::OpenCl).flat_map(|it| &it.variable);

        let includer = self.clues.source_that_includes(self.kernel);
        let mut hosts = vec![includer.filter(|_| is_kernel(self.kernel)).unwrap_or(self.kernel)];
        add_new(&mut hosts, self.launchers.iter().copied());
        let table =
            |it| Settings { hosts: hosts.clone(), variable: Some(it), ..Settings::default() };
        BTreeSet::from_iter(variables.map(String::as_str)).into_iter().map(table).collect()
    }

    fn for_file(&self) -> Vec<Settings<'a>> {
        // All types of a file without a kernel may cross.
        let heads = self.tree.heads_in_reach(self.kernel);
        let words: HashSet<&str> = heads.flat_map(|head| head.text.split(' ')).collect();
        let mut taken = self.records_in_reach(&[self.kernel]);
        taken.retain(|ty| words.is_empty() || words.contains(ty.name));

        let definers = Vec::from_iter(taken.iter().flat_map(|ty| self.clues.definers.get(ty.name)));
        let with_own_copy = self.launchers.iter().filter(|it| definers.contains(it));
        let mut rivals = Vec::from_iter(with_own_copy.map(|it| vec![*it]));
        if rivals.len() < 2 {
            rivals = vec![self.launchers.clone()];
        }

        let each = rivals.into_iter().map(|hosts| {
            let mut settings = Settings { hosts, ..Settings::default() };
            taken.iter().for_each(|ty| self.add_counterpart(&mut settings, ty));
            settings
        });
        each.filter(|settings| !settings.hosts.is_empty()).collect()
    }

    /// Adds a host or a pair for the kernel's `ty`, unless a host has its name.
    fn add_counterpart(&self, settings: &mut Settings<'a>, ty: &Record<'a>) {
        let mut known = self.records_in_reach(&settings.hosts);
        if known.iter().any(|ours| ours.name == ty.name) {
            return;
        }
        known.retain(|ours| ours.members == ty.members);

        // The compiler of a CUDA file that no host loads sees both sides of a shared header.
        let may_share = !is_cuda(self.kernel) || !self.launchers.is_empty();
        let shared = if may_share { self.clues.source_that_includes(ty.file) } else { None };
        if let Some(host) = shared.or_else(|| self.definer(ty)) {
            add_new(&mut settings.hosts, [host]);
        } else if let Some(ours) = known.last()
            && known.iter().all(|it| (it.file, it.start) == (ours.file, ours.start))
            && ty.members.len() >= MIN_MEMBERS_WITHOUT_NAME
        {
            add_new(&mut settings.pairs, [format!("{}={}", ours.name, ty.name)]);
        }
    }

    /// A host for the nearest file that has a copy of `ty`. If others are as near, nothing says which
    /// one is meant.
    fn definer(&self, ty: &Record) -> Option<&'a str> {
        let includers = |file| Vec::from_iter(self.clues.includers.get(file_name(file)));
        let mut files =
            Vec::from_iter(self.clues.definers.get(ty.name).filter(|it| *it != ty.file));
        files.retain(|file| self.clues.records[file].iter().any(|it| it.resembles(ty)));

        // A header that only kernels include is no host's, and a source's own type is for its own kernel.
        files.retain(|it| includers(it).is_empty() || !includers(it).into_iter().all(is_kernel));
        if !self.launchers.is_empty() {
            files.retain(|file| {
                !is_source(file) || self.launchers.iter().any(|it| includers(it).contains(file))
            });
        }

        match best(files, |file| nearness(file, self.kernel))[..] {
            [only] => self.clues.source_that_includes(only).or(Some(only)),
            _ => None,
        }
    }

    fn records_in_reach(&self, starts: &[&str]) -> Vec<&Record<'a>> {
        let files = self.tree.reach(starts.iter().copied()).into_iter();
        files.filter_map(|file| self.clues.records.get(file)).flatten().collect()
    }
}

fn is_c(path: &str) -> bool {
    Kind::of(path) != Some(Kind::OtherLanguage)
}
