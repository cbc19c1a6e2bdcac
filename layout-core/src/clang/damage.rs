//! Whether an error in the file has touched a declaration. clang goes on after one, with `int` for
//! an unknown type and without a member that it cannot parse, and such a layout must not be trusted.

use clang::{Entity, EntityKind, EntityVisitResult};

use super::unit::{ParseError, Place, Unit};

/// The first error within `record`, apart from those in its methods and inner types.
pub(super) fn in_record<'u>(unit: &'u Unit, record: Entity) -> Option<&'u ParseError> {
    unit.errors.first()?;
    let (start, end) = Place::ends_of(record)?;
    let mut within = unit.errors.iter().filter(|error| error.is_between(&start, &end)).peekable();
    within.peek()?;
    let moves_bytes = |child: &Entity| {
        child.is_attribute()
            || matches!(child.get_kind(), EntityKind::FieldDecl | EntityKind::BaseSpecifier)
    };
    let others: Vec<Entity> =
        record.get_children().into_iter().filter(|child| !moves_bytes(child)).collect();
    // libclang's extent of a declaration that has an error may end early.
    let is_elsewhere = |error: &ParseError| {
        others
            .iter()
            .any(|child| contains(*child, error) || is_alone_on_line(*child, record, error))
    };
    within.find(|error| !is_elsewhere(error))
}

/// The first error in a constant or typedef that `declaration` refers to, as an array's length does.
pub(super) fn in_references<'u>(unit: &'u Unit, declaration: Entity) -> Option<&'u ParseError> {
    let mut found = None;
    if !unit.errors.is_empty() {
        declaration.visit_children(|child, _| {
            if child.is_declaration() {
                return EntityVisitResult::Continue;
            }
            let constant =
                child.get_reference().filter(|_| child.get_kind() == EntityKind::DeclRefExpr);
            found = found.or_else(|| on_line_of(unit, constant?));
            EntityVisitResult::Recurse
        });
    }
    found
}

pub(super) fn on_line_of<'u>(unit: &'u Unit, declaration: Entity) -> Option<&'u ParseError> {
    unit.errors.iter().find(|error| is_on_line(declaration, error))
}

fn is_on_line(entity: Entity, error: &ParseError) -> bool {
    let place = Place::of_entity(entity);
    place.zip(error.place.as_ref()).is_some_and(|(a, b)| a.file == b.file && a.line == b.line)
}

fn is_alone_on_line(child: Entity, record: Entity, error: &ParseError) -> bool {
    let is_field_there =
        |other: &Entity| other.get_kind() == EntityKind::FieldDecl && is_on_line(*other, error);
    is_on_line(child, error)
        && !is_on_line(record, error)
        && !record.get_children().iter().any(is_field_there)
}

fn contains(entity: Entity, error: &ParseError) -> bool {
    Place::ends_of(entity).is_some_and(|(start, end)| error.is_between(&start, &end))
}
