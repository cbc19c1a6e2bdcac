//! CUDA's checks, builds and transfers. Every call lets other Python threads run.

use std::path::PathBuf;

use cl_layout::cuda::Nvrtc;
use cl_layout::internal::cuda::{DeviceSide, Program, StreamHandle};
use numpy::PyUntypedArray;
use pyo3::prelude::*;

use crate::check::{Acceptance, Outcome, by_bytes};
use crate::cuda_kernel::CudaProgram;
use crate::errors::Result;
use crate::source::Source;
use crate::transfer::HostSide;
use crate::types::{Type, unwrapped};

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
