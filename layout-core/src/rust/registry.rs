//! Rust types in a registry.

use super::enrolment::Enrolment;
use super::{ClStruct, type_of};
use crate::error::Result;
use crate::model::registry::Registry;
use crate::model::types::Type;

impl Registry {
    /// Every derived type that is not generic, from all crates of this program.
    pub fn enrolled() -> Result<Self> {
        Self::enrolled_in("")
    }

    /// Every derived type that is not generic, from one crate or module such as `"my_crate"` or
    /// `"my_crate::gpu"`. Finding none is an error, so that a misspelt path cannot pass a check.
    pub fn enrolled_in(module: &str) -> Result<Self> {
        let enrolled = Enrolment::within(module)?.into_iter();
        let mut types = enrolled.map(Enrolment::ty).collect::<Result<Vec<_>>>()?;
        // The linker decides the order of enrolment.
        types.sort_by_cached_key(Type::to_string);
        let mut registry = Self::new();
        registry.register_types(&types)?;
        Ok(registry)
    }

    /// Registers `T` and its inner types under their own names.
    pub fn register<T: ClStruct>(&mut self) -> Result<Type> {
        let ty = type_of::<T>()?;
        self.register_types(std::slice::from_ref(&ty))?;
        Ok(ty)
    }
}
