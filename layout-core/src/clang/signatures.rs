//! The parameters of a file's kernels.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use clang::{Entity, EntityKind, TypeKind};

use super::crossing::{LOCAL, pointee};
use super::cuda;
use super::layouts::Converter;
use super::unit::{Place, Unit};
use crate::model::arguments::Passing;
use crate::model::call::Parameter;
use crate::model::layout::Location;
use crate::model::types::Target;
use crate::source::lexer::{Item, Token, items, words};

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

impl Signature {
    pub(super) fn of_each<'a>(
        unit: &Unit,
        converter: &mut Converter<'a>,
        kernels: &[Entity<'a>],
    ) -> Vec<Self> {
        let mut counts: HashMap<Option<String>, usize> = HashMap::new();
        kernels.iter().for_each(|kernel| *counts.entry(kernel.get_name()).or_default() += 1);

        // In CUDA, a host's string cannot name a template or an overload by the name in the source.
        let mut conditional_lines = HashMap::new();
        kernels
            .iter()
            .filter(|it| it.get_kind() == EntityKind::FunctionDecl && counts[&it.get_name()] == 1)
            .map(|kernel| Self::of(unit, converter, *kernel, &mut conditional_lines))
            .collect()
    }

    pub fn parameter(&self, index: i64) -> Option<&Parameter> {
        self.parameters.get(usize::try_from(index).ok()?)
    }

    /// Whether other macros could put another parameter at `index`.
    pub fn is_conditional(&self, index: i64) -> bool {
        self.first_conditional.is_some_and(|first| first as i64 <= index)
    }

    /// `conditional_lines` keeps the answer of [`conditional_lines_of`] for each file.
    fn of<'a>(
        unit: &Unit,
        converter: &mut Converter<'a>,
        kernel: Entity<'a>,
        conditional_lines: &mut HashMap<PathBuf, Vec<usize>>,
    ) -> Self {
        let declarations = kernel.get_arguments().unwrap_or_default();
        let head =
            Place::of_entity(kernel).zip(kernel.get_children().pop().and_then(Place::of_entity));
        let has_errors = kernel.is_invalid_declaration()
            || declarations.iter().any(Entity::is_invalid_declaration)
            || head.as_ref().is_some_and(|(name, body)| {
                unit.errors.iter().any(|error| error.is_between(name, body))
            });
        let conditional_line = match head {
            Some((name, body)) if name.file == body.file => {
                let lines = conditional_lines.entry(name.file.clone()).or_insert_with(|| {
                    unit.with_lines(&name.file, |lines| conditional_lines_of(&lines.join("\n")))
                });
                lines.iter().copied().find(|line| (name.line..=body.line).contains(line))
            }
            _ => None,
        };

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
            let is_cuda = converter.target() == Target::Cuda;
            let passing = ty.and_then(if is_cuda { passing_in_cuda } else { passing });
            let by_value = ty.filter(|_| passing == Some(Passing::Value));
            Parameter {
                type_name: ty.map(|ty| as_written(&ty.get_display_name())).unwrap_or_default(),
                location: unit.location_of(declaration),
                passing,
                layout: by_value.and_then(|ty| converter.layout(ty, &name).ok()),
                element: if is_cuda { ty.and_then(|ty| converter.element_of(ty)) } else { None },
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

/// The numbers of the lines that have an `#if`, or that use one of the [`alternative_lists`].
fn conditional_lines_of(text: &str) -> Vec<usize> {
    let items = items(text);
    let lists = alternative_lists(text, &items);
    let line_ends = Vec::from_iter(text.match_indices('\n').map(|(offset, _)| offset));

    let mut lines = Vec::new();
    for item in &items {
        let tokens = item.tokens();
        let is_if = matches!(tokens, [_, Token { text: "if" | "ifdef" | "ifndef", .. }, ..]);

        if is_if || tokens.iter().any(|token| lists.contains(token.text)) {
            lines.push(1 + line_ends.partition_point(|end| *end < tokens[0].start));
        }
    }
    lines
}

/// The macros that a file defines several times, with commas or over several lines.
fn alternative_lists<'a>(text: &str, items: &[Item<'a>]) -> HashSet<&'a str> {
    let mut seen = HashSet::new();
    let mut repeated = HashSet::new();

    for item in items {
        let [hash, Token { text: "define", .. }, name, body @ ..] = item.tokens() else { continue };
        let Some(last) = body.last() else { continue };

        let is_list = body.iter().any(|token| token.text == ",")
            || text[hash.start..last.start].contains('\n');
        if is_list && !seen.insert(name.text) {
            repeated.insert(name.text);
        }
    }
    repeated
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

fn passing_in_cuda(ty: clang::Type) -> Option<Passing> {
    match ty.get_canonical_type().get_kind() {
        TypeKind::LValueReference | TypeKind::RValueReference => None,
        // libclang gives a parameter that is written as an array that type.
        TypeKind::ConstantArray | TypeKind::IncompleteArray => Some(Passing::Buffer),
        _ => cuda::handle_in(ty).or(Some(Passing::Value)),
    }
}

fn image_type(ty: clang::Type) -> Option<String> {
    let spelled = ty.get_canonical_type().get_display_name();
    let name = words(&spelled).into_iter().find(|word| word.starts_with("image"))?;
    Some(name.replace("_depth", "").replace("_msaa", ""))
}

/// libclang adds the address space of the parameter itself.
fn as_written(type_name: &str) -> String {
    let words = type_name.replace("__private", "").replace("__restrict", "").replace("__", "");
    Vec::from_iter(words.split_whitespace().filter(|word| *word != "const")).join(" ")
}
