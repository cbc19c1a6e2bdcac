//! Which file an `#include` means.

use std::path::{Component, Path, PathBuf};

use super::header::Part;

/// What follows `#include`, if it is a file's name.
#[derive(Clone, Copy)]
pub(super) struct Include<'a> {
    name: &'a str,
    is_quoted: bool,
}

impl<'a> Include<'a> {
    pub fn parse(written: &'a str) -> Option<Self> {
        let between = |open, close| written.strip_prefix(open)?.strip_suffix(close);
        let quoted = between('"', '"');
        Some(Self { name: quoted.or_else(|| between('<', '>'))?, is_quoted: quoted.is_some() })
    }

    /// The index of the text among `embedded`, whose names count as paths.
    pub fn among(self, embedded: &[Part], includer: &Part) -> Option<usize> {
        let position = |path: &Path| {
            let wanted = without_dots(path);
            embedded.iter().rposition(|part| without_dots(Path::new(&part.name)) == wanted)
        };
        let beside = self.is_quoted.then(|| position(&self.beside(includer))).flatten();
        beside.or_else(|| position(Path::new(self.name)))
    }

    /// The file, by a path that the user would know. `None` if there is none, or drivers disagree.
    pub fn on_disk(self, includer: &Part, here: &Path, search_path: &[PathBuf]) -> Option<PathBuf> {
        let beside = self.beside(includer);
        if self.is_quoted && includer.folder().is_some() && beside.is_file() {
            return Some(beside);
        }
        let found = self.in_folders(search_path)?;
        // Only some drivers look in the current folder first.
        let here = here.join(self.name).canonicalize();
        let is_ambiguous = here.is_ok_and(|here| found.canonicalize().ok() != Some(here));
        let relative = std::env::current_dir()
            .ok()
            .and_then(|here| Some(found.strip_prefix(here).ok()?.to_owned()));
        (!is_ambiguous).then(|| relative.unwrap_or(found))
    }

    /// The file by an absolute path or in the current folder, if no other folder has one.
    pub fn only_here(self, here: &Path, search_path: &[PathBuf]) -> Option<PathBuf> {
        let path = here.join(self.name);
        (path.is_file() && self.in_folders(search_path).is_none()).then_some(path)
    }

    fn in_folders(self, folders: &[PathBuf]) -> Option<PathBuf> {
        folders.iter().map(|folder| folder.join(self.name)).find(|path| path.is_file())
    }

    fn beside(self, includer: &Part) -> PathBuf {
        Path::new(&includer.name).with_file_name("").join(self.name)
    }
}

/// `a/c` for `./a/b/../c`, without a look at the disk.
fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if plain.file_name().is_some() => drop(plain.pop()),
            _ => plain.push(component),
        }
    }
    plain
}
