//! What a kernel's parameters are known to take, on both targets. An argument like one that has
//! passed its checks in `_parameters.py` is taken without a call into Python.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cl_layout::Layout;
use cl_layout::types::Scalar;
use numpy::{PyArrayDescr, PyArrayDescrMethods};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList, PyTuple, PyType};

use crate::errors::{Failure, Result};
use crate::fingerprint::{self, Fingerprint};
use crate::numbers::bytes_of;
use crate::types::Type;

/// The part of a launch that is a target's own.
pub trait Backend {
    /// An argument that has passed, as the driver is to get it.
    type Argument;

    /// For bytes that have the parameter's layout.
    fn value(layout: &Layout, bytes: Bytes) -> Self::Argument;

    /// For an array in C's order whose elements fit. `None` leaves it to Python.
    fn array(
        &self,
        array: &Bound<PyAny>,
        earlier: &Bound<PyList>,
    ) -> PyResult<Option<Self::Argument>>;

    /// For anything else. `None` leaves it to Python.
    fn other(
        &self,
        argument: &Bound<PyAny>,
        known: Option<&KnownArrays>,
    ) -> PyResult<Option<Self::Argument>>;

    /// From what Python's converter has returned.
    fn converted(converted: &Bound<PyAny>) -> PyResult<Self::Argument>;
}

/// Those of a value. Most launches need no allocation for any.
pub enum Bytes {
    /// With how many of them count.
    Few([u8; 8], usize),
    Many(Vec<u8>),
}

impl AsRef<[u8]> for Bytes {
    fn as_ref(&self) -> &[u8] {
        match self {
            Self::Few(bytes, len) => &bytes[..*len],
            Self::Many(bytes) => bytes,
        }
    }
}

/// One for each parameter. A launch works on a snapshot, so it holds no lock while Python runs.
#[pyclass(frozen, module = "cl_layout._native")]
pub struct Shortcuts(Mutex<Arc<Vec<Option<Arc<Shortcut>>>>>);

enum Shortcut {
    /// With numpy's class for it.
    Numbers(Scalar, Layout, Py<PyType>),
    /// Records or vectors of one class that have the parameter's own dtype.
    Records(KnownDtype, Layout, Py<PyType>),
    Arrays(KnownArrays),
}

/// Arrays of one class and dtype, in C's order.
pub struct KnownArrays {
    class: Py<PyType>,
    dtype: KnownDtype,
    /// All lengths but the first, where the shape matters.
    inner_shape: Option<Vec<i64>>,
}

struct KnownDtype {
    /// `None` for records, whose names can be assigned.
    unchanging: Option<Py<PyArrayDescr>>,
    fingerprint: Fingerprint,
    itemsize: usize,
}

#[pymethods]
impl Shortcuts {
    #[new]
    fn new(count: usize) -> Self {
        Self(Mutex::new(Arc::new(vec![None; count])))
    }

    /// From now on, takes numbers whose values fit, if `ty` is a scalar.
    fn expect_numbers(&self, index: usize, ty: &Type, numpy_class: Py<PyType>) -> Result<()> {
        let layout = Layout::predicted(&ty.0)?;
        if let Some(number) = layout.number()
            && number.lanes() == 1
            && layout.size() <= 8
        {
            self.set(index, Shortcut::Numbers(number.scalar(), layout, numpy_class));
        }
        Ok(())
    }

    /// From now on, takes the bytes of values like `model` for those of a `ty`.
    fn expect_records(&self, index: usize, ty: &Type, model: &Bound<PyAny>) -> PyResult<()> {
        let layout = Layout::predicted(&ty.0).map_err(Failure::from)?;
        let dtype = KnownDtype::new(model.getattr("dtype")?.cast()?)?;

        self.set(index, Shortcut::Records(dtype, layout, model.get_type().unbind()));
        Ok(())
    }

    fn expect_arrays(
        &self,
        index: usize,
        class: Py<PyType>,
        dtype: &Bound<PyArrayDescr>,
        inner_shape: Option<Vec<i64>>,
    ) -> PyResult<()> {
        let dtype = KnownDtype::new(dtype)?;
        self.set(index, Shortcut::Arrays(KnownArrays { class, dtype, inner_shape }));
        Ok(())
    }
}

impl Shortcuts {
    /// The arguments of the parameters from `first` on. Those without a shortcut go through
    /// `convert`. `earlier` gets the work on each array that a launch has to follow.
    pub fn take_all<B: Backend>(
        &self,
        backend: &B,
        first: usize,
        arguments: &Bound<PyTuple>,
        convert: &Py<PyAny>,
        earlier: &Bound<PyList>,
    ) -> PyResult<Vec<B::Argument>> {
        let shortcuts = self.lock().clone();
        let mut taken = Vec::with_capacity(arguments.len());

        for (position, argument) in arguments.iter_borrowed().enumerate() {
            let index = first.saturating_add(position);
            let shortcut = shortcuts.get(index).and_then(Option::as_deref);

            taken.push(match take(backend, shortcut, &argument, earlier)? {
                Some(known) => known,
                None => {
                    B::converted(&convert.bind(earlier.py()).call1((index, argument, earlier))?)?
                }
            });
        }
        Ok(taken)
    }

