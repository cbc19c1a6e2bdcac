//! Kernel files or a host's files, in a form that a worker process can be sent.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use cl_layout::Header;
use serde::{Deserialize, Serialize};

use crate::args::Preprocessing;
use crate::failure::Outcome;
use crate::input::{STDIN, is_stdin};

/// Paths are `OsString`s, which serialize also where they are not UTF-8.
#[derive(Clone, Serialize, Deserialize)]
pub struct HeaderFiles {
    files: Vec<HeaderFile>,
    include_dirs: Vec<OsString>,
    macros: Vec<(String, String)>,
}

#[derive(Clone, Serialize, Deserialize)]
enum HeaderFile {
    Path(OsString),
    /// The name and text of a pipe, which can be read only once.
    Piped(String, String),
}

impl HeaderFiles {
    pub fn read(paths: &[PathBuf], given: &Preprocessing) -> Outcome<Self> {
        Ok(Self {
            files: paths.iter().map(|path| HeaderFile::read(path)).collect::<Outcome<_>>()?,
            include_dirs: given.include_dirs.iter().map(OsString::from).collect(),
            macros: given.macros().map(|(name, value)| (name.into(), value.into())).collect(),
        })
    }

    /// Each file, without the `-I` and `-D` options.
    pub fn each(&self) -> cl_layout::Result<Vec<Header>> {
        self.files.iter().map(HeaderFile::to_header).collect()
    }

    pub fn with_preprocessing(&self, header: Header) -> Header {
        let header = self.include_dirs.iter().fold(header, Header::include_dir);
        self.macros.iter().fold(header, |header, (name, value)| header.define(name, value))
    }
}

impl HeaderFile {
    fn read(path: &Path) -> Outcome<Self> {
        let header = if is_stdin(path) {
            Header::from_reader(STDIN, std::io::stdin().lock())?
        } else {
            Header::read(path)?
        };
        // `/dev/stdin` may be a file here, but it is another in the worker.
        let is_file = !is_stdin(path)
            && path.is_file()
            && !["/dev/stdin", "/dev/fd"].iter().any(|own| path.starts_with(own));
        Ok(if is_file {
            Self::Path(path.into())
        } else {
            Self::Piped(header.name().to_owned(), header.text().to_owned())
        })
    }

    fn to_header(&self) -> cl_layout::Result<Header> {
        match self {
            Self::Path(path) => Header::read(path),
            Self::Piped(name, text) => Ok(Header::new(name, text).include_dir(".")),
        }
    }
}
