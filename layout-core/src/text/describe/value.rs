//! The tree that JSON or Python becomes, with a place in the text for each value.

use std::collections::HashSet;
use std::ops::Range;

use crate::error::{Error, Result, error, suggest};
use crate::model::types::MAX_NESTING;

/// One level of types takes up to four levels of brackets.
pub(super) const MAX_BRACKETS: usize = 4 * MAX_NESTING + 8;

pub(super) struct Value {
    pub data: Data,
    pub span: Range<usize>,
}

pub(super) enum Data {
    Null,
    Flag(bool),
    Integer(i128),
    /// A number with a fraction, which no description has a use for.
    Fraction,
    Text(String),
    List(Vec<Value>),
    /// JSON has no tuples, so a list may stand wherever numpy wants one.
    Tuple(Vec<Value>),
    Map(Vec<(Value, Value)>),
    /// `dtype(.., align=..)`.
    Dtype(Box<Value>, bool),
    /// `name := value`, with which our Python output shares a long dtype.
    Binding(String, Box<Value>),
}

impl Value {
    pub fn expected(&self, what: &str) -> Error {
        let found = match &self.data {
            Data::Null => "null".to_owned(),
            Data::Flag(flag) => flag.to_string(),
            Data::Integer(integer) => integer.to_string(),
            Data::Fraction => "a number that is not whole, or too large".to_owned(),
            Data::Text(_) => "a string".to_owned(),
            Data::List(_) | Data::Tuple(_) => "a list".to_owned(),
            Data::Map(_) => "an object".to_owned(),
            Data::Dtype(..) | Data::Binding(..) => "a dtype".to_owned(),
        };
        error!(Description, "expected {what}, found {found}")
            .help(format!("write {what} here"))
            .at(&self.span)
    }

    pub fn as_text(&self) -> Option<&str> {
        match &self.data {
            Data::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn text(&self) -> Result<&str> {
        self.as_text().ok_or_else(|| self.expected("a string"))
    }

    pub fn flag(&self) -> Result<bool> {
        match self.data {
            Data::Flag(flag) => Ok(flag),
            _ => Err(self.expected("true or false")),
        }
    }

    pub fn integer(&self) -> Result<i128> {
        match self.data {
            Data::Integer(integer) => Ok(integer),
            _ => Err(self.expected("a whole number")),
        }
    }

    pub fn count(&self) -> Result<usize> {
        usize::try_from(self.integer()?).map_err(|_| self.expected("a number from 0 up"))
    }

    /// A list of lengths, or one length alone.
    pub fn shape(&self) -> Result<Vec<usize>> {
        match &self.data {
            Data::List(lens) | Data::Tuple(lens) => lens.iter().map(Self::count).collect(),
            Data::Integer(_) => Ok(vec![self.count()?]),
            _ => Err(self.expected("a shape such as [2, 3]")),
        }
    }

    pub fn list(&self) -> Result<&[Self]> {
        match &self.data {
            Data::List(items) | Data::Tuple(items) => Ok(items),
            _ => Err(self.expected("a list")),
        }
    }

    pub fn entries(&self) -> Result<&[(Self, Self)]> {
        match &self.data {
            Data::Map(entries) => Ok(entries),
            _ => Err(self.expected("an object")),
        }
    }

    /// The value under `key`, unless it is null.
    pub fn get(&self, key: &str) -> Option<&Self> {
        let Data::Map(entries) = &self.data else { return None };
        entries
            .iter()
            .find(|(name, value)| name.as_text() == Some(key) && !matches!(value.data, Data::Null))
            .map(|(_, value)| value)
    }

    pub fn optional<'a, T>(
        &'a self,
        key: &str,
        read: impl FnOnce(&'a Self) -> Result<T>,
    ) -> Result<Option<T>> {
        self.get(key).map(read).transpose()
    }

    pub fn require(&self, key: &str) -> Result<&Self> {
        self.get(key).ok_or_else(|| {
            error!(Description, "the key `{key}` is missing")
                .help(format!("add \"{key}\""))
                .at(&self.span)
        })
    }

    /// Refuses a key that is unknown or comes twice, as either would be dropped without a word.
    pub fn check_keys(&self, known: &[&str]) -> Result<()> {
        let mut seen = HashSet::new();
        for (key, _) in self.entries()? {
            let name = key.text()?;
            if !known.contains(&name) {
                return Err(error!(Description, "unknown key `{name}`")
                    .help(suggest(name, known))
                    .at(&key.span));
            }
            if !seen.insert(name) {
                return Err(error!(Description, "the key `{name}` comes twice")
                    .help("keep one")
                    .at(&key.span));
            }
        }
        Ok(())
    }
}
