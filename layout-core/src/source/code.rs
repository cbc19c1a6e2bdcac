//! A program's tokens and macros, with how sure it is that the compiler sees each.

use std::collections::HashMap;

use super::lexer::{Item, Token, items};
use crate::model::types::c_name;

/// Macros are followed this far into each other.
pub(super) const MAX_EXPANSIONS: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct Word<'a> {
    pub token: Token<'a>,
    /// Whether no `#if` can leave it out.
    pub is_certain: bool,
    /// How many directives come before it in its file.
    pub directives_before: usize,
}

pub(super) struct Definition<'a> {
    /// `None` if the name has no brackets after it.
    pub parameters: Option<Vec<&'a str>>,
    pub body: Vec<Word<'a>>,
}

/// All but what stands within `#if 0`.
#[derive(Default)]
pub(super) struct Code<'a> {
    pub files: Vec<Vec<Word<'a>>>,
    pub macros: HashMap<&'a str, Vec<Definition<'a>>>,
    /// Whether a macro names an included file, or a function includes one.
    pub has_unread_parts: bool,
}

/// Whether a branch of an `#if` is compiled.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
enum Branch {
    Never,
    Perhaps,
    Always,
}

impl<'a> Code<'a> {
    pub fn of(texts: impl Iterator<Item = &'a str>) -> Self {
        let mut code = Self::default();
        for text in texts {
            code.add(&items(text));
        }
        code
    }

    /// Whether `word` is one of `keywords`, or a macro that has one in any of its definitions.
    pub fn stands_for(&self, word: &str, keywords: &[&str]) -> bool {
        let mut words = vec![word];
        for _ in 0..MAX_EXPANSIONS {
            if words.is_empty() || words.iter().any(|word| keywords.contains(word)) {
                break;
            }
            let definitions = words.iter().filter_map(|word| self.macros.get(word)).flatten();
            words = definitions.flat_map(|found| &found.body).map(Word::text).collect();
            words.sort_unstable();
            words.dedup();
        }
        words.iter().any(|word| keywords.contains(word))
    }

    /// What the compiler makes of `words`. `None` if a macro among them may mean several things.
    pub fn expanded(&self, words: &[Word<'a>]) -> Option<Vec<&'a str>> {
        const MAX_WORDS: usize = 1 << 14;

        let mut texts = Vec::from_iter(words.iter().map(Word::text));
        for _ in 0..MAX_EXPANSIONS {
            if !texts.iter().any(|text| self.macros.contains_key(text)) {
                return Some(texts);
            }
            for text in std::mem::take(&mut texts) {
                match self.macros.get(text).map(Vec::as_slice) {
                    None => texts.push(text),
                    Some([Definition { parameters: None, body }])
                        if texts.len() < MAX_WORDS && body.iter().all(|word| word.is_certain) =>
                    {
                        texts.extend(body.iter().map(Word::text));
                    }
                    Some(_) => return None,
                }
            }
        }
        None
    }

    fn add(&mut self, items: &[Item<'a>]) {
        let mut words = Vec::new();
        // For each open `#if`: its branch, and how sure it is that the text there is compiled.
        let mut open: Vec<(Branch, Branch)> = Vec::new();
        let mut directives_before = 0;
        let mut depth = 0_usize;

        for (index, item) in items.iter().enumerate() {
            let here = open.last().map_or(Branch::Always, |(_, here)| *here);
            let word = |token: &Token<'a>| Word {
                token: *token,
                is_certain: here == Branch::Always,
                directives_before,
            };
            let directive = match item {
                Item::Directive(tokens) => &tokens[1..],
                Item::Token(_) if here == Branch::Never => continue,
                Item::Token(token) => {
                    depth = (depth + usize::from(token.text == "{"))
                        .saturating_sub(usize::from(token.text == "}"));
                    words.push(word(token));
                    continue;
                }
            };

            let Some((keyword, arguments)) = directive.split_first() else { continue };
            match keyword.text {
                "if" | "ifdef" | "ifndef" => {
                    // Only a file's start can be an include guard.
                    let next = if words.is_empty() { items.get(index + 1) } else { None };
                    let branch = first_branch(keyword.text, arguments, next);
                    open.push((branch, branch.min(here)));
                }
                "else" | "elif" | "elifdef" | "elifndef" => {
                    let follows_dead = open.pop().is_some_and(|(last, _)| last == Branch::Never);
                    let branch = if follows_dead && keyword.text == "else" {
                        Branch::Always
                    } else {
                        Branch::Perhaps
                    };
                    let around = open.last().map_or(Branch::Always, |(_, around)| *around);
                    open.push((branch, branch.min(around)));
                }
                "endif" => drop(open.pop()),
                _ if here == Branch::Never => {}
                "define" => self.define(&Vec::from_iter(arguments.iter().map(word))),
                "include" => {
                    self.has_unread_parts |=
                        depth > 0 || arguments.first().is_some_and(|name| name.is_word());
                }
                _ => {}
            }
            directives_before += 1;
        }
        self.files.push(words);
    }

    fn define(&mut self, words: &[Word<'a>]) {
        let Some((name, rest)) = words.split_first() else { return };
        let is_function = rest
            .first()
            .is_some_and(|next| next.text() == "(" && next.token.start == name.token.span().end);

        let definition = match rest.iter().position(|word| word.text() == ")") {
            Some(close) if is_function => Definition {
                parameters: Some(
                    rest[..close]
                        .iter()
                        .filter(|word| word.token.is_word())
                        .map(Word::text)
                        .collect(),
                ),
                body: rest[close + 1..].to_vec(),
            },
            _ => Definition { parameters: None, body: rest.to_vec() },
        };
        self.macros.entry(name.text()).or_default().push(definition);
    }
}

fn first_branch(keyword: &str, condition: &[Token], next: Option<&Item>) -> Branch {
    match (keyword, condition, next) {
        ("if", [Token { text: "0", .. }], _) => Branch::Never,
        // An include guard.
        ("ifndef", [guard], Some(Item::Directive(next))) => match &next[..] {
            [_, Token { text: "define", .. }, defined] if defined.text == guard.text => {
                Branch::Always
            }
            _ => Branch::Perhaps,
        },
        _ => Branch::Perhaps,
    }
}

impl Definition<'_> {
    /// Whether it surely uses the value of each argument, as `MIN` does, and an empty `LOG` does not.
    pub fn evaluates_its_arguments(&self) -> bool {
        let has = |wanted: &str| self.body.iter().any(|word| word.text() == wanted);
        self.parameters.as_ref().is_some_and(|names| names.iter().all(|name| has(name)))
            && !["=", "#", "sizeof"].into_iter().any(has)
    }
}

impl<'a> Word<'a> {
    pub fn text(&self) -> &'a str {
        self.token.text
    }
}

/// The text of the word at `index`, and nothing past either end.
pub(super) fn text_at<'a>(words: &[Word<'a>], index: usize) -> &'a str {
    words.get(index).map_or("", Word::text)
}

