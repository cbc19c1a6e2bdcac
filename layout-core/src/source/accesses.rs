//! Where a program's code reads a member, as far as its tokens show.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::code::{Code, Definition, Word, after_group, declared_type, text_at};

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
            accesses.scan(words, true);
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

        let mut takes_member_names = false;
        for name in used {
            for definition in &code.macros[name] {
                self.scan(&definition.body, surely_used.contains(name));
                takes_member_names |= self.follow_parameters(definition);
            }
        }

        // As in `s->PAD`, after `#define PAD padding`.
        for (name, definitions) in &code.macros {
            if takes_member_names || self.reads.contains_key(*name) {
                definitions
                    .iter()
                    .flat_map(|found| &found.body)
                    .for_each(|word| self.add_possible(word));
            }
        }
        // As in `GET(s, padding)`.
        if takes_member_names {
            for pair in code.files.iter().flat_map(|words| words.windows(2)) {
                if matches!(pair[0].text(), "(" | ",") {
                    self.add_possible(&pair[1]);
                }
            }
        }
    }

    /// Whether the macro reads a member that one of its arguments names.
    fn follow_parameters(&mut self, Definition { parameters, body }: &Definition) -> bool {
        let mut takes_name = false;
        for index in (0..body.len()).filter(|&index| operator_before(body, index).is_some()) {
            self.may_read_any |= text_at(body, index + 1) == "#";
            takes_name |= parameters.iter().flatten().any(|name| *name == body[index].text());
        }
        takes_name
    }

    fn scan(&mut self, words: &[Word], is_used: bool) {
        let mut variables: HashMap<&str, BTreeSet<String>> = HashMap::new();
        let mut scopes: Vec<Scope> = Vec::new();
        let mut head_start = 0;

        for (index, word) in words.iter().enumerate() {
            match word.text() {
                "{" => scopes.push(scope_after(&words[head_start..index], scopes.last().copied())),
                "}" => {
                    scopes.pop();
                    if scopes.is_empty() {
                        variables.clear();
                    }
                }
                _ if !word.token.is_word() => {}
                name => match operator_before(words, index) {
                    Some(_) if is_assigned(words, index) => {}
                    Some(operator) => {
                        let object = object_before(words, operator, &variables);
                        self.add(name, Access { object, is_certain: is_used && word.is_certain });
                    }
                    None if scopes.last() == Some(&Scope::Method) => self.add_possible(word),
                    None => {
                        if let Some(ty) = declared_type(words, index) {
                            variables.entry(name).or_default().insert(ty);
                        }
                    }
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

/// Where the `.` or `->` starts that the word at `index` follows.
fn operator_before(words: &[Word], index: usize) -> Option<usize> {
    let before = |steps: usize| text_at(words, index.wrapping_sub(steps));
    match (before(2), before(1)) {
        ("-", ">") => Some(index - 2),
        // `1.f` is a number.
        (object, ".") if !object.starts_with(|c: char| c.is_ascii_digit()) => Some(index - 1),
        _ => None,
    }
}

/// Whether the member at `index`, or a part of it, is only given a value.
fn is_assigned(words: &[Word], index: usize) -> bool {
    let mut next = index + 1;
    loop {
        match text_at(words, next) {
            "[" => next = after_group(words, next),
            "." => next += 2,
            operator => return operator == "=" && text_at(words, next + 1) != "=",
        }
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
