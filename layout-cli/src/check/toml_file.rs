//! A user's TOML file, and errors that point into it.

use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use crate::failure::{Failure, Outcome};
use crate::input::read_text;

const MAX_MIB: u64 = 64;

pub struct TomlFile {
    pub path: PathBuf,
    pub text: String,
}

impl TomlFile {
    pub fn read(path: &Path) -> Outcome<Self> {
        let text = read_text(path, MAX_MIB).map_err(|cause| Failure::io(path, &cause))?;
        Ok(Self { path: path.to_owned(), text })
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    pub fn parse<T: DeserializeOwned>(&self, remedy: &str) -> Outcome<T> {
        toml::from_str(&self.text)
            .map_err(|cause| self.failure(cause.message(), cause.span(), remedy))
    }

    pub fn failure(&self, message: &str, span: Option<Range<usize>>, remedy: &str) -> Box<Failure> {
        Failure::at(message, Some(remedy), &self.path.to_string_lossy(), &self.text, span)
    }

    /// The file and the line of a byte.
    pub fn place(&self, offset: usize) -> String {
        let line = 1 + self.text.bytes().take(offset).filter(|byte| *byte == b'\n').count();
        format!("{}:{line}", self.path.display())
    }
}
