//! Writing the impl. Its soundness rests on rustc, not on the tokens that the derive was shown:
//! an attribute macro that runs later can change the item, and then the impl must not compile.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::{Ident, Path, parse_quote};

use crate::ast::{Form, Item};
use crate::{enums, generics, manifest, records};

pub fn implementation(item: &Item) -> TokenStream {
    let ident = &item.input.ident;
    let generics = generics::bounded(item);
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let mut packing = None;
    let (guards, blueprint) = match (&item.form, enums::integer_blueprint(item)) {
        (Form::Enum(_), Some(blueprint)) => (enums::variant_guard(item), blueprint),
        (Form::Enum(_), None) => {
            let body = enums::packing(item);
            packing = Some(quote! {
                #[automatically_derived]
                impl #parameters __cl::Variants for #ident #arguments #bounds { #body }
            });
            (TokenStream::new(), quote!(__cl::Blueprint::variants::<Self>()))
        }
        (Form::Struct | Form::Transparent, _) => {
            (records::struct_guard(item), records::blueprint(item))
        }
        (Form::Union, _) => (TokenStream::new(), records::blueprint(item)),
    };
    let plain_fields = matches!(item.form, Form::Union).then(|| records::union_assertions(item));
    let zero_copy = records::zero_copy_assertions(item);
    let says_convert = item.options.convert.is_some();
    let enrolment = item
        .input
        .generics
        .params
        .is_empty()
        .then(|| quote!(__cl::enrol!(<#ident as __cl::ClStruct>::BLUEPRINT);));
    // SAFETY: offsets, sizes and field types are rustc's, and the guards prove that no field or
    // variant is left out. A union may have more, but is only ever copied as bytes.
    scoped(
        item,
        quote! {
            #[allow(unused_imports)]
            use __cl::LacksTrait as _;
            #packing
            #[automatically_derived]
            unsafe impl #parameters __cl::ClStruct for #ident #arguments #bounds {
                const BLUEPRINT: &'static __cl::Blueprint = {
                    #guards
                    let __blueprint = const {
                        &#blueprint
                            .converted_if(#says_convert)
                            .shared_if(__cl::Traits::<Self>::IS_SEND_AND_SYNC)
                            .copied_if(__cl::Traits::<Self>::IS_COPY.get())
                    };
                    #plain_fields
                    #zero_copy
                    __blueprint
                };
            }
            #enrolment
        },
    )
}

/// The errors, and an impl that keeps each use of the type from being one more.
pub fn fallback(item: &Item, error: &syn::Error) -> TokenStream {
    let input = item.input;
    let (ident, error) = (&input.ident, error.to_compile_error());
    let (parameters, arguments, bounds) = input.generics.split_for_impl();
    let bounds = bounds.into_iter().flat_map(|bounds| &bounds.predicates);
    scoped(
        item,
        quote! {
            #error
            unsafe impl #parameters __cl::ClStruct for #ident #arguments where Self: 'static, #(#bounds),* {
                const BLUEPRINT: &'static __cl::Blueprint = <::core::primitive::u8 as __cl::ClStruct>::BLUEPRINT;
            }
        },
    )
}

/// Gives `code` the library as `__cl`.
fn scoped(item: &Item, code: TokenStream) -> TokenStream {
    let library = item.options.library.clone().unwrap_or_else(library_in_manifest);
    quote! {
        const _: () = {
            use #library::__derive as __cl;
            #code
        };
    }
}

/// The library, under whatever name the user's manifest has for it.
fn library_in_manifest() -> Path {
    let folder = std::env::var_os("CARGO_MANIFEST_DIR");
    let name = folder.and_then(|folder| manifest::library_name(folder.as_ref()));
    let library = Ident::new(name.as_deref().unwrap_or("cl_layout"), Span::call_site());
    parse_quote!(::#library)
}
