//! Reading a project's files with libclang, and finding the include folders that each needs.

use std::collections::HashMap;

use cl_layout::internal::{HostFacts, Interface, with_option_words};
use cl_layout::{Header, Target};

use super::clues::{Clues, HostFlags};
use super::draft::{Settings, add_new};
use crate::args::{HostCompiler, kernel_dialect};
use crate::check::Databases;
use crate::failure::Outcome;
use crate::tree::paths::folder_of;
use crate::worker::Tools;

/// What serves all kernel files.
pub struct Reader {
    pub clues: Clues,
    users_dirs: Vec<String>,
    flags: HostFlags,
}

/// What one worker has learnt of the hosts.
#[derive(Default)]
pub struct Known {
    databases: Databases,
    hosts: HashMap<(String, Target), Option<ReadHost>>,
}

#[derive(Clone)]
pub struct ReadHost {
    pub facts: HostFacts,
    pub include_dirs: Vec<String>,
}

impl Reader {
    pub fn new(clues: Clues, users_dirs: &[String]) -> Self {
        Self { flags: HostFlags::of(&clues.tree), clues, users_dirs: users_dirs.to_vec() }
    }

    /// Where the text of `path` finds those of its includes that the compiler lacks.
    pub fn include_dirs(&self, path: &str, is_missing: impl Fn(&String) -> bool) -> Vec<String> {
        let tree = &self.clues.tree;
        let beside = |file: &str| tree.root.join(folder_of(file));
        let mut folders = Vec::new();

        for part in [path].into_iter().chain(tree.reach([path])) {
            for name in tree.files[part].includes.iter().filter(|name| is_missing(name)) {
                let others = self.users_dirs.iter().chain(&folders).map(|it| tree.root.join(it));
                if !others.chain([beside(part), beside(path)]).any(|it| it.join(name).is_file()) {
                    add_new(&mut folders, self.clues.folder_with(name, path));
                }
            }
        }
        folders
    }

    pub fn kernel(
        &self,
        path: &str,
        target: Target,
        settings: &Settings,
        hosts: &[HostFacts],
        tools: &mut Tools,
    ) -> Outcome<Interface> {
        let hosts = Vec::from_iter(hosts.iter().map(|facts| facts.0.clone()));
        let header = self.file(path, &settings.include_dirs)?.language(target);
        Ok(Interface::read(&tools.libclang()?, &header, &hosts, &kernel_dialect(target))?)
    }

    /// `None` for a file that cannot be read.
    pub fn host(
        &self,
        path: &str,
        target: Target,
        known: &mut Known,
        tools: &mut Tools,
    ) -> Option<ReadHost> {
        known.databases.is_quiet = true;
        let read = || self.read_host(path, target, &mut known.databases, tools).ok();
        known.hosts.entry((path.to_owned(), target)).or_insert_with(read).clone()
    }

    fn read_host(
        &self,
        path: &str,
        target: Target,
        databases: &mut Databases,
        tools: &mut Tools,
    ) -> Outcome<ReadHost> {
        let root = &self.clues.tree.root;
        let flags = match &self.flags.database {
            Some(database) => {
                databases.flags(&root.join(database), &root.join(path), None)?.swap_remove(0)
            }
            None => Vec::new(),
        };

        let (libclang, dialect) = (tools.libclang()?, HostCompiler::default().dialect(target));
        let read = |file: Header| {
            let file = with_option_words(file, flags.clone()).options(&self.flags.options);
            libclang.host(&file, &dialect).map(HostFacts)
        };

        // A parse shows only the first level of what is missing, and is slow. So the text leads.
        let tree = &self.clues.tree;
        let names = tree.reach([path]).into_iter().flat_map(|part| &tree.files[part].includes);
        let tests =
            names.map(|it| format!("#if !__has_include(<{it}>)\n#include <{it}>\n#endif\n"));
        let system = read(Header::new(path, tests.collect::<String>()))?;
        let mut include_dirs = self.include_dirs(path, |it| system.missing_includes().contains(it));

        loop {
            let facts = read(self.file(path, &include_dirs)?)?;
            let folders =
                facts.missing_includes().iter().filter_map(|it| self.clues.folder_with(it, path));
            if !add_new(&mut include_dirs, folders) {
                return Ok(ReadHost { facts, include_dirs });
            }
        }
    }

    fn file(&self, path: &str, include_dirs: &[String]) -> Outcome<Header> {
        let root = &self.clues.tree.root;
        let folders = include_dirs.iter().chain(&self.users_dirs).map(|folder| root.join(folder));
        Ok(folders.fold(Header::read(root.join(path))?, Header::include_dir))
    }
}
