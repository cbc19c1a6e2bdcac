//! Where a program's code reads a member, as far as its tokens show.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::code::{
    Code, Word, after_group, assigned_value, declared_type, is_zeroed, operator_before, text_at,
};
use super::member_macros::{self, NamedMember};

/// One way in which the code reads a member of some name.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Access {
    pub object: Object,
    /// Whether the compiler surely sees it.
    pub is_certain: bool,
}

/// What stands before the `.` or `->`.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Object {
    /// A variable that its function declares with these types.
    Variable(BTreeSet<String>),
    /// A member of this name.
    Member(String),
    Unknown,
}

#[derive(Default)]
pub(super) struct Accesses {
    /// By the member's name.
    pub reads: HashMap<String, BTreeSet<Access>>,
    /// Whether it may read members whose names no token shows.
    pub may_read_any: bool,
}

/// What a pair of braces belongs to.
#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Record,
    /// A C++ class's function, which names its members with no `.` before them.
    Method,
    Other,
}

impl Accesses {
    pub fn of(code: &Code) -> Self {
        let mut accesses = Self { may_read_any: code.has_unread_parts, ..Self::default() };
        for words in &code.files {
            accesses.scan(code, words, true);
        }
        accesses.scan_macros(code);
        accesses
    }

    fn scan_macros(&mut self, code: &Code) {
        let definitions = || code.macros.values().flatten();
        let in_files = code.files.iter().flatten();
        let surely_used: HashSet<&str> = in_files
            .clone()
            .filter(|word| word.is_certain && code.macros.contains_key(word.text()))
            .map(Word::text)
            .collect();
        let everywhere = in_files.chain(definitions().flat_map(|found| &found.body));
        let used: HashSet<&str> =
            everywhere.map(Word::text).filter(|text| code.macros.contains_key(text)).collect();

        for name in &used {
            for definition in &code.macros[name] {
                self.scan(code, &definition.body, surely_used.contains(name));
            }
        }

        // As in `GET(s, padding)`.
        match member_macros::named_members(code, &used) {
            Some(members) => {
                for NamedMember { name, is_certain } in members {
                    self.add(name, Access { object: Object::Unknown, is_certain });
                }
            }
            None => self.may_read_any = true,
        }

        // As in `s->PAD`, after `#define PAD padding`.
        let mut aliases =
            Vec::from_iter(used.into_iter().filter(|name| self.reads.contains_key(*name)));
        while let Some(alias) = aliases.pop() {
            for word in code.macros[alias].iter().flat_map(|found| &found.body) {
                if code.macros.contains_key(word.text()) && !self.reads.contains_key(word.text()) {
                    aliases.push(word.text());
                }
                self.may_read_any |= word.text() == "#";
                self.add_possible(word);
            }
        }
    }

