//! The styles of `rename_all`. Names must come out as serde's do, which splits a variant at every
//! capital and a field at every underscore, and keeps digits where they are.

use syn::parse::{Parse, ParseStream};
use syn::{LitStr, Result};

#[derive(Clone, Copy)]
pub enum Case {
    Lower,
    Upper,
    Pascal,
    Camel,
    Snake,
    ScreamingSnake,
}

/// C has no `-` in its names, so the kebab styles give underscores.
const STYLES: [(&str, Case); 8] = [
    ("lowercase", Case::Lower),
    ("UPPERCASE", Case::Upper),
    ("PascalCase", Case::Pascal),
    ("camelCase", Case::Camel),
    ("snake_case", Case::Snake),
    ("SCREAMING_SNAKE_CASE", Case::ScreamingSnake),
    ("kebab-case", Case::Snake),
    ("SCREAMING-KEBAB-CASE", Case::ScreamingSnake),
];

impl Parse for Case {
    fn parse(input: ParseStream) -> Result<Self> {
        let literal: LitStr = input.parse()?;
        let style = STYLES.iter().find(|(name, _)| *name == literal.value());
        let names = STYLES.map(|(name, _)| name).join("\", \"");
        style
            .map(|(_, case)| *case)
            .ok_or_else(|| syn::Error::new_spanned(literal, format!("use one of \"{names}\"")))
    }
}

impl Case {
    pub fn of_variant(self, name: &str) -> String {
        let word = |(index, c): (usize, char)| {
            if index > 0 && c.is_uppercase() { format!("_{c}") } else { c.to_string() }
        };
        let parted: String = name.char_indices().map(word).collect();
        match self {
            Self::Lower => name.to_ascii_lowercase(),
            Self::Upper => name.to_ascii_uppercase(),
            Self::Pascal => name.to_owned(),
            Self::Camel => with_first(name, char::to_ascii_lowercase),
            Self::Snake => parted.to_ascii_lowercase(),
            Self::ScreamingSnake => parted.to_ascii_uppercase(),
        }
    }

    pub fn of_field(self, name: &str) -> String {
        let joined: String =
            name.split('_').map(|word| with_first(word, char::to_ascii_uppercase)).collect();
        match self {
            Self::Lower | Self::Snake => name.to_owned(),
            Self::Upper | Self::ScreamingSnake => name.to_ascii_uppercase(),
            Self::Pascal => joined,
            Self::Camel => with_first(&joined, char::to_ascii_lowercase),
        }
    }
}

fn with_first(word: &str, change: fn(&char) -> char) -> String {
    let mut letters = word.chars();
    letters.next().iter().map(change).chain(letters).collect()
}
