//! Mistakes that show in the syntax. Whether a field's type can cross is for the trait to say.

use std::collections::HashSet;

use syn::Member;
use syn::ext::IdentExt;

use crate::Errors;
use crate::ast::{Field, Form, Item};

pub fn validate(item: &Item, errors: &mut Errors) {
    let ident = &item.input.ident;
    for lifetime in item.input.generics.lifetimes() {
        errors.on(lifetime, "a borrow cannot be sent to a device; let the type own its data");
    }
    if let Form::Enum(repr, variants) = &item.form {
        if repr.is_none() {
            errors.on(ident, "an enum needs an integer of fixed width to cross to a device; add `#[repr(i32)]`, `#[repr(u8)]` or the like");
        }
        for variant in variants.iter().filter(|variant| !variant.input.fields.is_empty()) {
            errors.on(
                &variant.input.fields,
                "a variant with data has no twin in C; use a struct of an enum and a union",
            );
        }
        return;
    }
    match item.sent().count() {
        0 => errors.on(ident, "devices disagree on empty structs; add a field that is not skipped"),
        2.. if matches!(item.form, Form::Transparent) => {
            errors.on(
                ident,
                "one field of a transparent struct crosses; mark the others `#[cl(skip)]`",
            );
        }
        _ => {}
    }
    // rustc would refuse this, but a later attribute macro may hand it another item.
    let mut idents = HashSet::new();
    for field in &item.fields {
        if let Member::Named(ident) = &field.member
            && !idents.insert(ident.unraw().to_string())
        {
            errors.on(ident, format!("the field `{ident}` is declared twice; remove one"));
        }
    }
    let mut names = HashSet::new();
    for field in item.sent().filter(|field| !field.options.has("anonymous")) {
        if !names.insert(field.name()) {
            errors.on(
                &field.member,
                format!("two fields are called `{}` in C; rename one", field.name()),
            );
        }
    }
    item.fields.iter().for_each(|field| validate_field(item, field, errors));
}

fn validate_field(item: &Item, field: &Field, errors: &mut Errors) {
    let options = &field.options;
    if let Some(skip) = options.key("skip") {
        if matches!(item.form, Form::Union) {
            errors
                .on(skip, "the fields of a union share their bytes, so none can stay on the host");
        } else if let Some(zero_copy) = item.options.key("zero_copy") {
            errors.on(
                zero_copy,
                format!(
                    "`{}` is skipped, so the host's bytes cannot go as they are; drop `zero_copy`",
                    field.name()
                ),
            );
        } else if let Some(other) = options.keys.iter().find(|key| !key.is_ident("skip")) {
            errors.on(other, "a skipped field does not reach C; drop this attribute");
        }
    }
    if let Some(padding) = options.key("padding") {
        if matches!(item.form, Form::Union) {
            errors.on(padding, "the fields of a union share their bytes, so none is padding; use `#[cl(size = ..)]`");
        } else if let Some(other) =
            options.keys.iter().find(|key| !key.is_ident("padding") && !key.is_ident("skip"))
        {
            errors.on(other, "padding does not reach C; drop this attribute");
        }
    }
    if let (true, Some(rename)) = (options.has("anonymous"), options.key("rename")) {
        errors.on(rename, "an anonymous member has no name; drop this attribute");
    }
}
