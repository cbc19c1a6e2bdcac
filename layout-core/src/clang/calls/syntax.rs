//! What libclang does not say outright about an expression or a type.

use clang::source::SourceRange;
use clang::{Entity, EntityKind, EntityVisitResult, EvaluationResult, Type, TypeKind};

use crate::clang::declarations::qualified_name;
use crate::clang::unit::{Place, Unit};
use crate::model::types::MAX_NESTING;

/// The classes of opencl.hpp that hold one kernel.
const KERNEL_CLASSES: [&str; 4] =
    ["cl::Kernel", "cl::KernelFunctor", "cl::make_kernel", "cl::compatibility::make_kernel"];

/// How a type holds kernels.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Holding {
    Nothing,
    /// It is a `cl_kernel`, a `cl::Kernel` or a `CUfunction`.
    One,
    /// It leads to handles that others may share: a pointer, a reference, an array or a container.
    Shared,
}

pub(super) fn holding(ty: Option<Type>) -> Holding {
    ty.map_or(Holding::Nothing, |ty| holding_within(ty, 4))
}

fn holding_within(ty: Type, depth: usize) -> Holding {
    let ty = ty.get_canonical_type();
    let inner = match ty.get_kind() {
        TypeKind::Pointer if is_handle_of(ty, "_cl_kernel") || is_handle_of(ty, "CUfunc_st") => {
            return Holding::One;
        }
        TypeKind::Pointer | TypeKind::LValueReference | TypeKind::RValueReference => {
            vec![ty.get_pointee_type()]
        }
        TypeKind::ConstantArray | TypeKind::IncompleteArray | TypeKind::VariableArray => {
            vec![ty.get_element_type()]
        }
        TypeKind::Record => match binding_class(ty) {
            Some(class) if KERNEL_CLASSES.contains(&class.as_str()) => return Holding::One,
            _ => ty.get_template_argument_types().unwrap_or_default(),
        },
        _ => return Holding::Nothing,
    };
    let holds = |ty| depth > 0 && holding_within(ty, depth - 1) != Holding::Nothing;
    if inner.into_iter().flatten().any(holds) { Holding::Shared } else { Holding::Nothing }
}

/// Whether `ty` points to the struct `tag`, as `cl_mem` does to `_cl_mem`.
pub(super) fn is_handle_of(ty: Type, tag: &str) -> bool {
    let target =
        ty.get_canonical_type().get_pointee_type().and_then(|target| target.get_declaration());
    target.and_then(|record| record.get_name()).is_some_and(|name| name == tag)
}

/// The class of opencl.hpp that `ty` is, or derives from by its first bases.
pub(super) fn binding_class(ty: Type) -> Option<String> {
    let mut class = ty.get_canonical_type().get_declaration()?;
    for _ in 0..MAX_NESTING {
        let name = qualified_name(class);
        if name.starts_with("cl::") {
            return Some(name);
        }
        let first = class.get_definition()?.get_child(0);
        let base = first.filter(|first| first.get_kind() == EntityKind::BaseSpecifier)?;
        class = base.get_type()?.get_canonical_type().get_declaration()?;
    }
    None
}

pub(super) fn is_kind(ty: Option<Type>, kinds: &[TypeKind]) -> bool {
    ty.is_some_and(|ty| kinds.contains(&ty.get_canonical_type().get_kind()))
}

pub(super) fn is_integer(expression: Entity) -> bool {
    expression.get_type().is_some_and(|ty| ty.get_canonical_type().is_integer())
}

pub(super) fn is_reference(ty: Option<Type>) -> bool {
    is_kind(ty, &[TypeKind::LValueReference, TypeKind::RValueReference])
}

pub(super) fn is_pointer_to_handles(expression: Entity) -> bool {
    let ty = expression.get_type();
    holding(ty) == Holding::Shared && is_kind(ty, &[TypeKind::Pointer])
}

/// Whether `ty` is a struct, a class or an array.
pub(super) fn is_aggregate(ty: Option<Type>) -> bool {
    is_kind(ty, &[TypeKind::Record, TypeKind::ConstantArray])
}

pub(super) fn is_cast(kind: EntityKind) -> bool {
    use EntityKind::{
        CStyleCastExpr, ConstCastExpr, FunctionalCastExpr, ReinterpretCastExpr, StaticCastExpr,
    };
    matches!(
        kind,
        CStyleCastExpr | StaticCastExpr | ReinterpretCastExpr | ConstCastExpr | FunctionalCastExpr
    )
}

