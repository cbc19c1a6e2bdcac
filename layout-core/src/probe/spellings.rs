//! What a user's header may call a type, a member or an enum's constant, the likeliest first.

use std::collections::HashSet;

use crate::model::layout::names::{folded, without_prefix, words};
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

/// In any case, with or without the enum's name before it: `PHASE_GAS`, `Phase_Gas` or `gas`.
pub(super) fn of_constant(
    constant: &str,
    definition: &Enum,
    outline: &Outline,
    target: Target,
) -> Vec<String> {
    let exact = target.global_name(constant);
    let type_name = stem_of(definition);
    let bare = without_prefix(constant, type_name).unwrap_or(constant);
    let prefixed = format!("{type_name}_{bare}");
    let like = |name: &str, enum_name| {
        let mut found: Vec<String> =
            outline.constants_like(name, enum_name).map(str::to_owned).collect();
        found.sort_by_key(|spelling| *spelling != exact);
        found
    };
    let own_enum = Some(definition.name.as_str());
    let qualified = format!("{}_{constant}", definition.name);
    let mut spellings = [
        like(&prefixed, None),
        like(&qualified, None),
        like(constant, own_enum),
        like(bare, own_enum),
    ]
    .concat();
    if spellings.is_empty() {
        // Macros may have made the name. One that the text shows in another enum is not ours.
        let may_hide_names = outline.may_hide_names || target == Target::Cuda;
        let is_plain = !constant.contains(|c: char| c.is_ascii_digit());
        let guesses = [
            is_plain.then(|| capitals(&prefixed)),
            is_plain.then(|| capitals(bare)),
            Some(prefixed),
            Some(bare.to_owned()),
        ];
        let guesses = guesses
            .into_iter()
            .flatten()
            .filter(|guess| may_hide_names && target.global_name(guess) == *guess);
        spellings.extend(
            [exact]
                .into_iter()
                .chain(guesses)
                .filter(|name| outline.constants_like(name, None).next().is_none()),
        );
    }
    let mut seen = HashSet::new();
    spellings.retain(|spelling| seen.insert(spelling.clone()));
    spellings
}

/// Within the C++ enum `scope`, as `Phase::Gas` or `Phase::kGas`, and then as any constant.
pub(super) fn of_scoped_constant(
    scope: &str,
    constant: &str,
    definition: &Enum,
    outline: &Outline,
) -> Vec<String> {
    let bare = without_prefix(constant, stem_of(definition)).unwrap_or(constant);
    let mut within = vec![bare.to_owned(), constant.to_owned(), capitals(bare), format!("k{bare}")];
    within.dedup();
    within.retain(|name| Target::Cuda.may_have(name));
    let loose = of_constant(constant, definition, outline, Target::Cuda);
    let scoped = within.iter().chain(&loose).map(|name| format!("{scope}::{name}"));
    scoped.chain(loose.iter().cloned()).collect()
}

fn stem_of(definition: &Enum) -> &str {
    let stem = ["_t", "_tag"].iter().find_map(|ending| definition.name.strip_suffix(ending));
    stem.unwrap_or(&definition.name)
}

fn capitals(name: &str) -> String {
    words(name).join("_").to_uppercase()
}

/// Whether the text shows a constant of `definition`, under any spelling.
pub(crate) fn names_any_constant(definition: &Enum, outline: &Outline) -> bool {
    let mut spellings = definition
        .values
        .iter()
        .flat_map(|(name, _)| of_constant(name, definition, outline, Target::OpenCl));
    spellings.any(|spelling| outline.constants_like(&spelling, None).next().is_some())
}

/// Whether the text has the constant only without its enum's name, as `GAS` for `Phase_Gas`.
pub(crate) fn is_found_by_short_name(constant: &str, definition: &Enum, outline: &Outline) -> bool {
    let spellings = of_constant(constant, definition, outline, Target::OpenCl);
    spellings.first().is_some_and(|spelling| folded(spelling).len() < folded(constant).len())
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
