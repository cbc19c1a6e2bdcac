//! A build's command as the words that GCC or clang would get for it.

use std::path::Path;

use cl_layout::internal::split_words;

use super::{RECONFIGURE, text_of};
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
            let within = split_words(&text_of(&file)?, is_msvc || cfg!(windows));
            let Some(within) = within.filter(|_| files <= MAX_FILES) else {
                let cause =
                    format!("has an open quote, or leads to over {MAX_FILES} response files");
                return Err(Failure::bad_input(format!("{} {cause}", file.display()), RECONFIGURE));
            };
            pending.extend(within.into_iter().rev());
        } else if compiler == "nvcc"
            && let Some((items, start)) = nvcc_list(&word, &mut pending)
        {
            let items = items.split(|c| c == ',' || (c == ' ' && start.is_empty()));
            let items = items.filter(|it| !it.is_empty()).map(|item| format!("{start}{item}"));
            let (files, flags): (Vec<_>, Vec<_>) = items.partition(|it| it.starts_with('@'));
            let translated = |it: String| if it.starts_with('/') { from_msvc(it) } else { it };
            words.extend(flags.into_iter().map(translated));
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
fn nvcc_list(word: &str, pending: &mut Vec<String>) -> Option<(String, &'static str)> {
    let (value, start) = NVCC_LISTS.iter().find_map(|it| Some((word.strip_prefix(it.0)?, it.1)))?;
    let value =
        if value.is_empty() { pending.pop()? } else { value.trim_start_matches('=').to_owned() };
    Some((value, start))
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
