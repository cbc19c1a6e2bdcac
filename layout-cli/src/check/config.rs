//! `cl-layout.toml`: defaults, and any number of `[[check]]` tables, whose keys are the flags of
//! `check`.
//!
//! Each table is turned into a command line, so that the two can never differ.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use clap::{CommandFactory, Parser};
use serde::Deserialize;
use toml::{Spanned, Value};

use super::patterns::{Expansion, expand};
use crate::args::{Check, Cli, Command};
use crate::failure::{Failure, Outcome};

pub const FILE_NAME: &str = "cl-layout.toml";

/// The flags that are about the whole run.
const NO_KEYS: [&str; 4] = ["config", "format", "timeout", "help"];

/// The two keys that are no flags.
const FILES: &str = "files";
const EXCLUDE: &str = "exclude";

/// The lists to whose defaults a table adds. Its other keys replace theirs.
const ADDED_TO: [&str; 9] = [
    "-I",
    "-D",
    "--host-define",
    "--pair",
    "--namespace",
    "--set-arg",
    "--allow",
    "--ignore",
    EXCLUDE,
];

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

/// A message, a remedy, and the place in the config.
type Refusal = (String, String, Range<usize>);

/// The values of each flag.
#[derive(Clone, Default)]
struct Flags(BTreeMap<String, Vec<Value>>);

/// The flags of `common` apply to all tables.
pub fn read(path: &Path, common: &Check) -> Outcome<Vec<Table>> {
    let bytes = std::fs::read(path).map_err(|cause| Failure::io(path, &cause))?;
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    let file = path.display().to_string();
    let refusal =
        |message: &str, span, remedy: &str| Failure::at(message, Some(remedy), &file, &text, span);
    let no_toml = |cause: toml::de::Error| {
        refusal(
            cause.message(),
            cause.span(),
            "write `[[check]]` tables with keys such as `host = \"host.h\"`; a path with `\\` needs single quotes",
        )
    };
    let refused = |(message, remedy, span): Refusal| refusal(&message, Some(span), &remedy);
    let Tables { check: tables } = toml::from_str(&text).map_err(no_toml)?;
    let mut defaults: Keys = toml::from_str(&text).map_err(no_toml)?;
    defaults.retain(|key, _| key.get_ref() != "check");
    let defaults = Flags::of(&defaults).map_err(refused)?;
    if tables.is_empty() {
        return Err(refusal(
            "there is no check, and a check of nothing must not pass",
            None,
            "add a `[[check]]` table",
        ));
    }
    let folder = path.parent().unwrap_or(Path::new(""));
    let mut all = Vec::new();
    for table in &tables {
        let mut flags = defaults.clone().with(Flags::of(table.get_ref()).map_err(refused)?);
        let excluded = Vec::from_iter(
            flags.0.remove(EXCLUDE).into_iter().flatten().map(|value| text_of(&value)),
        );
        let mut check = flags.parse().map_err(|message| {
            refusal(
                &message,
                Some(table.span()),
                "give the table the keys that `cl-layout check` would need as flags",
            )
        })?;
        let paths = check.preprocessing.include_dirs.iter_mut().chain(&mut check.compile_commands);
        paths.for_each(|path| *path = folder.join(&*path));
        apply(common, &mut check);
        let line = 1 + text.bytes().take(table.span().start).filter(|byte| *byte == b'\n').count();
        all.push(Table {
            place: format!("{file}:{line}"),
            expansion: expand(&check, &excluded, folder),
        });
    }
    Ok(all)
}

impl Flags {
    fn of(keys: &Keys) -> Result<Self, Refusal> {
        let mut flags = Self::default();
        for (key, value) in keys {
            let flag = flag_of(key)?;
            let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            let is_flag = flag.starts_with('-');
            let fits =
                |item: &&Value| item.is_str() || (is_flag && (item.is_integer() || item.is_bool()));
            if let Some(item) = items.iter().find(|item| !fits(item)) {
                let remedy = "write a string, a list of strings, `true` or `false`";
                return Err((
                    format!("`{key}` cannot be of the type {}", item.type_str()),
                    remedy.to_owned(),
                    key.span(),
                ));
            }
            flags.0.entry(flag).or_default().extend_from_slice(items);
        }
        Ok(flags)
    }

