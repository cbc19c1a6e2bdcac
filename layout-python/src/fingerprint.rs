//! A dtype as the key of a cache. The dtype itself is no good: its names can be assigned, and its
//! equality ignores metadata. This is in Rust because every transfer needs it.

use cl_layout::types::MAX_NESTING;
use numpy::{PyArrayDescr, PyArrayDescrMethods};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString, PyTuple};

/// No valid type is this deep, so a fingerprint that stops here is never found in a cache.
const MAX_DEPTH: usize = 8 * MAX_NESTING;

/// Bytes that two dtypes share only if they mean the same to this package.
#[pyfunction]
pub fn fingerprint<'py>(dtype: &Bound<'py, PyArrayDescr>) -> PyResult<Bound<'py, PyBytes>> {
    Ok(PyBytes::new(dtype.py(), &of(dtype)?))
}

pub fn of(dtype: &Bound<PyArrayDescr>) -> PyResult<Vec<u8>> {
    let mut fingerprint = Fingerprint(Vec::with_capacity(512));
    fingerprint.dtype(dtype, 0)?;
    Ok(fingerprint.0)
}

struct Fingerprint(Vec<u8>);

impl Fingerprint {
    fn dtype(&mut self, dtype: &Bound<PyArrayDescr>, depth: usize) -> PyResult<()> {
        if depth > MAX_DEPTH {
            return Ok(());
        }
        self.number(dtype.itemsize());
        if dtype.has_subarray() {
            self.0.push(b'[');
            self.number(dtype.ndim());
            dtype.shape().into_iter().for_each(|len| self.number(len));
            return self.dtype(&dtype.base(), depth + 1);
        }
        if dtype.has_fields() {
            return self.record(dtype, depth);
        }
        self.0.extend_from_slice(&[dtype.kind(), dtype.byteorder()]);
        if matches!(dtype.kind(), b'M' | b'm') {
            self.text(&dtype.getattr(intern!(dtype.py(), "str"))?)?;
        }
        Ok(())
    }

    fn record(&mut self, dtype: &Bound<PyArrayDescr>, depth: usize) -> PyResult<()> {
        let py = dtype.py();
        let metadata = dtype.getattr(intern!(py, "metadata"))?;
        if !metadata.is_none() {
            self.0.push(b'#');
            self.text(&metadata.call_method1(intern!(py, "get"), (intern!(py, "cl_layout"),))?)?;
        }
        let fields = dtype.getattr(intern!(py, "fields"))?;
        let names = dtype.getattr(intern!(py, "names"))?.cast_into::<PyTuple>()?;
        self.0.push(b'{');
        self.number(names.len());
        for name in names {
            // Its dtype, its offset and perhaps a title.
            let field = fields.get_item(&name)?.cast_into::<PyTuple>()?;
            self.text(&name)?;
            self.number(field.get_item(1)?.extract()?);
            self.number(field.len());
            if field.len() > 2 {
                self.text(&field.get_item(2)?)?;
            }
            self.dtype(field.get_item(0)?.cast()?, depth + 1)?;
        }
        Ok(())
    }

    fn number(&mut self, number: usize) {
        self.0.extend_from_slice(&number.to_ne_bytes());
    }

    fn text(&mut self, object: &Bound<PyAny>) -> PyResult<()> {
        self.0.push(object.is_instance_of::<PyString>().into());
        let text = object.str()?;
        let text = text.to_string_lossy();
        self.number(text.len());
        self.0.extend_from_slice(text.as_bytes());
        Ok(())
    }
}
