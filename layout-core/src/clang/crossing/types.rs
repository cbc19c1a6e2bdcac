//! What a type leads to: its target, its members, and the typedef that it is written with.

use std::collections::HashSet;

use clang::{Entity, EntityKind, Type, TypeKind};

use crate::clang::entities::is_typedef;

/// A parameter that is written as an array is a pointer too.
pub(in crate::clang) fn pointee(ty: Type) -> Option<Type> {
    let ty = ty.get_canonical_type();
    match ty.get_kind() {
        TypeKind::Pointer | TypeKind::LValueReference => ty.get_pointee_type(),
        TypeKind::IncompleteArray => ty.get_element_type(),
        _ => None,
    }
}

/// The typedef that a parameter of this type points to, as it is written.
pub(super) fn element_typedef(parameter: Type) -> Option<Entity> {
    if let Some(typedef) = parameter.get_declaration().filter(is_typedef) {
        return element_typedef(typedef.get_typedef_underlying_type()?);
    }
    let element = parameter.get_pointee_type().or_else(|| parameter.get_element_type())?;
    pointee(parameter).and(element.get_declaration()).filter(is_typedef)
}

/// The typedef that a value or an array's element is written with.
pub(super) fn value_typedef(ty: Type) -> Option<Entity> {
    match ty.get_kind() {
        TypeKind::ConstantArray | TypeKind::IncompleteArray => {
            value_typedef(ty.get_element_type()?)
        }
        _ => ty.get_declaration().filter(is_typedef),
    }
}

/// With those of its bases. libclang shows an instance's bases only as its template writes them,
/// so each of its arguments stands for a base that depends on one.
pub(super) fn member_types(record: Type) -> Vec<Type> {
    let mut types = Vec::new();
    let mut pending = vec![record];
    // A template's base may be an instance of itself.
    let mut seen = HashSet::new();
    while let Some(record) = pending.pop() {
        let Some(class) = record.get_declaration().filter(|class| seen.insert(*class)) else {
            continue;
        };
        types.extend(record.get_fields().iter().flatten().filter_map(Entity::get_type));
        let mut children = class.get_children();
        if let Some(template) = class.get_template().filter(|_| children.is_empty()) {
            children = template.get_definition().unwrap_or(template).get_children();
        }
        let bases = children.iter().filter(|child| child.get_kind() == EntityKind::BaseSpecifier);
        for base in bases.filter_map(Entity::get_type).map(|base| base.get_canonical_type()) {
            if base.get_kind() == TypeKind::Record {
                pending.push(base);
            } else {
                types.extend(record.get_template_argument_types().into_iter().flatten().flatten());
            }
        }
    }
    types
}
