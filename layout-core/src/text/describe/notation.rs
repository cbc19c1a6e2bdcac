//! Whether a text is JSON or Python, or a bare type string.

use super::literals;
use super::value::{Data, Value};
use crate::error::{Result, error};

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

    match literals::parse(text) {
        Err(_) if looks_like_c(trimmed) => Err(error!(Description, "this looks like C, and not like a description")
            .help("give it to `check` after --header, or make a description of it with `cl-layout import`")),
        parsed => parsed,
    }
}

fn looks_like_c(text: &str) -> bool {
    const LINE_STARTS: [&str; 8] =
        ["typedef ", "struct ", "kernel ", "__kernel ", "#include", "#define", "#pragma", "#endif"];
    let is_c = |line: &str| LINE_STARTS.iter().any(|start| line.trim_start().starts_with(start));
    text.ends_with(';') || text.lines().any(is_c)
}
