//! One program's worth of questions, as source text and as the table that comes back.
//!
//! All numbers stand in one `constant` table that a kernel copies out: a store for each would take
//! some compilers minutes.

use std::collections::BTreeSet;

use super::marker;
use super::questions::{About, Detail, LayoutProbe};
use crate::error::{Result, error};
use crate::types::{ByteOrder, Number, Scalar};

pub(crate) const PROBE_KERNEL: &str = "cl_layout_probe";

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

#[derive(Clone, Copy)]
pub(super) struct Answer {
    pub size: usize,
    pub align: usize,
    pub offset: usize,
    pub number: Option<Number>,
    pub is_enum: bool,
    /// Whether the parent is a real array. A pointer or a vector takes `[0]` too.
    pub is_element: bool,
    pub is_as_twin: bool,
}

impl Answer {
    /// The answer about a constant holds its low half, its high half and whether it is negative.
    pub fn constant(self) -> i128 {
        (self.size as i128 | (self.align as i128) << 32) - ((self.offset as i128 & 1) << 64)
    }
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
        let mark = |index: usize| {
            if probe.detail == Detail::Places { String::new() } else { marker(index) }
        };
        let mut source = "\n#line 1 \"cl-layout probe\"\n".to_owned();
        if let Detail::Kinds { doubles } = probe.detail {
            source += &number_macro(doubles);
        }
        source.extend(needed.into_iter().map(|index| mark(index) + &typedef(probe, index)));
        source += &format!("constant uint cl_layout_table[] = {{\n{MAGIC},\n");
        source.extend(asked.iter().map(|&index| mark(index) + &row(probe, index)));
        let words = words_for(asked.len());
        source += &format!(
            "#line 1 \"cl-layout probe\"\n{MAGIC}}};\n\
             kernel void {PROBE_KERNEL}(global uint *cl_layout_out) {{\n    \
                 if (get_global_id(0) < {words}) cl_layout_out[get_global_id(0)] = cl_layout_table[get_global_id(0)];\n\
             }}\n"
        );
        Self { source, asked }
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
        let answer = |&[size, align, offset, bits]: &[u32; WORDS_PER_ANSWER]| Answer {
            size: size as usize,
            align: align as usize,
            offset: offset as usize,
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
fn typedef(probe: &LayoutProbe, index: usize) -> String {
    let question = &probe.questions[index];
    let spelling = question.spelling();
    match question.about {
        About::Type => format!("typedef global {spelling} cl_layout_t{index};\n"),
        About::MemberOf(parent) => format!(
            "typedef __typeof__(((cl_layout_t{parent} *)0)->{spelling}) cl_layout_t{index};\n"
        ),
        About::ElementOf(parent) => {
            format!("typedef __typeof__((*(cl_layout_t{parent} *)0)[0]) cl_layout_t{index};\n")
        }
        About::Constant => String::new(),
    }
}

fn row(probe: &LayoutProbe, index: usize) -> String {
    let question = &probe.questions[index];
    let (name, spelling) = (format!("cl_layout_t{index}"), question.spelling());
    let offset = match question.about {
        About::Constant => {
            return format!(
                "(uint)({spelling}), (uint)((ulong)({spelling}) >> 32), ({spelling}) < 0, 0,\n"
            );
        }
        About::MemberOf(parent) => format!("__builtin_offsetof(cl_layout_t{parent}, {spelling})"),
        About::Type | About::ElementOf(_) => "0".to_owned(),
    };
    if probe.detail == Detail::Places {
        return format!("sizeof({name}), __alignof__({name}), {offset}, 0,\n");
    }
    let mut bits = format!("CL_LAYOUT_NUMBER({name})");
    if let About::ElementOf(parent) = question.about {
        bits += &format!(
            " | {IS_ELEMENT} * __builtin_types_compatible_p(cl_layout_t{parent}, {name}[])"
        );
    }
    if let Some(twin) = question.twin {
        bits +=
            &format!(" | {IS_AS_TWIN} * __builtin_types_compatible_p(cl_layout_t{twin}, {name})");
    }
    format!(
        "sizeof({name}) > 0xffffffffu ? 0xffffffffu : sizeof({name}), __alignof__({name}), {offset}, {bits},\n"
    )
}

/// The numbers that an answer can name; its code is the position here, from 1.
fn numbers() -> impl Iterator<Item = Number> {
    Number::all().chain([Scalar::Bool.into()])
}

/// A sum over all numbers, since NVIDIA's `_Generic` matches nothing. An enum is compatible with
/// `uint`, and yet not with another enum.
fn number_macro(doubles: bool) -> String {
    let is = |name: &str| format!("__builtin_types_compatible_p(T, {name})");
    let mut typedefs = "enum cl_layout_enum { cl_layout_enumerator };\n".to_owned();
    let mut terms = format!("{IS_ENUM} * ({} && !{})", is("uint"), is("enum cl_layout_enum"));
    for (code, number) in (1..).zip(numbers()) {
        let mut name = number.to_string();
        match (number.scalar(), number.lanes()) {
            (Scalar::Double, _) if !doubles => continue,
            (Scalar::Char, 1) => terms += &format!(" | {code} * {}", is("signed char")),
            (Scalar::Half, lanes @ 2..) => {
                name.insert_str(0, "cl_layout_");
                typedefs +=
                    &format!("typedef half {name} __attribute__((ext_vector_type({lanes})));\n");
            }
            _ => {}
        }
        terms += &format!(" | {code} * {}", is(&name));
    }
    format!("{typedefs}#define CL_LAYOUT_NUMBER(T) ({terms})\n")
}
