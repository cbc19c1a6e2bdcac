//! A worker's side of `init`: the table for one kernel file.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use cl_layout::clang::{CrossingType, Dialect, Host, Interface};
use cl_layout::report::{FindingKind, Rule};
use cl_layout::{Check, CheckOptions, Header, Report};
use serde::{Deserialize, Serialize};

use super::build_macros::{self, Macro};
use super::tree::{Tree, file_name, is_kernel, is_source, nearness};
use crate::check::Databases;
use crate::failure::Outcome;
use crate::worker::Tools;

/// How many files to try in each role, the likeliest first.
const MAX_CANDIDATES: usize = 6;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Draft {
    pub kernel: String,
    pub settings: Settings,
    pub include_dirs: Vec<String>,
    pub verdict: Verdict,
    /// What could not be settled.
    pub comments: Vec<String>,
}

/// What kernel files must have in common to share a table.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Settings {
    pub hosts: Vec<String>,
    /// For the kernel alone.
    pub defines: Vec<String>,
    pub host_defines: Vec<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Verdict {
    Ready,
    /// It compiles, and has no type that crosses and no constant that its host has.
    SharesNothing,
    /// It has no kernel, or compiles only within the files that include it.
    Fragment,
    #[default]
    Unsettled,
}

impl Draft {
    pub fn unsettled(kernel: &str, reason: String) -> Self {
        Self { kernel: kernel.to_owned(), comments: vec![reason], ..Self::default() }
    }
}

pub struct Drafter {
    tree: Tree,
    databases: Databases,
    /// The include folders that each host's file has turned out to need.
    host_dirs: HashMap<String, Vec<String>>,
}

#[derive(Clone)]
struct Attempt {
    draft: Draft,
    /// The values of the draft's `host_defines`.
    values: Vec<(String, String)>,
}

impl Drafter {
    pub fn new(root: &Path) -> Self {
        let mut databases = Databases::default();
        databases.is_quiet = true;
        Self { tree: Tree::read(root), databases, host_dirs: HashMap::new() }
    }

    /// Several drafts, if several hosts have their own copies of the kernel's types.
    pub fn draft(&mut self, kernel: &str, tools: &mut Tools) -> Outcome<Vec<Draft>> {
        let mut attempt = Attempt {
            draft: Draft { kernel: kernel.to_owned(), ..Draft::default() },
            values: Vec::new(),
        };
        let interface = self.read_kernel(&mut attempt, tools)?;
        let is_included = self.tree.includers(kernel).iter().any(|other| is_kernel(other));
        let is_named_by_host = !self.tree.mentions(file_name(kernel)).is_empty();
        let has_kernel = !interface.kernels().is_empty();
        let may_have_kernel = has_kernel
            || (!interface.errors().is_empty()
                && self.tree.text(kernel).to_lowercase().contains("kernel"));
        if !may_have_kernel
            || (is_included && !is_named_by_host && !(has_kernel && interface.errors().is_empty()))
        {
            return Ok(vec![Draft { verdict: Verdict::Fragment, ..attempt.draft }]);
        }
        let launchers = self.launchers(kernel, interface.kernels());
        let names = Vec::from_iter(interface.crossing_types().into_iter().flat_map(|ty| ty.names));
        let has_own_copy = |launcher: &&String| {
            names.iter().any(|name| self.tree.definers(name).contains(launcher))
        };
        let mut rivals = Vec::from_iter(
            launchers.iter().filter(has_own_copy).map(|launcher| vec![launcher.clone()]),
        );
        if rivals.len() < 2 {
            rivals = vec![launchers];
        }
        rivals.iter().map(|launchers| self.settle(attempt.clone(), launchers, tools)).collect()
    }

    /// The hosts' files that name the kernel's file, or else most of its kernels.
    fn launchers(&self, kernel: &str, kernels: &[String]) -> Vec<String> {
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
        let namesakes = Vec::from_iter(
            self.tree.kernel_files().into_iter().filter(|other| file_name(other) == name),
        );
        found.retain(|file| {
            namesakes.iter().all(|other| nearness(file, other) <= nearness(file, kernel))
        });
        found.sort_by_key(|file| (!is_source(file), std::cmp::Reverse(nearness(file, kernel))));
        found.truncate(MAX_CANDIDATES);
        found
    }

