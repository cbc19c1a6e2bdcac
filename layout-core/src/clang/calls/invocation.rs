//! The parts of a call, and whether it looks like one that sets an argument.

use clang::{Entity, EntityKind, TypeKind};

use super::syntax::{Holding, holding, is_integer, is_kind, is_reference, operands, without_casts};
use crate::clang::declarations::qualified_name;
use crate::model::arguments::Obstacle;
use crate::model::types::Target;

pub(super) const SVM_SETTER: &str = "SetKernelArgSVMPointer";

/// The beginnings of the names of CUDA's functions that launch a kernel, and that reach its variables.
const LAUNCHES: [&str; 7] = [
    "cuLaunchKernel",
    "cuLaunchCooperativeKernel",
    "cuLaunchGrid",
    "cuGraphAddKernelNode",
    "cudaLaunchKernel",
    "cudaLaunchCooperativeKernel",
    "cudaGraphAddKernelNode",
];
const SYMBOL_CALLS: [&str; 5] = [
    "cudaMemcpyToSymbol",
    "cudaMemcpyFromSymbol",
    "cudaGetSymbolAddress",
    "cuModuleGetGlobal",
    "cuLibraryGetGlobal",
];

/// For a function of CUDA's that hands bytes to a kernel: why its call may not be compared.
pub(super) fn cuda_obstacle(name: &str) -> Option<Obstacle> {
    let is_among = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
    if is_among(&LAUNCHES) {
        Some(Obstacle::OtherLaunch)
    } else {
        is_among(&SYMBOL_CALLS).then_some(Obstacle::Symbol)
    }
}

/// Loaders have a pointer with a prefix in its place, such as `__clewSetKernelArg`.
pub(super) fn is_named_as_setter(name: &str, target: Target) -> bool {
    match target {
        Target::OpenCl => {
            name.ends_with("SetKernelArg") || name.ends_with(SVM_SETTER) || name == "setArg"
        }
        Target::Cuda => cuda_obstacle(name).is_some(),
    }
}

/// A program that loads the driver itself has `cuLaunchKernel` in a variable of any name.
fn points_to_launch(callee: Entity) -> bool {
    let function = callee.get_type().and_then(|ty| ty.get_canonical_type().get_pointee_type());
    let parameters = function.and_then(|it| it.get_argument_types()).unwrap_or_default();
    parameters.len() == 11 && parameters[0].get_display_name().contains("CUfunc_st")
}

/// For the callee of a call that clang could not resolve.
pub(super) fn names_a_setter(callee: Entity, target: Target) -> bool {
    let callee = without_casts(callee);
    let overloads =
        callee.get_child(0).filter(|inner| inner.get_kind() == EntityKind::OverloadedDeclRef);
    overloads.unwrap_or(callee).get_name().is_some_and(|name| is_named_as_setter(&name, target))
}

/// The parts of a call.
pub(super) struct Invocation<'a> {
    pub whole: Entity<'a>,
    /// A function, or the variable that points to one.
    pub callee: Entity<'a>,
    pub name: String,
    /// What a method is called on, unless that is `this`.
    pub object: Option<Entity<'a>>,
    pub arguments: Vec<Entity<'a>>,
}

impl<'a> Invocation<'a> {
    pub fn of(whole: Entity<'a>) -> Option<Self> {
        let callee = whole
            .get_reference()
            .filter(|callee| callee.get_kind() != EntityKind::OverloadedDeclRef)?;
        let name =
            if points_to_launch(callee) { LAUNCHES[0].to_owned() } else { callee.get_name()? };
        let mut arguments = whole.get_arguments()?;
        let is_method =
            matches!(callee.get_kind(), EntityKind::Method | EntityKind::ConversionFunction);
        let member = whole.get_child(0).filter(|first| {
            first.get_kind() == EntityKind::MemberRefExpr && first.get_reference() == Some(callee)
        });
        let object = match member {
            Some(member) if is_method => operands(member).pop(),
            // An operator has its object as its first argument.
            None if is_method && !callee.is_static_method() && !arguments.is_empty() => {
                Some(arguments.remove(0))
            }
            _ => None,
        };
        Some(Self { whole, callee, name, object, arguments })
    }

    pub fn class(&self) -> String {
        self.callee.get_semantic_parent().map(qualified_name).unwrap_or_default()
    }

    /// Whether the callee is from the system or from opencl.hpp, and so is not followed.
    pub fn is_library(&self) -> bool {
        self.callee.is_in_system_header() || self.class().starts_with("cl::")
    }

    /// The callee's definition, if it is followed. What a template does with its parameters is not.
    pub fn definition(&self) -> Option<Entity<'a>> {
        let definition = self.callee.get_definition()?;
        let is_followed = !self.is_library() && self.callee.get_template().is_none();
        (is_followed && definition.get_arguments().is_some()).then_some(definition)
    }

    /// The constructors to which a call such as `make_unique` or `emplace_back` may pass its arguments.
    pub fn constructors(&self) -> Vec<Entity<'a>> {
        let holder = self.object.unwrap_or(self.whole);
        let held =
            holder.get_type().and_then(|ty| ty.get_canonical_type().get_template_argument_types());
        let classes = held.into_iter().flatten().filter_map(|ty| ty?.get_declaration());
        let members = classes
            .filter(|class| !class.is_in_system_header())
            .flat_map(|class| class.get_children());
        members.filter(|member| member.get_kind() == EntityKind::Constructor).collect()
    }

    pub fn object_holds(&self) -> Holding {
        holding(self.object.and_then(|object| object.get_type()))
    }

    pub fn is_functor(&self) -> bool {
        self.name == "operator()" && !self.arguments.is_empty() && self.class().starts_with("cl::")
    }

    /// The kernel's arguments among those of a functor, which start with the grid.
    pub fn functor_values(&self) -> &[Entity<'a>] {
        // One overload ends in a reference to the status.
        let last = self.callee.get_arguments().unwrap_or_default().pop();
        let has_status = last.is_some_and(|last| {
            is_reference(last.get_type()) && last.get_name().as_deref() == Some("result")
        });
        let end = self.arguments.len().saturating_sub(usize::from(has_status));
        self.arguments.get(1..end).unwrap_or_default()
    }

    /// The position of the kernel, if the arguments end in an index, a size and a pointer.
    pub fn kernel_of_setter(&self) -> Option<usize> {
        let [before @ .., index, size, pointer] = &self.arguments[..] else { return None };
        let has_shape = is_integer(*index)
            && is_integer(*size)
            && is_kind(pointer.get_type(), &[TypeKind::Pointer]);
        before.iter().position(|argument| has_shape && holding(argument.get_type()) == Holding::One)
    }
}
