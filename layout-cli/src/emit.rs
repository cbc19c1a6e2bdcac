//! `cl-layout emit`.

use cl_layout::emit::{self, Padding};
use cl_layout::layout::Rules;
use cl_layout::{Target, Type};

use crate::args::{Emit, KernelLanguage, Language};
use crate::failure::{Failure, Outcome, Status};
use crate::input::{Input, pick};
use crate::output::warn;

pub fn run(args: &Emit) -> Outcome {
    let (to, target) = match (args.to, args.kernels.language) {
        (Some(Language::Opencl), Some(KernelLanguage::Cuda))
        | (Some(Language::Cuda), Some(KernelLanguage::Opencl)) => {
            let message = "--to and --language name different languages";
            return Err(Failure::new(Status::BadInput, message, Some("leave one out")));
        }
        (Some(Language::Cuda), _) | (None, Some(KernelLanguage::Cuda)) => {
            (Language::Cuda, Target::Cuda)
        }
        (to, _) => (to.unwrap_or(Language::Opencl), args.kernels.target(&[])),
    };
    let ending = args.destination.output.as_ref().and_then(|path| path.extension()?.to_str());
    if (args.to.is_none() && args.kernels.language.is_none())
        && matches!(ending, Some("cu" | "cuh"))
    {
        warn(
            "this is OpenCL C, which has other layouts in CUDA; pass `--to cuda`, or `--to opencl` if you mean it",
        );
    }
    let (input, description) = Input::load(&args.file, &args.reading, target)?;
    let picked = pick(description.types(), &args.types)?;
    let types = if picked.is_empty() { description.types() } else { &picked };
    let python = if picked.is_empty() { emit::python } else { emit::python_each };
    let text = match to {
        Language::Opencl => emit::opencl_with(types, &options(args)),
        Language::Cuda => emit::cuda(types, padding(args.explicit_padding)),
        Language::C => as_laid_out(types, target).and_then(|types| emit::host_c(&types)),
        Language::Rust => emit::rust(types),
        Language::Python => as_laid_out(types, target).and_then(|types| python(&types)),
        Language::Json => emit::json(types),
    }
    .map_err(|error| Failure::in_file(&error, &input.file, ""))?;
    args.destination.deliver(&text, &args.file)
}

/// The emitters of host types know OpenCL's rules, so another target's offsets are stated.
fn as_laid_out(types: &[Type], target: Target) -> cl_layout::Result<Vec<Type>> {
    if target == Target::OpenCl {
        return Ok(types.to_vec());
    }
    let mut rules = Rules::new(target);
    types.iter().map(|ty| ty.with_layout(&rules.layout(ty)?)).collect()
}

fn options(args: &Emit) -> emit::Options {
    let options = emit::Options::default().padding(padding(args.explicit_padding));
    if args.portable_halves { options.portable_halves() } else { options }
}

pub fn padding(is_explicit: bool) -> Padding {
    if is_explicit { Padding::Explicit } else { Padding::Minimal }
}
