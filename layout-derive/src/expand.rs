//! Writing the impl. Its soundness rests on rustc, not on the tokens that the derive was shown:
//! an attribute macro that runs later can change the item, and then the impl must not compile.

use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Ident, Path, parse_quote};

use crate::ast::{Field, Form, Item, Repr, Variant};
use crate::generics;

pub fn implementation(item: &Item) -> TokenStream {
    let ident = &item.input.ident;
    let generics = generics::bounded(item);
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let (guards, blueprint) = match &item.form {
        Form::Enum(repr, variants) => {
            (variant_guard(variants), enumeration(item, repr.as_ref(), variants))
        }
        Form::Transparent => (struct_guard(item), wrapper(item)),
        Form::Struct => (struct_guard(item), record(item)),
        Form::Union => (TokenStream::new(), record(item)),
    };
    let zero_copy = zero_copy(item);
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
            #[automatically_derived]
            unsafe impl #parameters __cl::ClStruct for #ident #arguments #bounds {
                const BLUEPRINT: &'static __cl::Blueprint = {
                    #guards
                    let __blueprint = const { &#blueprint };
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
    let name = match crate_name("cl-layout") {
        Ok(FoundCrate::Name(name)) => name,
        Ok(FoundCrate::Itself) | Err(_) => "cl_layout".to_owned(),
    };
    let library = Ident::new(&name, Span::call_site());
    parse_quote!(::#library)
}

fn record(item: &Item) -> TokenStream {
    let name = generics::name(item);
    let kind = if matches!(item.form, Form::Union) { quote!(Union) } else { quote!(Struct) };
    let packed = item.options.has("packed");
    let (align, size) = (optional(item.options.align), optional(item.options.size));
    let fields = item.sent().map(|field| {
        let name = optional((!field.options.has("anonymous")).then(|| field.name()));
        let (align, offset) = (optional(field.options.align), optional(field.options.offset));
        let (member, blueprint) = (&field.member, field_blueprint(item, field));
        quote! {
            __cl::FieldPlan {
                name: #name,
                host_offset: ::core::mem::offset_of!(Self, #member),
                align: #align,
                offset: #offset,
                blueprint: #blueprint,
            }
        }
    });
    let skipped = skipped(item);
    quote! {
        __cl::Blueprint::record::<Self>(__cl::RecordPlan {
            name: #name,
            kind: __cl::RecordKind::#kind,
            packed: #packed,
            align: #align,
            size: #size,
            fields: const { &[#(#fields),*] },
            skipped: #skipped,
        })
    }
}

fn wrapper(item: &Item) -> TokenStream {
    let name = optional(item.options.has("name").then(|| generics::name(item)));
    let (inner, skipped) = (item.sent().map(|field| field_blueprint(item, field)), skipped(item));
    quote!(__cl::Blueprint::wrapper::<Self>(#name, #(#inner)*, #skipped))
}

/// Names the trait once for each field, on the field's type, so that one that cannot be sent gets
/// one error.
fn field_blueprint(item: &Item, field: &Field) -> TokenStream {
    let (own, sent, proof) = (field.ty, field.sent_type(), type_of_field(item, field));
    let blueprint = match (field.options.has("as"), field.options.has("vector")) {
        (false, false) => return quote!(__cl::plain::<#own>(#proof)),
        (false, true) => return quote!(__cl::vector::<#own>(#proof)),
        (true, false) => quote!(<#sent as __cl::ClStruct>::BLUEPRINT),
        (true, true) => quote!(<#sent as __cl::VectorField>::AS_VECTOR),
    };
    quote_spanned!(own.span()=> __cl::reinterpreted::<#own>(#proof, #blueprint))
}

fn skipped(item: &Item) -> TokenStream {
    let fields = item.skipped().map(|field @ Field { member, ty, .. }| {
        let proof = type_of_field(item, field);
        quote!(__cl::Skipped::new::<#ty>(#proof, ::core::mem::offset_of!(Self, #member)))
    });
    quote!(const { &[#(#fields),*] })
}

/// A value from which rustc infers the field's real type.
fn type_of_field(item: &Item, Field { member, .. }: &Field) -> TokenStream {
    if matches!(item.form, Form::Union) {
        // Only a union can be built from any one of its fields.
        quote!(__cl::union_field::<Self, _>(|__value| Self { #member: __value }))
    } else {
        quote!(__cl::struct_field::<Self, _>(|__record| &raw const __record.#member))
    }
}

/// Compiles only if the item has just the fields that the derive saw, and is no union, whose
/// patterns cannot have `..`. Its padding fields must take any bytes.
fn struct_guard(item: &Item) -> TokenStream {
    let members = item.fields.iter().map(|field| &field.member);
    let padding = item.padding().map(|field| {
        let (ty, proof) = (field.ty, type_of_field(item, field));
        quote_spanned!(ty.span()=> __cl::padding::<#ty>(#proof);)
    });
    quote!(let _: fn(&Self, &Self) = |Self { #(#members: _),* }, Self { .. }| (); #(#padding)*)
}

/// Compiles only if the enum has no variant that the derive did not see.
fn variant_guard(variants: &[Variant]) -> TokenStream {
    let idents = variants.iter().map(|variant| &variant.input.ident);
    quote!(let _: fn(&Self) = |__value| match *__value { #(Self::#idents {} => ()),* };)
}

fn enumeration(item: &Item, repr: Option<&Repr>, variants: &[Variant]) -> TokenStream {
    let Some(Repr { integer, scalar }) = repr else { return TokenStream::new() };
    let values = variants.iter().map(|variant| {
        let (name, ident) = (variant.name(item), &variant.input.ident);
        // SAFETY: a value of an enum with this `repr` is that integer; `transmute` proves the width.
        quote!((#name, unsafe { ::core::mem::transmute::<Self, ::core::primitive::#integer>(Self::#ident {}) } as ::core::primitive::i128))
    });
    let name = item.name();
    quote!(__cl::Blueprint::enumeration::<Self>(#name, __cl::Scalar::#scalar, const { &[#(#values),*] }))
}

fn zero_copy(item: &Item) -> Option<TokenStream> {
    let span = item.options.key("zero_copy")?.span();
    let remedy = "use `#[repr(C)]` and types such as `Float3`, or drop `zero_copy`";
    let fields = item.sent().zip(1_usize..).map(|(field, count)| {
        let message = format!(
            "the field `{}` has another offset or size on the host than on a device; {remedy}",
            field.name()
        );
        quote_spanned!(span=> ::core::assert!(__blueprint.fields_agree(#count), "{}", #message);)
    });
    let message =
        format!("`{}` has another size on the host than on a device; {remedy}", item.name());
    let size = quote_spanned!(span=> ::core::assert!(__blueprint.size_agrees(), "{}", #message););
    Some(quote!(#(#fields)* #size))
}

fn optional(value: Option<impl quote::ToTokens>) -> TokenStream {
    match value {
        Some(value) => quote!(::core::option::Option::Some(#value)),
        None => quote!(::core::option::Option::None),
    }
}
