//! JSON text to a [`Value`].
//!
//! serde_json reports no places, but it borrows each string that has no escapes, and a borrowed
//! string's address gives its position in the input. Other values take that of the nearest one.

use std::cell::Cell;
use std::fmt;
use std::ops::Range;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};

use super::value::{Data, MAX_BRACKETS, Value};
use crate::error::{Result, error};
use crate::model::types::too_deep;

pub(super) fn parse(text: &str) -> Result<Value> {
    let mut deserializer = serde_json::Deserializer::from_str(text);
    deserializer.disable_recursion_limit();
    let seed = Seed { text, last_string: &Cell::new((0, 0)), depth: 0 };
    let parsed =
        seed.deserialize(&mut deserializer).and_then(|value| deserializer.end().map(|()| value));
    parsed.map_err(|cause| {
        let line_start: usize =
            text.split_inclusive('\n').take(cause.line().saturating_sub(1)).map(str::len).sum();
        let place = (line_start + cause.column()).saturating_sub(1).min(text.len());
        let start = (0..=place).rfind(|at| text.is_char_boundary(*at)).unwrap_or(0);
        let message = cause.to_string();
        let message = message.rsplit_once(" at line ").map_or(&*message, |(message, _)| message);
        match cause.classify() {
            serde_json::error::Category::Data => too_deep(),
            serde_json::error::Category::Eof => {
                error!(Description, "the JSON ends early: {message}")
                    .help("close every bracket and quote")
            }
            _ => error!(Description, "this is not valid JSON: {message}")
                .help("check the commas and quotes here; JSON has no comments"),
        }
        .at(&(start..start))
    })
}

#[derive(Clone, Copy)]
struct Seed<'a> {
    text: &'a str,
    last_string: &'a Cell<(usize, usize)>,
    depth: usize,
}

impl Seed<'_> {
    fn value<E>(self, data: Data, first_part: Option<Range<usize>>) -> Result<Value, E> {
        let (start, end) = self.last_string.get();
        Ok(Value { data, span: first_part.unwrap_or(start..end) })
    }

    fn deeper<E: de::Error>(self) -> Result<Self, E> {
        if self.depth < MAX_BRACKETS {
            Ok(Self { depth: self.depth + 1, ..self })
        } else {
            Err(E::custom("too deep"))
        }
    }
}

impl<'de> DeserializeSeed<'de> for Seed<'_> {
    type Value = Value;

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Seed<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        self.value(Data::Null, None)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
        self.value(Data::Flag(flag), None)
    }

    fn visit_i64<E>(self, integer: i64) -> Result<Value, E> {
        self.value(Data::Integer(integer.into()), None)
    }

    fn visit_u64<E>(self, integer: u64) -> Result<Value, E> {
        self.value(Data::Integer(integer.into()), None)
    }

    fn visit_f64<E>(self, _: f64) -> Result<Value, E> {
        self.value(Data::Fraction, None)
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        self.value(Data::Text(text.to_owned()), None)
    }

    fn visit_borrowed_str<E: de::Error>(self, text: &'de str) -> Result<Value, E> {
        let start = text.as_ptr().addr() - self.text.as_ptr().addr();
        self.last_string.set((start - 1, start + text.len() + 1));
        self.visit_str(text)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let (inner, mut items) = (self.deeper()?, Vec::new());
        while let Some(item) = access.next_element_seed(inner)? {
            items.push(item);
        }
        items.shrink_to_fit();
        let first_part = items.first().map(|item| item.span.clone());
        self.value(Data::List(items), first_part)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let (inner, mut entries) = (self.deeper()?, Vec::new());
        while let Some(entry) = access.next_entry_seed(inner, inner)? {
            entries.push(entry);
        }
        entries.shrink_to_fit();
        let first_part = entries.first().map(|(key, value)| key.span.start..value.span.end);
        self.value(Data::Map(entries), first_part)
    }
}