    fn set(&self, index: usize, shortcut: Shortcut) {
        let mut shortcuts = self.lock();
        let Some(place) = Arc::make_mut(&mut shortcuts).get_mut(index) else { return };
        let replaced = place.replace(Arc::new(shortcut));

        // Python may run while that is freed.
        drop(shortcuts);
        drop(replaced);
    }

    fn lock(&self) -> MutexGuard<'_, Arc<Vec<Option<Arc<Shortcut>>>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn take<B: Backend>(
    backend: &B,
    shortcut: Option<&Shortcut>,
    argument: &Bound<PyAny>,
    earlier: &Bound<PyList>,
) -> PyResult<Option<B::Argument>> {
    let py = argument.py();

    match shortcut {
        Some(Shortcut::Numbers(scalar, layout, class)) => {
            let bytes = bytes_of(argument, *scalar, class.bind(py));
            Ok(bytes.map(|bytes| B::value(layout, Bytes::Few(bytes, layout.size()))))
        }
        Some(Shortcut::Records(dtype, layout, class)) => {
            if !is_of(argument, class) || !dtype.is_that_of(argument)? {
                return Ok(None);
            }

            // An array may have several.
            let bytes = argument.call_method0(intern!(py, "tobytes"))?.cast_into::<PyBytes>()?;
            let bytes = bytes.as_bytes();
            Ok((bytes.len() == layout.size()).then(|| B::value(layout, Bytes::Many(bytes.into()))))
        }
        Some(Shortcut::Arrays(known)) if is_of(argument, &known.class) => {
            if known.takes_array(argument)? { backend.array(argument, earlier) } else { Ok(None) }
        }
        Some(Shortcut::Arrays(known)) => backend.other(argument, Some(known)),
        None => backend.other(argument, None),
    }
}

/// A subclass does not count.
pub fn is_of(object: &Bound<PyAny>, class: &Py<PyType>) -> bool {
    object.get_type_ptr() == class.as_ptr().cast()
}

impl KnownArrays {
    /// For the `Elements` of `_parameters.py`.
    pub fn takes_elements(&self, elements: &Bound<PyAny>) -> PyResult<bool> {
        let py = elements.py();
        Ok(elements.getattr(intern!(py, "is_in_c_order"))?.is_truthy()?
            && self.dtype.is_that_of(elements)?
            && self.takes_shape(elements.getattr(intern!(py, "shape"))?.cast()?))
    }

    /// An empty one is left to Python, as its address may be anything.
    fn takes_array(&self, array: &Bound<PyAny>) -> PyResult<bool> {
        let py = array.py();
        let shape = array.getattr(intern!(py, "shape"))?;
        let strides = array.getattr(intern!(py, "strides"))?;
        let (Ok(shape), Ok(strides)) = (shape.cast::<PyTuple>(), strides.cast::<PyTuple>()) else {
            return Ok(false);
        };
        if shape.len() != strides.len() {
            return Ok(false);
        }

        let mut dense = self.dtype.itemsize as i64;
        for (len, stride) in shape.iter_borrowed().zip(strides.iter_borrowed()).rev() {
            let len: i64 = len.extract()?;
            if len == 0 || stride.extract::<i64>()? != dense {
                return Ok(false);
            }
            dense = dense.saturating_mul(len);
        }

        Ok(self.takes_shape(shape) && self.dtype.is_that_of(array)?)
    }

    fn takes_shape(&self, shape: &Bound<PyTuple>) -> bool {
        let Some(known) = &self.inner_shape else { return true };
        let inner = shape.iter_borrowed().skip(1).map(|len| len.extract::<i64>().ok());
        inner.eq(known.iter().copied().map(Some))
    }
}

impl KnownDtype {
    fn new(dtype: &Bound<PyArrayDescr>) -> PyResult<Self> {
        let is_unchanging = !dtype.has_fields() && !dtype.has_subarray();
        Ok(Self {
            unchanging: is_unchanging.then(|| dtype.clone().unbind()),
            fingerprint: fingerprint::of(dtype)?,
            itemsize: dtype.itemsize(),
        })
    }

    fn is_that_of(&self, holder: &Bound<PyAny>) -> PyResult<bool> {
        let dtype = holder.getattr(intern!(holder.py(), "dtype"))?;
        if self.unchanging.as_ref().is_some_and(|known| dtype.is(known)) {
            return Ok(true);
        }

        match dtype.cast() {
            Ok(dtype) => Ok(fingerprint::of(dtype)? == self.fingerprint),
            Err(_) => Ok(false),
        }
    }
}
