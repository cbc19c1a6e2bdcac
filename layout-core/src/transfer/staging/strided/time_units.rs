//! numpy's dates and durations are `long` in C, so their layouts agree whatever they count.

use std::collections::{HashMap, HashSet};

use crate::error::{Result, error};
use crate::model::types::{Kind, Record, Type};

/// Refuses members of one name that are times in different units. A plain `long` goes with any.
pub fn check_time_units(host: &Type, device: &Type) -> Result<()> {
    check(host, device, &mut HashSet::new())
}

fn check<'a>(
    host: &'a Type,
    device: &'a Type,
    done: &mut HashSet<(&'a Type, &'a Type)>,
) -> Result<()> {
    let (host, device) = (element(host), element(device));
    if !done.insert((host, device)) {
        return Ok(());
    }
    if let Some((host, device)) = host.as_record().zip(device.as_record()) {
        let on_device: HashMap<&str, &Type> = named_fields(device).into_iter().collect();
        for (name, ty) in named_fields(host) {
            if let Some(other) = on_device.get(name) {
                check(ty, other, done).map_err(|error| error.within(format_args!("`{name}`")))?;
            }
        }
    }
    match time_unit(host).zip(time_unit(device)) {
        Some((host, device)) if host != device => {
            Err(error!(Conversion, "the host has `{host}`, and the device `{device}`")
                .help("a copy moves values and never casts them: change the unit with `astype`"))
        }
        _ => Ok(()),
    }
}

/// What is left without typedefs and array dimensions.
fn element(ty: &Type) -> &Type {
    match ty.kind() {
        Kind::Alias(_, inner) | Kind::Array(inner, _) => element(inner),
        _ => ty,
    }
}

/// With those of anonymous members in their place.
fn named_fields(record: &Record) -> Vec<(&str, &Type)> {
    let mut named = Vec::new();
    for field in &record.fields {
        match &field.name {
            Some(name) => named.push((name.as_str(), &field.ty)),
            None => named.extend(field.ty.as_record().into_iter().flat_map(named_fields)),
        }
    }
    named
}

/// Such as `M8[ms]`, without the byte order.
fn time_unit(ty: &Type) -> Option<&str> {
    let spelling = ty.numpy_spelling()?.trim_start_matches(['<', '>']);
    spelling.starts_with(['M', 'm']).then_some(spelling)
}
