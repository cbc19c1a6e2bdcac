//! The `#define`s and `#undef`s of one macro, in every branch of the files.

use std::ops::Range;

use super::files::Files;
use super::lexer::{Item, Token, items};

/// A macro that has the value of one `#define`, if the compiler reaches that.
pub(crate) struct Alias {
    pub name: String,
    /// The index of its file.
    pub file: usize,
    pub value: String,
}

/// What becomes of a `#define` right after an `#ifndef` of its name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Defaults {
    Kept,
    /// Any use of it fails to compile.
    Unusable,
}

struct Definition {
    start: usize,
    /// What follows the name.
    body: Range<usize>,
    is_default: bool,
}

impl Files {
    /// How many `#define`s of `name` there are, with those from outside the files.
    pub fn count_definitions(&self, name: &str) -> usize {
        self.texts().map(|text| definitions_of(name, text).len()).sum()
    }

    pub fn undefines(&self, name: &str) -> bool {
        let mut all = self.texts().filter(|text| text.contains(name)).flat_map(items);
        all.any(|item| match item {
            Item::Directive(tokens) => words(&tokens) == ["undef", name],
            Item::Token(_) => false,
        })
    }

    /// Has each `#define` of `name` also define a macro that no `#undef` removes.
    pub fn keep_definitions(&mut self, name: &str, defaults: Defaults) -> Vec<Alias> {
        let mut aliases = Vec::new();
        for (index, file) in self.all.iter_mut().enumerate() {
            // From the last, so that the places of the others stay right.
            for definition in definitions_of(name, &file.part.text).into_iter().rev() {
                if definition.is_default && defaults == Defaults::Unusable {
                    file.insert(definition.body.start, " @ ");
                    continue;
                }

                let alias = format!("CL_LAYOUT_DEFINITION_{}_{name}", aliases.len());
                let body = file.part.text[definition.body].to_owned();
                file.insert(definition.start, &format!("#define {alias}{body}\n"));
                aliases.push(Alias { name: alias, file: index, value: body.trim().to_owned() });
            }
        }
        aliases
    }
}

fn definitions_of(name: &str, text: &str) -> Vec<Definition> {
    if !text.contains(name) {
        return Vec::new();
    }

    let mut definitions = Vec::new();
    let mut is_default = false;
    for item in items(text) {
        let Item::Directive(tokens) = item else { continue };

        if let [hash, Token { text: "define", .. }, defined, body @ ..] = &tokens[..]
            && defined.text == name
        {
            let body = defined.span().end..body.last().unwrap_or(defined).span().end;
            definitions.push(Definition { start: hash.start, body, is_default });
        }

        let words = words(&tokens);
        is_default = words == ["ifndef", name] || words == ["if", "!", "defined", name];
    }
    definitions
}

/// A directive without its `#` and parentheses.
fn words<'a>(directive: &[Token<'a>]) -> Vec<&'a str> {
    let texts = directive.iter().skip(1).map(|token| token.text);
    texts.filter(|text| !matches!(*text, "(" | ")")).collect()
}
