//! What generic parameters add: bounds on the impl, and parts of each instance's C name.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{GenericArgument, GenericParam, Generics, Ident, PathArguments, Type, parse_quote};

use crate::ast::{Fields, Item};
use crate::fields;

/// The item's generics, bounded by what its fields need.
pub fn bounded(item: &Item) -> Generics {
    let mut generics = item.input.generics.clone();
    let parameters: Vec<&Ident> = item.input.generics.params.iter().filter_map(ident_of).collect();
    let is_generic =
        |ty: &Type| parameters.iter().any(|parameter| mentions(ty.to_token_stream(), parameter));
    let bounds = &mut generics.make_where_clause().predicates;
    for parameter in item.input.generics.type_params().map(|parameter| &parameter.ident) {
        bounds.push(if is_sent(item, parameter) {
            parse_quote!(#parameter: __cl::ClStruct)
        } else {
            parse_quote!(#parameter: 'static)
        });
    }
    for field in item.field_lists().flat_map(Fields::sent) {
        let (own, sent) = (field.ty, field.sent_type());
        if is_generic(sent) {
            bounds.push(if field.options.vector.is_some() {
                parse_quote!(#sent: __cl::VectorField + 'static)
            } else {
                parse_quote!(#sent: __cl::ClStruct)
            });
        }
        if field.options.sent_as.is_some() && is_generic(own) {
            bounds.push(parse_quote!(#own: __cl::Pod));
        }
        if field.options.converted_to().is_some() && (is_generic(own) || is_generic(sent)) {
            let form = fields::form(field);
            bounds.push(parse_quote!(#form: __cl::FieldForm<Host = #own>));
        }
    }
    for ty in item.fields.padding().map(|field| field.ty).filter(|ty| is_generic(ty)) {
        bounds.push(parse_quote!(#ty: __cl::Pod));
    }
    for ty in item
        .field_lists()
        .flat_map(Fields::skipped)
        .map(|field| field.ty)
        .filter(|ty| is_generic(ty))
    {
        bounds.push(parse_quote!(#ty: ::core::default::Default));
    }
    generics
}

/// The C name: the item's own, then one part for each generic argument.
pub fn name(item: &Item) -> TokenStream {
    let stem = item.name();
    let arguments = item.input.generics.params.iter().filter_map(|parameter| {
        let ident = ident_of(parameter)?;
        Some(match parameter {
            GenericParam::Const(_) => {
                quote!(__cl::NameArgument::Text(|| ::std::string::ToString::to_string(&#ident)))
            }
            _ if is_sent(item, ident) => {
                quote!(__cl::NameArgument::Type(<#ident as __cl::ClStruct>::BLUEPRINT))
            }
            _ => quote!(__cl::NameArgument::Text(__cl::short_type_name::<#ident>)),
        })
    });
    quote!(__cl::Name(#stem, const { &[#(#arguments),*] }))
}

fn ident_of(parameter: &GenericParam) -> Option<&Ident> {
    match parameter {
        GenericParam::Type(parameter) => Some(&parameter.ident),
        GenericParam::Const(parameter) => Some(&parameter.ident),
        GenericParam::Lifetime(_) => None,
    }
}

/// Whether a value of the type parameter is surely sent: a field is one, or holds them in
/// arrays, tuples or options.
/// In `Id<T>` or `T::Real` it may be a mere marker.
fn is_sent(item: &Item, parameter: &Ident) -> bool {
    item.field_lists().flat_map(Fields::sent).any(|field| holds(field.sent_type(), parameter))
}

fn holds(ty: &Type, parameter: &Ident) -> bool {
    match ty {
        Type::Array(array) => holds(&array.elem, parameter),
        Type::Tuple(tuple) => tuple.elems.iter().any(|ty| holds(ty, parameter)),
        Type::Path(path) if path.qself.is_none() => {
            let option = path.path.segments.last().filter(|last| last.ident == "Option");
            match option.map(|option| &option.arguments) {
                Some(PathArguments::AngleBracketed(inner)) => {
                    matches!(inner.args.first(), Some(GenericArgument::Type(ty)) if holds(ty, parameter))
                }
                _ => path.path.is_ident(parameter),
            }
        }
        _ => false,
    }
}

fn mentions(tokens: TokenStream, parameter: &Ident) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(ident) => ident == *parameter,
        TokenTree::Group(group) => mentions(group.stream(), parameter),
        _ => false,
    })
}
