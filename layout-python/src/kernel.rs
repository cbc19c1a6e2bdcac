//! A kernel whose arguments are checked and set here, for a launch by pyopencl. A launch takes a few
//! microseconds, so the usual arguments are taken without a call into `_program.py`.

use cl_layout::internal::Foreign;
use cl_layout::types::Scalar;
use cl_layout::{Layout, Program};
use numpy::{PyArrayDescr, PyArrayDescrMethods};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple, PyType};

use crate::errors::{Failure, Result};
use crate::numbers::bytes_of;
use crate::types::{Target, Type};

#[pyclass(module = "cl_layout._native")]
pub struct Kernel {
    kernel: cl_layout::Kernel,
    #[pyo3(get)]
    name: String,
    shortcuts: Vec<Shortcut>,
}

/// What a parameter is known to take.
enum Shortcut {
    None,
    /// With numpy's class for it.
    Scalar(Scalar, Layout, Py<PyType>),
    Arrays(KnownArrays),
}

/// Arrays of one dtype in C's order with no offset, and buffers that have no other dtype.
struct KnownArrays {
    array_class: Py<PyType>,
    buffer_class: Py<PyType>,
    dtype: Py<PyArrayDescr>,
    /// For records, as their names can be assigned, and each upload makes a dtype of its own.
    fingerprint: Option<crate::fingerprint::Fingerprint>,
}

impl KnownArrays {
    /// The buffer to set, if `argument` is one of these. `events` gets an array's own list.
    fn buffer_of<'py>(
        &self,
        argument: &Bound<'py, PyAny>,
        events: &Bound<'py, PyList>,
    ) -> PyResult<Option<Bound<'py, PyAny>>> {
        let py = argument.py();
        let class = argument.get_type();

        if class.is(&self.array_class) {
            let buffer = argument.getattr(intern!(py, "base_data"))?;
            if !self.has_dtype(&argument.getattr(intern!(py, "dtype"))?)?
                || !buffer.get_type().is(&self.buffer_class)
                || !is_plain(argument, self.dtype.bind(py).itemsize())?
            {
                return Ok(None);
            }

            events.append(argument.getattr(intern!(py, "events"))?)?;
            return Ok(Some(buffer));
        }

        if !class.is(&self.buffer_class) {
            return Ok(None);
        }

        // `_device_arrays.py` sets this attribute. A buffer without it has no type, and passes.
        let fits = match argument.getattr_opt(intern!(py, "_cl_layout_elements"))? {
            Some(elements) => {
                elements.getattr(intern!(py, "is_in_c_order"))?.is_truthy()?
                    && self.has_dtype(&elements.getattr(intern!(py, "dtype"))?)?
            }
            None => true,
        };
        Ok(fits.then(|| argument.clone()))
    }

    fn has_dtype(&self, dtype: &Bound<PyAny>) -> PyResult<bool> {
        Ok(match &self.fingerprint {
            Some(known) => crate::fingerprint::of(dtype.cast()?)? == *known,
            None => dtype.is(&self.dtype),
        })
    }
}

/// An argument as `_program.py` hands it over. Its handle must live until the launch.
#[derive(FromPyObject)]
enum Converted {
    Value(Type, Vec<u8>),
    Other(Kind, usize),
}

#[pyclass(eq, from_py_object, module = "cl_layout._native")]
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Memory,
    Sampler,
    Local,
}

impl Kernel {
    pub fn new(program: &Program, name: String) -> Result<Self> {
        let kernel = program.kernel(&name)?;
        let shortcuts = kernel.declarations().iter().map(|_| Shortcut::None).collect();
        Ok(Self { kernel, name, shortcuts })
    }

    /// Returns false for an argument that has no shortcut. `events` gets an array's own list.
    fn set_quickly<'py>(
        &mut self,
        index: usize,
        argument: &Bound<'py, PyAny>,
        events: &Bound<'py, PyList>,
    ) -> PyResult<bool> {
        let py = argument.py();
        let bytes;
        let foreign = match self.shortcuts.get(index) {
            Some(Shortcut::Scalar(scalar, layout, class)) => {
                let Some(number) = bytes_of(argument, *scalar, class.bind(py)) else {
                    return Ok(false);
                };
                bytes = number;
                Foreign::Value(layout, &bytes[..layout.size()])
            }
            Some(Shortcut::Arrays(known)) => {
                let Some(buffer) = known.buffer_of(argument, events)? else { return Ok(false) };
                Foreign::Memory(handle(buffer.getattr(intern!(py, "int_ptr"))?.extract()?))
            }
            _ => return Ok(false),
        };
        // SAFETY: the caller holds the array, and so its buffer, until the launch.
        unsafe { self.kernel.set_foreign(index, foreign) }.map_err(Failure::from)?;
        Ok(true)
    }
}

