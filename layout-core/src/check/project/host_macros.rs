//! The builds of a kernel that its hosts' own `-D` options make.

use std::collections::{BTreeMap, HashSet};

use crate::check::report::problems::{Guess, Problem, TypeProblem};
use crate::check::report::{Finding, Report};
use crate::clang::host::Definition;
use crate::clang::{Dialect, Host, Interface, LibClang};
use crate::error::Result;
use crate::source::{Files, Header, lexer};

pub(super) struct Builds {
    /// With each macro that has a known value.
    pub likeliest: Header,
    /// With the other choice for each macro that a host gives only sometimes, or chooses at run
    /// time. The text has those choices, as flags.
    pub other: Option<(Header, String)>,
}

impl Builds {
    /// A macro that the user has given, or that the kernel never names, is left alone.
    pub fn of(libclang: &LibClang, hosts: &[Host], header: &Header) -> Self {
        let mut by_name: BTreeMap<&str, Vec<&Definition>> = BTreeMap::new();
        for definition in hosts.iter().flat_map(|host| host.definitions(libclang)) {
            by_name.entry(&definition.name).or_default().push(definition);
        }
        if !by_name.is_empty() {
            let files = Files::snapshot(header, "");
            let texts = files.texts().filter(|text| by_name.keys().any(|it| text.contains(it)));
            let words: HashSet<&str> = texts.flat_map(lexer::words).collect();
            by_name.retain(|name, _| words.contains(name) && !header.sets_macro(name));
        }

        let (mut likeliest, mut other, mut flags) = (header.clone(), header.clone(), Vec::new());
        for (name, all) in by_name {
            let mut values = all.iter().filter_map(|it| it.value.as_deref());
            let first = values.next();
            let is_sure = all.iter().all(|it| it.value.as_deref() == first)
                && all.iter().any(|it| !it.is_conditional);

            let second = match first {
                None => Some("1"),
                Some(_) if is_sure => first,
                Some(first) => values.find(|value| *value != first),
            };
            likeliest = first.iter().fold(likeliest, |header, value| header.define(name, *value));
            other = second.iter().fold(other, |header, value| header.define(name, *value));
            if second != first {
                flags.push(second.map_or(format!("-U{name}"), |value| format!("-D{name}={value}")));
            }
        }
        Self { likeliest, other: (!flags.is_empty()).then(|| (other, flags.join(" "))) }
    }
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

/// An error is one only if both builds have it. `other` is that with `flags`, if it could be checked.
pub(super) fn doubt_unshared_errors(report: &mut Report, other: Option<&Report>, flags: &str) {
    let in_other = Vec::from_iter(other.into_iter().flat_map(errors_of));

    let known: HashSet<&str> = errors_of(report).map(|error| error.path.as_str()).collect();
    let doubts =
        Vec::from_iter(in_other.iter().filter(|it| !known.contains(&*it.path)).map(|it| {
            let doubt = TypeProblem::OtherMacros { flags, finding: it }.of(&it.path);
            Finding {
                location: it.location.clone(),
                host_location: it.host_location.clone(),
                ..doubt
            }
        }));
    report.warnings.extend(doubts);

    let weighed = |error: Finding| {
        let is_shared =
            in_other.iter().any(|it| it.path == error.path && it.says_the_same_as(&error));
        if is_shared || !error.is_difference() {
            error
        } else {
            error.resting_on(Guess::HostMacros)
        }
    };
    for ty in &mut report.types {
        std::mem::take(&mut ty.findings).into_iter().for_each(|error| ty.add(weighed(error)));
    }
    let calls = report.calls.open.iter_mut().flat_map(|run| &mut run.calls);
    for outcome in calls.flat_map(|call| &mut call.for_kernels) {
        outcome.finding = outcome.finding.take().map(|error| Box::new(weighed(*error)));
    }
}

/// With those of the calls that are not settled yet.
fn errors_of(report: &Report) -> impl Iterator<Item = &Finding> {
    let calls = report.calls.open.iter().flat_map(|run| &run.calls);
    let of_calls = calls.flat_map(|call| &call.for_kernels).filter_map(|it| it.finding.as_deref());
    report.all_findings().chain(of_calls).filter(|finding| finding.is_difference())
}
