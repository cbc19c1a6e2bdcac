//! `#[derive(ClStruct)]`. Depend on `cl-layout`, which re-exports and documents it.
//!
//! The derive knows no layout rule. It reads the item (`ast`, `attributes`), refuses what cannot
//! work (`validate`), and writes down what rustc knows as a constant (`expand`, with `records`,
//! `enums`, `fields` and `generics`).

mod ast;
mod attributes;
mod case;
mod enums;
mod expand;
mod fields;
mod generics;
mod manifest;
mod records;
mod validate;

use proc_macro::TokenStream;
use syn::{DeriveInput, parse_macro_input};

/// Gives a struct, union or enum its declaration in OpenCL C.
///
/// | On | Attribute | Meaning |
/// |---|---|---|
/// | a type | `name = "Body"` | its name in C |
/// | | `packed`, `align = 32`, `size = 64` | its layout in C |
/// | | `convert` | its `repr(packed)`, `repr(align)` or `padding` fields are for the host alone |
/// | | `zero_copy` | a compile error unless the host has the predicted layout |
/// | | `rename_all = "camelCase"` | one of serde's styles, for its fields or variants; also on a variant |
/// | | `rename_all_fields = ".."` | the same for the fields of all of an enum's variants |
/// | | `doc` | its doc comments become comments in C |
/// | | `crate = path` | where this library is, if another crate re-exports it |
/// | a field | `rename = "pos"` | its name in C; also on an enum's variant |
/// | | `vector` | `[f32; 3]` is `float3` |
/// | | `align = 16`, `offset = 8` | its place in C |
/// | | `anonymous` | a struct or union whose members are reached directly |
/// | | `as = Float4` | any `bytemuck::Pod` field is sent as that type of its size and kind of number |
/// | | `into = u32`, `try_from = u32` | either converts it both ways, by `Clone` and `TryFrom` |
/// | | `padding` | it only moves the host's later fields: no member in C, and zero on the device |
/// | | `skip` | it stays on the host, and new values get its `Default` |
#[proc_macro_derive(ClStruct, attributes(cl))]
pub fn derive_cl_struct(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    let mut errors = Errors::default();
    let item = ast::Item::read(&input, &mut errors);
    validate::validate(&item, &mut errors);
    match errors.0 {
        None => expand::implementation(&item),
        Some(error) => expand::fallback(&item, &error),
    }
    .into()
}

/// Gathers every mistake, so that one build shows them all.
#[derive(Default)]
struct Errors(Option<syn::Error>);

impl Errors {
    fn push(&mut self, error: syn::Error) {
        match &mut self.0 {
            Some(earlier) => earlier.combine(error),
            None => self.0 = Some(error),
        }
    }

    fn on(&mut self, tokens: impl quote::ToTokens, message: impl std::fmt::Display) {
        self.push(syn::Error::new_spanned(tokens, message));
    }
}
