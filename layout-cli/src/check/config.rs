//! `cl-layout.toml`: defaults, and any number of `[[check]]` tables.
//!
//! A table fills the same [`CheckInput`] as the flags do, and its keys are their names.

use std::collections::BTreeMap;

use clap::{ArgAction, Args, Command};
use serde::Deserialize;
use serde_json::Value as Json;
use toml::{Spanned, Value};

use super::patterns::{Expansion, expand};
use super::toml_file::TomlFile;
use crate::args::CheckInput;
use crate::failure::Outcome;

/// The only key that is no field of the input.
const EXCLUDE: &str = "exclude";

/// The keys that are no long flags, each with its field.
const OTHER_KEYS: [(&[&str], &str); 4] = [
    (&["files", "file"], "files"),
    (&[EXCLUDE], EXCLUDE),
    (&["I", "include"], "include_dirs"),
    (&["D", "define"], "defines"),
];

/// A table adds to the defaults of these lists: first where the first item wins, and else last.
/// Its other keys replace their defaults.
const ADDED_FIRST: [&str; 2] = ["include_dirs", "namespaces"];
const ADDED_LAST: [&str; 7] =
    ["defines", "host_defines", "pairs", "wrappers", "allow", "ignore", EXCLUDE];

const DEVICE_FIELDS: [&str; 2] = ["device", "device_target"];

const TOML_REMEDY: &str = "write `[[check]]` tables with keys such as `host = \"host.h\"`; a path with `\\` needs single quotes";

type Keys = BTreeMap<Spanned<String>, Value>;

#[derive(Deserialize)]
struct Tables {
    #[serde(default)]
    check: Vec<Spanned<Keys>>,
}

pub struct Table {
    /// The file and the line.
    pub place: String,
    /// An error is a message.
    pub expansion: Result<Expansion, String>,
}

/// What the keys give each field of the input, by the field's name.
type Fields = serde_json::Map<String, Json>;

/// `flags` apply to all tables.
pub fn read(file: &TomlFile, flags: &CheckInput) -> Outcome<Vec<Table>> {
    let Tables { check: tables } = file.parse(TOML_REMEDY)?;
    let mut defaults: Keys = file.parse(TOML_REMEDY)?;
    defaults.retain(|key, _| key.get_ref() != "check");
    let defaults = fields_of(&defaults, file)?;

    if tables.is_empty() {
        let message = "there is no check, and a check of nothing must not pass";
        return Err(file.failure(message, None, "add a `[[check]]` table"));
    }

    let folder = file.folder();
    let mut all = Vec::new();
    for table in &tables {
        let mut fields = over_defaults(fields_of(table.get_ref(), file)?, defaults.clone());
        let excluded = fields.remove(EXCLUDE).map_or(Ok(Vec::new()), Vec::deserialize)?;

        let mut input = input_of(fields).map_err(|cause| {
            let remedy = "give the table the keys that `cl-layout check` would need as flags";
            file.failure(&cause, Some(table.span()), remedy)
        })?;
        for path in input.preprocessing.include_dirs.iter_mut().chain(&mut input.compile_commands) {
            *path = folder.join(&*path);
        }
        apply(flags, &mut input);
        input.is_in_project = true;

        let place = file.place(table.span().start);
        all.push(Table { place, expansion: expand(&input, &excluded, folder) });
    }
    Ok(all)
}

fn fields_of(keys: &Keys, file: &TomlFile) -> Outcome<Fields> {
    let flags = CheckInput::augment_args(Command::new("check"));
    let mut fields = Fields::new();

    for (key, value) in keys {
        let Some((name, action)) = field_of(key.get_ref(), &flags) else {
            let known = Vec::from_iter(flags.get_arguments().filter_map(|flag| flag.get_long()));
            let remedy =
                format!("use one of `files`, `exclude`, `I`, `D`, `{}`", known.join("`, `"));
            return Err(file.failure(&format!("unknown key `{key}`"), Some(key.span()), &remedy));
        };
        let refusal = |(problem, remedy)| {
            file.failure(&format!("`{key}` {problem}"), Some(key.span()), remedy)
        };
        let value = to_json(value, &action).map_err(refusal)?;

        match (fields.entry(name).or_insert(Json::Null), value) {
            (Json::Array(known), Json::Array(more)) => known.extend(more),
            (place @ Json::Null, value) => *place = value,
            _ => return Err(refusal(("is given twice".to_owned(), "remove one"))),
        }
    }
    Ok(fields)
}

