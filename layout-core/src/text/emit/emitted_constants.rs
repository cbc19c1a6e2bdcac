//! Finding our constants again in a header that a program includes. The text has no mark for them,
//! so they are known by their place and their spelling.

use super::constant::Constant;

/// A `#define` as [`opencl_with`](super::opencl_with) writes it.
pub(crate) struct EmittedConstant {
    pub name: String,
    pub value: Constant,
    /// False if a user may as well have written it.
    pub is_certain: bool,
}

/// The constants that follow our declarations in `text`.
pub(crate) fn emitted_constants(text: &str) -> Vec<EmittedConstant> {
    let lines = Vec::from_iter(text.trim_start_matches('\u{feff}').lines());

    let mut found = Vec::new();
    let mut is_in_declaration = false;
    for (index, line) in lines.iter().enumerate() {
        if starts_declaration(line) {
            is_in_declaration = true;
        } else if is_in_declaration && *line == "#endif" {
            is_in_declaration = false;

            // If a user's source follows, its first lines may be among them.
            let (constants, rest) = leading_constants(&lines[index + 1..]);
            let is_certain = rest.first().is_none_or(|next| starts_declaration(next));
            found.extend(constants.into_iter().map(|one| EmittedConstant { is_certain, ..one }));
        }
    }
    found
}

fn starts_declaration(line: &str) -> bool {
    line.starts_with("#ifndef CL_LAYOUT_")
}

/// The constants that `lines` start with, and the lines from the next that is not blank.
fn leading_constants<'a>(lines: &'a [&'a str]) -> (Vec<EmittedConstant>, &'a [&'a str]) {
    let constants = Vec::from_iter(lines.iter().map_while(|line| constant_in(line)));
    let rest = &lines[constants.len()..];
    let blanks = rest.iter().take_while(|line| line.trim().is_empty()).count();

    (constants, &rest[blanks..])
}

fn constant_in(line: &str) -> Option<EmittedConstant> {
    let (name, value) = line.strip_prefix("#define ")?.split_once(' ')?;
    if !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
        return None;
    }

    Some(EmittedConstant {
        name: name.to_owned(),
        value: Constant::read(value)?,
        is_certain: false,
    })
}