    fn scan(&mut self, code: &Code, words: &[Word], is_used: bool) {
        let mut variables: HashMap<&str, BTreeSet<String>> = HashMap::new();
        let mut scopes: Vec<Scope> = Vec::new();
        let mut head_start = 0;
        // Before these, words are the arguments of a macro, of one that may not read them, or of `sizeof`.
        let (mut macro_end, mut doubt_end, mut sizeof_end) = (0, 0, 0);

        for (index, word) in words.iter().enumerate() {
            if text_at(words, index + 1) == "(" {
                match code.macros.get(word.text()) {
                    Some(definitions) if index >= doubt_end => {
                        let end = after_group(words, index + 1);
                        macro_end = macro_end.max(end);
                        if !matches!(&definitions[..], [only] if only.evaluates_its_arguments()) {
                            doubt_end = end;
                        }
                    }
                    None if word.text() == "sizeof" && index >= sizeof_end => {
                        sizeof_end = after_group(words, index + 1)
                    }
                    _ => {}
                }
            }

            match word.text() {
                // A structured binding reads members without their names.
                "auto" if [1, 2, 3].iter().any(|steps| text_at(words, index + steps) == "[") => {
                    self.may_read_any = true
                }
                "{" => scopes.push(scope_after(&words[head_start..index], scopes.last().copied())),
                "}" => {
                    scopes.pop();
                    if scopes.is_empty() {
                        variables.clear();
                    }
                }
                _ if !word.token.is_word() => {}
                name => match operator_before(words, index) {
                    Some(_) if index < sizeof_end || is_zeroed(words, index) => {}
                    Some(operator) => {
                        let object = object_before(words, operator, &variables);
                        let is_certain = is_used
                            && word.is_certain
                            && index >= doubt_end
                            && assigned_value(words, index).is_none();
                        self.add(name, Access { object, is_certain });
                    }
                    // As in a method, or in `&S::padding`.
                    None if scopes.last() == Some(&Scope::Method)
                        || text_at(words, index.wrapping_sub(4)) == "&"
                            && text_at(words, index - 1) == ":" =>
                    {
                        self.add_possible(word);
                    }
                    None => match declared_type(words, index) {
                        Some(ty) => drop(variables.entry(name).or_default().insert(ty)),
                        // It may be declared anew here, with a type that is not in sight.
                        None if index < macro_end || follows_comma(words, index) => {
                            variables.entry(name).or_default().insert(UNKNOWN_TYPE.to_owned());
                        }
                        None => {}
                    },
                },
            }
            if matches!(word.text(), ";" | "{" | "}") {
                head_start = index + 1;
            }
        }
    }

    fn add_possible(&mut self, word: &Word) {
        if word.token.is_word() {
            self.add(word.text(), Access { object: Object::Unknown, is_certain: false });
        }
    }

    fn add(&mut self, member: &str, access: Access) {
        self.reads.entry(member.to_owned()).or_default().insert(access);
    }
}

const UNKNOWN_TYPE: &str = "?";

/// As a second declarator does, in `S a, *b`.
fn follows_comma(words: &[Word], index: usize) -> bool {
    words[..index].iter().map(Word::text).rfind(|text| !["*", "&"].contains(text)) == Some(",")
}

/// What the brace after `head` opens.
fn scope_after(head: &[Word], around: Option<Scope>) -> Scope {
    let has = |wanted: &[&str]| head.iter().any(|word| wanted.contains(&word.text()));
    let is_function = match head.iter().position(|word| word.text() == "(") {
        Some(open) => {
            !text_at(head, open.wrapping_sub(1)).contains("align")
                && !text_at(head, open.wrapping_sub(1)).starts_with("__attribute")
                || has(&["__device__"])
        }
        None => false,
    };
    let is_qualified =
        head.windows(3).any(|words| words[0].text() == ":" && words[2].text() == "(");

    match around {
        Some(Scope::Method) => Scope::Method,
        _ if !is_function && has(&["struct", "union", "class", "enum"]) => Scope::Record,
        Some(Scope::Record) => Scope::Method,
        _ if is_qualified && has(&["__device__"]) => Scope::Method,
        _ => Scope::Other,
    }
}

fn object_before(
    words: &[Word],
    operator: usize,
    variables: &HashMap<&str, BTreeSet<String>>,
) -> Object {
    let mut depth = 0_usize;
    let mut within_statement =
        words[..operator].iter().enumerate().rev().take_while(|(_, word)| word.text() != ";");
    let before_subscripts = within_statement.find(|(_, word)| {
        let is_outside = depth == 0 && word.text() != "]";
        depth = (depth + usize::from(word.text() == "]"))
            .saturating_sub(usize::from(word.text() == "["));
        is_outside
    });

    match before_subscripts {
        Some((index, word)) if word.token.is_word() && operator_before(words, index).is_some() => {
            Object::Member(word.text().to_owned())
        }
        Some((_, word)) => {
            variables.get(word.text()).cloned().map_or(Object::Unknown, Object::Variable)
        }
        None => Object::Unknown,
    }
}
