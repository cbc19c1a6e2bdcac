//! The questions about a set of types, and the rounds in which they are answered.
//!
//! Our own declarations take one round, and so does a faithful header. C has no way to ask whether
//! a member exists, so a question that does not compile is asked again under its next spelling, and
//! is missing when none is left.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::constants::Constants;
use super::query::Query;
use super::question::{About, Answer, Class, Detail, Question, State};
use super::spellings;
use crate::error::{Result, error};
use crate::model::layout::{Layout, Member, Shape, names};
use crate::model::types::{ByteOrder, Enum, Scalar, Target};
use crate::source::{Outline, Sketch, SketchMember};

/// Stops a header whose inner types differ at every use from unfolding without end.
const MAX_QUESTIONS: usize = 4 << 20;

/// Asking which of all numbers a member is takes the compiler long, and a further round takes it
/// about as long as this many such questions.
const THOROUGH_QUESTIONS: usize = 256;

/// A type to look for.
pub(crate) struct Subject {
    /// What C may call it, the likeliest first.
    pub spellings: Vec<String>,
    pub expected: Layout,
    /// Its members, if they are known better than the outline knows them.
    pub sketch: Option<SketchMember>,
}

impl Subject {
    /// A type in a user's header.
    pub fn in_header(name: &str, expected: Layout, outline: &Outline, target: Target) -> Self {
        Self::spelled(spellings::of_type(name, &expected, outline, target), expected)
    }

    /// A type of which nothing is expected. A number stands for it until the probe finds its members.
    pub fn unknown(spelling: &str) -> Result<Self> {
        Ok(Self::spelled(vec![spelling.to_owned()], Layout::predicted(&Scalar::UChar.into())?))
    }

    pub fn spelled(spellings: Vec<String>, expected: Layout) -> Self {
        Self { spellings, expected, sketch: None }
    }
}

pub(crate) struct LayoutProbe<'a> {
    pub(super) target: Target,
    pub(super) detail: Detail,
    pub(super) questions: Vec<Question>,
    pub(super) roots: Vec<usize>,
    /// Each set of constants, with the question about each.
    pub(super) constants: Vec<(Constants, Vec<usize>)>,
    /// Its index among those, by the addresses of an enum's layout and of the constants that the text shows.
    known_constants: HashMap<[usize; 2], usize>,
    pub(super) byte_order: ByteOrder,
    pub(super) outline: &'a Outline,
    /// The question in which each record was opened first, by the address of its layout or sketch.
    first_uses: HashMap<usize, usize>,
}

impl<'a> LayoutProbe<'a> {
    pub fn new(target: Target, detail: Detail, outline: &'a Outline) -> Self {
        Self {
            target,
            detail,
            questions: Vec::new(),
            roots: Vec::new(),
            constants: Vec::new(),
            known_constants: HashMap::new(),
            byte_order: ByteOrder::Little,
            outline,
            first_uses: HashMap::new(),
        }
    }

    pub fn add_type(&mut self, Subject { spellings, expected, sketch }: Subject) {
        let guessed = spellings.first().and_then(|first| self.outline.declared(first));
        let sketch = match (sketch, guessed) {
            (Some(known), Some(guessed)) => Some(known.with_guesses(guessed)),
            (known, _) => known.or_else(|| guessed.cloned()),
        };
        let root = self.ask(Question::new(About::Type, spellings), Some(expected), sketch);
        self.roots.push(root);
    }

    pub fn add_expression(&mut self, expression: String) {
        let root = self.push(Question::new(About::Constant(None), vec![expression]));
        self.roots.push(root);
    }

    /// The value of each expression that compiled.
    pub fn values(&self) -> Vec<Option<i128>> {
        self.roots.iter().map(|&root| Some(self.questions[root].answer()?.constant())).collect()
    }

    /// The next program to run, whose table takes at most `max_bytes`, or `None` when all is known.
    pub(super) fn next_query(&mut self, max_bytes: usize) -> Result<Option<Query>> {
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
        Ok((!asked.is_empty())
            .then(|| Query::new(self.target, self.detail, &self.questions, asked)))
    }

    /// Takes in the table that the query's kernel wrote.
    pub(super) fn accept(&mut self, query: &Query, table: &[u8]) -> Result<()> {
        let (byte_order, answers) = query.decode(table)?;
        self.byte_order = byte_order;
        for (&index, answer) in query.asked.iter().zip(answers) {
            self.questions[index].state = State::Answered(answer);
        }
        Ok(())
    }

