//! Built programs, their kernels, and the kernels' arguments.

use std::ffi::CString;
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::Arc;

use opencl3::types::{cl_kernel, cl_mem, cl_program};
use opencl3::{error_codes as codes, kernel, program};

use super::context::Context;
use super::handle::{Handle, number, text};
use crate::error::{Error, Result, error};
use crate::opencl::build_log::renumbered;

/// PoCL puts this before the name of a kernel that is also a built-in function's, such as `step`.
const RENAMED: &str = "_cl_";

pub struct Program {
    handle: Handle,
    context: Arc<Context>,
}

pub struct Kernel {
    handle: Handle,
    program: Arc<Program>,
}

/// Why a build failed.
pub enum BuildFailure {
    Log(String),
    Other(Error),
}

impl BuildFailure {
    /// `what` is the thing that was being built.
    pub fn explain(self, what: &str) -> Error {
        match self {
            Self::Log(log) => error!(Build, "{what} does not compile:\n{log}")
                .with_status(codes::CL_BUILD_PROGRAM_FAILURE)
                .with_build_log(log),
            Self::Other(error) => error,
        }
    }
}

impl Program {
    pub fn build(
        context: &Arc<Context>,
        source: &str,
        options: &str,
    ) -> Result<Arc<Self>, BuildFailure> {
        let refusal = || {
            error!(Build, "the driver refuses the build options `{}`", options.escape_debug())
                .help("check their spelling")
        };
        let all_options = format!("{} {options}", context.quirks.quiet_option);
        let c_options =
            CString::new(all_options.trim()).map_err(|_| BuildFailure::Other(refusal()))?;
        // cl3 reads past the end of an empty source, and mishandles more than one.
        let source = format!("{source}\n");
        let create = |context| program::create_program_with_source(context, &[&source]);
        let raw = context
            .handle
            .call("clCreateProgramWithSource", create)
            .map_err(BuildFailure::Other)?;
        let handle = context.handle.sibling(raw, program::release_program);
        let built = Self { handle, context: context.clone() };
        let outcome = built.handle.call("clBuildProgram", |raw| {
            program::build_program(raw, &[context.device.0], &c_options, None, ptr::null_mut())
        });
        match outcome {
            Ok(()) => Ok(Arc::new(built)),
            Err(error) if error.status() == Some(codes::CL_INVALID_BUILD_OPTIONS) => {
                Err(BuildFailure::Other(refusal().with_status(codes::CL_INVALID_BUILD_OPTIONS)))
            }
            Err(error) => Err(BuildFailure::Log(match built.log() {
                log if log.is_empty() => error.to_string(),
                log => renumbered(&log, &source),
            })),
        }
    }

    /// Shares a user's program, which must be of `context`.
    ///
    /// # Safety
    ///
    /// `raw` must be a live program.
    pub unsafe fn adopt(context: &Arc<Context>, raw: cl_program) -> Result<Arc<Self>> {
        // SAFETY: it is a live program.
        let handle = unsafe {
            context.handle.retained(raw, program::retain_program, program::release_program)
        }?;
        let adopted = Self { handle, context: context.clone() };
        context.check_is(number(&adopted.info(program::CL_PROGRAM_CONTEXT)?), "program")?;
        let status = number(&adopted.build_info(program::CL_PROGRAM_BUILD_STATUS)?);
        if status != program::CL_BUILD_SUCCESS as u64 {
            return Err(
                error!(Argument, "the program is not built for this device").help("build it first")
            );
        }
        Ok(Arc::new(adopted))
    }

    /// The source, which is empty for a program from a binary, and the build options.
    pub fn source_and_options(&self) -> Result<(String, String)> {
        let source = self.info(program::CL_PROGRAM_SOURCE).unwrap_or_default();
        Ok((text(&source), text(&self.build_info(program::CL_PROGRAM_BUILD_OPTIONS)?)))
    }

