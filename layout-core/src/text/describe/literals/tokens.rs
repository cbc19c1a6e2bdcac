//! The tokens of JSON and of Python's literals, one at a time.

use std::fmt;
use std::ops::Range;

use super::invalid;
use crate::error::Result;

#[derive(Debug, PartialEq)]
pub(super) enum Token<'a> {
    Name(&'a str),
    Text(String),
    Integer(i128),
    /// A number that is not whole, or is too large.
    Fraction,
    /// `:=`
    Walrus,
    Symbol(char),
    End,
}

/// Reads one token ahead.
pub(super) struct Lexer<'a> {
    text: &'a str,
    position: usize,
    next: Token<'a>,
    next_start: usize,
    previous_end: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Result<Self> {
        let mut lexer =
            Self { text, position: 0, next: Token::End, next_start: 0, previous_end: 0 };
        lexer.advance()?;
        Ok(lexer)
    }

    pub fn peek(&self) -> &Token<'a> {
        &self.next
    }

    /// Where the next token is.
    pub fn span(&self) -> Range<usize> {
        self.next_start..self.position
    }

    /// Where the last token that was taken ends.
    pub fn previous_end(&self) -> usize {
        self.previous_end
    }

    /// Takes the next token.
    pub fn advance(&mut self) -> Result<Token<'a>> {
        if self.next != Token::End {
            self.previous_end = self.position;
        }
        self.skip_blanks();
        self.next_start = self.position;
        let token = self.token().map_err(|cause| invalid(cause).at(&self.span()))?;
        Ok(std::mem::replace(&mut self.next, token))
    }

    /// Takes the next token if it is `wanted`.
    pub fn skip(&mut self, wanted: &Token) -> Result<bool> {
        let is_wanted = self.next == *wanted;
        if is_wanted {
            self.advance()?;
        }
        Ok(is_wanted)
    }

    fn rest(&self) -> &'a str {
        &self.text[self.position..]
    }

    fn take_prefix(&mut self, prefix: &str) -> bool {
        let is_there = self.rest().starts_with(prefix);
        if is_there {
            self.position += prefix.len();
        }
        is_there
    }

    fn take_while(&mut self, is_taken: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let len = rest.len() - rest.trim_start_matches(is_taken).len();
        self.position += len;
        &rest[..len]
    }

    fn take_char(&mut self) -> Option<char> {
        let c = self.rest().chars().next()?;
        self.position += c.len_utf8();
        Some(c)
    }

    fn take_line_end(&mut self) -> bool {
        self.take_prefix("\r\n") || self.take_prefix("\n") || self.take_prefix("\r")
    }

    fn skip_blanks(&mut self) {
        loop {
            self.take_while(char::is_whitespace);
            if self.take_prefix("#") {
                self.take_while(|c| c != '\n' && c != '\r');
            } else if !self.take_prefix("\\\n") && !self.take_prefix("\\\r") {
                return;
            }
        }
    }

    fn token(&mut self) -> Result<Token<'a>, &'static str> {
        if self.rest().starts_with(|c: char| c.is_ascii_digit()) {
            let is_in_number = |c: char| c.is_ascii_alphanumeric() || "_.".contains(c);
            if self.take_while(is_in_number).ends_with(['e', 'E'])
                && (self.take_prefix("-") || self.take_prefix("+"))
            {
                self.take_while(is_in_number);
            }
            return number(&self.text[self.span()]);
        }
        let word = self.take_while(|c| c.is_alphanumeric() || c == '_');
        let quote = ["'''", "\"\"\"", "'", "\""].into_iter().find(|quote| self.take_prefix(quote));
        Ok(match (word, quote) {
            ("" | "u" | "U" | "b" | "B", Some(quote)) => Token::Text(self.string(quote, false)?),
            ("r" | "R", Some(quote)) => Token::Text(self.string(quote, true)?),
            (_, Some(_)) => return Err("a word runs into a string"),
            ("", None) if self.take_prefix(":=") => Token::Walrus,
            ("", None) => self.take_char().map_or(Token::End, Token::Symbol),
            (name, None) => Token::Name(name),
        })
    }

    /// The rest of a string that `quote` has opened.
    fn string(&mut self, quote: &str, is_raw: bool) -> Result<String, &'static str> {
        const NOT_CLOSED: &str = "the string is not closed";
        let mut text = String::new();
        while !self.take_prefix(quote) {
            if self.take_line_end() {
                if quote.len() == 1 {
                    return Err(NOT_CLOSED);
                }
                text.push('\n');
                continue;
            }
            match self.take_char().ok_or(NOT_CLOSED)? {
                '\\' if is_raw => text.extend(['\\', self.take_char().ok_or(NOT_CLOSED)?]),
                '\\' if self.take_line_end() => {}
                '\\' if quote == "\"" && self.take_prefix("/") => text.push('/'),
                '\\' => text.push(self.escaped_char()?),
                c => text.push(c),
            }
        }
        Ok(text)
    }

    /// JSON writes some characters as a UTF-16 pair. Half of one has no place in Rust's strings.
    fn escaped_char(&mut self) -> Result<char, &'static str> {
        let mut code = self.escape()?;
        if (0xD800..0xDC00).contains(&code)
            && self.rest().starts_with("\\u")
            && self.take_prefix("\\")
        {
            code = 0x10000 + ((code - 0xD800) << 10) + (self.escape()? & 0x3FF);
        }
        Ok(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER))
    }

    /// The code that a backslash starts. Before an unknown letter it stands for itself.
    fn escape(&mut self) -> Result<u32, &'static str> {
        let rest = self.rest();
        let octal_digits =
            rest.bytes().take(3).take_while(|byte| matches!(byte, b'0'..=b'7')).count();
        let (digits, radix) = match rest.bytes().next() {
            Some(b'0'..=b'7') => (0..octal_digits, 8),
            Some(b'x') => (1..3, 16),
            Some(b'u') => (1..5, 16),
            Some(b'U') => (1..9, 16),
            Some(b'N') => return Err("`\\N{..}` is not supported; write the character itself"),
            letter => {
                let known = br#"abfnrtv\'""#.iter().position(|known| Some(*known) == letter);
                self.position += usize::from(known.is_some());
                return Ok(known
                    .map_or(b'\\', |index| b"\x07\x08\x0c\n\r\t\x0b\\'\""[index])
                    .into());
            }
        };
        let code = rest
            .get(digits.clone())
            .filter(|digits| !digits.starts_with('+'))
            .and_then(|digits| u32::from_str_radix(digits, radix).ok())
            .filter(|code| *code <= char::MAX.into())
            .ok_or("the escape lacks its digits")?;
        self.position += digits.end;
        Ok(code)
    }
}

