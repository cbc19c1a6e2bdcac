//! A dtype as the library's type.

use std::collections::{BTreeMap, HashMap};

use cl_layout::describe::Description;
use cl_layout::draw;
use cl_layout::emit::{self, Options, Padding};
use cl_layout::internal::Dtype;
use cl_layout::layout::Rules;
use cl_layout::types::reachable;
use numpy::PyArrayDescr;
use pyo3::prelude::*;

use crate::dtype::to_numpy;
use crate::errors::{Failure, Result};
use crate::realign::{realigned, record_at};

#[pyclass(frozen, from_py_object, module = "cl_layout._native")]
#[derive(Clone)]
pub struct Type(pub cl_layout::Type, pub Target);

/// The language in which a type has its dtype's layout.
#[pyclass(eq, frozen, hash, from_py_object, module = "cl_layout._native")]
#[derive(Clone, Copy, PartialEq, Hash)]
pub enum Target {
    OpenCl,
    Cuda,
}

impl From<Target> for cl_layout::Target {
    fn from(target: Target) -> Self {
        match target {
            Target::OpenCl => Self::OpenCl,
            Target::Cuda => Self::Cuda,
        }
    }
}

impl Type {
    fn rules(&self) -> Rules {
        Rules::new(self.1.into())
    }
}

#[pymethods]
impl Type {
    #[new]
    fn new(description: &str, name: &str, target: Target) -> Result<Self> {
        Ok(Self(Description::parse_for(target.into(), description, name)?.root()?.clone(), target))
    }

    #[getter]
    fn target(&self) -> Target {
        self.1
    }

    /// The target's rules place the members, but for those of the `kept` records: each a path and an
    /// alignment. Inner records take their names from `known`.
    fn realigned(&self, kept: Vec<(Vec<String>, usize)>, known: Vec<Self>) -> Result<Self> {
        Ok(Self(
            realigned(&self.0, &kept, self.rules())?.with_names_from(&unwrapped(known)),
            self.1,
        ))
    }

    /// The alignment of the struct or union at each path, where there is one.
    fn alignments(&self, paths: Vec<Vec<String>>) -> Result<Vec<Option<usize>>> {
        let mut rules = self.rules();
        let mut alignments = Vec::new();
        for path in &paths {
            let layout = record_at(&self.0, path).map(|ty| rules.layout(ty)).transpose()?;
            alignments.push(layout.map(|layout| layout.align()));
        }
        Ok(alignments)
    }

    /// Each member that C cannot call by its name, and what the declaration calls it.
    fn renamed_members(&self) -> Result<BTreeMap<String, String>> {
        let mut rules = self.rules();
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
        let types = std::slice::from_ref(&self.0);
        Ok(match self.1 {
            Target::OpenCl => emit::opencl_with(types, &Options::default().portable_halves()),
            Target::Cuda => emit::cuda(types, Padding::Minimal),
        }?)
    }

    fn dtype<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArrayDescr>> {
        let stated = match self.1 {
            Target::OpenCl => Ok(self.0.clone()),
            Target::Cuda => {
                self.rules().layout(&self.0).and_then(|layout| self.0.with_layout(&layout))
            }
        };
        let dtype = stated.and_then(|ty| Dtype::of(&ty)).map_err(Failure::from)?;
        to_numpy(py, &dtype, self.1, &mut HashMap::new())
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
    types
        .iter()
        .zip(layouts)
        .map(|(ty, layout)| Ok(Type(ty.with_layout(layout)?, Target::OpenCl)))
        .collect()
}

/// Whether a member's name says that it is padding.
#[pyfunction]
pub fn is_padding(name: &str) -> bool {
    cl_layout::internal::is_padding(name)
}
