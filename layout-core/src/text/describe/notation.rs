//! Whether a text is JSON, Python or a bare type string.

use super::value::{Data, Value};
use super::{json, python};
use crate::error::{Error, ErrorKind, Result, error};

pub(super) fn parse(text: &str) -> Result<Value> {
    let trimmed = text.trim();
    if trimmed.is_empty() {
        return Err(error!(Description, "the description is empty")
            .help("write a type in the JSON format, or a numpy dtype"));
    }
    // `print(dtype)` leaves a type string bare, as in `>i4`.
    let is_bare = !trimmed.starts_with(['[', '{'])
        && !trimmed.contains(['"', '\''])
        && !trimmed.contains("dtype");
    if is_bare && !looks_like_c(trimmed) {
        let start = text.len() - text.trim_start().len();
        return Ok(Value {
            data: Data::Text(trimmed.to_owned()),
            span: start..start + trimmed.len(),
        });
    }
    json::parse(text).or_else(|json_error| other_than_json(text, json_error))
}

/// Where both notations fail, the one that got further is the one that was meant.
fn other_than_json(text: &str, json_error: Error) -> Result<Value> {
    let start = |error: &Error| error.span().map_or(0, |span| span.start);
    let starts_as_python =
        text.trim_start().starts_with(|c: char| c.is_alphabetic() || "('#".contains(c));
    match python::parse(text) {
        Ok(value) if !matches!(&value.data, Data::Tuple(items) if items.is_empty()) => Ok(value),
        _ if looks_like_c(text.trim()) => {
            Err(error!(Description, "this looks like C, and not like a description").help(
                "give it to `check` after --header, or make a description of it with `cl-layout import`",
            ))
        }
        Err(error)
            if starts_as_python
                || error.kind() == ErrorKind::Type
                || start(&error) > start(&json_error) + 1 =>
        {
            Err(error)
        }
        _ => Err(json_error),
    }
}

fn looks_like_c(text: &str) -> bool {
    const LINE_STARTS: [&str; 8] =
        ["typedef ", "struct ", "kernel ", "__kernel ", "#include", "#define", "#pragma", "#endif"];
    let is_c = |line: &str| LINE_STARTS.iter().any(|start| line.trim_start().starts_with(start));
    text.ends_with(';') || text.lines().any(is_c)
}
