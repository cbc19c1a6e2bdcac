//! A build's command as the words that GCC or clang would get for it.

use std::path::Path;

use super::text_of;
use crate::failure::{Failure, Outcome};

/// Of response files that one command reads.
const MAX_FILES: usize = 256;

/// MSVC's flags, without their `/` or `-`, and clang's for them.
const MSVC_FLAGS: [(&str, &str); 9] = [
    ("D", "-D"),
    ("U", "-U"),
    ("I", "-I"),
    ("external:I", "-isystem"),
    ("FI", "-include"),
    ("Zp", "-fpack-struct="),
    ("std:c++latest", "-std=c++2b"),
    ("std:", "-std="),
    ("J", "-funsigned-char"),
];

/// GCC's long spellings of flags. A value follows after `=` or as the next word.
const LONG_FLAGS: [(&str, &str); 5] = [
    ("--define-macro", "-D"),
    ("--undefine-macro", "-U"),
    ("--include-directory", "-I"),
    ("--include", "-include"),
    ("--imacros", "-imacros"),
];

/// nvcc's flags whose values are lists, and what each item gets before it.
const NVCC_LISTS: [(&str, &str); 10] = [
    ("--options-file", "@"),
    ("-optf", "@"),
    ("--compiler-options", ""),
    ("-Xcompiler", ""),
    ("--include-path", "-I"),
    ("--system-include", "-isystem"),
    ("--pre-include", "-include"),
    ("-D", "-D"),
    ("-U", "-U"),
    ("-I", "-I"),
];

/// `None` if a quote stays open. A single one within a path is an apostrophe, and on
/// Windows a backslash escapes only a double one.
pub fn split(text: &str, is_windows: bool) -> Option<Vec<String>> {
    let (mut words, mut word) = (Vec::new(), None::<String>);
    let (mut quote, mut previous) = (None, ' ');

    let mut characters = text.chars().peekable();
    while let Some(next) = characters.next() {
        let is_in_path = word.as_ref().is_some_and(|word| word.contains('/'));
        let may_open = !is_windows && (!is_in_path || "=\"'".contains(previous));
        match (next, quote) {
            (_, None) if next.is_whitespace() => words.extend(word.take()),
            _ if Some(next) == quote => quote = None,
            ('"' | '\'', None) if next == '"' || may_open => {
                quote = Some(next);
                word.get_or_insert_default();
            }
            ('\\', None | Some('"')) => {
                let escapes = |it: &char| *it == '"' || (!is_windows && !it.is_alphanumeric());
                word.get_or_insert_default().push(characters.next_if(escapes).unwrap_or(next));
            }
            _ => word.get_or_insert_default().push(next),
        }
        previous = next;
    }
    words.extend(word);
    quote.is_none().then_some(words)
}

/// With each response file's words in its place, and other compilers' flags as clang's.
pub fn expanded(arguments: &[String], compiler: &str, directory: &Path) -> Outcome<Vec<String>> {
    let is_msvc = is_msvc(compiler);
    let mut pending = Vec::from_iter(arguments.iter().rev().cloned());
    let (mut words, mut files) = (Vec::new(), 0);

    while let Some(word) = pending.pop() {
        if let Some(file) = word.strip_prefix('@').map(|name| directory.join(name)) {
            // CMake writes a map of modules only as it builds.
            if word.ends_with(".modmap") && !file.exists() {
                continue;
            }
            files += 1;
            let within =
                split(&text_of(&file)?, is_msvc || cfg!(windows)).filter(|_| files <= MAX_FILES);
            pending.extend(within.ok_or_else(|| broken(&file))?.into_iter().rev());
        } else if let Some((items, start)) = nvcc_list(&word, compiler, &mut pending) {
            let items = items
                .split(|c| c == ',' || (c == ' ' && start.is_empty()))
                .filter(|item| !item.is_empty());
            let (files, flags): (Vec<_>, Vec<_>) =
                items.map(|item| format!("{start}{item}")).partition(|it| it.starts_with('@'));
            words.extend(
                flags.into_iter().map(|it| if it.starts_with('/') { from_msvc(it) } else { it }),
            );
            pending.extend(files.into_iter().rev());
        } else if is_msvc {
            words.push(from_msvc(word));
        } else {
            words.extend(in_short_form(&word).into_iter().map(str::to_owned));
        }
    }
    Ok(words)
}

fn from_msvc(word: String) -> String {
    let flag = word.strip_prefix(['/', '-']).unwrap_or_default();
    let translated =
        |(msvc, clang): &(&str, &str)| Some(format!("{clang}{}", flag.strip_prefix(msvc)?));
    MSVC_FLAGS.iter().find_map(translated).unwrap_or(word)
}

pub fn is_msvc(compiler: &str) -> bool {
    ["cl", "clang-cl"].iter().any(|name| name.eq_ignore_ascii_case(compiler))
}

/// The list that `word` starts, which may be the last of `pending`, and the start of each item.
fn nvcc_list(
    word: &str,
    compiler: &str,
    pending: &mut Vec<String>,
) -> Option<(String, &'static str)> {
    let lists = NVCC_LISTS.iter().filter(|_| compiler == "nvcc");
    let (value, start) =
        lists.into_iter().find_map(|(flag, start)| Some((word.strip_prefix(flag)?, *start)))?;
    let value =
        if value.is_empty() { pending.pop()? } else { value.trim_start_matches('=').to_owned() };
    Some((value, start))
}

fn broken(file: &Path) -> Box<Failure> {
    let message = format!(
        "{} has an open quote, or leads to over {MAX_FILES} response files",
        file.display()
    );
    Failure::bad_input(message, "configure the build again")
}

/// The words that `-Wp,-DX` or `--define-macro=X` stands for.
fn in_short_form(word: &str) -> Vec<&str> {
    if let Some(flags) = word.strip_prefix("-Wp,") {
        return flags.split(',').collect();
    }
    let mut parts = Vec::from_iter(word.splitn(2, '='));
    match LONG_FLAGS.iter().find(|(long, _)| *long == parts[0]) {
        Some((_, short)) => parts[0] = short,
        None => parts = vec![word],
    }
    parts
}
