//! The builds of a kernel that its hosts' own `-D` options make.

use std::collections::{BTreeMap, HashSet};

use crate::check::other_builds::Build;
use crate::check::report::Finding;
use crate::check::report::problems::{Choice, Problem, TypeProblem};
use crate::clang::{Host, LibClang};
use crate::source::lexer::{self, Item};
use crate::source::passed_macros::{PassedMacro, PassedValue};
use crate::source::{Files, Header};
use crate::text::words::listed;

const MAX_COMBINATIONS: usize = 8;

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

    // Each macro that an `#if` tests is a digit of a build's number. The others change together.
    let (mut macros, mut combinations, mut longest) = (Vec::new(), 1_usize, 1);
    for (name, all) in by_name {
        let choices = choices(name, &all, &items);
        let step = (choices.len() > 1 && is_tested(name, &items)).then_some(combinations);
        combinations = combinations.saturating_mul(step.map_or(1, |_| choices.len()));
        longest = longest.max(choices.len());
        macros.push((name, choices, step));
    }
    let tries_all = combinations <= MAX_COMBINATIONS.max(longest);

    let build = |number: usize| {
        let (mut header, mut flags) = (header.clone(), Vec::new());
        for (name, choices, step) in &macros {
            let digit = step.filter(|_| tries_all).map(|step| number / step % choices.len());
            let choice = choices[digit.unwrap_or(number).min(choices.len() - 1)];
            if let Some(value) = choice {
                header = header.define(*name, value);
            }
            if choice != choices[0] {
                flags.push(choice.map_or(format!("-U{name}"), |value| format!("-D{name}={value}")));
            }
        }
        (header, Build { choice: Choice::HostMacros, flags: flags.join(" ") })
    };
    let tested =
        Vec::from_iter(macros.iter().filter(|it| it.2.is_some()).map(|it| it.0.to_owned()));
    let doubt = (!tries_all).then(|| TypeProblem::Untried(&listed(&tested)).of(""));
    ((0..if tries_all { combinations.max(longest) } else { longest }).map(build).collect(), doubt)
}

fn is_tested(name: &str, kernel: &[Item]) -> bool {
    let mut conditions = kernel
        .iter()
        .map(Item::tokens)
        .filter(|it| it.get(1).is_some_and(|it| it.text.contains("if")));
    conditions.any(|tokens| tokens.iter().any(|token| token.text == name))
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
