//! A launch on CUDA.

use cl_layout::Layout;
use cl_layout::internal::cuda::{Grid, StreamHandle};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyInt, PyList, PyTuple};

use crate::cuda_kernel::CudaKernel;
use crate::errors::Failure;
use crate::shortcuts::{Backend, Bytes, KnownArrays, Shortcuts};

type Dim3 = (u32, u32, u32);

#[pyclass(frozen, module = "cl_layout._native")]
pub struct CudaLauncher {
    kernel: Py<CudaKernel>,
    shortcuts: Py<Shortcuts>,
    convert: Py<PyAny>,
    /// It converts or refuses the sizes that are not plain.
    convert_sizes: Py<PyAny>,
}

#[pymethods]
impl CudaLauncher {
    #[new]
    fn new(
        kernel: Py<CudaKernel>,
        shortcuts: Py<Shortcuts>,
        convert: Py<PyAny>,
        convert_sizes: Py<PyAny>,
    ) -> Self {
        Self { kernel, shortcuts, convert, convert_sizes }
    }

    /// `cupys_stream` is the current one, on which the work on CuPy's arrays is.
    fn launch(
        &self,
        grid: &Bound<PyAny>,
        block: &Bound<PyAny>,
        shared_mem: &Bound<PyAny>,
        arguments: &Bound<PyTuple>,
        stream: usize,
        cupys_stream: usize,
    ) -> PyResult<()> {
        let py = arguments.py();
        let (grid_dim, block_dim, shared_mem_bytes) =
            match (dim3(grid), dim3(block), count(shared_mem)) {
                (Some(grid), Some(block), Some(shared_mem)) => (grid, block, shared_mem),
                _ => self.convert_sizes.bind(py).call1((grid, block, shared_mem))?.extract()?,
            };
        let grid = Grid { grid_dim, block_dim, shared_mem_bytes };

        let cupy = CuPy { other_stream: (cupys_stream != stream).then_some(cupys_stream) };
        let streams = PyList::empty(py);
        let values = self.shortcuts.get().take_all(&cupy, 0, arguments, &self.convert, &streams)?;
        let streams = streams.iter().map(|stream| stream.extract::<StreamHandle>());
        let streams = streams.collect::<PyResult<_>>()?;

        let kernel = &self.kernel.get().0;
        // SAFETY: the caller holds the arrays and streams. As with any launch from Python, the
        // kernel's own indices are the user's to get right.
        let launched = py.detach(|| unsafe { kernel.launch(grid, &values, stream, &streams) });
        Ok(launched.map_err(Failure::from)?)
    }
}

fn dim3(given: &Bound<PyAny>) -> Option<Dim3> {
    let mut sizes = [1; 3];

    match given.cast_exact::<PyTuple>() {
        Ok(axes) if (1..=3).contains(&axes.len()) => {
            for (size, axis) in sizes.iter_mut().zip(axes.iter_borrowed()) {
                *size = count(&axis)?;
            }
        }
        _ => sizes[0] = count(given)?,
    }

    (!sizes.contains(&0)).then_some(sizes.into())
}

fn count(given: &Bound<PyAny>) -> Option<u32> {
    given.cast_exact::<PyInt>().ok()?.extract().ok()
}

/// Only its arrays have shortcuts.
struct CuPy {
    /// Its current stream, unless the launch is on that.
    other_stream: Option<usize>,
}

impl Backend for CuPy {
    type Argument = Bytes;

    fn value(_: &Layout, bytes: Bytes) -> Bytes {
        bytes
    }

    fn array(&self, array: &Bound<PyAny>, streams: &Bound<PyList>) -> PyResult<Option<Bytes>> {
        let py = array.py();
        if let Some(stream) = self.other_stream {
            streams.append(stream)?;
        }

        let address: u64 =
            array.getattr(intern!(py, "data"))?.getattr(intern!(py, "ptr"))?.extract()?;
        Ok(Some(Bytes::Few(address.to_ne_bytes(), 8)))
    }

    fn other(
        &self,
        argument: &Bound<PyAny>,
        known: Option<&KnownArrays>,
    ) -> PyResult<Option<Bytes>> {
        let is_null_pointer = argument.is_none() && known.is_some();
        Ok(is_null_pointer.then_some(Bytes::Few([0; 8], 8)))
    }

    fn converted(converted: &Bound<PyAny>) -> PyResult<Bytes> {
        Ok(Bytes::Many(converted.extract()?))
    }
}
