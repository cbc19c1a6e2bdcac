//! Reading `#[cl(..)]` and `#[repr(..)]`.

use proc_macro2::TokenTree;
use syn::meta::ParseNestedMeta;
use syn::{Attribute, Ident, LitInt, LitStr, Path, Result, Type};

use crate::Errors;

/// What an attribute sits on.
#[derive(Clone, Copy)]
pub enum Place {
    Record,
    Transparent,
    Enum,
    Field,
    TransparentField,
    Variant,
}

impl Place {
    fn keys(self) -> (&'static str, &'static [&'static str]) {
        match self {
            Self::Record => {
                ("a struct or union", &["name", "packed", "align", "size", "zero_copy", "crate"])
            }
            Self::Transparent => ("a transparent struct", &["name", "zero_copy", "crate"]),
            Self::Enum => ("an enum", &["name", "crate"]),
            Self::Field => (
                "a field",
                &["rename", "vector", "align", "offset", "anonymous", "as", "skip", "padding"],
            ),
            Self::TransparentField => {
                ("the field of a transparent struct", &["vector", "as", "skip"])
            }
            Self::Variant => ("a variant", &["rename"]),
        }
    }
}

/// The `#[cl(..)]` attributes of one item, field or variant.
#[derive(Default)]
pub struct Options {
    /// Every key that was given, for flags and for pointing at.
    pub keys: Vec<Path>,
    /// From `name` or `rename`.
    pub name: Option<String>,
    pub align: Option<usize>,
    pub size: Option<usize>,
    pub offset: Option<usize>,
    pub sent_as: Option<Type>,
    /// From `crate`: where the library is.
    pub library: Option<Path>,
}

impl Options {
    pub fn read(attributes: &[Attribute], place: Place, errors: &mut Errors) -> Self {
        let mut options = Self::default();
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("cl")) {
            if let Err(error) = attribute.parse_nested_meta(|meta| options.read_one(&meta, place)) {
                errors.push(error);
            }
        }
        options
    }

    pub fn key(&self, name: &str) -> Option<&Path> {
        self.keys.iter().find(|key| key.is_ident(name))
    }

    pub fn has(&self, name: &str) -> bool {
        self.key(name).is_some()
    }

    fn read_one(&mut self, meta: &ParseNestedMeta, place: Place) -> Result<()> {
        let (what, known) = place.keys();
        let Some(&key) = known.iter().find(|key| meta.path.is_ident(key)) else {
            return Err(meta.error(format!("{what} takes only `{}`", known.join("`, `"))));
        };
        if self.has(key) {
            return Err(meta.error(format!("`{key}` is given twice")));
        }
        self.keys.push(meta.path.clone());
        match key {
            "name" | "rename" => self.name = Some(meta.value()?.parse::<LitStr>()?.value()),
            "as" => self.sent_as = Some(meta.value()?.parse()?),
            "crate" => self.library = Some(library_path(meta)?),
            "size" => self.size = Some(number(meta)?.base10_parse()?),
            "offset" => self.offset = Some(number(meta)?.base10_parse()?),
            "align" => self.align = Some(alignment(&number(meta)?)?),
            _ => {}
        }
        Ok(())
    }
}

/// Reads `= my::path`, or `= "my::path"` as serde has it.
fn library_path(meta: &ParseNestedMeta) -> Result<Path> {
    let value = meta.value()?;
    if value.peek(LitStr) {
        return value.parse::<LitStr>()?.parse_with(Path::parse_mod_style);
    }
    value.call(Path::parse_mod_style)
}

/// Reads `= 16`, or `(16)` as `repr` has it.
fn number(meta: &ParseNestedMeta) -> Result<LitInt> {
    if meta.input.peek(syn::token::Paren) {
        let inside;
        syn::parenthesized!(inside in meta.input);
        return inside.parse();
    }
    meta.value()?.parse()
}

fn alignment(literal: &LitInt) -> Result<usize> {
    let align: usize = literal.base10_parse()?;
    if !align.is_power_of_two() || align > 1 << 28 {
        return Err(syn::Error::new_spanned(literal, "an alignment is a power of two, up to 2^28"));
    }
    Ok(align)
}

/// The words in `#[repr(..)]`. rustc checks that they make sense.
pub fn reprs(attributes: &[Attribute]) -> Vec<Ident> {
    let lists = attributes
        .iter()
        .filter(|attribute| attribute.path().is_ident("repr"))
        .filter_map(|attribute| attribute.meta.require_list().ok());
    let mut pending: Vec<TokenTree> = lists.flat_map(|list| list.tokens.clone()).collect();
    let mut words = Vec::new();
    while let Some(token) = pending.pop() {
        match token {
            TokenTree::Ident(word) => words.push(word),
            // A `macro_rules!` argument arrives in a group of its own.
            TokenTree::Group(group) => pending.extend(group.stream()),
            _ => {}
        }
    }
    words
}
