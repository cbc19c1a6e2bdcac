//! The parameters of a file's kernels.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use clang::{Entity, TypeKind};

use super::crossing::{LOCAL, pointee};
use super::layouts::Converter;
use super::unit::{Place, Unit};
use crate::model::arguments::Passing;
use crate::model::layout::{Layout, Location};

#[derive(Debug)]
pub(crate) struct Signature {
    pub name: String,
    pub location: Option<Arc<Location>>,
    pub parameters: Vec<Parameter>,
    /// clang takes an unknown type for `int`, and drops a parameter that it cannot parse.
    pub has_errors: bool,
    /// From this position on, other macros would give it other parameters.
    first_conditional: Option<usize>,
}

#[derive(Debug)]
pub(crate) struct Parameter {
    pub name: String,
    pub type_name: String,
    pub location: Option<Arc<Location>>,
    /// `None` for a pipe or a queue.
    pub passing: Option<Passing>,
    /// Of a value, if it can be read.
    pub layout: Option<Layout>,
    /// Of an image, without what a host's class does not say: access, depth and samples.
    pub image_type: Option<String>,
}

impl Signature {
    pub(super) fn of_each<'a>(
        unit: &Unit,
        converter: &mut Converter<'a>,
        kernels: &[Entity<'a>],
    ) -> Vec<Self> {
        let mut list_macros = HashMap::new();
        kernels.iter().map(|kernel| Self::of(unit, converter, *kernel, &mut list_macros)).collect()
    }

    pub fn parameter(&self, index: i64) -> Option<&Parameter> {
        self.parameters.get(usize::try_from(index).ok()?)
    }

    /// Whether other macros could put another parameter at `index`.
    pub fn is_conditional(&self, index: i64) -> bool {
        self.first_conditional.is_some_and(|first| first as i64 <= index)
    }

    /// `list_macros` has the [`alternative_lists`] of the files so far.
    fn of<'a>(
        unit: &Unit,
        converter: &mut Converter<'a>,
        kernel: Entity<'a>,
        list_macros: &mut HashMap<PathBuf, HashSet<String>>,
    ) -> Self {
        let declarations = kernel.get_arguments().unwrap_or_default();
        let head =
            Place::of_entity(kernel).zip(kernel.get_children().pop().and_then(Place::of_entity));
        let has_errors = kernel.is_invalid_declaration()
            || declarations.iter().any(Entity::is_invalid_declaration)
            || head.as_ref().is_some_and(|(name, body)| {
                unit.errors.iter().any(|error| error.is_between(name, body))
            });
        let conditional_line =
            head.filter(|(name, body)| name.file == body.file).and_then(|(name, body)| {
                unit.with_lines(&name.file, |lines| {
                    let macros = list_macros
                        .entry(name.file.clone())
                        .or_insert_with(|| alternative_lists(lines));
                    let is_conditional = |line: &String| {
                        directive(line, "if").is_some()
                            || words(line).any(|word| macros.contains(word))
                    };
                    (name.line..=body.line)
                        .find(|line| lines.get(line.saturating_sub(1)).is_some_and(is_conditional))
                })
            });
        let is_before = |declaration: &Entity, line| {
            Place::of_entity(*declaration).is_some_and(|place| place.line < line)
        };
        let first_conditional = conditional_line.map(|line| {
            declarations.iter().filter(|declaration| is_before(declaration, line)).count()
        });
        let parameter = |(index, declaration): (usize, Entity<'a>)| {
            let name = declaration
                .get_name()
                .filter(|name| !name.is_empty())
                .unwrap_or_else(|| index.to_string());
            let ty = declaration.get_type();
            let passing = ty.and_then(passing);
            let by_value = ty.filter(|_| passing == Some(Passing::Value));
            Parameter {
                type_name: ty.map(|ty| as_written(&ty.get_display_name())).unwrap_or_default(),
                location: unit.location_of(declaration),
                passing,
                layout: by_value.and_then(|ty| converter.layout(ty, &name).ok()),
                image_type: ty.filter(|_| passing == Some(Passing::Image)).and_then(image_type),
                name,
            }
        };
        Self {
            name: kernel.get_name().unwrap_or_default(),
            location: unit.location_of(kernel),
            parameters: declarations.into_iter().enumerate().map(parameter).collect(),
            has_errors,
            first_conditional,
        }
    }
}

/// The macros that a file defines several times, as lists.
fn alternative_lists(lines: &[String]) -> HashSet<String> {
    let mut seen = HashSet::new();
    let definitions = lines.iter().filter_map(|line| directive(line, "define"));
    let lists = definitions.filter(|definition| definition.contains([',', '\\']));
    lists
        .filter_map(|list| words(list).next())
        .filter(|name| !seen.insert(*name))
        .map(str::to_owned)
        .collect()
}

/// What follows `#name`.
fn directive<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    line.trim_start().strip_prefix('#')?.trim_start().strip_prefix(name)
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

fn passing(ty: clang::Type) -> Option<Passing> {
    let canonical = ty.get_canonical_type();
    let element =
        canonical.get_element_type().filter(|_| canonical.get_kind() == TypeKind::ConstantArray);
    match (pointee(ty).or(element), canonical.get_kind()) {
        // An array has the address space that its elements are written with.
        (Some(target), _)
            if [target, canonical].iter().any(|ty| ty.get_address_space() == LOCAL) =>
        {
            Some(Passing::Local)
        }
        (Some(_), _) => Some(Passing::Buffer),
        (_, TypeKind::OCLSampler) => Some(Passing::Sampler),
        (_, TypeKind::Pipe | TypeKind::OCLQueue) => None,
        (_, TypeKind::Record | TypeKind::Enum) => Some(Passing::Value),
        _ if canonical.get_display_name().contains("image") => Some(Passing::Image),
        _ => Some(Passing::Value),
    }
}

fn image_type(ty: clang::Type) -> Option<String> {
    let spelled = ty.get_canonical_type().get_display_name();
    let name = words(&spelled).find(|word| word.starts_with("image"))?;
    Some(name.replace("_depth", "").replace("_msaa", ""))
}

/// libclang adds the address space of the parameter itself.
fn as_written(type_name: &str) -> String {
    let words = type_name.replace("__private", "").replace("__", "");
    Vec::from_iter(words.split_whitespace().filter(|word| *word != "const")).join(" ")
}
