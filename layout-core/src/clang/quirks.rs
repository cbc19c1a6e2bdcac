//! Finding the declarations that NVIDIA's compilers do not lay out as libclang does.

use clang::{Entity, EntityKind, Type};

use super::bases;
use super::unit::Place;
use crate::model::layout::Quirk;

/// For the definition of a kernel's struct, union or enum.
pub(super) fn quirk_of(definition: Entity) -> Option<Quirk> {
    let children = bases::children(definition).0;
    let fields = definition.get_type()?.get_fields().unwrap_or_default();
    let align = definition.get_type()?.get_alignof().ok()?;
    let (attributes, parts): (Vec<_>, Vec<_>) =
        children.into_iter().partition(Entity::is_attribute);
    let is_packed = attributes.iter().any(|it| it.get_kind() == EntityKind::PackedAttr);

    // libclang hides the attribute that the pragma gives.
    let is_under_pack = !is_packed && definition.has_attributes() && attributes.is_empty();
    let offset = |entity: &Entity| Some(Place::of_entity(*entity)?.offset);
    let last_part = parts.iter().filter_map(offset).max();
    let is_after_brace =
        |it: &Entity| moves_bytes(it) && last_part.is_some() && offset(it) >= last_part;

    if fields.iter().any(has_no_unique_address) {
        Some(Quirk::NoUniqueAddress)
    } else if fields.iter().any(|it| has_lost_alignment(it, align).unwrap_or(is_under_pack)) {
        Some(Quirk::AlignedUnderPack)
    } else if is_packed && fields.iter().filter_map(Entity::get_type).any(is_class) {
        Some(Quirk::PackedClass)
    } else {
        attributes.iter().any(is_after_brace).then_some(Quirk::AttributeAfterBrace)
    }
}

fn moves_bytes(attribute: &Entity) -> bool {
    matches!(attribute.get_kind(), EntityKind::PackedAttr | EntityKind::AlignedAttr)
}

/// Whether `field` states an alignment that it has not got, in a record that is aligned to `align`.
/// `None` if that is no plain number.
fn has_lost_alignment(field: &Entity, align: usize) -> Option<bool> {
    if !field.get_children().iter().any(|it| it.get_kind() == EntityKind::AlignedAttr) {
        return Some(false);
    }
    let text = field.get_pretty_printer().print();
    let (_, rest) = text.split_once("alignas(").or(text.split_once("aligned("))?;
    let stated: usize = rest.split(')').next()?.parse().ok()?;
    Some(align < stated || !(field.get_offset_of_field().ok()? / 8).is_multiple_of(stated.max(1)))
}

fn has_no_unique_address(field: &Entity) -> bool {
    field.has_attributes() && field.get_pretty_printer().print().contains("no_unique_address")
}

/// Whether it is more than C could declare, or holds such a type.
fn is_class(ty: Type) -> bool {
    use EntityKind::{AccessSpecifier, BaseSpecifier, ClassDecl, Constructor, Destructor};

    let ty = ty.get_canonical_type();
    if let Some(element) = ty.get_element_type() {
        return is_class(element);
    }
    let Some(class) = ty.get_declaration() else { return false };

    let is_of_cpp = |it: &Entity| {
        matches!(it.get_kind(), AccessSpecifier | BaseSpecifier | Constructor | Destructor)
    };
    !ty.is_pod()
        || class.get_kind() == ClassDecl
        || bases::children(class).0.iter().any(is_of_cpp)
        || ty.get_fields().into_iter().flatten().filter_map(|it| it.get_type()).any(is_class)
}
