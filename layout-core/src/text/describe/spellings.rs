//! The names that the JSON format takes for a built-in type: any spelling that has one meaning.

use std::sync::LazyLock;

use super::type_string;
use crate::error::{ErrorKind, Result, error};
use crate::model::registry::{DataModel, NameSet, Registry, two_meanings};
use crate::model::types::{Number, Scalar, Type};

static BUILT_IN: LazyLock<Result<Registry>> = LazyLock::new(|| {
    use Scalar::*;
    let mut registry = Registry::opencl();
    registry.add_names(NameSet::Complex)?;
    for number in Number::all() {
        registry.get_or_register(&[&format!("cl_{number}")], &number.into())?;
    }
    registry.add_names(NameSet::HostC { model: DataModel::Lp64, with_bool: true })?;
    registry.add_names(NameSet::Stdint(DataModel::Lp64))?;
    let rust = [
        ("i16", Short),
        ("u16", UShort),
        ("i32", Int),
        ("u32", UInt),
        ("i64", Long),
        ("u64", ULong),
        ("f32", Float),
        ("f64", Double),
        ("usize", SizeT),
        ("isize", PtrdiffT),
    ];
    for (name, scalar) in rust.into_iter().chain([("cl_bool", UInt)]) {
        registry.get_or_register(&[name], &scalar.into())?;
    }
    Ok(registry)
});

/// The type called `name`, if there is one.
pub(super) fn built_in(name: &str, notes: &mut Vec<String>) -> Result<Option<Type>> {
    if let Some(choices) = two_meanings(name) {
        return Err(error!(Name, "`{name}` has two meanings").help(format!("write {choices}")));
    }
    if let Some(ty) = BUILT_IN.as_ref().map_err(Clone::clone)?.get(name) {
        return Ok(Some(ty.clone()));
    }
    // A lone letter is more likely a type that was never declared than one of numpy's codes.
    match type_string::parse(name) {
        _ if name.len() == 1 => Ok(None),
        Ok(item) => {
            notes.extend(item.note);
            Ok(Some(item.ty))
        }
        Err(error) if error.kind() == ErrorKind::Name => Ok(None),
        Err(error) => Err(error),
    }
}

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    BUILT_IN.iter().flat_map(Registry::names).chain(type_string::names())
}
