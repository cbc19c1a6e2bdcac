//! C text as tokens and directives, without its comments. It takes any text.

use std::ops::Range;

/// A word, a number, a quoted literal, or one other character.
#[derive(Clone, Copy)]
pub struct Token<'a> {
    /// As it is written, with any quotes.
    pub text: &'a str,
    /// Its offset in the text, in bytes.
    pub start: usize,
}

impl<'a> Token<'a> {
    /// Its bytes in the text.
    pub fn span(self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    /// Whether it is a name or a keyword.
    pub fn is_word(self) -> bool {
        self.text.starts_with(|c| is_word_char(c) && !c.is_ascii_digit())
    }

    /// What stands between its quotes, if it is a string. Escapes stay as they are.
    pub fn string(self) -> Option<&'a str> {
        let contents = self.text.strip_prefix('"')?;
        Some(contents.strip_suffix('"').unwrap_or(contents))
    }
}

/// A piece of C text.
pub enum Item<'a> {
    /// A token outside directives.
    Token(Token<'a>),
    /// The tokens of a preprocessor line, from its `#`.
    Directive(Vec<Token<'a>>),
}

impl<'a> Item<'a> {
    /// The one token, or all of the directive's.
    pub fn tokens(&self) -> &[Token<'a>] {
        match self {
            Self::Token(token) => std::slice::from_ref(token),
            Self::Directive(tokens) => tokens,
        }
    }
}

/// The names and keywords in `text`, but not those in its strings and comments.
pub(crate) fn words(text: &str) -> Vec<&str> {
    let items = items(text);
    let tokens = items.iter().flat_map(Item::tokens);
    tokens.filter(|token| token.is_word()).map(|token| token.text).collect()
}

/// The pieces of `text`, in order.
pub fn items(text: &str) -> Vec<Item<'_>> {
    let mut items = Vec::new();
    let mut directive: Option<Vec<Token>> = None;
    let mut is_line_start = true;
    let mut start = 0;
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        if first == '\n' || first == '\r' {
            items.extend(directive.take().map(Item::Directive));
            is_line_start = true;
            start += 1;
        } else if let Some(len) = blank_len(rest, first) {
            start += len;
        } else {
            let token = Token { text: &rest[..token_len(rest, first)], start };
            match &mut directive {
                Some(tokens) => tokens.push(token),
                None if first == '#' && is_line_start => directive = Some(vec![token]),
                None => items.push(Item::Token(token)),
            }
            is_line_start = false;
            start = token.span().end;
        }
    }
    items.extend(directive.map(Item::Directive));
    items
}

fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

/// The length of the space, comment or continued line end that `rest` starts with.
fn blank_len(rest: &str, first: char) -> Option<usize> {
    if let Some(comment) = rest.strip_prefix("/*") {
        Some(comment.find("*/").map_or(rest.len(), |end| end + 4))
    } else if rest.starts_with("//") {
        Some(len_within_line(rest, None))
    } else if first.is_whitespace() || first == '\u{feff}' {
        Some(first.len_utf8())
    } else {
        continuation_len(rest)
    }
}

/// The length of the backslash and line end that `rest` starts with. Spaces may stand between.
fn continuation_len(rest: &str) -> Option<usize> {
    let after = rest.strip_prefix('\\')?.trim_start_matches([' ', '\t']);
    let next_line = after.strip_prefix("\r\n").or_else(|| after.strip_prefix(['\n', '\r']))?;
    Some(rest.len() - next_line.len())
}

fn token_len(rest: &str, first: char) -> usize {
    match first {
        '"' => len_within_line(rest, Some(b'"')),
        '\'' => len_within_line(rest, Some(b'\'')),
        _ if is_word_char(first) => rest.len() - rest.trim_start_matches(is_word_char).len(),
        _ => first.len_utf8(),
    }
}

/// The length up to the closing `quote`, or else the end of the line and its continuations.
fn len_within_line(rest: &str, quote: Option<u8>) -> usize {
    let bytes = rest.as_bytes();
    let mut at = 1;
    while let Some(&byte) = bytes.get(at) {
        at += match byte {
            b'\n' | b'\r' => return at,
            b'\\' => continuation_len(&rest[at..]).unwrap_or(1 + usize::from(quote.is_some())),
            _ if Some(byte) == quote => return at + 1,
            _ => 1,
        };
    }
    rest.len()
}
