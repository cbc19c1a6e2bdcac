//! Macros that read a member which one of their arguments names, as `#define GET(s, name) s->name` does.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::code::{Code, Definition, MAX_EXPANSIONS, Word, is_zeroed, operator_before, text_at};

pub(super) struct NamedMember<'a> {
    pub name: &'a str,
    /// Whether the compiler surely sees it read.
    pub is_certain: bool,
}

/// By a macro's name, the positions of its parameters that name a member.
type Getters<'a> = HashMap<&'a str, BTreeSet<usize>>;

/// The members that the code names to the macros that are `used`. `None` if no token shows some name.
pub(super) fn named_members<'a>(
    code: &Code<'a>,
    used: &HashSet<&'a str>,
) -> Option<Vec<NamedMember<'a>>> {
    let getters = getters(code, used)?;
    let mut members = Vec::new();
    if getters.is_empty() {
        return Some(members);
    }

    for words in &code.files {
        for (getter, word) in arguments_that_name(words, &getters)? {
            let is_plain = matches!(&code.macros[getter][..], [only] if only.body.iter().all(|word| word.is_certain));
            members
                .push(NamedMember { name: word.text(), is_certain: is_plain && word.is_certain });
        }
    }

    for definition in used.iter().flat_map(|name| &code.macros[name]) {
        for (_, word) in arguments_that_name(&definition.body, &getters)? {
            members.push(NamedMember { name: word.text(), is_certain: false });
        }
    }
    Some(members)
}

/// Those that read a parameter as a member, and those that pass one on to such a macro.
fn getters<'a>(code: &Code<'a>, used: &HashSet<&'a str>) -> Option<Getters<'a>> {
    let mut getters = Getters::new();
    for _ in 0..MAX_EXPANSIONS {
        let mut found = Getters::new();
        for name in used {
            for definition in &code.macros[name] {
                for position in member_parameters(definition, &getters)? {
                    found.entry(name).or_default().insert(position);
                }
            }
        }

        if found == getters {
            return Some(getters);
        }
        getters = found;
    }
    None
}

fn member_parameters(
    Definition { parameters, body }: &Definition,
    getters: &Getters,
) -> Option<Vec<usize>> {
    let mut names = Vec::from_iter(
        arguments_that_name(body, getters)?.into_iter().map(|(_, word)| word.text()),
    );
    for (index, word) in body.iter().enumerate() {
        if operator_before(body, index).is_none() {
            continue;
        }
        if text_at(body, index + 1) == "#" || word.text() == "__VA_ARGS__" {
            return None;
        }
        if !is_zeroed(body, index) {
            names.push(word.text());
        }
    }

    let parameters = parameters.iter().flatten().enumerate();
    Some(
        parameters.filter(|(_, name)| names.contains(name)).map(|(position, _)| position).collect(),
    )
}

/// Each getter that `words` call, with the argument that it takes for a member's name.
fn arguments_that_name<'a>(
    words: &[Word<'a>],
    getters: &Getters,
) -> Option<Vec<(&'a str, Word<'a>)>> {
    let mut found = Vec::new();
    for (index, word) in words.iter().enumerate() {
        let Some(positions) = getters.get(word.text()) else { continue };

        let arguments = arguments(&words[index + 1..])?;
        for position in positions {
            let argument = arguments.get(*position)?;
            // A name may be pasted together, or be what another macro makes of its own arguments.
            if argument.iter().any(|word| ["#", "(", "__VA_ARGS__"].contains(&word.text())) {
                return None;
            }
            found.extend(argument.first().map(|name| (word.text(), *name)));
        }
    }
    Some(found)
}

/// `None` unless `words` start with a list in brackets.
fn arguments<'w, 'a>(words: &'w [Word<'a>]) -> Option<Vec<&'w [Word<'a>]>> {
    const MAX_WORDS: usize = 1024;

    let mut arguments = Vec::new();
    let mut start = 1;
    let mut depth = 0;
    for (index, word) in words.iter().enumerate().take(MAX_WORDS) {
        match (word.text(), depth) {
            ("(", _) => depth += 1,
            (_, 0) => break,
            (",", 1) => {
                arguments.push(&words[start..index]);
                start = index + 1;
            }
            (")", 1) => {
                arguments.push(&words[start..index]);
                return Some(arguments);
            }
            (")", _) => depth -= 1,
            _ => {}
        }
    }
    None
}
