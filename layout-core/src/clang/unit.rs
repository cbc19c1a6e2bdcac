//! One parse of a header, with its errors and the places of its declarations.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clang::diagnostic::Severity;
use clang::source::SourceLocation;
use clang::{Entity, EntityKind, EntityVisitResult, Index, TranslationUnit, Unsaved};

use super::cuda;
use super::dialect::{Dialect, EMBEDDED, PRELUDE, PRELUDE_NAME, virtual_path};
use crate::error::{Result, error};
use crate::model::layout::Location;
use crate::model::types::Target;
use crate::source::{Header, Home};

pub(crate) struct Unit<'a> {
    pub tree: TranslationUnit<'a>,
    /// For a kernel, without those in the bodies of functions, which move no member.
    pub errors: Vec<ParseError>,
    /// The kernel's functions whose bodies have errors, each with its first.
    pub broken_functions: HashMap<Place, ParseError>,
    errors_in_functions: Vec<ParseError>,
    pub has_bodies: bool,
    files: Files,
    identities: RefCell<HashMap<PathBuf, Arc<Path>>>,
}

/// How much of a file to parse.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent {
    /// No function's body.
    Declarations,
    /// Also a host's functions, in which a struct may be declared.
    Types,
    /// All functions, and the definitions of macros.
    Everything,
}

#[derive(Clone)]
pub(crate) struct ParseError {
    pub message: String,
    pub place: Option<Place>,
    /// The file that `#line` makes it appear in.
    pub presumed_file: String,
    pub is_in_system_header: bool,
}

/// Where something is, or where the macro that makes it is used.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Place {
    pub file: PathBuf,
    pub line: usize,
    pub column: usize,
    pub offset: usize,
}

/// Each file's name as the user knows it, and its lines.
#[derive(Default)]
struct Files(RefCell<HashMap<PathBuf, (String, Vec<String>)>>);

impl Place {
    pub fn of_entity(entity: Entity) -> Option<Self> {
        Self::of(entity.get_location()?)
    }

    pub fn ends_of(entity: Entity) -> Option<(Self, Self)> {
        let range = entity.get_range()?;
        Self::of(range.get_start()).zip(Self::of(range.get_end()))
    }

    pub fn of(location: SourceLocation) -> Option<Self> {
        let place = location.get_expansion_location();
        Some(Self {
            file: place.file?.get_path(),
            line: place.line as usize,
            column: place.column as usize,
            offset: place.offset as usize,
        })
    }
}

impl ParseError {
    pub fn is_between(&self, start: &Place, end: &Place) -> bool {
        let is_between = |place: &Place| {
            (start.offset..=end.offset).contains(&place.offset)
                && place.file.as_os_str() == start.file.as_os_str()
        };
        self.place.as_ref().is_some_and(is_between)
    }

    /// The file's name, if this says that an included one was not found.
    pub fn missing_include(&self) -> Option<&str> {
        self.message.strip_prefix('\'')?.strip_suffix("' file not found")
    }

    pub fn is_missing_include(&self) -> bool {
        self.message.ends_with("file not found")
    }
}

