//! A header's parts, and the files that they include by a literal name.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::build_options::{BuildOptions, Flag};
use super::header::{Header, Home, Part};
use super::includes::Include;
use super::lexer::{Item, Token, items};
use super::nvidia::has_nvidias_headers;
use super::scan::{Omit, Scan};
use crate::model::layout::Location;

/// Further includes are left to the compiler.
const MAX_BYTES: usize = 256 << 20;

#[derive(Clone)]
#[cfg_attr(feature = "run", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Files {
    /// The header's own parts come first, in order.
    pub all: Vec<SourceFile>,
    /// Every macro from outside the files, as `#define` lines.
    pub(super) definitions: String,
    /// The index of the file of each `#include` that only the compiler can follow.
    pub unfollowed: Vec<usize>,
    /// The folders of every `-I`, in order.
    pub search_path: Vec<PathBuf>,
}

#[derive(Clone)]
#[cfg_attr(feature = "run", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct SourceFile {
    pub part: Part,
    has_functions: bool,
    /// The name after each `#include`, and the index of its file if it was followed.
    includes: Vec<(Range<usize>, Option<usize>)>,
}

/// What reading the files needs, and what it has found so far.
struct Reader<'a> {
    embedded: &'a [Part],
    /// The compiler's current folder, or an empty path for ours.
    here: &'a Path,
    /// Whether the files are to stand in for the originals, functions and all.
    is_snapshot: bool,
    files: Files,
    /// Indices of the files, by their canonical paths and by their places among the embedded.
    by_path: HashMap<PathBuf, usize>,
    by_embedded: HashMap<usize, usize>,
}

impl Files {
    /// All that can declare a type. The build options, those before the header's own too, may hold
    /// `-I` and `-D`.
    pub fn read(header: &Header, base_options: &str) -> Self {
        Reader::new(Path::new(""), header, base_options, false).read()
    }

    /// As [`Self::read`], with the files that functions include too.
    pub fn snapshot(header: &Header, base_options: &str) -> Self {
        Self::snapshot_in(Path::new(""), header, base_options)
    }

    /// As [`Self::snapshot`], for a compiler that runs in the folder `here`.
    pub fn snapshot_in(here: &Path, header: &Header, base_options: &str) -> Self {
        Reader::new(here, header, base_options, true).read()
    }

    pub fn has_includes(&self) -> bool {
        self.all.iter().any(|file| !file.includes.is_empty())
    }

    /// The text of each file, and that of the macros from outside them.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.all.iter().map(|file| file.part.text.as_str()).chain([self.definitions.as_str()])
    }

    /// Those of the files that are not NVIDIA's.
    pub fn users_texts(&self) -> impl Iterator<Item = &str> {
        self.all.iter().filter(|file| !file.is_nvidias()).map(|file| file.part.text.as_str())
    }

    /// The text of each macro, and each string in one. Any may be the name of an included file.
    pub fn names_in_macros(&self) -> Vec<&str> {
        let mut names = Vec::new();

        for text in self.texts() {
            for item in items(text) {
                let Item::Directive(tokens) = item else { continue };
                let [_, Token { text: "define", .. }, _, body @ ..] = &tokens[..] else { continue };
                let (Some(first), Some(last)) = (body.first(), body.last()) else { continue };

                // A name in angle brackets is several tokens, and a `-D` may have lost its quotes.
                let whole = &text[first.start..last.span().end];
                names.extend(whole.split(['<', '>']).filter(|name| !name.is_empty()));

                names.extend(body.iter().filter_map(|token| token.string()));
            }
        }

        names
    }

    /// Whether a file asks the compiler about other files in a way that a copy would not keep.
    pub fn inspects_folders(&self) -> bool {
        let inspects =
            |text: &str| ["__has_include", "include_next"].iter().any(|word| text.contains(word));
        self.all.iter().any(|file| inspects(&file.part.text))
    }

    /// A file on the disk whose copy would have other bytes in its code.
    pub fn first_misread(&self) -> Option<&Part> {
        let mut parts = self.all.iter().map(|file| &file.part);
        parts.find(|part| part.folder().is_some() && has_undecoded_code(&part.text))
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
}

impl<'a> Reader<'a> {
    fn new(here: &'a Path, header: &'a Header, base_options: &str, is_snapshot: bool) -> Self {
        let mut options = BuildOptions::parse(base_options);
        options.append(header.options.clone());

        let mut search_path =
            Vec::from_iter(options.values(Flag::IncludeDir).map(|folder| here.join(folder)));
        search_path.extend(header.search_path());

        let mut definitions = String::new();
        for (name, value) in options.macros() {
            definitions += &format!("#define {name} {value}\n");
        }
        definitions += &header.definitions();

        let mut by_path = HashMap::new();
        for (index, part) in header.parts.iter().enumerate() {
            if let Home::File(path) = &part.home {
                by_path.extend(Path::new(path).canonicalize().map(|path| (path, index)));
            }
        }
        let all = header.parts.iter().cloned().map(SourceFile::new).collect();
        Self {
            embedded: &header.embedded,
            here,
            files: Files { all, definitions, unfollowed: Vec::new(), search_path },
            is_snapshot,
            by_path,
            by_embedded: HashMap::new(),
        }
    }

