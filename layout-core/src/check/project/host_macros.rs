//! The builds of a kernel that its hosts' own `-D` options make.

use std::collections::{BTreeMap, HashSet};

use crate::check::other_builds::{Build, combinations};
use crate::check::report::Finding;
use crate::check::report::problems::{Choice, Problem, TypeProblem};
use crate::clang::{Host, LibClang};
use crate::source::lexer::{self, Item};
use crate::source::passed_macros::{PassedMacro, PassedValue};
use crate::source::{Files, Header};
use crate::text::words::listed;

/// First the likeliest, and then those with the other choices for the macros that a host gives only
/// sometimes, or chooses at run time. What the user has given, or the kernel never names, is left alone.
/// The finding says that there are more.
pub(super) fn builds(
    libclang: &LibClang,
    hosts: &[Host],
    header: &Header,
) -> (Vec<(Header, Build)>, Option<Finding>) {
    let mut by_name: BTreeMap<&str, Vec<&PassedMacro>> = BTreeMap::new();
    for passed in hosts.iter().flat_map(|host| host.definitions(libclang)) {
        by_name.entry(&passed.name).or_default().push(passed);
    }

    let files = (!by_name.is_empty()).then(|| Files::snapshot(header, ""));
    let texts = files.iter().flat_map(Files::texts);
    let texts = texts.filter(|text| by_name.keys().any(|it| text.contains(it)));
    let items = Vec::from_iter(texts.flat_map(lexer::items));
    let words: HashSet<&str> = items.iter().flat_map(Item::tokens).map(|it| it.text).collect();
    by_name.retain(|name, _| match name.split_once('(') {
        Some((function, _)) => !header.sets_macro(function),
        None => words.contains(name) && !header.sets_macro(name),
    });

    let macros = Vec::from_iter(by_name.iter().map(|(it, all)| (*it, choices(it, all, &items))));
    let (combinations, is_complete) =
        combinations(&Vec::from_iter(macros.iter().map(|it| it.1.len())));
    let build = |combination: Vec<usize>| {
        let (mut header, mut flags) = (header.clone(), Vec::new());
        for ((name, choices), index) in macros.iter().zip(combination) {
            let choice = choices[index];
            if let Some(value) = choice {
                header = header.define(*name, value);
            }
            if index > 0 {
                flags.push(choice.map_or(format!("-U{name}"), |value| format!("-D{name}={value}")));
            }
        }
        (header, Build { choice: Choice::HostMacros, flags: flags.join(" ") })
    };

    let open = Vec::from_iter(macros.iter().filter(|it| it.1.len() > 1).map(|it| it.0.to_owned()));
    let doubt =
        (!is_complete).then(|| TypeProblem::Untried(Choice::HostMacros, &listed(&open)).of(""));
    (combinations.into_iter().map(build).collect(), doubt)
}

/// The values that a macro may have, the likeliest first. With `None`, it is not given.
fn choices<'a>(name: &str, all: &[&'a PassedMacro], kernel: &[Item]) -> Vec<Option<&'a str>> {
    let mut seen = HashSet::new();
    let values = all.iter().flat_map(|it| &it.value);
    let values = values.map(|(PassedValue::Text(it) | PassedValue::Expression(it))| Some(&**it));
    let mut values = Vec::from_iter(values.filter(|it| seen.insert(*it)));

    if values.is_empty() {
        // It must differ from the kernel's own default.
        let has_other_default = kernel.iter().any(|item| {
            matches!(item.tokens(), [_, keyword, own, value, ..] if keyword.text == "define" && own.text == name && value.text != "0")
        });
        return vec![None, Some(if has_other_default { "0" } else { "1" })];
    }
    let is_open = all.iter().all(|it| it.is_conditional) || all.iter().any(|it| it.value.is_none());
    if values.len() == 1 && is_open {
        values.push(None);
    }
    values
}
