//! JSON or Python to a [`Value`]: literals, `dtype(..)` calls and names such as `np.float32`.
//! Nothing is evaluated.

mod tokens;

use tokens::{Lexer, Token};

use super::value::{Data, MAX_BRACKETS, Value};
use crate::error::{Error, Result, error, suggest};
use crate::model::types::too_deep;

const EXAMPLE: &str = "write the dtype as Python prints it, such as `dtype([('x', '<f4')])`";

/// The parameters of `numpy.dtype`, in order.
const DTYPE_PARAMETERS: [&str; 4] = ["dtype", "align", "copy", "metadata"];

pub(super) fn parse(text: &str) -> Result<Value> {
    let mut parser = Parser { lexer: Lexer::new(text)?, depth: 0, open_parentheses: 0 };
    let start = parser.lexer.span().start;
    if *parser.lexer.peek() == Token::End {
        return Err(parser.expected("a value"));
    }
    let data = parser.tuple_or_value(&Token::End)?;
    Ok(Value { data, span: start..parser.lexer.previous_end() })
}

struct Parser<'a> {
    lexer: Lexer<'a>,
    depth: usize,
    open_parentheses: usize,
}

impl<'a> Parser<'a> {
    fn value(&mut self) -> Result<Value> {
        let span = self.lexer.span();
        if self.depth == 2 * MAX_BRACKETS {
            return Err(too_deep().at(&span));
        }
        self.depth += 1;
        let data = match self.lexer.advance()? {
            Token::Integer(integer) => Data::Integer(integer),
            Token::Fraction => Data::Fraction,
            Token::Text(text) => Data::Text(self.adjacent_strings(text)?),
            Token::Name(name) => self.name_or_call(name, span.start)?,
            Token::Symbol('-') if self.lexer.skip(&Token::Fraction)? => Data::Fraction,
            Token::Symbol('-') => Data::Integer(-self.value()?.integer()?),
            Token::Symbol('+') => Data::Integer(self.value()?.integer()?),
            Token::Symbol('[') => Data::List(self.items(&Token::Symbol(']'), Self::value)?),
            Token::Symbol('{') => Data::Map(self.items(&Token::Symbol('}'), Self::entry)?),
            Token::Symbol('(') => {
                self.parenthesized(|parser| parser.tuple_or_value(&Token::Symbol(')')))?
            }
            other => return Err(unexpected(&other, "a value").at(&span)),
        };
        self.depth -= 1;
        Ok(Value { data, span: span.start..self.lexer.previous_end() })
    }

    /// Python joins strings that follow each other. Outside parentheses the text may be JSON, and
    /// there the cause is a missing comma.
    fn adjacent_strings(&mut self, mut text: String) -> Result<String> {
        while let (Token::Text(more), 1..) = (self.lexer.peek(), self.open_parentheses) {
            text += more;
            self.lexer.advance()?;
        }
        Ok(text)
    }

