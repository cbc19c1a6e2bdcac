//! The ways to cross that only CUDA has: variables on the device, templates, `memcpy` and references.

use std::collections::HashSet;

use clang::{Entity, EntityKind, EntityVisitResult, Type};

use super::types::{element_typedef, pointee, value_typedef};
use super::{Crossing, Walk};
use crate::clang::cuda;
use crate::model::types::Target;

impl<'a> Walk<'a> {
    /// A host copies to and from `__constant__` and `__device__` variables by their names, and
    /// launches kernels that another file defines.
    pub(super) fn reach_declarations(&mut self, file: Entity<'a>) {
        file.visit_children(|entity, _| match entity.get_kind() {
            EntityKind::Namespace | EntityKind::LinkageSpec | EntityKind::UnexposedDecl
                if !entity.is_in_system_header() =>
            {
                EntityVisitResult::Recurse
            }
            EntityKind::FunctionDecl if cuda::is_kernel(&entity) => {
                self.reach_parameters(entity);
                EntityVisitResult::Continue
            }
            kind => {
                let is_shared = kind == EntityKind::VarDecl && cuda::is_on_device(entity);
                if let Some(ty) = entity.get_type().filter(|_| is_shared) {
                    self.reach_variable(ty);
                }
                EntityVisitResult::Continue
            }
        });
    }

    /// Follows the launches of kernels that are templates. False if one that takes a type has none.
    pub(super) fn reach_instances(&mut self, functions: &[Entity<'a>]) -> bool {
        let takes_a_type = |kernel: &&Entity| {
            kernel
                .get_children()
                .iter()
                .any(|child| child.get_kind() == EntityKind::TemplateTypeParameter)
        };
        let templates: HashSet<Entity> = self
            .usage
            .kernels
            .iter()
            .filter(takes_a_type)
            .map(Entity::get_canonical_entity)
            .collect();
        let mut launched = HashSet::new();
        for function in functions.iter().filter(|_| !templates.is_empty()) {
            function.visit_children(|entity, _| {
                if entity.get_kind() == EntityKind::DeclRefExpr
                    && let Some(instance) = entity.get_reference()
                    && let Some(template) = instance.get_template()
                    && templates.contains(&template.get_canonical_entity())
                {
                    launched.insert(template.get_canonical_entity());
                    self.reach_parameters(instance);
                }
                EntityVisitResult::Recurse
            });
        }
        launched == templates
    }

    pub(super) fn reach_variable(&mut self, ty: Type<'a>) {
        self.reach(ty, Crossing::AsParameter);
        self.usage
            .element_typedefs
            .extend(element_typedef(ty).into_iter().chain(value_typedef(ty)));
    }

    /// `memcpy` reads bytes as a type, as a cast does.
    pub(super) fn follow_copy(&mut self, call: Entity<'a>) {
        let side = |mut argument: Entity<'a>| {
            while let (EntityKind::UnexposedExpr, Some(inner)) =
                (argument.get_kind(), argument.get_child(0))
            {
                argument = inner;
            }
            let ty = argument.get_type()?;
            pointee(ty).or(ty.get_element_type()).map(|side| side.get_canonical_type())
        };
        let sides = Vec::from_iter(call.get_arguments().into_iter().flatten().filter_map(side));
        if let [to, from] = sides[..]
            && to.get_declaration() != from.get_declaration()
            && !uses_shared_memory(call)
        {
            sides.into_iter().for_each(|side| self.reach(side, Crossing::ByCast));
        }
    }

    /// To clang, `(T &)bytes` has the type `T`, as does the constructor's call within `(T)value`.
    pub(super) fn follow_cast_to_reference(&mut self, cast: Entity<'a>) {
        let is_explicit =
            matches!(cast.get_kind(), EntityKind::CStyleCastExpr | EntityKind::ReinterpretCastExpr);
        if self.target != Target::Cuda || !is_explicit {
            return;
        }
        let record_of =
            |expression: Entity<'a>| expression.get_type()?.get_canonical_type().get_declaration();
        if let Some(target) = cast.get_type()
            && record_of(cast) != cast.get_children().pop().and_then(record_of)
            && !uses_shared_memory(cast)
        {
            self.reach(target, Crossing::ByCast);
        }
    }
}

/// Whether `expression` names a `__shared__` variable, which no host can reach.
pub(super) fn uses_shared_memory(expression: Entity) -> bool {
    expression.visit_children(|child, _| {
        let is_shared = child.get_kind() == EntityKind::DeclRefExpr
            && child.get_type().is_some_and(|ty| ty.get_element_type().is_some())
            && child.get_reference().is_some_and(|variable| cuda::is_marked(variable, "shared"));
        if is_shared { EntityVisitResult::Break } else { EntityVisitResult::Recurse }
    })
}
