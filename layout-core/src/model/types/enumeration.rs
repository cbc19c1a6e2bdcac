//! Enums: an integer of fixed width, and the values that it may hold.

use std::collections::HashMap;

use super::{Number, Scalar, c_name};
use crate::error::{Result, error};

/// An integer of fixed width with named values. [`Type::enumeration`](super::Type::enumeration)
/// validates it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Enum {
    /// The name as the user wrote it.
    pub name: String,
    /// The integer that holds it.
    pub repr: Number,
    /// Each constant's name and value.
    pub values: Vec<(String, i128)>,
    /// A comment for the C.
    pub doc: Option<String>,
    /// Comments for the first constants, or for all.
    pub value_docs: Vec<Option<String>>,
}

impl Enum {
    /// An enum stored as `repr`.
    pub fn new(
        name: impl Into<String>,
        repr: impl Into<Number>,
        values: Vec<(String, i128)>,
    ) -> Self {
        Self { name: name.into(), repr: repr.into(), values, doc: None, value_docs: Vec::new() }
    }

    pub(crate) fn value_doc(&self, index: usize) -> Option<&str> {
        self.value_docs.get(index)?.as_deref()
    }

    pub(super) fn validate(&self) -> Result<()> {
        let Self { name, repr, values, .. } = self;
        let scalar = repr.scalar();
        if repr.lanes() != 1 || Scalar::integer(scalar.size(), scalar.is_signed()) != Some(scalar) {
            return Err(error!(Type, "the enum `{name}` cannot be stored as `{repr}`")
                .help("use an integer of fixed width, such as `int`"));
        }
        if values.is_empty() {
            return Err(error!(Type, "the enum `{name}` has no values").help("give it a value"));
        }
        let mut taken = HashMap::new();
        for (constant, value) in values {
            if !scalar.range(scalar.size()).contains(value) {
                return Err(error!(
                    Type,
                    "`{name}`: `{constant}` is {value}, which `{repr}` cannot hold"
                )
                .help("use a wider integer, or one of the other signedness"));
            }
            c_name::claim(&mut taken, c_name::global(constant), constant)
                .map_err(|error| error.within(format_args!("`{name}`")))?;
        }
        Ok(())
    }
}
