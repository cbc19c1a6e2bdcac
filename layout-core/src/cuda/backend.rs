//! NVRTC as the back end of a check, with or without a GPU.

use super::compiler::{CudaCompiler, architecture};
use super::driver::{Doing, KeptContext};
use super::handle::Cuda;
use super::toolkit::Toolkit;
use super::unit::options_for_libclang;
use crate::check::report::{Finding, Report, TypeReport};
use crate::check::{Backend, Candidate, Job, OtherBuilds};
use crate::error::{Error, ErrorKind, Result};
use crate::model::types::Target;
use crate::source::{BuildOptions, Header, Outline, SourceError};

/// The macros in which NVRTC differs from nvcc, each with the flag that makes them agree.
const AS_NVCC: &[(&str, &str)] = &[
    ("__NVCC__", "-D__NVCC__"),
    if cfg!(windows) { ("_MSC_VER", "-D_MSC_VER=1940") } else { ("__GNUC__", "-D__GNUC__=4") },
    if cfg!(windows) { ("_WIN32", "-D_WIN32") } else { ("__linux__", "-D__linux__") },
];

/// Whether a check also runs on the first GPU. Its report says what happened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum GpuUse {
    /// If there is one.
    #[default]
    IfAny,
    /// The driver is left alone.
    Never,
    /// Without one, the check is an error.
    Required,
}

pub(super) struct CudaBackend {
    toolkit: &'static Toolkit,
    gpu: Option<OpenGpu>,
    /// Why there is no GPU, if one was looked for.
    lack: Option<Error>,
}

struct OpenGpu {
    name: String,
    cuda: Cuda,
    /// It is dropped last, and gives the thread its own context back.
    _kept: KeptContext,
}

impl CudaBackend {
    pub fn without_gpu(toolkit: &'static Toolkit) -> Self {
        Self { toolkit, gpu: None, lack: None }
    }

    pub fn open(toolkit: &'static Toolkit, gpu: GpuUse) -> Result<Self> {
        if gpu == GpuUse::Never {
            return Ok(Self::without_gpu(toolkit));
        }
        match OpenGpu::first(toolkit) {
            Ok(open) => Ok(Self { toolkit, gpu: Some(open), lack: None }),
            Err(error) if gpu == GpuUse::IfAny && error.kind() == ErrorKind::NoDevice => {
                Ok(Self { toolkit, gpu: None, lack: Some(error) })
            }
            Err(error) => Err(error),
        }
    }
}

impl OpenGpu {
    /// Fails unless it can run the toolkit's code.
    fn first(toolkit: &Toolkit) -> Result<Self> {
        let kept = KeptContext::new()?;
        let cuda = Cuda::of_gpu(0)?.clone();
        architecture(toolkit, &cuda.stream)?;
        let name = cuda.stream.context().name().doing("asking about the GPU")?;
        Ok(Self { name, cuda, _kept: kept })
    }
}

impl Backend for CudaBackend {
    fn target(&self) -> Target {
        Target::Cuda
    }

    fn blank_report(&self) -> Report {
        let compiler = self.toolkit.name();
        if let Some(gpu) = &self.gpu {
            return Report::new(format!("{} (CUDA, {compiler})", gpu.name), Vec::new());
        }

        let mut note = "the compiler gave the layouts, and no data was sent".to_owned();
        note.extend(self.lack.iter().map(|error| format!(": {}", error.message())));
        Report {
            notes: vec![note],
            ..Report::new(format!("{compiler}, without a GPU"), Vec::new())
        }
    }

    fn compile(&self, header: &Header, job: Job) -> Result<(Vec<TypeReport>, Vec<SourceError>)> {
        let stream = self.gpu.as_ref().map(|gpu| gpu.cuda.stream.clone());
        let compiler = CudaCompiler::new(self.toolkit, header, stream)?;
        Ok((job(&compiler, &Outline::of_header(header, Target::Cuda))?, Vec::new()))
    }

    /// libclang says which, if it is installed and can read them. Without it, they are unproven.
    #[cfg(feature = "clang")]
    fn list_members(&self, candidates: &mut [Candidate], header: &Header) -> Result<Vec<Finding>> {
        let (header, dialect) = (self.for_libclang(header), crate::clang::Dialect::cuda());
        let _ = crate::check::project::list_cuda_members(candidates, &header, &dialect);
        Ok(Vec::new())
    }

    fn for_libclang(&self, header: &Header) -> Header {
        let mut words = options_for_libclang(header);
        words.extend(
            self.toolkit
                .include_dirs
                .iter()
                .map(|folder| format!("-idirafter{}", folder.display())),
        );

        let mut header = header.clone().language(Target::Cuda);
        header.options = BuildOptions::from_words(words);
        header
    }

    fn other_builds(&self) -> Option<OtherBuilds<'_>> {
        let known = self.toolkit.architectures.iter().copied();
        Some(OtherBuilds {
            backend: Box::new(Self::without_gpu(self.toolkit)),
            macros: AS_NVCC,
            architectures: known.clone().min().into_iter().chain(known.max()).collect(),
        })
    }
}
