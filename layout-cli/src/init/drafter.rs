//! A worker's side of `init`: the table for one kernel file.

use std::collections::HashMap;
use std::path::Path;

use cl_layout::internal::InRun;
use cl_layout::internal::{HostFacts, Interface, with_option_words};
use cl_layout::{Check, CheckOptions, Header, Report, Target};

use super::draft::{Draft, Readiness};
use super::tree::{Tree, file_name, is_kernel, target_of};
use crate::args::{HostCompiler, kernel_dialect};
use crate::check::{Databases, report_of};
use crate::failure::Outcome;
use crate::worker::Tools;

pub struct Drafter {
    pub(super) tree: Tree,
    /// The language of the kernel file at hand.
    target: Target,
    databases: Databases,
    /// The include folders that each host's file has turned out to need.
    host_dirs: HashMap<String, Vec<String>>,
}

#[derive(Clone)]
pub(super) struct Attempt {
    pub draft: Draft,
    /// The values of the draft's `host_defines`.
    pub values: Vec<(String, String)>,
}

impl Drafter {
    pub fn new(root: &Path) -> Self {
        let mut databases = Databases::default();
        databases.is_quiet = true;
        Self {
            tree: Tree::read(root),
            target: Target::default(),
            databases,
            host_dirs: HashMap::new(),
        }
    }

