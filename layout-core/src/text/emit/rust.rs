//! Rust items that derive `ClStruct`.

use std::collections::{HashMap, HashSet};

use crate::error::Result;
use crate::model::layout::Rules;
use crate::model::types::{Enum, Field, Kind, Number, Record, RecordKind, Scalar, Type, c_name};

const RESERVED: &str = "_ abstract as async await become box break const continue crate do dyn else enum extern false final fn for gen \
    if impl in let loop macro match mod move mut override priv pub ref return self Self static struct super trait true try type typeof \
    unsafe unsized use virtual where while yield";

/// Names that a type must not hide.
const IN_SCOPE: &str = "bool i8 u8 i16 u16 i32 u32 i64 u64 f32 f64 cl_layout __cl";

const LINTS: &str = "#[allow(non_camel_case_types, non_snake_case, clippy::upper_case_acronyms)]\n";

/// `types` has every inner type, before its users.
pub(super) fn items(types: &[&Type]) -> Result<String> {
    let mut writer = Writer::default();
    let mut items = Vec::new();
    for &ty in types {
        if let Some(value) = ty.as_optional() {
            writer.inherit(ty, value);
            continue;
        }
        let Some(name) = ty.name().filter(|_| ty.as_complex().is_none()) else { continue };
        let ident = unique(
            &mut writer.taken,
            c_name::identifier(name, |word| is_in(RESERVED, word) || is_in(IN_SCOPE, word)),
        );
        let c_name = format!("name = {name:?}");
        let renamed = Vec::from_iter((ident != name).then(|| c_name.clone()));
        items.push(match ty.kind() {
            Kind::Record(record) if record.kind == RecordKind::Tagged => writer.tagged(ty, record, &ident, renamed),
            Kind::Record(record) => writer.record(ty, record, &ident, renamed)?,
            Kind::Enum(definition) => enumeration(definition, &ident, &renamed),
            Kind::Alias(_, target) => {
                let derives = derives(!writer.with_unions.contains(target.dimensions().0));
                writer.inherit(ty, target);
                format!("{derives}#[repr(transparent)]\n#[cl({c_name})]\n{LINTS}pub struct {ident}(pub {});\n", writer.type_name(target))
            }
            Kind::Number(_) | Kind::Array(..) => continue,
        });
        writer.idents.insert(ty, ident);
    }
    let features = [
        ("half", "cl_layout::f16"),
        ("half", "cl_layout::Half"),
        ("num-complex", "cl_layout::Complex"),
    ];
    let mut needed: Vec<&str> = features
        .iter()
        .filter(|(_, path)| items.iter().any(|item| item.contains(path)))
        .map(|(name, _)| *name)
        .collect();
    needed.dedup();
    if !needed.is_empty() {
        items.insert(0, format!("// Needs these features of cl-layout: {}.\n", needed.join(", ")));
    }
    Ok(items.join("\n"))
}

#[derive(Default)]
struct Writer<'a> {
    rules: Rules,
    taken: HashSet<String>,
    idents: HashMap<&'a Type, String>,
    /// Types that cannot derive `Debug` or `PartialEq`.
    with_unions: HashSet<&'a Type>,
    /// Types with `repr(align)` in them, which rustc refuses within `repr(packed)`.
    over_aligned: HashSet<&'a Type>,
}

