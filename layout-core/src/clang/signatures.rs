//! The parameters of a file's kernels.

use std::sync::Arc;

use clang::{Entity, TypeKind};

use super::crossing::{LOCAL, pointee};
use super::layouts::Converter;
use super::unit::{Place, Unit};
use crate::check::Passing;
use crate::layout::{Layout, Location};

#[derive(Debug)]
pub(super) struct Signature {
    pub name: String,
    pub location: Option<Arc<Location>>,
    pub parameters: Vec<Parameter>,
    /// clang takes an unknown type for `int`, and drops a parameter that it cannot parse.
    pub has_errors: bool,
}

#[derive(Debug)]
pub(super) struct Parameter {
    pub name: String,
    pub type_name: String,
    pub location: Option<Arc<Location>>,
    /// `None` for a pipe or a queue.
    pub passing: Option<Passing>,
    /// Of a value, if it can be read.
    pub layout: Option<Layout>,
}

impl Signature {
    pub fn of<'a>(unit: &Unit, converter: &mut Converter<'a>, kernel: Entity<'a>) -> Self {
        let declarations = kernel.get_arguments().unwrap_or_default();
        let head =
            Place::of_entity(kernel).zip(kernel.get_children().pop().and_then(Place::of_entity));
        let has_errors = kernel.is_invalid_declaration()
            || declarations.iter().any(Entity::is_invalid_declaration)
            || head.is_some_and(|(name, body)| {
                unit.errors.iter().any(|error| error.is_between(&name, &body))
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
                name,
            }
        };
        Self {
            name: kernel.get_name().unwrap_or_default(),
            location: unit.location_of(kernel),
            parameters: declarations.into_iter().enumerate().map(parameter).collect(),
            has_errors,
        }
    }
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

/// libclang adds the address space of the parameter itself.
fn as_written(type_name: &str) -> String {
    let words = type_name.replace("__private", "").replace("__", "");
    Vec::from_iter(words.split_whitespace().filter(|word| *word != "const")).join(" ")
}
