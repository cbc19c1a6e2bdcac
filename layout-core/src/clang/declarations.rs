//! Reading a file's named types.

use std::collections::{HashMap, HashSet};

use clang::{Entity, EntityKind, EntityVisitResult};

use super::bases::{self, QUESTIONS_FILE, Question};
use super::crossing::Usage;
use super::entities::{definition_of, is_typedef, name_of};
use super::layouts::Converter;
use super::unit::{Extent, ParseError, Unit};
use super::{Dialect, LibClang};

use crate::error::{Error, Result, error};
use crate::model::layout::{Layout, Location};
use crate::model::types::Target;
use crate::source::SourceError;
use crate::source::{CudaCompiler, Header, refuse_other_languages, refuse_unread_languages};

/// Each level of bases that depend on template parameters takes a parse.
const MAX_PARSES: usize = crate::model::types::MAX_NESTING;

/// The types of a file and of those that it includes, system headers aside.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Declarations {
    /// The types that were asked for.
    pub types: Vec<Declared>,
    pub(crate) is_host: bool,
    pub(crate) is_cuda_kernel: bool,
    pub(crate) cuda_compiler: Option<CudaCompiler>,
    pub(crate) errors: Vec<SourceError>,
    pub(crate) notes: Vec<String>,
    pub(crate) file: String,
    /// Every name that the file has for a type.
    pub(crate) known: Vec<String>,
    /// All errors, as a compiler prints them.
    pub(crate) log: Vec<String>,
}

/// One type of a file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Declared {
    /// The name that it was asked for by; else its first typedef, or its tag.
    pub name: String,
    /// That name with its namespaces and classes.
    pub qualified_name: String,
    /// Where that name is declared.
    pub location: Option<Location>,
    /// Its layout, or why it has none, such as an error in something that it depends on.
    pub layout: Result<Layout>,
    /// The alignment of the name, which a typedef may raise.
    pub(crate) align: Option<usize>,
}

impl LibClang {
    /// Reads the types called `names`, or without names every struct, class, union and enum. A name
    /// may be qualified, or be a template's instance. It may match no type, or several.
    ///
    /// Errors in the file are warnings, but leave the types that depend on them without a layout.
    pub fn read(&self, header: &Header, dialect: &Dialect, names: &[&str]) -> Result<Declarations> {
        let index = self.index();
        let (arguments, mut unit) = self.best_reading(&index, header, dialect, Extent::Types)?;
        let mut asked: Vec<Question> = Vec::new();
        for _ in 1..MAX_PARSES {
            let (declarations, mut questions) = declarations(&unit, header, dialect, names, &asked);
            let mut seen: HashSet<Question> = asked.iter().cloned().collect();
            questions.retain(|question| seen.insert(question.clone()));
            if questions.is_empty() {
                return Ok(declarations);
            }
            asked.extend(questions);
            unit = Unit::parse(
                &index,
                header,
                dialect,
                &arguments,
                Extent::Types,
                &bases::source(&asked),
            )?;
        }
        Ok(declarations(&unit, header, dialect, names, &asked).0)
    }