impl<'a> Unit<'a> {
    /// Parses `header` and then `after`. It goes on past errors, also past a missing include.
    pub fn parse(
        index: &'a Index,
        header: &Header,
        dialect: &Dialect,
        arguments: &[String],
        extent: Extent,
        after: &str,
    ) -> Result<Self> {
        let files = Files::default();
        let mut main = String::new();
        let mut unsaved = vec![Unsaved::new(virtual_path(PRELUDE_NAME), &*PRELUDE)];
        if dialect.target == Target::Cuda {
            let path = |name| format!("{}/{name}", virtual_path(cuda::FOLDER));
            unsaved.extend(cuda::HEADERS.iter().map(|(name, text)| Unsaved::new(path(name), text)));
        }
        for (number, part) in header.parts.iter().enumerate() {
            let path = match &part.home {
                Home::File(path) => path.clone(),
                Home::Memory | Home::Folder(_) => virtual_path(&format!("{number}.h")),
            };
            main += &format!("#include \"{path}\"\n");
            unsaved.push(Unsaved::new(&path, part.text.replace('\0', " ")));
            files.0.borrow_mut().insert(path.into(), (part.name.clone(), lines(&part.text)));
        }
        for part in &header.embedded {
            // The folder beside a file is searched first, and must not hide an embedded text.
            let beside = header.parts.iter().filter_map(|own| Some(own.folder()?.join(&part.name)));
            let hidden = beside.filter(|path| path.is_file());
            for path in hidden.chain([Path::new(&virtual_path(EMBEDDED)).join(&part.name)]) {
                unsaved.push(Unsaved::new(&path, part.text.replace('\0', " ")));
                files.0.borrow_mut().insert(path, (part.name.clone(), lines(&part.text)));
            }
        }
        let path = virtual_path("main");
        unsaved.push(Unsaved::new(&path, main + &after.replace('\0', " ")));
        let has_bodies = !dialect.skips_bodies
            && (extent == Extent::Everything || (extent == Extent::Types && dialect.is_host));
        let mut parser = index.parser(&path);
        parser
            .arguments(arguments)
            .unsaved(&unsaved)
            .keep_going(true)
            .detailed_preprocessing_record(extent == Extent::Everything)
            .skip_function_bodies(!has_bodies);
        let tree = parser.parse().map_err(|_| match &dialect.triple {
            Some(target) => error!(Argument, "libclang does not know the target `{target}`, or one of the options")
                .help("write a target as clang does, such as `x86_64-pc-windows-msvc`, `i686-linux-gnu` or `spir64`"),
            None => error!(Argument, "libclang cannot read {}", header.name()).help("check the compiler's options"),
        })?;
        let diagnostics = tree.get_diagnostics().into_iter();
        let diagnostics =
            diagnostics.filter(|found| !cuda::is_caused_by_prelude(&found.get_text()));
        let errors =
            diagnostics.filter(|found| found.get_severity() >= Severity::Error).map(|found| {
                ParseError {
                    message: found.get_text(),
                    place: Place::of(found.get_location()),
                    presumed_file: found.get_location().get_presumed_location().0,
                    is_in_system_header: found.get_location().is_in_system_header(),
                }
            });
        let mut unit = Self {
            errors: errors.collect(),
            broken_functions: HashMap::new(),
            errors_in_functions: Vec::new(),
            tree,
            has_bodies,
            files,
            identities: RefCell::default(),
        };
        // The stand-ins for CUDA's headers lack most functions that a host calls.
        let expects_errors = !dialect.is_host || dialect.target == Target::Cuda;
        if has_bodies && expects_errors && !unit.errors.is_empty() {
            unit.set_aside_errors_in_functions();
        }
        Ok(unit)
    }

    fn set_aside_errors_in_functions(&mut self) {
        for function in functions(self.tree.get_entity(), true) {
            let body = function.get_children().pop();
            let body = body.filter(|body| body.get_kind() == EntityKind::CompoundStmt);
            let Some((name, (start, end))) =
                Place::of_entity(function).zip(body.and_then(Place::ends_of))
            else {
                continue;
            };
            // The words of a file that is missing cannot be read in place of the code.
            let is_set_aside = |error: &mut ParseError| {
                error.is_between(&start, &end) && !error.is_missing_include()
            };
            let within = Vec::from_iter(self.errors.extract_if(.., is_set_aside));
            self.broken_functions.extend(within.first().map(|first| (name, first.clone())));
            self.errors_in_functions.extend(within);
        }
    }

    pub fn location_of(&self, entity: Entity) -> Option<Arc<Location>> {
        Some(self.location(&Place::of_entity(entity)?))
    }

