//! The builds of a kernel that its hosts' own `-D` options make.

use std::collections::{BTreeMap, HashSet};

use crate::check::other_builds::Build;
use crate::check::report::problems::Choice;
use crate::clang::{Dialect, Host, Interface, LibClang};
use crate::error::Result;
use crate::source::lexer::{self, Item};
use crate::source::passed_macros::Definition;
use crate::source::{Files, Header};

pub(super) struct Builds {
    /// With each macro that has a known value.
    pub likeliest: Header,
    /// With the other choices for the macros that a host gives only sometimes, or chooses at run
    /// time.
    pub others: Vec<(Header, Build)>,
}

impl Builds {
    /// A macro that the user has given, or that the kernel never names, is left alone.
    pub fn of(libclang: &LibClang, hosts: &[Host], header: &Header) -> Self {
        let mut by_name: BTreeMap<&str, Vec<&Definition>> = BTreeMap::new();
        for definition in hosts.iter().flat_map(|host| host.definitions(libclang)) {
            by_name.entry(&definition.name).or_default().push(definition);
        }
        if by_name.is_empty() {
            return Self { likeliest: header.clone(), others: Vec::new() };
        }

        let files = Files::snapshot(header, "");
        let texts = files.texts().filter(|text| by_name.keys().any(|it| text.contains(it)));
        let items = Vec::from_iter(texts.flat_map(lexer::items));
        let words: HashSet<&str> = items.iter().flat_map(Item::tokens).map(|it| it.text).collect();
        by_name.retain(|name, _| words.contains(name) && !header.sets_macro(name));

        let choices =
            Vec::from_iter(by_name.iter().map(|(name, all)| (*name, choices(name, all, &items))));
        let build = |number: usize| {
            let (mut header, mut flags) = (header.clone(), Vec::new());
            for (name, choices) in &choices {
                let choice = choices[number.min(choices.len() - 1)];
                if let Some(value) = choice {
                    header = header.define(*name, value);
                }
                if choice != choices[0] {
                    flags.push(
                        choice.map_or(format!("-U{name}"), |value| format!("-D{name}={value}")),
                    );
                }
            }
            (header, Build { choice: Choice::HostMacros, flags: flags.join(" ") })
        };

        let count = choices.iter().map(|(_, choices)| choices.len()).max().unwrap_or(1);
        Self { likeliest: build(0).0, others: (1..count).map(build).collect() }
    }
}

/// The values that a macro may have, the likeliest first. With `None`, it is not given.
fn choices<'a>(name: &str, all: &[&'a Definition], kernel: &[Item]) -> Vec<Option<&'a str>> {
    let mut seen = HashSet::new();
    let mut values = Vec::from_iter(
        all.iter().filter_map(|it| it.value.as_deref()).filter(|it| seen.insert(*it)).map(Some),
    );

    if values.is_empty() {
        // It must differ from the kernel's own default.
        let has_other_default = kernel.iter().any(|item| {
            matches!(item.tokens(), [_, keyword, own, value, ..] if keyword.text == "define" && own.text == name && value.text != "0")
        });
        return vec![None, Some(if has_other_default { "0" } else { "1" })];
    }
    if values.len() == 1
        && (all.iter().all(|it| it.is_conditional) || all.iter().any(|it| it.value.is_none()))
    {
        values.push(None);
    }
    values
}

impl Interface {
    /// Reads a kernel file for `device`, as `hosts` most likely build it. What crosses only by a cast
    /// is not found, as the functions are skipped.
    pub fn read(
        libclang: &LibClang,
        source: &Header,
        hosts: &[Host],
        device: &Dialect,
    ) -> Result<Self> {
        libclang.interface(&Builds::of(libclang, hosts, source).likeliest, &device.without_bodies())
    }
}
