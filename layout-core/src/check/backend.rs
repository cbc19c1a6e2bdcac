//! What a check needs of OpenCL, CUDA or libclang. They give facts, and no verdict.

use super::candidates::Candidate;
use super::report::{Finding, Report, TypeReport};
use crate::error::Result;
use crate::model::layout::Layout;
use crate::model::types::Target;
use crate::probe::Compiler;
use crate::source::{Disguise, Header, Outline, SourceError};

/// Asks a compiler about the source that the outline shows.
pub(crate) type Job<'a> = &'a dyn Fn(&dyn Compiler, &Outline) -> Result<Vec<TypeReport>>;

/// Who says what a kernel's layouts are.
pub(crate) trait Backend {
    fn target(&self) -> Target;

    /// A report of nothing yet, with the device's name and what there is to know of it.
    fn blank_report(&self) -> Report;

    /// Runs `job` with a compiler for `header`, perhaps several times. It also gives the errors in
    /// the functions that it has left out.
    fn compile(&self, header: &Header, job: Job) -> Result<(Vec<TypeReport>, Vec<SourceError>)>;

    /// Fails if the device cannot declare such a type.
    fn require_features(&self, _layout: &Layout) -> Result<()> {
        Ok(())
    }

    /// Tells each candidate which members its counterpart has, where an outline cannot read the
    /// language. It gives the warnings about the file.
    fn list_members(
        &self,
        _candidates: &mut [Candidate],
        _header: &Header,
    ) -> Result<Vec<Finding>> {
        Ok(Vec::new())
    }

    /// `header`, with the options under which libclang sees the text that this compiler does.
    fn for_libclang(&self, header: &Header) -> Header {
        header.clone()
    }

    /// Whether libclang's own layouts are its answers.
    fn is_libclang(&self) -> bool {
        false
    }

    /// For CUDA, where one file is built in several ways.
    fn other_builds(&self) -> Option<OtherBuilds<'_>> {
        None
    }
}

/// How to try the builds of a file that a check has not seen.
pub(crate) struct OtherBuilds<'a> {
    /// The same compiler, without a device.
    pub backend: Box<dyn Backend + 'a>,
    pub as_nvcc: Disguise,
    pub as_nvrtc: Disguise,
    /// The compute capabilities that it knows, from the oldest on.
    pub architectures: &'a [i32],
}