    fn settle(
        &mut self,
        mut attempt: Attempt,
        launchers: &[String],
        tools: &mut Tools,
    ) -> Outcome<Draft> {
        let interface = self.add_macros(&mut attempt, launchers, tools)?;
        let crossing = interface.crossing_types();
        if interface.kernels().is_empty() {
            let error = interface.errors().first().map_or("", String::as_str);
            return Ok(Draft::unsettled(
                &attempt.draft.kernel,
                format!("no kernel can be read, so a -D or another file may be missing: {error}"),
            ));
        }
        self.add_hosts(&mut attempt.draft, &crossing, launchers, tools)?;
        if attempt.draft.settings.hosts.is_empty() {
            attempt.draft.settings.hosts.extend(launchers.first().cloned());
        }
        let mut hosts = Vec::new();
        for file in attempt.draft.settings.hosts.clone() {
            hosts.push(self.read_host(&file, tools)?);
            add_new(&mut attempt.draft.include_dirs, &self.host_dirs[&file]);
        }
        let check = Check::new(CheckOptions::default().may_compare_nothing())
            .header(self.header(&attempt)?);
        let report = (!hosts.is_empty())
            .then(|| hosts.into_iter().fold(check, Check::host).predict(&Dialect::opencl()));
        let mut draft = attempt.draft;
        match report {
            Some(Ok(report)) => judge(&mut draft, &report, &interface),
            Some(Err(error)) => draft
                .comments
                .extend([error.message(), error.remedy().unwrap_or_default()].map(str::to_owned)),
            None if crossing.is_empty() && interface.errors().is_empty() => {
                draft.verdict = Verdict::SharesNothing
            }
            None => {
                let names = Vec::from_iter(crossing.iter().map(|ty| format!("`{}`", ty.names[0])));
                draft.comments.extend(
                    (!names.is_empty())
                        .then(|| format!("no host file was found for {}", names.join(", "))),
                );
                draft.comments.extend(interface.errors().first().cloned());
            }
        }
        Ok(draft)
    }

    /// Gives the kernel those macros from its hosts' strings that mend some of its errors.
    fn add_macros(
        &mut self,
        attempt: &mut Attempt,
        launchers: &[String],
        tools: &mut Tools,
    ) -> Outcome<Interface> {
        let mut interface = self.read_kernel(attempt, tools)?;
        let mut guesses: Vec<(&String, Macro)> = Vec::new();
        for launcher in launchers.iter().filter(|_| !interface.errors().is_empty()) {
            guesses.extend(
                build_macros::in_text(self.tree.text(launcher))
                    .into_iter()
                    .map(|guess| (launcher, guess)),
            );
        }
        let mut tried = BTreeSet::new();
        while !interface.errors().is_empty() {
            let undeclared = interface.errors().iter().filter_map(|error| {
                error.split("undeclared identifier '").nth(1)?.split('\'').next()
            });
            let undeclared = Vec::from_iter(undeclared);
            let namesakes = launchers.iter().flat_map(|launcher| {
                undeclared.iter().map(move |name| {
                    (launcher, Macro::FromHost((*name).to_owned(), (*name).to_owned()))
                })
            });
            let is_wanted = |(_, guess): &(&String, Macro)| matches!(guess, Macro::FromHost(name, _) if undeclared.contains(&name.as_str()));
            let (wanted, others): (Vec<_>, Vec<_>) = guesses.iter().cloned().partition(is_wanted);
            let mut all = wanted.into_iter().chain(namesakes).chain(others);
            let Some((launcher, guess)) = all.find(|guess| tried.insert(guess.clone())) else {
                break;
            };
            let mut next = attempt.clone();
            match guess {
                Macro::Literal(define) => next.draft.settings.defines.push(define),
                Macro::FromHost(name, expression) => {
                    let host = self.read_host(launcher, tools)?;
                    let Ok(value) = tools.libclang()?.host_constant(&[host], &expression) else {
                        continue;
                    };
                    add_new(&mut next.draft.settings.hosts, std::slice::from_ref(launcher));
                    next.draft.settings.host_defines.push(if name == expression {
                        name.clone()
                    } else {
                        format!("{name}={expression}")
                    });
                    next.values.push((name, value));
                }
            }
            let read = self.read_kernel(&mut next, tools)?;
            let is_mended = |error: &String| !read.errors().contains(error);
            let has_helped = read.errors().len() <= interface.errors().len()
                && interface.errors().iter().any(is_mended);
            if has_helped && read.kernels().len() >= interface.kernels().len() {
                *attempt = next;
                interface = read;
            }
        }
        Ok(interface)
    }

    /// Adds hosts until each type that crosses has a twin, or no file is left that may have one.
    fn add_hosts(
        &mut self,
        draft: &mut Draft,
        crossing: &[CrossingType],
        launchers: &[String],
        tools: &mut Tools,
    ) -> Outcome<()> {
        let mut open = Vec::from_iter(crossing);
        let mut candidates = [&draft.settings.hosts, launchers].concat();
        let mut searched = crossing.iter();
        while !open.is_empty() {
            if candidates.is_empty() {
                let Some(ty) =
                    searched.find(|ty| open.iter().any(|other| std::ptr::eq(*other, *ty)))
                else {
                    break;
                };
                candidates = self.likely_definers(ty, &draft.kernel, launchers);
                continue;
            }
            let file = candidates.remove(0);
            let Ok(host) = self.read_host(&file, tools) else { continue };
            let before = open.len();
            open.retain(|ty| !ty.names.iter().any(|name| host.declares(name)));
            if open.len() < before {
                add_new(&mut draft.settings.hosts, &[file]);
            }
        }
        Ok(())
    }

