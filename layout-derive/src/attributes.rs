//! Reading `#[cl(..)]`, `#[repr(..)]` and doc comments.

use proc_macro2::TokenTree;
use syn::meta::ParseNestedMeta;
use syn::parse::Parse;
use syn::{Attribute, Expr, Ident, LitInt, LitStr, Path, Result, Type};

use crate::Errors;
use crate::case::Case;

/// What an attribute sits on.
#[derive(Clone, Copy)]
pub enum Place {
    Record,
    Transparent,
    Enum,
    Variant,
    Field,
    TransparentField,
    VariantField,
}

impl Place {
    fn keys(self) -> (&'static str, &'static str) {
        match self {
            Self::Record => (
                "a struct or union",
                "name packed align size convert zero_copy rename_all doc crate",
            ),
            Self::Transparent => ("a transparent struct", "name convert zero_copy crate"),
            Self::Enum => ("an enum", "name convert rename_all rename_all_fields doc crate"),
            Self::Variant => ("a variant", "rename rename_all"),
            Self::Field => {
                ("a field", "rename vector align offset anonymous as into try_from skip padding")
            }
            Self::TransparentField => {
                ("the field of a transparent struct", "vector as into try_from skip")
            }
            Self::VariantField => {
                ("a variant's field", "rename vector align offset anonymous as into try_from skip")
            }
        }
    }
}

/// An attribute that was given, with its key for errors to point at.
pub struct Given<T> {
    pub key: Path,
    pub value: T,
}

pub type Flag = Option<Given<()>>;

/// The `#[cl(..)]` attributes of one item, field or variant.
#[derive(Default)]
pub struct Options {
    /// Every key, in order.
    pub keys: Vec<Path>,
    /// From `name` or `rename`.
    pub name: Option<Given<String>>,
    pub rename_all: Option<Case>,
    pub rename_all_fields: Option<Case>,
    pub align: Option<usize>,
    pub size: Option<usize>,
    pub offset: Option<usize>,
    /// From `as`.
    pub sent_as: Option<Given<Type>>,
    pub into: Option<Given<Type>>,
    pub try_from: Option<Given<Type>>,
    /// From `crate`: where the library is.
    pub library: Option<Path>,
    pub packed: Flag,
    pub convert: Flag,
    pub zero_copy: Flag,
    pub doc: Flag,
    pub vector: Flag,
    pub anonymous: Flag,
    pub skip: Flag,
    pub padding: Flag,
    /// The text of each doc comment, which may be a macro's call.
    pub doc_lines: Vec<Expr>,
}

impl Options {
    pub fn read(attributes: &[Attribute], place: Place, errors: &mut Errors) -> Self {
        let mut options = Self::default();
        for attribute in attributes {
            if attribute.path().is_ident("doc") {
                options
                    .doc_lines
                    .extend(attribute.meta.require_name_value().map(|doc| doc.value.clone()));
            } else if attribute.path().is_ident("cl")
                && let Err(error) =
                    attribute.parse_nested_meta(|meta| options.read_one(&meta, place))
            {
                errors.push(error);
            }
        }
        options
    }

    /// The type that the field is converted to and from. Either attribute asks for both ways.
    pub fn converted_to(&self) -> Option<&Given<Type>> {
        self.into.as_ref().or(self.try_from.as_ref())
    }

    fn read_one(&mut self, meta: &ParseNestedMeta, place: Place) -> Result<()> {
        let (what, known) = place.keys();
        let Some(key) = known.split(' ').find(|key| meta.path.is_ident(key)) else {
            return Err(meta.error(format!("{what} takes only `{}`", known.replace(' ', "`, `"))));
        };
        if self.keys.iter().any(|earlier| earlier.is_ident(key)) {
            return Err(meta.error(format!("`{key}` is given twice")));
        }
        self.keys.push(meta.path.clone());
        match key {
            "name" | "rename" => self.name = given(meta, meta.value()?.parse::<LitStr>()?.value()),
            "rename_all" => self.rename_all = Some(meta.value()?.parse()?),
            "rename_all_fields" => self.rename_all_fields = Some(meta.value()?.parse()?),
            "as" => self.sent_as = given(meta, bare_or_quoted(meta)?),
            "into" => self.into = given(meta, bare_or_quoted(meta)?),
            "try_from" => self.try_from = given(meta, bare_or_quoted(meta)?),
            "crate" => self.library = Some(bare_or_quoted(meta)?),
            "size" => self.size = Some(number(meta)?.base10_parse()?),
            "offset" => self.offset = Some(number(meta)?.base10_parse()?),
            "align" => self.align = Some(alignment(&number(meta)?)?),
            "packed" => self.packed = given(meta, ()),
            "convert" => self.convert = given(meta, ()),
            "zero_copy" => self.zero_copy = given(meta, ()),
            "doc" => self.doc = given(meta, ()),
            "vector" => self.vector = given(meta, ()),
            "anonymous" => self.anonymous = given(meta, ()),
            "skip" => self.skip = given(meta, ()),
            "padding" => self.padding = given(meta, ()),
            _ => return Err(meta.error("this attribute is not handled")),
        }
        Ok(())
    }
}

fn given<T>(meta: &ParseNestedMeta, value: T) -> Option<Given<T>> {
    Some(Given { key: meta.path.clone(), value })
}

/// Reads `= my::path`, or `= "my::path"` as serde has it.
fn bare_or_quoted<T: Parse>(meta: &ParseNestedMeta) -> Result<T> {
    let value = meta.value()?;
    if value.peek(LitStr) { value.parse::<LitStr>()?.parse() } else { value.parse() }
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
