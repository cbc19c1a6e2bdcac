//! What the tokens of a C, C++ or kernel file suggest, under any `#if` and without a compiler.

use cl_layout::internal::{Item, Token, items};

/// A `-D` option that a host's string seems to pass to a kernel's build.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Macro {
    /// As `NAME` or `NAME=4`.
    Literal(String),
    /// A name, and the host's expression that `printf` or `+` puts after it.
    FromHost(String, String),
}

pub struct Scan<'a> {
    text: &'a str,
    /// The tokens outside directives.
    code: Vec<Token<'a>>,
    /// Each from its `#`.
    directives: Vec<Vec<Token<'a>>>,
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

    /// The names as in `kernel void NAME(`, also within strings.
    pub fn kernel_names(&self) -> Vec<String> {
        let mut names = self.kernels_outside_strings();

        for string in self.strings().filter(|string| string.contains("kernel")) {
            let source = string.replace("\\n", "\n").replace("\\t", " ");
            names.extend(Scan::of(&source).kernels_outside_strings());
        }
        names
    }

    /// The names as in `struct NAME {`, `} NAME;`, `typedef ... NAME;` and `using NAME =`.
    pub fn defined_names(&self) -> Vec<&'a str> {
        let mut is_in_typedef = false;
        let mut names = Vec::new();

        for window in self.code.windows(3) {
            let (before, name, after) = (window[0].text, window[1], window[2].text);
            is_in_typedef = before == "typedef" || (is_in_typedef && !matches!(before, ";" | "{"));

            let is_tag = matches!(before, "struct" | "class" | "union" | ")")
                && matches!(after, "{" | ":" | "final");
            let is_typedef = (is_in_typedef || matches!(before, "}" | ")"))
                && matches!(after, ";" | "," | "__attribute__");
            let is_alias = before == "using" && after == "=";

            if name.is_word() && (is_tag || is_typedef || is_alias) {
                names.push(name.text);
            }
        }
        names
    }

    /// In the order of the text. libclang confirms each guess.
    pub fn build_macros(&self) -> Vec<Macro> {
        let mut statements = Vec::from_iter(self.code.split(|token| token.text == ";"));
        statements.extend(self.directives.iter().map(Vec::as_slice));
        statements.sort_by_key(|tokens| tokens.last().map(|last| last.start));

        let mut found = Vec::new();
        for guess in statements.into_iter().flat_map(|tokens| self.macros_of_statement(tokens)) {
            if !found.contains(&guess) {
                found.push(guess);
            }
        }
        found
    }

    fn macros_of_statement(&self, tokens: &[Token]) -> Vec<Macro> {
        let Some(last_string) = tokens.iter().rposition(|token| token.string().is_some()) else {
            return Vec::new();
        };
        let strings = tokens.iter().filter_map(|token| token.string());
        let format = String::from_iter(strings).replace("%%", "");
        let arguments = self.arguments(&tokens[last_string + 1..]);

        let mut found = Vec::new();
        for (start, _) in format.match_indices("-D") {
            let option = format[start + 2..].split_whitespace().next().unwrap_or_default();
            let (name, value) = option.split_once('=').unwrap_or((option, "1"));
            if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
                continue;
            }

            let expression = if value.starts_with('%') {
                // The first piece is what stands between the format and its comma.
                arguments.get(1 + format[..start].matches('%').count()).cloned()
            } else if value.is_empty() || value.starts_with("-D") {
                self.value_after_string(tokens, name)
            } else {
                found.push(Macro::Literal(option.to_owned()));
                continue;
            };
            let expression = expression.unwrap_or_else(|| name.to_owned());
            found.push(Macro::FromHost(name.to_owned(), expression));
        }
        found
    }

    /// The value in `"-DNAME=" + std::to_string(value)`, in `"-DNAME=" << value`, or in
    /// `"-DNAME=", value`, which a format such as `%s%d` joins.
    fn value_after_string(&self, statement: &[Token], name: &str) -> Option<String> {
        let endings = [format!("-D{name}=\""), format!("-D {name}=\"")];
        let string = statement
            .iter()
            .position(|token| endings.iter().any(|ending| token.text.ends_with(ending)))?;

        let rest = &statement[string + 1..];
        let value = match Vec::from_iter(rest.iter().map(|token| token.text))[..] {
            ["<", "<", ref value @ ..] => {
                let next = value.windows(2).position(|pair| pair == ["<", "<"]);
                &rest[2..2 + next.unwrap_or(value.len())]
            }
            ["+", "std", ":", ":", "to_string", "(", ..] => &rest[6..],
            ["+", "to_string", "(", ..] => &rest[3..],
            [",", ..] => &rest[1..],
            _ => return None,
        };
        self.arguments(value).into_iter().next()
    }

    /// The expressions in `a, f(b, c))`, up to the parenthesis that ends their call.
    fn arguments(&self, tokens: &[Token]) -> Vec<String> {
        let mut depth = 0_i32;
        let pieces = tokens.split(|token| {
            depth += i32::from(token.text == "(") - i32::from(token.text == ")");
            (token.text == "," && depth == 0) || depth < 0
        });

        pieces
            .map(|piece| Vec::from_iter(self.source_of(piece).split_whitespace()).join(" "))
            .collect()
    }

    fn kernels_outside_strings(&self) -> Vec<String> {
        let mut names = Vec::new();

        for tokens in std::iter::once(&self.code).chain(&self.directives) {
            for window in tokens.windows(4) {
                if let [keyword, Token { text: "void", .. }, name, Token { text: "(", .. }] = window
                    && matches!(keyword.text, "kernel" | "__kernel")
                {
                    names.push(name.text.to_owned());
                }
            }
        }
        names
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
