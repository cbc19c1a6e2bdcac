//! One thing that the layout probe asks the compiler, and the answer.

use crate::model::layout::Layout;
use crate::model::types::Number;
use crate::source::SketchMember;

/// How much is asked about each member.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Detail {
    /// Its place and size. We wrote the declaration, and know the rest.
    Places,
    /// Also whether it exists, and what it is. `doubles` says whether that word compiles.
    Kinds { doubles: bool },
}

/// A question comes after its parent and its type's first use. Other questions are named by their indices.
pub(super) struct Question {
    pub about: About,
    /// What the host has here. A member that only the header seems to have has nothing.
    pub expected: Option<Layout>,
    /// What the header's text seems to have here.
    pub sketch: Option<SketchMember>,
    /// The current spelling is the first.
    pub spellings: Vec<String>,
    pub state: State,
    /// Whether it asks which of all numbers this is, and not only whether it is the expected one.
    pub is_thorough: bool,
    /// Whether it leaves out the size, which a flexible array does not have.
    pub is_unsized: bool,
    /// One for each named member of `expected`, or none.
    pub members: Vec<usize>,
    /// One for each further member of `sketch`.
    pub extras: Vec<usize>,
    pub element: Option<usize>,
    pub class: Option<usize>,
    /// For an expected enum, the index of the set of constants that were asked for.
    pub constants: Option<usize>,
    /// An earlier use of the same record, whose members stand for this one's.
    pub first_use: Option<usize>,
}

#[derive(Clone, Copy)]
pub(super) enum About {
    Type,
    MemberOf(usize),
    ElementOf(usize),
    /// What sort of type another question found, where that is no number.
    ClassOf(usize),
    /// The value of an integer expression. It may use the type that another question has found.
    Constant(Option<usize>),
}

#[derive(Clone, Copy)]
pub(super) enum State {
    Open,
    Missing,
    Answered(Answer),
}

#[derive(Clone, Copy)]
pub(super) struct Answer {
    /// The first three words of its row, whose meaning depends on the question.
    pub words: [u32; 3],
    pub number: Option<Number>,
    pub is_enum: bool,
    pub is_bfloat: bool,
    /// Whether the parent is a real array. A pointer or a vector takes `[0]` too.
    pub is_element: bool,
    pub is_as_first_use: bool,
}

/// The answer to [`About::ClassOf`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    Atomic(Number),
    LongLong {
        is_signed: bool,
    },
    /// An array decays to a pointer here.
    Pointer,
    Struct,
    Union,
    Unknown,
}

impl Question {
    pub fn new(about: About, spellings: Vec<String>) -> Self {
        Self {
            about,
            expected: None,
            sketch: None,
            spellings,
            state: State::Open,
            is_thorough: true,
            is_unsized: false,
            members: Vec::new(),
            extras: Vec::new(),
            element: None,
            class: None,
            constants: None,
            first_use: None,
        }
    }

    pub fn parent(&self) -> Option<usize> {
        match self.about {
            About::MemberOf(parent) | About::ElementOf(parent) | About::ClassOf(parent) => {
                Some(parent)
            }
            About::Constant(scope) => scope,
            About::Type => None,
        }
    }

    pub fn answer(&self) -> Option<Answer> {
        match self.state {
            State::Answered(answer) => Some(answer),
            State::Open | State::Missing => None,
        }
    }

    pub fn is_missing(&self) -> bool {
        matches!(self.state, State::Missing)
    }

    pub fn spelling(&self) -> &str {
        self.spellings.first().map_or("", String::as_str)
    }

    /// Whether either side takes it for an array.
    pub fn may_be_array(&self) -> bool {
        self.expected.as_ref().is_some_and(|layout| !layout.dimensions().1.is_empty())
            || self.sketch.as_ref().is_some_and(|sketch| sketch.dimensions > 0)
    }
}

impl Answer {
    pub fn size(self) -> usize {
        self.words[0] as usize
    }

    pub fn align(self) -> usize {
        self.words[1] as usize
    }

    pub fn offset(self) -> usize {
        self.words[2] as usize
    }

    pub fn constant(self) -> i128 {
        let [low, high, is_negative] = self.words.map(i128::from);
        (low | high << 32) - ((is_negative & 1) << 64)
    }

    /// The first word is from `__builtin_classify_type`, whose codes are GCC's.
    pub fn class(self) -> Class {
        match (self.number, self.words) {
            (Some(number), _) => Class::Atomic(number),
            (_, [_, 1, _]) => Class::LongLong { is_signed: true },
            (_, [_, _, 1]) => Class::LongLong { is_signed: false },
            (_, [5 | 14, ..]) => Class::Pointer,
            (_, [12, ..]) => Class::Struct,
            (_, [13, ..]) => Class::Union,
            _ => Class::Unknown,
        }
    }
}
