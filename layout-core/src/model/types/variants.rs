//! Enums with data, and options: structs in which a tag says which members are in use.

use std::collections::HashMap;

use super::{Enum, Field, Kind, Number, Record, RecordKind, Scalar, Type};
use crate::error::{Result, error};

/// One alternative of an enum with data. See [`Type::tagged`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Variant {
    /// The name as the user wrote it. Its constant in C has the enum's name before it.
    pub name: String,
    /// The tag's value.
    pub value: i128,
    /// Its data, if it has any.
    pub fields: Vec<Field>,
    /// A comment for the C.
    pub doc: Option<String>,
}

impl Variant {
    /// A variant without a comment.
    pub fn new(name: impl Into<String>, value: i128, fields: Vec<Field>) -> Self {
        Self { name: name.into(), value, fields, doc: None }
    }
}

impl Type {
    /// An enum with data: a struct of `tag`, and of an anonymous union with a struct for each
    /// variant that has fields.
    pub fn tagged(
        name: impl Into<String>,
        tag: impl Into<Number>,
        variants: Vec<Variant>,
    ) -> Result<Self> {
        let name = name.into();
        let constant = |variant: &Variant| (format!("{name}_{}", variant.name), variant.value);
        let mut definition =
            Enum::new(format!("{name}_tag"), tag, variants.iter().map(constant).collect());
        definition.value_docs = variants.iter().map(|variant| variant.doc.clone()).collect();
        let mut payloads = Vec::new();
        let mut by_value = HashMap::new();
        for variant in &variants {
            if let Some(other) = by_value.insert(variant.value, variant) {
                return Err(error!(
                    Type,
                    "`{name}`: `{}` and `{}` both have the tag {}",
                    other.name,
                    variant.name,
                    variant.value
                )
                .help("give each variant its own value"));
            }
            if !variant.fields.is_empty() {
                let payload = payload_name(&name, &variant.name);
                let payload =
                    Self::record(Record::new(payload, RecordKind::Struct, variant.fields.clone()))?;
                payloads.push(Field::new(&variant.name, payload));
            }
        }
        if payloads.is_empty() {
            return Err(
                error!(Type, "no variant of `{name}` has fields").help("make it a plain enum")
            );
        }
        let union = Self::record(Record::new(format!("{name}_data"), RecordKind::Union, payloads))?;
        let fields =
            vec![Field::new("tag", Self::enumeration(definition)?), Field::anonymous(union)];
        Self::validated(Record::new(name, RecordKind::Tagged, fields))
    }

    /// An option: a struct of `is_some` and `value`, with a name such as `Option_float`.
    pub fn optional(value: Self) -> Result<Self> {
        let name = format!("Option_{}", value.as_name_part());
        let fields = vec![Field::new("is_some", Scalar::Bool), Field::new("value", value)];
        Self::validated(Record::new(name, RecordKind::Optional, fields))
    }

    /// `float[3]` is `float_x3`.
    pub(crate) fn as_name_part(&self) -> String {
        self.to_string().replace('[', "_x").replace(']', "")
    }

    /// The tag's integer and the variants, if this is an enum with data.
    pub fn as_tagged(&self) -> Option<(Number, Vec<Variant>)> {
        let record = self.as_record().filter(|record| record.kind == RecordKind::Tagged)?;
        let [tag, union] = &record.fields[..] else { return None };
        let Kind::Enum(definition) = tag.ty.kind() else { return None };
        let payloads = &union.ty.as_record()?.fields;
        let variant = |(index, (constant, value)): (usize, &(String, i128))| {
            let name = variant_name(&record.name, constant);
            let payload = payloads.iter().find(|payload| payload.label() == name);
            let fields = payload
                .and_then(|payload| payload.ty.as_record())
                .map(|record| record.fields.clone());
            let doc = definition.value_doc(index).map(str::to_owned);
            Variant { doc, ..Variant::new(name, *value, fields.unwrap_or_default()) }
        };
        Some((definition.repr, definition.values.iter().enumerate().map(variant).collect()))
    }

    /// The value's type, if this is an option.
    pub fn as_optional(&self) -> Option<&Self> {
        Some(
            &self
                .as_record()
                .filter(|record| record.kind == RecordKind::Optional)?
                .fields
                .get(1)?
                .ty,
        )
    }

    /// The types that [`Type::tagged`] has made for this one, and that only C declares.
    pub(crate) fn generated_parts(&self) -> Vec<&Self> {
        let Some(record) = self.as_record().filter(|record| record.kind == RecordKind::Tagged)
        else {
            return Vec::new();
        };
        let own = record.fields.iter().map(|field| &field.ty);
        own.clone().chain(own.flat_map(|ty| ty.kind().inner_types())).collect()
    }
}

/// Its constant has the name without the ending.
fn payload_name(enum_name: &str, variant: &str) -> String {
    format!("{enum_name}_{variant}_fields")
}

/// `Ball` for the constant `Shape_Ball`.
pub(crate) fn variant_name<'a>(enum_name: &str, constant: &'a str) -> &'a str {
    constant.get(enum_name.len() + 1..).unwrap_or(constant)
}
