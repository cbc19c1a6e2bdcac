//! The header to check against, in a form that a worker process can be sent.

use std::ffi::OsString;
use std::path::Path;

use cl_layout::Header;
use serde::{Deserialize, Serialize};

use crate::args::Preprocessing;
use crate::failure::Outcome;

/// Paths are `OsString`s, which serialize also where they are not UTF-8.
#[derive(Clone, Serialize, Deserialize)]
pub struct HeaderFile {
    path: OsString,
    /// For a pipe, which can be read only once.
    text: String,
    include_dirs: Vec<OsString>,
    macros: Vec<(String, String)>,
}

impl HeaderFile {
    pub fn read(path: &Path, given: &Preprocessing) -> Outcome<Self> {
        Ok(Self {
            path: path.into(),
            text: Header::read(path)?.text().to_owned(),
            include_dirs: given.include_dirs.iter().map(OsString::from).collect(),
            macros: given.macros().map(|(name, value)| (name.into(), value.into())).collect(),
        })
    }

    pub fn to_header(&self) -> cl_layout::Result<Header> {
        let path = Path::new(&self.path);
        let header = if path.is_file() {
            Header::read(path)?
        } else {
            Header::new(path.display().to_string(), &self.text)
        };
        let header = self.include_dirs.iter().fold(header, Header::include_dir);
        Ok(self.macros.iter().fold(header, |header, (name, value)| header.define(name, value)))
    }
}
