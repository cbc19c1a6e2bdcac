//! A dtype as the library's type.

use cl_layout::describe::Description;
use cl_layout::emit::{self, Options};
use pyo3::prelude::*;

use crate::errors::Result;

#[pyclass(frozen, from_py_object, module = "cl_layout._native")]
#[derive(Clone)]
pub struct Type(pub cl_layout::Type);

#[pymethods]
impl Type {
    /// With `realign`, the OpenCL rules place the members. Inner records take their names from `known`.
    #[new]
    fn new(description: &str, name: &str, realign: bool, known: Vec<Self>) -> Result<Self> {
        let description = Description::parse(description, name)?;
        let description = if realign { description.realigned()? } else { description };
        Ok(Self(description.root()?.with_names_from(&unwrapped(known))))
    }

    #[getter]
    fn name(&self) -> String {
        self.0.to_string()
    }

    fn declaration(&self) -> Result<String> {
        Ok(emit::opencl_with(std::slice::from_ref(&self.0), &Options::default().portable_halves())?)
    }

    /// A Python expression for its dtype, in terms of `np`.
    fn expression(&self) -> Result<String> {
        Ok(emit::python(std::slice::from_ref(&self.0))?)
    }

    fn drawings(&self) -> Result<(String, String)> {
        Ok(cl_layout_cli::drawings(&self.0)?)
    }
}

pub fn unwrapped(types: Vec<Type>) -> Vec<cl_layout::Type> {
    types.into_iter().map(|ty| ty.0).collect()
}

/// Each of `types` as it is in its layout.
pub fn with_layouts(types: &[cl_layout::Type], layouts: &[cl_layout::Layout]) -> Result<Vec<Type>> {
    types.iter().zip(layouts).map(|(ty, layout)| Ok(Type(ty.with_layout(layout)?))).collect()
}