    /// The arguments under which `header` has the fewest errors, and its parse.
    pub(crate) fn best_reading<'a>(
        &self,
        index: &'a clang::Index,
        header: &Header,
        dialect: &Dialect,
        extent: Extent,
    ) -> Result<(Vec<String>, Unit<'a>)> {
        if dialect.is_host {
            refuse_unread_languages(header)?;
        } else {
            refuse_other_languages(header, dialect.target)?;
        }
        // Read as C, a C++ header misses its library and little else, so missing includes weigh most.
        let error_count = |reading: &Result<(Vec<String>, Unit)>| match reading {
            Ok((_, unit)) => {
                let missing = unit.errors.iter().filter(|error| error.is_missing_include()).count();
                // No reading cures those in the functions of NVIDIA's headers.
                let counts = |error: &&ParseError| {
                    !error.is_missing_include()
                        && (!error.is_in_system_header || dialect.target != Target::Cuda)
                };
                (missing, unit.errors.iter().filter(counts).count())
            }
            Err(_) => (usize::MAX, usize::MAX),
        };
        let mut best = None;
        for arguments in dialect.readings(self, header)? {
            let parse = |extent| {
                let unit = Unit::parse(index, header, dialect, &arguments, extent, "")?;
                Ok((arguments.clone(), unit))
            };
            // A kernel's errors within functions do not count, and those take most of the time.
            if let Some(best) =
                best.as_ref().filter(|_| !dialect.is_host && extent == Extent::Everything)
                && error_count(&parse(Extent::Declarations)) >= error_count(best)
            {
                continue;
            }

            let reading = parse(extent);
            if best.is_none() && error_count(&reading).1 == 0 {
                return reading;
            }
            if best.as_ref().is_none_or(|best| error_count(&reading) < error_count(best)) {
                best = Some(reading);
            }
        }
        let (arguments, unit) = best.unwrap_or_else(|| {
            Err(error!(Argument, "{} is in no known language", header.name()))
        })?;
        // An error without a place is about the options, and no layout can be trusted under it.
        match unit.errors.iter().find(|error| error.place.is_none()) {
            Some(error) => {
                Err(error!(Argument, "libclang cannot read {}: {}", header.name(), error.message)
                    .help("check the compiler's options"))
            }
            None => Ok((arguments, unit)),
        }
    }
}

impl Declarations {
    /// `all` are the [`named_types`].
    pub(crate) fn without_types(
        unit: &Unit,
        header: &Header,
        dialect: &Dialect,
        all: &[(Entity, String)],
    ) -> Self {
        let is_users = |error: &&ParseError| {
            error.presumed_file != QUESTIONS_FILE
                && (!error.is_in_system_header || error.is_missing_include())
        };
        let errors: Vec<&ParseError> = unit.errors.iter().filter(is_users).collect();
        let mut seen = HashSet::new();
        let names = all.iter().filter_map(|(entity, _)| name_of(*entity));
        Self {
            types: Vec::new(),
            is_host: dialect.is_host,
            is_cuda_kernel: dialect.is_cuda_kernel(),
            cuda_compiler: header.cuda_compiler,
            errors: errors
                .iter()
                .map(|error| SourceError {
                    message: error.message.clone(),
                    location: error.place.as_ref().map(|place| unit.location(place)),
                    missing_file: error.missing_include().map(str::to_owned),
                })
                .collect(),
            notes: Vec::new(),
            file: header.name().to_owned(),
            known: names.filter(|name| seen.insert(name.clone())).collect(),
            log: errors.iter().map(|error| unit.describe(error)).collect(),
        }
    }

    /// The layout of the one type called `name`.
    pub fn layout(&self, name: &str) -> Result<&Layout> {
        self.named(name)?.layout.as_ref().map_err(Error::clone)
    }

    pub(crate) fn named(&self, name: &str) -> Result<&Declared> {
        let is_called = |ty: &&Declared| ty.name == name || ty.qualified_name == name;
        match &Vec::from_iter(self.types.iter().filter(is_called))[..] {
            [only] => Ok(only),
            [] if !self.log.is_empty() && self.known.is_empty() => Err(self.does_not_compile()),
            [] => Err(error!(Name, "{} has no type `{name}`", self.file)
                .help(format!("it declares: {}", self.some_names()))),
            several => Err(ambiguous(name, several)),
        }
    }

    pub(crate) fn some_names(&self) -> String {
        Vec::from_iter(self.known.iter().take(40).map(String::as_str)).join(", ")
    }

