//! Page-locked memory that was allocated for one dtype, so that its gaps are known to be padding.

use numpy::{PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::dtypes::Dtype;
use crate::fingerprint::{self, Fingerprint};

/// numpy makes an array of bytes from it, and keeps it as the last `base` of each view.
#[pyclass(frozen, module = "cl_layout._native")]
pub struct PinnedMemory {
    pub start: usize,
    len: usize,
    pub dtype: Fingerprint,
    _owner: Py<PyAny>,
}

#[pymethods]
impl PinnedMemory {
    /// `owner` keeps the `len` bytes at `start` alive.
    #[new]
    fn new(start: usize, len: usize, dtype: &Dtype, owner: Py<PyAny>) -> PyResult<Self> {
        Ok(Self { start, len, dtype: fingerprint::of(dtype)?, _owner: owner })
    }

    #[getter]
    fn __array_interface__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let interface = PyDict::new(py);
        interface.set_item("shape", (self.len,))?;
        interface.set_item("typestr", "|u1")?;
        interface.set_item("data", (self.start, false))?;
        interface.set_item("version", 3)?;
        Ok(interface)
    }
}

/// The memory of `array`, if it is such.
pub fn memory_of<'py>(array: &Bound<'py, PyUntypedArray>) -> Option<Bound<'py, PinnedMemory>> {
    let mut view = array.clone();

    loop {
        // SAFETY: the array is alive, and holds its base, if it has one.
        let base = unsafe {
            Bound::from_borrowed_ptr_or_opt(view.py(), (*view.as_array_ptr()).fields.base)
        }?;
        match base.cast_into::<PyUntypedArray>() {
            Ok(array) => view = array,
            Err(other) => return other.into_inner().cast_into().ok(),
        }
    }
}
