//! Python text to a [`Value`]: literals, `dtype(..)` calls and names such as `np.float32`.
//! Nothing is evaluated.

use std::ops::Range;

use ruff_python_ast::token::TokenKind;
use ruff_python_ast::{Expr, ExprCall, Number, UnaryOp};
use ruff_python_parser::{Mode, lexer, parse_expression_range};
use ruff_text_size::{Ranged, TextRange, TextSize};

use super::value::{Data, MAX_BRACKETS, Value};
use crate::error::{Error, Result, error};
use crate::types::too_deep;

const EXAMPLE: &str = "write the dtype as Python prints it, such as `dtype([('x', '<f4')])`";

pub(super) fn parse(text: &str) -> Result<Value> {
    let trimmed = text.trim_start();
    check_tokens(trimmed)?;
    let range = TextRange::new(TextSize::of(text) - TextSize::of(trimmed), TextSize::of(text));
    let parsed = parse_expression_range(text, range).map_err(|cause| {
        error!(Description, "this is not valid Python: {}", cause.error)
            .help(EXAMPLE)
            .at(&span(cause.location))
    })?;
    value(parsed.expr())
}

/// A syntax tree is dropped by recursion, so text that would make a deep one is refused unparsed:
/// deep brackets, and chains of operators, calls or attributes.
fn check_tokens(text: &str) -> Result<()> {
    use TokenKind::*;
    let mut lexer = lexer::lex(text, Mode::Expression);
    // For each open bracket, how deep the tree is at the start of an item, and how deep it is now.
    let (mut outer, mut start, mut depth) = (Vec::new(), 0, 0);
    loop {
        match lexer.next_token() {
            EndOfFile => return Ok(()),
            Lpar | Lsqb | Lbrace => {
                depth += 1;
                outer.push((start, depth));
                start = depth;
            }
            Rpar | Rsqb | Rbrace => (start, depth) = outer.pop().unwrap_or((start, depth)),
            Comma if !outer.is_empty() => depth = start,
            Name | String | Int | Float | True | False | None | Colon | Comment | Newline
            | NonLogicalNewline => {}
            Dot | Minus | Equal | Comma => depth += 1,
            _ => depth += MAX_BRACKETS / 4,
        }
        if depth > 2 * MAX_BRACKETS {
            return Err(if outer.len() > MAX_BRACKETS {
                too_deep()
            } else {
                error!(Description, "this is neither JSON nor a Python literal").help(EXAMPLE)
            });
        }
    }
}

fn value(expression: &Expr) -> Result<Value> {
    let values = |items: &[Expr]| items.iter().map(value).collect::<Result<Vec<_>>>();
    let data = match expression {
        Expr::NoneLiteral(_) => Data::Null,
        Expr::BooleanLiteral(literal) => Data::Flag(literal.value),
        Expr::StringLiteral(literal) => Data::Text(literal.value.to_str().to_owned()),
        Expr::NumberLiteral(literal) => match &literal.value {
            Number::Int(integer) => {
                integer.as_u64().map_or(Data::Fraction, |integer| Data::Integer(integer.into()))
            }
            _ => Data::Fraction,
        },
        Expr::UnaryOp(negation) if negation.op == UnaryOp::USub => {
            Data::Integer(-value(&negation.operand)?.integer()?)
        }
        Expr::List(list) => Data::List(values(&list.elts)?),
        Expr::Tuple(tuple) => Data::List(values(&tuple.elts)?),
        Expr::Dict(dict) => {
            let entries = dict.items.iter().map(|item| {
                Ok((
                    value(item.key.as_ref().ok_or_else(|| no_literal(&item.value))?)?,
                    value(&item.value)?,
                ))
            });
            Data::Map(entries.collect::<Result<_>>()?)
        }
        Expr::Call(call) if last_name(&call.func) == Some("dtype") => dtype(call)?,
        // JSON's words come this way when a trailing comma has kept the text from being JSON.
        _ => match last_name(expression).ok_or_else(|| no_literal(expression))? {
            "null" => Data::Null,
            word @ ("true" | "false") => Data::Flag(word == "true"),
            name => Data::Text(name.to_owned()),
        },
    };
    Ok(Value { data, span: span(expression.range()) })
}

fn dtype(call: &ExprCall) -> Result<Data> {
    let inner = call.arguments.find_argument_value("dtype", 0).ok_or_else(|| no_literal(call))?;
    let align = call
        .arguments
        .find_argument_value("align", 1)
        .map(|align| value(align)?.flag())
        .transpose()?;
    Ok(Data::Dtype(Box::new(value(inner)?), align.unwrap_or(false)))
}

/// `float32`, whether it stands alone or after `np.` or `numpy.`.
fn last_name(expression: &Expr) -> Option<&str> {
    match expression {
        Expr::Name(name) => Some(name.id.as_str()),
        Expr::Attribute(path) => {
            matches!(last_name(&path.value), Some("np" | "numpy")).then_some(path.attr.as_str())
        }
        _ => None,
    }
}

fn no_literal(expression: &impl Ranged) -> Error {
    error!(Description, "this is Python code, which is never run")
        .help(EXAMPLE)
        .at(&span(expression.range()))
}

fn span(range: TextRange) -> Range<usize> {
    range.into()
}
