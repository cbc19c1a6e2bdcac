//! A device, and what is asked of it. Every call lets other Python threads run.

use std::mem::ManuallyDrop;

use cl_layout::Placement;
use cl_layout::opencl3::command_queue::CommandQueue;
use numpy::PyUntypedArray;
use pyo3::prelude::*;

use crate::check::{Acceptance, Outcome, by_bytes};
use crate::errors::Result;
use crate::kernel::Kernel;
use crate::source::Source;
use crate::stream::Stream;
use crate::transfer::{DeviceSide, HostSide};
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

    /// Fails unless the records of `host` and `device` can be converted to each other.
    fn check_convertible(&self, host: &Type, device: &Type) -> Result<()> {
        let none = |ty| Placement { ty, offset: 0, strides: &[0] };
        // SAFETY: there are no records, so there need be no memory.
        Ok(unsafe {
            self.0.write_strided(
                &[0],
                (std::ptr::null_mut(), none(&device.0)),
                (&[], none(&host.0)),
            )
        }?)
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
        let check = by_bytes(types, source);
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

    /// Only into a target that `is_new` may whole records be written, with their padding.
    fn write(
        &self,
        target: DeviceSide,
        host: &Bound<PyUntypedArray>,
        ty: &Type,
        is_new: bool,
    ) -> Result<()> {
        let side = HostSide::of(host, ty);
        // SAFETY: the caller keeps both arrays alive, and has waited for the device array's events.
        Ok(host.py().detach(|| unsafe {
            if is_new {
                self.0.write_strided_to_new(&side.shape, target.parts(), side.source())
            } else {
                self.0.write_strided(&side.shape, target.parts(), side.source())
            }
        })?)
    }

    /// The caller must have seen to it that `host` can be written. `is_new` is as in `write`.
    fn read(
        &self,
        source: DeviceSide,
        host: &Bound<PyUntypedArray>,
        ty: &Type,
        is_new: bool,
    ) -> Result<()> {
        let side = HostSide::of(host, ty);
        // SAFETY: as in `write`.
        Ok(host.py().detach(|| unsafe {
            if is_new {
                self.0.read_strided_to_new(&side.shape, source.parts(), side.target())
            } else {
                self.0.read_strided(&side.shape, source.parts(), side.target())
            }
        })?)
    }
}