/// Any value may stand in a list. A number counts as its text, and `false` as no value.
fn to_json(value: &Value, action: &ArgAction) -> Result<Json, (String, &'static str)> {
    let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    let is_switch = matches!(action, ArgAction::SetTrue);

    let mut items = Vec::new();
    for value in values {
        match (value, is_switch) {
            (Value::Boolean(false), _) => {}
            (Value::Boolean(true), true) => items.push(Json::from(true)),
            (_, true) => return Err(("is a switch".to_owned(), "write `true` or `false`")),
            (Value::String(text), _) => items.push(text.clone().into()),
            (Value::Integer(number), _) => items.push(number.to_string().into()),
            _ => {
                let problem = format!("cannot be of the type {}", value.type_str());
                return Err((problem, "write a string, or a list of strings"));
            }
        }
    }

    match action {
        ArgAction::Append => Ok(items.into()),
        ArgAction::Set if items.len() > 1 => {
            Err(("takes only one value".to_owned(), "write a table for each"))
        }
        _ => Ok(items.pop().unwrap_or_default()),
    }
}

/// An empty list takes a default away.
fn over_defaults(own: Fields, mut all: Fields) -> Fields {
    if DEVICE_FIELDS.iter().any(|name| own.contains_key(*name)) {
        all.retain(|name, _| !DEVICE_FIELDS.contains(&name.as_str()));
    }

    for (name, mut value) in own {
        if let (Json::Array(items), Some(Json::Array(defaults))) = (&mut value, all.remove(&name))
            && !items.is_empty()
        {
            if ADDED_FIRST.contains(&name.as_str()) {
                items.extend(defaults);
            } else if ADDED_LAST.contains(&name.as_str()) {
                items.splice(..0, defaults);
            }
        }
        all.insert(name, value);
    }
    all
}

fn input_of(mut fields: Fields) -> Result<CheckInput, String> {
    fields.retain(|_, value| !value.is_null());
    let input = CheckInput::deserialize(fields).map_err(|cause| cause.to_string())?;
    let lack = (!input.has_sources()).then_some("the table has neither `host` nor `files`");
    lack.or(input.conflict()).map_or(Ok(input), |cause| Err(cause.to_owned()))
}

/// The name of the field that `key` fills, and whether that is a switch, one value or a list.
fn field_of(key: &str, flags: &Command) -> Option<(String, ArgAction)> {
    let key = key.replace('_', "-");
    if let Some((_, name)) = OTHER_KEYS.iter().find(|(keys, _)| keys.contains(&&*key)) {
        return Some(((*name).to_owned(), ArgAction::Append));
    }

    let flag = flags.get_arguments().find(|flag| flag.get_long() == Some(&key))?;
    Some((flag.get_id().to_string(), flag.get_action().clone()))
}

fn apply(flags: &CheckInput, table: &mut CheckInput) {
    table.tolerance.strict |= flags.tolerance.strict;
    table.no_data |= flags.no_data;

    if flags.device.is_some() || flags.device_target.is_some() {
        table.device.clone_from(&flags.device);
        table.device_target.clone_from(&flags.device_target);
    }

    if !table.hosts.is_empty() {
        let own = table.compiler.host_target.take();
        table.compiler.host_target = flags.compiler.host_target.clone().or(own);
        table.compile_commands = flags.compile_commands.clone().or(table.compile_commands.take());
        table.host_defines.extend_from_slice(&flags.host_defines);
    }

    table.preprocessing.include_dirs.extend_from_slice(&flags.preprocessing.include_dirs);
    table.preprocessing.defines.extend_from_slice(&flags.preprocessing.defines);
    let said = &mut table.preprocessing.cuda_compiler;
    *said = flags.preprocessing.cuda_compiler.or(*said);
    table.namespaces.extend_from_slice(&flags.namespaces);
    table.wrappers.extend_from_slice(&flags.wrappers);
    table.tolerance.allow.extend_from_slice(&flags.tolerance.allow);
    table.tolerance.ignore.extend_from_slice(&flags.tolerance.ignore);
}
