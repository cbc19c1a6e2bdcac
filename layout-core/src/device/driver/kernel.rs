//! A built program's kernels, and their arguments.

use std::ffi::CString;
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::Arc;

use opencl3::types::{cl_kernel, cl_mem};
use opencl3::{kernel, program};

use super::{Kernel, Program, number, text};
use crate::error::{Result, error};

/// PoCL puts this before the name of a kernel that is also a built-in function's, such as `step`.
const RENAMED: &str = "_cl_";

impl Program {
    pub fn kernel(self: &Arc<Self>, name: &str) -> Result<Kernel> {
        let create = |prefix: &str| {
            let c_name = CString::new(format!("{prefix}{name}"))
                .map_err(|_| error!(Argument, "a kernel's name cannot hold NUL"))?;
            self.0.call("clCreateKernel", |program| kernel::create_kernel(program, &c_name))
        };
        let raw = create("").or_else(|error| create(RENAMED).or(Err(error)))?;
        Ok(Kernel(self.0.sibling(raw, kernel::release_kernel), self.clone()))
    }

    pub fn kernel_names(&self) -> Vec<String> {
        let names = self.0.call("clGetProgramInfo", |raw| {
            program::get_program_data(raw, program::CL_PROGRAM_KERNEL_NAMES)
        });
        text(&names.unwrap_or_default())
            .split_terminator(';')
            .map(|name| name.strip_prefix(RENAMED).unwrap_or(name).to_owned())
            .collect()
    }

    pub fn log(&self) -> String {
        let log = self.0.call("clGetProgramBuildInfo", |raw| {
            program::get_program_build_data(raw, self.1.device.0, program::CL_PROGRAM_BUILD_LOG)
        });
        text(&log.unwrap_or_default())
    }
}

/// What one argument of a kernel is set to.
#[derive(Clone, Copy)]
pub(in crate::device) enum Setting<'a> {
    Bytes(&'a [u8]),
    Record(&'a [MaybeUninit<u8>]),
    Memory(cl_mem),
    Local(usize),
}

impl Kernel {
    pub(in crate::device) fn raw(&self) -> cl_kernel {
        self.0.raw
    }

    pub fn parameter_count(&self) -> Result<usize> {
        Ok(number(&self.0.call("clGetKernelInfo", |raw| {
            kernel::get_kernel_data(raw, kernel::CL_KERNEL_NUM_ARGS)
        })?) as usize)
    }

    pub fn parameter_info(&self, index: usize, query: u32) -> Option<Vec<u8>> {
        self.0
            .call("clGetKernelArgInfo", |raw| kernel::get_kernel_arg_data(raw, index as u32, query))
            .ok()
    }

    /// # Safety
    ///
    /// The setting must suit the parameter: a driver takes bytes in a pointer's place for a
    /// memory object, and follows them.
    pub unsafe fn set(&mut self, index: usize, setting: Setting) -> Result<()> {
        let (size, value) = match &setting {
            Setting::Bytes(bytes) => (bytes.len(), bytes.as_ptr().cast()),
            Setting::Record(bytes) => (bytes.len(), bytes.as_ptr().cast()),
            Setting::Memory(memory) => (size_of::<cl_mem>(), ptr::from_ref(memory).cast()),
            Setting::Local(size) => (*size, ptr::null()),
        };
        // SAFETY: `value` is readable for `size` bytes, and the caller promises the rest.
        self.0.call("clSetKernelArg", |raw| unsafe {
            kernel::set_kernel_arg(raw, index as u32, size, value)
        })
    }

    /// # Safety
    ///
    /// As for [`Self::set`].
    pub unsafe fn set_all(&mut self, settings: &[Setting]) -> Result<()> {
        // SAFETY: the caller's promise.
        settings
            .iter()
            .enumerate()
            .try_for_each(|(index, setting)| unsafe { self.set(index, *setting) })
    }
}