    /// These defaults, under a table's `own` flags. An empty list takes a default away.
    fn with(mut self, own: Self) -> Self {
        if own.0.contains_key("--device") || own.0.contains_key("--device-target") {
            self.0.retain(|flag, _| flag != "--device" && flag != "--device-target");
        }
        for (flag, values) in own.0 {
            let is_added = ADDED_TO.contains(&flag.as_str()) && !values.is_empty();
            // Of folders and namespaces the first wins, and of macros and pairs the last.
            let goes_first = flag == "-I" || flag == "--namespace";
            let known = self.0.entry(flag).or_default();
            let place = match (is_added, goes_first) {
                (false, _) => 0..known.len(),
                (true, true) => 0..0,
                (true, false) => known.len()..known.len(),
            };
            known.splice(place, values);
        }
        self
    }

    /// An error is a message.
    fn parse(mut self) -> Result<Check, String> {
        let files = self.0.remove(FILES).unwrap_or_default();
        let mut words = vec!["cl-layout".to_owned(), "check".to_owned()];
        for (flag, values) in &self.0 {
            words.extend(values.iter().filter_map(|value| match value {
                Value::Boolean(is_set) => is_set.then(|| flag.clone()),
                _ => Some(format!("{flag}={}", text_of(value))),
            }));
        }
        words.push("--".to_owned());
        words.extend(files.iter().map(text_of));
        match Cli::try_parse_from(words).map(|cli| cli.command) {
            Ok(Command::Check(check)) if check.has_input() => Ok(*check),
            Ok(_) => Err("the table has neither `host` nor `files`".to_owned()),
            Err(cause) => {
                let text = cause.render().to_string();
                let cause =
                    text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
                Err(Vec::from_iter(cause.split_whitespace()).join(" "))
            }
        }
    }
}

fn text_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn flag_of(key: &Spanned<String>) -> Result<String, Refusal> {
    let command = Cli::command();
    let flags =
        command.find_subcommand("check").into_iter().flat_map(|check| check.get_arguments());
    let keys = Vec::from_iter(
        flags.filter_map(|flag| flag.get_long()).filter(|name| !NO_KEYS.contains(name)),
    );
    match key.get_ref().replace('_', "-").as_str() {
        "file" | FILES => Ok(FILES.to_owned()),
        EXCLUDE => Ok(EXCLUDE.to_owned()),
        "I" | "include" => Ok("-I".to_owned()),
        "D" | "define" => Ok("-D".to_owned()),
        name if keys.contains(&name) => Ok(format!("--{name}")),
        _ => {
            let remedy =
                format!("use one of `files`, `exclude`, `I`, `D`, `{}`", keys.join("`, `"));
            Err((format!("unknown key `{key}`"), remedy, key.span()))
        }
    }
}

fn apply(common: &Check, check: &mut Check) {
    check.strict |= common.strict;
    check.no_data |= common.no_data;
    if common.device.is_some() || common.device_target.is_some() {
        check.device.clone_from(&common.device);
        check.device_target.clone_from(&common.device_target);
    }
    if !check.hosts.is_empty() {
        check.compiler.host_target =
            common.compiler.host_target.clone().or(check.compiler.host_target.take());
        check.compile_commands = common.compile_commands.clone().or(check.compile_commands.take());
        check.host_defines.extend_from_slice(&common.host_defines);
    }
    check.preprocessing.include_dirs.extend_from_slice(&common.preprocessing.include_dirs);
    check.preprocessing.defines.extend_from_slice(&common.preprocessing.defines);
    check.namespaces.extend_from_slice(&common.namespaces);
    check.wrappers.extend_from_slice(&common.wrappers);
    check.allow.extend_from_slice(&common.allow);
    check.ignore.extend_from_slice(&common.ignore);
}
