//! The plans of fields, which structs, unions and variants share.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::Ident;
use syn::spanned::Spanned;

use crate::ast::{Field, Item};
use crate::attributes::Options;

pub fn plan(
    item: &Item,
    field: &Field,
    host_offset: TokenStream,
    blueprint: TokenStream,
) -> TokenStream {
    let options = &field.options;
    let name = optional(options.anonymous.is_none().then_some(&field.name));
    let (align, offset) = (optional(options.align), optional(options.offset));
    let doc = doc(item, options);
    let blueprint = with_same_numbers(field, blueprint);

    quote! {
        __cl::FieldPlan {
            name: #name,
            host_offset: #host_offset,
            align: #align,
            offset: #offset,
            blueprint: #blueprint,
            doc: #doc,
        }
    }
}

/// `blueprint`, which does not compile if `as` makes one kind of number pass for another.
fn with_same_numbers(field: &Field, blueprint: TokenStream) -> TokenStream {
    let Some(sent_as) = &field.options.sent_as else { return blueprint };

    let own = field.ty;
    let message = format!(
        "`as` would send the bits of `{}` as another kind of number; to convert its value, use `#[cl(into = ..)]`",
        field.name
    );
    let assertion = quote_spanned! {sent_as.value.span()=>
        ::core::assert!(__sent.keeps_kind_of(__cl::Traits::<#own>::SCALAR), "{}", #message);
    };
    let sent = Ident::new("__sent", sent_as.value.span());
    quote!({
        let #sent: &__cl::Blueprint = #blueprint;
        #assertion
        #sent
    })
}

/// The library's type that says how the field is sent.
pub fn form(field: &Field) -> TokenStream {
    let (own, span) = (field.ty, field.sent_type().span());
    let inner = sent_form(field);
    match (&field.options.sent_as, field.options.converted_to()) {
        (Some(_), _) => quote_spanned!(own.span()=> __cl::Reinterpreted<#own, #inner>),
        (_, Some(_)) if own.to_token_stream().to_string() == "bool" => {
            quote_spanned!(span=> __cl::ConvertedBool<#inner>)
        }
        (_, Some(_)) => quote_spanned!(own.span()=> __cl::Converted<#own, #inner>),
        (None, None) => inner,
    }
}

/// The same for the type that the field is sent as.
pub fn sent_form(field: &Field) -> TokenStream {
    let sent = field.sent_type();
    match field.options.vector {
        Some(_) => quote_spanned!(sent.span()=> __cl::Vector<#sent>),
        None => quote_spanned!(sent.span()=> __cl::Plain<#sent>),
    }
}

/// The doc comment of the item or of a part of it, if the item asks for them.
pub fn doc(item: &Item, options: &Options) -> TokenStream {
    let lines = options.doc_lines.split_first().filter(|_| item.options.doc.is_some());
    optional(lines.map(|(first, others)| quote!(::core::concat!(#first #(, "\n", #others)*))))
}

pub fn optional(value: Option<impl ToTokens>) -> TokenStream {
    match value {
        Some(value) => quote!(::core::option::Option::Some(#value)),
        None => quote!(::core::option::Option::None),
    }
}
