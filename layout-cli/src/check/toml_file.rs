//! A user's TOML file, and errors that point into it.

use std::ops::Range;
use std::path::Path;

use serde::de::DeserializeOwned;

use crate::failure::{Failure, Outcome};

pub struct TomlFile {
    name: String,
    text: String,
}

impl TomlFile {
    pub fn read(path: &Path) -> Outcome<Self> {
        let bytes = std::fs::read(path).map_err(|cause| Failure::io(path, &cause))?;
        let text = encoding_rs::UTF_8.decode(&bytes).0.into_owned();

        Ok(Self { name: path.display().to_string(), text })
    }

    pub fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }

    pub fn parse<T: DeserializeOwned>(&self, remedy: &str) -> Outcome<T> {
        toml::from_str(&self.text)
            .map_err(|cause| self.failure(cause.message(), cause.span(), remedy))
    }

    pub fn failure(&self, message: &str, span: Option<Range<usize>>, remedy: &str) -> Box<Failure> {
        Failure::at(message, Some(remedy), &self.name, &self.text, span)
    }

    /// The file and the line of a byte.
    pub fn place(&self, offset: usize) -> String {
        let line = 1 + self.text.bytes().take(offset).filter(|byte| *byte == b'\n').count();
        format!("{}:{line}", self.name)
    }
}
