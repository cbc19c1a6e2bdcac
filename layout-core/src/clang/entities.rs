//! What a declaration is called, and what it stands for.

use clang::{Entity, EntityKind, TypeKind};

/// The name of a declaration. For one without, libclang's versions give nothing or a remark.
pub(super) fn name_of(entity: Entity) -> Option<String> {
    entity.get_name().filter(|name| !name.is_empty() && !name.contains([' ', '(']))
}

/// The struct, union or enum that a declaration is, or is another name for.
pub(super) fn definition_of(entity: Entity) -> Option<Entity> {
    let ty = entity.get_type()?.get_canonical_type();
    ty.get_declaration()
        .filter(|_| matches!(ty.get_kind(), TypeKind::Record | TypeKind::Enum))?
        .get_definition()
}

pub(super) fn is_typedef(entity: &Entity) -> bool {
    matches!(entity.get_kind(), EntityKind::TypedefDecl | EntityKind::TypeAliasDecl)
}
