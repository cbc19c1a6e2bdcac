//! A user's OpenCL C or CUDA.

use std::path::PathBuf;

use cl_layout::Header;
use cl_layout::clang::{Declarations, Dialect, LibClang};
use pyo3::prelude::*;

use crate::errors::Result;
use crate::types::{Target, Type};

/// The text itself, or its file.
#[derive(FromPyObject)]
enum Origin {
    Text(String),
    File(PathBuf),
}

#[pyclass(frozen, module = "cl_layout._native")]
pub struct Source(pub Header);

#[pymethods]
impl Source {
    #[new]
    fn new(
        origin: Origin,
        include_dirs: Vec<PathBuf>,
        defines: Vec<(String, String)>,
        options: &str,
    ) -> Result<Self> {
        let header = match origin {
            Origin::Text(text) => Header::new("<source>", text),
            Origin::File(path) => Header::read(path)?,
        };
        let header = include_dirs.into_iter().fold(header, Header::include_dir);
        let header =
            defines.into_iter().fold(header, |header, (name, value)| header.define(name, value));
        Ok(Self(header.options(options)))
    }

    /// Its types in OpenCL C as libclang predicts them, and notes on those that were left out or changed.
    fn types(&self, py: Python) -> Result<(Vec<Type>, Vec<String>)> {
        py.detach(|| {
            self.0.require_language(cl_layout::Target::OpenCl)?;
            let declarations = LibClang::load()?.read(&self.0, &Dialect::opencl(), &[])?;
            declarations.require_no_errors()?;
            types_of(&declarations, Target::OpenCl)
        })
    }
}

pub fn types_of(declarations: &Declarations, target: Target) -> Result<(Vec<Type>, Vec<String>)> {
    let (types, mut notes) = declarations.to_types(&[])?;
    notes.extend(declarations.warnings().iter().map(ToString::to_string));
    Ok((types.into_iter().map(|ty| Type(ty, target)).collect(), notes))
}
