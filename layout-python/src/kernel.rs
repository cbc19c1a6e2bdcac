//! An OpenCL kernel, and what its parameters take.

use std::sync::{Mutex, MutexGuard, PoisonError};

use cl_layout::Program;
use pyo3::prelude::*;
use pyo3::sync::MutexExt;

use crate::errors::Result;
use crate::types::{Target, Type};

#[pyclass(frozen, module = "cl_layout._native")]
pub struct Kernel {
    kernel: Mutex<cl_layout::Kernel>,
    #[pyo3(get)]
    name: String,
}

impl Kernel {
    pub fn new(program: &Program, name: String) -> Result<Self> {
        Ok(Self { kernel: Mutex::new(program.kernel(&name)?), name })
    }

    /// Other threads run while this one waits.
    pub fn lock(&self, py: Python) -> MutexGuard<'_, cl_layout::Kernel> {
        self.kernel.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner)
    }

    /// For questions that may take a build.
    fn detached<T: Send>(&self, py: Python, ask: impl FnOnce(&cl_layout::Kernel) -> T + Send) -> T {
        let kernel = &*self.lock(py);
        py.detach(|| ask(kernel))
    }
}

/// From the `int_ptr` of one of pyopencl's objects.
pub fn handle(address: usize) -> *mut std::ffi::c_void {
    std::ptr::with_exposed_provenance_mut(address)
}

#[pymethods]
impl Kernel {
    #[getter]
    fn handle(&self, py: Python) -> usize {
        self.lock(py).cl_kernel().expose_provenance()
    }

    /// The same function, for another of the driver's kernels, with arguments of its own.
    fn with_handle(&self, py: Python, own: usize) -> Result<Self> {
        // SAFETY: the caller holds pyopencl's kernel.
        let kernel = self.detached(py, |kernel| unsafe { kernel.with_foreign(handle(own)) })?;
        Ok(Self { kernel: Mutex::new(kernel), name: self.name.clone() })
    }

    /// Each as it is declared, and whether it takes a value.
    fn parameters(&self, py: Python) -> Vec<(String, bool)> {
        self.lock(py).declarations()
    }

    fn value_type(&self, py: Python, index: usize) -> Result<Option<Type>> {
        let ty = self.detached(py, |kernel| kernel.value_type(index))?;
        Ok(ty.map(|ty| Type(ty, Target::OpenCl)))
    }

    /// Whether a member of this name may be left out of a value.
    fn is_padding(&self, py: Python, name: &str) -> bool {
        self.lock(py).is_padding(name)
    }

    fn check_type(&self, py: Python, index: usize, ty: &Type, row: Option<usize>) -> Result<()> {
        Ok(self.detached(py, |kernel| kernel.check_foreign_type(index, &ty.0, row))?)
    }
}
