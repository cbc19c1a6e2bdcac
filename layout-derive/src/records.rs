//! Structs and unions, whose offsets and field types come from rustc.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;

use crate::ast::{Field, Form, Item};
use crate::fields::{self, optional};
use crate::generics;

pub fn blueprint(item: &Item) -> TokenStream {
    let name = generics::name(item);
    let kind = if matches!(item.form, Form::Union) { quote!(Union) } else { quote!(Struct) };
    let packed = item.options.packed.is_some();
    let (align, size) = (optional(item.options.align), optional(item.options.size));
    let plans = item.fields.sent().map(|field @ Field { member, .. }| {
        fields::plan(
            item,
            field,
            quote!(::core::mem::offset_of!(Self, #member)),
            field_blueprint(item, field),
        )
    });
    let skipped = item.fields.skipped().map(|field @ Field { member, ty, .. }| {
        let proof = type_of_field(item, field);
        quote!(__cl::Skipped::new::<#ty>(#proof, ::core::mem::offset_of!(Self, #member)))
    });
    let repr = host_repr(item);
    let doc = fields::doc(item, &item.options);
    let plan = quote! {
        __cl::RecordPlan {
            name: #name,
            kind: __cl::RecordKind::#kind,
            packed: #packed,
            align: #align,
            size: #size,
            fields: const { &[#(#plans),*] },
            skipped: const { &[#(#skipped),*] },
            repr: #repr,
            doc: #doc,
        }
    };
    let is_named = item.options.name.is_some();
    match item.form {
        Form::Transparent => quote!(__cl::Blueprint::wrapper::<Self>(#is_named, #plan)),
        _ => quote!(__cl::Blueprint::record::<Self>(#plan)),
    }
}

fn host_repr(item: &Item) -> TokenStream {
    let [is_c, is_packed, is_aligned] = ["C", "packed", "align"].map(|word| item.has_repr(word));
    let has_padding_fields = item.fields.padding().next().is_some();

    quote! {
        __cl::HostRepr {
            is_c: #is_c,
            is_packed: #is_packed,
            is_aligned: #is_aligned,
            has_padding_fields: #has_padding_fields,
        }
    }
}

/// Names the trait once for each field, on the field's type, so that one that cannot be sent gets
/// one error.
fn field_blueprint(item: &Item, field: &Field) -> TokenStream {
    let (own, proof) = (field.ty, type_of_field(item, field));
    let options = &field.options;
    if options.sent_as.is_some() {
        let sent = fields::sent_form(field);
        quote_spanned!(own.span()=> __cl::reinterpreted::<#own, #sent>(#proof))
    } else if options.converted_to().is_some() {
        let form = fields::form(field);
        quote_spanned!(own.span()=> __cl::converted::<#form>(#proof, __cl::Traits::<#own>::IS_COPY))
    } else if options.vector.is_some() {
        quote!(__cl::vector::<#own>(#proof))
    } else {
        quote!(__cl::plain::<#own>(#proof))
    }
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
pub fn struct_guard(item: &Item) -> TokenStream {
    let members = item.fields.0.iter().map(|field| &field.member);
    let padding = item.fields.padding().map(|field| {
        let (ty, proof) = (field.ty, type_of_field(item, field));
        quote_spanned!(ty.span()=> __cl::padding::<#ty>(#proof);)
    });
    quote!(let _: fn(&Self, &Self) = |Self { #(#members: _),* }, Self { .. }| (); #(#padding)*)
}

/// A union is copied as bytes, so they must be all there is to each field.
pub fn union_assertions(item: &Item) -> TokenStream {
    // With the field's span, hygiene would hide this name from a union that a macro declares.
    let blueprint = quote!(__blueprint);
    let assertion = |(index, field): (usize, &Field)| {
        let message = format!(
            "a union is copied as bytes, but its field `{}` holds a skipped or converted field, an \
             `Option`, or an enum with data or without a `repr`; make `{}` an enum with data",
            field.name, item.input.ident
        );
        quote_spanned!(field.ty.span()=> ::core::assert!(#blueprint.field_is_plain(#index), "{}", #message);)
    };
    item.fields.sent().enumerate().map(assertion).collect()
}

pub fn zero_copy_assertions(item: &Item) -> Option<TokenStream> {
    let span = item.options.zero_copy.as_ref()?.key.span();
    let blueprint = quote!(__blueprint);
    let lacks_repr = !item.has_repr("C") && !item.has_repr("transparent");
    let repr = if lacks_repr { "add `#[repr(C)]`, " } else { "" };
    let assertion = |condition: TokenStream, complaint: String, remedy: &str| {
        let message = format!(
            "{complaint} on the host than on a device; {repr}{remedy}, or drop `zero_copy`"
        );
        quote_spanned!(span=> ::core::assert!(#condition, "{}", #message);)
    };
    let vectors = "use types such as `Float3` and `#[repr(C)]` structs in it and before it";
    let fields = || item.fields.sent().enumerate();
    let offsets = fields().map(|(index, Field { name, .. })| {
        let count = index + 1;
        let complaint = format!("the field `{name}` has another offset or layout");
        assertion(quote_spanned!(span=> #blueprint.fields_agree(#count)), complaint, vectors)
    });
    let sizes = fields().map(|(index, Field { name, .. })| {
        let complaint = format!("the field `{name}` has another size");
        assertion(
            quote_spanned!(span=> #blueprint.field_size_is_harmless(#index)),
            complaint,
            "give it a type such as `Float3`",
        )
    });
    let complaint = format!("`{}` has another size", item.name());
    let size = assertion(
        quote_spanned!(span=> #blueprint.size_agrees()),
        complaint,
        "give both sides the same `align` and `packed`",
    );
    Some(quote!(#(#offsets)* #(#sizes)* #size))
}