    fn info(&self, query: u32) -> Result<Vec<u8>> {
        self.handle.call("clGetProgramInfo", |raw| program::get_program_data(raw, query))
    }

    fn build_info(&self, query: u32) -> Result<Vec<u8>> {
        let ask = |raw| program::get_program_build_data(raw, self.context.device.0, query);
        self.handle.call("clGetProgramBuildInfo", ask)
    }

    pub fn kernel(self: &Arc<Self>, name: &str) -> Result<Kernel> {
        let create = |prefix: &str| {
            let c_name = CString::new(format!("{prefix}{name}"))
                .map_err(|_| error!(Argument, "a kernel's name cannot hold NUL"))?;
            self.handle.call("clCreateKernel", |program| kernel::create_kernel(program, &c_name))
        };
        let raw = create("").or_else(|error| create(RENAMED).or(Err(error)))?;
        Ok(Kernel {
            handle: self.handle.sibling(raw, kernel::release_kernel),
            program: self.clone(),
        })
    }

    pub fn raw(&self) -> cl_program {
        self.handle.raw
    }

    pub fn kernel_names(&self) -> Vec<String> {
        text(&self.info(program::CL_PROGRAM_KERNEL_NAMES).unwrap_or_default())
            .split_terminator(';')
            .map(|name| name.strip_prefix(RENAMED).unwrap_or(name).to_owned())
            .collect()
    }

    pub fn log(&self) -> String {
        text(&self.build_info(program::CL_PROGRAM_BUILD_LOG).unwrap_or_default())
    }
}

/// What one argument of a kernel is set to.
#[derive(Clone, Copy)]
pub enum Setting<'a> {
    Bytes(&'a [u8]),
    Record(&'a [MaybeUninit<u8>]),
    Memory(cl_mem),
    Local(usize),
}

impl Kernel {
    /// Shares a user's kernel, which must be of `context`.
    ///
    /// # Safety
    ///
    /// `raw` must be a live kernel.
    pub unsafe fn adopt(context: &Arc<Context>, raw: cl_kernel) -> Result<Self> {
        // SAFETY: it is a live kernel.
        let handle =
            unsafe { context.handle.retained(raw, kernel::retain_kernel, kernel::release_kernel) }?;
        let ask = |raw| kernel::get_kernel_data(raw, kernel::CL_KERNEL_PROGRAM);
        let program = number(&handle.call("clGetKernelInfo", ask)?) as usize as cl_program;
        // SAFETY: a kernel keeps its program alive.
        Ok(Self { handle, program: unsafe { Program::adopt(context, program) }? })
    }

    pub fn program(&self) -> &Arc<Program> {
        &self.program
    }

    pub fn name(&self) -> Result<String> {
        let ask = |raw| kernel::get_kernel_data(raw, kernel::CL_KERNEL_FUNCTION_NAME);
        let name = text(&self.handle.call("clGetKernelInfo", ask)?);
        Ok(name.strip_prefix(RENAMED).unwrap_or(&name).to_owned())
    }

    pub fn raw(&self) -> cl_kernel {
        self.handle.raw
    }

    pub fn parameter_count(&self) -> Result<usize> {
        Ok(number(&self.handle.call("clGetKernelInfo", |raw| {
            kernel::get_kernel_data(raw, kernel::CL_KERNEL_NUM_ARGS)
        })?) as usize)
    }

    /// The answer to a `CL_KERNEL_*` query about work-groups on this context's device.
    pub fn group_info(&self, query: u32) -> Result<Vec<u8>> {
        self.handle.call("clGetKernelWorkGroupInfo", |raw| {
            kernel::get_kernel_work_group_data(raw, self.program.context.device.0, query)
        })
    }

    pub fn parameter_info(&self, index: usize, query: u32) -> Option<Vec<u8>> {
        self.handle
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
        self.handle.call("clSetKernelArg", |raw| unsafe {
            kernel::set_kernel_arg(raw, index as u32, size, value)
        })
    }
}
