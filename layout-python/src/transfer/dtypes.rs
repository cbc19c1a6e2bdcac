//! What planning asks of numpy's dtypes.

use std::ops::Range;

use numpy::{PyArrayDescr, PyArrayDescrMethods};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::types::Type;

pub type Dtype<'py> = Bound<'py, PyArrayDescr>;

#[derive(Clone)]
pub struct Field<'py> {
    pub name: String,
    pub dtype: Dtype<'py>,
    pub offset: usize,
}

/// So many items, at even steps within a record.
#[derive(Clone, Copy)]
pub struct Repeat {
    pub len: usize,
    pub step: usize,
}

impl Field<'_> {
    pub fn bytes(&self) -> Range<usize> {
        self.offset..self.offset + self.dtype.itemsize()
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.offset.max(other.offset) < self.bytes().end.min(other.bytes().end)
    }
}

/// Anything but a record has none.
pub fn fields<'py>(dtype: &Dtype<'py>) -> PyResult<Vec<Field<'py>>> {
    let mut fields = Vec::new();
    for name in dtype.names().unwrap_or_default() {
        let (dtype, offset) = dtype.get_field(&name)?;
        fields.push(Field { name, dtype, offset });
    }
    Ok(fields)
}

/// What is left without the axes of sub-arrays, which may nest, and those axes.
pub fn unfolded<'py>(dtype: &Dtype<'py>) -> (Dtype<'py>, Vec<Repeat>) {
    let (mut item, mut axes) = (dtype.clone(), Vec::new());

    while item.has_subarray() {
        let mut step = item.itemsize();
        for len in item.shape() {
            step /= len.max(1);
            axes.push(Repeat { len, step });
        }
        item = item.base();
    }
    (item, axes)
}

/// For one of pyopencl's vectors, the dtype of a lane and the axis of all.
pub fn lanes<'py>(dtype: &Dtype<'py>) -> PyResult<Option<(Dtype<'py>, Repeat)>> {
    if !dtype.has_fields() || dtype.get_field("s1").is_err() {
        return Ok(None);
    }

    let row = dtype.py().import("cl_layout._dtypes")?.call_method1("vector_as_row", (dtype,))?;
    let Ok(row) = row.cast_into::<PyArrayDescr>() else { return Ok(None) };
    let (lane, axes) = unfolded(&row);
    Ok(axes.first().map(|axis| (lane, *axis)))
}

/// Whether rows of it can stand for vectors. Those of text or of complex numbers cannot.
pub fn can_be_lane(dtype: &Dtype) -> bool {
    b"biufO".contains(&dtype.kind())
}

/// numpy's own `isnative` does not look into sub-arrays.
pub fn is_native(dtype: &Dtype) -> PyResult<bool> {
    let (item, _) = unfolded(dtype);
    for field in fields(&item)? {
        if !is_native(&field.dtype)? {
            return Ok(false);
        }
    }
    Ok(item.is_native_byteorder() != Some(false))
}

pub fn repeated<'py>(item: &Dtype<'py>, axes: &[Repeat]) -> PyResult<Dtype<'py>> {
    let shape = PyTuple::new(item.py(), axes.iter().map(|axis| axis.len))?;
    PyArrayDescr::new(item.py(), (item, shape))
}

pub fn record<'py>(py: Python<'py>, fields: &[Field<'py>], size: usize) -> PyResult<Dtype<'py>> {
    let parts = PyDict::new(py);
    parts.set_item("names", Vec::from_iter(fields.iter().map(|field| &field.name)))?;
    parts.set_item("formats", Vec::from_iter(fields.iter().map(|field| &field.dtype)))?;
    parts.set_item("offsets", Vec::from_iter(fields.iter().map(|field| field.offset)))?;
    parts.set_item("itemsize", size)?;
    PyArrayDescr::new(py, parts)
}

/// The type with just the dtype's own layout.
pub fn stated(dtype: &Dtype) -> PyResult<cl_layout::Type> {
    let ty = dtype.py().import("cl_layout._dtypes")?.call_method1("stated", (dtype,))?;
    Ok(ty.cast::<Type>()?.get().0.clone())
}
