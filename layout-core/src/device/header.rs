//! A user's header or kernel file, with the options that their own build gives it.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::build_log::numbered_from_one;
use crate::error::{Error, Result, error};

/// OpenCL C that declares the types to check: a header, or a whole kernel file. Only the device's
/// compiler reads it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Header {
    name: String,
    text: String,
    include_dirs: Vec<PathBuf>,
    defines: Vec<(String, String)>,
    options: String,
}

/// A header as a driver takes it.
pub(super) struct Prepared {
    pub text: String,
    pub options: String,
    _links: Option<TempDir>,
}

impl Header {
    /// A header from its text. Compile errors call it `name`.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            text: text.into(),
            include_dirs: Vec::new(),
            defines: Vec::new(),
            options: String::new(),
        }
    }

    /// Reads a file in UTF-8, or in UTF-16 with a byte-order mark; other bytes may stand in its
    /// comments. `#include` looks beside it first.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let bytes = std::fs::read(path).map_err(|cause| Error::io(path, &cause))?;
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        if text.contains('\0') {
            return Err(error!(Io, "{}: this is not text", path.display())
                .help("save it as UTF-8, or as UTF-16 with a byte-order mark"));
        }
        let folder =
            path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        Ok(Self::new(path.display().to_string(), text).include_dir(folder))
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
        text += &numbered_from_one(&self.name, &self.text);
        let (mut options, mut links) = (format!("{base_options} {}", self.options), None);
        for (index, folder) in self.include_dirs.iter().enumerate() {
            let io_error = |cause: std::io::Error| Error::io(folder, &cause);
            let mut folder = std::path::absolute(folder).map_err(io_error)?;
            if !is_plain(&folder) {
                let parent = match links.take() {
                    Some(parent) => parent,
                    None => TempDir::new().map_err(io_error)?,
                };
                folder = link(folder, links.insert(parent).path().join(index.to_string()))
                    .map_err(io_error)?;
            }
            options += &if is_plain(&folder) {
                format!(" -I {}", folder.display())
            } else {
                format!(" -I \"{}\"", folder.display())
            };
        }
        // Some drivers cache a build by its own text, and would miss a change in an included file.
        if self.text.contains("include") {
            text += &format!("\n// {:?}\n", SystemTime::now());
        }
        Ok(Prepared { text, options: options.trim().to_owned(), _links: links })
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
