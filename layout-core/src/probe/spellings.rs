//! What a user's header may call a type, a member or an enum's constant, the likeliest first.

use std::collections::HashSet;

use crate::model::layout::names::{without_prefix, words};
use crate::model::layout::{Layout, Shape};
use crate::model::types::{Enum, RecordKind, Target};
use crate::source::{Outline, Sketch};

/// `S` or `struct S`.
pub(super) fn of_type(
    name: &str,
    expected: &Layout,
    outline: &Outline,
    target: Target,
) -> Vec<String> {
    if target == Target::Cuda && (name.contains("::") || name.contains('<')) {
        return vec![name.to_owned()];
    }
    let tags: &[&str] = match expected.shape() {
        Shape::Record(..) => &["", "struct ", "union "],
        Shape::Enum(..) => &["", "enum "],
        _ => &[""],
    };
    let names = by_rule_or_as_it_is(name, target, Target::global_name);
    let mut spellings: Vec<String> =
        names.iter().flat_map(|name| tags.iter().map(move |tag| format!("{tag}{name}"))).collect();
    spellings.sort_by_key(|spelling| outline.declared(spelling).is_none());
    spellings
}

pub(super) fn of_member(
    name: &str,
    parent: RecordKind,
    sketch: Option<&Sketch>,
    target: Target,
) -> Vec<String> {
    let mut names = match (parent, name) {
        (RecordKind::Complex, "re") => ["re", "real", "x"].map(str::to_owned).to_vec(),
        (RecordKind::Complex, _) => ["im", "imag", "y"].map(str::to_owned).to_vec(),
        _ => by_rule_or_as_it_is(name, target, Target::member_name),
    };
    if let (Some(sketch), [_, _, ..]) = (sketch, &names[..]) {
        names.sort_by_cached_key(|name| sketch.members.iter().all(|member| member.name != *name));
    }
    names
}

/// A macro that is defined after a struct does not rename its member, and one before it does. So
/// where there may be a macro, the member is asked for both without and with it.
pub(super) fn around_macros(names: Vec<String>, outline: &Outline) -> Vec<String> {
    let both = |name: String| {
        let without = || {
            format!(
                "\n#pragma push_macro(\"{name}\")\n#undef {name}\n{name}\n#pragma pop_macro(\"{name}\")\n"
            )
        };
        if outline.is_macro(&name) {
            vec![without(), name]
        } else if outline.is_partial {
            vec![name.clone(), without()]
        } else {
            vec![name]
        }
    };
    names.into_iter().flat_map(both).collect()
}

/// What macros may have called `Phase_Gas`: that, `PHASE_GAS` or `GAS`. In C++, it is looked for
/// within the enum `scope` first.
pub(super) fn of_constant(
    constant: &str,
    definition: &Enum,
    scope: Option<&str>,
    outline: &Outline,
) -> Vec<String> {
    let target = if scope.is_some() { Target::Cuda } else { Target::OpenCl };
    let bare = without_prefix(constant, stem_of(definition)).unwrap_or(constant);
    let prefixed = format!("{}_{bare}", stem_of(definition));

    let mut guesses = vec![target.global_name(constant)];
    if !constant.contains(|c: char| c.is_ascii_digit()) {
        guesses.extend([capitals(&prefixed), capitals(bare)]);
    }
    guesses.extend([prefixed, bare.to_owned()]);
    guesses.retain(|guess| target.global_name(guess) == *guess);

    let mut spellings = Vec::new();
    if let Some(scope) = scope {
        let within = [bare.to_owned(), format!("k{bare}")].into_iter().chain(guesses.clone());
        spellings.extend(
            within.filter(|name| target.may_have(name)).map(|name| format!("{scope}::{name}")),
        );
    }
    // One that the text shows has been passed over as another enum's.
    spellings.extend(guesses.into_iter().filter(|name| !outline.constants().has(name)));

    let mut seen = HashSet::new();
    spellings.retain(|spelling| seen.insert(spelling.clone()));
    spellings
}

fn stem_of(definition: &Enum) -> &str {
    let stem = ["_t", "_tag"].iter().find_map(|ending| definition.name.strip_suffix(ending));
    stem.unwrap_or(&definition.name)
}

fn capitals(name: &str) -> String {
    words(name).join("_").to_uppercase()
}

/// The numbers of `size` bytes that may have an atomic type. A compiler has some of them, or none.
pub(super) fn of_atomics(size: usize) -> Vec<String> {
    let lists: &[&str] = match size {
        2 => &["half", ""],
        4 => &["int uint float", ""],
        8 => &["long ulong double", "long ulong", ""],
        _ => &[""],
    };
    lists.iter().map(|list| list.to_string()).collect()
}

/// A name by our rule, and then as the user's own header may have it.
fn by_rule_or_as_it_is(
    name: &str,
    target: Target,
    rule: fn(Target, &str) -> String,
) -> Vec<String> {
    let ours = rule(target, name);
    let theirs = (ours != name && target.may_have(name)).then(|| name.to_owned());
    std::iter::once(ours).chain(theirs).collect()
}
