//! NVRTC as the back end of a check, with or without a GPU.

use std::collections::BTreeSet;

use super::compiler::{NvrtcCompiler, architecture};
use super::driver::{Doing, KeptContext, is_unavailable};
use super::handle::Cuda;
use super::toolkit::Toolkit;
use super::unit::options_for_libclang;
use super::{ptx, signature};
use crate::check::report::{Finding, Report, TypeReport};
use crate::check::{Backend, Candidate, Job, OtherBuilds};
use crate::error::{Error, ErrorKind, Result, error};
use crate::model::layout::Dispute;
use crate::model::types::Target;
use crate::source::{BuildOptions, Files, Header, NVRTC_AS_NVCC, Outline, SourceError, lexer};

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

    /// Runs `check`, and unless a GPU is required, does without one that it cannot use.
    pub fn run(
        toolkit: &'static Toolkit,
        gpu: GpuUse,
        check: impl Fn(&dyn Backend) -> Result<Report>,
    ) -> Result<Report> {
        if gpu == GpuUse::Never {
            return check(&Self::without_gpu(toolkit));
        }

        let lack = match OpenGpu::first(toolkit) {
            Ok(open) => match check(&Self { toolkit, gpu: Some(open), lack: None }) {
                Err(error) if is_unavailable(&error) => error,
                outcome => return outcome,
            },
            Err(error) => error,
        };
        if gpu == GpuUse::Required {
            return Err(lack);
        }
        check(&Self { toolkit, gpu: None, lack: Some(lack) })
    }

    /// Without libclang, the kernels' parameters say which namespace's type a name means.
    fn name_as_parameters(&self, candidates: Vec<&mut Candidate>, header: &Header) -> Result<()> {
        let compiler = NvrtcCompiler::new(self.toolkit, header, None)?;
        let kernels = Vec::from_iter(
            ptx::kernels(&compiler.compile()?.ptx).into_iter().filter_map(|it| it.name),
        );
        let signatures = signature::of_each(&compiler, &kernels);
        let taken = signatures.iter().flatten().flatten().map(|parameter| &parameter.bare_type);
        let taken = BTreeSet::from_iter(taken);

        for candidate in candidates {
            let is_meant =
                |name: &&&String| name.rsplit("::").next() == Some(&candidate.kernel_name);
            match Vec::from_iter(taken.iter().filter(is_meant))[..] {
                [] => {}
                [only] => candidate.kernel_name.clone_from(only),
                [first, second, ..] => {
                    return Err(error!(
                        Name,
                        "`{}` is ambiguous: it may be `{first}` or `{second}`",
                        candidate.kernel_name
                    )
                    .help("pair it with one by its qualified name"));
                }
            }
        }
        Ok(())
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
        let compiler = NvrtcCompiler::new(self.toolkit, header, stream)?;
        Ok((job(&compiler, &Outline::of_header(header, Target::Cuda))?, Vec::new()))
    }

    /// libclang says which, if it is installed and can read them. Without it, they are unproven.
    fn list_members(&self, candidates: &mut [Candidate], header: &Header) -> Result<Vec<Finding>> {
        #[cfg(feature = "clang")]
        {
            let (header, dialect) = (self.for_libclang(header), crate::clang::Dialect::cuda());
            let listed = crate::check::project::list_cuda_members(candidates, &header, &dialect);
            let mut unreadable = listed.into_iter().flat_map(|(_, unreadable)| unreadable);
            if let Some(ambiguity) = unreadable.find(|it| it.kind() == ErrorKind::Name) {
                return Err(ambiguity);
            }
        }
        if candidates.iter().all(|candidate| candidate.sketch.is_some()) {
            return Ok(Vec::new());
        }

        let files = Files::snapshot(header, "");
        let has_namespaces = files.users_texts().any(|it| lexer::words(it).contains(&"namespace"));
        let suspicion = Dispute::suspected_in(&files, header.name());
        let mut unread = Vec::from_iter(candidates.iter_mut().filter(|it| it.sketch.is_none()));
        unread.iter_mut().for_each(|candidate| candidate.suspicion.clone_from(&suspicion));
        unread.retain(|candidate| !candidate.kernel_name.contains("::"));
        if has_namespaces && !unread.is_empty() {
            self.name_as_parameters(unread, header)?;
        }
        Ok(Vec::new())
    }

    fn for_libclang(&self, header: &Header) -> Header {
        let mut words = options_for_libclang(header);
        let folders = self.toolkit.include_dirs.iter();
        words.extend(folders.map(|folder| format!("-isystem{}", folder.display())));

        let mut header = header.clone().language(Target::Cuda);
        header.options = BuildOptions::from_words(words);
        header
    }

    fn other_builds(&self) -> Option<OtherBuilds<'_>> {
        Some(OtherBuilds {
            backend: Box::new(Self::without_gpu(self.toolkit)),
            as_nvcc: NVRTC_AS_NVCC,
            as_nvrtc: &[],
            architectures: &self.toolkit.architectures,
        })
    }
}
