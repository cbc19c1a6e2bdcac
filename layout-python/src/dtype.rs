//! A type as numpy's dtype.

use std::collections::HashMap;
use std::sync::Arc;

use cl_layout::internal::Dtype;
use numpy::PyArrayDescr;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyTuple};

use crate::types::Target;

/// `made` has the dtypes so far, so that a record that many others hold is made once.
pub fn to_numpy<'py>(
    py: Python<'py>,
    dtype: &Arc<Dtype>,
    target: Target,
    made: &mut HashMap<*const Dtype, Bound<'py, PyArrayDescr>>,
) -> PyResult<Bound<'py, PyArrayDescr>> {
    if let Some(known) = made.get(&Arc::as_ptr(dtype)) {
        return Ok(known.clone());
    }
    let result = match &**dtype {
        Dtype::Text(text) => PyArrayDescr::new(py, text),
        // Those records are pyopencl's.
        Dtype::Lanes(lanes, ty) if target == Target::Cuda => {
            PyArrayDescr::new(py, (ty, lanes.len()))
        }
        Dtype::Lanes(lanes, ty) => {
            let fields = PyList::empty(py);
            for (title, name) in lanes {
                match title {
                    Some(title) => fields.append(((title, name), ty))?,
                    None => fields.append((name, ty))?,
                }
            }
            PyArrayDescr::new(py, fields)
        }
        Dtype::Array(element, shape) => {
            PyArrayDescr::new(py, (to_numpy(py, element, target, made)?, PyTuple::new(py, shape)?))
        }
        Dtype::Record { names, formats, offsets, itemsize } => {
            let formats = formats.iter().map(|format| to_numpy(py, format, target, made));
            let parts = PyDict::new(py);
            parts.set_item("names", names)?;
            parts.set_item("formats", formats.collect::<PyResult<Vec<_>>>()?)?;
            parts.set_item("offsets", offsets)?;
            parts.set_item("itemsize", itemsize)?;
            PyArrayDescr::new(py, parts)
        }
    }?;
    Ok(made.entry(Arc::as_ptr(dtype)).or_insert(result).clone())
}
