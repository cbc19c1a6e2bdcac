//! What the tokens of a C, C++ or kernel file suggest, under any `#if` and without a compiler.

use cl_layout::internal::{Item, Token, items};

pub struct Scan<'a> {
    text: &'a str,
    /// The tokens outside directives.
    pub(super) code: Vec<Token<'a>>,
    /// Each from its `#`.
    pub(super) directives: Vec<Vec<Token<'a>>>,
}

impl<'a> Scan<'a> {
    pub fn of(text: &'a str) -> Self {
        let mut scan = Self { text, code: Vec::new(), directives: Vec::new() };
        for item in items(text) {
            match item {
                Item::Token(token) => scan.code.push(token),
                Item::Directive(tokens) => scan.directives.push(tokens),
            }
        }
        scan
    }

    /// The paths as in `#include "PATH"`, `#include <PATH>` and `#include QUOTED(PATH)`.
    pub fn includes(&self) -> impl Iterator<Item = &'a str> {
        let targets = self.arguments_of(&["include", "include_next"]);
        targets.filter_map(|tokens| self.source_of(tokens).split(['"', '<', '>', '(', ')']).nth(1))
    }

    /// The words in the conditions of `#if`, `#ifdef` and `#ifndef`.
    pub fn tested(&self) -> impl Iterator<Item = &'a str> {
        let tokens = self.arguments_of(&["if", "ifdef", "ifndef"]).flatten();
        tokens.filter(|token| token.is_word()).map(|token| token.text)
    }

    pub fn strings(&self) -> impl Iterator<Item = &'a str> {
        self.code.iter().chain(self.directives.iter().flatten()).filter_map(|token| token.string())
    }

    /// The names after `#define`.
    pub fn macros(&self) -> impl Iterator<Item = &'a str> {
        self.arguments_of(&["define"]).filter_map(|tokens| Some(tokens.first()?.text))
    }

    /// The names as in `struct NAME {`, `} NAME;` and `using NAME =`.
    pub fn type_names(&self) -> impl Iterator<Item = &'a str> {
        let defines = |window: &&[Token]| match (window[0].text, window[2].text) {
            ("struct" | "class" | "union" | ")", "{" | ":" | "final") | ("using", "=") => true,
            (before, after) => {
                matches!(before, "}" | ")") && matches!(after, ";" | "," | "__attribute__")
            }
        };
        let names = self.code.windows(3).filter(defines).map(|window| window[1]);
        let is_keyword = |word| {
            matches!(word, "const" | "override" | "noexcept" | "break" | "continue" | "return")
        };
        names.filter(move |name| name.is_word() && !is_keyword(name.text)).map(|name| name.text)
    }

    /// What follows the keyword in each directive that has one of `keywords`.
    fn arguments_of(&self, keywords: &[&str]) -> impl Iterator<Item = &[Token<'a>]> {
        self.directives.iter().filter_map(|tokens| match &tokens[..] {
            [_, keyword, arguments @ ..] if keywords.contains(&keyword.text) => Some(arguments),
            _ => None,
        })
    }

    fn source_of(&self, tokens: &[Token]) -> &'a str {
        match (tokens.first(), tokens.last()) {
            (Some(first), Some(last)) => &self.text[first.start..last.span().end],
            _ => "",
        }
    }
}
