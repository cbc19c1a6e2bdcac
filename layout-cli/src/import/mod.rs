//! `cl-layout import`. Real headers need a real preprocessor, so libclang reads them; it is loaded
//! only here, and only at run time.

mod convert;
mod offsets;

use std::collections::HashSet;

use cl_layout::{Header, Type, emit};
use clang::diagnostic::Severity;
use clang::{Clang, Entity, EntityKind, EntityVisitResult, Index, TranslationUnit, Unsaved};
use convert::Converter;

use crate::args::{Import, ImportLanguage};
use crate::failure::{Failure, Outcome, Status};
use crate::output::note;

/// A 64-bit device that follows the OpenCL rules and has every extension.
const TARGET: [&str; 8] =
    ["-x", "cl", "-target", "spir64", "-cl-std=CL1.2", "-cl-no-stdinc", "-include", PRELUDE_PATH];

/// The prelude exists only in memory, under this name.
const PRELUDE_PATH: &str = "/cl-layout/prelude.h";
const PRELUDE: &str = concat!("#pragma clang system_header\n", include_str!("prelude.h"));

pub fn run(args: &Import) -> Outcome {
    let header = Header::read(&args.header)?;
    let clang = Clang::new().map_err(|cause| {
        let remedy = "install libclang (Debian and Ubuntu: `sudo apt install libclang-dev`), or set LIBCLANG_PATH to its folder";
        Failure::new(Status::BadInput, format!("`import` needs libclang\n{cause}"), Some(remedy))
    })?;
    let index = Index::new(&clang, false, false);
    // OpenCL C 1.2 has no atomic types, but most drivers take them by default.
    let unit = parse(&index, &header, args, &[]).or_else(|failure| {
        parse(&index, &header, args, &["-DCL_LAYOUT_ATOMICS"]).or(Err(failure))
    })?;
    let types = chosen_types(&unit, args)?;
    let text = match args.to {
        ImportLanguage::Json => emit::json(&types),
        ImportLanguage::Rust => emit::rust(&types),
        ImportLanguage::Python if args.types.is_empty() => emit::python(&types),
        ImportLanguage::Python => emit::python_each(&types),
    }
    .map_err(|error| {
        let message = format!("{}: {}", header.name(), error.message());
        Failure::new(Status::BadInput, message, Some("choose among its types with --type"))
    })?;
    args.destination.deliver(&text, &args.header)
}

fn parse<'a>(
    index: &'a Index,
    header: &Header,
    args: &Import,
    extra: &[&str],
) -> Outcome<TranslationUnit<'a>> {
    let given = &args.preprocessing;
    let mut arguments = Vec::from_iter(TARGET.iter().chain(extra).map(|word| word.to_string()));
    arguments.extend(shlex::split(&given.build_options).ok_or_else(|| {
        Failure::new(Status::BadInput, "--build-options has an open quote", Some("close it"))
    })?);
    arguments.extend(given.include_dirs.iter().map(|folder| format!("-I{}", folder.display())));
    arguments.extend(given.macros().map(|(name, value)| format!("-D{name}={value}")));
    arguments.push(format!("-I{}", args.header.with_file_name(".").display()));
    let name = header.name();
    // libclang takes a name that starts with `-` for an option.
    let path = if name.starts_with('-') { format!("./{name}") } else { name.to_owned() };
    let parsed = index
        .parser(&path)
        .arguments(&arguments)
        .unsaved(&[Unsaved::new(&path, header.text()), Unsaved::new(PRELUDE_PATH, PRELUDE)])
        .skip_function_bodies(true)
        .parse();
    let unit = parsed.map_err(|cause| {
        Failure::new(
            Status::BadInput,
            format!("libclang cannot read {name}: {cause}"),
            Some("check --build-options"),
        )
    })?;
    let errors: Vec<String> = unit
        .get_diagnostics()
        .iter()
        .filter(|found| found.get_severity() >= Severity::Error)
        .map(ToString::to_string)
        .collect();
    if !errors.is_empty() {
        let remedy = if errors.iter().any(|error| error.contains("byte order mark")) {
            "save the included file as UTF-8, which is all that compilers read"
        } else {
            "pass the -I and -D options that your own build uses"
        };
        return Err(Failure::new(
            Status::BadInput,
            format!("{name} does not compile:\n{}", errors.join("\n")),
            Some(remedy),
        ));
    }
    Ok(unit)
}

fn chosen_types(unit: &TranslationUnit, args: &Import) -> Outcome<Vec<Type>> {
    let is_type = |entity: &Entity| match entity.get_kind() {
        EntityKind::TypedefDecl => true,
        EntityKind::StructDecl | EntityKind::UnionDecl | EntityKind::EnumDecl => {
            entity.is_definition()
        }
        _ => false,
    };
    // C gives a tag that is declared within a struct to the whole file.
    let mut declarations = Vec::new();
    let mut seen = HashSet::new();
    unit.get_entity().visit_children(|entity, _| {
        if !is_type(&entity) || entity.is_in_system_header() || !seen.insert(entity) {
            return EntityVisitResult::Continue;
        }
        declarations.extend(convert::name_of(entity).map(|_| entity));
        EntityVisitResult::Recurse
    });
    let file = args.header.display();
    let find = |wanted: &String| {
        let name = wanted.rsplit(' ').next();
        // A typedef comes after a tag of the same name, and goes before it.
        declarations
            .iter()
            .copied()
            .rfind(|entity| convert::name_of(*entity).as_deref() == name)
            .ok_or_else(|| {
                let known: Vec<String> =
                    declarations.iter().copied().filter_map(convert::name_of).take(40).collect();
                Failure::new(
                    Status::BadInput,
                    format!("{file} has no type `{wanted}`"),
                    Some(&format!("it declares: {}", known.join(", "))),
                )
            })
    };
    let wanted = args.types.iter().map(find).collect::<Outcome<Vec<_>>>()?;
    let mut converter = Converter::new(wanted.iter().chain(&declarations).copied(), &wanted);
    let mut types = Vec::new();
    for &entity in &wanted {
        types.push(converter.declaration(entity)?);
    }
    // A tag and its typedefs are one type.
    let mut definitions = HashSet::new();
    for entity in declarations.into_iter().filter(|_| wanted.is_empty()) {
        if convert::definition_of(entity).is_some_and(|definition| definitions.insert(definition)) {
            match converter.definition(entity) {
                Ok(ty) => types.push(ty),
                Err(failure) => {
                    let name = converter.name_of_definition(entity);
                    note(&format!("`{name}` is left out: {}", failure.message));
                }
            }
        }
    }
    converter.notes.iter().for_each(|text| note(text));
    if types.is_empty() {
        return Err(Failure::new(
            Status::BadInput,
            format!("{file} has no named struct, union or enum to import"),
            Some("check the -D options"),
        ));
    }
    Ok(types)
}
