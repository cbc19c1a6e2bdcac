//! CUDA's programs and their kernels.

use std::sync::Arc;

use cl_layout::internal::cuda::{Kernel, Program};
use pyo3::prelude::*;

use crate::errors::Result;
use crate::types::{Target, Type};

#[pyclass(frozen, module = "cl_layout._native")]
pub struct CudaProgram(pub Arc<Program>);

#[pymethods]
impl CudaProgram {
    #[getter]
    fn log(&self) -> &str {
        &self.0.log
    }

    fn kernel_names(&self) -> Vec<String> {
        self.0.kernel_names()
    }

    fn kernel(&self, py: Python, name: &str) -> Result<CudaKernel> {
        Ok(CudaKernel(py.detach(|| self.0.kernel(name))?))
    }
}

#[pyclass(frozen, module = "cl_layout._native")]
pub struct CudaKernel(pub Kernel);

#[pymethods]
impl CudaKernel {
    #[getter]
    fn name(&self) -> &str {
        &self.0.name
    }

    /// Each one's type, whether that is a pointer, and whether the kernel may write through it.
    fn parameters(&self) -> Vec<(&str, bool, bool)> {
        self.0
            .parameters
            .iter()
            .map(|it| (it.spelling.as_str(), it.is_pointer, it.is_written))
            .collect()
    }

    fn value_type(&self, index: usize) -> Result<Option<Type>> {
        Ok(self.0.value_type(index)?.map(|ty| Type(ty, Target::Cuda)))
    }

    /// Whether a member of this name may be left out of a value.
    fn is_padding(&self, name: &str) -> bool {
        self.0.is_padding(name)
    }

    fn check_type(&self, index: usize, ty: &Type, row: Option<usize>) -> Result<()> {
        Ok(self.0.check_type(index, &ty.0, row)?)
    }
}
