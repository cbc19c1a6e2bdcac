//! Checks by NVIDIA's compiler, with or without a GPU.

use std::fmt;
use std::path::PathBuf;

use super::backend::{CudaBackend, GpuUse};
use super::driver;
use super::toolkit::Toolkit;
use crate::check::report::Report;
use crate::check::{CheckOptions, Checker};
use crate::error::Result;
use crate::model::layout::Layout;
use crate::model::types::Type;
use crate::rust::{ClStruct, type_of};
use crate::source::Header;
use crate::text::emit::Padding;

/// NVIDIA's compiler, which says what CUDA makes of a type. It needs no GPU. A check that fails is an
/// error, which has [its report](crate::Error::report).
///
/// ```no_run
/// use cl_layout::cuda::Nvrtc;
/// use cl_layout::{ClStruct, Header, type_of};
///
/// #[derive(ClStruct)]
/// struct Hit { distance: f32, object: u32 }
///
/// Nvrtc::load()?.verify_header(&[type_of::<Hit>()?], &Header::read("trace.cu")?)?;
/// # Ok::<(), cl_layout::Error>(())
/// ```
#[derive(Clone)]
pub struct Nvrtc {
    pub(super) toolkit: &'static Toolkit,
    checks: CheckOptions,
    gpu: GpuUse,
}

impl Nvrtc {
    /// Finds NVRTC 12 or 13 under `CUDA_PATH` or `CUDA_HOME`, or among the system's libraries.
    pub fn load() -> Result<Self> {
        // SAFETY: there are no further folders.
        unsafe { Self::load_from(&[]) }
    }

    /// As [`load`](Self::load), with `toolkits` before the system's libraries.
    ///
    /// # Safety
    ///
    /// A library in them that has NVRTC's name must be NVRTC.
    #[doc(hidden)]
    pub unsafe fn load_from(toolkits: &[PathBuf]) -> Result<Self> {
        // SAFETY: the caller's promise.
        let toolkit = unsafe { Toolkit::find(toolkits, driver::installed_version()) }?;
        Ok(Self { toolkit, checks: CheckOptions::default(), gpu: GpuUse::default() })
    }

    /// The same compiler, with other options for its checks.
    #[must_use]
    pub fn with_check_options(&self, checks: CheckOptions) -> Self {
        Self { checks, ..self.clone() }
    }

    /// The same compiler, with another use of the GPU.
    #[must_use]
    pub fn with_gpu(&self, gpu: GpuUse) -> Self {
        Self { gpu, ..self.clone() }
    }

    /// The folders of NVIDIA's headers, such as `cuda_fp16.h`, for your own compiles.
    pub fn include_dirs(&self) -> &[PathBuf] {
        &self.toolkit.include_dirs
    }

    /// Checks that the [`declaration`](super::declaration) of `T` has the layout that transfers use.
    pub fn verify<T: ClStruct>(&self) -> Result<Report> {
        self.verify_types(&[type_of::<T>()?], Padding::Minimal)
    }

    /// As [`verify`](Self::verify), for any number of types at once.
    pub fn verify_types(&self, types: &[Type], padding: Padding) -> Result<Report> {
        self.check(|checker| checker.declarations(types, padding, ""))
    }

    /// Checks `types` against the declarations in your own CUDA, member by member and by name.
    /// This is the drift test for a host whose records [`Cuda`](super::Cuda) converts.
    ///
    /// The members that only the header has are found from its text, or by libclang with the
    /// feature `clang`. Where neither can tell, they are unproven.
    pub fn verify_header(&self, types: &[Type], header: &Header) -> Result<Report> {
        self.check(|checker| checker.types(types, header))
    }

    /// Checks that the kernels of `header` would read `layouts` right if their bytes were uploaded
    /// as they are, as cudarc does with a `DeviceRepr`.
    pub fn verify_layouts(&self, layouts: &[Layout], header: &Header) -> Result<Report> {
        self.check(|checker| checker.layouts(layouts, header))
    }

    fn check(&self, run: impl Fn(Checker) -> Result<Report>) -> Result<Report> {
        let options = &self.checks;
        options.verdict(CudaBackend::run(self.toolkit, self.gpu, |backend| {
            run(Checker { backend, options })
        })?)
    }
}

#[cfg(feature = "clang")]
impl crate::check::project::Check {
    /// Has NVRTC measure the types of a kernel in CUDA. Read the descriptions and hosts for CUDA too.
    pub fn run_nvrtc(&self, nvrtc: &Nvrtc) -> Result<Report> {
        let dialect = crate::clang::Dialect::cuda();
        CudaBackend::run(nvrtc.toolkit, nvrtc.gpu, |backend| self.run_with(backend, &dialect))
    }
}

impl fmt::Display for Nvrtc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.toolkit.name())
    }
}

impl fmt::Debug for Nvrtc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
