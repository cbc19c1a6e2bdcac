//! A worker's side of `init`: the table for one kernel file.

use std::collections::BTreeSet;
use std::path::Path;

use cl_layout::Target;
use cl_layout::internal::HostFacts;

use super::clues::Clues;
use super::draft::{Draft, Settings};
use super::hosts::Search;
use super::reader::{Known, Reader};
use crate::failure::Outcome;
use crate::tree::Tree;
use crate::tree::paths::Kind;
use crate::worker::Tools;

pub struct Drafter {
    reader: Reader,
    known: Known,
}

impl Drafter {
    pub fn new(root: &Path, include_dirs: &[String]) -> Self {
        Self {
            reader: Reader::new(Clues::of(Tree::read(root)), include_dirs),
            known: Known::default(),
        }
    }

    /// Several, for several strings, or if several hosts have their own copies of the kernel's types.
    pub fn draft(&mut self, kernel: &str, tools: &mut Tools) -> Outcome<Vec<Draft>> {
        let (reader, clues) = (&self.reader, &self.reader.clues);
        let Some(file) = clues.tree.files.get(kernel) else { return Ok(Vec::new()) };
        let launches = |part: &str| clues.tree.files[part].launches_kernels;
        if file.kind == Kind::Kernel(Target::Cuda)
            && clues.tree.reach([kernel]).into_iter().any(launches)
        {
            return Ok(vec![Draft::left_out(kernel, "it launches its own kernels")]);
        }

        let (launchers, foreign): (Vec<&str>, Vec<&str>) = clues
            .launchers(kernel)
            .into_iter()
            .partition(|it| Kind::of(it) != Some(Kind::OtherLanguage));

        let target = match file.kind {
            Kind::Kernel(target) => target,
            Kind::OtherLanguage => {
                return Ok(vec![Draft::left_out(kernel, "it is not in C or C++")]);
            }
            _ => Target::OpenCl,
        };
        let settings = Settings::default();
        let mut search = Search { reader, known: &mut self.known, tools, kernel, target, settings };
        if !matches!(file.kind, Kind::Kernel(_)) {
            return Ok(of_strings(search, &launchers));
        }

        search.settings.include_dirs = reader.include_dirs(kernel, |_| true);
        let mut drafts = of_file(search, &launchers)?;
        for draft in drafts.iter_mut().filter(|draft| draft.settings.hosts.is_empty()) {
            draft.obstacle = Some(match foreign.first() {
                Some(host) => format!("its host, {host}, is not in C or C++"),
                None => "no host file was found".to_owned(),
            });
        }
        Ok(drafts)
    }
}

fn of_file(mut search: Search, launchers: &[&str]) -> Outcome<Vec<Draft>> {
    let (clues, kernel) = (&search.reader.clues, search.kernel);
    let builders = clues.builders(kernel);

    let mut crossing = Vec::new();
    if clues.may_share_types(kernel) {
        let hosts = launchers.iter().chain(&builders).filter_map(|path| search.read(path));
        let hosts: Vec<HostFacts> = hosts.collect();
        let interface =
            search.reader.kernel(kernel, search.target, &search.settings, &hosts, search.tools)?;
        crossing = interface.crossing_types();
    }

    let names = Vec::from_iter(crossing.iter().flat_map(|ty| &ty.names));
    let has_own_copy =
        |path: &&&str| names.iter().any(|name| clues.definers(name).any(|it| it == **path));
    let mut rivals =
        Vec::from_iter(launchers.iter().filter(has_own_copy).map(std::slice::from_ref));
    if rivals.len() < 2 {
        rivals = vec![launchers];
    }

    let start = search.settings.clone();
    let each = rivals.into_iter().map(|launchers| {
        search.settings = start.clone();
        search.add(launchers.iter().copied());
        search.add_hosts_of_types(&crossing, launchers);
        if !search.settings.hosts.is_empty() {
            search.add_setters();
            search.add(builders.iter().copied());
        }
        Draft { kernel: kernel.to_owned(), settings: search.settings.clone(), obstacle: None }
    });
    Ok(each.collect())
}

/// For a host's file whose variables hold kernels.
fn of_strings(mut search: Search, launchers: &[&str]) -> Vec<Draft> {
    let kernel = search.kernel;
    let heads = search.reader.clues.tree.files[kernel].heads.iter();
    let heads = heads.filter(|head| head.target == Target::OpenCl);
    let variables = BTreeSet::from_iter(heads.filter_map(|head| head.variable.clone()));
    if variables.is_empty() {
        return vec![Draft::left_out(kernel, "no variable holds its kernels' source")];
    }

    search.add([kernel].into_iter().chain(launchers.iter().copied()));
    search.add_setters();
    let each = variables.into_iter().map(|variable| Draft {
        kernel: kernel.to_owned(),
        settings: Settings { variable: Some(variable), ..search.settings.clone() },
        obstacle: None,
    });
    each.collect()
}