/// Whether an array starts at its buffer's start, and has its elements in C order.
fn is_plain(array: &Bound<PyAny>, itemsize: usize) -> PyResult<bool> {
    let py = array.py();
    let shape = array.getattr(intern!(py, "shape"))?.cast_into::<PyTuple>()?;
    let strides = array.getattr(intern!(py, "strides"))?.cast_into::<PyTuple>()?;
    let mut expected = itemsize as i64;
    for (len, stride) in shape.iter().zip(strides.iter()).rev() {
        if stride.extract::<i64>()? != expected {
            return Ok(false);
        }
        expected = expected.saturating_mul(len.extract()?);
    }
    Ok(array.getattr(intern!(py, "offset"))?.extract::<i64>()? == 0)
}

fn handle(address: usize) -> *mut std::ffi::c_void {
    std::ptr::with_exposed_provenance_mut(address)
}

#[pymethods]
impl Kernel {
    #[getter]
    fn handle(&self) -> usize {
        self.kernel.cl_kernel().expose_provenance()
    }

    /// Each as it is declared, and whether it takes a value.
    fn parameters(&self) -> Vec<(String, bool)> {
        self.kernel.declarations()
    }

    fn value_type(&self, py: Python, index: usize) -> Result<Option<Type>> {
        Ok(py.detach(|| self.kernel.value_type(index))?.map(|ty| Type(ty, Target::OpenCl)))
    }

    /// Whether a member of this name may be left out of a value.
    fn is_padding(&self, name: &str) -> bool {
        self.kernel.is_padding(name)
    }

    fn check_type(&self, py: Python, index: usize, ty: &Type, row: Option<usize>) -> Result<()> {
        Ok(py.detach(|| self.kernel.check_foreign_type(index, &ty.0, row))?)
    }

    /// From now on, takes numbers for a parameter of the type `ty`, if that is a scalar.
    fn expect_scalars(&mut self, index: usize, ty: &Type, numpy_class: Py<PyType>) -> Result<()> {
        let layout = Layout::predicted(&ty.0)?;
        let number = layout.number().filter(|number| number.lanes() == 1 && layout.size() <= 8);
        if let Some((number, shortcut)) = number.zip(self.shortcuts.get_mut(index)) {
            *shortcut = Shortcut::Scalar(number.scalar(), layout, numpy_class);
        }
        Ok(())
    }

    /// From now on, takes arrays and buffers of a dtype that has passed `check_type` without a row.
    fn expect_arrays(
        &mut self,
        index: usize,
        array_class: Py<PyType>,
        buffer_class: Py<PyType>,
        dtype: Bound<PyArrayDescr>,
    ) -> PyResult<()> {
        let fingerprint =
            if dtype.has_fields() { Some(crate::fingerprint::of(&dtype)?) } else { None };

        if let Some(shortcut) = self.shortcuts.get_mut(index) {
            let dtype = dtype.unbind();
            *shortcut =
                Shortcut::Arrays(KnownArrays { array_class, buffer_class, dtype, fingerprint });
        }
        Ok(())
    }

    /// Hands all arguments to the driver. Those without a shortcut go through `convert`, with their
    /// index and the result, which has the `events` of each array.
    fn set_arguments<'py>(
        this: &Bound<'py, Self>,
        arguments: &Bound<'py, PyTuple>,
        convert: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyList>> {
        let events = PyList::empty(this.py());
        for (index, argument) in arguments.iter().enumerate() {
            if this.try_borrow_mut()?.set_quickly(index, &argument, &events)? {
                continue;
            }
            let converted: Option<Converted> =
                convert.call1((index, argument, &events))?.extract()?;
            let layout;
            let foreign = match &converted {
                None => Foreign::Null,
                Some(Converted::Value(ty, bytes)) => {
                    layout = Layout::predicted(&ty.0).map_err(Failure::from)?;
                    Foreign::Value(&layout, bytes)
                }
                Some(Converted::Other(Kind::Memory, address)) => Foreign::Memory(handle(*address)),
                Some(Converted::Other(Kind::Sampler, address)) => {
                    Foreign::Sampler(handle(*address))
                }
                Some(Converted::Other(Kind::Local, bytes)) => Foreign::Local(*bytes),
            };
            // SAFETY: the handle is one of pyopencl's objects, which the caller holds until the launch.
            unsafe { this.try_borrow_mut()?.kernel.set_foreign(index, foreign) }
                .map_err(Failure::from)?;
        }
        // SAFETY: as above. The caller has given every argument, so none is left from an earlier launch.
        unsafe { this.try_borrow()?.kernel.apply_for_launch() }.map_err(Failure::from)?;
        Ok(events)
    }
}
