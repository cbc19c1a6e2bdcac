//! A kernel's or a host's file, in a form that a worker process can be sent.

use std::ffi::OsString;
use std::path::Path;

use cl_layout::Header;
use serde::{Deserialize, Serialize};

use crate::failure::Outcome;
use crate::input::{STDIN, is_stdin};

#[derive(Clone, Serialize, Deserialize)]
pub enum HeaderFile {
    Path(OsString),
    /// The name and text of a pipe, which can be read only once.
    Piped(String, String),
}

impl HeaderFile {
    pub fn read(path: &Path) -> Outcome<Self> {
        let header = if is_stdin(path) {
            Header::from_reader(STDIN, std::io::stdin().lock())?
        } else {
            Header::read(path)?
        };

        // `/dev/stdin` may be a file here, but it is another in the worker.
        let is_own = ["-", "/dev/stdin", "/dev/fd"].iter().any(|own| path.starts_with(own));
        if path.is_file() && !is_own {
            return Ok(Self::Path(path.into()));
        }
        Ok(Self::Piped(header.name().to_owned(), header.text().to_owned()))
    }

    pub fn to_header(&self) -> Outcome<Header> {
        match self {
            Self::Path(path) => Ok(Header::read(path)?),
            Self::Piped(name, text) => Ok(Header::new(name, text).include_dir(".")),
        }
    }
}
