//! What a user should know about types that are valid, but perhaps not what they expect.

use std::collections::HashSet;

use crate::model::layout::Rules;
use crate::model::types::{ByteOrder, Kind, Target, Type, reachable};
use crate::text::emit::{GlobalNames, declared};

/// A note names this many places, and counts the rest.
const MAX_PLACES: usize = 20;

pub(super) fn collect(reading_notes: &[String], types: &[Type], target: Target) -> Vec<String> {
    let mut seen = HashSet::new();
    let mut notes: Vec<String> =
        reading_notes.iter().filter(|note| seen.insert(*note)).cloned().collect();
    let (all, mut rules) = (reachable(types), Rules::new(target));
    let records = || all.iter().filter_map(|ty| ty.as_record());

    let changed = |name: &str, spell: fn(Target, &str) -> String| {
        Some(spell(target, name))
            .filter(|word| word != name)
            .map(|word| format!("`{name}` is `{word}`"))
    };
    let fields = records()
        .flat_map(|record| &record.fields)
        .filter_map(|field| changed(field.name.as_ref()?, Target::member_name));
    let names = GlobalNames::new(&declared(types));
    let globals = names.all().into_iter().filter_map(|name| changed(&name, Target::global_name));
    notes.extend(
        listed(globals.chain(fields)).map(|names| format!("C cannot use some names, so {names}")),
    );
    let qualified = names
        .qualified()
        .map(|(name, word)| format!("`{name}` is `{}`", target.global_name(&word)));
    notes.extend(
        listed(qualified)
            .map(|names| format!("several enums have a constant of one name, so in C {names}")),
    );

    let misaligned =
        records().filter(|record| rules.place(record).is_ok_and(|(_, placed)| placed.misaligned));
    notes.extend(listed(misaligned.map(|record| format!("`{}`", record.name))).map(|names| {
        format!("{names}: the layout needs misaligned members, which are slow, and wrong on some drivers; `--align` avoids them")
    }));

    if all.iter().any(|ty| is_big_endian(ty)) {
        notes.push("some members are big-endian, which C cannot say: cl-layout's buffers swap their bytes, and any other upload must too".to_owned());
    }
    notes
}

fn is_big_endian(ty: &Type) -> bool {
    match ty.kind() {
        Kind::Number(number) => number.order() == ByteOrder::Big,
        Kind::Enum(definition) => definition.repr.order() == ByteOrder::Big,
        _ => false,
    }
}

fn listed(places: impl Iterator<Item = String>) -> Option<String> {
    let mut seen = HashSet::new();
    let mut places: Vec<String> = places.filter(|place| seen.insert(place.clone())).collect();
    if places.len() > MAX_PLACES {
        places.splice(MAX_PLACES.., [format!("and {} more", seen.len() - MAX_PLACES)]);
    }
    (!places.is_empty()).then(|| places.join(", "))
}
