//! CUDA's checks, builds and transfers. Every call lets other Python threads run.

use std::path::PathBuf;
use std::sync::OnceLock;

use cl_layout::CudaCompiler;
use cl_layout::cuda::Nvrtc;
use cl_layout::internal::cuda::{self, Program, StreamHandle};
use pyo3::prelude::*;

use crate::check::{Acceptance, Outcome, by_bytes};
use crate::cuda_kernel::CudaProgram;
use crate::errors::{Result, raised};
use crate::source::{Source, types_of};
use crate::transfer::{self, DeviceRecords, DeviceSide, Planned, Way};
use crate::types::{Target, Type, unwrapped};

/// It loads NVRTC only when that is needed.
#[pyclass(frozen, module = "cl_layout._native")]
pub struct Toolkit {
    folders: Vec<PathBuf>,
    loaded: OnceLock<Nvrtc>,
}

impl Toolkit {
    fn nvrtc(&self) -> cl_layout::Result<Nvrtc> {
        if let Some(known) = self.loaded.get() {
            return Ok(known.clone());
        }

        // SAFETY: the folders are those of NVIDIA's packages.
        let nvrtc = unsafe { Nvrtc::load_from(&self.folders) }?;
        Ok(self.loaded.get_or_init(|| nvrtc).clone())
    }

    fn with_array<T>(
        &self,
        records: &DeviceRecords,
        stream: StreamHandle,
        work: impl FnOnce(cuda::DeviceSide) -> cl_layout::Result<T>,
    ) -> Result<T> {
        let (placement, contents) = (records.placement(), records.contents);
        Ok(work(cuda::DeviceSide { placement, contents, stream, nvrtc: &|| self.nvrtc() })?)
    }
}

#[pymethods]
impl Toolkit {
    #[new]
    fn new(folders: Vec<PathBuf>) -> Self {
        Self { folders, loaded: OnceLock::new() }
    }

    fn check(
        &self,
        py: Python,
        types: Vec<Type>,
        source: &Source,
        acceptance: &Acceptance,
    ) -> Result<Outcome> {
        let check = by_bytes(types, source.0.clone().cuda_compiler(CudaCompiler::Nvrtc));
        acceptance.judge(py.detach(|| check.run_nvrtc(&self.nvrtc()?)))
    }

    fn build(
        &self,
        py: Python,
        gpu: usize,
        types: Vec<Type>,
        source: &Source,
        options: &str,
        instances: Vec<String>,
    ) -> Result<CudaProgram> {
        let (types, source) = (unwrapped(types), source.0.clone().options(options));
        Ok(CudaProgram(
            py.detach(|| Program::build(&self.nvrtc()?, gpu, types, source, instances))?,
        ))
    }

    /// As `Source.types`, with NVRTC's layouts.
    fn types(&self, py: Python, source: &Source) -> Result<(Vec<Type>, Vec<String>)> {
        py.detach(|| {
            source.0.require_language(cl_layout::Target::Cuda)?;
            types_of(&cuda::declarations_for_nvrtc(&source.0, || self.nvrtc())?, Target::Cuda)
        })
    }

    /// As `Device.write`, for an array whose work is on `stream`.
    fn write<'py>(
        &self,
        stream: StreamHandle,
        target: DeviceSide<'py>,
        host: &Bound<'py, PyAny>,
        casting: &Bound<PyAny>,
        is_new: bool,
    ) -> PyResult<()> {
        let py = host.py();
        let Planned { host, device, kept: _kept, .. } =
            transfer::plan(Way::Up, host, target, casting, is_new)?;
        if !device.has_native_byte_order() {
            let cause = "the array's dtype has the other byte order than a GPU";
            return Err(raised("DtypeError", cause, "use the GPU's"));
        }

        // SAFETY: both sides are alive. As with numpy's own calls, other threads leave them alone.
        Ok(py.detach(|| self.with_array(&device, stream, |array| unsafe { array.write(host) }))?)
    }

    /// As `Device.read`.
    fn read<'py>(
        &self,
        stream: StreamHandle,
        source: DeviceSide<'py>,
        host: &Bound<'py, PyAny>,
        casting: &Bound<PyAny>,
        is_new: bool,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let py = host.py();
        let Planned { host, device, kept: _kept, casts } =
            transfer::plan(Way::Down { has_link: true }, host, source, casting, is_new)?;

        // SAFETY: as in `write`.
        py.detach(|| self.with_array(&device, stream, |array| unsafe { array.read(host) }))?;
        Ok(casts)
    }
}