impl<'a> Writer<'a> {
    fn record(
        &mut self,
        ty: &'a Type,
        record: &Record,
        ident: &str,
        mut options: Vec<String>,
    ) -> Result<String> {
        let is_union = record.kind == RecordKind::Union;
        if is_union {
            self.with_unions.insert(ty);
        }
        record.fields.iter().for_each(|field| self.inherit(ty, &field.ty));
        // The host mirrors C where rustc can, which a union needs and other types gain from.
        let repr = match record.align {
            _ if self.rules.place(record)?.1.packed && !self.over_aligned.contains(ty) => {
                "C, packed".to_owned()
            }
            Some(align) => {
                self.over_aligned.insert(ty);
                format!("C, align({align})")
            }
            None => "C".to_owned(),
        };
        options.extend(record.packed.then(|| "packed".to_owned()));
        options.extend(numeric([("align", record.align), ("size", record.size)]));
        let mut taken = HashSet::new();
        let fields: String = record
            .fields
            .iter()
            .map(|field| self.field(field, "    ", "pub ", &mut taken))
            .collect();
        options
            .extend(wants_docs(record.fields.iter().map(|field| &field.doc).chain([&record.doc])));
        let keyword = if is_union { "union" } else { "struct" };
        let derives = derives(!self.with_unions.contains(ty));
        Ok(format!(
            "{}{derives}#[repr({repr})]\n{}{LINTS}pub {keyword} {ident} {{\n{fields}}}\n",
            doc("", record.doc.as_deref()),
            attribute("", &options)
        ))
    }

    fn tagged(
        &mut self,
        ty: &'a Type,
        record: &Record,
        ident: &str,
        mut options: Vec<String>,
    ) -> String {
        let Some((tag, variants)) = ty.as_tagged() else { return String::new() };
        let mut taken = HashSet::new();
        let mut body = String::new();
        for variant in &variants {
            variant.fields.iter().for_each(|field| self.inherit(ty, &field.ty));
            let name = member_ident(&mut taken, &variant.name);
            let renamed = Vec::from_iter(
                (name != variant.name).then(|| format!("rename = {:?}", variant.name)),
            );
            let fields = self.variant_fields(&variant.fields);
            body += &doc("    ", variant.doc.as_deref());
            body += &format!(
                "{}    {name}{fields} = {},\n",
                attribute("    ", &renamed),
                variant.value
            );
        }
        let field_docs =
            variants.iter().flat_map(|variant| &variant.fields).map(|field| &field.doc);
        options.extend(wants_docs(
            variants.iter().map(|variant| &variant.doc).chain(field_docs).chain([&record.doc]),
        ));
        format!(
            "{}{}#[repr({})]\n{}{LINTS}pub enum {ident} {{\n{body}}}\n",
            doc("", record.doc.as_deref()),
            derives(!self.with_unions.contains(ty)),
            number_name(tag),
            attribute("", &options)
        )
    }

    fn variant_fields(&self, fields: &[Field]) -> String {
        let is_positional = |(index, field): (usize, &Field)| {
            *field == Field::new(format!("_{index}"), field.ty.clone())
        };
        if fields.is_empty() {
            return String::new();
        }
        if fields.iter().enumerate().all(is_positional) {
            return format!(
                "({})",
                Vec::from_iter(fields.iter().map(|field| self.type_name(&field.ty))).join(", ")
            );
        }
        let mut taken = HashSet::new();
        let lines: String =
            fields.iter().map(|field| self.field(field, "        ", "", &mut taken)).collect();
        format!(" {{\n{lines}    }}")
    }

    fn inherit(&mut self, ty: &'a Type, inner: &Type) {
        let inner = inner.dimensions().0;
        if self.with_unions.contains(inner) {
            self.with_unions.insert(ty);
        }
        if self.over_aligned.contains(inner)
            || matches!(inner.kind(), Kind::Number(number) if number.lanes() > 1)
        {
            self.over_aligned.insert(ty);
        }
    }

    fn field(
        &self,
        field: &Field,
        indent: &str,
        visibility: &str,
        taken: &mut HashSet<String>,
    ) -> String {
        let ident = member_ident(taken, field.name.as_deref().unwrap_or("anonymous"));
        let mut options = Vec::from_iter(match &field.name {
            Some(name) => (*name != ident).then(|| format!("rename = {name:?}")),
            None => Some("anonymous".to_owned()),
        });
        options.extend(numeric([("align", field.align), ("offset", field.offset)]));
        let attributes = doc(indent, field.doc.as_deref()) + &attribute(indent, &options);
        format!("{attributes}{indent}{visibility}{ident}: {},\n", self.type_name(&field.ty))
    }