    fn read(mut self) -> Files {
        let mut index = 0;
        while index < self.files.all.len() {
            let includer = self.files.all[index].part.clone();
            let mut scan = Scan::of(&includer.text);
            self.files.all[index].has_functions = !scan.edits.is_empty();
            if self.is_snapshot {
                scan.includes.append(&mut scan.includes_in_functions);
            }
            for span in scan.includes {
                let included = self.follow(&includer.text[span.clone()], &includer);
                if included.is_none() {
                    self.files.unfollowed.push(index);
                }
                self.files.all[index].includes.push((span, included));
            }
            index += 1;
        }
        self.files
    }

    /// The index of the file that `#include` and then `written` means.
    fn follow(&mut self, written: &str, includer: &Part) -> Option<usize> {
        let include = Include::parse(written)?;
        if let Some(place) = include.among(self.embedded, includer) {
            return Some(*self.by_embedded.entry(place).or_insert_with(|| {
                self.files.all.push(SourceFile::new(self.embedded[place].clone()));
                self.files.all.len() - 1
            }));
        }
        let path = match include.on_disk(includer, self.here, &self.files.search_path) {
            None if self.is_snapshot => include.only_here(self.here, &self.files.search_path),
            path => path,
        };
        self.add(&path?)
    }

    /// The index of the file at `path`, unless the compiler would not read it as we do.
    fn add(&mut self, path: &Path) -> Option<usize> {
        let canonical = path.canonicalize().ok()?;
        if let Some(known) = self.by_path.get(&canonical) {
            return Some(*known);
        }
        let all = &mut self.files.all;
        let bytes: usize = all.iter().map(|file| file.part.text.len()).sum();
        let part = Part::read(path).ok()?;
        if !matches!(part.home, Home::File(_))
            || bytes >= MAX_BYTES
            || (self.is_snapshot && has_undecoded_code(&part.text))
        {
            return None;
        }
        self.by_path.insert(canonical, all.len());
        all.push(SourceFile::new(part));
        Some(all.len() - 1)
    }
}

/// Whether bytes that are not UTF-8 stood outside comments, where a copy would change them.
fn has_undecoded_code(text: &str) -> bool {
    let is_undecoded = |token: &Token| token.text.contains(char::REPLACEMENT_CHARACTER);
    text.contains(char::REPLACEMENT_CHARACTER)
        && items(text).iter().flat_map(Item::tokens).any(is_undecoded)
}

impl SourceFile {
    fn new(part: Part) -> Self {
        Self { part, has_functions: false, includes: Vec::new() }
    }

    /// Whether it is one of the toolkit's headers, which an `-I` has brought in.
    pub fn is_nvidias(&self) -> bool {
        self.part.folder().is_some_and(|folder| folder.ancestors().any(has_nvidias_headers))
    }

    pub(super) fn insert(&mut self, at: usize, text: &str) {
        self.part.text.insert_str(at, text);
        for (span, _) in self.includes.iter_mut().filter(|(span, _)| span.start >= at) {
            *span = span.start + text.len()..span.end + text.len();
        }
    }

    /// The text on the same lines, with less of its functions if `omit` says so. `path_of` gives the
    /// path to include for each file, and may give one for those that were not followed.
    pub fn copy(
        &self,
        omit: Option<Omit>,
        path_of: impl Fn(Option<usize>) -> Option<String>,
    ) -> String {
        let text = &self.part.text;
        let mut edits = Scan::of(text).edits;
        edits.retain(|edit| Some(edit.level) <= omit);
        edits.sort_by_key(|edit| std::cmp::Reverse(edit.level));
        let mut replacements: Vec<(Range<usize>, String)> =
            edits.into_iter().map(|edit| (edit.span, edit.text.to_owned())).collect();
        for (span, index) in &self.includes {
            replacements.extend(path_of(*index).map(|path| (span.clone(), format!("\"{path}\""))));
        }
        replacements.sort_by_key(|(span, _)| span.start);
        replacements.dedup_by_key(|(span, _)| span.start);

        let mut copy = String::new();
        let mut end = 0;
        for (span, replacement) in replacements {
            copy += &text[end..span.start];
            copy += &replacement;
            end = span.end;
        }
        copy + &text[end..]
    }
}
