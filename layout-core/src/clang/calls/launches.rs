//! CUDA's launches, which take their arguments as an array of pointers.

use std::collections::HashSet;

use clang::{Entity, EntityKind, EntityVisitResult, TypeKind};

use super::invocation::{Invocation, cuda_obstacle};
use super::syntax::{is_kind, operands, without_casts};
use super::tracer::{Tracer, is_local};
use super::value::{Possibility, Value};
use crate::model::arguments::Obstacle;
use crate::model::call::Sent;

/// The kernel and the array among the arguments of one of the driver's launches.
fn kernel_and_array<'a>(call: &Invocation<'a>) -> Option<[Entity<'a>; 2]> {
    match (call.name.trim_end_matches("_ptsz"), &call.arguments[..]) {
        ("cuLaunchKernel", &[kernel, _, _, _, _, _, _, _, _, array, extra]) if is_null(extra) => {
            Some([kernel, array])
        }
        ("cuLaunchCooperativeKernel", &[kernel, .., array]) => Some([kernel, array]),
        ("cuLaunchKernelEx", &[_, kernel, array, extra]) if is_null(extra) => Some([kernel, array]),
        _ => None,
    }
}

impl<'a> Tracer<'a, '_> {
    /// `None` for a call that hands nothing to a kernel.
    pub fn launch(&mut self, call: &Invocation<'a>) -> Option<Value> {
        let obstacle = cuda_obstacle(&call.name)?;
        let values = Vec::from_iter(call.arguments.iter().map(|argument| self.value(*argument)));

        let listed = kernel_and_array(call).and_then(|[kernel, array]| {
            let position = call.arguments.iter().position(|argument| *argument == kernel)?;
            Some((&values[position], self.pointers_in(array)?))
        });
        match listed {
            Some(_) if self.may_be_misread(call.whole) => self.note_unreadable_call(call.whole),
            Some((handle, pointers)) => {
                let count = pointers.iter().take_while(|pointer| !is_null(**pointer)).count();
                for (index, pointer) in (0..).zip(pointers).take(count.max(1)) {
                    let sent = Sent::in_launch(self.converter, pointer, count);
                    self.record(pointer, handle.clone(), Some(index), sent, None);
                }
            }
            None if self.function.has_errors && obstacle == Obstacle::OtherLaunch => {
                self.note_unreadable_call(call.whole);
            }
            None => self.note_call(call.whole, obstacle, None),
        }
        Some(Possibility::Status.into())
    }

    /// The items of the array's initialiser, if nothing changes them later. A null array is one null item.
    fn pointers_in(&self, array: Entity<'a>) -> Option<Vec<Entity<'a>>> {
        let array = without_casts(array);
        let owner = match array.get_kind() {
            _ if is_null(array) => return Some(vec![array]),
            EntityKind::CompoundLiteralExpr => array,
            EntityKind::DeclRefExpr => array.get_reference().filter(|it| is_only_launched(*it))?,
            _ => return None,
        };
        let is_lost = owner.get_name().is_some_and(|it| self.function.lost_names.contains(&it));
        if is_lost || self.unit.has_error_within(owner) {
            return None;
        }

        let list = operands(owner).pop().filter(|it| it.get_kind() == EntityKind::InitListExpr)?;
        let pointers = operands(list);
        let is_plain = |item: &Entity| {
            is_null(*item)
                || is_kind(item.get_type(), &[TypeKind::Pointer, TypeKind::ConstantArray])
        };
        (!pointers.is_empty() && pointers.iter().all(is_plain)).then_some(pointers)
    }
}

/// Whether `variable` is a function's own array, which it only measures and hands to launches.
fn is_only_launched(variable: Entity) -> bool {
    let is_array = is_local(variable) && is_kind(variable.get_type(), &[TypeKind::ConstantArray]);
    let Some(function) = variable.get_semantic_parent().filter(|_| is_array) else { return false };

    let mut launched = HashSet::new();
    let has_other_use = function.visit_children(|entity, _| match entity.get_kind() {
        EntityKind::UnaryExpr => EntityVisitResult::Continue,
        EntityKind::CallExpr => {
            let launch = Invocation::of(entity).as_ref().and_then(kernel_and_array);
            launched.extend(launch.map(|[_, array]| without_casts(array).get_location()));
            EntityVisitResult::Recurse
        }
        EntityKind::DeclRefExpr
            if entity.get_reference() == Some(variable)
                && !launched.contains(&entity.get_location()) =>
        {
            EntityVisitResult::Break
        }
        _ => EntityVisitResult::Recurse,
    });
    !has_other_use
}

fn is_null(pointer: Entity) -> bool {
    let pointer = without_casts(pointer);
    match pointer.get_kind() {
        EntityKind::NullPtrLiteralExpr | EntityKind::GNUNullExpr => true,
        kind => kind == EntityKind::IntegerLiteral && super::syntax::constant(pointer) == Some(0),
    }
}
