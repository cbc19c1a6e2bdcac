//! `cl_layout._native`: the library's calls in Python's types. The package's Python files give them
//! numpy's and pyopencl's objects, and `_native.pyi` lists them.

mod check;
mod cuda;
mod cuda_kernel;
mod cuda_launch;
mod device;
mod dtype;
mod dtype_copy;
mod errors;
mod events;
mod fingerprint;
mod kernel;
mod launch;
mod numbers;
mod realign;
mod shortcuts;
mod source;
mod transfer;
mod types;

use std::ffi::OsString;

use pyo3::prelude::*;

/// Runs the `cl-layout` command, and gives its exit status.
#[pyfunction]
fn run_command(py: Python, arguments: Vec<OsString>, own_command: Vec<OsString>) -> u8 {
    py.detach(|| cl_layout_cli::run(arguments, own_command))
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<check::Acceptance>()?;
    module.add_class::<cuda_kernel::CudaKernel>()?;
    module.add_class::<cuda_kernel::CudaProgram>()?;
    module.add_class::<cuda_kernel::CudaSignature>()?;
    module.add_class::<cuda_launch::CudaLauncher>()?;
    module.add_class::<cuda::Toolkit>()?;
    module.add_class::<device::Device>()?;
    module.add_class::<kernel::Kernel>()?;
    module.add_class::<launch::Kind>()?;
    module.add_class::<launch::Launcher>()?;
    module.add_class::<shortcuts::Shortcuts>()?;
    module.add_class::<source::Source>()?;
    module.add_class::<transfer::Started>()?;
    module.add_class::<transfer::Stream>()?;
    module.add_class::<transfer::PinnedMemory>()?;
    module.add_class::<fingerprint::Fingerprint>()?;
    module.add_class::<types::Target>()?;
    module.add_class::<types::Type>()?;
    module.add_function(wrap_pyfunction!(dtype_copy::copy_dtype, module)?)?;
    module.add_function(wrap_pyfunction!(fingerprint::of, module)?)?;
    module.add_function(wrap_pyfunction!(events::events_in, module)?)?;
    module.add_function(wrap_pyfunction!(events::replace_events, module)?)?;
    module.add_function(wrap_pyfunction!(transfer::records_shape, module)?)?;
    module.add_function(wrap_pyfunction!(types::is_padding, module)?)?;
    module.add_function(wrap_pyfunction!(device::load_opencl, module)?)?;
    module.add_function(wrap_pyfunction!(run_command, module)?)
}
