//! A dtype as the library's type.

use std::collections::{BTreeMap, HashMap};

use cl_layout::describe::Description;
use cl_layout::draw;
use cl_layout::emit::{self, Options};
use cl_layout::layout::Rules;
use cl_layout::types::reachable;
use numpy::PyArrayDescr;
use pyo3::prelude::*;

use crate::dtype::to_numpy;
use crate::errors::{Failure, Result};
use crate::realign::{realigned, record_at};

#[pyclass(frozen, from_py_object, module = "cl_layout._native")]
#[derive(Clone)]
pub struct Type(pub cl_layout::Type);

#[pymethods]
impl Type {
    #[new]
    fn new(description: &str, name: &str) -> Result<Self> {
        Ok(Self(Description::parse(description, name)?.root()?.clone()))
    }

    /// The OpenCL rules place the members, but for those of the `kept` records: each a path and an
    /// alignment. Inner records take their names from `known`.
    fn realigned(&self, kept: Vec<(Vec<String>, usize)>, known: Vec<Self>) -> Result<Self> {
        Ok(Self(realigned(&self.0, &kept)?.with_names_from(&unwrapped(known))))
    }

    /// The alignment of the struct or union at each path, where there is one.
    fn alignments(&self, paths: Vec<Vec<String>>) -> Result<Vec<Option<usize>>> {
        let mut rules = Rules::default();
        let mut alignments = Vec::new();
        for path in &paths {
            let layout = record_at(&self.0, path).map(|ty| rules.layout(ty)).transpose()?;
            alignments.push(layout.map(|layout| layout.align()));
        }
        Ok(alignments)
    }

    /// Each member that C cannot call by its name, and what the declaration calls it.
    fn renamed_members(&self) -> Result<BTreeMap<String, String>> {
        let mut rules = Rules::default();
        let mut renamed = BTreeMap::new();
        for ty in reachable(std::slice::from_ref(&self.0)) {
            let layout = rules.layout(ty)?;
            for member in layout.members().iter().filter(|member| member.name != member.c_name) {
                renamed.extend(member.name.clone().zip(member.c_name.clone()));
            }
        }
        Ok(renamed)
    }

    #[getter]
    fn name(&self) -> String {
        self.0.to_string()
    }

    fn declaration(&self) -> Result<String> {
        Ok(emit::opencl_with(std::slice::from_ref(&self.0), &Options::default().portable_halves())?)
    }

    fn dtype<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArrayDescr>> {
        to_numpy(py, &emit::Dtype::of(&self.0).map_err(Failure::from)?, &mut HashMap::new())
    }

    /// As plain text, and as SVG.
    fn drawings(&self) -> Result<(String, String)> {
        let maps = draw::predicted_maps(std::slice::from_ref(&self.0))?;
        Ok((draw::text(&maps, false), draw::svg(&maps)))
    }
}

pub fn unwrapped(types: Vec<Type>) -> Vec<cl_layout::Type> {
    types.into_iter().map(|ty| ty.0).collect()
}

/// Each of `types` as it is in its layout.
pub fn with_layouts(types: &[cl_layout::Type], layouts: &[cl_layout::Layout]) -> Result<Vec<Type>> {
    types.iter().zip(layouts).map(|(ty, layout)| Ok(Type(ty.with_layout(layout)?))).collect()
}

/// Whether a member's name says that it is padding.
#[pyfunction]
pub fn is_padding(name: &str) -> bool {
    cl_layout::layout::is_padding(name)
}
