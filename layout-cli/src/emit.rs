//! `cl-layout emit`.

use cl_layout::emit::{self, Padding};

use crate::args::{Emit, Language};
use crate::failure::{Failure, Outcome};
use crate::input::{Input, pick};

pub fn run(args: &Emit) -> Outcome {
    let (input, description) = Input::load(&args.file, &args.reading)?;
    let picked = pick(description.types(), &args.types)?;
    let types = if picked.is_empty() { description.types() } else { &picked };
    let text = match args.to {
        Language::Opencl => emit::opencl_with(types, &options(args)),
        Language::C => emit::host_c(types),
        Language::Rust => emit::rust(types),
        Language::Python if picked.is_empty() => emit::python(types),
        Language::Python => emit::python_each(types),
        Language::Json => emit::json(types),
    }
    .map_err(|error| Failure::in_file(&error, &input.file, ""))?;
    args.destination.deliver(&text, &args.file)
}

fn options(args: &Emit) -> emit::Options {
    let options = emit::Options::default().padding(padding(args.explicit_padding));
    if args.portable_halves { options.portable_halves() } else { options }
}

pub fn padding(is_explicit: bool) -> Padding {
    if is_explicit { Padding::Explicit } else { Padding::Minimal }
}