    fn parenthesized<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.open_parentheses += 1;
        let result = read(self);
        self.open_parentheses -= 1;
        result
    }

    /// Values up to `close`, which are a tuple unless there is one and no comma.
    fn tuple_or_value(&mut self, close: &Token) -> Result<Data> {
        let mut has_comma = false;
        let mut items = self.items(close, |parser| {
            let item = parser.value()?;
            has_comma |= *parser.lexer.peek() == Token::Symbol(',');
            Ok(item)
        })?;
        Ok(items.pop_if(|_| !has_comma).map_or(Data::Tuple(items), |only| only.data))
    }

    /// Items with commas between them, and perhaps after the last, up to and including `close`.
    fn items<T>(
        &mut self,
        close: &Token,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.lexer.skip(close)? {
            items.push(item(self)?);
            if !self.lexer.skip(&Token::Symbol(','))? && self.lexer.peek() != close {
                return Err(self.expected(&format!("`,` or {close}")));
            }
        }
        items.shrink_to_fit();
        Ok(items)
    }

    fn entry(&mut self) -> Result<(Value, Value)> {
        let key = self.value()?;
        if !self.lexer.skip(&Token::Symbol(':'))? {
            return Err(self.expected("`:`"));
        }
        Ok((key, self.value()?))
    }

    /// What starts with `name`, at byte `start`.
    fn name_or_call(&mut self, mut name: &'a str, start: usize) -> Result<Data> {
        if self.lexer.skip(&Token::Walrus)? {
            return Ok(Data::Binding(name.to_owned(), Box::new(self.value()?)));
        }
        while self.lexer.skip(&Token::Symbol('.'))? {
            name = match (name, self.lexer.advance()?) {
                ("np" | "numpy", Token::Name(attribute)) => attribute,
                _ => return Err(self.code_since(start)),
            };
        }
        if self.lexer.skip(&Token::Symbol('('))? {
            return self.call(name, start);
        }
        Ok(match name {
            "None" | "null" => Data::Null,
            "True" | "True_" | "true" => Data::Flag(true),
            "False" | "False_" | "false" => Data::Flag(false),
            _ => Data::Text(name.to_owned()),
        })
    }

    fn call(&mut self, function: &str, start: usize) -> Result<Data> {
        let mut arguments =
            self.parenthesized(|parser| parser.items(&Token::Symbol(')'), Self::argument))?;
        if function == "dtype" {
            return dtype_call(arguments).map_err(|error| error.at(&self.span_since(start)));
        }
        // numpy 2 prints its own scalars as calls, such as `np.str_('x')` and `np.int64(3)`.
        let is_integer_type = function.trim_start_matches('u').starts_with("int");
        match (arguments.pop().filter(|_| arguments.is_empty()), function) {
            (Some((None, Value { data: text @ Data::Text(_), .. })), "str_") => Ok(text),
            (Some((None, Value { data: integer @ Data::Integer(_), .. })), _)
                if is_integer_type =>
            {
                Ok(integer)
            }
            _ => Err(self.code_since(start)),
        }
    }

    /// An argument's keyword, if it has one, and its value.
    fn argument(&mut self) -> Result<(Option<Value>, Value)> {
        let first = self.value()?;
        if self.lexer.skip(&Token::Symbol('='))? {
            return Ok((Some(first), self.value()?));
        }
        Ok((None, first))
    }

    fn span_since(&self, start: usize) -> std::ops::Range<usize> {
        start..self.lexer.previous_end()
    }

    fn code_since(&self, start: usize) -> Error {
        error!(Description, "this is Python code, which is never run")
            .help(EXAMPLE)
            .at(&self.span_since(start))
    }

    fn expected(&self, what: &str) -> Error {
        unexpected(self.lexer.peek(), what).at(&self.lexer.span())
    }
}

fn dtype_call(arguments: Vec<(Option<Value>, Value)>) -> Result<Data> {
    let mut given: [Option<Value>; DTYPE_PARAMETERS.len()] = Default::default();
    let mut has_seen_keyword = false;
    for (index, (keyword, value)) in arguments.into_iter().enumerate() {
        let position = match &keyword {
            Some(keyword) => parameter_named(keyword)?,
            None if !has_seen_keyword && index < given.len() => index,
            None => return Err(invalid("`dtype` takes no argument here").at(&value.span)),
        };
        has_seen_keyword |= keyword.is_some();
        if let Some(earlier) = given[position].replace(value) {
            let cause = format!("`{}` is given twice", DTYPE_PARAMETERS[position]);
            return Err(invalid(&cause).at(&earlier.span));
        }
    }
    let [inner, align, ..] = given;
    let is_aligned = match align {
        None | Some(Value { data: Data::Null, .. }) => false,
        Some(Value { data: Data::Integer(integer), .. }) => integer != 0,
        Some(other) => other.flag()?,
    };
    let inner = inner.ok_or_else(|| invalid("`dtype` needs an argument"))?;
    Ok(Data::Dtype(Box::new(inner), is_aligned))
}

fn parameter_named(keyword: &Value) -> Result<usize> {
    let name = keyword.text()?;
    DTYPE_PARAMETERS.iter().position(|known| *known == name).ok_or_else(|| {
        error!(Description, "numpy's `dtype` has no keyword `{name}`")
            .help(suggest(name, &DTYPE_PARAMETERS))
            .at(&keyword.span)
    })
}

fn unexpected(token: &Token, wanted: &str) -> Error {
    match token {
        Token::End => invalid(&format!("it ends early, before {wanted}")),
        Token::Symbol('/') => invalid("JSON has no comments"),
        _ => invalid(&format!("expected {wanted}, found {token}")),
    }
}

fn invalid(cause: &str) -> Error {
    error!(Description, "this is not valid JSON or Python: {cause}")
        .help("check the commas, quotes and brackets here")
}
