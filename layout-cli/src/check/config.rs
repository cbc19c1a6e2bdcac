//! `cl-layout.toml`: defaults, and any number of `[[check]]` tables.
//!
//! A table fills the same [`CheckInput`] as the flags do, and its keys are their names.

use std::collections::BTreeMap;
use std::ops::Range;

use clap::{ArgAction, Args, Command};
use serde::Deserialize;
use serde_json::Value as Json;
use toml::{Spanned, Value};

use super::patterns::{Expansion, expand};
use super::toml_file::TomlFile;
use crate::args::CheckInput;
use crate::failure::{Failure, Outcome};

pub const FILE_NAME: &str = "cl-layout.toml";

/// The only key that is no field of the input.
const EXCLUDE: &str = "exclude";

/// The keys that are no long flags, each with its field.
const OTHER_KEYS: [(&str, &str); 7] = [
    ("files", "files"),
    ("file", "files"),
    (EXCLUDE, EXCLUDE),
    ("I", "include_dirs"),
    ("include", "include_dirs"),
    ("D", "defines"),
    ("define", "defines"),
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
#[derive(Clone, Default)]
struct Fields(BTreeMap<String, Field>);

#[derive(Clone)]
struct Field {
    key: Spanned<String>,
    action: ArgAction,
    values: Vec<Value>,
}

/// `flags` apply to all tables.
pub fn read(file: &TomlFile, flags: &CheckInput) -> Outcome<Vec<Table>> {
    let Tables { check: tables } = file.parse(TOML_REMEDY)?;
    let mut defaults: Keys = file.parse(TOML_REMEDY)?;
    defaults.retain(|key, _| key.get_ref() != "check");
    let defaults = Fields::of(&defaults, file)?;

    if tables.is_empty() {
        let message = "there is no check, and a check of nothing must not pass";
        return Err(file.failure(message, None, "add a `[[check]]` table"));
    }

    let folder = file.folder();
    let mut all = Vec::new();
    for table in &tables {
        let mut fields = defaults.clone().under(Fields::of(table.get_ref(), file)?);
        let excluded = match fields.0.remove(EXCLUDE) {
            Some(field) => field.texts(file)?,
            None => Vec::new(),
        };

        let mut input = fields.into_input(table.span(), file)?;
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

impl Fields {
    fn of(keys: &Keys, file: &TomlFile) -> Outcome<Self> {
        let flags = CheckInput::augment_args(Command::new("check"));
        let mut fields = Self::default();

        for (key, value) in keys {
            let Some((name, action)) = field_of(key.get_ref(), &flags) else {
                let known =
                    Vec::from_iter(flags.get_arguments().filter_map(|flag| flag.get_long()));
                let remedy =
                    format!("use one of `files`, `exclude`, `I`, `D`, `{}`", known.join("`, `"));
                return Err(file.failure(
                    &format!("unknown key `{key}`"),
                    Some(key.span()),
                    &remedy,
                ));
            };

            let field = Field { key: key.clone(), action, values: Vec::new() };
            let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            fields.0.entry(name).or_insert(field).values.extend_from_slice(values);
        }
        Ok(fields)
    }

    /// These defaults, under a table's `own` fields. An empty list takes a default away.
    fn under(mut self, own: Self) -> Self {
        if DEVICE_FIELDS.iter().any(|name| own.0.contains_key(*name)) {
            self.0.retain(|name, _| !DEVICE_FIELDS.contains(&name.as_str()));
        }

        for (name, mut field) in own.0 {
            if let Some(default) = self.0.remove(&name)
                && !field.values.is_empty()
            {
                if ADDED_FIRST.contains(&name.as_str()) {
                    field.values.extend(default.values);
                } else if ADDED_LAST.contains(&name.as_str()) {
                    field.values.splice(..0, default.values);
                }
            }
            self.0.insert(name, field);
        }
        self
    }

    /// `table` is where they stand in `file`.
    fn into_input(self, table: Range<usize>, file: &TomlFile) -> Outcome<CheckInput> {
        let mut object = serde_json::Map::new();
        for (name, field) in self.0 {
            if let Some(value) = field.to_json(file)? {
                object.insert(name, value);
            }
        }

        let refusal = |message: &str| {
            let remedy = "give the table the keys that `cl-layout check` would need as flags";
            file.failure(message, Some(table.clone()), remedy)
        };
        let input = CheckInput::deserialize(object).map_err(|cause| refusal(&cause.to_string()))?;
        if !input.has_sources() {
            return Err(refusal("the table has neither `host` nor `files`"));
        }

        match input.conflict() {
            Some(conflict) => Err(refusal(conflict)),
            None => Ok(input),
        }
    }
}

impl Field {
    /// Any value may stand in a list.
    fn to_json(&self, file: &TomlFile) -> Outcome<Option<Json>> {
        if matches!(self.action, ArgAction::SetTrue) {
            if !self.values.iter().all(Value::is_bool) {
                return Err(self.failure("is a switch", "write `true` or `false`", file));
            }
            return Ok(Some(self.values.contains(&Value::Boolean(true)).into()));
        }

        let mut texts = self.texts(file)?;
        if matches!(self.action, ArgAction::Append) {
            Ok(Some(texts.into()))
        } else if texts.len() > 1 {
            Err(self.failure("takes only one value", "write a table for each", file))
        } else {
            Ok(texts.pop().map(Json::from))
        }
    }

    /// A number counts as its text, and `false` as no value.
    fn texts(&self, file: &TomlFile) -> Outcome<Vec<String>> {
        let mut texts = Vec::new();
        for value in &self.values {
            match value {
                Value::String(text) => texts.push(text.clone()),
                Value::Integer(number) => texts.push(number.to_string()),
                Value::Boolean(false) => {}
                _ => {
                    let problem = format!("cannot be of the type {}", value.type_str());
                    return Err(self.failure(
                        &problem,
                        "write a string, or a list of strings",
                        file,
                    ));
                }
            }
        }
        Ok(texts)
    }

    fn failure(&self, problem: &str, remedy: &str, file: &TomlFile) -> Box<Failure> {
        file.failure(&format!("`{}` {problem}", self.key), Some(self.key.span()), remedy)
    }
}

/// The name of the field that `key` fills, and whether that is a switch, one value or a list.
fn field_of(key: &str, flags: &Command) -> Option<(String, ArgAction)> {
    let key = key.replace('_', "-");
    if let Some((_, name)) = OTHER_KEYS.iter().find(|(other, _)| *other == key) {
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
        table.compiler.host_target =
            flags.compiler.host_target.clone().or(table.compiler.host_target.take());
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
