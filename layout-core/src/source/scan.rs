//! One pass over a file that tells function bodies from everything else.
//!
//! Each branch of an `#if` is read from the state before it, as two branches may open one brace.

use std::ops::Range;

use super::lexer::{Item, Token, items};

/// Not empty, so that a struct that is mistaken for a function fails to compile.
const EMPTY_BODY: &str = "{ do {} while (0); }";

/// How much of each function to leave out.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Omit {
    /// Kernels stay, with their parameters.
    Statements,
    /// Kernels are only declared.
    Bodies,
    Functions,
}

/// A replacement that applies from some level of omission up.
pub(super) struct Edit {
    pub span: Range<usize>,
    pub text: &'static str,
    pub level: Omit,
}

pub(super) struct Macro<'a> {
    pub name: &'a str,
    pub has_parameters: bool,
    pub body: Vec<Token<'a>>,
}

#[derive(Default)]
pub(super) struct Scan<'a> {
    /// The tokens outside directives, with `;` for each function body.
    pub declarations: Vec<Token<'a>>,
    pub macros: Vec<Macro<'a>>,
    /// What follows each `#include` outside a function.
    pub includes: Vec<Range<usize>>,
    pub includes_in_functions: Vec<Range<usize>>,
    pub edits: Vec<Edit>,
    state: State,
    conditionals: Vec<Conditional>,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct State {
    /// Open braces of structs and initialisers.
    depth: usize,
    /// Open braces of a function.
    body_depth: usize,
}

struct Conditional {
    state: State,
    declarations: usize,
    /// Whether this is within `#if 0`, whose text need not be C.
    is_dead: bool,
}

impl<'a> Scan<'a> {
    pub fn of(text: &'a str) -> Self {
        Self::of_items(&items(text))
    }

