//! What generic parameters add: bounds on the impl, and parts of each instance's C name.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{GenericParam, Generics, Ident, parse_quote};

use crate::ast::Item;

/// The item's generics, bounded by what its fields need.
pub fn bounded(item: &Item) -> Generics {
    let mut generics = item.input.generics.clone();
    let parameters: Vec<&Ident> = item.input.generics.params.iter().filter_map(ident_of).collect();
    let is_generic = |ty: &syn::Type| {
        parameters.iter().any(|parameter| mentions(ty.to_token_stream(), parameter))
    };
    let bounds = &mut generics.make_where_clause().predicates;
    for parameter in item.input.generics.type_params().map(|parameter| &parameter.ident) {
        bounds.push(if crosses(item, parameter) {
            parse_quote!(#parameter: __cl::ClStruct)
        } else {
            parse_quote!(#parameter: 'static)
        });
    }
    for field in item.sent() {
        let (own, sent) = (field.ty, field.sent_type());
        if is_generic(sent) {
            bounds.push(if field.options.has("vector") {
                parse_quote!(#sent: __cl::VectorField)
            } else {
                parse_quote!(#sent: __cl::ClStruct)
            });
        }
        if field.options.has("as") && is_generic(own) {
            bounds.push(parse_quote!(#own: __cl::Pod));
        }
    }
    for ty in item.padding().map(|field| field.ty).filter(|ty| is_generic(ty)) {
        bounds.push(parse_quote!(#ty: __cl::Pod));
    }
    for ty in item.skipped().map(|field| field.ty).filter(|ty| is_generic(ty)) {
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
            _ if crosses(item, ident) => {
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

/// Whether a value of the type parameter surely crosses: a field is one, or an array of them.
/// In `Id<T>` or `T::Real` it may be a mere marker.
fn crosses(item: &Item, parameter: &Ident) -> bool {
    item.sent().any(|field| {
        let mut ty = field.sent_type();
        while let syn::Type::Array(array) = ty {
            ty = &array.elem;
        }
        matches!(ty, syn::Type::Path(path) if path.qself.is_none() && path.path.is_ident(parameter))
    })
}

fn mentions(tokens: TokenStream, parameter: &Ident) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(ident) => ident == *parameter,
        TokenTree::Group(group) => mentions(group.stream(), parameter),
        _ => false,
    })
}
