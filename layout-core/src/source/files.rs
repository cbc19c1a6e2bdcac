//! A header's parts, and the files that they include by a literal name.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::header::{Header, Home, Part};
use super::scan::{Omit, Scan};
use crate::layout::Location;

/// Further includes are left to the compiler.
const MAX_BYTES: usize = 256 << 20;

pub(crate) struct Files {
    /// The header's own parts come first, in order.
    pub all: Vec<SourceFile>,
    /// Every macro from outside the files, as `#define` lines.
    pub(super) definitions: String,
    /// The index of the file of each `#include` that only the compiler can follow.
    pub unfollowed: Vec<usize>,
}

pub(crate) struct SourceFile {
    pub part: Part,
    has_functions: bool,
    /// The name after each `#include` that was followed, and the index of its file.
    includes: Vec<(Range<usize>, usize)>,
}

impl Files {
    /// The build options, those before the header's own too, may hold `-I` and `-D`.
    pub fn read(header: &Header, base_options: &str) -> Self {
        let options = &format!("{base_options} {}", header.options);
        let mut search_path: Vec<PathBuf> = values_of("-I", options).map(PathBuf::from).collect();
        search_path.extend(header.search_path());
        let defined = values_of("-D", options).map(|define| define.replacen('=', " ", 1));
        let definitions = defined.map(|define| format!("#define {define}\n")).collect::<String>()
            + &header.definitions();
        let mut files = Self { all: Vec::new(), definitions, unfollowed: Vec::new() };
        let mut indices = HashMap::new();
        for part in &header.parts {
            if let Home::File(path) = &part.home {
                indices.extend(Path::new(path).canonicalize().map(|path| (path, files.all.len())));
            }
            files.all.push(SourceFile::new(part.clone()));
        }
        let mut index = 0;
        while index < files.all.len() {
            files.follow_includes(index, &search_path, &mut indices);
            index += 1;
        }
        files
    }

    pub fn has_functions(&self) -> bool {
        self.all.iter().any(|file| file.has_functions)
    }

    /// A line that a compiler has named, with its text if the file was read.
    pub fn location(&self, name: &str, line: usize) -> Arc<Location> {
        let canonical = |name: &str| Path::new(name).canonicalize().ok();
        let path = canonical(name);
        let mut parts = self.all.iter().map(|file| &file.part);
        match parts
            .find(|part| part.name == name || (path.is_some() && canonical(&part.name) == path))
        {
            Some(part) => {
                let text = part.text.lines().nth(line.saturating_sub(1));
                Location::new(&part.name, line, text.unwrap_or_default())
            }
            None => Location::new(name, line, ""),
        }
    }

    fn follow_includes(
        &mut self,
        index: usize,
        search_path: &[PathBuf],
        indices: &mut HashMap<PathBuf, usize>,
    ) {
        let includer = self.all[index].part.clone();
        let scan = Scan::of(&includer.text);
        self.all[index].has_functions = !scan.edits.is_empty();
        for span in scan.includes {
            let path = find(&includer.text[span.clone()], &includer, search_path);
            match path.and_then(|path| self.add(&path, indices)) {
                Some(included) => self.all[index].includes.push((span, included)),
                None => self.unfollowed.push(index),
            }
        }
    }

    /// The index of the file at `path`, unless the compiler would not read it as we do.
    fn add(&mut self, path: &Path, indices: &mut HashMap<PathBuf, usize>) -> Option<usize> {
        let canonical = path.canonicalize().ok()?;
        if let Some(known) = indices.get(&canonical) {
            return Some(*known);
        }
        let bytes: usize = self.all.iter().map(|file| file.part.text.len()).sum();
        let part = Part::read(path)
            .ok()
            .filter(|part| matches!(part.home, Home::File(_)) && bytes < MAX_BYTES)?;
        indices.insert(canonical, self.all.len());
        self.all.push(SourceFile::new(part));
        Some(self.all.len() - 1)
    }
}

impl SourceFile {
    fn new(part: Part) -> Self {
        Self { part, has_functions: false, includes: Vec::new() }
    }

    /// The text with less of its functions, on the same lines. It includes `copy_of` each file.
    pub fn reduced(&self, omit: Omit, copy_of: impl Fn(usize) -> String) -> String {
        let text = &self.part.text;
        let mut edits = Scan::of(text).edits;
        edits.retain(|edit| edit.level <= omit);
        edits.sort_by_key(|edit| std::cmp::Reverse(edit.level));
        let mut replacements: Vec<(Range<usize>, String)> =
            edits.into_iter().map(|edit| (edit.span, edit.text.to_owned())).collect();
        let includes = self.includes.iter();
        replacements.extend(
            includes.map(|(span, index)| (span.clone(), format!("\"{}\"", copy_of(*index)))),
        );
        replacements.sort_by_key(|(span, _)| span.start);
        replacements.dedup_by_key(|(span, _)| span.start);

        let mut reduced = String::new();
        let mut end = 0;
        for (span, replacement) in replacements {
            reduced += &text[end..span.start];
            reduced += &replacement;
            end = span.end;
        }
        reduced + &text[end..]
    }
}

/// The file that `#include` and then `written` means, by a path that the user would know.
fn find(written: &str, includer: &Part, search_path: &[PathBuf]) -> Option<PathBuf> {
    let between = |open, close| written.strip_prefix(open)?.strip_suffix(close);
    let quoted = between('"', '"');
    let name = quoted.or_else(|| between('<', '>'))?;
    let beside = Path::new(&includer.name).with_file_name("").join(name);
    if quoted.is_some() && includer.folder().is_some() && beside.is_file() {
        return Some(beside);
    }
    let found = search_path.iter().map(|folder| folder.join(name)).find(|path| path.is_file())?;
    // Only some drivers look in the current folder first.
    let is_ambiguous =
        Path::new(name).canonicalize().is_ok_and(|here| found.canonicalize().ok() != Some(here));
    let relative = std::env::current_dir()
        .ok()
        .and_then(|here| Some(found.strip_prefix(here).ok()?.to_owned()));
    (!is_ambiguous).then(|| relative.unwrap_or(found))
}

/// The value of each `-Xvalue` or `-X value` among `options`.
fn values_of<'a>(flag: &'a str, options: &'a str) -> impl Iterator<Item = &'a str> {
    let mut words = options.split_whitespace();
    std::iter::from_fn(move || match words.find_map(|word| word.strip_prefix(flag))? {
        "" => words.next(),
        value => Some(value),
    })
}
