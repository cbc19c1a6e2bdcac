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
    name: String,
    text: String,
    folder: OsString,
    include_dirs: Vec<OsString>,
    macros: Vec<(String, String)>,
}

impl HeaderFile {
    pub fn read(path: &Path, given: &Preprocessing) -> Outcome<Self> {
        let header = Header::read(path)?;
        Ok(Self {
            name: header.name().to_owned(),
            text: header.text().to_owned(),
            folder: path.with_file_name(".").into(),
            include_dirs: given.include_dirs.iter().map(OsString::from).collect(),
            macros: given.macros().map(|(name, value)| (name.into(), value.into())).collect(),
        })
    }

    pub fn to_header(&self) -> Header {
        let header = Header::new(&self.name, &self.text).in_folder(&self.folder);
        let header = self.include_dirs.iter().fold(header, Header::include_dir);
        self.macros.iter().fold(header, |header, (name, value)| header.define(name, value))
    }
}
