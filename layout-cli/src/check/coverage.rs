//! Coverage from the kernels' side: what a project has, and no table checks.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use cl_layout::internal::{Unchecked, of_no_check, unchecked};
use cl_layout::report::Finding;
use cl_layout::{Report, Target};

use crate::args::CheckInput;
use crate::failure::Outcome;
use crate::tree::{File, Head, Tree};

/// The files of a tree that a config's checks read as kernels.
pub struct Reach<'a> {
    tree: &'a Tree,
    /// With whether the check has a host.
    of_each: Vec<(BTreeSet<&'a str>, bool)>,
    pub all: BTreeSet<&'a str>,
    kernel_files: Vec<&'a str>,
    /// What the checks read as hosts.
    hosts: BTreeSet<&'a str>,
}

impl<'a> Reach<'a> {
    pub fn new(tree: &'a Tree, inputs: &[&CheckInput]) -> Self {
        let reach = |files: &[PathBuf]| {
            let paths = Vec::from_iter(files.iter().filter_map(|file| tree.path_of(file)));
            tree.reach(paths.iter().map(String::as_str))
        };
        let of_each = Vec::from_iter(inputs.iter().map(|input| {
            let mut files = reach(&input.headers);
            if input.header_variable.is_some() {
                let holds_it = |head: &Head| head.variable == input.header_variable;
                let hosts = reach(&input.hosts).into_iter();
                files.extend(hosts.filter(|path| tree.files[*path].heads.iter().any(holds_it)));
            }
            (files, !input.hosts.is_empty())
        }));

        let all = of_each.iter().flat_map(|(files, _)| files).copied().collect();
        let hosts = BTreeSet::from_iter(inputs.iter().flat_map(|input| input.hosts.clone()));
        let hosts = reach(&Vec::from_iter(hosts));
        Self { tree, of_each, all, kernel_files: tree.kernel_files(), hosts }
    }

    /// The names that an unchecked file has for other kernels than the checked ones.
    pub fn names_elsewhere(&self) -> HashSet<String> {
        let checked = Vec::from_iter(self.all.iter().flat_map(|path| self.heads(path)));
        let names: HashSet<_> = checked.iter().map(|head| (&head.name, head.target)).collect();
        let texts: HashSet<_> = checked.iter().map(|head| &head.text).collect();

        let others = self.kernel_files.iter().filter(|path| !self.all.contains(*path));
        let others = others.flat_map(|path| self.heads(path));
        let rivals =
            others.filter(|it| names.contains(&(&it.name, it.target)) && !texts.contains(&it.text));
        rivals.map(|head| head.name.clone()).collect()
    }

    /// The findings, from the `outcomes` of the checks. The first of those gets the counts. Each file
    /// `without_host` has the pattern that has found it none.
    pub fn report<'h>(
        &self,
        outcomes: &mut [Outcome<Vec<Report>>],
        without_host: impl Iterator<Item = &'h (PathBuf, String)>,
    ) -> Report {
        let mut compiled: HashMap<&str, HashSet<&String>> = HashMap::new();
        let mut checked: HashSet<&str> = HashSet::new();
        for ((files, has_hosts), reports) in self.of_each.iter().zip(&*outcomes) {
            for report in reports.iter().flatten() {
                checked.extend(files);
                // A check without a host does not list them.
                for path in files.iter().filter(|_| *has_hosts) {
                    compiled.entry(path).or_default().extend(&report.coverage.kernels);
                }
            }
        }

        let (mut findings, mut told) = (Vec::new(), HashSet::new());
        for (file, hosts) in without_host {
            let path = self.tree.path_of(file).unwrap_or_else(|| file.display().to_string());
            if !self.all.contains(&*path) && told.insert(path.clone()) {
                findings.push(self.finding(Unchecked::WithoutHost(hosts), &path, 0));
            }
        }
        for path in &self.kernel_files {
            match compiled.get(path) {
                Some(names) => findings.extend(self.hidden_kernels(path, names)),
                _ if self.all.contains(path) || told.contains(*path) => {}
                _ => findings.push(self.unchecked_file(path)),
            }
        }
        if !self.hosts.is_empty() {
            let all = self.tree.setters(Target::OpenCl).chain(self.tree.setters(Target::Cuda));
            let others = all.filter(|path| !self.hosts.contains(path));
            findings.extend(others.map(|path| self.finding(Unchecked::Host, path, 0)));
        }
        for (path, cause) in &self.tree.unreadable {
            findings.push(self.finding(Unchecked::Unreadable(cause), path, 0));
        }

        let checked = self.kernel_files.iter().filter(|path| checked.contains(*path)).count();
        if let Some(first) = outcomes.iter_mut().flatten().flatten().next() {
            first.coverage.kernel_files = self.kernel_files.len();
            first.coverage.kernel_files_checked = checked;
        }
        of_no_check(findings)
    }

    /// CUDA's templates are compiled only where they are used.
    fn hidden_kernels(&self, path: &str, compiled: &HashSet<&String>) -> Vec<Finding> {
        let plain = self.heads(path).iter().filter(|it| it.target == Target::OpenCl);
        let hidden = plain.filter(|it| !it.is_named_by_macro && !compiled.contains(&it.name));
        let finding =
            |it: &Head| self.finding(Unchecked::Kernel(&it.name, &it.text), path, it.offset);
        hidden.map(finding).collect()
    }

    fn unchecked_file(&self, path: &str) -> Finding {
        // One compiler sees both sides of such a launch, so a change of parameters is no doubt.
        let File { heads, launches_kernels, .. } = &self.tree.files[path];
        let texts = heads.iter().map(|it| if *launches_kernels { &*it.name } else { &*it.text });
        let evidence = Vec::from_iter(BTreeSet::from_iter(texts)).join("; ");
        self.finding(Unchecked::File(&evidence), path, heads.first().map_or(0, |it| it.offset))
    }

    fn heads(&self, path: &str) -> &'a [Head] {
        &self.tree.files[path].heads
    }

    fn finding(&self, what: Unchecked, path: &str, offset: usize) -> Finding {
        let text = self.tree.files.get(path).map_or("", |file| &file.text);
        let earlier = text[..offset].matches('\n').count();
        let line = (earlier + 1, text.lines().nth(earlier).unwrap_or_default());
        unchecked(what, &self.tree.root.join(path).to_string_lossy(), line)
    }
}
