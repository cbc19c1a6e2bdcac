//! One parse of a header, with its errors and the places of its declarations.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clang::diagnostic::Severity;
use clang::source::SourceLocation;
use clang::{Entity, Index, TranslationUnit, Unsaved};

use super::dialect::{Dialect, PRELUDE, PRELUDE_NAME};
use crate::error::{Result, error};
use crate::layout::Location;
use crate::source::{Header, Home};

/// An absolute path for a text that exists only in memory.
pub(super) fn virtual_path(name: &str) -> String {
    format!("{}/cl-layout/{name}", if cfg!(windows) { "C:" } else { "" })
}

/// The folder in memory that holds a header's embedded texts.
pub(super) const EMBEDDED: &str = "embedded";

pub(super) struct Unit<'a> {
    pub tree: TranslationUnit<'a>,
    pub errors: Vec<ParseError>,
    files: Files,
}

pub(super) struct ParseError {
    pub message: String,
    pub place: Option<Place>,
    /// The file that `#line` makes it appear in.
    pub presumed_file: String,
    pub is_in_system_header: bool,
}

/// Where something is, or where the macro that makes it is used.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Place {
    pub file: PathBuf,
    pub line: usize,
    pub column: usize,
    pub offset: usize,
}

/// Each file's name as the user knows it, and its lines.
#[derive(Default)]
struct Files(RefCell<HashMap<PathBuf, (String, Vec<String>)>>);

impl Place {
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
        after: &str,
    ) -> Result<Self> {
        let files = Files::default();
        let mut main = String::new();
        let mut unsaved = vec![Unsaved::new(virtual_path(PRELUDE_NAME), PRELUDE)];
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
        // A host's struct may be declared within a function.
        let mut parser = index.parser(&path);
        parser
            .arguments(arguments)
            .unsaved(&unsaved)
            .keep_going(true)
            .skip_function_bodies(!dialect.is_host);
        let tree = parser.parse().map_err(|_| match &dialect.target {
            Some(target) => error!(Argument, "libclang does not know the target `{target}`, or one of the options")
                .help("write a target as clang does, such as `x86_64-pc-windows-msvc`, `i686-linux-gnu` or `spir64`"),
            None => error!(Argument, "libclang cannot read {}", header.name()).help("check the compiler's options"),
        })?;
        let diagnostics = tree.get_diagnostics().into_iter();
        let errors =
            diagnostics.filter(|found| found.get_severity() >= Severity::Error).map(|found| {
                ParseError {
                    message: found.get_text(),
                    place: Place::of(found.get_location()),
                    presumed_file: found.get_location().get_presumed_location().0,
                    is_in_system_header: found.get_location().is_in_system_header(),
                }
            });
        Ok(Self { errors: errors.collect(), tree, files })
    }

    pub fn location_of(&self, entity: Entity) -> Option<Arc<Location>> {
        Some(self.location(&Place::of(entity.get_location()?)?))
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

    /// As a compiler prints it.
    pub fn describe(&self, error: &ParseError) -> String {
        let place = error
            .place
            .as_ref()
            .map(|place| format!("{}:{}: ", self.location(place), place.column));
        format!("{}error: {}", place.unwrap_or_default(), error.message)
    }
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
