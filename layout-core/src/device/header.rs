//! A user's header or kernel file, with the options that their own build gives it.

use std::fs::File;

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use tempfile::TempDir;

use super::build_log::numbered_from_one;
use crate::describe::read_up_to;
use crate::error::{Error, Result, error};

const MAX_BYTES: usize = 64 << 20;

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
    origin: Origin,
    include_dirs: Vec<PathBuf>,
    defines: Vec<(String, String)>,
    options: String,
}

/// Where a header came from, which decides where its `#include "x.h"` looks first.
#[derive(Clone, Debug)]
enum Origin {
    Text,
    /// A file that the compiler reads itself, by this whole path.
    File(String),
    /// The folder of a file that the compiler could not read or name.
    Folder(PathBuf),
}

/// What a log calls the line that includes an [`Origin::File`].
const INCLUDER: &str = "cl-layout";

/// A header as a driver takes it.
pub(super) struct Prepared {
    pub text: String,
    pub options: String,
    links: Option<TempDir>,
    /// What a log may say, and how the user knows it.
    renamed: Vec<(String, String)>,
}

impl Header {
    /// A header from its text. Compile errors call it `name`.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            text: text.into(),
            origin: Origin::Text,
            include_dirs: Vec::new(),
            defines: Vec::new(),
            options: String::new(),
        }
    }

    /// Reads a file in UTF-8, or in UTF-16 with a byte-order mark; other bytes may stand in its
    /// comments. `#include "x.h"` looks beside it first.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let mut file = File::open(path).map_err(|cause| Error::io(path, &cause))?;
        let bytes =
            read_up_to(&mut file, MAX_BYTES + 1).map_err(|error| error.within(path.display()))?;
        if bytes.len() > MAX_BYTES {
            return Err(error!(Io, "{}: the header is over the limit of 64 MiB", path.display())
                .help("give the file that declares the types"));
        }
        let (text, encoding, _) = encoding_rs::UTF_8.decode(&bytes);
        if text.contains('\0') {
            return Err(error!(Io, "{}: this is not text", path.display())
                .help("save it as UTF-8, or as UTF-16 with a byte-order mark"));
        }
        let whole = std::path::absolute(path).map_err(|cause| Error::io(path, &cause))?;
        let is_readable = encoding == encoding_rs::UTF_8 && path.is_file();
        let origin = match whole.to_str() {
            Some(whole) if is_readable && !whole.contains(['"', '\n']) => {
                Origin::File(whole.to_owned())
            }
            _ => Origin::Folder(path.with_file_name(".")),
        };
        Ok(Self { origin, ..Self::new(path.display().to_string(), text) })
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
        let (mut folders, mut renamed) = (self.include_dirs.clone(), Vec::new());
        text += &match &self.origin {
            Origin::Text => numbered_from_one(&self.name, &self.text),
            Origin::Folder(folder) => {
                folders.insert(0, folder.clone());
                numbered_from_one(&self.name, &self.text)
            }
            Origin::File(path) => {
                folders.extend(Path::new(path).parent().map(Path::to_owned));
                renamed.push((format!("In file included from {INCLUDER}:1:\n"), String::new()));
                renamed.push((path.clone(), self.name.clone()));
                numbered_from_one(INCLUDER, &format!("#include \"{path}\""))
            }
        };
        // Some drivers cache a build by its own text, and would miss a change in an included file.
        if text.contains("include") {
            text += &format!("\n// {:?}\n", SystemTime::now());
        }
        let options = format!("{base_options} {}", self.options).trim().to_owned();
        let mut prepared = Prepared { text, options, links: None, renamed };
        for folder in &folders {
            prepared.search(folder).map_err(|cause| Error::io(folder, &cause))?;
        }
        Ok(prepared)
    }
}

impl Prepared {
    fn search(&mut self, folder: &Path) -> std::io::Result<()> {
        let mut path = std::path::absolute(folder)?;
        if !is_plain(&path) {
            let links = self.links.take().map_or_else(TempDir::new, Ok)?;
            path =
                link(path, self.links.insert(links).path().join(self.renamed.len().to_string()))?;
            self.renamed.push((format!("{}/", path.display()), format!("{}/", folder.display())));
        }
        let quote = if is_plain(&path) { "" } else { "\"" };
        self.options += &format!(" -I {quote}{}{quote}", path.display());
        Ok(())
    }

    /// `error`, with the user's paths in place of ours.
    pub fn explain(&self, error: Error) -> Error {
        let error =
            self.renamed.iter().fold(error, |error, (ours, theirs)| error.replace(ours, theirs));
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
