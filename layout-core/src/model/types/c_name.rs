//! The one rule that turns any name into a C identifier: other characters become `_`, a leading
//! digit gains `_` before it, and a reserved word gains `_` after it.

use std::collections::HashMap;

use super::reserved;
use crate::error::{Result, error};

/// Host assertions, tables and paths repeat a name for each member.
const MAX_NAME_BYTES: usize = 1024;

pub(super) fn check_len(name: &str) -> Result<()> {
    if name.len() <= MAX_NAME_BYTES {
        return Ok(());
    }
    let start: String = name.chars().take(20).collect();
    Err(error!(Name, "the name `{start}…` is over the limit of {MAX_NAME_BYTES} bytes")
        .help("shorten it"))
}

/// The name of a member in OpenCL C.
pub(crate) fn member(name: &str) -> String {
    identifier(name, reserved::everywhere)
}

/// The name of a type or constant in OpenCL C, where built-in functions are in the way too.
pub(crate) fn global(name: &str) -> String {
    identifier(name, |word| reserved::everywhere(word) || reserved::at_file_scope(word))
}

/// An OpenCL C identifier as a host header spells it, where C++ has its say.
pub(crate) fn on_host(name: &str) -> String {
    identifier(name, reserved::on_host)
}

pub(crate) fn identifier(name: &str, is_reserved: impl Fn(&str) -> bool) -> String {
    let mut word: String =
        name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
    if word.chars().next().is_none_or(|first| first.is_ascii_digit()) {
        word.insert(0, '_');
    }
    if is_reserved(&word) {
        word.push('_');
    }
    word
}

/// Whether a compiler would read `name` as one word, so that it can be tried as it is.
pub(crate) fn is_one_word(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_numeric())
        && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '$'))
}

/// Records that the user's `name` is printed as `word`, unless another already is.
pub(crate) fn claim<'a>(
    taken: &mut HashMap<String, &'a str>,
    word: String,
    name: &'a str,
) -> Result<()> {
    let clash = match taken.get(&word) {
        Some(other) if *other == name => error!(Name, "the name `{name}` is used for two things"),
        Some(other) => error!(Name, "`{other}` and `{name}` would both be printed as `{word}`"),
        None => {
            taken.insert(word, name);
            return Ok(());
        }
    };
    Err(clash.help("rename one of them"))
}

/// `Light` for `struct Light` or `scene::Light`.
pub(crate) fn without_tag(spelling: &str) -> &str {
    spelling.rsplit([' ', ':']).next().unwrap_or(spelling)
}
