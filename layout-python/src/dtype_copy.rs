//! A dtype that shares no record with another, since a user may assign to a record's names. This is
//! in Rust because every transfer needs one, and `copy.deepcopy` takes longer than a small transfer.

use numpy::npyffi::PyDataType_FIELDS;
use numpy::{PyArrayDescr, PyArrayDescrMethods};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString, PyTuple};

use crate::fingerprint;

/// `byte_order` is as for `newbyteorder`, where `|` changes nothing.
#[pyfunction]
#[pyo3(signature = (dtype, byte_order = "|"))]
pub fn copy_dtype<'py>(
    dtype: &Bound<'py, PyArrayDescr>,
    byte_order: &str,
) -> PyResult<Bound<'py, PyArrayDescr>> {
    if byte_order == "|" && !dtype.has_fields() && !dtype.has_subarray() {
        return Ok(dtype.clone());
    }
    let py = dtype.py();
    let copy = dtype.call_method1(intern!(py, "newbyteorder"), (byte_order,))?.cast_into()?;
    let records = restore_titles(&copy)?;

    if byte_order == "|" {
        fingerprint::remember(&copy, records, fingerprint::of(dtype)?);
    }
    Ok(copy)
}

/// `newbyteorder` copies at every depth, but its fields can no longer be found by their titles. This
/// gives all the records.
fn restore_titles<'py>(copy: &Bound<'py, PyArrayDescr>) -> PyResult<Vec<Bound<'py, PyArrayDescr>>> {
    let py = copy.py();
    let (mut waiting, mut records) = (vec![copy.clone()], Vec::new());
    while let Some(dtype) = waiting.pop() {
        if dtype.has_subarray() {
            waiting.push(dtype.base());
        } else if dtype.has_fields() {
            // SAFETY: a dtype that has fields holds an object there, and `dtype` is alive.
            let fields = unsafe {
                Bound::from_borrowed_ptr(py, PyDataType_FIELDS(py, dtype.as_dtype_ptr()))
            };
            let fields = fields.cast_into::<PyDict>()?;
            for field in fields.values() {
                // Its dtype, its offset and perhaps a title.
                let field = field.cast_into::<PyTuple>()?;
                waiting.push(field.get_item(0)?.cast_into()?);
                if field.len() > 2 && field.get_item(2)?.is_instance_of::<PyString>() {
                    fields.set_item(field.get_item(2)?, &field)?;
                }
            }
            records.push(dtype);
        }
    }
    Ok(records)
}