/// The index after the bracket that closes the one at `open`.
pub(super) fn after_group(words: &[Word], open: usize) -> usize {
    let mut depth = 0_usize;
    for (index, word) in words.iter().enumerate().skip(open) {
        match word.text() {
            "(" | "[" => depth += 1,
            ")" | "]" if depth <= 1 => return index + 1,
            ")" | "]" => depth -= 1,
            // It was never closed.
            ";" => return index,
            _ => {}
        }
    }
    words.len()
}

/// The type whose last word is at `index`, with its tag's keyword or its namespaces.
pub(super) fn type_ending_at(words: &[Word], index: usize) -> String {
    let before = |start: usize, steps: usize| text_at(words, start.wrapping_sub(steps));
    if matches!(before(index, 1), "struct" | "union") {
        return format!("{} {}", before(index, 1), words[index].text());
    }

    let mut start = index;
    while start >= 3
        && before(start, 1) == ":"
        && before(start, 2) == ":"
        && words[start - 3].token.is_word()
    {
        start -= 3;
    }
    words[start..=index].iter().map(Word::text).collect()
}

/// If `words` declare a variable at `index`, its type.
pub(super) fn declared_type(words: &[Word], index: usize) -> Option<String> {
    const BETWEEN: [&str; 8] = [
        "*",
        "&",
        "const",
        "volatile",
        "restrict",
        "__restrict",
        "__restrict__",
        "__grid_constant__",
    ];

    let ends_here = matches!(text_at(words, index + 1), "," | ";" | "=" | ")" | "[");
    if !words[index].token.is_word() || !ends_here {
        return None;
    }
    let last = words[..index].iter().rposition(|word| !BETWEEN.contains(&word.text()))?;
    words[last].token.is_word().then(|| type_ending_at(words, last))
}

/// Where the `.` or `->` starts that the word at `index` follows.
pub(super) fn operator_before(words: &[Word], index: usize) -> Option<usize> {
    let before = |steps: usize| text_at(words, index.wrapping_sub(steps));
    match (before(2), before(1)) {
        ("-", ">") => Some(index - 2),
        // `1.f` is a number.
        (object, ".") if !object.starts_with(|c: char| c.is_ascii_digit()) => Some(index - 1),
        _ => None,
    }
}

/// If the member at `index`, or a part of it, is only given a value: where that value starts.
pub(super) fn assigned_value(words: &[Word], index: usize) -> Option<usize> {
    let mut next = index + 1;
    loop {
        match text_at(words, next) {
            "[" => next = after_group(words, next),
            "." => next += 2,
            "=" if text_at(words, next + 1) != "=" => return Some(next + 1),
            _ => return None,
        }
    }
}

/// Whether it is only cleared, as padding may be. Any other value is meant for the host.
pub(super) fn is_zeroed(words: &[Word], index: usize) -> bool {
    assigned_value(words, index).is_some_and(|start| is_zero(words[start..].iter().map(Word::text)))
}

/// Whether the expression that `words` start with is a literal 0, in any spelling or cast.
pub(crate) fn is_zero<'a>(words: impl Iterator<Item = &'a str>) -> bool {
    const MAX_WORDS: usize = 48;

    let (mut has_zero, mut depth) = (false, 0);
    for word in words.take(MAX_WORDS) {
        match word {
            ";" => break,
            ")" if depth == 0 => break,
            ")" => depth -= 1,
            "(" => depth += 1,
            _ => {}
        }

        let is_type = c_name::is_one_word(word) && c_name::member(word) != word;
        match word.strip_prefix('0') {
            Some(rest) if rest.chars().all(|c| "0.xXuUlLfF".contains(c)) => has_zero = true,
            _ if is_type || ["(", ")", "{", "}", ",", ".", "f"].contains(&word) => {}
            _ => return false,
        }
    }
    has_zero
}