    /// Takes in the log of a query that did not compile. False means that it blames no question.
    pub(super) fn reject(&mut self, query: &Query, log: &str) -> bool {
        let (bad_typedefs, bad_rows) = Query::blamed(log);
        let mut failed: HashSet<usize> = &bad_typedefs | &bad_rows;
        let mut has_learnt = false;
        for &index in &query.asked {
            let question = &mut self.questions[index];
            // An error that follows from another says nothing about this question.
            if question
                .parent()
                .into_iter()
                .chain(question.first_use)
                .any(|earlier| failed.contains(&earlier))
            {
                failed.insert(index);
                continue;
            }
            if !failed.contains(&index) {
                continue;
            }
            has_learnt = true;
            question.is_unsized = matches!(question.about, About::MemberOf(_))
                && question.may_be_array()
                && !question.is_unsized
                && !bad_typedefs.contains(&index);
            match question.spellings.len() {
                _ if question.is_unsized => {}
                0 | 1 => question.state = State::Missing,
                _ => drop(question.spellings.remove(0)),
            }
        }
        has_learnt
    }

    fn push(&mut self, question: Question) -> usize {
        self.questions.push(question);
        self.questions.len() - 1
    }

    /// Adds `question`, and those about the parts that either side says it has.
    fn ask(
        &mut self,
        question: Question,
        expected: Option<Layout>,
        sketch: Option<SketchMember>,
    ) -> usize {
        let index = self.questions.len();
        let record = match &expected {
            Some(layout) => matches!(layout.shape(), Shape::Record(..)).then(|| layout.identity()),
            None => sketched_record(sketch.as_ref()).map(|record| Arc::as_ptr(&record).addr()),
        };
        let first_use = record
            .map(|record| *self.first_uses.entry(record).or_insert(index))
            .filter(|first| *first != index);
        let is_thorough = index < THOROUGH_QUESTIONS || expected.is_none();
        self.push(Question { expected, sketch, first_use, is_thorough, ..question });
        if first_use.is_none() {
            self.open(index);
        }
        index
    }

    fn open(&mut self, index: usize) {
        let Some(expected) = self.questions[index].expected.clone() else {
            if self.questions[index].may_be_array() {
                return self.ask_for_element(index, None);
            }
            return self.ask_for_members(index);
        };
        match expected.shape() {
            Shape::Array(element, _) => self.ask_for_element(index, Some(element.clone())),
            Shape::Record(..) => self.ask_for_members(index),
            Shape::Enum(_, definition) if self.detail != Detail::Places => {
                self.ask_for_constants(index, &expected, definition);
            }
            _ => {}
        }
    }

    fn ask_for_members(&mut self, index: usize) {
        let expected = self.questions[index].expected.clone();
        let sketch = sketched_record(self.questions[index].sketch.as_ref());
        let sketched = sketch.as_ref().map_or(&[][..], |sketch| &sketch.members);
        let mut unclaimed: HashMap<&str, &SketchMember> =
            sketched.iter().map(|member| (member.name.as_str(), member)).collect();
        let outline = self.outline;
        let about =
            |names| Question::new(About::MemberOf(index), spellings::around_macros(names, outline));
        if let Some(Shape::Record(_, kind, _)) = expected.as_ref().map(Layout::shape) {
            let members = Vec::from_iter(expected.iter().flat_map(Layout::named_members));
            let labels: HashSet<&str> = members.iter().map(Member::label).collect();
            let others = sketched
                .iter()
                .map(|member| member.name.as_str())
                .filter(|name| !labels.contains(name));
            let mut in_other_styles: HashMap<String, &str> =
                others.map(|name| (names::of_member(name), name)).collect();

            for member in &members {
                let mut names =
                    spellings::of_member(member.label(), *kind, sketch.as_deref(), self.target);
                if !unclaimed.contains_key(names[0].as_str())
                    && let Some(name) = in_other_styles.remove(&names::of_member(member.label()))
                {
                    names.insert(0, name.to_owned());
                }
                let own = names.first().and_then(|name| unclaimed.remove(name.as_str()));
                let question = self.ask(about(names), Some(member.layout.clone()), own.cloned());
                self.questions[index].members.push(question);
            }
        }
        for member in sketched.iter().filter(|member| unclaimed.contains_key(member.name.as_str()))
        {
            let question = self.ask(about(vec![member.name.clone()]), None, Some(member.clone()));
            self.questions[index].extras.push(question);
        }
    }

