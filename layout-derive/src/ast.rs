//! The item as the derive sees it.

use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Ident, Index, Member, Type};

use crate::Errors;
use crate::attributes::{Options, Place, reprs};

/// Each integer `repr` of an enum, with the scalar that it is.
const INTEGERS: [(&str, &str); 8] = [
    ("i8", "Char"),
    ("u8", "UChar"),
    ("i16", "Short"),
    ("u16", "UShort"),
    ("i32", "Int"),
    ("u32", "UInt"),
    ("i64", "Long"),
    ("u64", "ULong"),
];

pub struct Item<'a> {
    pub input: &'a DeriveInput,
    pub options: Options,
    pub form: Form<'a>,
    /// Empty for an enum.
    pub fields: Vec<Field<'a>>,
}

pub enum Form<'a> {
    Struct,
    Transparent,
    Union,
    Enum(Option<Repr>, Vec<Variant<'a>>),
}

pub struct Repr {
    pub integer: Ident,
    pub scalar: Ident,
}

pub struct Field<'a> {
    pub member: Member,
    pub ty: &'a Type,
    pub options: Options,
}

pub struct Variant<'a> {
    pub input: &'a syn::Variant,
    pub options: Options,
}

impl<'a> Item<'a> {
    pub fn read(input: &'a DeriveInput, errors: &mut Errors) -> Self {
        let reprs = reprs(&input.attrs);
        let (form, place, fields): (_, _, Vec<&syn::Field>) = match &input.data {
            Data::Struct(data) if reprs.iter().any(|repr| repr == "transparent") => {
                (Form::Transparent, Place::Transparent, data.fields.iter().collect())
            }
            Data::Struct(data) => (Form::Struct, Place::Record, data.fields.iter().collect()),
            Data::Union(data) => (Form::Union, Place::Record, data.fields.named.iter().collect()),
            Data::Enum(data) => {
                let variant = |input: &'a syn::Variant| Variant {
                    input,
                    options: Options::read(&input.attrs, Place::Variant, errors),
                };
                let variants = data.variants.iter().map(variant).collect();
                (
                    Form::Enum(reprs.into_iter().find_map(Repr::of), variants),
                    Place::Enum,
                    Vec::new(),
                )
            }
        };
        let options = Options::read(&input.attrs, place, errors);
        let place =
            if matches!(form, Form::Transparent) { Place::TransparentField } else { Place::Field };
        let field = |(index, field): (usize, &'a syn::Field)| Field {
            member: field
                .ident
                .clone()
                .map_or_else(|| Member::Unnamed(Index::from(index)), Member::Named),
            ty: &field.ty,
            options: Options::read(&field.attrs, place, errors),
        };
        Self { input, options, form, fields: fields.into_iter().enumerate().map(field).collect() }
    }

    pub fn name(&self) -> String {
        self.options.name.clone().unwrap_or_else(|| self.input.ident.unraw().to_string())
    }

    /// The fields that are sent to the device.
    pub fn sent(&self) -> impl Iterator<Item = &Field<'a>> {
        self.fields
            .iter()
            .filter(|field| !field.options.has("skip") && !field.options.has("padding"))
    }

    pub fn padding(&self) -> impl Iterator<Item = &Field<'a>> {
        self.fields.iter().filter(|field| field.options.has("padding"))
    }

    pub fn skipped(&self) -> impl Iterator<Item = &Field<'a>> {
        self.fields.iter().filter(|field| field.options.has("skip"))
    }
}

impl Repr {
    fn of(integer: Ident) -> Option<Self> {
        let (_, scalar) = INTEGERS.iter().find(|(name, _)| integer == name)?;
        Some(Self { scalar: Ident::new(scalar, proc_macro2::Span::call_site()), integer })
    }
}

impl Field<'_> {
    /// The fields of a tuple struct are `_0`, `_1` and so on.
    pub fn name(&self) -> String {
        self.options.name.clone().unwrap_or_else(|| match &self.member {
            Member::Named(ident) => ident.unraw().to_string(),
            Member::Unnamed(index) => format!("_{}", index.index),
        })
    }

    /// The type whose blueprint describes this field.
    pub fn sent_type(&self) -> &Type {
        self.options.sent_as.as_ref().unwrap_or(self.ty)
    }
}

impl Variant<'_> {
    /// C has no scope for constants, so the enum's name goes before each.
    pub fn name(&self, item: &Item) -> String {
        self.options
            .name
            .clone()
            .unwrap_or_else(|| format!("{}_{}", item.name(), self.input.ident.unraw()))
    }
}
