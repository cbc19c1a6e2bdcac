//! Checked launches of programs and kernels that a user has built.

use std::collections::HashMap;
use std::sync::Arc;

use super::built::Built;
use super::kernel::Kernel;
use super::program::Program;
use super::text::ProgramText;
use crate::error::Result;
use crate::opencl::driver;
use crate::opencl::handle::Device;
use crate::source::Header;

impl Device {
    /// Your own built program, which the result keeps alive. Arguments are checked against its
    /// source and build options, with the files that it includes as they are now. A program from a
    /// binary has no source: see [`Kernel::unchecked`].
    ///
    /// # Errors
    ///
    /// If it is of another context, or not built for this device.
    pub fn wrap_program(&self, own: &opencl3::program::Program) -> Result<Program> {
        // SAFETY: `own` is a live program.
        self.wrapped(unsafe { driver::Program::adopt(&self.context.driver, own.get()) }?)
            .map(Program)
    }

    /// Your own kernel, as [`wrap_program`](Self::wrap_program) would give it. The two share their
    /// arguments, so yours must not be used during a launch, which sets them all.
    pub fn wrap_kernel(&self, own: &opencl3::kernel::Kernel) -> Result<Kernel> {
        // SAFETY: `own` is a live kernel.
        let raw = unsafe { driver::Kernel::adopt(&self.context.driver, own.get()) }?;
        let kernel = Kernel::new(self.wrapped(raw.program().clone())?, &raw.name()?, raw)?;
        // From here on it knows that its arguments may be set by others.
        kernel.cl_kernel();
        Ok(kernel)
    }

    fn wrapped(&self, raw: Arc<driver::Program>) -> Result<Arc<Built>> {
        let (source, options) = raw.source_and_options()?;
        let device = self.with_build_options(&options.replace("-cl-kernel-arg-info", ""));
        let text = ProgramText::read(String::new(), Header::new("source", source), &device);
        let log = raw.log();
        Ok(Arc::new(Built::new(device, raw, text, log, HashMap::new())))
    }
}
