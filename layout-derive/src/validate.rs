//! Mistakes that show in the syntax. Whether a field's type can be sent is for the trait to say.

use std::collections::HashSet;

use quote::ToTokens;
use syn::Member;
use syn::ext::IdentExt;

use crate::Errors;
use crate::ast::{Field, Fields, Form, Item};
use crate::attributes::Given;

pub fn validate(item: &Item, errors: &mut Errors) {
    let ident = &item.input.ident;
    for lifetime in item.input.generics.lifetimes() {
        errors.on(lifetime, "a borrow cannot be sent to a device; let the type own its data");
    }
    match (&item.form, item.fields.sent().count()) {
        (Form::Enum(_), _) => validate_enum(item, errors),
        (_, 0) => {
            errors.on(ident, "devices disagree on empty structs; add a field that is not skipped")
        }
        (Form::Transparent, 2..) => {
            errors.on(
                ident,
                "one field of a transparent struct is sent; mark the others `#[cl(skip)]`",
            );
        }
        _ => {}
    }
    for fields in item.field_lists() {
        validate_names(fields, errors);
        fields.0.iter().for_each(|field| validate_field(item, field, errors));
    }
}

fn validate_enum(item: &Item, errors: &mut Errors) {
    if item.variants().is_empty() {
        errors.on(&item.input.ident, "an enum without variants has no value to send; add one");
    }
    if let Some(repr) = item.reprs.iter().find(|repr| *repr == "i128" || *repr == "u128") {
        errors.on(repr, "no device has integers of 128 bits; use `u64` or less");
    }
    let has_data = item.has_data();
    let mut names = HashSet::new();
    for variant in item.variants() {
        let name = if has_data { variant.name.clone() } else { variant.constant(item) };
        if name == "tag" && variant.fields.sent().next().is_some() {
            errors.on(
                &variant.input.ident,
                "`tag` is the tag's name in C; use `#[cl(rename = \"..\")]` here",
            );
        } else if !names.insert(name.clone()) {
            errors.on(
                &variant.input.ident,
                format!("two variants are called `{name}` in C; rename one"),
            );
        }
    }
}

fn validate_names(fields: &Fields, errors: &mut Errors) {
    // rustc would refuse this, but a later attribute macro may hand it another item.
    let mut idents = HashSet::new();
    for field in &fields.0 {
        if let Member::Named(ident) = &field.member
            && !idents.insert(ident.unraw().to_string())
        {
            errors.on(ident, format!("the field `{ident}` is declared twice; remove one"));
        }
    }
    let mut names = HashSet::new();
    for field in fields.sent().filter(|field| field.options.anonymous.is_none()) {
        if !names.insert(&field.name) {
            errors.on(
                &field.member,
                format!("two fields are called `{}` in C; rename one", field.name),
            );
        }
    }
}

fn validate_field(item: &Item, field: &Field, errors: &mut Errors) {
    let options = &field.options;
    let is_union = matches!(item.form, Form::Union);
    let other_than =
        |keys: &[&str]| options.keys.iter().find(|key| keys.iter().all(|own| !key.is_ident(own)));
    if let Some(skip) = &options.skip {
        if is_union {
            errors.on(
                &skip.key,
                "the fields of a union share their bytes, so none can stay on the host",
            );
        } else if let Some(zero_copy) = &item.options.zero_copy {
            let name = &field.name;
            let message = format!(
                "`{name}` is skipped, so the host's bytes cannot go as they are; drop `zero_copy`"
            );
            errors.on(&zero_copy.key, message);
        } else if let Some(other) = other_than(&["skip"]) {
            errors.on(other, "a skipped field does not reach C; drop this attribute");
        }
    }
    if let Some(padding) = &options.padding {
        if is_union {
            errors.on(&padding.key, "the fields of a union share their bytes, so none is padding; use `#[cl(size = ..)]`");
        } else if let Some(other) = other_than(&["padding", "skip"]) {
            errors.on(other, "padding does not reach C; drop this attribute");
        }
    }
    if let (Some(_), Some(rename)) = (&options.anonymous, &options.name) {
        errors.on(&rename.key, "an anonymous member has no name; drop this attribute");
    }
    if let (Some(sent_as), Some(_)) = (&options.sent_as, options.converted_to()) {
        errors.on(
            &sent_as.key,
            "`as` keeps a field's bytes, and `into` converts it; drop one of them",
        );
    }
    let text = |given: &Given<syn::Type>| given.value.to_token_stream().to_string();
    if let (Some(into), Some(try_from)) = (&options.into, &options.try_from)
        && text(into) != text(try_from)
    {
        errors.on(
            &try_from.value,
            "a field has one type in C; name the same as in `into`, or drop one of them",
        );
    }
}