    pub fn location(&self, place: &Place) -> Arc<Location> {
        let mut files = self.files.0.borrow_mut();
        let (name, lines) = files.entry(place.file.clone()).or_insert_with(|| read(&place.file));
        Location::new(
            name,
            place.line,
            lines.get(place.line.saturating_sub(1)).map_or("", String::as_str),
        )
    }

    /// Has `look` take the lines of a file.
    pub fn with_lines<T>(&self, file: &Path, look: impl FnOnce(&[String]) -> T) -> T {
        let mut files = self.files.0.borrow_mut();
        look(&files.entry(file.to_owned()).or_insert_with(|| read(file)).1)
    }

    /// The text from `place` to the end of its line.
    pub fn rest_of_line(&self, place: &Place) -> String {
        self.with_lines(&place.file, |lines| {
            let line = lines.get(place.line.saturating_sub(1));
            line.and_then(|line| line.get(place.column.saturating_sub(1)..))
                .unwrap_or_default()
                .to_owned()
        })
    }

    pub fn has_error_within(&self, entity: Entity) -> bool {
        let mut errors = self.errors.iter().chain(&self.errors_in_functions).peekable();
        let ends = errors.peek().and_then(|_| Place::ends_of(entity));
        ends.is_some_and(|(start, end)| errors.any(|error| error.is_between(&start, &end)))
    }

    /// The same path for one file, by whatever way it was included.
    pub fn identity_of(&self, place: &Place) -> Arc<Path> {
        let mut known = self.identities.borrow_mut();
        let identity = known.entry(place.file.clone());
        identity
            .or_insert_with_key(|file| {
                // A text in memory is not the file that it is named after, as a host's string is.
                file.canonicalize()
                    .unwrap_or_else(|_| virtual_path(&self.location(place).file).into())
                    .into()
            })
            .clone()
    }

    /// As a compiler prints it.
    pub fn describe(&self, error: &ParseError) -> String {
        let place = error
            .place
            .as_ref()
            .map(|place| format!("{}:{}: ", self.location(place), place.column));
        format!("{}error: {}", place.unwrap_or_default(), error.message)
    }
}

/// The definitions of functions and methods outside the system's headers.
pub(crate) fn functions(file: Entity, has_bodies: bool) -> Vec<Entity> {
    use EntityKind::{
        ClassDecl, ClassTemplate, ClassTemplatePartialSpecialization, Constructor,
        ConversionFunction, Destructor, FunctionDecl, FunctionTemplate, LinkageSpec, Method,
        Namespace, StructDecl, UnexposedDecl, UnionDecl,
    };
    let mut functions = Vec::new();
    file.visit_children(|entity, _| match entity.get_kind() {
        FunctionDecl | FunctionTemplate | Method | Constructor | Destructor
        | ConversionFunction => {
            // To libclang, a function whose body was skipped is only declared.
            let counts = if has_bodies {
                entity.is_definition()
            } else {
                entity.get_canonical_entity() == entity
            };
            functions.extend((counts && !entity.is_in_system_header()).then_some(entity));
            EntityVisitResult::Continue
        }
        Namespace
        | LinkageSpec
        | UnexposedDecl
        | StructDecl
        | ClassDecl
        | UnionDecl
        | ClassTemplate
        | ClassTemplatePartialSpecialization
            if !entity.is_in_system_header() =>
        {
            EntityVisitResult::Recurse
        }
        _ => EntityVisitResult::Continue,
    });
    functions
}

fn lines(text: &str) -> Vec<String> {
    text.lines().map(str::to_owned).collect()
}

fn read(path: &Path) -> (String, Vec<String>) {
    let here = std::env::current_dir().unwrap_or_default();
    let name: PathBuf = path.strip_prefix(here).unwrap_or(path).components().collect();
    let bytes = if path.is_file() { std::fs::read(path).unwrap_or_default() } else { Vec::new() };
    (name.display().to_string(), lines(&String::from_utf8_lossy(&bytes)))
}
