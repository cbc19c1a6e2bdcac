//! The item as the derive sees it.

use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Ident, Index, Member, Type};

use crate::Errors;
use crate::attributes::{Options, Place, reprs};
use crate::case::Case;

/// Each integer `repr` of an enum, with the scalar that its tag is.
const INTEGERS: [(&str, &str); 10] = [
    ("i8", "Char"),
    ("u8", "UChar"),
    ("i16", "Short"),
    ("u16", "UShort"),
    ("i32", "Int"),
    ("u32", "UInt"),
    ("i64", "Long"),
    ("u64", "ULong"),
    ("isize", "Long"),
    ("usize", "ULong"),
];

pub struct Item<'a> {
    pub input: &'a DeriveInput,
    pub options: Options,
    pub form: Form<'a>,
    /// The words in its `repr`.
    pub reprs: Vec<Ident>,
    /// Empty for an enum.
    pub fields: Fields<'a>,
}

pub enum Form<'a> {
    Struct,
    Transparent,
    Union,
    Enum(Vec<Variant<'a>>),
}

pub struct Repr {
    pub integer: Ident,
    pub scalar: Ident,
}

#[derive(Default)]
pub struct Fields<'a>(pub Vec<Field<'a>>);

pub struct Field<'a> {
    pub member: Member,
    /// In C.
    pub name: String,
    pub ty: &'a Type,
    pub options: Options,
}

pub struct Variant<'a> {
    pub input: &'a syn::Variant,
    /// Without its enum's name.
    pub name: String,
    pub options: Options,
    pub fields: Fields<'a>,
}

impl<'a> Item<'a> {
    pub fn read(input: &'a DeriveInput, errors: &mut Errors) -> Self {
        let reprs = reprs(&input.attrs);
        let is_transparent = reprs.iter().any(|repr| repr == "transparent");
        let (place, field_place) = match input.data {
            Data::Enum(_) => (Place::Enum, Place::VariantField),
            Data::Struct(_) if is_transparent => (Place::Transparent, Place::TransparentField),
            _ => (Place::Record, Place::Field),
        };
        let options = Options::read(&input.attrs, place, errors);
        let case = options.rename_all;
        let (form, fields) = match &input.data {
            Data::Struct(data) => {
                let form = if is_transparent { Form::Transparent } else { Form::Struct };
                (form, Fields::read(&data.fields, field_place, case, errors))
            }
            Data::Union(data) => {
                (Form::Union, Fields::read(&data.fields.named, field_place, case, errors))
            }
            Data::Enum(data) => {
                let variants =
                    data.variants.iter().map(|variant| Variant::read(variant, &options, errors));
                (Form::Enum(variants.collect()), Fields::default())
            }
        };
        Self { input, options, form, reprs, fields }
    }

    pub fn name(&self) -> String {
        self.options
            .name
            .as_ref()
            .map_or_else(|| self.input.ident.unraw().to_string(), |name| name.value.clone())
    }

    pub fn has_repr(&self, word: &str) -> bool {
        self.reprs.iter().any(|repr| repr == word)
    }

    pub fn integer_repr(&self) -> Option<Repr> {
        self.reprs.iter().find_map(|integer| {
            let (_, scalar) = INTEGERS.iter().find(|(name, _)| integer == name)?;
            let scalar = Ident::new(scalar, proc_macro2::Span::call_site());
            Some(Repr { integer: integer.clone(), scalar })
        })
    }

    pub fn variants(&self) -> &[Variant<'a>] {
        match &self.form {
            Form::Enum(variants) => variants,
            _ => &[],
        }
    }

    /// Its own fields, or each variant's.
    pub fn field_lists(&self) -> impl Iterator<Item = &Fields<'a>> {
        self.variants().iter().map(|variant| &variant.fields).chain([&self.fields])
    }

    /// Whether it is an enum that sends more than a tag.
    pub fn has_data(&self) -> bool {
        self.variants().iter().any(|variant| variant.fields.sent().next().is_some())
    }
}

impl<'a> Fields<'a> {
    fn read(
        fields: impl IntoIterator<Item = &'a syn::Field>,
        place: Place,
        case: Option<Case>,
        errors: &mut Errors,
    ) -> Self {
        let field = |(index, field): (usize, &'a syn::Field)| {
            let options = Options::read(&field.attrs, place, errors);
            let own_name = field.ident.as_ref().map(|ident| ident.unraw().to_string());
            let name = match (&options.name, own_name) {
                (Some(name), _) => name.value.clone(),
                (None, Some(name)) => case.map_or(name.clone(), |case| case.of_field(&name)),
                (None, None) => format!("_{index}"),
            };
            let member = field
                .ident
                .clone()
                .map_or_else(|| Member::Unnamed(Index::from(index)), Member::Named);
            Field { member, name, ty: &field.ty, options }
        };
        Self(fields.into_iter().enumerate().map(field).collect())
    }

    /// Those that are sent to the device.
    pub fn sent(&self) -> impl Iterator<Item = &Field<'a>> {
        self.0
            .iter()
            .filter(|field| field.options.skip.is_none() && field.options.padding.is_none())
    }

    pub fn padding(&self) -> impl Iterator<Item = &Field<'a>> {
        self.0.iter().filter(|field| field.options.padding.is_some())
    }

    pub fn skipped(&self) -> impl Iterator<Item = &Field<'a>> {
        self.0.iter().filter(|field| field.options.skip.is_some())
    }
}

impl Field<'_> {
    /// The type whose blueprint describes this field.
    pub fn sent_type(&self) -> &Type {
        self.options
            .sent_as
            .as_ref()
            .or(self.options.converted_to())
            .map_or(self.ty, |sent| &sent.value)
    }
}

impl<'a> Variant<'a> {
    fn read(input: &'a syn::Variant, parent: &Options, errors: &mut Errors) -> Self {
        let options = Options::read(&input.attrs, Place::Variant, errors);
        let own_name = input.ident.unraw().to_string();
        let name = match (&options.name, parent.rename_all) {
            (Some(name), _) => name.value.clone(),
            (None, Some(case)) => case.of_variant(&own_name),
            (None, None) => own_name,
        };
        let case = options.rename_all.or(parent.rename_all_fields);
        Self {
            input,
            name,
            fields: Fields::read(&input.fields, Place::VariantField, case, errors),
            options,
        }
    }

    /// For an enum without data. C has no scope for constants, so the enum's name goes before each.
    pub fn constant(&self, item: &Item) -> String {
        if self.options.name.is_some() {
            self.name.clone()
        } else {
            format!("{}_{}", item.name(), self.name)
        }
    }
}