/// Python 2 prints a long integer as `3L`, and old `.npy` files have that in their shapes.
fn number(word: &str) -> Result<Token<'static>, &'static str> {
    let word = word.to_ascii_lowercase().replace('_', "");
    let word = word.strip_suffix('l').unwrap_or(&word);
    let (digits, radix) = match word.split_at_checked(2) {
        Some(("0x", digits)) => (digits, 16),
        Some(("0o", digits)) => (digits, 8),
        Some(("0b", digits)) => (digits, 2),
        _ => (word, 10),
    };
    match u64::from_str_radix(digits, radix) {
        Ok(1..) if word.starts_with('0') && radix == 10 => Err("a number cannot start with 0"),
        Ok(integer) => Ok(Token::Integer(integer.into())),
        Err(_) if word.parse::<f64>().is_ok() => Ok(Token::Fraction),
        Err(_) => Err("this is not a number"),
    }
}

impl fmt::Display for Token<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(_) => f.write_str("a name"),
            Self::Text(_) => f.write_str("a string"),
            Self::Integer(_) | Self::Fraction => f.write_str("a number"),
            Self::Walrus => f.write_str("`:=`"),
            Self::Symbol(symbol) => write!(f, "`{symbol}`"),
            Self::End => f.write_str("the end"),
        }
    }
}
