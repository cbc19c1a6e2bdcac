//! What a macro becomes. Each `MAX` in a chain doubles it, and clang would expand it all.

use std::collections::HashMap;

use clang::Entity;

/// The most tokens that a macro may become, if its value is to be known.
const MAX_TOKENS: usize = 1 << 14;

/// How many macros may lead to each other, to spare the stack.
const MAX_DEPTH: usize = 512;

#[derive(Default)]
pub(super) struct Expansions<'a> {
    pub definitions: HashMap<String, Entity<'a>>,
    known: HashMap<String, Growth>,
}

/// Upper bounds, for one use of a name.
#[derive(Clone, Copy)]
struct Growth {
    /// Without its arguments.
    tokens: usize,
    /// How often an argument is repeated.
    copies: usize,
    /// Whether it has statements, or parentheses that do not match.
    is_fragment: bool,
}

const PLAIN: Growth = Growth { tokens: 1, copies: 1, is_fragment: false };

impl Expansions<'_> {
    pub fn is_too_long(&mut self, name: &str) -> bool {
        self.growth(name, 0).tokens > MAX_TOKENS
    }

    /// Asking for the value of such a macro would swallow the questions after it.
    pub fn is_fragment(&mut self, name: &str) -> bool {
        self.growth(name, 0).is_fragment
    }

    fn growth(&mut self, name: &str, depth: usize) -> Growth {
        let Some(&definition) = self.definitions.get(name) else { return PLAIN };
        if let Some(known) = self.known.get(name) {
            return *known;
        }
        if depth > MAX_DEPTH {
            return Growth { tokens: usize::MAX, ..PLAIN };
        }
        // A macro is not expanded within itself.
        self.known.insert(name.to_owned(), PLAIN);

        let tokens = definition.get_range().map(|range| range.tokenize()).unwrap_or_default();
        let words = Vec::from_iter(tokens.iter().skip(1).map(|token| token.get_spelling()));
        let list_end = words.iter().position(|word| word == ")");
        let (parameters, body) = match list_end {
            Some(end) if definition.is_function_like_macro() => (&words[1..end], &words[end + 1..]),
            _ => (&[][..], &words[..]),
        };

        let (mut tokens, mut uses) = (0_usize, HashMap::<&str, usize>::new());
        let (mut factors, mut last) = (Vec::new(), PLAIN);
        let count = |wanted: &str| body.iter().filter(|word| *word == wanted).count();
        let mut is_fragment = count("(") != count(")");
        for word in body {
            let factor: usize = factors.last().copied().unwrap_or(1);
            match word.as_str() {
                "(" => factors.push(factor.saturating_mul(last.copies)),
                ")" => drop(factors.pop()),
                "," => {}
                "{" | "}" | ";" => is_fragment = true,
                _ if parameters.contains(word) || word == "__VA_ARGS__" => {
                    let count = uses.entry(word).or_default();
                    *count = count.saturating_add(factor);
                }
                _ => {}
            }
            last = self.growth(word, depth + 1);
            tokens = tokens.saturating_add(factor.saturating_mul(last.tokens));
            is_fragment |= last.is_fragment;
        }

        let copies = uses.into_values().max().unwrap_or(last.copies);
        let growth = Growth { tokens, copies, is_fragment };
        self.known.insert(name.to_owned(), growth);
        growth
    }
}