    pub(crate) fn does_not_compile(&self) -> Error {
        let remedy = if self.log.iter().any(|error| error.contains("byte order mark")) {
            "save the included file as UTF-8, which is all that compilers read"
        } else {
            "pass the -I and -D options that your own build uses"
        };
        error!(
            Build,
            "{} does not compile:\n{}",
            self.file,
            self.log[..self.log.len().min(20)].join("\n")
        )
        .with_build_log(self.log.join("\n"))
        .help(remedy)
    }
}

fn ambiguous(name: &str, types: &[&Declared]) -> Error {
    let describe = |ty: &&Declared| {
        let place = ty.location.as_ref().map_or(String::new(), |location| format!(" ({location})"));
        format!("`{}`{place}", ty.qualified_name)
    };
    error!(
        Name,
        "`{name}` is ambiguous: it may be {}",
        Vec::from_iter(types.iter().map(describe)).join(" or ")
    )
    .help("pick one by its qualified name with --type")
}

/// The declarations of one parse, and what a further parse would have to answer.
fn declarations(
    unit: &Unit,
    header: &Header,
    dialect: &Dialect,
    names: &[&str],
    asked: &[Question],
) -> (Declarations, Vec<Question>) {
    let all = named_types(unit, dialect);
    let picked: Vec<(&str, Entity)> = names
        .iter()
        .flat_map(|name| called(&all, name).into_iter().map(|entity| (*name, entity)))
        .collect();
    let answers = bases::answers(unit.tree.get_entity(), asked);
    let typedefs = all.iter().map(|(entity, _)| *entity).filter(is_typedef);
    let mut converter = Converter::new(
        unit,
        dialect,
        picked.iter().map(|(_, entity)| *entity).chain(typedefs),
        &answers,
    );

    let mut seen = HashSet::new();
    let mut chosen: Vec<(String, Entity)> =
        picked.iter().map(|(name, entity)| (bare(name).to_owned(), *entity)).collect();
    for &(entity, _) in &all {
        let Some(definition) = definition_of(entity) else {
            let ty = entity.get_type().map(|ty| ty.get_canonical_type());
            let instance = ty.filter(|ty| {
                dialect.target == Target::Cuda && ty.get_template_argument_types().is_some()
            });
            converter.questions.extend(instance.map(|ty| Question::instance(&bases::spelling(ty))));
            continue;
        };
        if names.is_empty() && seen.insert(definition) {
            chosen.push((converter.usual_name(entity), entity));
        }
    }
    if dialect.is_cuda_kernel() {
        keep_those_that_kernels_mean(&mut chosen, || Usage::of(unit, &all, Target::Cuda));
    }

    let mut types = Vec::new();
    for (name, entity) in chosen {
        let Some(ty) = entity.get_type() else { continue };
        types.push(Declared {
            layout: converter.layout(ty, &name),
            qualified_name: qualified_name(entity),
            location: unit.location_of(entity).as_deref().cloned(),
            align: ty.get_alignof().ok().filter(|_| !names.is_empty()),
            name,
        });
    }
    for name in names.iter().filter(|name| name.contains('<')) {
        let question = Question::instance(name);
        types.extend(answers.get(&question).and_then(|answer| answer.first()).map(|(ty, _)| {
            Declared {
                name: name.to_string(),
                qualified_name: bases::spelling(*ty),
                location: None,
                layout: converter.layout(*ty, name),
                align: None,
            }
        }));
        converter.questions.push(question);
    }
    let questions = converter.questions;
    let notes = converter.notes.into_iter().collect();
    (
        Declarations { types, notes, ..Declarations::without_types(unit, header, dialect, &all) },
        questions,
    )
}