    fn of_items(items: &[Item<'a>]) -> Self {
        let mut scan = Self::default();
        for (index, item) in items.iter().enumerate() {
            match item {
                Item::Directive(tokens) => scan.directive(tokens),
                Item::Token(_) if scan.is_dead() => {}
                Item::Token(token) => scan.token(*token, &items[index..]),
            }
        }
        scan
    }

    fn is_dead(&self) -> bool {
        self.conditionals.last().is_some_and(|conditional| conditional.is_dead)
    }

    fn token(&mut self, token: Token<'a>, from_here: &[Item]) {
        if self.state.body_depth > 0 {
            self.state.body_depth += usize::from(token.text == "{");
            self.state.body_depth -= usize::from(token.text == "}");
            return self.edit(token, "", Omit::Statements);
        }
        let previous = self.declarations.last().map_or("", |previous| previous.text);
        match token.text {
            // `extern "C" {` opens no scope.
            "{" if previous.starts_with('"') => {
                return self.declarations.push(Token { text: ";", ..token });
            }
            "{" if self.state.depth == 0 && self.is_function(from_here) => {
                return self.open_body(token);
            }
            "{" => self.state.depth += 1,
            "}" => self.state.depth = self.state.depth.saturating_sub(1),
            _ => {}
        }
        self.declarations.push(token);
    }

    /// The tokens since the last declaration or brace.
    fn head(&self) -> &[Token<'a>] {
        let ends = |token: &Token| matches!(token.text, ";" | "{" | "}");
        let start = self.declarations.iter().rposition(ends).map_or(0, |end| end + 1);
        &self.declarations[start..]
    }

    /// Whether the brace that `from_here` starts with opens a function.
    fn is_function(&self, from_here: &[Item]) -> bool {
        let head = self.head();
        let mut before_calls = head;
        while let Some(rest) = without_last_call(before_calls) {
            before_calls = rest;
        }
        if before_calls.len() == head.len() || head.iter().any(|token| token.text == "=") {
            return false;
        }
        match before_calls.last().map(|token| token.text) {
            Some("struct" | "union" | "enum" | "typedef") => false,
            Some(_) => true,
            // A macro alone may start a kernel or a struct, but only a struct ends in `;`.
            None => !ends_like_a_struct(from_here),
        }
    }

    fn open_body(&mut self, brace: Token<'a>) {
        let head = self.head();
        let is_kernel = head.iter().any(|token| matches!(token.text, "kernel" | "__kernel"));
        let signature = head[signature_start(head)..].to_vec();
        self.edit(brace, EMPTY_BODY, Omit::Statements);
        if is_kernel {
            self.edit(brace, ";", Omit::Bodies);
        }
        self.edit(brace, ";", Omit::Functions);
        for token in signature {
            self.edit(token, "", Omit::Functions);
        }
        self.declarations.push(Token { text: ";", ..brace });
        self.state.body_depth = 1;
    }

    fn edit(&mut self, token: Token, text: &'static str, level: Omit) {
        self.edits.push(Edit { span: token.span(), text, level });
    }

    fn directive(&mut self, tokens: &[Token<'a>]) {
        let [hash, keyword, arguments @ ..] = tokens else { return };
        match keyword.text {
            "if" | "ifdef" | "ifndef" => self.conditionals.push(Conditional {
                state: self.state,
                declarations: self.declarations.len(),
                is_dead: self.is_dead() || matches!(arguments, [Token { text: "0", .. }]),
            }),
            "else" | "elif" | "elifdef" | "elifndef" => self.next_branch(),
            "endif" => drop(self.conditionals.pop()),
            _ if self.is_dead() => {}
            "define" => self.define(arguments),
            "include" if self.state.body_depth > 0 => {
                self.includes_in_functions.extend(span_of(arguments));
                tokens.iter().for_each(|token| self.edit(*token, "", Omit::Statements));
            }
            "include" => {
                self.includes.extend(span_of(arguments));
                // It may add members, which the parser learns from this token.
                self.declarations.extend((self.state.depth > 0).then_some(*hash));
            }
            // A loop's pragma needs its loop.
            "pragma" if self.state.body_depth > 0 && !is_lasting_pragma(arguments) => {
                tokens.iter().for_each(|token| self.edit(*token, "", Omit::Statements));
            }
            _ => {}
        }
    }

    fn next_branch(&mut self) {
        let Some(mut conditional) = self.conditionals.pop() else { return };
        if self.state.depth != conditional.state.depth {
            self.declarations.truncate(conditional.declarations);
        }
        self.state = conditional.state;
        conditional.declarations = self.declarations.len();
        conditional.is_dead = self.is_dead();
        self.conditionals.push(conditional);
    }

    /// Macros that define whole functions lose their bodies too.
    fn define(&mut self, tokens: &[Token<'a>]) {
        let Some((name, mut body)) = tokens.split_first() else { return };
        let has_parameters =
            body.first().is_some_and(|next| next.text == "(" && next.start == name.span().end);
        if has_parameters {
            let close = body.iter().position(|token| token.text == ")");
            body = &body[close.map_or(body.len(), |close| close + 1)..];
        }
        let inner = Self::of_items(&Vec::from_iter(body.iter().copied().map(Item::Token)));
        if inner.state.body_depth == 0 {
            self.edits.extend(inner.edits);
        }
        self.macros.push(Macro { name: name.text, has_parameters, body: inner.declarations });
    }
}

fn span_of(tokens: &[Token]) -> Option<Range<usize>> {
    Some(tokens.first()?.start..tokens.last()?.span().end)
}

fn is_lasting_pragma(arguments: &[Token]) -> bool {
    matches!(
        arguments.first(),
        Some(Token { text: "pack" | "OPENCL" | "push_macro" | "pop_macro", .. })
    )
}

/// `tokens` without the `name(..)` or `name(..)(..)` that they end in.
fn without_last_call<'a, 'b>(tokens: &'b [Token<'a>]) -> Option<&'b [Token<'a>]> {
    tokens.last().filter(|last| last.text == ")")?;
    let mut depth = 0_usize;
    let name = tokens.iter().rposition(|token| {
        let is_outside = depth == 0 && token.text != ")";
        depth += usize::from(token.text == ")");
        depth = depth.saturating_sub(usize::from(token.text == "("));
        is_outside
    })?;
    tokens[name].is_word().then(|| &tokens[..name])
}

/// Where the signature starts in `head`. A macro call before it may be a declaration of its own.
fn signature_start(head: &[Token]) -> usize {
    let mut rest = without_last_call(head).unwrap_or(head);
    loop {
        rest = match (rest, without_last_call(rest)) {
            (_, Some(before)) if rest[before.len()].text.starts_with("__attribute") => before,
            ([before @ .., last], _) if last.is_word() || last.text == "*" => before,
            _ => return rest.len(),
        };
    }
}

/// Whether the braces that `items` start with are followed by `;` or `name;`.
fn ends_like_a_struct(items: &[Item]) -> bool {
    let mut tokens = items.iter().filter_map(|item| match item {
        Item::Token(token) => Some(token.text),
        Item::Directive(_) => None,
    });
    let mut depth = 0;
    tokens.find(|text| {
        depth += isize::from(*text == "{") - isize::from(*text == "}");
        depth == 0
    });
    tokens.take(2).any(|text| text == ";")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn omitted(text: &str) -> Vec<&str> {
        let edits = Scan::of(text).edits.into_iter().filter(|edit| edit.level == Omit::Statements);
        edits.map(|edit| &text[edit.span]).collect()
    }

    #[test]
    fn only_function_bodies_are_omitted() {
        let kept = r#"typedef struct __attribute__((packed)) { int a; } A; struct ALIGN(8) { int b; } b;
            PACKED(C) { int c; }; constant A d = (A){ 1 }; /* f() { */ // g() {
            #define LIST(x) { x, "h() {" }
            #if 0
            it's not_c() {
            #endif"#;
        assert_eq!(omitted(kept), [""; 0]);
        assert_eq!(
            omitted("struct S make(int n) { '}'; } KERNEL(k)(int n) {}").concat(),
            "{'}';}{}"
        );
        assert_eq!(omitted("#define MAKE(k) kernel void k() \\\n { x; }").concat(), "{x;}");
    }

    #[test]
    fn two_branches_may_open_one_body() {
        let text = "#if A\nvoid f(int a) {\n#else\nvoid f() {\n#endif\nx; }\nstruct S { int y; };";
        assert_eq!(omitted(text).concat(), "{{x;}");
    }
}
