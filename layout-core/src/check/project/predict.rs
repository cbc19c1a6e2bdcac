//! A check without a device: clang says what the layouts are for a named target.

use std::collections::BTreeSet;

use crate::check::backend::{Backend, Job, OtherBuilds};
use crate::check::candidates::Candidate;
use crate::check::report::{Finding, Report, TypeReport};
use crate::clang::{Declarations, Dialect, LibClang};
use crate::error::{Error, Result};
use crate::model::types::Target;
use crate::source::{CLANG_AS_NVCC, CLANG_AS_NVRTC, Header, Outline, SourceError};

pub(super) struct Prediction<'a>(pub &'a Dialect);

impl Backend for Prediction<'_> {
    fn target(&self) -> Target {
        self.0.target
    }

    fn blank_report(&self) -> Report {
        let name = format!("clang's prediction for {}", self.0.device_target());
        let note = "this is a prediction: no device was measured, and no data was sent";
        Report { notes: vec![note.to_owned()], ..Report::new(name, Vec::new()) }
    }

    fn compile(&self, header: &Header, job: Job) -> Result<(Vec<TypeReport>, Vec<SourceError>)> {
        let outline = Outline::of_header(header, self.target());
        let types =
            LibClang::load()?.with_compiler(header, self.0, |compiler| job(compiler, &outline))?;
        Ok((types, Vec::new()))
    }

    fn list_members(&self, candidates: &mut [Candidate], header: &Header) -> Result<Vec<Finding>> {
        if self.target() == Target::OpenCl {
            return Ok(Vec::new());
        }
        let (file, unreadable) = list_cuda_members(candidates, header, self.0)?;
        unreadable.into_iter().next().map_or(Ok(file.warnings()), Err)
    }

    fn is_libclang(&self) -> bool {
        true
    }

    fn other_builds(&self) -> Option<OtherBuilds<'_>> {
        (self.target() == Target::Cuda).then(|| OtherBuilds {
            backend: Box::new(Self(self.0)),
            as_nvcc: CLANG_AS_NVCC,
            as_nvrtc: CLANG_AS_NVRTC,
            architectures: &[
                50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 89, 90, 100, 103, 110, 120, 121,
            ],
        })
    }
}

/// Tells each candidate the members of its counterpart in C++. Gives the file, and the errors of the
/// counterparts that cannot be read.
pub(crate) fn list_cuda_members(
    candidates: &mut [Candidate],
    header: &Header,
    dialect: &Dialect,
) -> Result<(Declarations, Vec<Error>)> {
    let names_of = |candidate: &Candidate| {
        [candidate.kernel_name.clone(), Target::Cuda.global_name(&candidate.kernel_name)]
    };
    let names: BTreeSet<String> = candidates.iter().flat_map(names_of).collect();
    let names = Vec::from_iter(names.iter().map(String::as_str));
    let file = LibClang::load()?.read(header, dialect, &names)?;

    let mut unreadable = Vec::new();
    for candidate in candidates {
        let is_declared = |name: &String| file.types.iter().any(|ty| ty.name == *name);
        let Some(name) = names_of(candidate).into_iter().find(is_declared) else { continue };
        match file.named(&name).and_then(|theirs| Ok((theirs, theirs.layout.clone()?))) {
            Ok((theirs, layout)) => candidate.read_as(&theirs.qualified_name, &layout),
            Err(error) => unreadable.push(error),
        }
    }
    Ok((file, unreadable))
}
