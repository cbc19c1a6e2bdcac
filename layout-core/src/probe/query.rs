//! One program's worth of questions, as source text and as the table that comes back.
//!
//! All numbers stand in one `constant` table that a kernel copies out: a store for each would take
//! some compilers minutes.

use std::collections::{BTreeSet, HashSet};

use super::question::{Answer, Detail, Question};
use super::wording::{
    IS_AS_FIRST_USE, IS_BFLOAT, IS_ELEMENT, IS_ENUM, PROBE_TABLE, Wording, numbers,
};
use super::{blamed, cuda_query, marker, opencl_query};
use crate::error::{Result, error};
use crate::model::types::{ByteOrder, Number, Target};

/// Begins and ends the table. Its bytes also give the device's byte order away.
const MAGIC: u32 = 0x434c_4c31;
const WORDS_PER_ANSWER: usize = 4;

pub(crate) struct Query {
    /// To follow the declarations.
    pub source: String,
    pub(super) asked: Vec<usize>,
}

impl Query {
    pub(super) fn capacity(max_bytes: usize) -> usize {
        (max_bytes.saturating_sub(1024) / (4 * WORDS_PER_ANSWER)).max(1)
    }

    pub(super) fn new(
        target: Target,
        detail: Detail,
        questions: &[Question],
        asked: Vec<usize>,
    ) -> Self {
        let mut needed = BTreeSet::new();
        let mut pending = asked.clone();
        while let Some(index) = pending.pop() {
            if needed.insert(index) {
                pending.extend(
                    questions[index].parent().into_iter().chain(questions[index].first_use),
                );
            }
        }

        // A question's typedef has an even marker, and its row the next.
        let mark = |number: usize| {
            if detail == Detail::Places { String::new() } else { marker(number) }
        };
        let mut source = "\n#line 1 \"cl-layout probe\"\n".to_owned();
        let Wording { prologue, typedef, table_type, row, epilogue } = match target {
            Target::OpenCl => opencl_query::WORDING,
            Target::Cuda => cuda_query::WORDING,
        };

        source += &prologue(detail);
        source.extend(
            needed.into_iter().map(|index| mark(2 * index) + &typedef(&questions[index], index)),
        );

        source += &format!("{table_type} {PROBE_TABLE}[] = {{\n{MAGIC},\n");
        source.extend(
            asked.iter().map(|&index| mark(2 * index + 1) + &row(&questions[index], index, detail)),
        );
        source += &format!("#line 1 \"cl-layout probe\"\n{MAGIC}}};\n");
        source += &epilogue(words_for(asked.len()));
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
            is_bfloat: bits & IS_BFLOAT != 0,
            is_element: bits & IS_ELEMENT != 0,
            is_as_first_use: bits & IS_AS_FIRST_USE != 0,
        };
        Ok((order, rows.as_chunks().0.iter().map(answer).collect()))
    }
}

fn words_for(answers: usize) -> usize {
    answers * WORDS_PER_ANSWER + 2
}
