//! Enums. One without data that has an integer `repr`, or `repr(C)`, is an integer. Of any other, Rust
//! does not define the layout, so it gets two `match`es in safe code that pack and unpack it.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;

use crate::ast::{Item, Repr, Variant};
use crate::{fields, generics};

/// `None` if its values are not integers of a fixed width.
pub fn integer_blueprint(item: &Item) -> Option<TokenStream> {
    let own = item
        .integer_repr()
        .map(|Repr { integer, scalar }| (integer, quote!(__cl::Scalar::#scalar)));
    let is_of_c = own.is_none();
    let (integer, scalar) = own.or_else(|| c_repr(item))?;
    let variants = item.variants();
    if variants.iter().any(|variant| !variant.fields.0.is_empty())
        || integer == "usize"
        || integer == "isize"
    {
        return None;
    }
    let values = variants.iter().map(|variant| {
        let (name, ident) = (variant.constant(item), &variant.input.ident);
        // SAFETY: a value of an enum with this `repr` is that integer; `transmute` proves the width.
        let bits = quote!(unsafe { ::core::mem::transmute::<Self, ::core::primitive::#integer>(Self::#ident {}) });
        if !is_of_c {
            return quote!((#name, #bits as ::core::primitive::i128));
        }
        quote!((#name, match __repr {
            __cl::Scalar::Int => (#bits).cast_signed() as ::core::primitive::i128,
            _ => (#bits) as ::core::primitive::i128,
        }))
    });
    let value_docs = variants.iter().map(|variant| fields::doc(item, &variant.options));
    let (name, doc) = (item.name(), fields::doc(item, &item.options));
    Some(quote! {
        __cl::Blueprint::enumeration::<Self>(__cl::IntegerEnumPlan {
            name: #name,
            repr: #scalar,
            values: const {
                let __repr = #scalar;
                &[#(#values),*]
            },
            doc: #doc,
            value_docs: const { &[#(#value_docs),*] },
        })
    })
}

/// C's `int`, which is unsigned unless a constant is negative, as the tag of any other enum is.
fn c_repr(item: &Item) -> Option<(Ident, TokenStream)> {
    let stated = item.variants().iter().filter_map(|it| Some(&it.input.discriminant.as_ref()?.1));
    let scalar = quote! {
        const {
            if false #(|| ::core::primitive::isize::is_negative(#stated))* { __cl::Scalar::Int } else { __cl::Scalar::UInt }
        }
    };
    (item.has_repr("C") && !item.has_repr("align")).then(|| (format_ident!("u32"), scalar))
}

/// Compiles only if the enum has no variant that the derive did not see.
pub fn variant_guard(item: &Item) -> TokenStream {
    let idents = item.variants().iter().map(|variant| &variant.input.ident);
    quote!(let _: fn(&Self) = |__value| match *__value { #(Self::#idents {} => ()),* };)
}

/// The body of the impl of `Variants`.
pub fn packing(item: &Item) -> TokenStream {
    let variants = item.variants();
    let tag = item.integer_repr().map_or_else(|| format_ident!("UInt"), |repr| repr.scalar);
    let plans = variants
        .iter()
        .zip(values(item))
        .map(|(variant, value)| variant_plan(item, variant, value));
    let (name, doc) = (generics::name(item), fields::doc(item, &item.options));
    let skips = variants.iter().any(|variant| variant.fields.skipped().next().is_some());
    let packs = variants.iter().enumerate().map(pack_arm);
    let unpacks = variants.iter().enumerate().map(unpack_branch);
    quote! {
        const PLAN: &'static __cl::EnumPlan = &__cl::EnumPlan {
            name: #name,
            tag: __cl::Scalar::#tag,
            variants: const { &[#(#plans),*] },
            doc: #doc,
            skips: #skips,
        };

        #[inline]
        fn pack(&self, __output: __cl::Output<'_, Self>) -> __cl::Outcome {
            match self { #(#packs)* }
            ::core::result::Result::Ok(())
        }

        #[inline]
        fn unpack(__input: __cl::Input<'_, Self>) -> __cl::Outcome<Self> {
            #(#unpacks)*
            ::core::result::Result::Err(__input.invalid_tag())
        }
    }
}

/// Each variant's discriminant, which is one more than the last unless it is given.
fn values(item: &Item) -> impl Iterator<Item = TokenStream> {
    let integer = item.integer_repr().map_or_else(|| format_ident!("isize"), |repr| repr.integer);
    let mut base = quote!(0);
    let mut steps = -1_i128;
    item.variants().iter().map(move |variant| {
        steps += 1;
        if let Some((_, given)) = &variant.input.discriminant {
            base = quote!((::core::convert::identity::<::core::primitive::#integer>(#given) as ::core::primitive::i128));
            steps = 0;
        }
        quote!(#base + #steps)
    })
}

fn variant_plan(item: &Item, variant: &Variant, value: TokenStream) -> TokenStream {
    let name = if item.has_data() { variant.name.clone() } else { variant.constant(item) };
    let plans = variant.fields.sent().map(|field| {
        let form = fields::form(field);
        fields::plan(
            item,
            field,
            quote!(0),
            quote_spanned!(field.ty.span()=> <#form as __cl::FieldForm>::BLUEPRINT),
        )
    });
    let doc = fields::doc(item, &variant.options);
    quote! {
        __cl::VariantPlan {
            value: #value,
            record: __cl::RecordPlan {
                doc: #doc,
                ..__cl::RecordPlan::new(__cl::Name(#name, &[]), const { &[#(#plans),*] })
            },
        }
    }
}

fn pack_arm((number, variant): (usize, &Variant)) -> TokenStream {
    let ident = &variant.input.ident;
    let mut bindings = Vec::new();
    let mut statements = Vec::new();
    for (index, field) in variant.fields.sent().enumerate() {
        let (member, value, form) =
            (&field.member, format_ident!("__field{index}"), fields::form(field));
        bindings.push(quote!(#member: #value,));
        statements.push(quote_spanned!(field.ty.span()=> field::<#form, #number, #index>(#value)));
    }
    quote! {
        Self::#ident { #(#bindings)* .. } => {
            __output.tag::<#number>();
            #(__output.#statements?;)*
        }
    }
}

fn unpack_branch((number, variant): (usize, &Variant)) -> TokenStream {
    let ident = &variant.input.ident;
    let sent = variant.fields.sent().enumerate().map(|(index, field)| {
        let (member, form) = (&field.member, fields::form(field));
        let call = quote_spanned!(field.ty.span()=> field::<#form, #number, #index>());
        quote!(#member: __input.#call?,)
    });
    let skipped = variant.fields.skipped().map(|field| {
        let member = &field.member;
        let default = quote_spanned!(field.ty.span()=> ::core::default::Default::default());
        quote!(#member: #default,)
    });
    quote! {
        if __input.is::<#number>() {
            return ::core::result::Result::Ok(Self::#ident { #(#sent)* #(#skipped)* });
        }
    }
}
