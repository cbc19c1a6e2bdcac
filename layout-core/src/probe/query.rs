//! One program's worth of questions, as source text and as the table that comes back.
//!
//! All numbers stand in one `constant` table that a kernel copies out: a store for each would take
//! some compilers minutes.

use std::collections::{BTreeSet, HashSet};

use super::layout_probe::{Detail, LayoutProbe};
use super::question::{About, Answer, Question};
use super::{blamed, marker};
use crate::error::{Result, error};
use crate::layout::Shape;
use crate::types::{ByteOrder, Number, Scalar};

pub(crate) const PROBE_KERNEL: &str = "cl_layout_probe";
pub(crate) const PROBE_TABLE: &str = "cl_layout_table";

/// Begins and ends the table. Its bytes also give the device's byte order away.
const MAGIC: u32 = 0x434c_4c31;
const WORDS_PER_ANSWER: usize = 4;

/// The low byte of an answer's last word says which number it is; these are the other bits.
const IS_ENUM: u32 = 1 << 8;
const IS_ELEMENT: u32 = 1 << 9;
const IS_AS_TWIN: u32 = 1 << 10;

pub(crate) struct Query {
    /// To follow the declarations.
    pub source: String,
    pub(super) asked: Vec<usize>,
}

impl Query {
    pub(super) fn capacity(max_bytes: usize) -> usize {
        (max_bytes.saturating_sub(1024) / (4 * WORDS_PER_ANSWER)).max(1)
    }

    pub(super) fn new(probe: &LayoutProbe, asked: Vec<usize>) -> Self {
        let mut needed = BTreeSet::new();
        let mut pending = asked.clone();
        while let Some(index) = pending.pop() {
            if needed.insert(index) {
                pending.extend(
                    probe.questions[index].parent().into_iter().chain(probe.questions[index].twin),
                );
            }
        }
        // A question's typedef has an even marker, and its row the next.
        let mark = |number: usize| {
            if probe.detail == Detail::Places { String::new() } else { marker(number) }
        };
        let mut source = "\n#line 1 \"cl-layout probe\"\n".to_owned();
        if let Detail::Kinds { doubles } = probe.detail {
            source += &number_macro(doubles);
        }
        let questions = &probe.questions;
        source.extend(
            needed.into_iter().map(|index| mark(2 * index) + &typedef(&questions[index], index)),
        );
        source += &format!("constant uint {PROBE_TABLE}[] = {{\n{MAGIC},\n");
        source.extend(
            asked
                .iter()
                .map(|&index| mark(2 * index + 1) + &row(&questions[index], index, probe.detail)),
        );
        let words = words_for(asked.len());
        source += &format!(
            "#line 1 \"cl-layout probe\"\n{MAGIC}}};\n\
             __kernel void {PROBE_KERNEL}(__global unsigned int *cl_layout_out) {{\n    \
                 unsigned int cl_layout_at = get_global_id(0);\n    \
                 if (cl_layout_at < {words}) cl_layout_out[cl_layout_at] = {PROBE_TABLE}[cl_layout_at];\n\
             }}\n"
        );
        Self { source, asked }
    }

    /// The questions whose typedefs a build log has errors in, and those whose rows it has.
    pub(super) fn blamed(log: &str) -> (HashSet<usize>, HashSet<usize>) {
        let markers = blamed(log);
        let questions = |parity| {
            markers.iter().filter(|marker| *marker % 2 == parity).map(|marker| marker / 2).collect()
        };
        (questions(0), questions(1))
    }

    /// The number of 32-bit words in the table.
    pub fn words(&self) -> usize {
        words_for(self.asked.len())
    }

    pub(super) fn decode(&self, table: &[u8]) -> Result<(ByteOrder, Vec<Answer>)> {
        let order = if table.starts_with(&MAGIC.to_be_bytes()) {
            ByteOrder::Big
        } else {
            ByteOrder::Little
        };
        let word = |bytes: &[u8; 4]| {
            if order == ByteOrder::Big {
                u32::from_be_bytes(*bytes)
            } else {
                u32::from_le_bytes(*bytes)
            }
        };
        let words: Vec<u32> = table.as_chunks().0.iter().map(word).collect();
        let rows = match &words[..] {
            [MAGIC, rows @ .., MAGIC] if words.len() == self.words() => rows,
            _ => {
                return Err(error!(Driver, "the probe kernel's answer is garbled")
                    .help("update the driver, or choose another device"));
            }
        };
        let numbers: Vec<Number> = numbers().collect();
        let answer = |&[first, second, third, bits]: &[u32; WORDS_PER_ANSWER]| Answer {
            words: [first, second, third],
            number: (bits as u8 as usize)
                .checked_sub(1)
                .and_then(|code| numbers.get(code))
                .map(|number| number.with_order(order)),
            is_enum: bits & IS_ENUM != 0,
            is_element: bits & IS_ELEMENT != 0,
            is_as_twin: bits & IS_AS_TWIN != 0,
        };
        Ok((order, rows.as_chunks().0.iter().map(answer).collect()))
    }
}

fn words_for(answers: usize) -> usize {
    answers * WORDS_PER_ANSWER + 2
}

