//! The types that a source declares, for a language whose kernels NVRTC builds.

use crate::clang::{Declarations, Dialect, LibClang};
use crate::cuda::compiler::NvrtcCompiler;
use crate::cuda::nvrtc::Nvrtc;
use crate::error::Result;
use crate::model::types::Target;
use crate::probe::{Subject, measure};
use crate::source::{CudaCompiler, Header, Oracle, Outline, SketchMember};

/// The types of `header` as NVRTC lays them out. libclang reads them, and `nvrtc` is asked for only
/// if the two may differ on one.
pub fn declarations_for_nvrtc(
    header: &Header,
    nvrtc: impl FnOnce() -> Result<Nvrtc>,
) -> Result<Declarations> {
    let header = header.clone().cuda_compiler(CudaCompiler::Nvrtc);
    let mut declarations = LibClang::load()?.read(&header, &Dialect::cuda(), &[])?;

    let (mut places, mut subjects) = (Vec::new(), Vec::new());
    for declared in &mut declarations.types {
        if let Ok(layout) = &mut declared.layout
            && layout.dispute(&[]).is_some()
            && layout.dispute(Oracle::Nvrtc.settles(header.cuda_compiler)).is_none()
        {
            let (spellings, sketch) =
                (vec![declared.qualified_name.clone()], SketchMember::of(layout));
            subjects.push(Subject { spellings, expected: layout.clone(), sketch: Some(sketch) });
            places.push(layout);
        }
    }

    // Without its answer, such a type is left out.
    if !subjects.is_empty()
        && let Ok(nvrtc) = nvrtc()
    {
        let compiler = NvrtcCompiler::new(nvrtc.toolkit, &header, None)?;
        let outline = Outline::of_header(&header, Target::Cuda);
        for (place, measured) in places.into_iter().zip(measure(&compiler, &outline, subjects)?) {
            *place = measured.map_or(place.clone(), |measured| measured.whole.layout);
        }
    }
    Ok(declarations)
}