/// Of the types of one name in several namespaces, these are those that cross, or else the global one.
fn keep_those_that_kernels_mean<'a>(
    chosen: &mut Vec<(String, Entity<'a>)>,
    usage: impl FnOnce() -> Usage<'a>,
) {
    let mut names = HashSet::new();
    if chosen.iter().all(|(name, _)| names.insert(name)) {
        return;
    }

    let usage = usage();
    let rank = |entity: Entity<'a>| {
        let crosses = definition_of(entity).is_some_and(|it| usage.crossing.contains_key(&it));
        if crosses { 2 } else { u8::from(!qualified_name(entity).contains("::")) }
    };
    let mut highest: HashMap<String, u8> = HashMap::new();
    for (name, entity) in &*chosen {
        let known = highest.entry(name.clone()).or_default();
        *known = rank(*entity).max(*known);
    }
    chosen.retain(|(name, entity)| rank(*entity) == highest[name]);
}

/// Every typedef, and every definition that has a tag, with its qualified name.
pub(crate) fn named_types<'a>(unit: &'a Unit, dialect: &Dialect) -> Vec<(Entity<'a>, String)> {
    use EntityKind::{
        ClassDecl, ClassTemplate, ClassTemplatePartialSpecialization, EnumDecl, FunctionTemplate,
        StructDecl, TypeAliasTemplateDecl, UnionDecl,
    };
    let mut found = Vec::new();
    let mut seen = HashSet::new();
    unit.tree.get_entity().visit_children(|entity, _| {
        let kind = entity.get_kind();
        let is_template = matches!(
            kind,
            ClassTemplate
                | ClassTemplatePartialSpecialization
                | FunctionTemplate
                | TypeAliasTemplateDecl
        );
        if is_template
            || entity.is_expression()
            || entity.is_preprocessing()
            || (!dialect.is_host && matches!(kind, EntityKind::FunctionDecl | EntityKind::Method))
            || entity.is_in_system_header()
            || (entity.is_declaration() && !seen.insert(entity))
        {
            return EntityVisitResult::Continue;
        }
        let is_definition =
            matches!(kind, StructDecl | ClassDecl | UnionDecl | EnumDecl) && entity.is_definition();
        if (is_definition || is_typedef(&entity))
            && name_of(entity).is_some_and(|name| !name.starts_with("cl_layout_"))
        {
            found.push((entity, qualified_name(entity)));
        }
        EntityVisitResult::Recurse
    });
    found
}

pub(crate) fn qualified_name(entity: Entity) -> String {
    let scopes = std::iter::successors(Some(entity), |entity| entity.get_semantic_parent());
    let mut names: Vec<String> =
        scopes.take_while(|scope| scope.is_declaration()).filter_map(name_of).collect();
    names.reverse();
    names.join("::")
}

/// `struct S` is `S`.
pub(crate) fn bare(name: &str) -> &str {
    ["struct ", "union ", "enum ", "class "]
        .iter()
        .find_map(|tag| name.strip_prefix(tag))
        .unwrap_or(name)
        .trim()
}

/// Whether `qualified` is `name`, or ends in it. A name that starts with `::` is whole.
pub(crate) fn is_called(qualified: &str, name: &str) -> bool {
    match bare(name).strip_prefix("::") {
        Some(whole) => qualified == whole,
        None => qualified
            .strip_suffix(bare(name))
            .is_some_and(|scope| scope.is_empty() || scope.ends_with("::")),
    }
}

/// The declarations of different types whose qualified names are `name`, or end in it.
fn called<'a>(all: &[(Entity<'a>, String)], name: &str) -> Vec<Entity<'a>> {
    let mut found: Vec<&(Entity, String)> = Vec::new();
    // A typedef comes after a tag of the same name, and goes before it.
    for candidate @ (entity, qualified) in
        all.iter().rev().filter(|(_, qualified)| is_called(qualified, name))
    {
        let canonical = |entity: &Entity<'a>| entity.get_type().map(|ty| ty.get_canonical_type());
        if !found
            .iter()
            .any(|(other, its_name)| its_name == qualified || canonical(other) == canonical(entity))
        {
            found.push(candidate);
        }
    }
    found.into_iter().rev().map(|(entity, _)| *entity).collect()
}
