//! Checks by NVIDIA's compiler, with or without a GPU.

use std::collections::HashSet;
use std::fmt;
use std::path::PathBuf;

use super::compiler::{Compiler, architecture};
use super::data_check::check_data;
use super::driver::{Doing, KeptContext};
use super::handle::Cuda;
use super::toolkit::Toolkit;
use super::unit::options_for_libclang;
use crate::check::names::compare;
use crate::check::report::{Declaration, Report, TypeReport};
use crate::check::{
    Candidate, CheckOptions, Checker, Compared, HeaderCheck, warn_of_other_builds, with_data_check,
};
use crate::error::{ErrorKind, Result};
use crate::model::layout::Layout;
use crate::model::types::{Target, Type};
use crate::probe::{Detail, Found, LayoutProbe, Members, Subject};
use crate::rust::{ClStruct, type_of};
use crate::source::{BuildOptions, Header, Outline, refuse_other_languages};
use crate::text::emit::{self, GENERATED, Padding};

/// NVIDIA's compiler, which says what CUDA makes of a type. It needs no GPU.
///
/// ```no_run
/// use cl_layout::cuda::Nvrtc;
/// use cl_layout::{ClStruct, Header, type_of};
///
/// #[derive(ClStruct)]
/// struct Hit { distance: f32, object: u32 }
///
/// let report = Nvrtc::load()?.verify_header(&[type_of::<Hit>()?], &Header::read("trace.cu")?)?;
/// assert!(report.is_ok(), "{report}");
/// # Ok::<(), cl_layout::Error>(())
/// ```
#[derive(Clone)]
pub struct Nvrtc {
    pub(super) toolkit: &'static Toolkit,
    checks: CheckOptions,
    gpu: GpuUse,
}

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
        let toolkit = unsafe { Toolkit::find(toolkits) }?;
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
        self.verify_generated(types, padding, "")
    }

    pub(crate) fn verify_generated(
        &self,
        types: &[Type],
        padding: Padding,
        options: &str,
    ) -> Result<Report> {
        let candidates = Candidate::of_types(Target::Cuda, types, &self.checks)?;
        let mut seen = HashSet::new();
        let distinct = Vec::from_iter(types.iter().filter(|ty| seen.insert(*ty)).cloned());
        let named = emit::with_names(&distinct)?;
        // A finding says more than a failed assertion does.
        let header = Header::new(GENERATED, emit::cuda(&named, padding)?)
            .define("CL_LAYOUT_ASSERT(claim)", "")
            .options(options);
        self.report(&header, |compiler| {
            let outline = Outline::default();
            let mut probe =
                LayoutProbe::new(Target::Cuda, Detail::Kinds { doubles: true }, &outline);
            for (ty, candidate) in named.iter().zip(&candidates) {
                probe.add_type(Subject::spelled(vec![emit::cuda_name(ty)], candidate.host.clone()));
            }
            compiler.answer(&mut probe)?;
            let judge = |(candidate, found): (&Candidate, Option<Found>)| {
                let Candidate { position, name, host, .. } = candidate;
                let report = match &found {
                    Some(found) => {
                        let comparisons = compare(host, &found.layout);
                        TypeReport::compared(name, host, &comparisons, Declaration::Ours(padding))
                    }
                    None => TypeReport::missing(name, name, host),
                };
                Compared { position: *position, report, found }
            };
            Ok(candidates.iter().zip(probe.found(Members::Expected)?).map(judge).collect())
        })
    }

    /// Checks `types` against the declarations in your own CUDA, member by member and by name.
    /// This is the drift test for a host whose records [`Cuda`] converts.
    ///
    /// The members that only the header has are found from its text, or by libclang with the
    /// feature `clang`. Where neither can tell, the report has a warning.
    pub fn verify_header(&self, types: &[Type], header: &Header) -> Result<Report> {
        self.verify_unread(Candidate::of_types(Target::Cuda, types, &self.checks)?, header)
    }

    /// Checks that the kernels of `header` would read `layouts` right if their bytes were uploaded
    /// as they are, as cudarc does with a `DeviceRepr`.
    pub fn verify_layouts(&self, layouts: &[Layout], header: &Header) -> Result<Report> {
        self.verify_unread(Candidate::of_layouts(layouts, &self.checks)?, header)
    }

    /// Checks the types of C or C++ files against their twins in `header`.
    #[cfg(feature = "clang")]
    pub(crate) fn verify_pairs(
        &self,
        pairs: &crate::clang::Pairs,
        header: &Header,
    ) -> Result<Report> {
        Ok(pairs.annotate(self.verify_candidates(&pairs.candidates(&self.checks), header)?))
    }

    fn verify_unread(&self, candidates: Vec<Candidate>, header: &Header) -> Result<Report> {
        self.in_each_build(header, |nvrtc, header| {
            let mut candidates = candidates.clone();
            nvrtc.list_members(&mut candidates, header);
            nvrtc.verify_candidates(&candidates, header)
        })
    }

    /// The report of `check`, with a warning if it would find more for another GPU or under nvcc.
    pub(crate) fn in_each_build(
        &self,
        header: &Header,
        check: impl Fn(&Self, &Header) -> Result<Report>,
    ) -> Result<Report> {
        let checker = Checker::Nvrtc(&self.toolkit.architectures);
        let without_gpu = |header: &Header| check(&self.with_gpu(GpuUse::Never), header);
        Ok(warn_of_other_builds(check(self, header)?, header, checker, without_gpu))
    }

    /// Has libclang say which members to ask for, if it is installed and can read them.
    pub(super) fn list_members(&self, candidates: &mut [Candidate], header: &Header) {
        #[cfg(feature = "clang")]
        if let Ok(libclang) = crate::clang::LibClang::load() {
            let dialect = crate::clang::Dialect::cuda();
            let _ = libclang.list_members(candidates, &self.for_libclang(header), &dialect);
        }
        #[cfg(not(feature = "clang"))]
        let _ = (candidates, header);
    }

    /// `header` with NVIDIA's headers, and with options that libclang knows.
    pub(crate) fn for_libclang(&self, header: &Header) -> Header {
        let mut words = options_for_libclang(header);
        words.extend(
            self.include_dirs().iter().map(|folder| format!("-idirafter{}", folder.display())),
        );
        let mut header = header.clone().language(Target::Cuda);
        header.options = BuildOptions::from_words(words);
        header
    }

    fn verify_candidates(&self, candidates: &[Candidate], header: &Header) -> Result<Report> {
        refuse_other_languages(header, Target::Cuda)?;
        self.report(header, |compiler| {
            let check = HeaderCheck {
                target: Target::Cuda,
                outline: &Outline::of_header(header, Target::Cuda),
                options: &self.checks,
                has_doubles: true,
                answer: &|probe| compiler.answer(probe),
            };
            check.compare(candidates)
        })
    }

    /// The first GPU, if it can run this compiler's code.
    fn open_gpu(&self) -> Result<(KeptContext, Cuda)> {
        let kept = KeptContext::new()?;
        let cuda = Cuda::of_gpu(0)?;
        architecture(self.toolkit, &cuda.stream)?;
        Ok((kept, cuda))
    }

    /// Has `compare` ask about `header`, and then sends data through what it found, if there is a GPU.
    fn report(
        &self,
        header: &Header,
        compare: impl FnOnce(&Compiler) -> Result<Vec<Compared>>,
    ) -> Result<Report> {
        let opened = (self.gpu != GpuUse::Never).then(|| self.open_gpu());
        let (gpu, why_not) = match opened.transpose() {
            Err(error) if self.gpu == GpuUse::IfAny && error.kind() == ErrorKind::NoDevice => {
                (None, format!(": {}", error.message()))
            }
            gpu => (gpu?, String::new()),
        };
        let stream = gpu.as_ref().map(|(_, cuda)| &cuda.stream);
        let compiler = Compiler::new(self.toolkit, header, stream.cloned())?;
        let compared = compare(&compiler)?;
        let Some(stream) = stream else {
            let types = compared.into_iter().map(|compared| compared.report).collect();
            let mut report = Report::new(format!("{self}, without a GPU"), types);
            report
                .notes
                .push(format!("the compiler gave the layouts, and no data was sent{why_not}"));
            return Ok(report);
        };
        let send = |subjects: &[&Found]| check_data(&compiler, stream, subjects);
        let types = with_data_check(compared, &self.checks, send)?;
        let name = stream.context().name().doing("asking about the GPU")?;
        Ok(Report::new(format!("{name} (CUDA, {self})"), types))
    }
}

impl fmt::Display for Nvrtc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "NVRTC {}.{}", self.toolkit.version.0, self.toolkit.version.1)
    }
}

impl fmt::Debug for Nvrtc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