    fn type_name(&self, ty: &Type) -> String {
        if let Some(value) = ty.as_optional() {
            return format!("::core::option::Option<{}>", self.type_name(value));
        }
        match (ty.kind(), ty.as_complex()) {
            (Kind::Number(number), _) => number_name(*number),
            (Kind::Array(element, len), _) => format!("[{}; {len}]", self.type_name(element)),
            (_, Some(part)) => format!("cl_layout::Complex<{}>", number_name(part)),
            _ => self.idents.get(ty).cloned().unwrap_or_default(),
        }
    }
}

/// C lets two constants have one value. In Rust the second is an associated constant.
fn enumeration(definition: &Enum, ident: &str, options: &[String]) -> String {
    let (mut taken, mut first_with) = (HashSet::new(), HashMap::new());
    let (mut variants, mut synonyms) = (String::new(), String::new());
    for (index, (name, value)) in definition.values.iter().enumerate() {
        let variant = member_ident(&mut taken, name);
        match first_with.entry(value).or_insert_with(|| variant.clone()) {
            first if *first == variant => {
                variants += &doc("    ", definition.value_doc(index));
                variants += &format!("    #[cl(rename = {name:?})]\n    {variant} = {value},\n")
            }
            first => synonyms += &format!("    pub const {variant}: Self = Self::{first};\n"),
        }
    }
    if !synonyms.is_empty() {
        synonyms = format!("\n#[allow(non_upper_case_globals)]\nimpl {ident} {{\n{synonyms}}}\n");
    }
    let repr = number_name(definition.repr);
    let docs = wants_docs(definition.value_docs.iter().chain([&definition.doc]));
    let options = Vec::from_iter(options.iter().cloned().chain(docs));
    format!(
        "{}{}#[repr({repr})]\n{}{LINTS}pub enum {ident} {{\n{variants}}}\n{synonyms}",
        doc("", definition.doc.as_deref()),
        derives(true),
        attribute("", &options)
    )
}

fn number_name(number: Number) -> String {
    let scalar = number.scalar();
    match scalar {
        _ if number.lanes() > 1 => {
            let name = number.to_string();
            format!("cl_layout::{}{}", name[..1].to_uppercase(), &name[1..])
        }
        _ if scalar.is_pointer_sized() => format!("cl_layout::{scalar:?}"),
        Scalar::Bool => "bool".to_owned(),
        Scalar::Half => "cl_layout::f16".to_owned(),
        _ if scalar.is_float() => format!("f{}", 8 * scalar.size()),
        _ => format!("{}{}", if scalar.is_signed() { 'i' } else { 'u' }, 8 * scalar.size()),
    }
}

fn derives(is_comparable: bool) -> String {
    format!(
        "#[derive(cl_layout::ClStruct, Clone, Copy{})]\n",
        if is_comparable { ", Debug, PartialEq" } else { "" }
    )
}

fn attribute(indent: &str, options: &[String]) -> String {
    if options.is_empty() {
        String::new()
    } else {
        format!("{indent}#[cl({})]\n", options.join(", "))
    }
}

/// As a string literal, nothing in it can end the comment.
fn doc(indent: &str, doc: Option<&str>) -> String {
    doc.map_or(String::new(), |doc| format!("{indent}#[doc = {doc:?}]\n"))
}

fn wants_docs<'a>(mut docs: impl Iterator<Item = &'a Option<String>>) -> Option<String> {
    docs.any(Option::is_some).then(|| "doc".to_owned())
}

fn numeric(options: [(&str, Option<usize>); 2]) -> impl Iterator<Item = String> {
    options.into_iter().filter_map(|(key, value)| Some(format!("{key} = {}", value?)))
}

fn member_ident(taken: &mut HashSet<String>, name: &str) -> String {
    unique(taken, c_name::identifier(name, |word| is_in(RESERVED, word)))
}

fn is_in(words: &str, word: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

/// Rust's names are free to differ from C's, so a clash is only numbered.
fn unique(taken: &mut HashSet<String>, mut ident: String) -> String {
    while !taken.insert(ident.clone()) {
        ident += &taken.len().to_string();
    }
    ident
}
