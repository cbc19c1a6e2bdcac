//! libclang's scalars, vectors and enums as ours.

use std::sync::LazyLock;

use clang::{Entity, TypeKind};

use crate::model::layout::Shape;
use crate::model::registry::Registry;
use crate::model::types::{Kind, Number, Scalar};

pub(super) fn scalar(ty: clang::Type) -> Option<Scalar> {
    let ty = ty.get_canonical_type();
    match ty.get_kind() {
        TypeKind::Bool => Some(Scalar::Bool),
        TypeKind::Half | TypeKind::Float16 => Some(Scalar::Half),
        TypeKind::Float => Some(Scalar::Float),
        TypeKind::Double => Some(Scalar::Double),
        _ if ty.is_integer() => Scalar::integer(ty.get_sizeof().ok()?, ty.is_signed_integer()),
        _ => None,
    }
}

/// The number that a typedef is known for by its name: `size_t` and `atomic_int` in a kernel, and
/// `cl_float4` on the host, where it is a union of many views.
pub(super) fn well_known(name: &str, is_host: bool) -> Option<Number> {
    static BUILT_IN: LazyLock<Registry> = LazyLock::new(Registry::opencl);
    let name = match name.strip_prefix("cl_") {
        // The host's `cl_float3` is `cl_float4`, with all four lanes.
        Some(number) if is_host && number != "bool" && !number.ends_with('3') => number,
        None if !is_host && (name.starts_with("atomic_") || name.ends_with("_t")) => name,
        _ => return None,
    };
    match BUILT_IN.get(name)?.kind() {
        Kind::Number(number) => Some(*number),
        _ => None,
    }
}

pub(super) fn enumeration(definition: Entity, name: String) -> Option<Shape> {
    let stored = scalar(definition.get_enum_underlying_type()?)?;
    let constant = |entity: Entity| {
        let (signed, unsigned) = entity.get_enum_constant_value()?;
        Some((
            entity.get_name()?,
            if stored.is_signed() { i128::from(signed) } else { i128::from(unsigned) },
        ))
    };
    let values: Vec<(String, i128)> =
        definition.get_children().into_iter().filter_map(constant).collect();
    Some(Shape::of_c_enum(name, stored, values))
}
