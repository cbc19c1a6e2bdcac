//! A user's header as a driver takes it.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::compiler::DeclaringText;
use crate::error::{Error, Result, error};
use crate::scratch::ScratchFolder;
use crate::source::{Files, Header, Home, Omit, numbered_from_one};

/// What a log calls the line that includes a file of the header.
const INCLUDER: &str = "cl-layout";

/// What a snapshot includes in place of a file that only the compiler could find.
pub(super) const NOT_FOLLOWED: &str = "cl_layout_not_followed";

/// Drivers split their options at spaces, each with its own idea of quoting. So macros become
/// text, and a folder with an awkward name is reached through a link.
pub(super) struct Prepared {
    name: String,
    text: String,
    options: String,
    /// Holds links, and copies of files.
    scratch: Option<ScratchFolder>,
    /// What a log may say, and how the user knows it.
    renamed: Vec<(String, String)>,
}

impl Prepared {
    /// The header as it is. The compiler reads its files.
    pub fn new(header: &Header, base_options: &str) -> Result<Self> {
        if !header.embedded.is_empty() {
            return Self::reduced(
                header,
                base_options,
                &Files::snapshot(header, base_options),
                None,
            );
        }
        let mut prepared = Self::empty(header, base_options);
        for part in &header.parts {
            match &part.home {
                Home::File(path) => {
                    prepared.renamed.push((path.clone(), part.name.clone()));
                    prepared.include(path);
                }
                Home::Memory | Home::Folder(_) => {
                    prepared.text += &numbered_from_one(&part.name, &part.text)
                }
            }
        }
        prepared.finish(&header.search_path())
    }

    /// Copies of the header's files, with less of their functions if `omit` says so.
    pub fn reduced(
        header: &Header,
        base_options: &str,
        files: &Files,
        omit: Option<Omit>,
    ) -> Result<Self> {
        let prepared = Self::copies(header, base_options, files, omit, None)?;
        // A copy is not beside the files that its original is.
        let beside = files.unfollowed.iter().filter_map(|&index| files.all[index].part.folder());
        let mut folders = Vec::from_iter(beside);
        folders.dedup();
        folders.extend(header.search_path());
        prepared.finish(&folders)
    }

    /// Just the text of `files`, whatever is on the disk by now. If the compiler reaches an
    /// `#include` that was not followed, its log has [`NOT_FOLLOWED`].
    pub fn snapshot(
        header: &Header,
        base_options: &str,
        files: &Files,
        omit: Option<Omit>,
    ) -> Result<Self> {
        if let Some(part) = files.first_misread() {
            return Err(error!(
                Build,
                "{} has bytes that are not UTF-8 outside its comments", part.name
            )
            .help("save it as UTF-8, or write those bytes as escapes such as `\\xe9`"));
        }
        if files.has_includes() {
            return Self::copies(header, base_options, files, omit, Some(NOT_FOLLOWED));
        }
        // This needs no folder, and a driver's cache knows it again.
        let mut prepared = Self::empty(header, base_options);
        for (part, file) in header.parts.iter().zip(&files.all) {
            prepared.text += &numbered_from_one(&part.name, &file.copy(omit, |_| None));
        }
        Ok(prepared)
    }

    fn copies(
        header: &Header,
        base_options: &str,
        files: &Files,
        omit: Option<Omit>,
        unfollowed: Option<&str>,
    ) -> Result<Self> {
        let mut prepared = Self::empty(header, base_options);
        let folder = prepared.scratch()?;
        let copy_of = |index: usize| folder.join(format!("{index}.h")).display().to_string();
        let path_of = |index: Option<usize>| index.map(copy_of).or(unfollowed.map(str::to_owned));
        for (index, file) in files.all.iter().enumerate() {
            let text = file.copy(omit, path_of);
            let is_own_part = index < header.parts.len();
            if is_own_part && !matches!(file.part.home, Home::File(_)) {
                prepared.text += &numbered_from_one(&file.part.name, &text);
                continue;
            }
            let copy = copy_of(index);
            std::fs::write(&copy, text).map_err(|cause| Error::io(Path::new(&copy), cause))?;
            if is_own_part {
                prepared.include(&copy);
            }
            prepared.renamed.push((copy, file.part.name.clone()));
        }
        Ok(prepared)
    }

    /// The same after `declarations`, which its macros then cannot change.
    pub fn after(mut self, declarations: &str) -> Self {
        self.text.insert_str(0, declarations);
        self
    }

    fn empty(header: &Header, base_options: &str) -> Self {
        Self {
            name: header.name().to_owned(),
            text: header.definitions(),
            options: format!("{base_options} {}", header.options).trim().to_owned(),
            scratch: None,
            renamed: vec![(format!("In file included from {INCLUDER}:1:\n"), String::new())],
        }
    }

    fn include(&mut self, path: &str) {
        self.text += &numbered_from_one(INCLUDER, &format!("#include \"{path}\""));
    }

    fn finish(mut self, folders: &[PathBuf]) -> Result<Self> {
        // Some drivers cache a build by its own text, and would miss a change in an included file.
        if self.text.contains("include") {
            self.text += &format!("\n// {:?}\n", SystemTime::now());
        }
        folders.iter().try_for_each(|folder| self.search(folder))?;
        Ok(self)
    }

    fn scratch(&mut self) -> Result<PathBuf> {
        let scratch = self.scratch.take().map_or_else(ScratchFolder::new, Ok).map_err(|cause| {
            Error::io(&std::env::temp_dir(), cause)
                .help("set TMPDIR to a folder that can be written")
        })?;
        Ok(self.scratch.insert(scratch).path().to_owned())
    }

    fn search(&mut self, folder: &Path) -> Result<()> {
        let failure = |cause| Error::io(folder, cause);
        let mut path = std::path::absolute(folder).map_err(failure)?;
        if !is_plain(&path) {
            path = link(path, self.scratch()?.join(self.renamed.len().to_string()))
                .map_err(failure)?;
            self.renamed.push((format!("{}/", path.display()), format!("{}/", folder.display())));
        }
        let quote = if is_plain(&path) { "" } else { "\"" };
        self.options += &format!(" -I {quote}{}{quote}", path.display());
        Ok(())
    }

    pub fn unit(&self) -> DeclaringText<'_> {
        DeclaringText { text: &self.text, options: &self.options, name: &self.name }
    }

    pub fn with_users_paths(&self, log: &str) -> String {
        self.renamed.iter().fold(log.to_owned(), |log, (ours, theirs)| log.replace(ours, theirs))
    }

    /// `error`, with the user's paths in place of ours.
    pub fn explain(&self, error: Error) -> Error {
        let message = self.with_users_paths(error.message());
        let error = error.with_message(message);
        match error.build_log().map(|log| self.with_users_paths(log)) {
            Some(log) if log.contains("byte order mark") => error
                .with_build_log(log)
                .help("save the included file as UTF-8, which is all that compilers read"),
            Some(log) => error.with_build_log(log),
            None => error,
        }
    }
}

fn is_plain(path: &Path) -> bool {
    path.to_str().is_some_and(|path| {
        path.chars().all(|c| c.is_ascii_alphanumeric() || "/\\:._-+".contains(c))
    })
}

#[cfg(unix)]
fn link(folder: PathBuf, link: PathBuf) -> std::io::Result<PathBuf> {
    std::os::unix::fs::symlink(folder, &link).map(|()| link)
}

/// Links need privileges here, so the name is left to the driver's quoting.
#[cfg(not(unix))]
fn link(folder: PathBuf, _: PathBuf) -> std::io::Result<PathBuf> {
    Ok(folder)
}
