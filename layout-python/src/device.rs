//! A device, and what is asked of it. Every call lets other Python threads run.

use std::mem::ManuallyDrop;

use cl_layout::opencl3::command_queue::CommandQueue;
use pyo3::prelude::*;

use crate::check::{Acceptance, Outcome, by_bytes};
use crate::errors::{Failure, Result};
use crate::kernel::Kernel;
use crate::source::Source;
use crate::transfer::{self, DeviceSide, Planned, Stream, Way};
use crate::types::{Type, unwrapped, with_layouts};

/// Loads the OpenCL loader now, while `OPENCL_DYLIB_PATH` is as the caller has set it.
#[pyfunction]
pub fn load_opencl(py: Python) {
    // Each call that needs a device reports any failure.
    let _ = py.detach(cl_layout::DeviceInfo::all);
}

#[pyclass(frozen, module = "cl_layout._native")]
pub struct Device(cl_layout::Device);

/// pyopencl's `int_ptr` of a queue that the caller keeps alive.
fn borrowed(queue: usize) -> ManuallyDrop<CommandQueue> {
    ManuallyDrop::new(CommandQueue::new(std::ptr::with_exposed_provenance_mut(queue), 3))
}

#[pymethods]
impl Device {
    #[staticmethod]
    fn select(py: Python, selector: Option<&str>) -> Result<Self> {
        Ok(Self(
            py.detach(|| selector.map_or_else(cl_layout::Device::open, cl_layout::Device::select))?,
        ))
    }

    #[staticmethod]
    fn adopt(queue: usize) -> Result<Self> {
        Ok(Self(cl_layout::Device::adopt(&borrowed(queue))?))
    }

    fn with_queue(&self, queue: usize) -> Result<Self> {
        Ok(Self(self.0.with_queue(&borrowed(queue))?))
    }

    /// On the user's queue, or else on one of its own.
    fn stream(&self, queue: Option<usize>) -> Result<Stream> {
        let adopt = |queue| self.0.adopt_stream(&borrowed(queue));
        Ok(queue.map_or_else(|| self.0.untimed_stream(), adopt)?.into())
    }

    /// Each type with the layout that its declaration has here: ours, or the one in `source`.
    fn measure(&self, py: Python, types: Vec<Type>, source: Option<&Source>) -> Result<Vec<Type>> {
        let types = unwrapped(types);
        let layouts = py.detach(|| match source {
            Some(source) => self.0.measure_header(&types, &source.0),
            None => self.0.measure_types(&types),
        })?;
        with_layouts(&types, &layouts)
    }

    fn check(
        &self,
        py: Python,
        types: Vec<Type>,
        source: &Source,
        acceptance: &Acceptance,
    ) -> Result<Outcome> {
        let check = by_bytes(types, source.0.clone());
        acceptance.judge(py.detach(|| check.run(&self.0)))
    }

    /// Builds `source` after the declarations of `types`. Gives its kernels, and the compiler's log.
    fn build(
        &self,
        py: Python,
        types: Vec<Type>,
        source: &Source,
        options: &str,
    ) -> Result<(Vec<Kernel>, String)> {
        let builder =
            self.0.program_from(&source.0).declare_types(&unwrapped(types)).options(options);
        py.detach(|| {
            let program = builder.build()?;
            let kernels =
                program.kernel_names().into_iter().map(|name| Kernel::new(&program, name));
            Ok((kernels.collect::<Result<_>>()?, program.log()))
        })
    }

    /// `memory` is the `int_ptr` of a buffer that the caller keeps alive, or zero if there are no records.
    /// The caller has waited for the array's events. The others are as for [`transfer::plan`].
    fn write<'py>(
        &self,
        memory: usize,
        target: DeviceSide<'py>,
        host: &Bound<'py, PyAny>,
        casting: &Bound<PyAny>,
        is_new: bool,
    ) -> PyResult<()> {
        let py = host.py();
        let Planned { host, device, kept: _kept, .. } =
            transfer::plan(Way::Up, host, target, casting, is_new)?;

        // SAFETY: both sides are alive. As with numpy's own calls, other threads leave them alone.
        let written = py.detach(|| unsafe { device.in_buffer(&self.0, memory).write(host) });
        Ok(written.map_err(Failure::from)?)
    }

    /// As `write`. It gives the casts that are left to `finish`.
    fn read<'py>(
        &self,
        memory: usize,
        source: DeviceSide<'py>,
        host: &Bound<'py, PyAny>,
        casting: &Bound<PyAny>,
        is_new: bool,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let py = host.py();
        let Planned { host, device, kept: _kept, casts } =
            transfer::plan(Way::down_from(&self.0), host, source, casting, is_new)?;

        // SAFETY: as in `write`.
        let read = py.detach(|| unsafe { device.in_buffer(&self.0, memory).read(host) });
        read.map_err(Failure::from)?;
        Ok(casts)
    }
}
