//! CUDA's checks, transfers and launches. Every call lets other Python threads run.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use cl_layout::cuda::Nvrtc;
use cl_layout::internal::cuda::{DeviceSide, Grid, Kernel, Program, StreamHandle};
use numpy::PyUntypedArray;
use pyo3::prelude::*;

use crate::check::{Acceptance, Outcome, by_bytes};
use crate::errors::Result;
use crate::source::Source;
use crate::transfer::HostSide;
use crate::types::{Target, Type, unwrapped};

/// An array's address, the type of its records, its strides in bytes, and its stream.
#[derive(FromPyObject)]
struct Array(u64, Type, Vec<isize>, StreamHandle);

/// It loads NVRTC only when that is needed.
#[pyclass(frozen, module = "cl_layout._native")]
pub struct Toolkit {
    folders: Vec<PathBuf>,
}

impl Toolkit {
    fn nvrtc(&self) -> cl_layout::Result<Nvrtc> {
        // SAFETY: the folders are those of NVIDIA's packages.
        unsafe { Nvrtc::load_from(&self.folders) }
    }

    fn with_side<T>(
        &self,
        array: &Array,
        shape: &[usize],
        work: impl FnOnce(DeviceSide) -> T,
    ) -> T {
        let Array(address, Type(ty, _), strides, stream) = array;
        work(DeviceSide {
            address: *address,
            shape,
            strides,
            ty,
            stream: *stream,
            nvrtc: &|| self.nvrtc(),
        })
    }
}

#[pymethods]
impl Toolkit {
    #[new]
    fn new(folders: Vec<PathBuf>) -> Self {
        Self { folders }
    }

    fn check(
        &self,
        py: Python,
        types: Vec<Type>,
        source: &Source,
        acceptance: &Acceptance,
    ) -> Result<Outcome> {
        let check = by_bytes(types, source);
        acceptance.judge(py.detach(|| check.run_nvrtc(&self.nvrtc()?)))
    }

    fn build(
        &self,
        py: Python,
        gpu: usize,
        types: Vec<Type>,
        source: &Source,
        options: &str,
    ) -> Result<CudaProgram> {
        let source = source.0.clone().options(options);
        Ok(CudaProgram(
            py.detach(|| Program::build(&self.nvrtc()?, gpu, &unwrapped(types), &source))?,
        ))
    }

    /// Only into a target that `is_new` may whole records be written, with their padding.
    fn write(
        &self,
        target: Array,
        host: &Bound<PyUntypedArray>,
        ty: &Type,
        is_new: bool,
    ) -> Result<()> {
        let side = HostSide::of(host, ty);
        // SAFETY: the caller keeps both arrays alive, and they have one shape.
        let write = |target: DeviceSide| unsafe { target.write(side.source(), is_new) };
        Ok(host.py().detach(|| self.with_side(&target, &side.shape, write))?)
    }

    /// The caller must have seen to it that `host` can be written. `is_new` is as in `write`.
    fn read(
        &self,
        source: Array,
        host: &Bound<PyUntypedArray>,
        ty: &Type,
        is_new: bool,
    ) -> Result<()> {
        let side = HostSide::of(host, ty);
        // SAFETY: as in `write`.
        let read = |source: DeviceSide| unsafe { source.read(side.target(), is_new) };
        Ok(host.py().detach(|| self.with_side(&source, &side.shape, read))?)
    }
}

#[pyclass(frozen, module = "cl_layout._native")]
pub struct CudaProgram(Arc<Program>);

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
pub struct CudaKernel(Kernel);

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

    fn launch(
        &self,
        py: Python,
        sizes: ((u32, u32, u32), (u32, u32, u32), u32),
        arguments: Vec<Vec<u8>>,
        stream: usize,
        arrays_streams: BTreeSet<StreamHandle>,
    ) -> Result<()> {
        let grid = Grid { grid_dim: sizes.0, block_dim: sizes.1, shared_mem_bytes: sizes.2 };
        // SAFETY: the caller holds the arrays and streams. As with any launch from Python, the
        // kernel's own indices are the user's to get right.
        Ok(py.detach(|| unsafe { self.0.launch(grid, &arguments, stream, &arrays_streams) })?)
    }
}