    /// The nearest file that seems to define the type, and some sources that include it. If other
    /// files are as near, nothing says which one is meant.
    fn likely_definers(
        &self,
        ty: &CrossingType,
        kernel: &str,
        launchers: &[String],
    ) -> Vec<String> {
        let own_file =
            ty.file.as_ref().zip(self.tree.root.canonicalize().ok()).and_then(|(file, root)| {
                Some(file.strip_prefix(root).ok()?.to_str()?.replace('\\', "/"))
            });
        let includers = own_file
            .as_deref()
            .map(|file| self.tree.sources_that_include(file))
            .unwrap_or_default();
        if !includers.is_empty() {
            return includers.into_iter().take(2).map(str::to_owned).collect();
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
            self.tree.sources_that_include(only).into_iter().take(2).map(str::to_owned),
        );
        files.push(only.clone());
        files
    }

    fn header(&self, attempt: &Attempt) -> Outcome<Header> {
        let header = self.file(&attempt.draft.kernel, &attempt.draft.include_dirs)?;
        let header = attempt
            .draft
            .settings
            .defines
            .iter()
            .fold(header, |header, define| header.options(&format!("-D{define}")));
        Ok(attempt.values.iter().fold(header, |header, (name, value)| header.define(name, value)))
    }

    fn file(&self, path: &str, include_dirs: &[String]) -> Outcome<Header> {
        let folders = include_dirs.iter().map(|folder| self.tree.root.join(folder));
        Ok(folders.fold(Header::read(self.tree.root.join(path))?, Header::include_dir))
    }

    fn read_kernel(&self, attempt: &mut Attempt, tools: &mut Tools) -> Outcome<Interface> {
        loop {
            let interface =
                tools.libclang()?.interface(&self.header(attempt)?, &Dialect::opencl())?;
            let folders = self.folders_with(interface.missing_includes(), &attempt.draft.kernel);
            if !add_new(&mut attempt.draft.include_dirs, &folders) {
                return Ok(interface);
            }
        }
    }

    fn read_host(&mut self, path: &str, tools: &mut Tools) -> Outcome<Host> {
        let root = &self.tree.root;
        let flags = self
            .tree
            .compile_commands()
            .map(|database| self.databases.flags(&root.join(database), &root.join(path)));
        let flags = flags.transpose()?.unwrap_or_default();
        let mut folders = self.host_dirs.get(path).cloned().unwrap_or_default();
        loop {
            let host = tools
                .hosts(&[self.file(path, &folders)?.options(&flags)], &Dialect::host())?
                .remove(0);
            if !add_new(&mut folders, &self.folders_with(host.missing_includes(), path)) {
                self.host_dirs.insert(path.to_owned(), folders);
                return Ok(host);
            }
        }
    }

    fn folders_with(&self, missing: &[String], user: &str) -> Vec<String> {
        missing.iter().filter_map(|name| self.tree.folder_with(name, user)).collect()
    }
}

fn judge(draft: &mut Draft, report: &Report, interface: &Interface) {
    let unreadable = report.all_findings().find(|finding| finding.kind == FindingKind::Input);
    let has_compared = !report.types.is_empty() || !report.coverage.constants.is_empty();
    draft.verdict = match unreadable {
        None if !report.types.is_empty()
            || (has_compared && report.coverage.unpaired.is_empty()) =>
        {
            Verdict::Ready
        }
        None if report.coverage.unpaired.is_empty() && interface.errors().is_empty() => {
            Verdict::SharesNothing
        }
        _ => Verdict::Unsettled,
    };
    let open_rules = [Rule::Unpaired, Rule::MissingInclude, Rule::SourceError].map(Some);
    let open = report.warnings.iter().filter(|warning| open_rules.contains(&warning.rule));
    for finding in unreadable
        .into_iter()
        .chain(open.filter(|_| unreadable.is_none() && draft.verdict != Verdict::SharesNothing))
    {
        draft.comments.push(format!("{finding}; {}", finding.fix));
    }
}

/// Returns whether any of `items` was new.
fn add_new(list: &mut Vec<String>, items: &[String]) -> bool {
    let before = list.len();
    for item in items {
        if !list.contains(item) {
            list.push(item.clone());
        }
    }
    list.len() > before
}