/// The children that are expressions, and so no names of types or namespaces.
pub(super) fn operands(entity: Entity) -> Vec<Entity> {
    let mut children = entity.get_children();
    children.retain(Entity::is_expression);
    children
}

pub(super) fn without_parentheses(mut expression: Entity) -> Entity {
    while let Some(inner) =
        expression.get_child(0).filter(|_| expression.get_kind() == EntityKind::ParenExpr)
    {
        expression = inner;
    }
    expression
}

/// libclang shows an implicit conversion as an unexposed expression.
pub(super) fn without_casts(mut expression: Entity) -> Entity {
    loop {
        let kind = expression.get_kind();
        let is_wrapper =
            is_cast(kind) || matches!(kind, EntityKind::ParenExpr | EntityKind::UnexposedExpr);
        match operands(expression)[..] {
            [inner] if is_wrapper => expression = inner,
            _ => return expression,
        }
    }
}

/// Whether an operator's operand is an object whose value is not loaded first, as in `x = 1`, `x++`
/// and `&x`. libclang names operators only from version 17 on.
pub(super) fn is_object(operand: Entity) -> bool {
    let operand = without_parentheses(operand);
    let referenced = operand.get_reference();
    match operand.get_kind() {
        EntityKind::DeclRefExpr | EntityKind::MemberRefExpr => referenced.is_some_and(|found| {
            matches!(
                found.get_kind(),
                EntityKind::VarDecl | EntityKind::ParmDecl | EntityKind::FieldDecl
            )
        }),
        EntityKind::ArraySubscriptExpr => true,
        EntityKind::ConditionalOperator => operand.get_child(1).is_some_and(is_object),
        EntityKind::UnaryOperator => {
            operand.get_child(0).is_some_and(|pointer| points_to(pointer, operand))
        }
        EntityKind::CallExpr => {
            is_reference(referenced.and_then(|callee| callee.get_result_type()))
        }
        _ => false,
    }
}

/// Whether the type of `pointer` is a pointer to that of `object`.
pub(super) fn points_to(pointer: Entity, object: Entity) -> bool {
    let target = pointer.get_type().and_then(|ty| ty.get_canonical_type().get_pointee_type());
    target.is_some() && target == object.get_type().map(|ty| ty.get_canonical_type())
}

pub(super) fn constant(expression: Entity) -> Option<i64> {
    // libclang shows a list as it is written, and may crash if it evaluates that form.
    if expression.get_kind() == EntityKind::InitListExpr {
        let [only] = operands(expression)[..] else { return None };
        return if is_integer(expression) { constant(only) } else { None };
    }
    match expression.evaluate()? {
        EvaluationResult::SignedInteger(number) => Some(number),
        EvaluationResult::UnsignedInteger(number) => i64::try_from(number).ok(),
        _ => None,
    }
}

/// The operator of `++i`, `i++`, `i + 1` or `(i) += 2`, as it is spelled, also in a macro's body.
/// `None` if a macro joins it to its operand.
pub(super) fn operator(unit: &Unit, expression: Entity) -> Option<String> {
    let start = expression.get_range()?.get_start();
    let first = SourceRange::new(start, start).tokenize().into_iter().next()?;
    let place = Place::of(first.get_location())?;
    let line = unit.rest_of_line(&place);
    let operand = expression.get_child(0)?;
    let after = if operand.get_range()?.get_start() != start {
        &line
    } else if !matches!(
        without_casts(operand).get_kind(),
        EntityKind::DeclRefExpr | EntityKind::IntegerLiteral
    ) {
        return None;
    } else {
        let inner = line.trim_start_matches(['(', ' ']);
        let opened = line[..line.len() - inner.len()].matches('(').count();
        let rest = inner.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
        (0..opened).try_fold(rest, |rest, _| rest.trim_start().strip_prefix(')'))?.trim_start()
    };
    ["++", "--", "+=", "-=", "+", "-"]
        .into_iter()
        .find(|operator| after.starts_with(operator))
        .map(str::to_owned)
}

/// Visits `code` and all its parts.
pub(super) fn each_within<'a>(code: Entity<'a>, mut visit: impl FnMut(Entity<'a>)) {
    visit(code);
    code.visit_children(|entity, _| {
        visit(entity);
        EntityVisitResult::Recurse
    });
}
