//! A user's header or kernel file, with the options that their own build gives it.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use tempfile::TempDir;

use super::build_log::numbered_from_one;
use crate::error::{Error, Result, error};

/// OpenCL C that declares the types to check: a header, or a whole kernel file. Only the device's
/// compiler reads it.
///
/// A header is code, as a `build.rs` is. A check runs kernels that are compiled with it, and a CPU
/// device runs those inside your process.
#[derive(Clone, Debug)]
#[must_use]
pub struct Header {
    name: String,
    text: String,
    folder: Option<PathBuf>,
    include_dirs: Vec<PathBuf>,
    defines: Vec<(String, String)>,
    options: String,
}

/// A header as a driver takes it.
pub(super) struct Prepared {
    pub text: String,
    pub options: String,
    links: Option<TempDir>,
    /// Each link's path, and the folder that it stands for.
    linked: Vec<(String, String)>,
}

impl Header {
    /// A header from its text. Compile errors call it `name`.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            text: text.into(),
            folder: None,
            include_dirs: Vec::new(),
            defines: Vec::new(),
            options: String::new(),
        }
    }

    /// Reads a file in UTF-8, or in UTF-16 with a byte-order mark; other bytes may stand in its
    /// comments. It is [`in_folder`](Self::in_folder) that of the file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let bytes = std::fs::read(path).map_err(|cause| Error::io(path, &cause))?;
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        if text.contains('\0') {
            return Err(error!(Io, "{}: this is not text", path.display())
                .help("save it as UTF-8, or as UTF-16 with a byte-order mark"));
        }
        Ok(Self::new(path.display().to_string(), text).in_folder(path.with_file_name(".")))
    }

    /// Says where the text lies. `#include "x.h"` looks there first, and `#include <x.h>` last.
    pub fn in_folder(self, folder: impl Into<PathBuf>) -> Self {
        Self { folder: Some(folder.into()), ..self }
    }

    /// Adds a folder to look for included files in, as `-I` does.
    pub fn include_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.include_dirs.push(folder.into());
        self
    }

    /// Defines a macro, as `-D name=value` does.
    pub fn define(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.defines.push((name.into(), value.into()));
        self
    }

    /// Adds other build options, such as `-cl-std=CL2.0`.
    pub fn options(mut self, options: &str) -> Self {
        self.options = format!("{} {options}", self.options).trim().to_owned();
        self
    }

    /// The name that messages use.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The text, without the macros.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Drivers split their options at spaces, each with its own idea of quoting. So macros become
    /// text, and a folder with an awkward name is reached through a link.
    pub(super) fn prepare(&self, base_options: &str) -> Result<Prepared> {
        let mut text: String =
            self.defines.iter().map(|(name, value)| format!("#define {name} {value}\n")).collect();
        text += &numbered_from_one(&self.name, &self.text_with_neighbours());
        // Some drivers cache a build by its own text, and would miss a change in an included file.
        if self.text.contains("include") {
            text += &format!("\n// {:?}\n", SystemTime::now());
        }
        let options = format!("{base_options} {}", self.options).trim().to_owned();
        let mut prepared = Prepared { text, options, links: None, linked: Vec::new() };
        for folder in self.include_dirs.iter().chain(&self.folder) {
            prepared.search(folder).map_err(|cause| Error::io(folder, &cause))?;
        }
        Ok(prepared)
    }

    /// A driver gets text and no file, so it would take an included file from the current folder
    /// over the one beside the header. Those beside it are therefore given their whole path.
    fn text_with_neighbours(&self) -> String {
        let located = |line: &str| {
            let directive = line.trim_start().strip_prefix('#')?.trim_start();
            let quoted = directive.strip_prefix("include")?.trim_start().strip_prefix('"')?;
            let (name, rest) = quoted.split_once('"')?;
            let path = std::path::absolute(self.folder.as_ref()?.join(name)).ok()?;
            let whole = path.to_str().filter(|whole| path.is_file() && !whole.contains('"'))?;
            Some(format!("#include \"{whole}\"{rest}"))
        };
        let lines = self.text.split_inclusive('\n');
        lines.map(|line| located(line).unwrap_or_else(|| line.to_owned())).collect()
    }
}

impl Prepared {
    fn search(&mut self, folder: &Path) -> std::io::Result<()> {
        let mut path = std::path::absolute(folder)?;
        if !is_plain(&path) {
            let links = self.links.take().map_or_else(TempDir::new, Ok)?;
            path = link(path, self.links.insert(links).path().join(self.linked.len().to_string()))?;
            self.linked.push((format!("{}/", path.display()), format!("{}/", folder.display())));
        }
        let quote = if is_plain(&path) { "" } else { "\"" };
        self.options += &format!(" -I {quote}{}{quote}", path.display());
        Ok(())
    }

    /// `error`, with the user's folders in place of our links to them.
    pub fn explain(&self, error: Error) -> Error {
        let error =
            self.linked.iter().fold(error, |error, (link, folder)| error.replace(link, folder));
        if error.message().contains("byte order mark") {
            return error.help("save the included file as UTF-8, which is all that compilers read");
        }
        error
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
