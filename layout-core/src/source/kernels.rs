//! The kernels that a program's text shows, and the types that they take.

use std::collections::{BTreeSet, HashMap};

use super::code::{Code, Word, after_group, declared_type, text_at, type_ending_at};

const KERNEL: [&str; 3] = ["kernel", "__kernel", "__global__"];
const SHARED_WITH_HOST: [&str; 5] =
    ["global", "__global", "constant", "__constant", "__constant__"];
const LOCAL: [&str; 2] = ["local", "__local"];

/// The words of each parameter.
pub(crate) type Signature = Vec<Vec<String>>;

#[derive(Default)]
pub(super) struct Kernels {
    pub exist: bool,
    /// `None` for a kernel whose parameters depend on an `#if`, or on a macro that is not plain.
    pub signatures: HashMap<String, Option<Signature>>,
    /// The types of their parameters, and those that the code points to in global or constant memory.
    pub taken_types: BTreeSet<String>,
}

impl Kernels {
    pub fn of(code: &Code) -> Self {
        let mut kernels = Self::default();
        let mut meanings: HashMap<&str, [bool; 2]> = HashMap::new();
        let macros = code.macros.values().flatten().map(|definition| &definition.body);

        for (position, words) in code.files.iter().chain(macros).enumerate() {
            for (index, word) in words.iter().enumerate().filter(|(_, word)| word.token.is_word()) {
                let [is_kernel, is_shared] = *meanings.entry(word.text()).or_insert_with(|| {
                    [&KERNEL[..], &SHARED_WITH_HOST]
                        .map(|keywords| code.stands_for(word.text(), keywords))
                });

                if is_kernel {
                    let head = until(&words[index + 1..], &["{", ";"]);
                    kernels.add_types_of(head, code);
                    if position < code.files.len() {
                        kernels.add_signature(head, code);
                    }
                } else if is_shared {
                    kernels.add_pointee(
                        until(&words[index + 1..], &[",", ";", ")", "(", "=", "{"]),
                        word.text() == "__constant__",
                    );
                }
            }
        }
        kernels
    }

    fn add_types_of(&mut self, head: &[Word], code: &Code) {
        self.exist = true;

        let mut is_local = false;
        for (index, word) in head.iter().enumerate() {
            is_local = word.text() != "," && (is_local || code.stands_for(word.text(), &LOCAL));
            if !is_local {
                self.taken_types.extend(declared_type(head, index));
            }
        }
    }

    /// `words` follow an address space. In OpenCL, a variable in one is the program's own.
    fn add_pointee(&mut self, words: &[Word], is_set_by_host: bool) {
        let end = match words.iter().position(|word| word.text() == "*") {
            Some(star) => star,
            None if is_set_by_host => until(words, &["["]).len().saturating_sub(1),
            None => return,
        };
        let is_type =
            |word: &Word| word.token.is_word() && !matches!(word.text(), "const" | "volatile");
        if let Some(last) = words[..end].iter().rposition(is_type) {
            self.taken_types.insert(type_ending_at(words, last));
        }
    }

    fn add_signature(&mut self, head: &[Word], code: &Code) {
        let mut open = 0;
        let (name, list) = loop {
            let Some(skipped) = head[open..].iter().position(|word| word.text() == "(") else {
                return;
            };
            open += skipped;
            let (name, end) = (text_at(head, open.wrapping_sub(1)), after_group(head, open));
            if !name.starts_with("__attribute") && !code.macros.contains_key(name) {
                break (name, &head[open..end]);
            }
            open = end;
        };

        let has_directive =
            list.iter().any(|word| word.directives_before != list[0].directives_before);
        let signature = if has_directive {
            None
        } else {
            code.expanded(list).and_then(|words| parameters(&words))
        };
        let known = self.signatures.entry(name.to_owned()).or_insert_with(|| signature.clone());
        if *known != signature {
            *known = None;
        }
    }
}

/// The words before the first of `ends`.
fn until<'a, 'b>(words: &'b [Word<'a>], ends: &[&str]) -> &'b [Word<'a>] {
    /// No declaration is longer, so text that never ends one takes linear time.
    const MAX_WORDS: usize = 1 << 12;

    let within = words.iter().take(MAX_WORDS).take_while(|word| !ends.contains(&word.text()));
    &words[..within.count()]
}

/// `list` has its brackets.
fn parameters(list: &[&str]) -> Option<Signature> {
    match list {
        ["(", ")"] | ["(", "void", ")"] => Some(Vec::new()),
        ["(", words @ .., ")"] if !words.contains(&"(") => {
            let each = words.split(|word| *word == ",");
            Some(each.map(|words| words.iter().map(|word| (*word).to_owned()).collect()).collect())
        }
        _ => None,
    }
}