    /// Several drafts, if several hosts have their own copies of the kernel's types.
    pub fn draft(&mut self, kernel: &str, tools: &mut Tools) -> Outcome<Vec<Draft>> {
        let mut attempt = Attempt {
            draft: Draft { kernel: kernel.to_owned(), ..Draft::default() },
            values: Vec::new(),
        };
        let target = target_of(kernel);
        self.target = target;
        let interface = self.reveal_kernels(&mut attempt, tools)?;
        let is_included = self
            .tree
            .includers(kernel)
            .iter()
            .any(|other| is_kernel(other) && target_of(other) == target);
        let is_named_by_host = !self.tree.mentions(file_name(kernel)).is_empty();
        let has_kernel = !interface.kernels().is_empty();
        let keyword = if target == Target::Cuda { "__global__" } else { "kernel" };
        let may_have_kernel = has_kernel
            || (!interface.errors().is_empty()
                && self.tree.text(kernel).to_lowercase().contains(keyword));
        // Types that no other kernel file includes may be joined to a kernel at run time.
        let may_matter = self.hidden_kernel(kernel, &interface).is_some()
            || (target == Target::OpenCl && !interface.crossing_types().is_empty());
        if !may_have_kernel && !is_included && may_matter {
            let reason = "no kernel can be read in it, and no kernel file includes it: give a table the -D that it needs, or list it in `header` before the file that it is joined to";
            return Ok(vec![Draft::unsettled(kernel, reason.to_owned())]);
        }
        if !may_have_kernel
            || (is_included && !is_named_by_host && !(has_kernel && interface.errors().is_empty()))
        {
            return Ok(vec![Draft { readiness: Readiness::Fragment, ..attempt.draft }]);
        }
        if let Some(used) = self.tree.used_in_place_of(kernel, interface.kernels()) {
            let reason =
                format!("it seems unused: no file names it, and {used} has the same kernels");
            return Ok(vec![Draft::unsettled(kernel, reason)]);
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
        let each = rivals.iter().map(|launchers| self.settle(attempt.clone(), launchers, tools));
        let mut drafts = each.collect::<Outcome<Vec<_>>>()?;
        drafts.dedup_by(|a, b| a.settings == b.settings);
        Ok(drafts)
    }

    fn settle(
        &mut self,
        mut attempt: Attempt,
        launchers: &[String],
        tools: &mut Tools,
    ) -> Outcome<Draft> {
        attempt.draft.settings.hosts.extend(launchers.first().cloned());
        let interface = self.add_macros(&mut attempt, launchers, tools)?;
        let crossing = interface.crossing_types();
        if interface.kernels().is_empty() {
            let error = interface.errors().first().map_or("", String::as_str);
            let reason =
                format!("no kernel can be read, so a -D or another file may be missing: {error}");
            return Ok(Draft::unsettled(&attempt.draft.kernel, reason));
        }
        self.add_hosts(&mut attempt.draft, &crossing, launchers, tools);
        let for_types = attempt.draft.settings.hosts.clone();
        self.add_callers(&mut attempt.draft, &interface, launchers, tools);
        // A further host may make a type's name ambiguous.
        if attempt.draft.settings.hosts != for_types && self.trial(&mut attempt, tools).is_err() {
            attempt.draft.settings.hosts = for_types;
        }
        // One compiler sees both sides of a launch with `<<<`, though with other macros.
        let text = self.tree.text(&attempt.draft.kernel);
        let is_its_own_host = text.contains("<<<");
        if is_its_own_host
            && attempt.draft.settings.hosts.is_empty()
            && !crossing.is_empty()
            && text.contains("__CUDA_ARCH__")
        {
            attempt.draft.settings.hosts.push(attempt.draft.kernel.clone());
        }
        if attempt.draft.settings.hosts.is_empty() {
            if is_its_own_host || (crossing.is_empty() && interface.errors().is_empty()) {
                attempt.draft.readiness = Readiness::SharesNothing;
                attempt.draft.has_unpaired = !crossing.is_empty();
            }
            let comment = if is_its_own_host {
                "it is its own host"
            } else {
                "no host file was found for it"
            };
            attempt.draft.comments.push(comment.to_owned());
            return Ok(attempt.draft);
        }
        match self.trial(&mut attempt, tools) {
            Ok(report) => {
                let report = self.add_tested_macros(&mut attempt, report, launchers, tools)?;
                let report = self.add_hosts_of_constants(&mut attempt, report, &interface, tools);
                attempt.draft.take_trial(&report, &interface);
            }
            Err(failure) => attempt.draft.comments.push(failure.message),
        }
        let draft = &mut attempt.draft;
        if let Some(name) = self.hidden_kernel(&draft.kernel, &interface) {
            let comment = format!(
                "the kernel `{name}` of {} is not compiled; a -D may be missing",
                draft.kernel
            );
            draft.comments.push(comment);
        }
        Ok(attempt.draft)
    }

    /// Runs the check that the draft's table would.
    pub(super) fn trial(&mut self, attempt: &mut Attempt, tools: &mut Tools) -> Outcome<Report> {
        let header = self.header(attempt)?;
        let draft = &mut attempt.draft;
        let options = CheckOptions::from(InRun { may_compare_nothing: true, ..InRun::default() });
        let options =
            draft.pairs.iter().fold(options, |options, (host, kernel)| options.pair(host, kernel));
        let mut check = Check::new(options).header(header);
        for file in &draft.settings.hosts {
            check = check.host(self.read_host(file, tools)?.0);
            add_new(&mut draft.include_dirs, &self.host_dirs[file]);
        }
        report_of(check.predict(&kernel_dialect(self.target)))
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

    pub(super) fn read_kernel(
        &self,
        attempt: &mut Attempt,
        tools: &mut Tools,
    ) -> Outcome<Interface> {
        loop {
            let interface = Interface::read(
                &tools.libclang()?,
                &self.header(attempt)?,
                &kernel_dialect(self.target),
            )?;
            let folders = self.folders_with(interface.missing_includes(), &attempt.draft.kernel);
            if !add_new(&mut attempt.draft.include_dirs, &folders) {
                return Ok(interface);
            }
        }
    }

    pub(super) fn read_host(&mut self, path: &str, tools: &mut Tools) -> Outcome<HostFacts> {
        let root = &self.tree.root;
        let flags = match self.tree.compile_commands() {
            Some(database) => self.databases.flags(&root.join(database), &root.join(path))?,
            None => Vec::new(),
        };

        let mut folders = self.host_dirs.get(path).cloned().unwrap_or_default();
        loop {
            let file = with_option_words(self.file(path, &folders)?, flags.clone())
                .options(&self.tree.host_options());
            let dialect = HostCompiler::default().dialect(self.target);
            let host = HostFacts(tools.hosts(&[file], &dialect)?.remove(0));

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

/// Returns whether any of `items` was new.
pub(super) fn add_new(list: &mut Vec<String>, items: &[String]) -> bool {
    let before = list.len();
    for item in items {
        if !list.contains(item) {
            list.push(item.clone());
        }
    }
    list.len() > before
}
