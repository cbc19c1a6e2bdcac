//! The questions about a set of types, and the rounds in which they are answered.
//!
//! Our own declarations take one round. A user's header can take more: C has no way to ask whether
//! a member exists, so a question that does not compile is asked again under its next spelling,
//! and is missing when none is left.

use std::collections::HashMap;

use super::blamed;
use super::query::{Answer, Query};
use crate::error::{Result, error};
use crate::layout::{Layout, Shape};
use crate::types::{ByteOrder, RecordKind, c_name};

/// Stops a header whose inner types differ at every use from unfolding without end.
const MAX_QUESTIONS: usize = 4 << 20;

/// How much is asked about each member.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Detail {
    /// Its place and size. We wrote the declaration, and know the rest.
    Places,
    /// Also whether it exists, and what it is. `doubles` says whether that word compiles.
    Kinds { doubles: bool },
}

/// A type to look for.
pub(crate) struct Subject {
    /// What C may call it, the likeliest first.
    pub spellings: Vec<String>,
    pub expected: Layout,
}

impl Subject {
    /// A type in a user's header: `S` or `struct S`, by our rule for names or as it is.
    pub fn in_header(name: &str, expected: Layout) -> Self {
        let tags: &[&str] = match expected.shape() {
            Shape::Record(..) => &["", "struct ", "union "],
            Shape::Enum(..) => &["", "enum "],
            _ => &[""],
        };
        let names = spellings(name, c_name::global);
        Self {
            spellings: names
                .iter()
                .flat_map(|name| tags.iter().map(move |tag| format!("{tag}{name}")))
                .collect(),
            expected,
        }
    }
}

pub(crate) struct LayoutProbe {
    pub(super) detail: Detail,
    pub(super) questions: Vec<Question>,
    pub(super) roots: Vec<usize>,
    /// The questions about each enum's constants, by its layout.
    pub(super) constants: HashMap<usize, Vec<usize>>,
    pub(super) byte_order: ByteOrder,
    /// The question in which each record was opened first, by its layout.
    first_uses: HashMap<usize, usize>,
}

/// A question comes after its parent and its twin.
pub(super) struct Question {
    pub about: About,
    pub expected: Layout,
    /// The current spelling is the first.
    pub spellings: Vec<String>,
    pub state: State,
    /// One for each named member of `expected`.
    pub members: Vec<usize>,
    pub element: Option<usize>,
    /// An earlier use of the same record, whose members stand for this one's.
    pub twin: Option<usize>,
}

#[derive(Clone, Copy)]
pub(super) enum About {
    Type,
    MemberOf(usize),
    ElementOf(usize),
    Constant,
}

#[derive(Clone, Copy)]
pub(super) enum State {
    Open,
    Missing,
    Answered(Answer),
}

impl Question {
    pub fn parent(&self) -> Option<usize> {
        match self.about {
            About::MemberOf(parent) | About::ElementOf(parent) => Some(parent),
            About::Type | About::Constant => None,
        }
    }

    pub fn answer(&self) -> Option<Answer> {
        match self.state {
            State::Answered(answer) => Some(answer),
            State::Open | State::Missing => None,
        }
    }

    pub fn spelling(&self) -> &str {
        self.spellings.first().map_or("", String::as_str)
    }
}

impl LayoutProbe {
    pub fn new(subjects: Vec<Subject>, detail: Detail) -> Self {
        let mut probe = Self {
            detail,
            questions: Vec::new(),
            roots: Vec::new(),
            constants: HashMap::new(),
            byte_order: ByteOrder::Little,
            first_uses: HashMap::new(),
        };
        probe.roots = subjects
            .into_iter()
            .map(|subject| probe.ask(About::Type, subject.expected, subject.spellings))
            .collect();
        probe
    }

    /// The next program to run, whose table takes at most `max_bytes`, or `None` when all is known.
    pub fn next_query(&mut self, max_bytes: usize) -> Result<Option<Query>> {
        let mut index = 0;
        while index < self.questions.len() {
            self.follow_up(index);
            index += 1;
            if index > MAX_QUESTIONS {
                return Err(error!(
                    Unsupported,
                    "the types have over {MAX_QUESTIONS} members to measure"
                )
                .help("check fewer at a time"));
            }
        }
        let open = (0..self.questions.len())
            .filter(|&index| matches!(self.questions[index].state, State::Open));
        let asked: Vec<usize> = open.take(Query::capacity(max_bytes)).collect();
        Ok((!asked.is_empty()).then(|| Query::new(self, asked)))
    }

