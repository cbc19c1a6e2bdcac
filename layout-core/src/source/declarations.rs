//! A forgiving parser of C declarations. It finds names, and skips all that it does not know.

use std::collections::HashMap;
use std::iter::Peekable;

use super::lexer::Token;
use super::scan::Macro;
use crate::model::types::MAX_NESTING;

const QUALIFIERS: &str = "const volatile restrict static extern global __global constant __constant \
    local __local private __private";

/// A token, and the index of its file.
pub(super) type Place<'a> = (usize, Token<'a>);

/// What stands before one `;`.
#[derive(Default)]
pub(super) struct Declaration<'a> {
    pub is_typedef: bool,
    /// The index of the struct, union or enum that is defined here.
    pub body: Option<usize>,
    /// The words of the type. A tag is one word with its keyword: `struct S`.
    pub type_words: Vec<String>,
    pub declarators: Vec<Declarator<'a>>,
    /// The words of calls to macros, which may declare anything.
    pub called: Vec<&'a str>,
    /// Whether it may be a bit-field or a reference, whose place no probe can measure.
    pub has_no_address: bool,
}

pub(super) struct Declarator<'a> {
    pub name: Place<'a>,
    pub dimensions: usize,
    pub is_pointer: bool,
    pub has_value: bool,
}

/// The braces of a struct, union or enum.
pub(super) struct Body<'a> {
    pub start: Place<'a>,
    pub tag: Option<String>,
    pub is_enum: bool,
    /// An enum has one, whose declarators are its constants.
    pub members: Vec<Declaration<'a>>,
}

pub(super) struct Parser<'a, 'b> {
    pub file: usize,
    pub tokens: Peekable<std::vec::IntoIter<Token<'a>>>,
    pub macros: &'b HashMap<&'a str, Vec<Macro<'a>>>,
    pub bodies: &'b mut Vec<Body<'a>>,
}

/// A declarator that is being read.
#[derive(Default)]
struct Pending<'a> {
    words: Vec<Token<'a>>,
    dimensions: usize,
    is_pointer: bool,
    has_value: bool,
}

impl<'a> Parser<'a, '_> {
    pub fn file_scope(&mut self) -> Vec<Declaration<'a>> {
        let mut declarations = Vec::new();
        while self.tokens.peek().is_some() {
            declarations.extend(self.until_close(0));
        }
        declarations
    }

    /// The declarations up to and including `}`.
    fn until_close(&mut self, depth: usize) -> Vec<Declaration<'a>> {
        let mut declarations = Vec::new();
        while self.tokens.peek().is_some() && !self.skip("}") {
            declarations.push(self.declaration(depth));
        }
        declarations
    }

    fn declaration(&mut self, depth: usize) -> Declaration<'a> {
        let mut declaration = Declaration::default();
        let mut pending = Pending::default();
        while let Some(token) = self.tokens.next_if(|token| token.text != "}") {
            match token.text {
                ";" => break,
                "," => self.finish(std::mem::take(&mut pending), &mut declaration),
                "typedef" => declaration.is_typedef = true,
                "struct" | "union" | "enum" => self.tagged(token, &mut declaration, depth),
                "*" => pending.is_pointer = true,
                ":" | "&" => declaration.has_no_address = true,
                "#" => declaration.called.push(token.text),
                "(" | "{" => drop(self.rest_of_group()),
                "[" => {
                    self.rest_of_group();
                    pending.dimensions += 1;
                }
                "=" => {
                    self.skip_value();
                    pending.has_value = true;
                }
                word if token.is_word() && self.skip("(") => {
                    let arguments = self.rest_of_group();
                    if !self.is_decoration(word) {
                        declaration.called.push(word);
                        declaration.called.extend(arguments);
                    }
                }
                word if token.is_word() && !self.is_decoration(word) => pending.words.push(token),
                _ => {}
            }
        }
        self.finish(pending, &mut declaration);
        declaration
    }

    /// The last word is the name, and those before it are the type.
    fn finish(&self, pending: Pending<'a>, declaration: &mut Declaration<'a>) {
        let Pending { mut words, dimensions, is_pointer, has_value } = pending;
        let Some(name) = words.pop() else { return };
        declaration.type_words.extend(words.iter().map(|word| word.text.to_owned()));
        declaration.declarators.push(Declarator {
            name: (self.file, name),
            dimensions,
            is_pointer,
            has_value,
        });
    }

    /// What follows `struct`, `union` or `enum`.
    fn tagged(&mut self, keyword: Token<'a>, declaration: &mut Declaration<'a>, depth: usize) {
        let is_enum = keyword.text == "enum";
        if is_enum {
            self.tokens.next_if(|token| matches!(token.text, "class" | "struct"));
        }

        let mut tag = None;
        while tag.is_none() {
            let Some(word) = self.tokens.next_if(|token| token.is_word()) else { break };
            if self.skip("(") {
                self.rest_of_group();
            } else if !self.is_decoration(word.text) {
                tag = Some(format!("{} {}", keyword.text, word.text));
            }
        }
        // The integer type that holds it.
        if is_enum && self.skip(":") {
            while self.tokens.next_if(|token| token.is_word() || token.text == ":").is_some() {}
        }
        if depth > MAX_NESTING || !self.skip("{") {
            return declaration.type_words.extend(tag);
        }

        let members = self.until_close(depth + 1);
        declaration.body = Some(self.bodies.len());
        self.bodies.push(Body { start: (self.file, keyword), tag, is_enum, members });
    }

    /// Whether `word` is a qualifier, an attribute, or a macro for an attribute or for nothing.
    fn is_decoration(&self, word: &str) -> bool {
        let is_attribute = |word: &str| word.starts_with("__attribute") || word == "_Alignas";
        let definitions = self.macros.get(word).map_or(&[][..], Vec::as_slice);
        let mut first_words = definitions.iter().filter_map(|definition| definition.body.first());
        let is_empty_macro = !definitions.is_empty() && first_words.clone().next().is_none();
        is_attribute(word)
            || is_empty_macro
            || QUALIFIERS.split_whitespace().any(|qualifier| qualifier == word)
            || first_words.any(|first| is_attribute(first.text))
    }

    fn skip(&mut self, text: &str) -> bool {
        self.tokens.next_if(|token| token.text == text).is_some()
    }

    fn skip_value(&mut self) {
        while let Some(token) = self.tokens.next_if(|token| !matches!(token.text, "," | ";" | "}"))
        {
            if matches!(token.text, "(" | "[" | "{") {
                self.rest_of_group();
            }
        }
    }

    /// Takes all up to the end of the bracket that has just opened, and returns the words.
    fn rest_of_group(&mut self) -> Vec<&'a str> {
        let mut words = Vec::new();
        let mut depth = 1;
        while depth > 0 {
            let Some(token) = self.tokens.next() else { break };
            match token.text {
                "(" | "[" | "{" => depth += 1,
                ")" | "]" | "}" => depth -= 1,
                word => words.extend(token.is_word().then_some(word)),
            }
        }
        words
    }
}
