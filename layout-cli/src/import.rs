//! `cl-layout import`.

use std::path::Path;

use cl_layout::clang::LibClang;
use cl_layout::{Header, Target, Type, emit};

use crate::args::{HostCompiler, Import, ImportLanguage, Preprocessing, kernel_dialect};
use crate::failure::{Failure, Outcome, Status};
use crate::output::{note, warn};

pub fn run(args: &Import) -> Outcome {
    let host = (args.host || args.compiler != HostCompiler::default()).then_some(&args.compiler);
    let target = args.kernels.target(std::slice::from_ref(&args.header));
    let types = read_types(&args.header, target, host, &args.preprocessing, &args.types)?;
    let text = match args.to {
        ImportLanguage::Json => emit::json(&types),
        ImportLanguage::Rust => emit::rust(&types),
        ImportLanguage::Python if args.types.is_empty() => emit::python(&types),
        ImportLanguage::Python => emit::python_each(&types),
    }
    .map_err(|error| {
        let message = format!("{}: {}", args.header.display(), error.message());
        Failure::new(Status::BadInput, message, Some("choose among its types with --type"))
    })?;
    args.destination.deliver(&text, &args.header)
}

/// The types of a kernel file, or with `host` those of a C or C++ file. Prints the notes.
pub fn read_types(
    path: &Path,
    target: Target,
    host: Option<&HostCompiler>,
    given: &Preprocessing,
    names: &[String],
) -> Outcome<Vec<Type>> {
    let file = Header::read(path)?;
    let (header, dialect) = match host {
        Some(compiler) => {
            (given.applied_to(file).options(&compiler.host_options), compiler.dialect(target))
        }
        None => (
            given.applied_to_kernel(file, target).options(&given.build_options),
            kernel_dialect(target),
        ),
    };
    let names = Vec::from_iter(names.iter().map(String::as_str));
    let declarations = LibClang::load()?.read(&header, &dialect, &names)?;
    // CUDA's files have host code, which may need what is not installed.
    if host.is_none() && target == Target::OpenCl {
        declarations.require_no_errors()?;
    }
    for warning in &declarations.warnings() {
        let place = warning.host_location.as_ref().or(warning.location.as_ref());
        let place = place.map_or(String::new(), |place| format!("{place}: "));
        warn(&format!("{place}{}", warning.found));
    }
    let (types, notes) = declarations.to_types(&names)?;
    notes.iter().for_each(|text| note(text));
    Ok(types)
}
