//! The JSON format, with one member to a line so that diffs are easy to read.

use std::collections::HashSet;

use super::python::type_string;
use crate::model::registry::two_meanings;
use crate::model::types::{ByteOrder, Field, Kind, Number, RecordKind, Type, Variant};
use crate::text::words::quoted;

/// The `version` of the JSON format that this release writes.
pub(crate) const FORMAT_VERSION: usize = 1;

pub(super) fn document(declared: &[&Type], asked: &[Type]) -> String {
    // A complex number is a word of the format, and an option stands where it is used.
    let needs_definition = |ty: &&Type| {
        ty.as_complex().is_none() && (ty.as_optional().is_none() || asked.contains(ty))
    };
    let declared: Vec<&Type> = declared.iter().copied().filter(needs_definition).collect();
    let writer = Writer { names: declared.iter().filter_map(|ty| ty.name()).collect() };
    let types: Vec<String> =
        declared.iter().map(|ty| format!("  {}", writer.definition(ty, "  "))).collect();
    format!("{{\"version\": {FORMAT_VERSION}, \"types\": [\n{}\n]}}\n", types.join(",\n"))
}

struct Writer<'a> {
    names: HashSet<&'a str>,
}

#[derive(Default)]
struct Object(Vec<String>);

impl Object {
    fn key(mut self, key: &str, value: Option<impl std::fmt::Display>) -> Self {
        self.0.extend(value.map(|value| format!("\"{key}\": {value}")));
        self
    }

    fn doc(self, doc: &Option<String>) -> Self {
        self.key("doc", doc.as_ref().map(|doc| quoted(doc)))
    }

    fn finish(self) -> String {
        format!("{{{}}}", self.0.join(", "))
    }
}

impl Writer<'_> {
    fn definition(&self, ty: &Type, indent: &str) -> String {
        let object = Object::default().key("name", ty.name().map(quoted));
        let inner = format!("{indent}  ");
        let lines = |lines: Vec<String>| {
            format!("\n{inner}{}\n{indent}", lines.join(&format!(",\n{inner}")))
        };
        if let Some(value) = ty.as_optional() {
            return self.typed(object.key("kind", Some("\"option\"")), value).finish();
        }
        match ty.kind() {
            Kind::Record(record) if record.kind == RecordKind::Tagged => {
                let (tag, variants) = ty.as_tagged().unzip();
                let variant = |variant: &Variant| {
                    let fields = Vec::from_iter(
                        variant.fields.iter().map(|field| self.field(field, &inner)),
                    );
                    Object::default()
                        .key("name", Some(quoted(&variant.name)))
                        .doc(&variant.doc)
                        .key("value", Some(variant.value))
                        .key(
                            "fields",
                            (!fields.is_empty()).then(|| format!("[{}]", fields.join(", "))),
                        )
                        .finish()
                };
                let variants = lines(variants.iter().flatten().map(variant).collect());
                let object = object.doc(&record.doc).key("kind", Some("\"enum\""));
                tag.into_iter()
                    .fold(object, |object, tag| self.typed(object, &tag.into()))
                    .key("variants", Some(format!("[{variants}]")))
            }
            Kind::Record(record) => {
                let fields =
                    lines(record.fields.iter().map(|field| self.field(field, &inner)).collect());
                object
                    .doc(&record.doc)
                    .key("kind", (record.kind == RecordKind::Union).then_some("\"union\""))
                    .key("packed", record.packed.then_some(true))
                    .key("align", record.align)
                    .key("size", record.size)
                    .key("fields", Some(format!("[{fields}]")))
            }
            Kind::Enum(definition) => {
                let values = lines(
                    definition
                        .values
                        .iter()
                        .map(|(name, value)| format!("{}: {value}", quoted(name)))
                        .collect(),
                );
                let named = definition.values.iter().zip(&definition.value_docs);
                let docs = named.filter_map(|((name, _), doc)| {
                    Some(format!("{}: {}", quoted(name), quoted(doc.as_ref()?)))
                });
                let docs = Vec::from_iter(docs);
                self.typed(
                    object.doc(&definition.doc).key("kind", Some("\"enum\"")),
                    &definition.repr.into(),
                )
                .key("values", Some(format!("{{{values}}}")))
                .key("docs", (!docs.is_empty()).then(|| format!("{{{}}}", lines(docs))))
            }
            Kind::Alias(_, target) => self.typed(object, target),
            Kind::Number(_) | Kind::Array(..) => self.typed(object, ty),
        }
        .finish()
    }

    fn field(&self, field: &Field, indent: &str) -> String {
        match &field.name {
            Some(name) => self.typed(Object::default().key("name", Some(quoted(name))), &field.ty),
            None => Object::default().key("type", Some(self.definition(&field.ty, indent))),
        }
        .key("align", field.align)
        .key("offset", field.offset)
        .doc(&field.doc)
        .finish()
    }

    fn typed(&self, object: Object, ty: &Type) -> Object {
        let (element, shape) = ty.numpy_dimensions();
        let spelling = match (element.numpy_spelling(), element.kind(), element.as_complex()) {
            (Some(spelling), ..) => self.built_in(spelling.to_owned()),
            (_, Kind::Number(number), _) => self.built_in(number_spelling(*number)),
            (.., Some(part)) => self.built_in(type_string('c', 2 * part.size(), part.order())),
            _ => element.to_string(),
        };
        let inline =
            |value| self.typed(Object::default().key("kind", Some("\"option\"")), value).finish();
        object
            .key("type", Some(element.as_optional().map_or_else(|| quoted(&spelling), inline)))
            .key("shape", (!shape.is_empty()).then(|| format!("{shape:?}")))
    }

    /// A declared name hides a built-in one, but only where it is spelled exactly so.
    fn built_in(&self, mut spelling: String) -> String {
        while self.names.contains(spelling.as_str()) {
            spelling.push(' ');
        }
        spelling
    }
}

fn number_spelling(number: Number) -> String {
    match number.to_string() {
        _ if number.order() == ByteOrder::Big => super::python::scalar_string(number),
        name if two_meanings(&name).is_some() => format!("cl_{name}"),
        name => name,
    }
}