    fn ask_for_element(&mut self, index: usize, expected: Option<Layout>) {
        let array = self.questions[index].sketch.clone();
        let sketch = array
            .map(|array| SketchMember { dimensions: array.dimensions.saturating_sub(1), ..array });
        let element =
            self.ask(Question::new(About::ElementOf(index), Vec::new()), expected, sketch);
        self.questions[index].element = Some(element);
    }

    fn ask_for_constants(&mut self, index: usize, expected: &Layout, definition: &Enum) {
        let place = self.questions[index].sketch.as_ref();
        let shown = place.and_then(|place| place.enumerators.as_ref());
        let key = [expected.identity(), shown.map_or(0, |names| Arc::as_ptr(names).addr())];

        if !self.known_constants.contains_key(&key) {
            let constants = Constants::find(expected, definition, place, self.outline, self.target);
            // They are missing if their scope is, and the header need not have the enum of loose ones.
            let has_scope =
                self.target == Target::Cuda && !matches!(constants, Constants::Loose(..));
            let scope = has_scope.then_some(index);
            let scope_name = scope.map(|scope| format!("cl_layout_t{scope}"));

            let mut questions = Vec::new();
            for spellings in constants.spellings(definition, scope_name.as_deref(), self.outline) {
                let state = if spellings.is_empty() { State::Missing } else { State::Open };
                questions.push(
                    self.push(Question {
                        state,
                        ..Question::new(About::Constant(scope), spellings)
                    }),
                );
            }
            self.known_constants.insert(key, self.constants.len());
            self.constants.push((constants, questions));
        }
        self.questions[index].constants = self.known_constants.get(&key).copied();
    }

    /// Draws what follows for one question from the answers so far.
    fn follow_up(&mut self, index: usize) {
        let question = &self.questions[index];
        if question.parent().is_some_and(|parent| self.questions[parent].is_missing()) {
            self.questions[index].state = State::Missing;
            return;
        }
        if self.detail == Detail::Places || question.is_missing() {
            return;
        }
        if let Some(first_use) = question.first_use {
            if self.questions[first_use].is_missing()
                || question.answer().is_some_and(|answer| !answer.is_as_first_use)
            {
                self.questions[index].first_use = None;
                self.open(index);
            }
        } else if self.is_unidentified(question) {
            self.identify(index);
        }
    }

    /// Whether the thing exists, but is no number and has none of the parts that were asked for.
    fn is_unidentified(&self, question: &Question) -> bool {
        let Some(answer) = question.answer() else { return false };
        let is_a_type = match question.about {
            About::Type | About::MemberOf(_) => !question.is_unsized,
            About::ElementOf(_) => answer.is_element,
            About::ClassOf(_) | About::Constant(_) => false,
        };
        let is_absent = |part: &usize| match self.questions[*part].state {
            State::Answered(answer) => question.element == Some(*part) && !answer.is_element,
            State::Missing => true,
            State::Open => false,
        };
        let mut parts = question.members.iter().chain(&question.extras).chain(&question.element);
        is_a_type && answer.number.is_none() && parts.all(is_absent)
    }

    /// Takes the next step towards what an unexpected thing is.
    fn identify(&mut self, index: usize) {
        let question = &mut self.questions[index];
        if !question.is_thorough {
            question.is_thorough = true;
            question.state = State::Open;
            return;
        }
        let Some(class) = question.class else {
            let atomics = spellings::of_atomics(question.answer().map_or(0, Answer::size));
            self.questions[index].class =
                Some(self.push(Question::new(About::ClassOf(index), atomics)));
            return;
        };
        let class = match self.questions[class].state {
            State::Open => return,
            State::Missing => Class::Unknown,
            State::Answered(answer) => answer.class(),
        };
        let question = &self.questions[index];
        match class {
            Class::Pointer | Class::Unknown if question.element.is_none() => {
                let element =
                    question.expected.as_ref().map(|layout| layout.dimensions().0.clone());
                self.ask_for_element(index, element);
            }
            Class::Struct | Class::Union
                if question.members.is_empty() && question.extras.is_empty() =>
            {
                self.ask_for_members(index);
            }
            _ => {}
        }
    }
}

/// The record that a member seems to be, unless it is an array of them.
pub(super) fn sketched_record(member: Option<&SketchMember>) -> Option<Arc<Sketch>> {
    member.filter(|member| member.dimensions == 0)?.record.clone()
}
