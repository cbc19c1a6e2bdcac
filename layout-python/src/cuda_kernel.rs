//! CUDA's programs and their kernels.

use std::sync::Arc;

use cl_layout::internal::cuda::{Kernel, Program, Signature, Variable};
use pyo3::prelude::*;

use crate::errors::Result;
use crate::types::{Target, Type};

#[pyclass(frozen, module = "cl_layout._native")]
pub struct CudaProgram(pub Arc<Program>);

#[pymethods]
impl CudaProgram {
    #[getter]
    fn log(&self) -> &str {
        self.0.log()
    }

    fn kernel_names(&self) -> Vec<String> {
        self.0.kernel_names()
    }

    fn kernel(&self, py: Python, name: &str) -> Result<CudaKernel> {
        Ok(CudaKernel(py.detach(|| self.0.kernel(name))?))
    }

    /// A variable's address, the type of its elements, and its shape.
    fn variable(&self, py: Python, name: &str) -> Result<(u64, Type, Vec<usize>)> {
        let Variable { address, element, shape } = py.detach(|| self.0.variable(name))?;
        Ok((address, Type(element, Target::Cuda), shape))
    }
}

#[pyclass(frozen, module = "cl_layout._native")]
pub struct CudaKernel(pub Kernel);

#[pymethods]
impl CudaKernel {
    fn signature(&self) -> CudaSignature {
        CudaSignature(self.0.signature.clone())
    }
}

#[pyclass(frozen, module = "cl_layout._native")]
pub struct CudaSignature(Arc<Signature>);

#[pymethods]
impl CudaSignature {
    /// The kernel's.
    #[getter]
    fn name(&self) -> &str {
        &self.0.kernel
    }

    /// For each, the fields of `Parameter` in `cuda/_arguments.py`.
    fn parameters(&self) -> Vec<(String, &str, bool, bool)> {
        let each = self.0.parameters();
        each.map(|it| (it.to_string(), &*it.ty.bare_type, it.ty.is_pointer, it.ty.is_written))
            .collect()
    }

    fn of_member(&self, py: Python, index: usize, path: &str) -> Result<Self> {
        Ok(Self(Arc::new(py.detach(|| self.0.of_member(index, path))?)))
    }

    fn check_address(&self, bytes: &[u8]) -> Result<()> {
        Ok(self.0.check_address(bytes)?)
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