/// Each question's type gets a name, through which its parts are asked about.
fn typedef(question: &Question, index: usize) -> String {
    let spelling = question.spelling();
    let ty = match question.about {
        About::Type => format!("global {spelling}"),
        About::MemberOf(parent) => format!("__typeof__(((cl_layout_t{parent} *)0)->{spelling})"),
        About::ElementOf(parent) => format!("__typeof__((*(cl_layout_t{parent} *)0)[0])"),
        About::ClassOf(_) | About::Constant => return String::new(),
    };
    format!("typedef {ty} cl_layout_t{index};\n")
}

fn row(question: &Question, index: usize, detail: Detail) -> String {
    let name = format!("cl_layout_t{index}");
    let spelling = question.spelling();
    let offset = match question.about {
        About::Constant => {
            // Only an integer takes `|`.
            let value = format!("(({spelling}) | 0)");
            return format!("(uint){value}, (uint)((ulong){value} >> 32), {value} < 0, 0,\n");
        }
        About::ClassOf(parent) => {
            return class_row(&format!("cl_layout_t{parent}"), spelling);
        }
        About::MemberOf(parent) => format!("__builtin_offsetof(cl_layout_t{parent}, {spelling})"),
        // An empty macro would pass for `int` in the typedef, but not here.
        About::Type => format!("0 * sizeof({spelling})"),
        About::ElementOf(_) => "0".to_owned(),
    };
    if detail == Detail::Places {
        return format!("sizeof({name}), __alignof__({name}), {offset}, 0,\n");
    }
    if question.is_unsized {
        return format!("0, 1, {offset}, 0,\n");
    }
    let mut bits = number_code(question, &name);
    if let About::ElementOf(parent) = question.about {
        bits += &format!(
            " | {IS_ELEMENT} * {}",
            is_same(&format!("cl_layout_t{parent}"), &format!("{name}[]"))
        );
    }
    if let Some(twin) = question.twin {
        bits += &format!(" | {IS_AS_TWIN} * {}", is_same(&format!("cl_layout_t{twin}"), &name));
    }
    format!(
        "sizeof({name}) > 0xffffffffu ? 0xffffffffu : sizeof({name}), __alignof__({name}), {offset}, {bits},\n"
    )
}

/// `atomics` names the numbers whose atomic types `ty` is compared with.
fn class_row(ty: &str, atomics: &str) -> String {
    let [signed, unsigned] = ["long long", "unsigned long long"].map(|other| is_same(ty, other));
    let mut code_of_atomic = "0".to_owned();
    for (code, number) in (1..).zip(numbers()) {
        if atomics.split(' ').any(|name| name == number.to_string()) {
            code_of_atomic += &format!(" | {code} * {}", is_same(ty, &format!("atomic_{number}")));
        }
    }
    format!("__builtin_classify_type(*({ty} *)0), {signed}, {unsigned}, {code_of_atomic},\n")
}

/// An expression for the code of the number that the type `name` is.
fn number_code(question: &Question, name: &str) -> String {
    let thorough = || format!("CL_LAYOUT_NUMBER({name})");
    match question.expected.as_ref().filter(|_| !question.is_thorough).map(|layout| layout.shape())
    {
        Some(Shape::Record(..) | Shape::Array(..)) => "0".to_owned(),
        Some(Shape::Number(expected)) => (1..)
            .zip(Number::all())
            .find(|(_, number)| number == expected)
            .map_or_else(thorough, |(code, number)| {
                format!("{code} * {}", is_same(name, &spelled(number)))
            }),
        _ => thorough(),
    }
}

fn is_same(a: &str, b: &str) -> String {
    format!("__builtin_types_compatible_p({a}, {b})")
}

/// The numbers that an answer can name; its code is the position here, from 1.
fn numbers() -> impl Iterator<Item = Number> {
    Number::all().chain([Scalar::Bool.into()])
}

/// Without an extension, vectors of `half` have no names, so the probe declares its own.
fn spelled(number: Number) -> String {
    let is_half_vector = number.scalar() == Scalar::Half && number.lanes() > 1;
    format!("{}{number}", if is_half_vector { "cl_layout_" } else { "" })
}

/// A sum over all numbers, since NVIDIA's `_Generic` matches nothing. An enum is compatible with
/// `uint` or `int`, and yet not with another enum.
fn number_macro(doubles: bool) -> String {
    let is = |name: &str| is_same("T", name);
    let mut typedefs = "enum cl_layout_uint { cl_layout_zero };\n\
        enum cl_layout_int { cl_layout_negative = -1 };\n"
        .to_owned();
    let [unsigned, signed] = ["uint", "int"]
        .map(|ty| format!("({} && !{})", is(ty), is(&format!("enum cl_layout_{ty}"))));
    let mut terms = format!("{IS_ENUM} * ({unsigned} || {signed})");
    for (code, number) in (1..).zip(numbers()) {
        let name = spelled(number);
        match (number.scalar(), number.lanes()) {
            (Scalar::Double, _) if !doubles => continue,
            (Scalar::Char, 1) => terms += &format!(" | {code} * {}", is("signed char")),
            (Scalar::Half, lanes @ 2..) => {
                typedefs +=
                    &format!("typedef half {name} __attribute__((ext_vector_type({lanes})));\n");
            }
            _ => {}
        }
        terms += &format!(" | {code} * {}", is(&name));
    }
    format!("{typedefs}#define CL_LAYOUT_NUMBER(T) ({terms})\n")
}