    /// Takes in the table that the query's kernel wrote.
    pub fn accept(&mut self, query: &Query, table: &[u8]) -> Result<()> {
        let (byte_order, answers) = query.decode(table)?;
        self.byte_order = byte_order;
        for (&index, answer) in query.asked.iter().zip(answers) {
            self.questions[index].state = State::Answered(answer);
        }
        Ok(())
    }

    /// Takes in the log of a query that did not compile. False means that it blames no question.
    pub fn reject(&mut self, query: &Query, log: &str) -> bool {
        let mut failed = blamed(log);
        let mut has_learnt = false;
        for &index in &query.asked {
            let question = &mut self.questions[index];
            // An error that follows from another says nothing about this question.
            if question
                .parent()
                .into_iter()
                .chain(question.twin)
                .any(|earlier| failed.contains(&earlier))
            {
                failed.insert(index);
            } else if failed.contains(&index) {
                has_learnt = true;
                if question.spellings.len() > 1 {
                    question.spellings.remove(0);
                } else {
                    question.state = State::Missing;
                }
            }
        }
        has_learnt
    }

    fn ask(&mut self, about: About, expected: Layout, spellings: Vec<String>) -> usize {
        let index = self.questions.len();
        let is_record = matches!(expected.shape(), Shape::Record(..));
        let twin = is_record
            .then(|| *self.first_uses.entry(expected.identity()).or_insert(index))
            .filter(|first| *first != index);
        self.questions.push(Question {
            about,
            expected,
            spellings,
            state: State::Open,
            members: Vec::new(),
            element: None,
            twin,
        });
        if twin.is_none() && !matches!(about, About::Constant) {
            self.open(index);
        }
        index
    }

    /// Asks about the parts of what `index` is expected to be.
    fn open(&mut self, index: usize) {
        let expected = self.questions[index].expected.clone();
        match expected.shape() {
            Shape::Array(element, _) => self.ask_for_element(index, element.clone()),
            Shape::Record(_, kind, _) => {
                for member in expected.named_members() {
                    let spellings = match (kind, member.label()) {
                        (RecordKind::Complex, "re") => {
                            ["re", "real", "x"].map(str::to_owned).to_vec()
                        }
                        (RecordKind::Complex, _) => ["im", "imag", "y"].map(str::to_owned).to_vec(),
                        (_, name) => spellings(name, c_name::member),
                    };
                    let question = self.ask(About::MemberOf(index), member.layout, spellings);
                    self.questions[index].members.push(question);
                }
            }
            Shape::Enum(_, definition)
                if self.detail != Detail::Places
                    && !self.constants.contains_key(&expected.identity()) =>
            {
                let ask = |(name, _): &(String, i128)| {
                    self.ask(About::Constant, expected.clone(), vec![c_name::global(name)])
                };
                let questions = definition.values.iter().map(ask).collect();
                self.constants.insert(expected.identity(), questions);
            }
            _ => {}
        }
    }

    fn ask_for_element(&mut self, index: usize, expected: Layout) {
        self.questions[index].element =
            Some(self.ask(About::ElementOf(index), expected, Vec::new()));
    }

    /// Draws what follows for one question from the answers so far.
    fn follow_up(&mut self, index: usize) {
        let question = &self.questions[index];
        let is_missing = |other: usize| matches!(self.questions[other].state, State::Missing);
        if question.parent().is_some_and(is_missing) {
            self.questions[index].state = State::Missing;
            return;
        }
        if self.detail == Detail::Places
            || is_missing(index)
            || matches!(question.about, About::Constant)
        {
            return;
        }
        let answer = question.answer();
        if let Some(twin) = question.twin {
            if is_missing(twin) || answer.is_some_and(|answer| !answer.is_as_twin) {
                self.questions[index].twin = None;
                self.open(index);
            }
            return;
        }
        // What is no number and has none of the expected parts may be an array.
        let is_part =
            |answer: Answer| answer.is_element || !matches!(question.about, About::ElementOf(_));
        let is_unknown = answer.is_some_and(|answer| answer.number.is_none() && is_part(answer));
        if is_unknown
            && question.element.is_none()
            && question.members.iter().all(|&member| is_missing(member))
        {
            self.ask_for_element(index, question.expected.clone());
        }
    }
}

/// A name by our rule, and then as the user's own header may have it.
fn spellings(name: &str, rule: fn(&str) -> String) -> Vec<String> {
    let ours = rule(name);
    let theirs = (ours != name && c_name::is_one_word(name)).then(|| name.to_owned());
    std::iter::once(ours).chain(theirs).collect()
}
